"""Static pictures of the context, drawn from a scene."""

from collections.abc import Mapping
from itertools import accumulate, groupby
from textwrap import wrap

from ctxlab.charts.palette import BLOCK_LINE, COMPACT_LINE, GRID, INK, KINDS, MUTED
from ctxlab.charts.scene import Row, Scene, Step
from ctxlab.charts.svg import WIDTH, Picture, spread
from ctxlab.text.numbers import counted, short

AXIS = 44  # pixels left of a chart
COLUMNS = 170  # of the timeline: enough for its shape, and few enough to keep the file small
ROWS, ROW = 11, 20  # of the Messages array: how many are listed, and how high each is
TANK = 220


def reservoir(picture: Picture, scene: Scene, step: int) -> None:
    now, limits = scene.steps[step], scene.limits_at(step)
    top = max(limits.window, now.tokens, 1)
    picture.heading(
        f"The window is {now.tokens / max(1, limits.window):.1%} full",
        f"{now.tokens:,} of {limits.window:,} tokens, {_basis(now)}",
    )
    picture.rect(115, 0, 76, TANK, "#f4f6f8")
    edges = [TANK - TANK * tokens / top for tokens in (0, *_stacked(now))]
    layers = [(index, tokens) for index, tokens in enumerate(now.levels) if tokens][::-1]
    places = spread([(edges[k] + edges[k + 1]) / 2 + 4 for k, _ in layers], 15, TANK)
    for (k, tokens), y in zip(layers, places, strict=True):
        kind = scene.kinds[k]
        picture.rect(115, edges[k + 1], 76, edges[k] - edges[k + 1], kind["color"])
        picture.rect(197, y - 9, 9, 9, kind["color"])
        picture.text(210, y, f"{kind['label']} {short(tokens)}")
    lines = [
        ("Blocking", limits.block_at, BLOCK_LINE),
        ("Compaction", limits.compact_at, COMPACT_LINE),
    ]
    lines = [line for line in lines if 0 < line[1] < limits.window]
    heights = [TANK - TANK * tokens / top for _, tokens, _ in lines]
    for (name, tokens, color), y, at in zip(lines, heights, spread(heights, 14, TANK), strict=True):
        picture.rule(115, y, 76, color, "5 3" if name == "Compaction" else "")
        picture.text(110, at + 3, f"{name} {tokens / limits.window:.1%}", color, end=True)
    picture.path(f"M115 0v{TANK}h76V0", stroke=MUTED, stroke_width=2)
    picture.top += TANK + 8


def messages(
    picture: Picture, scene: Scene, step: int, previews: Mapping[int, str], width: float = WIDTH
) -> None:
    """The largest blocks and the newest, in their order. A row stands for each run of others."""
    rows, now = scene.live(step), scene.steps[step]
    picture.heading(
        "The Messages array",
        f"{counted(scene.messages_at(step), 'message')}, {now.cached:,} tokens cached",
    )
    _ribbon(picture, rows, 0, width / max(1, sum(row.tokens for row in rows)))
    picture.top += 24
    by_size = sorted(rows, key=lambda row: -row.tokens)
    listed = {id(row) for row in (rows if len(rows) <= ROWS else by_size[:3] + rows[-4:])}
    for is_listed, run in groupby(rows, lambda row: id(row) in listed):
        group = list(run)
        for row in group if is_listed else ():
            _row(picture, row, previews.get(row.id, ""), width, by_size[0].tokens)
        if not is_listed:
            picture.text(0, 13, f"… {counted(len(group), 'more block')}", MUTED)
            picture.text(width, 13, f"{sum(row.tokens for row in group):,}", MUTED, end=True)
            picture.top += ROW


def _row(picture: Picture, row: Row, preview: str, width: float, largest: int) -> None:
    name = " ".join(filter(None, [row.kind, row.origin, row.how and f"({row.how})"]))
    picture.text(0, 13, "setup" if row.role == "head" else row.role, MUTED)
    picture.text(66, 13, name)
    if preview:
        picture.text(236, 13, preview, MUTED)
    start = max(236, width - 160)
    size = (width - 54 - start) * row.tokens / max(1, largest)
    picture.rect(start, 4, max(1, size), 10, KINDS[row.kind].color)
    picture.text(width, 13, f"{row.tokens:,}", end=True)
    picture.top += ROW


def _ribbon(picture: Picture, rows: list[Row], x: float, scale: float) -> None:
    paths: dict[str, str] = {}
    drawn = x
    for row in rows:
        x += row.tokens * scale
        if x - drawn >= 2:  # a narrower block joins its neighbour
            paths[row.kind] = paths.get(row.kind, "") + f"M{drawn:.0f} 0H{x:.0f}v18H{drawn:.0f}z"
            drawn = x
    for kind, d in paths.items():
        picture.path(d, KINDS[kind].color)


