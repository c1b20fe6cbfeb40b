"""All your sessions: where the money and the memory went.

1. Measure each transcript (figures.py). archive.py does that on every core, and takes the
   figures of unchanged files from the cache (cache.py).
2. A fork or a resume starts with copies of another session's responses. Give each response to
   the oldest session that has it.
3. Measure again the few sessions of which only a part counts: those with copies, and those that
   were running at the time given by `since`.
4. Add the slower answers that were asked for (answers.py), and add it all up (totals.py).
"""

import os
from collections.abc import Callable
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ctxlab.analysis.history import answers
from ctxlab.analysis.history.archive import Archive, Part, Query
from ctxlab.analysis.history.figures import Figures, Scope, measure
from ctxlab.analysis.history.filters import in_project, start_of
from ctxlab.analysis.history.totals import SessionRow, Sessions
from ctxlab.core.errors import CtxlabError
from ctxlab.core.trace import Trace
from ctxlab.transcripts import SessionFile, list_sessions
from ctxlab.transcripts.listing import projects_folder

if TYPE_CHECKING:
    from concurrent.futures import Executor

ORDERS: dict[str, Callable[[SessionRow], float]] = {  # the largest comes first
    "cost": lambda row: row.dollars,
    "peak": lambda row: row.peak_tokens,
    "compactions": lambda row: row.compactions,
    "date": lambda row: row.figures.ended,
    "losses": lambda row: row.lost.weight if row.lost else 0,
}


def _measure(trace: Trace, part: Part) -> Figures:
    return measure(trace, part.scope, trace.about.project or part.file.project)


MEASURE = Query("Reading sessions", _measure, Figures, "figures", bytes_per_worker=30_000_000)


def read_sessions(
    folder: str | os.PathLike[str] | None = None,
    *,
    since: str | date | None = None,
    project: str | None = None,
    sort: str = "cost",
    losses: bool = False,
    advise: bool = False,
    find: str | None = None,
    executor: "Executor | None" = None,
    progress: bool = True,
) -> Sessions:
    """Add up many sessions by cause, week, project and model.

    Args:
        folder: Transcripts of any format, at any depth, or one file. By default, Claude Code's.
        since: Count only calls from a date ("2026-03-31") or a time ago ("7d", "4w"), local time.
        project: Count only one project: its folder's name, its path, or a part of that.
        sort: The order of `sessions`: "cost", "peak", "compactions", "date" or "losses".
        losses: Also find what each session's compactions lost, as `session.lost`.
        advise: Also find at most three habits to change, as `habits`.
        find: Also look for this phrase in every session, as `session.found`.
        executor: Any `concurrent.futures` executor whose workers can import ctxlab and open the
            files. By default, this machine's cores.
        progress: Show a progress bar, in a terminal or a notebook.
    """
    if sort not in ORDERS:
        raise CtxlabError(
            f"Sessions cannot be sorted by {sort!r}; choose from {', '.join(ORDERS)}."
        )
    start, root = start_of(since), _place(folder)
    search = None if find is None else answers.search_for(find)
    files = _files_at(root)
    archive = Archive(files, executor, progress)
    try:
        whole = archive.ask(MEASURE, [Part(file) for file in files])
        measured = {part.file: figures for part, figures in whole.items()}
        copies = _copies(measured)
        chosen = {file: measured[file] for file in in_project(measured, project)}
        parts = [
            Part(file, Scope(start if figures.started < start else 0.0, copies[file]))
            for file, figures in chosen.items()
            if figures.ended >= start
        ]
        rows = _rows(parts, measured, archive)

        if losses or sort == "losses":
            compacted = [part for part, row in rows.items() if row.compactions]
            lost = archive.ask(answers.LOSSES, compacted)
            for part, row in rows.items():
                row.lost = lost.get(part, answers.Lost())
        if search:
            for part, sighting in archive.ask(search, list(rows)).items():
                rows[part].found = sighting
        habits = answers.habits(archive.ask(answers.SAVINGS, list(rows))) if advise else None
    finally:
        archive.cache.save()  # also after Ctrl-C, so that the next run carries on from here

    ranked = sorted_by(list(rows.values()), sort)
    undated = sum(not f.ended for f in chosen.values() if f.spending) if start else 0
    return Sessions(root, ranked, archive.problems, sort, start, habits, find, undated)


def sorted_by(rows: list[SessionRow], order: str) -> list[SessionRow]:
    """The sessions in one of the `ORDERS`. Of two that are level, the dearer comes first."""
    return sorted(rows, key=lambda row: (-ORDERS[order](row), -row.dollars, row.file.path))


def _rows(
    parts: list[Part], measured: dict[SessionFile, Figures], archive: Archive
) -> dict[Part, SessionRow]:
    """A row for each part. A file is read again only if some of its calls are out of scope."""
    figures, unknown = {}, []
    for part in parts:
        whole, scope = measured[part.file], part.scope
        if scope.since or not scope.copies.isdisjoint(whole.call_marks):
            unknown.append(part)
        else:  # any copies are compactions
            own = whole.compactions - len(scope.copies)
            uncounted = min(own, whole.uncounted_summaries)
            figures[part] = replace(whole, compactions=own, uncounted_summaries=uncounted)
    figures |= archive.ask(MEASURE, unknown)
    return {part: SessionRow(part.file, each) for part, each in figures.items()}


def _files_at(place: Path) -> list[SessionFile]:
    """The sessions in a folder, or the one session that a file is."""
    if not place.is_file():
        return list_sessions(place)
    stat, beside = place.stat(), tuple(place.parent.glob("agent-*"))
    return [SessionFile(place, stat.st_mtime, stat.st_size, beside)]


def _place(folder: str | os.PathLike[str] | None) -> Path:
    if folder is None:
        return projects_folder().absolute()  # a new user has none yet, which is no error
    if not isinstance(folder, str | os.PathLike):
        raise CtxlabError(f"history takes the path of a folder, not a {type(folder).__name__}.")
    path = os.path.expanduser(folder)  # noqa: PTH111 (Path's can raise)
    if not os.path.exists(path):  # noqa: PTH110 (and so can Path.exists)
        raise CtxlabError(f"{os.fspath(folder)!r} does not exist.")
    return Path(path).resolve()


def _copies(measured: dict[SessionFile, Figures]) -> dict[SessionFile, frozenset[int]]:
    """For each session, the fingerprints of its events that an older session also has."""

    def age(file: SessionFile) -> tuple[bool, float, float, Path]:
        # Copies keep their times. If nothing else tells, the one that ended first is the original.
        figures = measured[file]
        return figures.is_fork, figures.started, figures.ended, file.path

    seen: set[int] = set()
    copies = {}
    for file in sorted(measured, key=age):
        marks = measured[file].call_marks + measured[file].compaction_marks
        copies[file] = frozenset(seen.intersection(marks))
        seen.update(marks)
    return copies
