"""What the plotly figures share: a look that suits light and dark pages, and a static picture."""

from html import escape
from typing import Any

import plotly.graph_objects as go
from plotly.colors import hex_to_rgb
from plotly.io.base_renderers import PlotlyRenderer

from ctxlab.charts.palette import FONT
from ctxlab.charts.svg import Drawing, as_output

# Plotly cannot read the page's theme, so the paper is clear and the ink lies between the two.
INK, GRID, CLEAR = "#76818f", "rgba(128,138,153,0.22)", "rgba(0,0,0,0)"
_AXIS = {
    "gridcolor": GRID,
    "zerolinecolor": GRID,
    "automargin": True,
    "title": {"font": {"size": 13}},
    "ticklabelstandoff": 5,
}
TEMPLATE = {
    "layout": {
        "paper_bgcolor": CLEAR,
        "plot_bgcolor": CLEAR,
        "font": {"family": FONT, "size": 13, "color": INK},
        "title": {"x": 0, "xref": "container", "pad": {"l": 8}, "font": {"size": 16}},
        "hoverlabel": {"bgcolor": "white", "font": {"color": "#1f2733"}, "namelength": -1},
        "modebar": {"bgcolor": CLEAR, "color": INK, "activecolor": INK},
        "margin": {"l": 8, "r": 16, "t": 76, "b": 16},
        # On a y axis, a standoff makes plotly fail while the chart is out of sight.
        "xaxis": _AXIS | {"title": {"standoff": 8, "font": {"size": 13}}},
        "yaxis": _AXIS,
    }
}


class Figure(go.Figure):  # type: ignore[misc]
    """A plotly figure that also leaves an SVG, for pages that run no JavaScript."""

    _ipython_display_ = None  # plotly's own would keep IPython from asking for the bundle
    _picture: Drawing | None = None

    def _repr_mimebundle_(self, *_args: Any, **_kwargs: Any) -> dict[str, Any]:
        renderer = PlotlyRenderer({"responsive": True, "displaylogo": False})
        bundle: dict[str, Any] = renderer.to_mimebundle(self.to_dict())
        title = f"<Figure: {self.layout.title.text}>"
        return bundle | (
            as_output(self._picture, title) if self._picture else {"text/plain": title}
        )


def new_figure(title: str, subtitle: str, height: int, picture: Drawing) -> Figure:
    heading = {"text": title, "subtitle": {"text": subtitle, "font": {"color": INK, "size": 11.5}}}
    figure = Figure(layout={"template": TEMPLATE, "title": heading, "height": height})
    figure._picture = picture
    return figure


def inert(text: str) -> str:
    """Text that is safe as a label. Plotly would read its tags, and hand "$…$" to MathJax."""
    return escape(text, quote=False).replace("$", "&#36;")


def faded(color: str, opacity: float) -> str:
    return "rgba({},{},{},{})".format(*hex_to_rgb(color), opacity)


def dash_of(pattern: str) -> str:
    """An SVG dash pattern, as plotly takes it."""
    return ",".join(f"{length}px" for length in pattern.split()) or "solid"
