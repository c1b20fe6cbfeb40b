"""The notebook that `ctxlab lab` makes for a session, and how JupyterLab serves the folder."""

import os
from hashlib import sha256
from pathlib import Path
from urllib.parse import quote

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from ctxlab.cli.lessons import PACKAGE
from ctxlab.core.files import write_file

SETTINGS = {
    # Nothing uses the network until the user asks: no news, update check or extension list.
    "LabApp.news_url": "None",
    "LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    "LabApp.extension_manager": "readonly",
    # No question about news; and closing a notebook ends its kernel, which frees its memory.
    "LabApp.app_settings_dir": str(PACKAGE / "cli" / "lab_settings"),
    # Shows a saved view's picture when its kernel is gone. An editable install may lack it.
    "LabApp.extra_labextensions_path": str(PACKAGE / "widgets" / "labextension"),
    "MappingKernelManager.default_kernel_name": "ctxlab",
}
INTRODUCTION = """# Your session

Choose **Run > Run All Cells**. The transcript is only read, and nothing leaves this machine.
What this notebook saves holds sizes and structure, and none of the conversation's text, unless
you add `.show(with_text=True)` to an answer."""
FOLLOWING = """# The session that is running now

Choose **Run > Run All Cells**. The view grows as Claude Code writes its transcript. That is only
read, and what this notebook saves holds none of the conversation's text."""


def notebook_on(transcript: Path | None, folder: Path) -> str:
    """Add a notebook on a transcript, or with None on the sample. Returns its name."""
    load = f"load({str(transcript.resolve())!r})" if transcript else "sample()"
    cells = [
        new_markdown_cell(INTRODUCTION),
        new_code_cell(f"import ctxlab\n\ntrace = ctxlab.{load}\nctxlab.Lab(trace)"),
        new_markdown_cell("## What each compaction lost"),
        new_code_cell("ctxlab.losses(trace)"),
        new_markdown_cell("## What to do differently"),
        new_code_cell("ctxlab.advise(trace)"),
    ]
    return _add_notebook(folder, f"session-{_short_id(transcript) or 'sample'}.ipynb", cells)


def notebook_following(place: Path | None, folder: Path) -> str:
    """Add a notebook that follows a transcript, a folder's newest, or the newest anywhere."""
    argument = repr(str(place.resolve())) if place else ""
    code = f"import ctxlab\n\nctxlab.follow({argument})"
    cells = [new_markdown_cell(FOLLOWING), new_code_cell(code)]
    return _add_notebook(folder, f"follow-{_short_id(place) or 'newest'}.ipynb", cells)


def jupyter_arguments(folder: Path, first: str, given: list[str]) -> list[str]:
    """JupyterLab refuses a setting that comes twice, so ours yield to those that are given."""
    ours = SETTINGS | {
        "ServerApp.root_dir": str(folder),
        "LabApp.default_url": f"/lab/tree/{quote(first)}",
    }
    taken = {argument.partition("=")[0] for argument in given}
    return [*(f"--{n}={value}" for n, value in ours.items() if f"--{n}" not in taken), *given]


def _short_id(path: Path | None) -> str:
    return sha256(os.fsencode(path.resolve())).hexdigest()[:8] if path else ""


def _add_notebook(folder: Path, name: str, cells: list[nbformat.NotebookNode]) -> str:
    """One that is there already may hold the user's work, so it stays."""
    if not os.path.lexists(folder / name):
        kernel = {"name": "ctxlab", "display_name": "ctxlab", "language": "python"}
        notebook = new_notebook(cells=cells, metadata={"kernelspec": kernel})
        write_file(folder / name, nbformat.writes(notebook).encode())
    return name
