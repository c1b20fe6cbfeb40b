"""The timeline: tokens by kind at each call, what compacted them, and what it all cost."""

from collections import defaultdict
from itertools import accumulate
from textwrap import wrap

from ctxlab.analysis.cost import cache_breaks
from ctxlab.analysis.tables import subagent_rows
from ctxlab.analysis.traffic import calls_by, require_trace
from ctxlab.charts import svg_views
from ctxlab.charts.figure import INK, Figure, faded, inert, new_figure
from ctxlab.charts.palette import BLOCK_LINE, BROWN, COMPACT_LINE, RED, SLATE
from ctxlab.charts.scene import Scene, scene_of
from ctxlab.core.events import Called, Delegated
from ctxlab.core.trace import Trace
from ctxlab.text.numbers import counted, dollars

MARKERS = {  # by a mark's symbol: its name in the legend, its shape and its colour
    "compact": ("Compaction", "diamond", COMPACT_LINE),
    "thin": ("Results shortened", "triangle-down", BROWN),
    "drop": ("Rounds dropped", "square", RED),
    "stop": ("Blocked or failed", "octagon", RED),
    "turn": ("Rewind or /clear", "triangle-left", INK),
    "drift": ("Unexplained drop", "square-open", INK),
}


def timeline(trace: Trace) -> Figure:
    require_trace(trace)
    scene = scene_of(trace)
    recorded = all(call.event.recorded for call in trace.calls)
    figure = new_figure(
        f"The context over {counted(len(trace.calls), 'call')}",
        "Totals are recorded; the split by kind is estimated." if recorded else "Estimated.",
        560,
        lambda: svg_views.timeline(scene),
    )
    _add_levels(figure, trace, scene)
    _add_lines(figure, trace, scene)
    _add_marks(figure, scene)
    _add_cost(figure, trace)
    _add_subagents(figure, trace)
    figure.update_layout(
        hovermode="x unified",
        legend={"traceorder": "normal", "font": {"size": 12}, "orientation": "h", "y": -0.14},
        xaxis={
            "title": "Call",
            "anchor": "y2",
            "showgrid": False,
            "range": [0.5, len(trace.calls) + 0.9],
        },
        yaxis={
            "title": "Tokens",
            "domain": [0.36 if trace.subagents else 0.28, 1],
            "range": [0, scene.top * 1.04],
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


def _add_levels(figure: Figure, trace: Trace, scene: Scene) -> None:
    steps = [scene.steps[call.step] for call in trace.calls]
    # The blocks' sizes are estimates, which can add up to more than the call's total.
    scales = [step.tokens / max(1, sum(step.levels)) for step in steps]
    for index, kind in enumerate(scene.kinds):
        tokens = [round(s.levels[index] * scale) for s, scale in zip(steps, scales, strict=True)]
        if any(tokens):
            figure.add_scatter(
                x0=1,
                y=tokens,
                name=kind["label"],
                stackgroup="context",
                mode="lines",
                line={"width": 0, "shape": "hvh"},
                fillcolor=faded(kind["color"], 0.9),
                hovertemplate="%{y:,}",
            )


def _add_lines(figure: Figure, trace: Trace, scene: Scene) -> None:
    """Only where a policy drew them: a transcript does not say where its client's lines were."""
    if not scene.levels:
        return
    limits = [scene.limits_at(call.step) for call in trace.calls]
    for name, tokens, color, dash in (
        ("Compacts at", [each.compact_at for each in limits], COMPACT_LINE, "dash"),
        ("Blocks at", [each.block_at for each in limits], BLOCK_LINE, "dot"),
    ):
        line = {"color": color, "dash": dash, "width": 1.5, "shape": "hv"}
        figure.add_scatter(x0=1, y=tokens, name=name, mode="lines", line=line, hoverinfo="skip")


def _add_marks(figure: Figure, scene: Scene) -> None:
    for symbol, (name, shape, color) in MARKERS.items():
        if marks := [mark for mark in scene.marks if mark.symbol == symbol]:
            figure.add_scatter(
                x=[scene.steps[mark.step].calls + 0.5 for mark in marks],
                y=[min(scene.top, scene.steps[max(0, mark.step - 1)].tokens) for mark in marks],
                name=name,
                mode="markers",
                marker={"symbol": shape, "color": color, "size": 13 if symbol == "compact" else 9},
                text=[_lines(f"{mark.title}. {mark.rule}") for mark in marks],
                hovertemplate="%{text}<extra></extra>",
            )


def _add_cost(figure: Figure, trace: Trace) -> None:
    """A summariser's call is counted with the agent's call before it."""
    paid = [(step, event) for step, event in enumerate(trace.events) if isinstance(event, Called)]
    known = all(event.cost is not None for _, event in paid)
    costs: dict[int, float] = defaultdict(float)
    for step, event in paid if known else ():
        costs[max(1, calls_by(trace, step))] += event.cost or 0.0
    so_far = [round(c, 4) for c in accumulate(costs[n + 1] for n in range(len(trace.calls)))]
    figure.add_scatter(
        x0=1,
        y=so_far if known else [],
        yaxis="y2",
        name="Cost at list prices" + (", without sub-agents" if trace.subagents else ""),
        mode="lines",
        line={"color": SLATE},
        hovertemplate="$%{y:,.2f}",
    )
    if not known:
        figure.update_layout(yaxis2={"showticklabels": False, "showgrid": False})
        place = {"xref": "paper", "yref": "paper", "y": 0.14, "showarrow": False}
        figure.add_annotation(text="A model's price is unknown.", **place)
    if breaks := cache_breaks(trace):
        figure.add_scatter(
            x=[miss.call for miss in breaks],
            y=[so_far[miss.call - 1] for miss in breaks],
            yaxis="y2",
            name="Cache break",
            mode="markers",
            marker={"symbol": "x", "color": RED, "size": 8},
            text=[
                _lines(f"{miss.reason} Extra: {dollars(miss.extra_dollars)}.") for miss in breaks
            ],
            hovertemplate="%{text}<extra></extra>",
        )


def _add_subagents(figure: Figure, trace: Trace) -> None:
    """A mark for each. Their names are the conversation's text, so they are numbered."""
    steps = [step for step, event in enumerate(trace.events) if isinstance(event, Delegated)]
    if not steps:
        return
    figure.add_scatter(
        x=[max(1, calls_by(trace, step)) for step in steps],
        y=["Sub-agents"] * len(steps),
        yaxis="y3",
        name="Sub-agent",
        showlegend=False,
        mode="markers",
        marker={"symbol": "square", "color": SLATE, "size": 10},
        text=[
            f"Sub-agent {number}: {counted(row['calls'], 'call')}, peak {row['peak_tokens']:,}"
            for number, row in enumerate(subagent_rows(trace), 1)
        ],
        hovertemplate="%{text}<extra></extra>",
    )
    figure.update_layout(yaxis3={"domain": [0.25, 0.32], "type": "category"})


def _lines(text: str) -> str:
    return "<br>".join(map(inert, wrap(text, 60)))
