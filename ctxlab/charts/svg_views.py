"""Static pictures of what analysis finds. Each function returns a whole SVG."""

from collections import Counter
from collections.abc import Mapping, Sequence
from textwrap import shorten, wrap

from ctxlab.analysis.compare import Comparison
from ctxlab.analysis.facts import Fate
from ctxlab.analysis.lifecycle import Route
from ctxlab.charts import svg_context
from ctxlab.charts.marks import LEVELS
from ctxlab.charts.palette import INK, MUTED, PLUM, STATES, line_style
from ctxlab.charts.routes import COLUMNS, QUESTIONS, add_up, through_columns
from ctxlab.charts.scene import Scene
from ctxlab.charts.svg import WIDTH, Picture, spread
from ctxlab.core.events import Gate
from ctxlab.text.numbers import dollars, short

HEIGHT = 210
GAP = 14  # between the nodes of a Sankey's column


def sentence(text: str) -> str:
    """A picture for when there is nothing to draw."""
    picture = Picture(text)
    picture.line(text, MUTED)
    return str(picture)


def timeline(scene: Scene) -> str:
    if not scene.steps:
        return sentence("Nothing has been said yet.")
    picture = Picture("Tokens in the context, call by call")
    svg_context.timeline(picture, scene)
    return str(picture)


def flow(totals: Mapping[Route, int]) -> str:
    sizes, links = add_up((through_columns(route), tokens) for route, tokens in totals.items())
    picture = Picture("Where the tokens went")
    picture.heading(picture.title, f"{sizes['entered']:,} tokens have entered so far. Estimated.")
    for index, question in enumerate(QUESTIONS):
        picture.text(index * 175, 8, question, MUTED)
    picture.top += 16
    scale = (HEIGHT - 5 * GAP) / max(1, sizes["entered"])
    places: dict[str, tuple[float, float]] = {}
    for index, column in enumerate(COLUMNS):
        keys = [node.key for node in column if sizes[node.key]]
        y = GAP * (6 - len(keys)) / 2
        for key in keys:
            places[key], y = (index * 175, y), y + sizes[key] * scale + GAP
    nodes = {node.key: node for column in COLUMNS for node in column if node.key in places}
    left, entered = Counter[str](), Counter[str]()
    for a, b in ((a, b) for a in nodes for b in nodes if links[a, b]):
        (x0, y0), (x1, y1), size = places[a], places[b], links[a, b] * scale
        y0, y1, x = y0 + left[a] * scale, y1 + entered[b] * scale, (x0 + x1) / 2
        d = f"M{x0} {y0:.1f}C{x} {y0:.1f} {x} {y1:.1f} {x1} {y1:.1f}v{size:.1f}"
        d += f"C{x} {y1 + size:.1f} {x} {y0 + size:.1f} {x0} {y0 + size:.1f}z"
        picture.path(d, nodes[b].color, opacity=0.3)
        left[a] += links[a, b]
        entered[b] += links[a, b]
    for key, (x, y) in places.items():
        picture.rect(x, y, 10, max(1, sizes[key] * scale), nodes[key].color)
        picture.text(x + 16, y + sizes[key] * scale / 2 + 4, f"{nodes[key].label} · {sizes[key]:,}")
    picture.top += HEIGHT
    return str(picture)


def gates(title: str, verdicts: Sequence[Gate]) -> str:
    picture = Picture(title)
    picture.heading(title, "Gates 1 to 3 check each request. Gate 4 acts if the API refuses it.")
    for level, name in LEVELS.items():
        here = [gate for gate in verdicts if gate.level == level]
        fired = any(gate.fired for gate in here)
        verdict = "fired" if fired else "did not fire" if here else "no stage ran"
        picture.line(f"{level}  {name}: {verdict}", PLUM if fired else INK, bold=True)
        for gate in here:
            for line in wrap(f"{'●' if gate.fired else '○'} {gate.stage}: {gate.rule}", 115):
                picture.line(line, MUTED)
        picture.top += 6
    return str(picture)


def facts(fates: Sequence[Fate], scene: Scene, step: int) -> str:
    picture = Picture("The fate of facts")
    picture.heading(
        picture.title, "Each row follows one fact through the session. ◆ is a compaction."
    )
    picture.legend([(name, swatch.color) for name, swatch in STATES.items()])
    left, width, steps = 200, WIDTH - 310, len(scene.steps)
    svg_context.diamonds(picture, scene, left, width)
    picture.top += 12
    for fate in fates:
        picture.text(0, 12, shorten(fate.fact.name, 32, placeholder="…"))
        ends = [*(change.step for change in fate.changes[1:]), steps]
        for change, end in zip(fate.changes, ends, strict=False):
            thick = 3 if change.state == "gone" else 12
            x, size = left + width * change.step / steps, width * (end - change.step) / steps
            picture.rect(x, 8 - thick / 2, size, thick, STATES[change.state].color)
        picture.rect(left + width * (step + 0.5) / steps - 1, -1, 2, 19, INK)
        picture.text(left + width + 10, 12, fate.at(step) or "not said yet", MUTED)
        picture.top += 19
    return str(picture)


def comparison(compared: Comparison) -> str:
    outcomes, left, width = compared.outcomes, svg_context.AXIS, WIDTH - 200
    picture = Picture("The same conversation under other policies")
    picture.heading(picture.title, "Tokens sent with each call. A replay's figures are estimated.")
    top = max(1, *(outcome.peak for outcome in outcomes))
    calls = max(2, *(len(outcome.sizes) for outcome in outcomes))
    for tokens in (0, top // 2, top):
        picture.rule(left, HEIGHT - HEIGHT * tokens / top, width)
        picture.text(left - 6, HEIGHT - HEIGHT * tokens / top + 4, short(tokens), MUTED, end=True)
    for window in sorted({outcome.trace.limits.window for outcome in outcomes}):
        if 0 < window < top:
            picture.rule(left, HEIGHT - HEIGHT * window / top, width, MUTED)
            picture.text(left, HEIGHT - HEIGHT * window / top - 4, f"{short(window)} window", MUTED)
    ends = []
    for index, outcome in enumerate(outcomes):
        points = {  # one for each pixel across, at most
            round(left + width * call / (calls - 1)): round(HEIGHT - HEIGHT * size / top)
            for call, size in enumerate(outcome.sizes)
        }
        if points:
            _series(picture, "M" + "L".join(f"{x} {y}" for x, y in points.items()), index)
            ends.append((points[max(points)], outcome.label))
    ends.sort()
    for (_, label), y in zip(ends, spread([y for y, _ in ends], 14, HEIGHT), strict=True):
        picture.text(left + width + 8, y + 4, label)
    picture.top += HEIGHT + 12
    for index, outcome in enumerate(outcomes):
        _series(picture, "M0 8h26", index)
        picture.text(34, 12, outcome.label, bold=True)
        picture.text(
            230,
            12,
            f"peak {outcome.peak:,} · cost {dollars(outcome.cost)} · {outcome.kept} of "
            f"{sum(outcome.facts.values())} facts in context · {outcome.blocked} without room",
        )
        picture.top += 18
    return str(picture)


def _series(picture: Picture, d: str, index: int) -> None:
    color, dash = line_style(index)
    picture.path(d, stroke=color, stroke_width=2, stroke_dasharray=dash)


def listing(title: str, explanation: str, lines: Sequence[str]) -> str:
    picture = Picture(title)
    picture.heading(title, explanation)
    for line in lines:
        picture.line(line)
    return str(picture)
