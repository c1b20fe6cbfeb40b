"""The timeline in plotly: tokens by kind at each call, what compacted them, and what it cost."""

from textwrap import wrap

from ctxlab.analysis.traffic import require_trace
from ctxlab.charts import svg_views
from ctxlab.charts.figure import Figure, faded, inert, new_figure
from ctxlab.charts.palette import COLORS, RED, SLATE
from ctxlab.core.trace import Trace
from ctxlab.present.bill import CostChart, costs_of
from ctxlab.present.scene import Scene, scene_of
from ctxlab.present.timeline import StackChart, timeline_of
from ctxlab.text.numbers import counted

SHAPES = {  # of each mark's symbol
    "compact": "diamond",
    "thin": "triangle-down",
    "drop": "square",
    "stop": "octagon",
    "turn": "triangle-left",
    "drift": "square-open",
    "memory": "circle",
}
DASHES = {"compact": "dash", "block": "dot", "window": "solid"}


def timeline(trace: Trace) -> Figure:
    """The context at each call, stacked by kind, above the cost so far."""
    require_trace(trace)
    scene = scene_of(trace)
    chart, costs = timeline_of(scene), costs_of(trace, with_text=False)
    recorded = all(scene.steps[step].basis == "recorded" for step in chart.columns)
    figure = new_figure(
        f"The context over {counted(len(chart.columns), 'call')}",
        "Totals are recorded; the split by kind is estimated." if recorded else "Estimated.",
        560,
        lambda width: svg_views.timeline(scene, width),
    )
    _add_stack(figure, chart)
    _add_marks(figure, chart, scene)
    _add_cost(figure, costs)
    _add_subagents(figure, costs, scene)
    figure.update_layout(
        hovermode="x unified",
        legend={"traceorder": "normal", "font": {"size": 12}, "orientation": "h", "y": -0.14},
        xaxis={
            "title": "Call",
            "anchor": "y2",
            "showgrid": False,
            "range": [0.5, len(chart.columns) + 0.9],
        },
        yaxis={
            "title": "Tokens",
            "domain": [0.36 if costs.lanes else 0.28, 1],
            "range": [0, chart.top * 1.04],
            "tickformat": "~s",
        },
        yaxis2={
            "title": "Cost so far",
            "domain": [0, 0.21],
            "rangemode": "tozero",
            "tickprefix": "$",
        },
    )
    return figure


def _add_stack(figure: Figure, chart: StackChart) -> None:
    for layer in chart.layers:
        figure.add_scatter(
            x0=1,
            y=layer.tokens,
            name=layer.label,
            stackgroup="context",
            mode="lines",
            line={"width": 0, "shape": "hvh"},
            fillcolor=faded(COLORS[layer.kind], 0.9),
            hovertemplate="%{y:,}",
        )
    for stretch in chart.stretches:
        key = stretch.line.key
        figure.add_scatter(
            x=[stretch.start + 0.5, stretch.end + 0.5],
            y=[stretch.line.tokens] * 2,
            name=stretch.line.legend,
            mode="lines",
            line={"color": COLORS[key], "dash": DASHES[key], "width": 1.5},
            hoverinfo="skip",
        )


def _add_marks(figure: Figure, chart: StackChart, scene: Scene) -> None:
    for symbol, name in chart.symbols.items():
        steps = [mark.step for mark in scene.marks if mark.symbol == symbol]
        size = 13 if symbol == "compact" else 9
        figure.add_scatter(
            x=[scene.steps[step].calls + 0.5 for step in steps],
            y=[min(chart.top, scene.steps[max(0, step - 1)].tokens) for step in steps],
            name=name,
            mode="markers",
            marker={"symbol": SHAPES[symbol], "color": COLORS[symbol], "size": size},
            text=[_lines(f"{scene.steps[s].title}. {scene.steps[s].detail}") for s in steps],
            hovertemplate="%{text}<extra></extra>",
        )


def _add_cost(figure: Figure, costs: CostChart) -> None:
    figure.add_scatter(
        x0=1,
        y=[call.so_far for call in costs.calls] if costs.is_priced else [],
        yaxis="y2",
        name="Cost at list prices" + (", without sub-agents" if costs.lanes else ""),
        mode="lines",
        line={"color": SLATE},
        hovertemplate="$%{y:,.2f}",
    )
    if not costs.is_priced:
        figure.update_layout(yaxis2={"showticklabels": False, "showgrid": False})
        place = {"xref": "paper", "yref": "paper", "y": 0.14, "showarrow": False}
        figure.add_annotation(text="A model's price is unknown.", **place)
    if breaks := {n: call for n, call in enumerate(costs.calls, 1) if call.cache_break}:
        figure.add_scatter(
            x=list(breaks),
            y=[call.so_far for call in breaks.values()],
            yaxis="y2",
            name="Cache break",
            mode="markers",
            marker={"symbol": "x", "color": RED, "size": 8},
            text=[_lines(call.cache_break) for call in breaks.values()],
            hovertemplate="%{text}<extra></extra>",
        )


def _add_subagents(figure: Figure, costs: CostChart, scene: Scene) -> None:
    if not costs.lanes:
        return
    figure.add_scatter(
        x=[max(1, scene.steps[lane.end].calls) for lane in costs.lanes],
        y=["Sub-agents"] * len(costs.lanes),
        yaxis="y3",
        name="Sub-agent",
        showlegend=False,
        mode="markers",
        marker={"symbol": "square", "color": SLATE, "size": 10},
        text=[f"{lane.name}: {lane.text}" for lane in costs.lanes],
        hovertemplate="%{text}<extra></extra>",
    )
    figure.update_layout(yaxis3={"domain": [0.25, 0.32], "type": "category"})


def _lines(text: str) -> str:
    return "<br>".join(map(inert, wrap(text, 60)))
