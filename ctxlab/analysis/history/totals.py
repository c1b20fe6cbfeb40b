"""The history itself: a row for each session, and their totals by week, project and model."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property
from pathlib import Path

from ctxlab.analysis.causes import Causes, DollarsByName, together
from ctxlab.analysis.history.answers import Habit, Lost, Sighting
from ctxlab.analysis.history.figures import Figures, Total
from ctxlab.text.numbers import counted
from ctxlab.transcripts import SessionFile

UNDATED = "undated"
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


@dataclass(repr=False, eq=False)
class SessionRow:
    """One session. Its figures leave out what it copied from another. `ctxlab.load` takes it."""

    file: SessionFile
    figures: Figures
    lost: Lost | None = None  # filled in by `losses=True`
    found: Sighting | None = None  # filled in by `find=...`

    @property
    def id(self) -> str:
        """The session's id, or the name of its file if that holds none."""
        uuid = UUID.search(self.file.path.name)
        return uuid.group() if uuid else self.file.path.stem

    @property
    def title(self) -> str:
        """Read from the transcript when it is asked for, because a title is never cached."""
        return self.file.title

    @property
    def project(self) -> str:
        return self.figures.project

    @property
    def dollars(self) -> float:
        return self.total.dollars

    @property
    def peak_tokens(self) -> int:
        return self.figures.peak_tokens

    @property
    def compactions(self) -> int:
        return self.figures.compactions

    @cached_property
    def total(self) -> Total:
        total = Total()
        for _, _, spent in self.figures.spending:
            total.add(spent)
        return total

    @cached_property
    def by_week(self) -> dict[str, Total]:
        """A session that runs past Sunday midnight is in two weeks."""
        weeks: dict[str, Total] = defaultdict(Total)
        for time, _, spent in self.figures.spending:
            weeks[week_of(time)].add(spent)
        return dict(weeks)

    def __fspath__(self) -> str:
        return str(self.file.path)

    def __repr__(self) -> str:  # with no title or path, because a repr ends up in saved notebooks
        return (
            f"<Session of ${self.dollars:,.2f}: {counted(self.total.calls, 'call')}, "
            f"{counted(self.compactions, 'compaction')}, peak {self.peak_tokens:,} tokens>"
        )


@dataclass(repr=False, eq=False)
class Sessions:
    """Many sessions, added up. Dollars are at list prices, and leave out unpriced models."""

    folder: Path
    sessions: list[SessionRow]
    problems: dict[Path, str]  # the files that could not be read, and why
    order: str = "cost"
    since: float = 0.0
    habits: list[Habit] | None = None  # filled in by `advise=True`
    phrase: str | None = None  # what `find=` looked for
    undated_left_out: int = 0  # sessions that `since` could not be applied to

    @cached_property
    def total(self) -> Total:
        total = Total()
        for row in self.sessions:
            total.add(row.total)
        return total

    @cached_property
    def causes(self) -> Causes:
        return together(row.figures.causes for row in self.sessions)

    @property
    def by_cause(self) -> DollarsByName:
        """Dollars by cause, which add up to `total.dollars`. `causes` has the further splits."""
        return self.causes.by_cause

    @cached_property
    def by_week(self) -> dict[str, Total]:
        """By the date of each week's Monday, in local time. The oldest comes first."""
        weeks: dict[str, Total] = defaultdict(Total)
        for row in self.sessions:
            for week, spent in row.by_week.items():
                weeks[week].add(spent)
        return dict(sorted(weeks.items()))

    @cached_property
    def by_project(self) -> dict[str, Total]:
        """By the folder that the sessions ran in. The dearest comes first."""
        projects: dict[str, Total] = defaultdict(Total)
        for row in self.sessions:
            projects[row.project].add(row.total)
        return _dearest_first(projects)

    @cached_property
    def by_model(self) -> dict[str, Total]:
        """By the model that answered. The dearest comes first."""
        models: dict[str, Total] = defaultdict(Total)
        for row in self.sessions:
            for _, model, spent in row.figures.spending:
                models[model].add(spent)
        return _dearest_first(models)

    @property
    def unpriced(self) -> list[str]:
        """The models whose price is not known."""
        return [model for model, total in self.by_model.items() if total.unpriced_calls]


def week_of(time: float) -> str:
    """The date of the Monday that begins this time's week, in local time."""
    if not time:
        return UNDATED
    day = date.fromtimestamp(time)
    return str(day - timedelta(days=day.weekday()))


def _dearest_first(totals: dict[str, Total]) -> dict[str, Total]:
    return dict(sorted(totals.items(), key=lambda item: (-item[1].dollars, item[0])))
