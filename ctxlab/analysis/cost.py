"""What a trace cost, and where its cache broke.

`bill` adds up the calls. `cache_breaks` compares each call with the one before: if it read much
less of the history from the cache than that one stored, it paid the full price for it, and the
events between the two suggest why. causes.py splits the bill by what the money was spent on.

Dollars are always an estimate: usage times the API's list prices. A subscription is billed
otherwise. A model whose price is not known makes a total unknown; it never counts as free.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import asdict, replace

from ctxlab.core.events import (
    Added,
    Called,
    Compacted,
    Configured,
    Delegated,
    Drifted,
    Edited,
    Event,
)
from ctxlab.core.trace import Trace
from ctxlab.core.usage import FIVE_MINUTES, ONE_HOUR, Usage, cost_of, sum_usage
from ctxlab.text.privacy import public_model

# A call may read a little less than the last one stored, because the cache is cut at a marker.
SMALLEST_BREAK, SMALLEST_SHARE = 1_024, 0.05

BreakCause = Literal["model", "compaction", "edit", "expired", "setup", "drop", "start", "unknown"]
_EDITS = {
    "cut": "A result was cut short",
    "thinned": "Old results were thinned",
    "cleared": "Old results were cleared",
    "dropped": "Old rounds were dropped",
    "rewound": "The conversation was rewound",
    "reset": "The conversation was cleared",
}


class Spend(Struct, frozen=True):
    """What some calls used and cost."""

    calls: int
    usage: Usage
    recorded: bool  # whether the API reported all of that usage
    known_dollars: float  # of the calls whose model has a known price
    unpriced: tuple[str, ...]  # the models that have none

    @property
    def dollars(self) -> float | None:
        return None if self.unpriced else self.known_dollars

    @property
    def cache_share(self) -> float:
        """The share of all input that was read from the cache."""
        return self.usage.cache_read_input_tokens / max(1, self.usage.context_tokens)

    def __repr__(self) -> str:  # a repr ends up in saved notebooks, and a model's id can be private
        unpriced = tuple(map(public_model, self.unpriced))
        fields = asdict(self) | {"unpriced": unpriced}
        return f"Spend({', '.join(f'{name}={value!r}' for name, value in fields.items())})"


class Bill(Struct, frozen=True):
    """A trace's calls, added up by who made them."""

    agent: Spend  # the calls in `trace.calls`
    summaries: Spend  # summarisers' and note takers' calls
    subagents: Spend  # everything that sub-agents did, at any depth
    total: Spend
    uncounted_summaries: int  # compactions of a transcript whose summarising call it does not hold


class CacheBreak(Struct, frozen=True):
    """A call that paid the full price for history that it could otherwise have read cheaply."""

    call: int  # its number in `trace.calls`, from 1
    step: int
    tokens: int  # how many fewer it read than it could have
    extra_dollars: float | None  # beyond the price of reading them
    cause: BreakCause  # the likeliest one: no record says why a cache missed
    reason: str  # the same, as a sentence


def bill(trace: Trace) -> Bill:
    """Add up what the agent, its summariser and its sub-agents used and cost."""
    own = [event for event in trace.events if isinstance(event, Called)]
    summaries = [call for call in own if call.purpose != "turn"]
    runs = [event for event in trace.events if isinstance(event, Delegated)]
    agent = spend(call for call in own if call.purpose == "turn")
    others = spend(summaries), spend(all_calls(runs))
    return Bill(agent, *others, _together([agent, *others]), uncounted_summaries(trace))


def uncounted_summaries(trace: Trace) -> int:
    """How many of a transcript's compactions lack the call that wrote their summary."""
    if trace.about.source != "transcript" or not trace.compactions:
        return 0
    held = sum(isinstance(event, Called) and event.purpose != "turn" for event in trace.events)
    return max(0, len(trace.compactions) - held)


def spend(calls: Iterable[Called]) -> Spend:
    """Add up the usage and the dollars of these calls."""
    calls = list(calls)
    costs = [call.cost for call in calls]
    unpriced = {call.model for call, cost in zip(calls, costs, strict=True) if cost is None}
    return Spend(
        len(calls),
        sum_usage([usage for call in calls for usage in call.iterations or (call.usage,)]),
        all(call.recorded for call in calls),
        math.fsum(filter(None, costs)),  # `sum` rounds differently from Python 3.12 on
        tuple(sorted(unpriced)),
    )


def cache_breaks(trace: Trace) -> list[CacheBreak]:
    """The agent's calls that missed the cache, each with its extra cost and likely cause."""
    breaks = []
    previous: Called | None = None
    previous_step, hourly = 0, None
    for number, call in enumerate(trace.calls, 1):
        event = call.event
        since = trace.events[previous_step + 1 : call.step]
        if previous and (tokens := missed_tokens(previous, event, since)):
            lifetime = trace.setup.cache_seconds
            if hourly is not None:
                lifetime = ONE_HOUR if hourly else FIVE_MINUTES
            cause, reason = _cause(previous, event, since, lifetime)
            breaks.append(
                CacheBreak(number, call.step, tokens, _extra(event, tokens), cause, reason)
            )
        tells_lifetime = trace.about.source == "transcript" or not event.recorded
        if event.usage.cache_creation_input_tokens and tells_lifetime:
            hourly = event.usage.hour_tokens > 0  # it can change in mid-session
        previous, previous_step = event, call.step
    return breaks