def timeline(picture: Picture, scene: Scene, step: int | None = None, height: int = 170) -> None:
    steps, width = scene.steps, WIDTH - AXIS
    picture.heading(
        "Tokens in the context, call by call",
        f"{counted(steps[-1].calls, 'call')}, {counted(len(scene.compactions), 'compaction')} (◆), "
        f"at most {scene.peak:,} tokens in a call",
    )
    count = min(len(steps), COLUMNS)
    spans = (steps[c * len(steps) // count : (c + 1) * len(steps) // count] for c in range(count))
    shown = [max(span, key=lambda each: each.tokens) for span in spans]
    stacks = [_stacked(each) for each in shown]

    def y(tokens: float) -> int:
        return round(height - (height - 12) * min(tokens, scene.top) / scene.top)

    used = [k for k in range(len(scene.kinds)) if any(each.levels[k] for each in shown)]
    for k in reversed(used):
        ends = {c + 1: y(stack[k]) for c, stack in enumerate(stacks)}
        turns = (
            f"V{v}H{AXIS + width * c // count}" for c, v in ends.items() if v != ends.get(c + 1)
        )
        picture.path(f"M{AXIS} {height}{''.join(turns)}V{height}z", scene.kinds[k]["color"])
    for tokens in (0, scene.top // 2, scene.top):
        picture.text(AXIS - 6, y(tokens) + 4, short(tokens), MUTED, end=True)
    picture.rule(AXIS, y(scene.top), width, GRID)
    limits = scene.limits_at(len(steps))
    if limits.compact_at < min(scene.top, limits.window):
        picture.rule(AXIS, y(limits.compact_at), width, COMPACT_LINE, "5 3")
    diamonds(picture, scene, AXIS, width)
    if step is not None:
        picture.rect(AXIS + width * (step + 0.5) / len(steps) - 1, 12, 2, height - 12, INK)
    picture.top += height + 8
    picture.legend([(scene.kinds[k]["label"], scene.kinds[k]["color"]) for k in used])


def diamonds(picture: Picture, scene: Scene, left: int, width: int) -> None:
    for x in sorted({left + width * mark.step // len(scene.steps) for mark in scene.compactions}):
        picture.path(f"M{x} 0l5 5-5 5-5-5z", COMPACT_LINE)


def diff(picture: Picture, scene: Scene, step: int) -> None:
    found = scene.compactions
    if not found:
        picture.line("There is no compaction in this trace.", MUTED)
        return
    number = max(1, sum(mark.step <= step for mark in found))
    mark = found[number - 1]
    picture.heading(
        f"Compaction {number} of {len(found)}, after call {scene.steps[mark.step].calls:,}",
        f"{mark.title}: {mark.before:,} → {mark.after:,} tokens",
    )
    sides = {"Before": scene.live(mark.step - 1), "After": scene.live(mark.step)}
    largest = max(1, *(sum(row.tokens for row in rows) for rows in sides.values()))
    for name, rows in sides.items():
        picture.text(0, 13, f"{name}: {counted(len(rows), 'block')}")
        _ribbon(picture, rows, 120, (WIDTH - 120) / largest)
        picture.top += 28
    used = {row.kind for rows in sides.values() for row in rows}
    picture.legend([(kind["label"], kind["color"]) for kind in scene.kinds if kind["key"] in used])


def caption(picture: Picture, scene: Scene, step: int) -> None:
    """What fired at this step, if anything did, and why."""
    for mark in scene.marks:
        if mark.step == step:
            sizes = f": {mark.before:,} → {mark.after:,} tokens" if mark.before else ""
            picture.line(mark.title + sizes, bold=True)
            for line in wrap(mark.rule, 115):
                picture.line(line, MUTED)
            picture.top += 10


def overview(picture: Picture, scene: Scene, step: int) -> None:
    timeline(picture, scene, step, height=90)
    caption(picture, scene, step)
    left, top = picture.left, picture.top
    reservoir(picture, scene, step)
    bottom, picture.top, picture.left = picture.top, top, left + 345
    messages(picture, scene, step, {}, WIDTH - 345)
    picture.left, picture.top = left, max(bottom, picture.top)


def _stacked(step: Step) -> list[float]:
    """The top of each kind's layer. The last is the step's size, whatever its blocks add up to."""
    return [edge * step.tokens / max(1, sum(step.levels)) for edge in accumulate(step.levels)]


def _basis(step: Step) -> str:
    return "recorded" if step.recorded else "estimated"
