"""The timeline: the whole session as a stacked chart, with a column for each chosen step.

The slider's track, the still picture and the plotly figure all paint this one chart. They differ
only in their columns: as many as there are pixels, or one for each call.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby

from msgspec import Struct

from ctxlab.present.marks import SYMBOLS
from ctxlab.present.scene import LimitLine, Scene
from ctxlab.present.sizes import fit, round_values
from ctxlab.text.numbers import counted, short

TITLE = "Tokens in the context, call by call"
ROOM_ABOVE_PEAK = 1.15


class Layer(Struct):
    kind: str
    label: str
    tokens: list[int]  # in each column


class Stretch(Struct):
    """A limit's line, from column `start` up to but not including column `end`."""

    line: LimitLine
    start: int
    end: int


class StackChart(Struct):
    title: str
    summary: str
    columns: list[int]  # the step that each one shows
    layers: list[Layer]  # bottom first; in each column they add up to that step's tokens
    top: int  # the tokens at the top of the chart
    stretches: list[Stretch]
    symbols: dict[str, str]  # the legend of the marks that occur
    token_ticks: list[tuple[int, str]]
    call_ticks: list[tuple[int, str]]  # each with its step


def fullest_of_each(sizes: Sequence[int], columns: int) -> list[int]:
    """Cut `sizes` into at most `columns` equal spans, and give the index of each span's largest.

    A chart that draws these loses no peak.
    """
    count, size = min(len(sizes), columns), len(sizes)
    spans = (range(n * size // count, (n + 1) * size // count) for n in range(count))
    return [max(span, key=sizes.__getitem__) for span in spans]


def timeline_of(scene: Scene, columns: int | None = None) -> StackChart:
    """The chart, in at most `columns` columns. By default it has one for each call."""
    calls = [step for step, now in enumerate(scene.steps) if now.is_call]
    sizes = [now.tokens for now in scene.steps]
    shown = calls if columns is None else fullest_of_each(sizes, columns)
    # Where the blocks' estimates add up to more than the step's size, they are squeezed to fit.
    stacks = [fit(scene.steps[step].levels, sizes[step]) for step in shown]
    by_kind = zip(scene.kinds.items(), zip(*stacks, strict=True), strict=False)
    peak = max((sizes[step] for step in calls), default=0)
    top = _top(scene, peak, max(sizes, default=0))
    is_higher = columns is not None and max(sizes, default=0) > 1.05 * peak > 0
    between = f" (an estimated {short(max(sizes))} between calls)" if is_higher else ""
    used = {mark.symbol for mark in scene.marks}
    return StackChart(
        title=TITLE,
        summary=f"{counted(len(calls), 'call')}, {counted(len(scene.compactions), 'compaction')}, "
        f"at most {peak:,} tokens in a call{between}",
        columns=shown,
        layers=[Layer(kind, label, list(each)) for (kind, label), each in by_kind if any(each)],
        top=top,
        stretches=_stretches(scene, shown, top),
        symbols={symbol: name for symbol, name in SYMBOLS.items() if symbol in used},
        token_ticks=token_ticks(top),
        call_ticks=[(calls[n - 1], f"{n:,}") for n in round_values(len(calls), 8)[1:]],
    )


def token_ticks(top: int) -> list[tuple[int, str]]:
    """Round values for an axis of tokens, each with its label."""
    return [(tokens, short(tokens)) for tokens in round_values(top, 4)]


def _top(scene: Scene, peak: int, fullest: int) -> int:
    """The window, unless the context stays so far under it that nothing could be seen."""
    window = max((lines[0].tokens for _, lines in scene.lines), default=0)
    return max(1, round(fullest * ROOM_ABOVE_PEAK) if fullest < window / 3 else max(window, peak))


def _stretches(scene: Scene, shown: list[int], top: int) -> list[Stretch]:
    """Each line that lies inside the chart, for as long as it stays the same."""
    changes = [next(same) for _, same in groupby(scene.lines, key=lambda change: change[1])]
    starts = [bisect_left(shown, since) for since, _ in changes]
    return [
        Stretch(line, start, end)
        for (_, lines), start, end in zip(changes, starts, [*starts[1:], len(shown)], strict=False)
        for line in lines
        if start < end and 0 < line.tokens < top
    ]
