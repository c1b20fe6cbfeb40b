"""Runs notebooks and saves their outputs: `python -m ctxlab.course.refresh [NOTEBOOK ...]`."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from ctxlab.core.files import write_file
from ctxlab.widgets.wire import WIDGET_VIEW

PATIENCE = 180  # seconds for one cell


def refresh(path: Path) -> None:
    """If a cell fails, the file stays as it was."""
    notebook = nbformat.read(path, as_version=4)
    client = NotebookClient(
        notebook,
        timeout=PATIENCE,
        store_widget_state=False,
        record_timing=False,
        coalesce_streams=True,
    )
    with tempfile.TemporaryDirectory(prefix="ctxlab-", ignore_cleanup_errors=True) as folder:
        client.execute(cwd=folder, stderr=subprocess.DEVNULL)
    # A live view names a widget of a kernel that is gone. Without it, the picture is shown.
    for cell in notebook.cells:
        for output in cell.get("outputs", ()):
            output.get("data", {}).pop(WIDGET_VIEW, None)
        if "outputs" in cell:  # a progress bar leaves an empty one, if the machine was slow
            cell.outputs = [output for output in cell.outputs if output.get("data") != {}]
    notebook.metadata.language_info = {"name": "python"}  # not the version that ran it
    write_file(path, f"{nbformat.writes(notebook)}\n".encode(), overwrite=True)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m ctxlab.course.refresh", description=__doc__)
    parser.add_argument("notebooks", nargs="*", type=Path, help="by default, all in notebooks/")
    paths = parser.parse_args().notebooks or sorted(Path("notebooks").glob("*.ipynb"))
    if not paths:
        parser.error("there is no notebook in notebooks/")
    if missing := [path for path in paths if not path.is_file()]:
        parser.error(f"there is no notebook {missing[0]}")
    failed = False
    for path in paths:
        try:
            refresh(path)
        except CellExecutionError as error:
            print(f"{path} is unchanged, because a cell failed.\n{error}", file=sys.stderr)
            failed = True
        else:
            print(f"{path}: {path.stat().st_size // 1000} KB", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
