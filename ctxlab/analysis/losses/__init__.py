"""What did each compaction lose? The few things that matter, out of the thousands that went."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from ctxlab.analysis.losses import aftermath as after
from ctxlab.analysis.losses import said
from ctxlab.analysis.losses.aftermath import NEXT_CALLS, Exchange, Rates
from ctxlab.analysis.losses.said import Loss, Remains, Saying, Verdict
from ctxlab.analysis.sheet import Line, Readable, Record
from ctxlab.analysis.traffic import calls_by, drops, require_trace, traffic, when
from ctxlab.analysis.user_words import user_text
from ctxlab.analysis.wording import PASSAGE_WORDS
from ctxlab.core.blocks import Block
from ctxlab.core.events import Added, Compacted, Edited
from ctxlab.core.trace import Trace
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted

ROWS = 7
PLAIN_ROWS = 3  # so that old requests, most of them long done, do not fill the screen
LEAST_WEIGHT = 1.5
QUOTE_CHARS = 400
METHOD = (
    "Judged from text alone, against all that the compaction left in the context. Word for word: "
    "the same words in order. Partly: more than half of a sentence's content words within "
    f"{PASSAGE_WORDS} words of each other. Not in the summary: fewer, though a free paraphrase "
    "may keep the sense, and the work may be done."
)
_LEADS = {
    said.MISSING: ": not in the summary",
    said.PARTLY: ": partly kept",
    "afterwards": " afterwards",
}


class Audit(NamedTuple):
    """One compaction."""

    number: int  # from 1
    step: int
    event: Compacted
    rows: tuple[Loss, ...]  # all of them, the weightiest first
    sentences: Counter[Verdict]  # what became of the user's sentences that were still there
    names_dropped: int
    names_used_again: tuple[str, ...]
    next: Rates  # of the calls that followed
    usual: Rates  # of the calls before the first compaction

    def first(self, limit: int | None = ROWS) -> list[Loss]:
        """The rows that are worth a first screen; with None, all of them."""
        if limit is None:
            return list(self.rows)
        surplus = {row.block for row in [r for r in self.rows if r.what == said.PLAIN][PLAIN_ROWS:]}
        return [r for r in self.rows if r.weight >= LEAST_WEIGHT and r.block not in surplus][:limit]

    def __repr__(self) -> str:
        return f"<Audit of compaction {self.number}: {counted(len(self.rows), 'row')}>"


@dataclass(frozen=True, repr=False)
class Losses(Readable):
    audits: tuple[Audit, ...]
    limit: int | None = ROWS

    def _parts(self) -> Iterator[Line]:
        if not self.audits:
            yield Line("heading", "There was no compaction.")
        for audit in self.audits:
            yield from self._audit_parts(audit)
        yield from _other_removals(self.trace)
        if self.audits:
            yield from (Line("heading", "How this is judged"), Line("note", METHOD))

    def _audit_parts(self, audit: Audit) -> Iterator[Line]:
        event, rows = audit.event, audit.first(self.limit)
        place = f"{event.trigger}, {when(self.trace, audit.step)}"
        yield Line("heading", f"Compaction {audit.number} ({place})")
        if not rows:
            yield Line("text", "Nothing important found.")
        for row in rows:
            yield Line("item", row.detail, lead=f"{row.what.capitalize()}{_LEADS[row.verdict]}.")
            yield Line("quote", one_line(row.quote, QUOTE_CHARS))
        if folded := len(audit.rows) - len(rows):
            yield Line(
                "note", f"{counted(folded, 'lesser row')} left out; limit=None or --json lists all."
            )
        if audit.sentences:
            yield Line("note", f"Your sentences: {said.tally(audit.sentences)}.")
        if audit.next.calls:
            yield Line("note", _beside(audit.next, audit.usual))
        again = audit.names_used_again
        yield Line(
            "note",
            f"Names and numbers dropped: {audit.names_dropped:,}. "
            f"The next calls needed {len(again) or 'none'} of them{':' if again else '.'}",
        )
        if again:
            yield Line("quote", one_line(", ".join(again[:8]) + ", …" * (len(again) > 8), 200))

    def rows(self) -> Iterator[Record]:
        for audit in self.audits:
            for row in audit.first(self.limit):
                yield {"compaction": audit.number, "step": audit.step, **row.record()}


def losses(trace: Trace, limit: int | None = ROWS) -> Losses:
    """At most `limit` rows for each compaction; with None, all of them."""
    require_trace(trace)
    exchanges = after.exchanges_of(trace)
    calls = {exchange.result.id: exchange.call for exchange in exchanges}
    steps = [step for step, event in enumerate(trace.events) if isinstance(event, Compacted)]
    audits: list[Audit] = []
    sayings: dict[int, Saying] = {}
    for step, event, left, came in traffic(trace):
        if isinstance(event, Compacted):
            audits.append(_audit(trace, steps, len(audits), event, sayings, exchanges))
        elif isinstance(event, Edited) and event.action in ("reset", "rewound", "dropped"):
            # What the user threw away, or another stage did, is no compaction's fault.
            inherited = any(block.kind == "summary" for block in left)
            staying = {block.id for block in trace.view_at(step).blocks}
            for id_ in list(sayings) if inherited else [block.id for block in left]:
                if id_ not in staying:
                    sayings.pop(id_, None)
        for block in came if len(audits) < len(steps) else ():
            is_new = block.whole_id not in sayings and block.replaces is None
            if is_new and (saying := said.saying_of(block, step, calls.get(block.id))):
                sayings[block.id] = saying
    return Losses(trace, tuple(audits), limit)


def _audit(
    trace: Trace,
    steps: list[int],
    index: int,
    event: Compacted,
    sayings: dict[int, Saying],
    exchanges: Sequence[Exchange],
) -> Audit:
    step = steps[index]
    before = list(trace.view_at(step - 1).blocks)
    remains = Remains(_left_by(trace, step))
    removed = {block.id: block for block in before if block.id not in remains.blocks}
    end = _horizon(trace, steps, index)
    following = after.between(exchanges, step, end)
    rows, counts = _judge_sayings(trace, sayings, remains, index + 1)
    since = after.between(exchanges, steps[index - 1] if index else 0, step)
    taken = [exchange for exchange in since if exchange.call.id in removed]
    rows += after.last_result(trace, step, taken, following, remains)
    rows += after.went_wrong(taken, following)
    dropped, again = after.dropped_names(list(removed.values()), remains, following)
    rows = sorted({row.quote: row for row in rows}.values(), key=lambda r: (-r.weight, -r.block))
    next_, usual = (after.rates(trace, exchanges, *span) for span in ((step, end), (0, steps[0])))
    return Audit(index + 1, step, event, tuple(rows), counts, dropped, tuple(again), next_, usual)


def _judge_sayings(
    trace: Trace, sayings: dict[int, Saying], remains: Remains, number: int
) -> tuple[list[Loss], Counter[Verdict]]:
    rows: list[Loss] = []
    counts: Counter[Verdict] = Counter()
    latest = {saying.document: saying for saying in sayings.values()}
    prompts = sorted(s.step for s in sayings.values() if s.block.kind == "prompt")
    for id_, saying in list(sayings.items()):
        saying.judge(remains)
        if not saying.document:
            rows += said.lost_words(trace, saying, saying is latest[""] and not saying.survived)
            counts.update(s.verdict for s in saying.sentences if s.before != said.MISSING)
        elif saying.document != "plan" or saying is latest["plan"]:  # a new plan replaces the old
            cut = list(
                said.cut_document(trace, saying, len(prompts) - bisect_right(prompts, saying.step))
            )
            rows += cut or (
                said.lost_words(trace, saying, False) if user_text(saying.block) else []
            )
        saying.survived.append(number)
        if all(sentence.verdict == said.MISSING for sentence in saying.sentences):
            del sayings[id_]
    return rows, counts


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


def _horizon(trace: Trace, steps: list[int], index: int) -> int:
    """The last step whose trouble may be put down to this compaction."""
    beyond = calls_by(trace, steps[index]) + NEXT_CALLS
    end = trace.calls[beyond].step if beyond < len(trace.calls) else len(trace.events)
    return min([end, *steps[index + 1 : index + 2]]) - 1


def _beside(next_: Rates, usual: Rates) -> str:
    text = (
        f"The next {counted(next_.calls, 'call')} had {counted(next_.rereads, 're-read')} of a "
        f"file and {counted(next_.failures, 'failed tool call')}."
    )
    if not usual.calls:
        return text
    rereads, failures = (n * next_.calls / usual.calls for n in (usual.rereads, usual.failures))
    rate = f"{rereads:.1f} re-reads and {failures:.1f} failures"
    return f"{text} The usual rate, before any compaction, would give {rate}."


def _other_removals(trace: Trace) -> Iterator[Line]:
    """So that "nothing important found" is not taken for "nothing went"."""
    quiet = ("cut", "thinned", "cleared", "dropped")
    edits = [e for e in trace.events if isinstance(e, Edited) and e.action in quiet]
    falls = drops(trace.events)
    if edits or falls:
        yield Line("heading", "Apart from compactions")
    if edits:
        tokens = sum(edit.tokens_before - edit.tokens_after for edit in edits)
        yield Line(
            "text",
            f"{counted(len(edits), 'step')} shortened results or dropped rounds, and took about "
            f"{tokens:,} tokens. To follow a phrase through them, use find.",
        )
    if falls:
        taken = f"{counted(len(falls), 'drop')} with no record took {sum(falls):,} tokens"
        yield Line("text", f"{taken}. The file does not say what went.")
