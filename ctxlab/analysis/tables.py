"""A trace as plain records: lists of flat dicts, which `pandas.DataFrame` takes as they are."""

from bisect import bisect
from collections.abc import Callable
from typing import Any

from msgspec.structs import asdict

from ctxlab.analysis.breakdown import file_totals, tool_totals
from ctxlab.analysis.causes import causes
from ctxlab.analysis.cost import bill, cache_breaks
from ctxlab.analysis.sheet import no_formula
from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Compacted, Delegated, Drifted, blocks_of
from ctxlab.core.trace import Trace

Rows = list[dict[str, Any]]


def records(trace: Trace, table: str = "calls") -> Rows:
    """Return one table of a trace, as a list of rows.

    Tables end up in spreadsheets, so a name that one would run as a formula gets a leading `'`.

    Args:
        trace: Any trace.
        table: calls, blocks, compactions, cache_breaks, drops, subagents, tools, files or causes.
    """
    if table not in TABLES:
        raise CtxlabError(f"There is no table {table!r}; choose from {', '.join(TABLES)}.")
    return [{key: no_formula(value) for key, value in row.items()} for row in TABLES[table](trace)]


def call_rows(trace: Trace) -> Rows:
    return [
        {
            "call": number,
            "step": call.step,
            "id": (event := call.event).id,
            "time": event.time or None,
            "model": event.model,
            "context_tokens": event.context_tokens,
            "input_tokens": (usage := event.usage).input_tokens,
            "cache_read_input_tokens": usage.cache_read_input_tokens,
            "cache_creation_input_tokens": usage.cache_creation_input_tokens,
            "output_tokens": usage.output_tokens,
            "recorded": event.recorded,
            "dollars": event.cost,
        }
        for number, call in enumerate(trace.calls, 1)
    ]


def block_row(block: Block) -> dict[str, Any]:
    fields = ("id", "role", "kind", "tokens", "tool", "path", "origin", "replaces")
    return {field: getattr(block, field) for field in fields}


def block_rows(trace: Trace) -> Rows:
    """Every block once, with the step at which it first entered the context."""
    rows: dict[int, dict[str, Any]] = {}
    for step, event in enumerate(trace.events):
        for block in blocks_of(event):
            if block.id not in rows:
                rows[block.id] = block_row(block) | {"step": step}
    return list(rows.values())


def compaction_rows(trace: Trace) -> Rows:
    return [
        place
        | {
            "trigger": event.trigger,
            "tokens_before": event.tokens_before,
            "tokens_after": event.tokens_after,
            "before_recorded": bool(event.numbers.get("before_recorded")),
            "after_recorded": bool(event.numbers.get("after_recorded")),
            "summary_tokens": sum(b.tokens for _, b in event.shown if b.kind == "summary"),
            "blocks_hidden": len(event.hidden),
        }
        for place, event in _placed(trace, Compacted)
    ]


def drop_rows(trace: Trace) -> Rows:
    """The places where the context shrank, and the transcript does not say why."""
    return [
        place | {"tokens": -event.tokens, "may_be_thinking": "thinking" in event.numbers}
        for place, event in _placed(trace, Drifted)
        if event.tokens < 0
    ]


def subagent_rows(trace: Trace) -> Rows:
    """The sub-agents that the agent itself started. Each row includes those that it started."""
    rows = []
    for (place, event), agent in zip(_placed(trace, Delegated), trace.subagents, strict=True):
        total = bill(agent).total
        rows.append(
            place
            | {
                "name": event.name,
                "model": agent.setup.model,
                "calls": total.calls,
                "peak_tokens": max((call.context_tokens for call in agent.calls), default=0),
                "total_input_tokens": total.usage.context_tokens,
                "output_tokens": total.usage.output_tokens,
                "compactions": len(agent.compactions),
                "recorded": total.recorded,
                "dollars": total.dollars,
            }
        )
    return rows


def _placed(trace: Trace, type_: type) -> list[tuple[dict[str, Any], Any]]:
    """Each event of a type, with where it stands: its step, and the number of calls before it."""
    steps = [call.step for call in trace.calls]
    return [
        ({"step": step, "after_call": bisect(steps, step), "time": event.time or None}, event)
        for step, event in enumerate(trace.events)
        if type(event) is type_
    ]


TABLES: dict[str, Callable[[Trace], Rows]] = {
    "calls": call_rows,
    "blocks": block_rows,
    "compactions": compaction_rows,
    "cache_breaks": lambda trace: [asdict(found) for found in cache_breaks(trace)],
    "drops": drop_rows,
    "subagents": subagent_rows,
    "tools": lambda trace: [{"tool": k, "tokens": v} for k, v in tool_totals(trace).items()],
    "files": lambda trace: [{"path": k, "tokens": v} for k, v in file_totals(trace).items()],
    "causes": lambda trace: [{"cause": k, "dollars": v} for k, v in causes(trace).by_cause.items()],
}
