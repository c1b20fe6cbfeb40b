"""The views. Each takes a `Trace` or a live `Session`, and works alone in a cell."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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
_HOMES = {"Lab": "lab", "TraceView": "base", "link": "base", "pick": "picker"}  # or else views.py


def __getattr__(name: str) -> Any:
    """Import a view on first use, so that writing a report never pays for Jupyter."""
    if name not in __all__:
        raise AttributeError(f"module 'ctxlab.widgets' has no attribute {name!r}")
    return getattr(import_module(f"ctxlab.widgets.{_HOMES.get(name, 'views')}"), name)


def __dir__() -> list[str]:
    return __all__
