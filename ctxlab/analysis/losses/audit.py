"""Auditing each compaction of a trace: set the context before it beside the context after it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile

from ctxlab.analysis.losses import aftermath, said
from ctxlab.analysis.losses.aftermath import NEXT_CALLS, Rates, Rereading, ToolUse
from ctxlab.analysis.losses.judge import Judge
from ctxlab.analysis.losses.row import AFTERWARDS, UNCLEAR, Loss
from ctxlab.analysis.readings import Context
from ctxlab.analysis.traffic import calls_by
from ctxlab.core.blocks import Block
from ctxlab.core.events import Added, Compacted
from ctxlab.core.progress import tracked
from ctxlab.core.trace import Trace
from ctxlab.text.evidence import Strength
from ctxlab.text.numbers import counted
from ctxlab.text.statement import meanings

ROWS = 7
LEAST_WEIGHT = 1.0  # of a row that is worth the first screen
PER_MESSAGE = 3  # rows, so that one long review does not fill the screen
PER_SUMMARY = 5  # the previous summary is one message, but stands for all that went before it


@dataclass(frozen=True, repr=False)
class Audit:
    """What one compaction lost."""

    number: int  # from 1
    step: int
    event: Compacted
    rows: tuple[Loss, ...]  # all of them, the weightiest first
    sentences: Counter[Strength]  # what became of the sentences that the user typed
    rereading: Rereading
    next: Rates  # of the calls that followed
    usual: Rates  # of the calls before the first compaction
    _removed: Sequence[Block] = field(compare=False)
    _left: Sequence[Block] = field(compare=False)
    _following: Sequence[ToolUse] = field(compare=False)

    def first(self, limit: int | None = ROWS) -> list[Loss]:
        """The rows that are worth a first screen; with None, all of them."""
        if limit is None:
            return list(self.rows)
        shown: list[Loss] = []
        for row in takewhile(lambda row: row.weight >= LEAST_WEIGHT, self.rows):
            from_there = sum(other.block == row.block for other in shown)
            most = PER_SUMMARY if row.what == "earlier summary" else PER_MESSAGE
            if from_there < most or row.what == said.RULE:
                shown.append(row)
        return shown[:limit]

    @property
    def weight(self) -> float:
        """How much was lost, for comparing compactions. A lost rule adds 3 or more."""
        return sum(row.weight for row in self.first() if row.verdict != AFTERWARDS)

    @property
    def names_dropped(self) -> int:
        """How many files, symbols and numbers left the context. Nearly all are harmless."""
        return self._names[0]

    @property
    def names_used_again(self) -> tuple[str, ...]:
        """Those of them that the next calls used."""
        return self._names[1]

    @cached_property
    def _names(self) -> tuple[int, tuple[str, ...]]:
        return aftermath.dropped_names(self._removed, self._left, self._following)

    def __repr__(self) -> str:
        return f"<Audit of compaction {self.number}: {counted(len(self.rows), 'row')}>"


def audits_of(trace: Trace) -> Iterator[Audit]:
    """One audit for each compaction, in order."""
    compactions = [(at, e) for at, e in enumerate(trace.events) if isinstance(e, Compacted)]
    if not compactions:
        return
    steps = [step for step, _ in compactions]
    uses, judge = aftermath.tool_uses(trace), Judge(trace)
    usual = aftermath.rates(trace, uses, 0, steps[0])
    for number, (step, event) in enumerate(tracked(compactions, "Reading each compaction"), 1):
        before, left = list(trace.view_at(step - 1).blocks), _left_by(trace, step)
        after = Context(left)
        rows, sentences = judge.losses(before, after, number)

        if not event.summary.strip():  # it is encrypted, and may have any of them
            rows = [row._replace(verdict=UNCLEAR) for row in rows]

        removed = {block.id: block for block in before if block.id not in after.readings}
        taken = [use for use in aftermath.between(uses, 0, step) if use.call.id in removed]
        end = _horizon(trace, step, steps[number : number + 1])
        following = aftermath.between(uses, step, end)
        unseen = [use for use in taken if use.number == calls_by(trace, step)]
        rows += [*aftermath.last_result(unseen, after), *aftermath.went_wrong(taken, following)]

        yield Audit(
            number,
            step,
            event,
            rows=tuple(_without_repeats(sorted(rows, key=lambda r: (-r.weight, -r.block)))),
            sentences=sentences,
            rereading=aftermath.rereading(trace, taken, following),
            next=aftermath.rates(trace, uses, step, end),
            usual=usual,
            _removed=list(removed.values()),
            _left=left,
            _following=following,
        )


def _without_repeats(rows: list[Loss]) -> Iterator[Loss]:
    """Leave out a row that a weightier one quotes already, or says in nearly the same words."""
    shown: list[tuple[Loss, frozenset[str]]] = []
    for row in rows:
        own = meanings(row.sentence)
        for other, terms in shown if row.sentence else ():
            overlaps = row.quote == other.quote or row.sentence in other.quote
            overlaps = overlaps or bool(other.sentence and other.sentence in row.quote)
            if overlaps or (len(own) > 4 and len(own & terms) > 0.8 * len(own)):
                break
        else:
            shown.append((row, meanings(row.quote)))
            yield row


def _left_by(trace: Trace, step: int) -> list[Block]:
    """The context after a compaction, with what the client put back before the next call."""
    view = trace.view_at(step)
    blocks = [*view.setup.head, *view.blocks]
    number = calls_by(trace, step)
    end = trace.calls[number].step if number < len(trace.calls) else len(trace.events)
    for event in takewhile(lambda e: not isinstance(e, Compacted), trace.events[step + 1 : end]):
        if isinstance(event, Added):
            blocks += [block for block in event.blocks if block.kind in ("injected", "summary")]
    return blocks


def _horizon(trace: Trace, step: int, next_compaction: list[int]) -> int:
    """The last step whose trouble may be put down to the compaction at `step`."""
    beyond = calls_by(trace, step) + NEXT_CALLS
    end = trace.calls[beyond].step if beyond < len(trace.calls) else len(trace.events)
    return min([end, *next_compaction]) - 1
