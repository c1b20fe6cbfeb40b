"""Static pictures of the context: the tank, the Messages array, the timeline and a compaction."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import accumulate, groupby

from ctxlab.charts.palette import COLORS, GRID, INK, MUTED, PLUM, SLATE, WELL
from ctxlab.charts.svg import CHAR, Picture, spread
from ctxlab.present.compaction import CompactionChart
from ctxlab.present.rows import BlockRow
from ctxlab.present.scene import Scene
from ctxlab.present.sizes import fit
from ctxlab.present.timeline import timeline_of
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted

AXIS = 44  # pixels left of a chart
COLUMNS = 170  # of the timeline: enough for its shape, and few enough to keep the file small
ROWS, ROW = 11, 20  # of the Messages array: how many are listed, and how high each is
TANK_LEFT, TANK_WIDTH, TANK = 115, 66, 220
TANK_ROOM = 385  # the width of the tank with its labels
DASHES = {"compact": "5 3", "block": "", "window": ""}


def reservoir(picture: Picture, scene: Scene, step: int) -> None:
    now, window = scene.steps[step], scene.window_at(step)
    picture.heading(
        f"The window is {now.full} full", f"{now.tokens:,} of {window:,} tokens, {now.basis}"
    )

    def y(tokens: int) -> float:
        return TANK - TANK * tokens / max(window, now.tokens, 1)

    picture.rect(TANK_LEFT, 0, TANK_WIDTH, TANK, WELL)
    edges = [y(edge) for edge in accumulate(fit(now.levels, now.tokens), initial=0)]
    names = [(y(now.tokens), "excess", f"{scene.excess_label} −{now.excess:,}")] * bool(now.excess)
    for k, (kind, label) in reversed(list(enumerate(scene.kinds.items()))):
        if now.levels[k]:
            picture.rect(TANK_LEFT, edges[k + 1], TANK_WIDTH, edges[k] - edges[k + 1], COLORS[kind])
            names.append(((edges[k] + edges[k + 1]) / 2, kind, f"{label} {now.levels[k]:,}"))
    places = spread([middle + 4 for middle, _, _ in names], 15, TANK)
    for (_, kind, name), at in zip(names, places, strict=True):
        picture.rect(TANK_LEFT + TANK_WIDTH + 6, at - 9, 9, 9, COLORS[kind])
        picture.text(TANK_LEFT + TANK_WIDTH + 19, at, name)
    lines = scene.lines_at(step)[1:]
    for line, at in zip(lines, spread([y(each.tokens) for each in lines], 14, TANK), strict=True):
        picture.rule(TANK_LEFT, y(line.tokens), TANK_WIDTH, COLORS[line.key], DASHES[line.key])
        name = f"{line.name} {line.value.removeprefix('at ')}"
        picture.text(TANK_LEFT - 5, at + 3, name, COLORS[line.key], end=True)
    picture.path(f"M{TANK_LEFT} 0v{TANK}h{TANK_WIDTH}V0", stroke=MUTED, stroke_width=2)
    picture.top += TANK + 8
    under = Picture("", min(picture.width, TANK_ROOM), picture.left, picture.top, picture.shapes)
    under.paragraph(scene.lines_note)
    picture.top = under.top


def messages(picture: Picture, scene: Scene, step: int, previews: Mapping[int, str]) -> None:
    """The largest blocks and the newest, in their order. A row stands for each run of others."""
    rows, now, width = scene.live(step), scene.steps[step], picture.width
    picture.heading("The Messages array", f"{now.sent}: {now.tokens:,} tokens")
    sizes = [*((row.kind, row.tokens) for row in rows), ("unseen", now.unseen)]
    bar(picture, sizes, 0, width / max(1, now.tokens + now.excess))
    picture.top += 24
    by_size = sorted(rows, key=lambda row: -row.tokens)
    listed = {id(row) for row in (rows if len(rows) <= ROWS else by_size[:3] + rows[-4:])}
    for is_listed, run in groupby(rows, lambda row: id(row) in listed):
        group = list(run)
        for row in group if is_listed else ():
            _row(picture, row, previews.get(row.id, ""), width, by_size[0].tokens)
        if not is_listed:
            more = f"… {counted(len(group), 'more block')}"
            _plain_row(picture, more, f"{sum(row.tokens for row in group):,}", width)
    if now.unseen:
        _plain_row(picture, scene.kinds["unseen"], f"{now.unseen:,}", width)
    if now.excess:
        _plain_row(picture, scene.excess_label, f"−{now.excess:,}", width)


def _plain_row(picture: Picture, name: str, tokens: str, width: float) -> None:
    picture.text(0, 13, name, MUTED)
    picture.text(width, 13, tokens, MUTED, end=True)
    picture.top += ROW


def _row(picture: Picture, row: BlockRow, preview: str, width: float, largest: int) -> None:
    picture.text(0, 13, "setup" if row.role == "head" else row.role, MUTED)
    name = f"{row.noun} ({row.how})" if row.how else row.noun
    picture.text(66, 13, name)
    name_end, start = 72 + CHAR * len(name), max(236, width - 160)
    if preview and not picture.is_narrow:
        left = max(236, name_end)
        picture.text(left, 13, one_line(preview, int((start - left) / CHAR) - 4), MUTED)
    size = max(1, (width - 54 - start) * row.tokens / max(1, largest))
    if name_end <= start:  # a long name takes the bar's place
        picture.rect(start, 4, size, 10, COLORS[row.kind])
    picture.text(width, 13, f"{row.tokens:,}", end=True)
    picture.top += ROW


def bar(picture: Picture, sizes: Iterable[tuple[str, int]], x: float, scale: float) -> None:
    """Pieces side by side, each given as its kind and its tokens."""
    paths: dict[str, str] = defaultdict(str)
    drawn = x
    for kind, tokens in sizes:
        x += tokens * scale
        if x - drawn >= 2:  # a narrower piece joins its neighbour
            paths[kind] += f"M{drawn:.0f} 0H{x:.0f}v18H{drawn:.0f}z"
            drawn = x
    for kind, d in paths.items():
        picture.path(d, COLORS[kind])


def timeline(picture: Picture, scene: Scene, step: int | None = None, height: int = 170) -> None:
    chart, width = timeline_of(scene, COLUMNS), picture.width - AXIS
    picture.heading(chart.title, chart.summary + ". ◆ is a compaction." * bool(scene.compactions))

    def x(column: int) -> int:
        return AXIS + width * column // len(chart.columns)

    def y(tokens: int) -> int:
        return round(height - (height - 12) * min(tokens, chart.top) / chart.top)

    for tokens, label in chart.token_ticks:
        picture.rule(AXIS, y(tokens), width, GRID)
        picture.text(AXIS - 6, y(tokens) + 4, label, MUTED, end=True)
    for count in range(len(chart.layers), 0, -1):  # each is painted over those above it
        stacks = zip(*(layer.tokens for layer in chart.layers[:count]), strict=True)
        ends = {column: y(sum(stack)) for column, stack in enumerate(stacks, 1)}
        edge = "".join(f"V{v}H{x(c)}" for c, v in ends.items() if v != ends.get(c + 1))
        picture.path(f"M{AXIS} {height}{edge}V{height}z", COLORS[chart.layers[count - 1].kind])
    for each in chart.stretches:
        key, length = each.line.key, x(each.end) - x(each.start)
        if key != "block":  # too close to the compaction line to be told apart here
            picture.rule(x(each.start), y(each.line.tokens), length, COLORS[key], DASHES[key])
    diamonds(picture, scene, AXIS, width)
    if step is not None:
        picture.rect(AXIS + width * (step + 0.5) / len(scene.steps) - 1, 12, 2, height - 12, INK)
    picture.top += height + 8
    picture.legend([(layer.label, COLORS[layer.kind]) for layer in chart.layers])


def diamonds(picture: Picture, scene: Scene, left: int, width: int) -> None:
    for x in sorted({left + width * mark.step // len(scene.steps) for mark in scene.compactions}):
        picture.path(f"M{x} 0l5 5-5 5-5-5z", COLORS["compact"])


def compaction(picture: Picture, chart: CompactionChart) -> None:
    picture.heading(chart.title, chart.subtitle)
    scale = picture.width / max(1, chart.before.tokens, chart.after.tokens)
    picture.line(f"Before: {chart.before.sum}")
    bar(picture, ((piece.kind, piece.width) for piece in chart.before.pieces), 0, scale)
    for part, color in (("kept", SLATE), ("summary", PLUM)):
        spans = [(*band.above, *band.below) for band in chart.bands if band.part == part]
        scaled = [[round(tokens * scale) for tokens in span] for span in spans]
        d = "".join(f"M{a} 18h{b}L{c + e} 58h{-e}z" for a, b, c, e in scaled if b or e)
        picture.path(d, color, opacity=0.25)
    picture.top += 58
    bar(picture, ((piece.kind, piece.width) for piece in chart.after.pieces), 0, scale)
    picture.top += 22
    picture.line(f"After: {chart.after.sum}")
    picture.paragraph(chart.note)
    picture.top += 6
    picture.legend([(label, COLORS[kind]) for kind, label in chart.kinds.items()])


def caption(picture: Picture, scene: Scene, step: int) -> None:
    """What fired at this step, if anything did, and why."""
    if any(mark.step == step for mark in scene.marks):
        picture.line(scene.steps[step].title, bold=True)
        picture.paragraph(scene.steps[step].detail)
        picture.top += 10


def overview(picture: Picture, scene: Scene, step: int) -> None:
    timeline(picture, scene, step, height=90)
    caption(picture, scene, step)
    top = picture.top
    reservoir(picture, scene, step)
    if picture.is_narrow:
        picture.top += 10
        messages(picture, scene, step, {})
        return
    beside = Picture("", picture.width - TANK_ROOM, picture.left + TANK_ROOM, top, picture.shapes)
    messages(beside, scene, step, {})
    picture.top = max(picture.top, beside.top)
