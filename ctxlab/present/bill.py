"""What a session cost: each call's price, the sub-agents' lanes, and the bill."""

from collections.abc import Iterator

from msgspec import Struct

from ctxlab.analysis.compare.outcome import calls_without_room
from ctxlab.analysis.cost import Bill, CacheBreak, all_calls, bill, cache_breaks
from ctxlab.analysis.history.figures import is_undercounted
from ctxlab.analysis.sheet import Line, Table
from ctxlab.core.events import Added, Called, Delegated
from ctxlab.core.trace import Trace
from ctxlab.present.causes import uncounted_note
from ctxlab.present.scene import gaps_of
from ctxlab.present.sizes import percent
from ctxlab.text.numbers import counted, dollars, short

LISTED_BREAKS = 7


class CallCost(Struct):
    step: int
    dollars: float | None  # None if the model's price is unknown
    so_far: float  # with summarisers' calls, and without sub-agents'
    text: str
    cache_break: str  # its likely cause and its price, if there was one


class Lane(Struct):
    """A sub-agent, from the step that started it (if that is known) to its end."""

    name: str
    start: int
    end: int
    peak: int
    window: int  # its own
    share: str  # of that window
    text: str


class CostChart(Struct):
    calls: list[CallCost]
    is_priced: bool  # whether every call's price is known
    top: float  # the dearest call
    top_label: str
    summary: str
    lanes: list[Lane]


def costs_of(trace: Trace, with_text: bool) -> CostChart:
    """The chart. Without `with_text` sub-agents are numbered: their names are the user's text."""
    spent, calls = bill(trace), list(_call_costs(trace))
    top = max((call.dollars or 0.0 for call in calls), default=0.0)
    summary = f"together {dollars(spent.agent.dollars)}"
    others = {"sub-agents": spent.subagents.calls, "summaries": spent.summaries.calls}
    if named := " and ".join(name for name, count in others.items() if count):
        summary += f", or {dollars(spent.total.dollars)} with {named}"
    kinds = {call.recorded for call in all_calls(trace.events)}
    basis = (
        "recorded and estimated" if len(kinds) > 1 else "recorded" if True in kinds else "estimated"
    )
    return CostChart(
        calls=calls,
        is_priced=not (spent.agent.unpriced or spent.summaries.unpriced),
        top=top,
        top_label=dollars(top),
        summary=f"{summary}, from {basis} usage at list prices",
        lanes=list(_lanes(trace, with_text)),
    )


def bill_of(trace: Trace) -> Iterator[Line | Table]:
    """Who spent what, and what the bill may miss."""
    spent = bill(trace)
    stuck = calls_without_room(trace) if trace.about.source == "replay" else 0
    condition = ", if every call had fitted" if stuck else ""
    is_too_low = spent.total.dollars and (spent.uncounted_summaries or is_undercounted(trace))
    at_least = "at least " if is_too_low else ""
    yield Line("heading", f"The bill: {at_least}{dollars(spent.total.dollars)}{condition}")
    yield _payers(spent)
    yield Line("note", "At the API's list prices. A subscription is billed otherwise.")
    if stuck:
        yield Line("text", f"This replay fails: it has no room for {counted(stuck, 'call')}.")
    if work := _server_work(trace):
        yield Line("note", f"Server-side work: {work}.")
    if spent.uncounted_summaries:
        yield Line("note", uncounted_note(spent.uncounted_summaries))
    yield from (Line("note", gap) for gap in gaps_of(trace))


def _server_work(trace: Trace) -> str:
    """What the server did within the agent's calls, which the bill includes."""
    calls = list(all_calls(trace.events))
    models = [each.model for call in calls for each in call.iterations if each.model]
    searches = sum(call.usage.web_searches for call in calls)
    work = [counted(searches, "web search", "web searches")] * bool(searches)
    if models:
        rounds = f"{counted(len(models), 'round')} by {' or '.join(sorted(set(models)))}"
        work.append(f"{rounds}, as when an advisor reads the whole context")
    return ", and ".join(work)


