"""Keeps the learner's copy of the lessons up to date, and never loses what they typed.

A file in their folder records which version of each lesson they were given. For each lesson:

- If it is missing, copy it.
- If ours has not changed since, do nothing.
- If theirs is still as it was given, replace it. Running a lesson does not count as editing it.
- Otherwise keep theirs, and put ours beside it as NAME.new.ipynb.
"""

import json
import os
import sqlite3
from collections import Counter
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path

import msgspec
import nbformat
from nbformat.sign import NotebookNotary

from ctxlab.core.errors import CtxlabError
from ctxlab.core.files import locked, write_file

TOUR = "00-tour.ipynb"
PACKAGE = Path(__file__).parents[1]
# A wheel has them inside the package; a checkout has them beside it.
LESSONS = (
    PACKAGE / "notebooks" if (PACKAGE / "notebooks").is_dir() else PACKAGE.parent / "notebooks"
)
RECORD = ".ctxlab-lessons.json"  # each file's fingerprint when it was given
GIVEN_BY_0_1 = Path(__file__).with_name("lessons-0.1.0.json")  # that version kept no record


def copy_lessons(folder: Path) -> Counter[str]:
    """Returns how many files were "new", "renewed", or put "beside" an edited one."""
    if not LESSONS.is_dir():
        raise CtxlabError("This installation has no lessons; install ctxlab again.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with locked(folder):
            recorded = _read_record(folder / RECORD)
            given = _read_record(GIVEN_BY_0_1) | recorded
            outcomes = Counter(_deliver(name, folder, given) for name in lesson_files())
            if given != recorded:
                write_file(folder / RECORD, json.dumps(given, indent=1).encode(), overwrite=True)
            return outcomes
    except (OSError, CtxlabError) as error:
        reason = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise CtxlabError(
            f"The lessons cannot be put in {folder} ({reason}); choose a folder with --dir."
        ) from error


def lesson_files() -> list[str]:
    """Relative to LESSONS, and without what Jupyter and Python leave lying about."""
    found = (path.relative_to(LESSONS) for path in LESSONS.rglob("*") if path.is_file())
    shipped = (p for p in found if not any(part.startswith((".", "__")) for part in p.parts))
    return sorted(path.as_posix() for path in shipped)


def fingerprint(data: bytes) -> str:
    """A hash of what was typed: a notebook's cells without their outputs, or another file whole."""
    with suppress(ValueError, LookupError, TypeError, RecursionError):
        cells = [(each["cell_type"], "".join(each["source"])) for each in json.loads(data)["cells"]]
        data = json.dumps([cell for cell in cells if cell[1].strip()]).encode()
    return sha256(data).hexdigest()[:16]


def _deliver(name: str, folder: Path, given: dict[str, str]) -> str:
    """Bring one lesson up to date, and note that in `given`. Returns what was done."""
    data = _for_learner(name)
    ours, target = fingerprint(data), folder / name
    if not os.path.lexists(target):
        outcome = "new"
    elif (theirs := _fingerprint_of(target)) == ours or given.get(name) == ours:
        given[name] = ours
        return "unchanged"
    elif theirs == given.get(name):
        outcome = "renewed"
    else:
        outcome, target = "beside", _place_beside(target, given.get(name))
    target.parent.mkdir(parents=True, exist_ok=True)
    write_file(target, data, overwrite=outcome != "new")
    if name == TOUR:
        _trust(data)
    given[name] = ours
    return outcome


def _place_beside(lesson: Path, last_given: str | None) -> Path:
    """NAME.new.ipynb, or NAME.new.new.ipynb if the learner has edited that one too."""
    place = lesson.with_suffix(f".new{lesson.suffix}")
    is_free = not os.path.lexists(place) or _fingerprint_of(place) == last_given
    return place if is_free else _place_beside(place, last_given)


def _fingerprint_of(path: Path) -> str:
    """A file that cannot be read, or that the learner has made read-only, counts as edited."""
    try:
        return fingerprint(path.read_bytes()) if path.stat().st_mode & 0o200 else "read-only"
    except OSError:
        return "unreadable"


def _read_record(path: Path) -> dict[str, str]:
    try:
        return msgspec.json.decode(path.read_bytes(), type=dict[str, str])
    except (OSError, msgspec.DecodeError):
        return {}


def _for_learner(name: str) -> bytes:
    """Saved outputs would give away each bet's answer, so only the tour keeps its own."""
    data = (LESSONS / name).read_bytes()
    if not name.endswith(".ipynb") or name == TOUR:
        return data
    notebook = json.loads(data)
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code":
            cell.update(outputs=[], execution_count=None)
    return f"{json.dumps(notebook, indent=1, ensure_ascii=False)}\n".encode()


def _trust(notebook: bytes) -> None:
    """JupyterLab shows a notebook's saved pictures only if it is signed. It runs either way."""
    with suppress(OSError, sqlite3.Error):
        notary = NotebookNotary()
        with closing(notary.store):
            notary.sign(nbformat.reads(notebook.decode(), as_version=4))
