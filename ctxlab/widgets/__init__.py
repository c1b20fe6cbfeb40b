"""The views. Each takes a `Trace` or a live `Session`, and works alone in a cell."""

from ctxlab.widgets.base import TraceView, link
from ctxlab.widgets.lab import Lab
from ctxlab.widgets.picker import pick
from ctxlab.widgets.views import (
    CompactionDiff,
    FactSurvival,
    LifecycleFlow,
    MemoryBrowser,
    MessagesArray,
    PolicyComparison,
    Reservoir,
    StageStepper,
    Timeline,
)

__all__ = [
    "CompactionDiff",
    "FactSurvival",
    "Lab",
    "LifecycleFlow",
    "MemoryBrowser",
    "MessagesArray",
    "PolicyComparison",
    "Reservoir",
    "StageStepper",
    "Timeline",
    "TraceView",
    "link",
    "pick",
]
