"""The lifecycle flow: where all the tokens that ever entered the context have gone."""

from collections import Counter
from itertools import pairwise

from ctxlab.analysis.compare import short
from ctxlab.analysis.lifecycle import AGE, lifecycle
from ctxlab.analysis.traffic import require_trace, step_of, when
from ctxlab.charts import svg_views
from ctxlab.charts.figure import INK, Figure, faded, new_figure
from ctxlab.charts.palette import Swatch
from ctxlab.charts.routes import COLUMNS, through_columns
from ctxlab.charts.scene import scene_of
from ctxlab.core.trace import Trace

Node = tuple[int, str]  # a column, and a name within it

PLACES = (0.012, 0.26, 0.43, 0.6, 0.988)  # the last gap has labels on both of its sides
HEIGHT, MARGIN, GAP = 520, 110, 20  # pixels


def sankey(trace: Trace, step: int = -1) -> Figure:
    """The flow after `step`: by default, at the end."""
    require_trace(trace)
    step = step_of(trace, step)
    links: Counter[tuple[Node, Node]] = Counter()
    sizes: Counter[Node] = Counter()
    for route, tokens in lifecycle(trace).totals(step).items():
        path = list(enumerate([route[0], *through_columns(route)]))
        sizes.update(dict.fromkeys(path, tokens))
        links.update(dict.fromkeys(pairwise(path), tokens))
    stages = {node.key: Swatch(node.label, node.color) for column in COLUMNS for node in column}
    kinds = {kind["key"]: Swatch(kind["label"], kind["color"]) for kind in scene_of(trace).kinds}
    swatches = kinds | stages
    meanings = {node.key: node.meaning for column in COLUMNS for node in column}
    order = list(swatches)
    nodes = sorted(sizes, key=lambda node: (node[0], order.index(node[1])))
    figure = new_figure(
        f"Where {sizes[1, 'entered']:,} tokens had gone {when(trace, step)}",
        f"Estimated. Used: a later message repeats it. Aged: unused for {AGE} calls.",
        HEIGHT,
        lambda: svg_views.flow(trace, step),
    )
    figure.add_sankey(
        arrangement="fixed",
        valueformat=",",
        valuesuffix=" tokens",
        textfont={"color": INK, "shadow": "none", "weight": 600, "size": 12},
        node={
            "label": [_label(node, swatches[node[1]], sizes[node]) for node in nodes],
            "color": [swatches[name].color for _, name in nodes],
            "x": [PLACES[column] for column, _ in nodes],
            "y": _middles(nodes, sizes),
            "customdata": [meanings.get(name, "") for _, name in nodes],
            "hovertemplate": "%{label}<br>%{customdata}",
            "pad": GAP,
            "thickness": 14,
            "line": {"width": 0},
        },
        link={
            "source": [nodes.index(source) for source, _ in links],
            "target": [nodes.index(target) for _, target in links],
            "value": list(links.values()),
            "color": [faded(swatches[(a if a[0] == 0 else b)[1]].color, 0.16) for a, b in links],
        },
    )
    figure.update_layout(margin={"t": 86, "b": MARGIN - 86})
    return figure


def _label(node: Node, swatch: Swatch, tokens: int) -> str:
    narrow = 0 < node[0] < len(PLACES) - 1
    # In the widget a question stands over each middle column. Here, the label must say it all.
    name = f"{node[1].capitalize()}<br>" if narrow else f"{swatch.label} "
    return name + short(tokens)


def _middles(nodes: list[Node], sizes: Counter[Node]) -> list[float]:
    """Each node's middle, as a share of the height. Plotly's own order changes with the data."""
    gap = GAP / (HEIGHT - MARGIN)
    counts = Counter(column for column, _ in nodes)
    per_token = (1 - gap * (max(counts.values(), default=1) - 1)) / max(1, sizes[1, "entered"])
    tops = {
        column: (1 - per_token * sizes[1, "entered"] - gap * (n - 1)) / 2
        for column, n in counts.items()
    }
    middles = []
    for node in nodes:
        middles.append(tops[node[0]] + per_token * sizes[node] / 2)
        tops[node[0]] += per_token * sizes[node] + gap
    return [max(0.001, middle) for middle in middles]  # plotly takes 0 for "anywhere"
