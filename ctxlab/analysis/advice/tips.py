"""Each piece of advice, and the figure that a session must show to earn it.

A tip's worth is the share of the cost or of the context that is at stake. A loss has no such
figure, so it is ranked as if it were a large share.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ctxlab.analysis.compare import Outcome, Setting
from ctxlab.analysis.cost import bill, cache_breaks
from ctxlab.analysis.losses import Losses
from ctxlab.analysis.losses.said import MISSING, Loss
from ctxlab.analysis.traffic import calls_by, traffic
from ctxlab.core.blocks import total
from ctxlab.core.trace import Trace
from ctxlab.text.numbers import counted, dollars, short

WORTH_SAYING = 0.15  # a smaller share is within the error of the estimates
GRAVE = 3  # the weight of a lost rule, answer or plan
LEAST_DOLLARS = 1
LARGE_RESULT = 5_000  # tokens, in a window of 100,000 or more
LARGE_START = 0.2  # of the window
CROWDED = 0.5  # a session that never filled this share of its window had room enough


class Tip(NamedTuple):
    advice: str
    why: str  # with a figure from this session
    worth: float
    quote: str = ""  # the only field that holds the conversation's text

    def __repr__(self) -> str:
        return f"<Tip: {self.advice} {self.why}>"


def keep_rules(lost: Losses) -> Iterator[Tip]:
    rows = [(n, row) for n, row in _rows(lost, "your rule") if row.verdict == MISSING]
    if rows:
        number, row = max(rows, key=lambda pair: pair[1].weight)
        file = _instructions_file(lost.trace)
        why = (
            f"{counted(len(rows), 'instruction')} of yours did not make it into a summary, "
            f"{'one of them ' * (len(rows) > 1)}at compaction {number}. {file} is loaded again "
            "after each compaction."
        )
        yield Tip(f"Put what must always hold in {file}.", why, 0.6, row.quote)


def keep_plans(lost: Losses) -> Iterator[Tip]:
    for number, row in _rows(lost, "plan", "ticket")[:1]:
        why = f"Compaction {number} cut down the {row.what}. {row.detail}"
        advice = f"Keep the {row.what} in a file, and have it read again after a compaction."
        yield Tip(advice, why, 0.5, row.quote)


def use_larger_window(lost: Losses, usual: Outcome | None, larger: Outcome | None) -> Iterator[Tip]:
    if not (usual and larger) or larger.compactions or larger.blocked:
        return
    grave = any(row.weight >= GRAVE for audit in lost.audits for row in audit.first())
    if grave or (lost.trace.facts and larger.kept > usual.kept):
        why = (
            f"The conversation would have peaked at about {short(larger.peak)} tokens with no "
            f"compaction, for an estimated {dollars(larger.cost)} against {dollars(usual.cost)}."
        )
        window = short(larger.trace.limits.window)
        yield Tip(f"To lose less, use a model with a window of {window}.", why, 0.3)


def compact_earlier(usual: Outcome | None, earlier: Outcome | None, how: Setting) -> Iterator[Tip]:
    if not (usual and earlier and usual.cost and earlier.cost) or earlier.blocked > usual.blocked:
        return
    saved = usual.cost - earlier.cost
    if saved >= max(LEAST_DOLLARS, WORTH_SAYING * usual.cost):
        why = (
            f"The replay costs an estimated {dollars(earlier.cost)} against {dollars(usual.cost)}. "
            f"The price is {counted(earlier.compactions, 'compaction')} against "
            f"{usual.compactions}, and {earlier.misses:,} misses against {usual.misses:,} "
            "(names that the agent used after they had left the context). "
            "Reading those again would take back part of the saving."
        )
        setting = how.label.rpartition(", ")[2]
        worth = saved / usual.cost / 2  # halved, for the reading that a replay leaves out
        yield Tip(f"To spend less, compact earlier: {setting}.", why, worth)


def read_less(trace: Trace) -> Iterator[Tip]:
    """A result is sent again with every call, for as long as it stays in the context."""
    least = trace.limits.scaled(LARGE_RESULT)
    large = [b for b in trace.blocks.values() if b.kind == "result" and b.tokens >= least]
    if not large or not _was_crowded(trace):
        return
    stays = _calls_that_saw(trace)
    large = [block for block in large if stays[block.id]]
    share = sum(block.tokens * stays[block.id] for block in large) / _sent(trace)
    if share >= WORTH_SAYING:
        worst = max(large, key=lambda block: block.tokens * stays[block.id])
        why = (
            f"{counted(len(large), 'result')} of over {least:,} tokens made up an estimated "
            f"{share:.0%} of all that was sent. One, of "
            f"{worst.tokens:,} tokens, went with {counted(stays[worst.id], 'call')}."
        )
        advice = "Read large outputs in parts, or leave them to a sub-agent."
        yield Tip(advice, why, share, worst.path or worst.tool)


def mind_the_cache(trace: Trace) -> Iterator[Tip]:
    expired = [miss for miss in cache_breaks(trace) if miss.cause == "expired"]
    extra, whole = sum(miss.extra_dollars or 0 for miss in expired), bill(trace).agent.dollars
    if whole and extra >= max(LEAST_DOLLARS, WORTH_SAYING * whole):
        why = (
            f"The cache ran out in {counted(len(expired), 'pause')}. Writing it again cost "
            f"{dollars(extra)} of {dollars(whole)}, at list prices."
        )
        yield Tip("Finish, /clear or /compact before a long break.", why, extra / whole)


def trim_the_start(trace: Trace) -> Iterator[Tip]:
    if not _was_crowded(trace):
        return
    fixed = total(trace.view_at(trace.calls[0].step).setup.head)
    if fixed >= LARGE_START * trace.limits.window:
        why = (
            f"The system prompt, tools and whatever else loads at the start took about {fixed:,} "
            f"tokens of every call, {fixed / trace.limits.window:.0%} of the window."
        )
        advice = f"Trim what loads at the start: unused tools, a long {_instructions_file(trace)}."
        yield Tip(advice, why, WORTH_SAYING)  # ranked low: much of it is the client's own


def _rows(lost: Losses, *kinds: str) -> list[tuple[int, Loss]]:
    return [(a.number, row) for a in lost.audits for row in a.first() if row.what in kinds]


def _instructions_file(trace: Trace) -> str:
    return "AGENTS.md" if "codex" in trace.about.client.casefold() else "CLAUDE.md"


def _sent(trace: Trace) -> int:
    return sum(call.context_tokens for call in trace.calls)


def _was_crowded(trace: Trace) -> bool:
    return any(call.context_tokens > CROWDED * trace.limits.window for call in trace.calls)


def _calls_that_saw(trace: Trace) -> Counter[int]:
    """For each block: the calls made after it came, less those made after it left."""
    stays: Counter[int] = Counter()
    for step, _, left, came in traffic(trace):
        to_come = len(trace.calls) - calls_by(trace, step)
        stays.update({block.id: to_come for block in came})
        stays.subtract({block.id: to_come for block in left})
    return stays
