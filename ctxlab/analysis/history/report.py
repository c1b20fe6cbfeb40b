"""The history as plain data, for `ctxlab history --json`. docs/json.md describes each field."""

from msgspec.structs import asdict

from ctxlab.analysis.history.answers import Habit
from ctxlab.analysis.history.figures import Total
from ctxlab.analysis.history.totals import SessionRow, Sessions
from ctxlab.core.frozen import Json, well_formed

VERSION = 1


def as_json(history: Sessions, titles: bool = False) -> Json:
    """Everything in the history. `titles` adds those, which means opening every file again."""
    report = {
        "version": VERSION,
        "folder": well_formed(str(history.folder)),
        "since": history.since or None,
        "total": asdict(history.total) | {"sessions": len(history.sessions)},
        **asdict(history.causes),
        "by_week": _totals(history.by_week),
        "by_project": _totals(history.by_project),
        "by_model": _totals(history.by_model),
        "sessions": [_session(row, titles) for row in history.sessions],
        "unpriced": history.unpriced,
        "bad_files": [
            {"path": well_formed(str(path)), "reason": well_formed(reason)}
            for path, reason in history.problems.items()
        ],
    }
    if history.habits is not None:
        report["habits"] = [_habit(habit) for habit in history.habits]
    return report


def _totals(totals: dict[str, Total]) -> Json:
    return {name: asdict(total) for name, total in totals.items()}


def _session(row: SessionRow, with_title: bool) -> Json:
    figures = row.figures
    session = {
        "id": well_formed(row.id),
        "path": well_formed(str(row.file.path)),
        "project": row.project,
        "started": figures.started or None,
        "ended": figures.ended or None,
        **asdict(row.total),
        "peak_tokens": row.peak_tokens,
        "compactions": row.compactions,
        "copied_calls": figures.copied_calls,
        "estimated_calls": figures.estimated_calls,
        "skipped_records": figures.skipped_records,
        "undercounted": figures.undercounted or figures.uncounted_summaries > 0,
        "by_cause": figures.causes.by_cause,
    }
    if with_title:
        session["title"] = row.title
    if row.lost:
        session["lost"] = {"count": row.lost.count, **asdict(row.lost)}
    if row.found:
        session["found"] = asdict(row.found)
    return session


def _habit(habit: Habit) -> Json:
    return asdict(habit) | {"example": well_formed(str(habit.example.path))}
