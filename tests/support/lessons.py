"""The course's notebooks, and what tests look for in them."""

import re
from pathlib import Path

import nbformat
import pytest

FOLDER = Path(__file__).parents[2] / "notebooks"
LESSONS = sorted(FOLDER.glob("[0-9][0-9]-*.ipynb"))
WORKSHOP = FOLDER / "workshop.ipynb"
COURSE = [*LESSONS, WORKSHOP]
# For tests that run a whole notebook once more. nbval runs every lesson in any case.
RERUNS = [pytest.param(path, marks=[pytest.mark.slow] * (path in LESSONS[3:11])) for path in COURSE]


def read(path):
    return nbformat.read(path, as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def exercises(notebook):
    """The name, the stub's cell and the solution's code of each exercise."""
    for cell, below in zip(notebook.cells, notebook.cells[1:], strict=False):
        if cell.cell_type == "code" and (name := re.search(r"^check\((\w+)\)", cell.source, re.M)):
            yield name[1], cell, re.search(r"```python\n(.*?)```", below.source, re.S)[1]
