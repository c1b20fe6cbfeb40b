"""The cost of each week, as a plotly figure. Each piece of a column is one session."""

from functools import partial

from ctxlab.analysis.history.totals import Sessions
from ctxlab.charts.figure import Figure, inert, new_figure
from ctxlab.charts.svg_weeks import COLORS, weeks_picture
from ctxlab.present.weeks import COMPACTED, TITLE, WHOLE, week_chart

EDGE = {"color": "rgba(255,255,255,0.6)", "width": 0.5}


def weeks(history: Sessions) -> Figure:
    """Draw what `ctxlab.history` returns. A piece's `customdata` is the index of its session."""
    chart = week_chart(history)
    figure = new_figure(TITLE, "", 300, partial(weeks_picture, chart))
    for name, compacted in ((WHOLE, False), (COMPACTED, True)):
        pieces = [piece for piece in chart.pieces if piece.compacted == compacted]
        figure.add_bar(
            name=name,
            x=[piece.week for piece in pieces],
            y=[piece.dollars for piece in pieces],
            base=[piece.bottom for piece in pieces],
            customdata=[piece.session for piece in pieces],
            hovertext=[inert(piece.text) for piece in pieces],
            hoverinfo="text",
            marker={"color": COLORS[compacted], "line": EDGE},
        )
    figure.update_layout(
        autosize=True,
        showlegend=True,  # also for a single colour
        margin={"t": 56},
        barmode="overlay",
        hovermode="closest",
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 1, "yanchor": "bottom"},
        xaxis={
            "type": "category",
            "categoryarray": chart.weeks,
            "range": [-0.5, max(4, len(chart.weeks)) - 0.5],
            "nticks": 8,
            "automargin": True,  # plotly tilts the dates where they would touch
            "title": {"text": "Week, from Monday"},
        },
        yaxis={"tickprefix": "$"},
    )
    return figure
