"""Facts and phrases against steps: in what form each is still within the model's reach."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from ctxlab.analysis.facts import IN_CONTEXT, Fate, Shift
from ctxlab.analysis.find import Found
from ctxlab.analysis.sheet import Line
from ctxlab.analysis.traffic import name_of, source_name
from ctxlab.core.events import Edited, Remembered
from ctxlab.core.trace import Trace
from ctxlab.present.sizes import Series
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted
from ctxlab.text.passage import Passage

MEANINGS = {  # of each state, best first
    "word for word": "in the context, as it was said",
    "summarised": "in the context, reworded",
    "in memory": "not in the context, but saved in a memory file",
    "cannot tell": "a passage comes close, but its words do not show that it says the same",
    "only recallable": "not in the context; the agent would have to look it up",
    "gone": "not in the context, and nothing leads back to it",
}


class FactRun(Struct):
    """A fact's state from step `start`, up to but not including `end`."""

    start: int
    end: int
    state: str
    is_kept: bool
    cause: str  # what brought it about, such as "compaction 2"
    passage: Passage | None  # the text that the state rests on
    why: str  # what is in doubt, if the state is "cannot tell"


class FactRow(Struct):
    name: str
    text: str
    block: int | None  # the one that first held it
    runs: list[FactRun]


class FactChart(Struct):
    titles: Series[str]
    rows: list[FactRow]
    meanings: dict[str, str]  # of the states that occur, best first


def fact_chart(trace: Trace, fates: Sequence[Fate], with_text: bool) -> FactChart:
    """A row for each fact. Without `with_text`, it has no sentence or passage."""
    rows = []
    for fate in fates:
        ends = [*(shift.step for shift in fate.changes[1:]), len(trace.events)]
        runs = [_run(trace, *pair, with_text) for pair in zip(fate.changes, ends, strict=False)]
        text = one_line(fate.fact.text) if with_text else ""
        rows.append(FactRow(fate.fact.name, text, fate.changes[0].block if runs else None, runs))
    steps = sorted({0, *(run.start for row in rows for run in row.runs)})
    used = {run.state for row in rows for run in row.runs}
    meanings = {state: meaning for state, meaning in MEANINGS.items() if state in used}
    return FactChart([(step, _title(fates, step)) for step in steps], rows, meanings)


def facts_lost_at(fates: Sequence[Fate], step: int, audit: Sequence[Line]) -> Iterator[Line]:
    """Lines on each fact that was kept before this step, and is not after it.

    They stand above the lines of the `audit`, so a sentence that it quotes is not quoted here.
    """
    for fate in fates:
        shift = fate.shift_at(step)
        if shift is None or shift.state in IN_CONTEXT or fate.at(step - 1) not in IN_CONTEXT:
            continue
        lead = f"The fact “{fate.fact.name}”: {shift.state}."
        is_listed = any(fate.fact.text in line.text for line in audit)
        below = " It is one of the losses below." * is_listed
        yield Line("item", f"{MEANINGS[shift.state].capitalize()}.{below}", lead)
        if not is_listed:
            yield Line("quote", fate.fact.text)
        if shift.passage.match:
            yield Line("quote", str(shift.passage))


def spans_of(found: Found) -> list[tuple[int, int]]:
    """From which step to which a phrase was in the context, word for word or in other words."""
    spans: list[tuple[int, int]] = []
    start: int | None = None
    for moment in found.moments:
        if start is None and moment.what in ("entered", "came back", "reworded"):
            start = moment.step
        elif start is not None and moment.what == "removed":
            spans.append((start, moment.step))
            start = None
    return spans if start is None else [*spans, (start, len(found.trace.events))]


def _run(trace: Trace, shift: Shift, end: int, with_text: bool) -> FactRun:
    if isinstance(shift.event, Remembered):
        cause = "a change of memory"
    elif isinstance(shift.event, Edited) or shift.block is None:
        cause = name_of(trace, shift.event)
    else:
        cause = source_name(trace.blocks[shift.block], private=not with_text)
    passage = shift.passage if with_text else None
    is_kept = shift.state in IN_CONTEXT
    return FactRun(shift.step, end, shift.state, is_kept, cause, passage, shift.why)


def _title(fates: Sequence[Fate], step: int) -> str:
    states = [state for fate in fates if (state := fate.at(step))]
    kept = sum(state in IN_CONTEXT for state in states)
    title = f"Still in the context: {kept} of the {counted(len(states), 'fact')} said so far"
    unsure = states.count("cannot tell")
    return f"{title}, and perhaps {unsure} more" if unsure else title
