import os
import tempfile
from pathlib import Path

import pytest

# Set before anything is imported, so that no test can see the user's sessions, settings or
# cache, or spend their key.
HOME = tempfile.TemporaryDirectory(prefix="ctxlab-home-", ignore_cleanup_errors=True)
os.environ.update(HOME=HOME.name, USERPROFILE=HOME.name, CLAUDE_CONFIG_DIR=f"{HOME.name}/.claude")
os.environ["CTXLAB_DEBUG"] = "1"  # a fault in a command fails its test with a traceback
for name in [name for name in os.environ if name.startswith("ANTHROPIC_")]:
    del os.environ[name]
for name in ("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "CTXLAB_PRICES"):
    os.environ.pop(name, None)


@pytest.fixture(scope="session")
def transcripts():
    """The folder of published transcripts, which is not part of the repository."""
    folder = Path(__file__).parents[2] / "shared" / "transcripts"
    if not folder.is_dir():
        pytest.skip("../shared/transcripts is absent")
    return folder
