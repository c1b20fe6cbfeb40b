"""Fuzzes cells of slash commands. Not part of the test suite: it needs `pip install atheris`.

python tests/fuzz/slash_commands.py -max_total_time=180
"""

import ast
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).parents[2]))
with atheris.instrument_imports(include=["ctxlab.kernel", "ctxlab.session"]):
    from ctxlab.core.errors import CtxlabError
    from ctxlab.kernel.commands import COMMANDS
    from ctxlab.kernel.completion import completions
    from ctxlab.kernel.desk import Desk
    from ctxlab.kernel.dispatch import execute
    from ctxlab.kernel.syntax import transform
    from tests.support.api_rules import assert_valid

# /model would call out, and /lab needs a front end. Files get fixed names in a temporary folder.
FILE_COMMANDS = ("/load", "/save")
NAMES = [name for name in COMMANDS if name not in ("/model", "/lab")]
WORDS = [
    *(word for name in NAMES for word in COMMANDS[name].words),
    *("0", "1", "2", "7", "30", "5%", "60%", "100%", "2k", "9k", "1.5", "10m", "1h30m", "--text"),
    *("add @CLAUDE.md", "locker", "#", "\n", "'''", "("),
]


def argument(data, name):
    if name in FILE_COMMANDS:
        return data.PickValueInList(["a", "a --overwrite", "'b c' # d", "", ".", "no/a", "x" * 300])
    words = [
        data.PickValueInList(WORDS) if data.ConsumeIntInRange(0, 3) else data.ConsumeUnicode(12)
        for _ in range(data.ConsumeIntInRange(0, 2))
    ]
    return " ".join(words)


def one_session(raw):
    data, desk = atheris.FuzzedDataProvider(raw), Desk({})
    for _ in range(10):
        if not data.remaining_bytes():
            break
        name = data.PickValueInList(NAMES)
        line = f"{name} {argument(data, name)}"
        completions(line)
        lines = line.splitlines(keepends=True)
        python = transform(lines)
        assert len(python) == len(lines)
        command = ast.parse(python[0]).body[0].value.args[1].value
        with suppress(CtxlabError):  # anything else is a fault
            execute(desk, command, shown)
        if desk.session.view.blocks:
            with suppress(CtxlabError):
                assert_valid(desk.session.fork().request()["messages"])


def shown(report):
    assert "\x1b" not in repr(report)
    (repr(report) + report._repr_html_()).encode()  # a lone surrogate could not be saved


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["CTXLAB_DEBUG"] = "1"  # or a fault would be reworded as a CtxlabError
        atheris.Setup([*sys.argv, f"-artifact_prefix={tempfile.gettempdir()}/"], one_session)
        atheris.Fuzz()
