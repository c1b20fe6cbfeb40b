"""Painters of what `ctxlab.present` works out: plotly figures, and the views' SVG stills.

The figures are `sankey`, `timeline`, `comparison`, `score` and `weeks`.
They hold sizes, kinds and the stages' rules, and none of the conversation's text.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ctxlab.charts.comparison_figure import comparison
    from ctxlab.charts.sankey_figure import sankey
    from ctxlab.charts.score_figure import score
    from ctxlab.charts.timeline_figure import timeline
    from ctxlab.charts.weeks_figure import weeks

__all__ = ["comparison", "sankey", "score", "timeline", "weeks"]


def __getattr__(name: str) -> Any:
    # On first use, because the widgets share this package's palette and have no need of plotly.
    if name not in __all__:
        raise AttributeError(f"module 'ctxlab.charts' has no attribute {name!r}")
    return getattr(import_module(f"ctxlab.charts.{name}_figure"), name)
