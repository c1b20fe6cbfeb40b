"""Reading `since` and `project` as people type them."""

import os
import re
from datetime import date, datetime, time, timedelta
from pathlib import PureWindowsPath

from ctxlab.analysis.history.figures import Figures
from ctxlab.core.errors import CtxlabError
from ctxlab.core.paths import user_path
from ctxlab.transcripts import SessionFile

_AGO = re.compile(r"(\d{1,4}) ?(d|days?|w|weeks?)(?: ago)?")
_NAMED_DAYS = {"today": 0, "yesterday": 1}
LISTED_PROJECTS = 12


def start_of(since: str | date | None) -> float:
    """The time that `since` names, in seconds since the epoch. A day starts at local midnight."""
    if since is None:
        return 0.0
    try:
        moment = since if isinstance(since, date) else _parse(str(since).strip())
        if not isinstance(moment, datetime):
            moment = datetime.combine(moment, time())
        return max(0.0, moment.timestamp())
    except (ValueError, OverflowError, OSError):
        raise CtxlabError(
            f"{since!r} is not a date such as 2026-03-31, or a time ago such as 7d or 4w."
        ) from None


def _parse(text: str) -> date:
    if ago := _AGO.fullmatch(text.lower()):
        return date.today() - timedelta(days=int(ago[1]) * (7 if ago[2][0] == "w" else 1))
    if text.lower() in _NAMED_DAYS:
        return date.today() - timedelta(days=_NAMED_DAYS[text.lower()])
    return datetime.fromisoformat(text.replace("/", "-"))


def folder_name(project: str) -> str:
    """The last part of a project's path, which may have been written on any system."""
    return PureWindowsPath(project).name or project


def in_project(measured: dict[SessionFile, Figures], wanted: str | None) -> list[SessionFile]:
    """The sessions of a project, given by its folder's name, by its path, or by a part of that."""
    if wanted is None or not measured:
        return list(measured)
    projects = sorted({figures.project for figures in measured.values()})
    path = PureWindowsPath(os.path.abspath(user_path(wanted)))  # noqa: PTH100
    text = wanted.strip().rstrip("/\\").casefold()
    named = [project for project in projects if folder_name(project).casefold() == text]
    inside = [project for project in projects if PureWindowsPath(project).is_relative_to(path)]
    containing = [project for project in projects if text.strip(".") and text in project.casefold()]
    chosen = set(named or inside or containing) if text else set()
    if not chosen:
        names = sorted({folder_name(project) for project in projects})
        more = ", …" if len(names) > LISTED_PROJECTS else "."
        raise CtxlabError(
            f"No session ran in a project named {wanted!r}. "
            f"There are: {', '.join(names[:LISTED_PROJECTS])}{more}"
        )
    return [file for file, figures in measured.items() if figures.project in chosen]
