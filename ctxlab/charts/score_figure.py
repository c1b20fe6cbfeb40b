"""Summarisers side by side: a bar for each measure, and a dot for each session's score.

A summariser that failed gets its name and no bar. Sessions are numbered, never named.
"""

from functools import partial

from ctxlab.analysis.score import Scores, Standing
from ctxlab.analysis.score.measures import MEASURES
from ctxlab.charts.figure import Figure, faded, inert, new_figure
from ctxlab.charts.palette import MUTED, SERIES
from ctxlab.charts.svg import Picture
from ctxlab.core.errors import CtxlabError
from ctxlab.text.display import one_line

TITLE = "What the summaries kept"
BARS, BETWEEN, ROW, MARGINS = 240, 80, 44, 150  # pixels
NAME_WIDTH = 270  # of the static picture's first column
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>ctxlab report</title>
<style>th, td {{ padding: .1em .6em }}</style>
<body style="max-width:960px;margin:2vw auto;font-family:system-ui,sans-serif">
{chart}
{tables}
"""


def score(scores: Scores) -> Figure:
    """Draw what `ctxlab.score` found."""
    if not isinstance(scores, Scores):
        raise CtxlabError("This chart takes what ctxlab.score(folder) returns.")
    rows = ROW * len(scores.standings)
    height = BARS + BETWEEN + rows
    figure = new_figure(TITLE, _subtitle(scores), height + MARGINS, partial(_picture, scores))
    for row, standing in enumerate(scores.standings):
        if not standing.failures:
            _add_standing(figure, standing, row)
    shares = {"tickformat": ".0%", "dtick": 0.25}
    figure.update_layout(
        showlegend=False,  # the names beside the dots have the bars' colours
        xaxis={"anchor": "y", "showgrid": False},
        yaxis={**shares, "domain": [1 - BARS / height, 1], "range": [0, 1.12]},
        xaxis2={
            **shares,
            "anchor": "y2",
            "range": [-0.02, 1.02],
            "title": f"The {scores.headline}, with a dot for each session",
        },
        yaxis2={
            "anchor": "x2",
            "domain": [0, rows / height],
            "range": [len(scores.standings) - 0.5, -0.5],
            "tickvals": list(range(len(scores.standings))),
            "ticktext": [
                f'{inert(_title(standing))} <span style="color:{_color(row)}">■</span>'
                for row, standing in enumerate(scores.standings)
            ],
            "showgrid": False,
            "zeroline": False,
        },
    )
    return figure


def page(scores: Scores) -> bytes:
    """The chart and the tables as one page, which needs no network and quotes no session."""
    chart = score(scores).to_html(full_html=False, config={"displaylogo": False})
    return PAGE.format(chart=chart, tables=scores.show()._repr_html_()).encode()


def _add_standing(figure: Figure, standing: Standing, row: int) -> None:
    color, name = _color(row), inert(_title(standing))
    figure.add_bar(
        name=name,
        x=[f"{MEASURES[key][0]} ({share.of:,})" for key, share in standing.shares.items()],
        y=[share.value for share in standing.shares.values()],
        customdata=[list(share) for share in standing.shares.values()],
        texttemplate="%{y:.0%}",
        textposition="outside",
        hovertemplate="%{customdata[0]:,} of %{customdata[1]:,}",
        marker_color=color,
    )
    sessions = list(standing.by_session.values())
    figure.add_box(
        name=name,
        x=sessions,
        y0=row,
        xaxis="x2",
        yaxis="y2",
        orientation="h",
        width=0.6,
        boxpoints="all",
        pointpos=0,
        jitter=0.8,
        hoveron="points",
        text=[f"Session {number}" for number in range(1, len(sessions) + 1)],
        hovertemplate="%{text}: %{x:.0%}",
        fillcolor=faded(color, 0.15),
        line={"color": color, "width": 1},
        marker={"color": color, "size": 6},
    )


def _picture(scores: Scores, width: int) -> str:
    """Each summariser's score, for pages that run no JavaScript."""
    picture = Picture(TITLE, width)
    left = 0 if picture.is_narrow else NAME_WIDTH
    picture.heading(f"The {scores.headline}", _subtitle(scores))
    for row, standing in enumerate(scores.standings):
        picture.text(0, 14, _title(standing))
        if standing.score is not None:
            picture.top += 18 * picture.is_narrow  # there the bar goes under its name
            length = standing.score * (width - left - 40)
            picture.rect(left, 3, length, 14, _color(row))
            picture.text(left + length + 6, 14, f"{standing.score:.0%}", MUTED)
        picture.top += 24
    return str(picture)


def _subtitle(scores: Scores) -> str:
    exact = "Names and prompts" if scores.is_labelled else "These measures"
    return f"{scores.scope}. {exact} count exact words, which favours quoting."


def _title(standing: Standing) -> str:
    return standing.title.replace(standing.name, one_line(standing.name, 40), 1)


def _color(row: int) -> str:
    return SERIES[row % len(SERIES)]
