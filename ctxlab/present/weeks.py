"""The chart of the weeks: a column for each week, made of one piece for each session."""

from datetime import date, timedelta
from typing import NamedTuple

from ctxlab.analysis.history.totals import UNDATED, Sessions
from ctxlab.present.history import Tables, headline
from ctxlab.text.numbers import counted, dollars, short

TITLE = "Cost by week, with a piece for each session"
COMPACTED, WHOLE = "Compacted", "Never compacted"


class WeekPiece(NamedTuple):
    """What one session cost in one week."""

    week: str
    session: int  # its index in the history
    bottom: float  # the dollars below it in its column
    dollars: float
    compacted: bool
    text: str  # names no project or title


class WeekChart(NamedTuple):
    weeks: list[str]  # from the first to the last, with the idle ones between
    pieces: list[WeekPiece]
    top: float  # the dearest week's dollars
    totals: str  # in a sentence


def week_chart(history: Sessions) -> WeekChart:
    """Stack each week's sessions, with the dearest at the bottom."""
    names = Tables(history, with_text=False)
    spending = [
        (total.dollars, week, index, row)
        for index, row in enumerate(history.sessions)
        for week, total in row.by_week.items()
        if total.dollars
    ]
    heights: dict[str, float] = {}
    pieces = []
    for amount, week, index, row in sorted(spending, key=lambda each: -each[0]):
        text = (
            f"Session {names.name(row)}: {dollars(amount)} of the week's "
            f"{dollars(history.by_week[week].dollars)}, peak {short(row.peak_tokens)} tokens, "
            f"{counted(row.compactions, 'compaction')}"
        )
        bottom = heights.get(week, 0.0)
        pieces.append(WeekPiece(week, index, bottom, amount, row.compactions > 0, text))
        heights[week] = bottom + amount
    return WeekChart(
        _with_idle_weeks(sorted(heights)),
        pieces,
        max(heights.values(), default=0.0),
        headline(history),
    )


def _with_idle_weeks(weeks: list[str]) -> list[str]:
    dated = [date.fromisoformat(week) for week in weeks if week != UNDATED]
    count = (dated[-1] - dated[0]).days // 7 + 1 if dated else 0
    mondays = [str(dated[0] + timedelta(weeks=number)) for number in range(count)]
    return [*mondays, UNDATED] if UNDATED in weeks else mondays
