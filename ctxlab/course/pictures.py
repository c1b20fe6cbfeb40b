"""Two small charts, for numbers that a lesson has just worked out."""

from collections.abc import Callable, Mapping
from itertools import cycle

from ctxlab.charts.palette import DASHES, MUTED, SERIES
from ctxlab.charts.svg import CHAR, Picture, as_output, spread
from ctxlab.course.shown import Shown

ROW, PLOT_HEIGHT = 24, 200  # pixels
TICKS = 8  # at most, along the bottom

Row = Mapping[str, float]
Series = Mapping[str, Mapping[object, float]]


def bars(title: str, rows: Mapping[str, float | Row], note: str = "", full: float = 0) -> Shown:
    """A bar for each row. Rows that are dicts make a column of bars for each key.

    Each column has its own scale, unless `full` is the value of a whole bar.
    """
    table = {name: row if isinstance(row, Mapping) else {"": row} for name, row in rows.items()}
    return _shown(title, note, table, lambda picture: _draw_bars(picture, table, full))


def lines(title: str, series: Series, note: str = "", bottom: float = 0) -> Shown:
    """A line for each series of {x: y}. The x values stand evenly spaced, in the order given."""
    spans = {
        name: {"from": min(ys.values()), "to": max(ys.values())} for name, ys in series.items()
    }
    return _shown(title, note, spans, lambda picture: _draw_lines(picture, series, bottom))


def _draw_bars(picture: Picture, table: Mapping[str, Row], full: float) -> None:
    columns = list(dict.fromkeys(column for row in table.values() for column in row))
    left = min(picture.width * 0.6, CHAR * max((len(str(name)) for name in table), default=0) + 22)
    across = 1 if picture.is_narrow else len(columns)  # how many columns stand side by side
    width = (picture.width - left) / max(1, across)
    top = ROW * any(columns)
    for at, (column, color) in enumerate(zip(columns, cycle(SERIES))):
        if at % across == 0:
            picture.top += (top + len(table) * ROW) * (at > 0)
            for index, name in enumerate(table):
                picture.text(0, top + index * ROW + 13, str(name))
        x, values = left + at % across * width, [row.get(column) for row in table.values()]
        largest = max(full, *(value or 0 for value in values)) or 1
        room = width - CHAR * max(len(_number(value)) for value in values) - 20
        picture.text(0 if picture.is_narrow else x, 13, column, color, bold=True)
        for index, value in enumerate(values):
            y, length = top + index * ROW, room * (value or 0) / largest
            picture.rect(x, y + 1, length, 16, color)
            picture.text(x + max(0, length) + 5, y + 13, _number(value))
    picture.top += top + len(table) * ROW - 6


def _draw_lines(picture: Picture, series: Series, bottom: float) -> None:
    xs = {x: at for at, x in enumerate(dict.fromkeys(x for ys in series.values() for x in ys))}
    span = _round_up(max((y - bottom for ys in series.values() for y in ys.values()), default=0))
    if picture.is_narrow:  # the names have no room beside the lines
        picture.legend(list(zip(series, cycle(SERIES))))
    names = 0 if picture.is_narrow else CHAR * max(map(len, series), default=0)
    left, right = 56, picture.width - names - 16
    step = (right - left) / max(1, len(xs) - 1)

    def height(y: float) -> float:
        return 6 + PLOT_HEIGHT * (1 - (y - bottom) / span)

    for y in (bottom, bottom + span / 2, bottom + span):
        picture.rule(left, height(y), right - left)
        picture.text(left - 8, height(y) + 4, f"{y:,.10g}", MUTED, end=True)
    for x in list(xs)[:: -(-len(xs) // TICKS) or 1]:
        picture.text(left + xs[x] * step - CHAR * len(str(x)) / 2, PLOT_HEIGHT + 24, str(x), MUTED)
    ends = []
    for (name, ys), color, dash in zip(series.items(), cycle(SERIES), cycle(DASHES)):
        path = "L".join(f"{left + xs[x] * step:.1f} {height(y):.1f}" for x, y in ys.items())
        picture.path(f"M{path}", stroke=color, stroke_width=2.2, stroke_dasharray=dash)
        ends += [(height(y), name, color) for y in list(ys.values())[-1:] if names]
    ends.sort()
    places = spread([end[0] for end in ends], 15, PLOT_HEIGHT)
    for y, (_, name, color) in zip(places, ends, strict=True):
        picture.text(right + 8, y + 4, name, color, bold=True)
    picture.top += PLOT_HEIGHT + 26


def _shown(
    title: str, note: str, table: Mapping[str, Row], draw: Callable[[Picture], None]
) -> Shown:
    """The text form has the numbers too: it is what nbval's report and a screen reader get."""

    def drawing(width: int) -> str:
        picture = Picture(title, width)
        picture.heading(title, note)
        draw(picture)
        return str(picture)

    rows = (
        f"{name}: " + "; ".join(f"{key} {_number(value)}".strip() for key, value in row.items())
        for name, row in table.items()
    )
    return Shown(as_output(drawing, "\n".join([title, *rows])))


def _number(value: float | None) -> str:
    if value is None:
        return "–"
    return f"{value:,.0f}" if isinstance(value, int) or abs(value) >= 100 else f"{value:#.3g}"


def _round_up(value: float) -> float:
    """The top of an axis: a round number, whose half is round too."""
    steps = (step * 10.0**power for power in range(-3, 13) for step in (1, 1.5, 2, 3, 4, 6, 8))
    return next((step for step in steps if step >= value), value)
