"""The other static pictures. Each function returns a whole SVG."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from ctxlab.charts import svg_context
from ctxlab.charts.palette import COLORS, INK, MUTED, PLUM, line_style
from ctxlab.charts.svg import WIDTH, Picture, spread
from ctxlab.present import gates as gate_words
from ctxlab.present.comparison import ComparisonChart
from ctxlab.present.facts import FactChart
from ctxlab.present.flow import FlowChart
from ctxlab.present.marks import LEVELS
from ctxlab.present.scene import Scene
from ctxlab.present.sizes import value_at
from ctxlab.present.timeline import TITLE
from ctxlab.text.display import one_line

NOTHING_YET = "Nothing has been said yet."
HEIGHT = 210
GAP, COLUMN = 14, 170  # of a Sankey: between a column's nodes, and from one column to the next


def sentence(text: str, width: int = WIDTH) -> str:
    """A picture for when there is nothing to draw."""
    picture = Picture(text, width)
    picture.line(text, MUTED)
    return str(picture)


def timeline(scene: Scene, width: int = WIDTH) -> str:
    if not scene.steps:
        return sentence(NOTHING_YET, width)
    picture = Picture(TITLE, width)
    svg_context.timeline(picture, scene)
    return str(picture)


def flow(chart: FlowChart, width: int) -> str:
    """The chart's last frame."""
    if not chart.frames:
        return sentence(NOTHING_YET, width)
    frame, picture = chart.frames[-1], Picture(chart.title, width)
    picture.heading(chart.title, f"{frame.entered:,} tokens have entered so far. Estimated.")
    (_flow_as_bars if picture.is_narrow else _flow_as_sankey)(picture, chart)
    return str(picture)


def _flow_as_bars(picture: Picture, chart: FlowChart) -> None:
    """A bar for each column, where the columns have no room side by side."""
    frame = chart.frames[-1]
    for column, question in enumerate(chart.questions):
        sized = zip(chart.nodes, frame.nodes, strict=True)
        here = [(node, tokens) for node, tokens in sized if node.column == column and tokens]
        picture.line(question, bold=True)
        scale = picture.width / max(1, frame.entered)
        svg_context.bar(picture, ((node.key, tokens) for node, tokens in here), 0, scale)
        picture.top += 22
        picture.legend([(f"{node.label} · {tokens:,}", COLORS[node.key]) for node, tokens in here])


def _flow_as_sankey(picture: Picture, chart: FlowChart) -> None:
    frame = chart.frames[-1]
    picture.top += 16
    scale = (HEIGHT - 6 * GAP) / max(1, frame.entered)
    places: dict[int, tuple[float, float]] = {}
    for column, question in enumerate(chart.questions):
        picture.text(column * COLUMN, -8, question, MUTED)
        here = [n for n, node in enumerate(chart.nodes) if node.column == column and frame.nodes[n]]
        y = GAP * (7 - len(here)) / 2
        for n in here:
            places[n], y = (column * COLUMN, y), y + frame.nodes[n] * scale + GAP
    left, entered = Counter[int](), Counter[int]()
    for (a, b), tokens in zip(chart.links, frame.links, strict=True):
        if tokens:
            (x0, y0), (x1, y1), size = places[a], places[b], tokens * scale
            y0, y1, x = y0 + left[a] * scale, y1 + entered[b] * scale, (x0 + x1) / 2
            d = f"M{x0} {y0:.1f}C{x} {y0:.1f} {x} {y1:.1f} {x1} {y1:.1f}v{size:.1f}"
            d += f"C{x} {y1 + size:.1f} {x} {y0 + size:.1f} {x0} {y0 + size:.1f}z"
            picture.path(d, COLORS[chart.nodes[b].key], opacity=0.3)
            left[a] += tokens
            entered[b] += tokens
    for n, (x, y) in places.items():
        node, size = chart.nodes[n], frame.nodes[n] * scale
        picture.rect(x, y, 10, max(1, size), COLORS[node.key])
        picture.text(x + 16, y + size / 2 + 4, f"{node.label} · {frame.nodes[n]:,}")
    picture.top += HEIGHT


