"""What the recordings show: which of the forty facts each recorded summary still conveys.

A fact is counted from the compaction at which its source leaves the context. Whether a summary
conveys it is a second model's judgement by meaning, and only a mark of "whole" counts.
"""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from functools import cache
from html import escape
from typing import NamedTuple, TypeVar

from ctxlab.core.trace import Fact, Trace
from ctxlab.course.experiments import EXPERIMENTS, FORTY, QUESTIONS
from ctxlab.course.recordings import RUNS, Mark, recorded, recording
from ctxlab.course.shown import Shown

Key = TypeVar("Key", bound=Hashable)


class MarkedFact(NamedTuple):
    """One fact in one recorded summary."""

    fact: Fact
    run: int
    copies: int  # how many summaries it has had to pass, this one included
    is_last: bool  # this is the day's last summary
    mark: Mark


@cache
def replayed(experiment: str, run: int = 1) -> Trace:
    """An experiment's day, played with the summaries of one recorded run."""
    return EXPERIMENTS[experiment](recorded(experiment, run))


@cache
def marks(experiment: str) -> tuple[MarkedFact, ...]:
    """Every fact in every summary that was written after it, over all runs."""
    found: list[MarkedFact] = []
    for run in RUNS:
        day, summaries = replayed(experiment, run), recording(experiment, run).summaries
        for fact in FORTY:
            since = summaries[_first_summary_of(day, fact) :]
            found += (
                MarkedFact(fact, run, copies, summary is summaries[-1], summary.marks[fact.name])
                for copies, summary in enumerate(since, 1)
            )
    return tuple(found)


def percent_kept(marked: Iterable[MarkedFact], by: Callable[[MarkedFact], Key]) -> dict[Key, int]:
    """For each group, the percentage of its marks that are "whole"."""
    marked = list(marked)
    whole = Counter(by(each) for each in marked if each.mark == "whole")
    return {key: round(100 * whole[key] / n) for key, n in Counter(map(by, marked)).items()}


def left_at_the_end(experiment: str) -> dict[int, int]:
    """By run: how many of the forty facts the last summary conveys, or came after it."""
    lost = Counter(each.run for each in marks(experiment) if each.is_last and each.mark != "whole")
    return {run: len(FORTY) - lost[run] for run in RUNS}


def answers(run: int = 1, facts: Iterable[str] = QUESTIONS) -> Shown:
    """A model's recorded answers at the end of the tour's day, without and with its compactions."""
    given, wanted = recording("tour", run).answers, set(facts)
    rows = [
        (question, before, after)
        for (fact, question), before, after in zip(
            QUESTIONS.items(), given["before"], given["after"], strict=True
        )
        if fact in wanted
    ]
    header = ("You ask", "With the whole day in context", "After its compactions")
    cell = 'style="text-align:left;vertical-align:top;width:33%"'
    html = "".join(
        f"<tr>{''.join(f'<{tag} {cell}>{escape(text)}</{tag}>' for text in row)}</tr>"
        for tag, row in [("th", header), *(("td", row) for row in rows)]
    )
    plain = "\n\n".join(f"{q}\n  Whole day: {a}\n  Compacted: {b}" for q, a, b in rows)
    table = f'<table class="mathjax_ignore tex2jax_ignore" style="max-width:70em">{html}</table>'
    return Shown({"text/plain": plain, "text/html": table})


def _first_summary_of(day: Trace, fact: Fact) -> int:
    """The index of the compaction that took the fact's source away; past the end if none did."""
    wanted = " ".join(fact.text.split())
    sources = (
        block
        for block in day.blocks.values()
        if block.kind in ("prompt", "reply", "result") and wanted in " ".join(block.text.split())
    )
    if (source := next(sources, None)) is not None:
        for at, compaction in enumerate(day.compactions):
            if source.id in {day.blocks[id_].whole_id for id_ in compaction.hidden}:
                return at
    return len(day.compactions)
