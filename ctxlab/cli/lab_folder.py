"""The learner's folder, to which files are only ever added, and how JupyterLab serves it."""

import json
import os
import sqlite3
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ctxlab.core.errors import CtxlabError

TOUR = "00-tour.ipynb"
PACKAGE = Path(__file__).parents[1]
# A wheel has them inside the package; a checkout has them beside it.
LESSONS = (
    PACKAGE / "notebooks" if (PACKAGE / "notebooks").is_dir() else PACKAGE.parent / "notebooks"
)
SETTINGS = {
    # Nothing uses the network until the user asks: no news, update check or extension list.
    "LabApp.news_url": "None",
    "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    "LabApp.extension_manager": "readonly",
    # No question about news; and closing a notebook ends its kernel, which frees its memory.
    "LabApp.app_settings_dir": str(PACKAGE / "cli" / "lab_settings"),
    "MappingKernelManager.default_kernel_name": "ctxlab",
}
INTRODUCTION = """# Your session

Choose **Run > Run All Cells**. The transcript is only read, and nothing leaves this machine.
What this notebook saves holds sizes and structure, and none of the conversation's text, unless
you add `.show(with_text=True)` to an answer."""


def lesson_files() -> list[Path]:
    """Relative to LESSONS, and without what Jupyter and Python leave lying about."""
    found = (path.relative_to(LESSONS) for path in LESSONS.rglob("*") if path.is_file())
    return sorted(p for p in found if not any(part.startswith((".", "__")) for part in p.parts))


def copy_lessons(folder: Path) -> tuple[int, int]:
    """How many files were copied, and how many were there already and differ from ours."""
    if not LESSONS.is_dir():
        raise CtxlabError("This installation has no lessons; install ctxlab again.")
    copied = changed = 0
    for name in lesson_files():
        data, target = _for_learner(name), folder / name
        if _add(target, data):
            copied += 1
            if name == Path(TOUR):
                _trust(data)
        else:
            with suppress(OSError):
                changed += target.read_bytes() != data
    return copied, changed


def notebook_on(transcript: str, folder: Path) -> str:
    """Add a notebook on a transcript, unless it has one already. Returns its name."""
    path = Path(transcript).expanduser().resolve()
    notebook = new_notebook(
        cells=[
            new_markdown_cell(INTRODUCTION),
            new_code_cell(
                "import ctxlab\n"
                "from ctxlab.analysis.advice import advise\n"
                "from ctxlab.analysis.losses import losses\n\n"
                f"trace = ctxlab.load({str(path)!r})\n"
                "ctxlab.Lab(trace)"
            ),
            new_markdown_cell("## What each compaction lost"),
            new_code_cell("losses(trace)"),
            new_markdown_cell("## What to do differently"),
            new_code_cell("advise(trace)"),
        ],
        metadata={"kernelspec": {"name": "ctxlab", "display_name": "ctxlab", "language": "python"}},
    )
    name = f"session-{sha256(os.fsencode(path)).hexdigest()[:8]}.ipynb"
    _add(folder / name, nbformat.writes(notebook).encode())
    return name


def jupyter_arguments(folder: Path, first: str, given: list[str]) -> list[str]:
    """JupyterLab refuses a setting that comes twice, so ours yield to those that are given."""
    ours = SETTINGS | {
        "ServerApp.root_dir": str(folder),
        "LabApp.default_url": f"/lab/tree/{quote(first)}",
    }
    taken = {argument.partition("=")[0] for argument in given}
    return [*(f"--{n}={value}" for n, value in ours.items() if f"--{n}" not in taken), *given]


def _for_learner(name: Path) -> bytes:
    """Saved outputs would give away each bet's answer, so only the tour keeps its own."""
    data = (LESSONS / name).read_bytes()
    if name.suffix != ".ipynb" or name == Path(TOUR):
        return data
    notebook = json.loads(data)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode()


def _add(path: Path, data: bytes) -> bool:
    """False if something of that name is there. A failed write leaves no half of a file."""
    if os.path.lexists(path):
        return False
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        file = path.open("xb")
        try:
            with file:
                file.write(data)
        except BaseException:
            path.unlink()
            raise
    except OSError as error:
        raise CtxlabError(
            f"Could not write to {path.parent} ({error.strerror}); choose a folder with --dir."
        ) from error
    return True


def _trust(notebook: bytes) -> None:
    """JupyterLab shows a notebook's saved pictures only if it is signed. It runs either way."""
    with suppress(OSError, sqlite3.Error):
        notary = NotebookNotary()
        with closing(notary.store):
            notary.sign(nbformat.reads(notebook.decode(), as_version=4))
