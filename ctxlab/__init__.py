"""See what a coding agent remembers, what it forgets, and why."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ctxlab.core.errors import (
    CompactionFailed,
    ContextFull,
    CtxlabError,
    InvalidMessage,
    OverBudget,
    TranscriptError,
)

if TYPE_CHECKING:  # for editors and type checkers; a test holds these to `_HOMES`
    from ctxlab.agent import run as run
    from ctxlab.agent.live import Live as Live
    from ctxlab.all_sessions import history as history
    from ctxlab.analysis.advice import advise as advise
    from ctxlab.analysis.compare import compare as compare
    from ctxlab.analysis.find import find as find
    from ctxlab.analysis.losses import losses as losses
    from ctxlab.analysis.replay import replay as replay
    from ctxlab.analysis.score import score as score
    from ctxlab.analysis.tables import records as records
    from ctxlab.api.budget import Budget as Budget
    from ctxlab.api.summarizer import ModelSummarizer as ModelSummarizer
    from ctxlab.core.clock import Clock as Clock
    from ctxlab.core.prices import set_price as set_price
    from ctxlab.core.tokens import count_tokens as count_tokens
    from ctxlab.core.trace import Fact as Fact
    from ctxlab.core.trace import Trace as Trace
    from ctxlab.kernel import load_ipython_extension as load_ipython_extension
    from ctxlab.kernel import unload_ipython_extension as unload_ipython_extension
    from ctxlab.memory import Project as Project
    from ctxlab.policy import Policy as Policy
    from ctxlab.session import Session as Session
    from ctxlab.session.recall import Recall as Recall
    from ctxlab.summary import summarize as summarize
    from ctxlab.transcripts import list_sessions as list_sessions
    from ctxlab.transcripts import load as load
    from ctxlab.transcripts import sample as sample
    from ctxlab.widgets import Lab as Lab
    from ctxlab.widgets import pick as pick
    from ctxlab.widgets.following import follow as follow

__version__ = "0.1.0"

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
    "Budget": "api.budget",
    "ModelSummarizer": "api.summarizer",
    "Recall": "session.recall",
    "Live": "agent.live",
    "run": "agent",
    "set_price": "core.prices",
    "load": "transcripts",
    "sample": "transcripts",
    "list_sessions": "transcripts",
    "replay": "analysis.replay",
    "losses": "analysis.losses",
    "find": "analysis.find",
    "advise": "analysis.advice",
    "compare": "analysis.compare",
    "score": "analysis.score",
    "records": "analysis.tables",
    "history": "all_sessions",
    "Lab": "widgets",
    "follow": "widgets.following",
    "pick": "widgets",
    "load_ipython_extension": "kernel",
    "unload_ipython_extension": "kernel",
}

__all__ = [
    "CompactionFailed",
    "ContextFull",
    "CtxlabError",
    "InvalidMessage",
    "OverBudget",
    "TranscriptError",
]
__all__ += [name for name in _HOMES if not name.endswith("_ipython_extension")]


def __getattr__(name: str) -> Any:
    if name in ("agent", "analysis", "charts", "memory", "stages", "summary", "widgets"):
        return import_module(f"ctxlab.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'ctxlab' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"ctxlab.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*__all__, *_HOMES})