def cache_lifetime(trace: Trace) -> int:
    """How many seconds the last call's cache lasts, going by the latest write. 0 if none wrote."""
    for call in reversed(trace.calls):
        if call.usage.cache_creation_input_tokens:
            return ONE_HOUR if call.usage.hour_tokens else FIVE_MINUTES
    return 0


def expiry_dollars(trace: Trace) -> float | None:
    """How much more the next call costs if it must write the context to the cache again."""
    last = trace.calls[-1].event
    tokens = min(last.context_tokens, trace.view_at(len(trace.events) - 1).tokens)
    hourly = tokens if cache_lifetime(trace) == ONE_HOUR else 0
    rewritten = replace(
        last.usage,
        input_tokens=0,
        cache_read_input_tokens=0,
        cache_creation_input_tokens=tokens,
        hour_tokens=hourly,
    )
    return _extra(replace(last, usage=rewritten, iterations=()), tokens)


def missed_tokens(previous: Called, call: Called, since: Sequence[Event]) -> int:
    """Tokens of history that `call` did not read from the cache. A small miss is 0.

    Args:
        previous: The call before it, which left the history in the cache.
        call: The call that may have missed it.
        since: The events between the two.
    """
    before = previous.iterations[-1] if previous.iterations else previous.usage
    now = call.iterations[0] if call.iterations else call.usage
    stored = before.cache_read_input_tokens + before.cache_creation_input_tokens
    history = now.context_tokens
    # If the history shrank, new messages may hide in the room it left. No cache could hold those.
    if any(isinstance(event, (Edited, Drifted)) for event in since):
        history -= _new_tokens(since)
    missed = min(stored, history) - now.cache_read_input_tokens
    return missed if missed >= SMALLEST_BREAK and missed >= stored * SMALLEST_SHARE else 0


def _new_tokens(events: Sequence[Event]) -> int:
    """The size of the messages that these events added, and did not take away again."""
    new: dict[int, int] = {}
    for event in events:
        if isinstance(event, Added):
            new.update((block.id, block.tokens) for block in event.blocks)
        elif isinstance(event, Edited):
            for id_ in event.hidden:
                new.pop(id_, None)
            if event.action == "cut":  # a preview is as new as the result that it stands for
                new.update((block.id, block.tokens) for _, block in event.shown)
    return sum(new.values())


def _cause(
    previous: Called, call: Called, since: Sequence[Event], lifetime: int
) -> tuple[BreakCause, str]:
    """Name the likeliest cause of a break. Each of these is enough, so the first one wins."""
    edits = [event for event in since if isinstance(event, Edited)]
    pause = call.time - previous.time if previous.time else 0
    has_expired = 0 < lifetime < pause
    if call.model != previous.model:
        return "model", "The model changed, and each model has a cache of its own."
    if any(isinstance(edit, Compacted) for edit in edits):
        also = f", and there was a pause of {duration(pause)}" * has_expired
        return "compaction", f"A compaction replaced the history{also}."
    if has_expired:
        lasts = "lasts" if "claude" in call.model else "may last only"  # others give no exact time
        return "expired", f"A pause of {duration(pause)}; the cache {lasts} {duration(lifetime)}."
    if edits:
        what = _EDITS.get(edits[0].action, "The history was edited")
        return "edit", f"{what}, which changed an earlier part of the request."
    if setups := [event for event in since if isinstance(event, Configured)]:
        is_on = setups[-1].cache_seconds
        return "setup", "The system prompt or the tools changed." if is_on else "Caching was off."
    if any(isinstance(event, Drifted) for event in since):
        return "drop", "The context shrank, so an earlier part of the request changed."
    if not call.usage.cache_read_input_tokens:
        return "start", "The tools changed or the cache was lost early, as none of it was read."
    return "unknown", "Unknown: no long pause, and no edit. Restarting the client can do this."


def with_cache_hit(paid: Usage, missed: int) -> Usage:
    """The usage that a call would have had if it had read `missed` more tokens from the cache."""
    unwritten = min(missed, paid.cache_creation_input_tokens)
    written = paid.cache_creation_input_tokens - unwritten
    return replace(
        paid,
        input_tokens=paid.input_tokens - (missed - unwritten),
        cache_read_input_tokens=paid.cache_read_input_tokens + missed,
        cache_creation_input_tokens=written,
        hour_tokens=min(paid.hour_tokens, written),
    )


def _extra(call: Called, missed: int) -> float | None:
    """How many dollars more the call cost than it would have with no cache break."""
    paid = call.iterations[0] if call.iterations else call.usage
    actual, ideal = cost_of(paid, call.model), cost_of(with_cache_hit(paid, missed), call.model)
    return None if actual is None or ideal is None else actual - ideal


def duration(seconds: float) -> str:
    """A length of time in words, such as "5 minutes" or "4.2 hours"."""
    for unit, size in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds / size:.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.0f} seconds"


def all_calls(events: Iterable[Event]) -> Iterator[Called]:
    """Every call among these events, and those of sub-agents at any depth."""
    for event in events:
        if isinstance(event, Called):
            yield event
        elif isinstance(event, Delegated):
            yield from all_calls(event.events)


def _together(parts: list[Spend]) -> Spend:
    return Spend(
        sum(part.calls for part in parts),
        sum_usage([part.usage for part in parts]),
        all(part.recorded for part in parts),
        math.fsum(part.known_dollars for part in parts),
        tuple(sorted({model for part in parts for model in part.unpriced})),
    )