def replay_cost(original: Trace, replayed: Trace, usual: Trace | None) -> Iterator[Line | Table]:
    """What a replay costs, and what to compare that with.

    A recording has cache breaks that no replay foresees, so it is no fair measure of a setting.
    `usual`, its replay under the setting that the panel opens with, is one.
    """
    if stuck := calls_without_room(replayed):
        why = f"it has no room for {counted(stuck, 'call')}, so its cost cannot be compared"
        yield Line("text", f"This setting fails: {why}.")
        return
    was, now = bill(original), bill(replayed)
    traces = {"This replay": replayed}
    if usual and usual is not replayed:
        traces["Replay, unchanged"] = usual
    traces["The recording" if was.total.recorded else "The original"] = original
    header = ("", "Cost", "Compactions", "Tokens in", "From the cache")
    yield Table(header, [(name, *_outcome(trace)) for name, trace in traces.items()])
    if was.total.recorded:
        estimates = "A replay only estimates the cache and what a compaction brings back"
        yield Line("note", f"{estimates}, so compare replays with each other.")
    if now.summaries.dollars and original.compactions and not was.summaries.calls:
        price = dollars(now.summaries.dollars)
        yield Line("note", f"This replay pays {price} for summaries. The last row counts none.")


def _outcome(trace: Trace) -> tuple[str, ...]:
    spent = bill(trace).total
    sent = short(spent.usage.context_tokens)
    return dollars(spent.dollars), f"{len(trace.compactions):,}", sent, f"{spent.cache_share:.0%}"


def largest_breaks(trace: Trace) -> Iterator[Line]:
    """The cache breaks that cost most, in their order."""
    breaks = cache_breaks(trace)
    largest = sorted(breaks, key=lambda each: (-(each.extra_dollars or 0), -each.tokens))[
        :LISTED_BREAKS
    ]
    if largest:
        which = f"The {LISTED_BREAKS} largest of " if len(breaks) > LISTED_BREAKS else ""
        yield Line("heading", which + counted(len(breaks), "cache break"))
    for each in sorted(largest, key=lambda each: each.step):
        yield Line("item", _break_in_words(each), lead=f"Call {each.call:,}.")


def _call_costs(trace: Trace) -> Iterator[CallCost]:
    """A summariser's call has no bar, but `so_far` counts it with the agent's call before it."""
    breaks = {each.step: _break_in_words(each) for each in cache_breaks(trace)}
    ends = [*(call.step for call in trace.calls[1:]), len(trace.events)]
    start, so_far = 0, 0.0
    for number, (call, end) in enumerate(zip(trace.calls, ends, strict=False), 1):
        so_far += sum(e.cost or 0.0 for e in trace.events[start:end] if isinstance(e, Called))
        text = f"Call {number:,} cost {dollars(call.cost)}."
        yield CallCost(call.step, call.cost, round(so_far, 4), text, breaks.get(call.step, ""))
        start = end


def _lanes(trace: Trace, with_text: bool) -> Iterator[Lane]:
    started: dict[str, int] = {}
    children = enumerate(trace.subagents, 1)
    for step, event in enumerate(trace.events):
        if isinstance(event, Added):
            started.update((str(b.data.get("id")), step) for b in event.blocks if b.kind == "call")
        elif isinstance(event, Delegated):
            number, child = next(children)
            peak = max((call.context_tokens for call in child.calls), default=0)
            yield Lane(
                name=event.name if with_text and event.name else f"Sub-agent {number}",
                start=started.get(event.tool_use_id, step),
                end=step,
                peak=peak,
                window=child.limits.window,
                share=percent(peak, child.limits.window),
                text=f"{counted(len(child.calls), 'call')}, peak {short(peak)} tokens",
            )


def _payers(spent: Bill) -> Table:
    payers = {
        "The agent": spent.agent,
        "Writing summaries": spent.summaries,
        "Sub-agents": spent.subagents,
    }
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
    return Table(("", "Calls", "Tokens in", "From the cache", "Tokens out", "Cost"), rows)


def _break_in_words(each: CacheBreak) -> str:
    extra = "" if each.extra_dollars is None else f" ({dollars(each.extra_dollars)} extra)"
    paid = f"{each.tokens:,} tokens of history missed the cache{extra}."
    if each.cause == "unknown":
        return f"{paid} No pause or change explains it."
    return f"{paid} Likely cause: {each.reason}"
