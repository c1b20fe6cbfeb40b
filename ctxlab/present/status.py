"""One line on a running session: how far off compaction is, and when the cache expires."""

from datetime import datetime
from itertools import pairwise
from math import ceil

from ctxlab.analysis.cost import cache_lifetime, expiry_dollars
from ctxlab.core.trace import Trace
from ctxlab.present.lines import limits_shown
from ctxlab.text.numbers import counted, dollars, short

RECENT_CALLS = 20  # the pace at which the context grows is measured over so many


def status_of(trace: Trace, now: float) -> str:
    """The line for a transcript that has been read up to the time `now`."""
    if not trace.calls:
        return "Waiting for the model's first reply."
    return f"{_room(trace)} {_cache(trace, now)}".strip()


def _room(trace: Trace) -> str:
    tokens, limits = trace.view_at(len(trace.events) - 1).tokens, limits_shown(trace)
    if not limits.compact_at:
        return f"About {short(tokens)} of {short(limits.window)} tokens are in use."
    room = limits.compact_at - tokens
    if room <= 0:
        return f"Compaction is due: about {short(tokens)} tokens, of {short(limits.compact_at)}."
    pace = _growth_per_call(trace)
    calls = f", or {counted(ceil(room / pace), 'call')} at the recent pace" if pace else ""
    return (
        f"Compaction comes at {short(limits.compact_at)}: about {short(room)} tokens away{calls}."
    )


def _growth_per_call(trace: Trace) -> float:
    """The mean growth from one call to the next, leaving out each time that the context shrank."""
    sizes = [call.context_tokens for call in trace.calls[-RECENT_CALLS:]]
    steps = [after - before for before, after in pairwise(sizes) if after >= before]
    return sum(steps) / len(steps) if steps else 0.0


def _cache(trace: Trace, now: float) -> str:
    last, lifetime = trace.calls[-1].event, cache_lifetime(trace)
    if not (lifetime and last.time):
        return ""
    end, extra = last.time + lifetime, expiry_dollars(trace)
    more = f"about {dollars(extra)} more" if extra else "more"
    if end <= now:
        return f"The cache has expired, so the next call costs {more}."
    left = counted(ceil((end - now) / 60), "minute")
    clock = f"{datetime.fromtimestamp(end):%H:%M}"
    return f"The cache expires in {left}, at {clock}; after that the next call costs {more}."