def gates(request: gate_words.GatedRequest, width: int) -> str:
    picture = Picture(request.title, width)
    picture.heading(request.title, gate_words.EXPLANATION)
    for (level, (name, _)), gate in zip(LEVELS.items(), request.gates, strict=True):
        picture.line(f"{level}  {name}: {gate.verdict}", PLUM if gate.fired else INK, bold=True)
        for card in gate.stages:
            picture.paragraph(f"{'●' if card.fired else '○'} {card.stage}: {card.rule}")
        picture.top += 6
    return str(picture)


def facts(chart: FactChart, scene: Scene, step: int, width: int) -> str:
    picture = Picture("The fate of facts", width)
    explanation = "Each row follows one fact through the session. ◆ is a compaction."
    picture.heading(value_at(chart.titles, step, ""), explanation)
    picture.legend([(state, COLORS[state]) for state in chart.meanings])
    left, length = (0, width) if picture.is_narrow else (200, width - 310)
    steps = len(scene.steps)
    svg_context.diamonds(picture, scene, left, length)
    picture.top += 12
    for row in chart.rows:
        state = value_at([(run.start, run.state) for run in row.runs], step, "not said yet")
        picture.text(0, 12, one_line(row.name, 28))
        picture.text(width, 12, state, MUTED, end=True)
        picture.top += 18 * picture.is_narrow  # there the bar goes under its name
        for run in row.runs:
            thick = 3 if run.state == "gone" else 12
            x, size = left + length * run.start / steps, length * (run.end - run.start) / steps
            picture.rect(x, 8 - thick / 2, size, thick, COLORS[run.state])
        picture.rect(left + length * (step + 0.5) / steps - 1, -1, 2, 19, INK)
        picture.top += 19
    return str(picture)


def comparison(chart: ComparisonChart, width: int) -> str:
    left, picture = svg_context.AXIS, Picture(chart.title, width)
    length = width - (left if picture.is_narrow else 200)  # the rest is for the lines' names
    picture.heading(chart.title, "Tokens sent with each call. A replay's figures are estimated.")

    def y(tokens: int) -> int:
        return round(HEIGHT - HEIGHT * min(tokens, chart.top) / chart.top)

    for tokens, label in chart.token_ticks:
        picture.rule(left, y(tokens), length)
        picture.text(left - 6, y(tokens) + 4, label, MUTED, end=True)
    for tokens, label in chart.windows:
        picture.rule(left, y(tokens), length, MUTED)
        picture.text(left, y(tokens) + 13, label, MUTED)
    ends = []
    for index, curve in enumerate(chart.curves):
        across = (round(left + length * n / max(1, chart.calls - 1)) for n in range(chart.calls))
        sizes = dict(zip(across, curve.sizes, strict=False))  # one for each pixel
        runs = groupby(sizes.items(), key=lambda point: point[1] <= chart.top)
        inside = ("L".join(f"{x} {y(size)}" for x, size in run) for fits, run in runs if fits)
        _series(picture, "".join(f"M{points}" for points in inside), index)
        if curve.sizes and not picture.is_narrow:
            arrow = " ↑" if curve.sizes[-1] > chart.top else ""
            ends.append((y(curve.sizes[-1]), one_line(curve.key, 24) + arrow))
    ends.sort()
    for (_, label), at in zip(ends, spread([end for end, _ in ends], 14, HEIGHT), strict=True):
        picture.text(left + length + 8, at + 4, label)
    picture.top += HEIGHT + 12
    for index, curve in enumerate(chart.curves):
        _series(picture, "M0 8h26", index)
        picture.text(34, 12, curve.label, bold=True)
        figures = f"cost {curve.cost} · {chart.last_column.lower()}: {curve.last_cell}"
        figures = f"peak {curve.peak} · {one_line(curve.warning, 50) or figures}"
        picture.top += 18 * picture.is_narrow
        picture.text(34 if picture.is_narrow else 330, 12, figures)
        picture.top += 18
    for failure in chart.failures:
        picture.paragraph(failure)
    return str(picture)


def _series(picture: Picture, d: str, index: int) -> None:
    color, dash = line_style(index)
    picture.path(d, stroke=color, stroke_width=2, stroke_dasharray=dash)


def listing(title: str, explanation: str, lines: Sequence[str], width: int) -> str:
    picture = Picture(title, width)
    picture.heading(title, explanation)
    for line in lines:
        picture.line(line)
    return str(picture)
