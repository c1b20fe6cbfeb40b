"""The cost of each week, as a static picture."""

from math import ceil

from ctxlab.charts.palette import BLUE, MUTED, PLUM
from ctxlab.charts.svg import CHAR, WIDTH, Picture
from ctxlab.present.weeks import COMPACTED, TITLE, WHOLE, WeekChart
from ctxlab.text.numbers import dollars

COLORS = {False: BLUE, True: PLUM}  # by whether the session was compacted
AXIS, HEIGHT, WIDEST_COLUMN = 64, 170, 90  # in pixels
FILLED = 0.85  # of a column's width


def weeks_picture(chart: WeekChart, width: int = WIDTH) -> str:
    """The chart of the weeks, as SVG."""
    picture = Picture(TITLE, width)
    picture.heading(TITLE, chart.totals)
    picture.legend([(WHOLE, COLORS[False]), (COMPACTED, COLORS[True])])
    picture.top += 8
    for share in (0, 0.5, 1):
        picture.rule(AXIS, HEIGHT * (1 - share), width - AXIS)
        picture.text(AXIS - 6, HEIGHT * (1 - share) + 4, dollars(chart.top * share), MUTED, True)
    column = min(WIDEST_COLUMN, (width - AXIS - 40) / max(1, len(chart.weeks)))
    lefts = {week: AXIS + at * column for at, week in enumerate(chart.weeks)}
    for piece in chart.pieces:
        height = HEIGHT * piece.dollars / chart.top
        top = HEIGHT * (1 - piece.bottom / chart.top) - height
        gap = min(1, height / 4)
        picture.rect(lefts[piece.week], top, column * FILLED, height - gap, COLORS[piece.compacted])
    for week in chart.weeks[:: ceil(WIDEST_COLUMN / column)]:
        left = lefts[week] + (column * FILLED - len(week) * CHAR) / 2
        picture.text(left, HEIGHT + 16, week, MUTED)
    picture.top += HEIGHT + 18
    return str(picture)
