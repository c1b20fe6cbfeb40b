"""Dollars by cause: what the money of a session was spent on.

A model is sent its whole context on every call, so a block is paid for again on each call that
carries it: at the full price when it is new, and at the cache's price afterwards.

1. Split each call's price into input, output, and the extra that a cache break cost.
2. Charge the input to the blocks that the call carried (meter.py).
3. Give each block one cause, such as the tool that returned it (names.py).

What is left over is a cause too, so the causes always add up to the bill. A sub-agent's calls are
split in the same way, and join the same causes.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct

from ctxlab.analysis.causes import names
from ctxlab.analysis.causes.meter import Meter
from ctxlab.analysis.cost import missed_tokens, with_cache_hit
from ctxlab.core.blocks import Block
from ctxlab.core.events import Added, Called, Configured, Delegated, Edited, Event
from ctxlab.core.trace import Trace
from ctxlab.core.usage import dollars_of
from ctxlab.core.view import edited

NEGLIGIBLE = 1e-9  # dollars; less than this is the rounding error of a subtraction
DollarsByName = dict[str, float]
Counts = Callable[[Called], bool]


class Causes(Struct, frozen=True):
    """Dollars by name, largest first. Calls to a model with no known price are left out."""

    by_cause: DollarsByName = {}  # adds up to the bill; a tool's name is a cause
    by_tool: DollarsByName = {}  # the causes that are tools: their calls and their results
    # Three further splits of the tools' share. Each covers only the calls that it applies to.
    by_server: DollarsByName = {}  # MCP servers
    by_command: DollarsByName = {}  # shell commands, without their arguments
    by_file: DollarsByName = {}
    by_skill: DollarsByName = {}  # splits the cause "Skills"
    by_hook: DollarsByName = {}  # splits the cause "Hooks"

    @property
    def dollars(self) -> float:
        return math.fsum(self.by_cause.values())

    @property
    def shareable(self) -> DollarsByName:
        """`by_cause` without the names of MCP servers and of the user's own tools."""
        merged: DollarsByName = defaultdict(float)
        for cause, dollars in self.by_cause.items():
            merged[names.public_name(cause) if cause in self.by_tool else cause] += dollars
        return _ranked(merged)

    def __repr__(self) -> str:  # a repr ends up in saved notebooks
        parts = ", ".join(f"{cause} ${dollars:,.2f}" for cause, dollars in self.shareable.items())
        return f"<${self.dollars:,.2f} by cause: {parts}>"


def causes(trace: Trace, counts: Counts | None = None) -> Causes:
    """Split a trace's bill by cause, with its sub-agents and summarising calls.

    Args:
        trace: Any trace.
        counts: Says whether to count a call. By default, all are counted.
    """
    splits = _no_dollars()
    _add_agent(trace.events, counts, splits)
    return Causes(**{field: _ranked(split) for field, split in splits.items()})


def together(parts: Iterable[Causes]) -> Causes:
    """Add up the causes of several sessions."""
    splits = _no_dollars()
    for part in parts:
        for field, split in splits.items():
            for name, dollars in getattr(part, field).items():
                split[name] += dollars
    return Causes(**{field: _ranked(split) for field, split in splits.items()})


def block_dollars(trace: Trace) -> dict[int, float]:
    """What the agent paid to carry each of its own blocks, by the block's id."""
    costs = _meter_log(trace.events, None, defaultdict(float))
    return {block.id: dollars for block, dollars in costs}


def _add_agent(
    events: Sequence[Event], counts: Counts | None, splits: dict[str, DollarsByName]
) -> None:
    """Add what one agent's calls cost to `splits`, and then those of its sub-agents."""
    names.add_by_name(_meter_log(events, counts, splits["by_cause"]), splits)
    for event in events:
        if isinstance(event, Delegated):
            _add_agent(event.events, counts, splits)


def _meter_log(
    events: Sequence[Event], counts: Counts | None, by_cause: DollarsByName
) -> list[tuple[Block, float]]:
    """Return what each block of one log cost. Dollars that are no block's go to `by_cause`."""
    meter, previous, previous_step = Meter(), None, 0
    for step, event in enumerate(events):
        if isinstance(event, Added):
            meter.add(event.blocks)
        elif isinstance(event, Called):
            if counts is None or counts(event):
                since = events[previous_step + 1 : step]
                missed = missed_tokens(previous, event, since) if previous else 0
                _charge(event, missed, meter, by_cause)
            if event.purpose == "turn":
                previous, previous_step = event, step
                meter.note_size(event.context_tokens)
        elif isinstance(event, Edited):
            meter.replace(meter.head, edited(meter.messages, event))
        elif isinstance(event, Configured):
            meter.replace(event.head, meter.messages)
    return meter.finish()


def _charge(call: Called, missed: int, meter: Meter, by_cause: DollarsByName) -> None:
    """Charge a call's input to the meter's blocks, and the rest of it to `by_cause`."""
    paid = call.iterations[0] if call.iterations else call.usage
    price = dollars_of(paid, call.model)
    whole = call.cost if call.iterations else price and sum(price)
    if price is None or whole is None:
        return
    if call.purpose != "turn":
        by_cause[names.SUMMARISING] += whole
        return
    by_cause[names.OUTPUT] += price.output
    # The server may run further rounds of its own, for a web search or to ask another model.
    if call.iterations or price.fees:
        by_cause[names.SERVER_WORK] += whole - sum(price) + price.fees

    # The blocks pay what they would have with the cache intact, and the break pays the rest.
    if missed:
        paid = with_cache_hit(paid, missed)
        intact = dollars_of(paid, call.model) or price
        by_cause[names.CACHE_BREAKS] += sum(price) - sum(intact)
        price = intact
    by_cause[names.UNATTRIBUTED] += meter.charge(paid, price)


def _no_dollars() -> dict[str, DollarsByName]:
    return {field: defaultdict(float) for field in Causes.__struct_fields__}


def _ranked(split: DollarsByName) -> DollarsByName:
    largest_first = sorted(split.items(), key=lambda item: -item[1])
    return {name: dollars for name, dollars in largest_first if abs(dollars) > NEGLIGIBLE}
