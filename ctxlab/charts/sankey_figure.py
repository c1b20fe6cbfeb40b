"""The lifecycle flow in plotly: where all the tokens that ever entered the context have gone."""

from ctxlab.analysis.lifecycle import AGE, lifecycle
from ctxlab.analysis.traffic import require_trace, step_of, when
from ctxlab.charts import svg_views
from ctxlab.charts.figure import INK, Figure, faded, new_figure
from ctxlab.charts.palette import COLORS
from ctxlab.core.trace import Trace
from ctxlab.present.flow import FlowChart, FlowFrame, Node, flow_of
from ctxlab.present.scene import scene_of
from ctxlab.text.numbers import short

PLACES = (0.012, 0.26, 0.43, 0.6, 0.988)  # the last gap has labels on both of its sides
HEIGHT, MARGIN, GAP = 520, 110, 20  # pixels


def sankey(trace: Trace, step: int = -1) -> Figure:
    """The flow after `step`, which by default is the last. Its first column is the kinds."""
    require_trace(trace)
    step, scene, life = step_of(trace, step), scene_of(trace), lifecycle(trace)
    chart = flow_of(scene, life, step, by_kind=True)
    frame = chart.frames[0] if chart.frames else FlowFrame(0, [], [])
    figure = new_figure(
        f"Where {frame.entered:,} tokens had gone {when(trace, step)}",
        f"Estimated. Used: a later message repeats it. Aged: unused for {AGE} calls.",
        HEIGHT,
        lambda width: svg_views.flow(flow_of(scene, life, step), width),
    )
    shown = {n: chart.nodes[n] for n, tokens in enumerate(frame.nodes) if tokens}
    links = {chart.links[n]: tokens for n, tokens in enumerate(frame.links) if tokens}
    order = list(shown)
    figure.add_sankey(
        arrangement="fixed",
        valueformat=",",
        valuesuffix=" tokens",
        textfont={"color": INK, "shadow": "none", "weight": 600, "size": 12},
        node={
            "label": [_label(node, frame.nodes[n]) for n, node in shown.items()],
            "color": [COLORS[node.key] for node in shown.values()],
            "x": [PLACES[node.column] for node in shown.values()],
            "y": _middles(chart, frame),
            "customdata": [node.meaning for node in shown.values()],
            "hovertemplate": "%{label}<br>%{customdata}",
            "pad": GAP,
            "thickness": 14,
            "line": {"width": 0},
        },
        link={
            "source": [order.index(source) for source, _ in links],
            "target": [order.index(target) for _, target in links],
            "value": list(links.values()),
            "color": [faded(COLORS[shown[b if shown[a].column else a].key], 0.2) for a, b in links],
        },
    )
    figure.update_layout(margin={"t": 86, "b": MARGIN - 86})
    return figure


def _label(node: Node, tokens: int) -> str:
    is_between = 0 < node.column < len(PLACES) - 1  # there is less room there
    return f"{node.label}{'<br>' if is_between else ' '}{short(tokens)}"


def _middles(chart: FlowChart, frame: FlowFrame) -> list[float]:
    """Each node's middle, as a share of the height. Plotly's own order changes with the data."""
    columns = [
        [
            n
            for node, n in zip(chart.nodes, frame.nodes, strict=False)
            if n and node.column == column
        ]
        for column in range(len(PLACES))
    ]
    gap = GAP / (HEIGHT - MARGIN)
    per_token = (1 - gap * (max(map(len, columns)) - 1)) / max(1, frame.entered)
    middles = []
    for column in columns:
        top = (1 - per_token * frame.entered - gap * (len(column) - 1)) / 2
        for tokens in column:
            middles.append(top + per_token * tokens / 2)
            top += per_token * tokens + gap
    return [max(0.001, middle) for middle in middles]  # plotly takes 0 for "anywhere"
