"""`ctxlab inspect --json`. docs/json.md describes each field."""

from bisect import bisect

from msgspec.structs import asdict

from ctxlab.analysis import tables
from ctxlab.analysis.breakdown import breakdown, file_totals, tool_totals
from ctxlab.analysis.causes import causes
from ctxlab.analysis.cost import Spend, bill, cache_breaks
from ctxlab.core.frozen import Json, well_formed
from ctxlab.core.trace import Trace
from ctxlab.transcripts import SessionFile

VERSION = 1
COUNTS = (
    "input_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "output_tokens",
    "hour_tokens",
)


def report(trace: Trace, step: int) -> Json:
    """Everything about one session, with the context broken down at `step`."""
    about, costs, context = trace.about, bill(trace), breakdown(trace, step)
    splits = asdict(causes(trace))
    by_cause = splits.pop("by_cause")
    return {
        "version": VERSION,
        "file": about.path,
        "title": about.title,
        "client": about.client,
        "model": trace.setup.model,
        "limits": asdict(trace.limits) | {"inferred": about.window_inferred},
        "context": {
            "call": bisect([call.step for call in trace.calls], step) or None,
            **asdict(context),
            "largest": [tables.block_row(block) for block in context.largest],
        },
        "by_tool": tool_totals(trace),
        "by_file": file_totals(trace),
        "cost": {
            "total": _spend(costs.total),
            "agent": _spend(costs.agent),
            "summaries": _spend(costs.summaries),
            "subagents": _spend(costs.subagents),
            "uncounted_summaries": costs.uncounted_summaries,
            **splits,
        },
        "by_cause": by_cause,
        "compactions": tables.compaction_rows(trace),
        "drops": tables.drop_rows(trace),
        "cache_breaks": cache_breaks(trace),
        "subagents": tables.subagent_rows(trace),
        "calls": tables.call_rows(trace),
        "skipped": about.skipped,
        "caveats": about.caveats,
    }


def _spend(spend: Spend) -> Json:
    fields = asdict(spend)
    usage = fields.pop("usage")
    return {"dollars": spend.dollars, **{name: getattr(usage, name) for name in COUNTS}, **fields}


def sessions(found: list[SessionFile], total: int) -> Json:
    """The list of sessions: those `found`, out of `total` files."""
    rows = [
        {
            "path": well_formed(str(session.path)),
            "project": well_formed(session.project),
            "title": session.title,
            "modified": session.modified,
            "bytes": session.size,
            "compactions": session.compactions,
        }
        for session in found
    ]
    return {"version": VERSION, "sessions": rows, "files": total}
