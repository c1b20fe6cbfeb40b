"""The lifecycle flow: where all the tokens that ever entered the context have gone."""

from collections import Counter
from collections.abc import Sequence

from ctxlab.analysis.lifecycle import AGE, lifecycle
from ctxlab.analysis.traffic import require_trace, step_of, when
from ctxlab.charts import svg_views
from ctxlab.charts.figure import INK, Figure, faded, new_figure
from ctxlab.charts.routes import COLUMNS, Node, add_up, through_columns
from ctxlab.charts.scene import kinds_of
from ctxlab.core.trace import Trace
from ctxlab.text.numbers import short

PLACES = (0.012, 0.26, 0.43, 0.6, 0.988)  # the last gap has labels on both of its sides
HEIGHT, MARGIN, GAP = 520, 110, 20  # pixels


def sankey(trace: Trace, step: int = -1) -> Figure:
    """The flow after `step`: by default, at the end."""
    require_trace(trace)
    step = step_of(trace, step)
    totals = lifecycle(trace).totals(step)
    # Unlike the widget, this figure has a first column: the kind of block.
    sizes, links = add_up(((route[0], *through_columns(route)), n) for route, n in totals.items())
    kinds = {key: Node(key, kind.label, "", kind.color) for key, kind in kinds_of(trace).items()}
    columns = [[n for n in column if n.key in sizes] for column in (kinds.values(), *COLUMNS)]
    placed = [(index, node) for index, column in enumerate(columns) for node in column]
    nodes = {node.key: node for _, node in placed}
    keys = list(nodes)
    figure = new_figure(
        f"Where {sizes['entered']:,} tokens had gone {when(trace, step)}",
        f"Estimated. Used: a later message repeats it. Aged: unused for {AGE} calls.",
        HEIGHT,
        lambda: svg_views.flow(totals),
    )
    figure.add_sankey(
        arrangement="fixed",
        valueformat=",",
        valuesuffix=" tokens",
        textfont={"color": INK, "shadow": "none", "weight": 600, "size": 12},
        node={
            "label": [_label(node, column, sizes[node.key]) for column, node in placed],
            "color": [node.color for _, node in placed],
            "x": [PLACES[column] for column, _ in placed],
            "y": _middles(columns, sizes),
            "customdata": [node.meaning for _, node in placed],
            "hovertemplate": "%{label}<br>%{customdata}",
            "pad": GAP,
            "thickness": 14,
            "line": {"width": 0},
        },
        link={
            "source": [keys.index(source) for source, _ in links],
            "target": [keys.index(target) for _, target in links],
            "value": list(links.values()),
            "color": [faded(nodes[a if a in kinds else b].color, 0.16) for a, b in links],
        },
    )
    figure.update_layout(margin={"t": 86, "b": MARGIN - 86})
    return figure


def _label(node: Node, column: int, tokens: int) -> str:
    narrow = 0 < column < len(PLACES) - 1
    # In the widget a question stands over each middle column. Here, the label must say it all.
    name = f"{node.key.capitalize()}<br>" if narrow else f"{node.label} "
    return name + short(tokens)


def _middles(columns: Sequence[Sequence[Node]], sizes: Counter[str]) -> list[float]:
    """Each node's middle, as a share of the height. Plotly's own order changes with the data."""
    gap = GAP / (HEIGHT - MARGIN)
    per_token = (1 - gap * (max(map(len, columns)) - 1)) / max(1, sizes["entered"])
    middles = []
    for column in columns:
        top = (1 - per_token * sizes["entered"] - gap * (len(column) - 1)) / 2
        for node in column:
            middles.append(top + per_token * sizes[node.key] / 2)
            top += per_token * sizes[node.key] + gap
    return [max(0.001, middle) for middle in middles]  # plotly takes 0 for "anywhere"
