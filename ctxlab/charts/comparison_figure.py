"""Several policies on one chart: the context call by call, then cost, compactions and facts."""

from typing import Any

from ctxlab.analysis.advice import Advice
from ctxlab.analysis.compare import Comparison, compare
from ctxlab.charts import svg_views
from ctxlab.charts.figure import INK, Figure, dash_of, inert, new_figure
from ctxlab.charts.palette import COLORS, line_style
from ctxlab.core.trace import Trace
from ctxlab.present.comparison import ComparisonChart, Curve, comparison_of
from ctxlab.text.display import one_line

CURVES, BETWEEN, ROW, MARGINS = 250, 90, 30, 170  # pixels
PATTERNS = {"in memory": ".", "cannot tell": "|", "only recallable": "/", "gone": "x"}


def comparison(source: Trace | Comparison | Advice, *args: Any, **options: Any) -> Figure:
    """Draw what `compare` or `advise` found. A trace is first compared, with these arguments."""
    if not isinstance(source, Comparison | Advice):
        source = compare(source, *args, **options)
    chart = comparison_of(source.comparison if isinstance(source, Advice) else source)
    curves = chart.curves
    rows = ROW * len(curves)
    height = CURVES + BETWEEN + rows
    figure = new_figure(
        chart.title,
        "<br>".join(["A replay's figures are estimated.", *map(_shortened, chart.failures)]),
        height + MARGINS,
        lambda width: svg_views.comparison(chart, width),
    )
    _add_curves(figure, curves)
    _add_bars(figure, chart)
    below = [0, rows / height]
    quiet = {"anchor": "y2", "side": "top", "showticklabels": False, "showgrid": False}
    figure.update_layout(
        barmode="stack",
        margin={"t": 76 + 15 * len(chart.failures), "b": MARGINS - 76},
        legend={"orientation": "h", "y": -0.02, "traceorder": "normal", "font": {"size": 12}},
        xaxis={"title": "Call", "anchor": "y", "showgrid": False},
        yaxis={
            "title": "Tokens",
            "domain": [1 - CURVES / height, 1],
            "tickformat": "~s",
            "range": [0, chart.top * 1.04],
        },
        yaxis2={
            "domain": below,
            "anchor": "x2",
            "range": [len(curves) - 0.5, -0.5],
            "tickvals": list(range(len(curves))),
            "ticktext": [_label(curve) for curve in curves],
            "showgrid": False,
            "zeroline": False,
        },
        xaxis2={**quiet, "domain": [0, 0.07], "range": [-0.1, 1.1], "zeroline": False},
        xaxis3={
            **quiet,
            "domain": [0.09, 0.38],
            "title": "Cost",
            "range": [0, 1.9 * max(c.dollars or 0.01 for c in curves)],
        },
        xaxis4={
            **quiet,
            "domain": [0.4, 0.6],
            "title": "Compactions",
            "range": [0, 1.4 * max(c.compactions + 0.5 for c in curves)],
        },
        xaxis5={
            **quiet,
            "domain": [0.63, 1],
            "title": chart.last_column,
            "rangemode": "nonnegative",
        },
    )
    return figure


def _add_curves(figure: Figure, curves: list[Curve]) -> None:
    for row, curve in enumerate(curves):
        color, dash = line_style(row)
        look = {
            "mode": "lines",
            "line": {"color": color, "dash": dash_of(dash)},
            "showlegend": False,
        }
        figure.add_scatter(
            x0=1, y=curve.sizes, name=_label(curve), hovertemplate="Call %{x}: %{y:,}", **look
        )
        # A stretch of the same line beside each row's name makes the rows the legend.
        figure.add_scatter(x=[0, 1], y=[row, row], xaxis="x2", yaxis="y2", hoverinfo="skip", **look)


def _add_bars(figure: Figure, chart: ComparisonChart) -> None:
    curves = chart.curves
    look = {"y": list(range(len(curves))), "yaxis": "y2", "orientation": "h", "width": 0.62}
    bars = [
        ("x3", [c.dollars for c in curves], [inert(c.cost) for c in curves]),
        ("x4", [c.compactions for c in curves], [str(c.compactions) for c in curves]),
    ]
    if not chart.meanings:  # there are no facts to stack, so the column has only its text
        bars.append(("x5", [0] * len(curves), [inert(c.last_cell) for c in curves]))
    for axis, values, texts in bars:
        figure.add_bar(
            x=values,
            xaxis=axis,
            text=texts,
            textposition="outside",
            cliponaxis=False,
            constraintext="none",
            marker_color=INK,
            showlegend=False,
            hoverinfo="skip",
            **look,
        )
    for state in chart.meanings:
        counts = [curve.facts.get(state, 0) for curve in curves]
        pattern = {"shape": PATTERNS.get(state, ""), "fillmode": "overlay", "fgopacity": 0.18}
        figure.add_bar(
            x=counts,
            xaxis="x5",
            name=state.capitalize(),
            text=[str(count or "") for count in counts],
            textposition="inside",
            textangle=0,
            insidetextanchor="middle",
            showlegend=True,
            marker={"color": COLORS[state], "pattern": pattern},
            hovertemplate="%{x}",
            **look,
        )


def _label(curve: Curve) -> str:
    return inert(curve.label) + (
        f"<br>{inert(one_line(curve.warning, 40))}" if curve.warning else ""
    )


def _shortened(text: str) -> str:
    return inert(one_line(text, 100))
