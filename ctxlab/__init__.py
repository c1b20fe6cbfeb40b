"""See what a coding agent remembers, what it forgets, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ctxlab.core.errors import (
    CompactionFailed,
    ContextFull,
    CtxlabError,
    InvalidMessage,
    TranscriptError,
)

if TYPE_CHECKING:
    from ctxlab.core.tokens import count_tokens as count_tokens

# Each name is imported on first use, so that an agent loop never pays for Jupyter or plotly.
_HOMES = {
    "Clock": "core.clock",
    "Fact": "core.trace",
    "Trace": "core.trace",
    "count_tokens": "core.tokens",
    "summarize": "summary",
    "Project": "memory",
    "Policy": "policy",
    "Session": "session",
    "Budget": "session.budget",
    "ModelSummarizer": "session.writer",
    "OverBudget": "core.errors",
    "Live": "agent.live",
    "run": "agent",
    "load": "transcripts",
    "sample": "transcripts",
    "list_sessions": "transcripts",
    "replay": "analysis.replay",
    "losses": "analysis.losses",
    "find": "analysis.find",
    "advise": "analysis.advice",
    "compare": "analysis.compare",
    "records": "analysis.tables",
    "Lab": "widgets",
    "pick": "widgets",
    "load_ipython_extension": "kernel",
}

__all__ = ["CompactionFailed", "ContextFull", "CtxlabError", "InvalidMessage", "TranscriptError"]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'ctxlab' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"ctxlab.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*__all__, *_HOMES})
