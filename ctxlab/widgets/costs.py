"""What the timeline shows under its chart: each call's cost, cache breaks and sub-agents."""

from collections.abc import Iterator

from ctxlab.analysis.cost import Bill, CacheBreak, bill, cache_breaks
from ctxlab.analysis.sheet import Line, Table
from ctxlab.core.events import Added, Delegated
from ctxlab.core.frozen import Json
from ctxlab.core.trace import Trace
from ctxlab.text.numbers import counted, dollars

LISTED_BREAKS = 7


def costs_of(trace: Trace, with_text: bool) -> Json:
    spent, breaks = bill(trace), cache_breaks(trace)
    causes = {each.step: each.reason for each in breaks}
    return {
        "calls": [
            {"step": c.step, "cost": c.cost, "cause": causes.get(c.step)} for c in trace.calls
        ],
        "own": spent.agent.dollars,
        "total": spent.total.dollars,
        "basis": f"{'recorded' if spent.total.recorded else 'estimated'} usage at list prices",
        "lanes": list(_lanes(trace, with_text)),
        "sheet": [part._asdict() for part in _sheet(spent, breaks, trace.about.caveats)],
    }


def _lanes(trace: Trace, with_text: bool) -> Iterator[Json]:
    """A sub-agent's lane runs from the call that started it, if that is known, to its end."""
    started: dict[str, int] = {}
    children = enumerate(trace.subagents, 1)
    for step, event in enumerate(trace.events):
        if isinstance(event, Added):
            started.update((str(b.data.get("id")), step) for b in event.blocks if b.kind == "call")
        elif isinstance(event, Delegated):
            number, child = next(children)
            yield {
                "name": event.name if with_text and event.name else f"sub-agent {number}",
                "start": started.get(event.tool_use_id, step),
                "end": step,
                "calls": len(child.calls),
                "peak": max((call.context_tokens for call in child.calls), default=0),
            }


def _sheet(
    spent: Bill, breaks: list[CacheBreak], caveats: tuple[str, ...]
) -> Iterator[Line | Table]:
    payers = {"The agent": spent.agent, "Summaries": spent.summaries, "Sub-agents": spent.subagents}
    rows: list[tuple[str, ...]] = [
        (
            name,
            f"{part.calls:,}",
            f"{part.usage.context_tokens:,}",
            f"{part.cache_share:.0%}",
            f"{part.usage.output_tokens:,}",
            dollars(part.dollars),
        )
        for name, part in {**payers, "In all": spent.total}.items()
        if part.calls
    ]
    yield Line("heading", "The bill")
    yield Table(("", "Calls", "Tokens in", "From the cache", "Tokens out", "Cost"), rows)
    yield Line("note", "At the API's list prices. A subscription is billed otherwise.")
    if spent.uncounted_summaries:
        missing = counted(spent.uncounted_summaries, "summarising call")
        yield Line("note", f"Not counted: {missing} that the file does not hold.")
    yield from (Line("note", caveat) for caveat in caveats if "cost" in caveat)
    dearest = sorted(breaks, key=lambda each: -each.tokens)[:LISTED_BREAKS]
    if dearest:
        which = f"The {LISTED_BREAKS} largest of " if len(breaks) > LISTED_BREAKS else ""
        yield Line("heading", which + counted(len(breaks), "cache break"))
    for each in sorted(dearest, key=lambda each: each.step):
        paid = f"{each.tokens:,} tokens were paid for again ({dollars(each.extra_dollars)} extra)."
        yield Line("item", f"{paid} Likely cause: {each.reason}", lead=f"Call {each.call:,}.")
