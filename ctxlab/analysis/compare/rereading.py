"""What it costs to read again the files that a compaction took out of the context.

A replay keeps the recorded messages, so its agent never reads anything again, and compacting
looks cheaper than it is. The amounts below were measured after real compactions, by
benchmarks/rereading.py. Here they are priced in a replay's own context.
"""

from statistics import fmean, median
from typing import NamedTuple

from ctxlab.analysis.traffic import calls_by
from ctxlab.core.events import Compacted
from ctxlab.core.trace import Trace
from ctxlab.core.usage import ONE_HOUR, Usage, cost_of

CALLS, TOKENS = 3, 6_500  # for each compaction, beyond what the agent re-reads in any case
CALL_OUTPUT = 100  # tokens that it takes to ask for a file


class ExtraReading(NamedTuple):
    """Beyond what the original already holds. Negative for a run with fewer compactions."""

    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0


def extra_rereading(original: Trace, replayed: Trace) -> ExtraReading:
    """The original's messages include its own re-reading, so only the difference is charged."""
    more = len(replayed.compactions) - len(original.compactions)
    if not more:
        return ExtraReading()
    run = replayed if more > 0 else original
    tokens = run.limits.scaled(TOKENS) + (_restored(original, replayed) if more > 0 else 0)
    return ExtraReading(more * CALLS, more * tokens, more * _price_of_one(run, tokens))


def _restored(original: Trace, replayed: Trace) -> int:
    """How much more a real compaction left than a replayed one: files that the client put back."""
    if not original.compactions:
        return 0
    real, replay = (median(e.tokens_after for e in run.compactions) for run in (original, replayed))
    return max(0, round(real - replay))


def _price_of_one(run: Trace, tokens: int) -> float:
    """The mean over a run's compactions: the extra calls, then carrying what they read."""
    steps = [step for step, event in enumerate(run.events) if isinstance(event, Compacted)]
    hourly = tokens if run.setup.cache_seconds == ONE_HOUR else 0
    model = run.setup.model
    written = cost_of(Usage(0, 0, tokens, 0, hourly), model) or 0.0
    carried = cost_of(Usage(0, tokens), model) or 0.0
    prices = []
    for event, step, end in zip(run.compactions, steps, [*steps[1:], len(run.events)], strict=True):
        one_call = cost_of(Usage(0, event.tokens_after, 0, CALL_OUTPUT), model) or 0.0
        later_calls = calls_by(run, end) - calls_by(run, step)
        prices.append(CALLS * one_call + written + later_calls * carried)
    return fmean(prices)
