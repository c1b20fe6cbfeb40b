"""Several policies on one chart: the context call by call, then cost, compactions and facts."""

from typing import Any

from ctxlab.analysis import facts
from ctxlab.analysis.advice import Advice
from ctxlab.analysis.compare import Comparison, Outcome, compare
from ctxlab.charts import svg_views
from ctxlab.charts.figure import INK, Figure, dash_of, inert, new_figure
from ctxlab.charts.palette import STATES, line_style
from ctxlab.core.trace import Trace
from ctxlab.text.display import one_line
from ctxlab.text.numbers import dollars

CURVES, BETWEEN, ROW, MARGINS = 250, 90, 30, 170  # pixels


def comparison(source: Trace | Comparison | Advice, *args: Any, **options: Any) -> Figure:
    """Draw what `compare` or `advise` found. A trace is first compared, with these arguments."""
    if not isinstance(source, Comparison | Advice):
        source = compare(source, *args, **options)
    compared = source.comparison if isinstance(source, Advice) else source
    outcomes = compared.outcomes
    rows = ROW * len(outcomes)
    height = CURVES + BETWEEN + rows
    figure = new_figure(
        "The same conversation under other settings",
        "Replays are estimates, and their keyless summaries keep more of the user's words.",
        height + MARGINS,
        lambda: svg_views.comparison(compared),
    )
    _add_curves(figure, outcomes)
    _add_bars(figure, outcomes)
    below = [0, rows / height]
    quiet = {"anchor": "y2", "side": "top", "showticklabels": False, "showgrid": False}
    figure.update_layout(
        barmode="stack",
        margin={"b": MARGINS - 76},
        legend={"orientation": "h", "y": -0.02, "traceorder": "normal", "font": {"size": 12}},
        xaxis={"title": "Call", "anchor": "y", "showgrid": False},
        yaxis={
            "title": "Tokens",
            "domain": [1 - CURVES / height, 1],
            "tickformat": "~s",
            "rangemode": "tozero",
        },
        yaxis2={
            "domain": below,
            "anchor": "x2",
            "range": [len(outcomes) - 0.5, -0.5],
            "tickvals": list(range(len(outcomes))),
            "ticktext": [_label(outcome) for outcome in outcomes],
            "showgrid": False,
            "zeroline": False,
        },
        xaxis2={**quiet, "domain": [0, 0.07], "range": [-0.1, 1.1], "zeroline": False},
        xaxis3={
            **quiet,
            "domain": [0.09, 0.38],
            "title": "Cost",
            "range": [0, 1.9 * max(o.cost or 0.01 for o in outcomes)],
        },
        xaxis4={
            **quiet,
            "domain": [0.4, 0.6],
            "title": "Compactions",
            "range": [0, 1.4 * max(o.compactions + 0.5 for o in outcomes)],
        },
        xaxis5={**quiet, "domain": [0.63, 1], "title": "Facts at the end"},
    )
    return figure


def _add_curves(figure: Figure, outcomes: tuple[Outcome, ...]) -> None:
    for row, outcome in enumerate(outcomes):
        color, dash = line_style(row)
        look = {
            "mode": "lines",
            "line": {"color": color, "dash": dash_of(dash)},
            "showlegend": False,
        }
        figure.add_scatter(
            x0=1, y=outcome.sizes, name=_label(outcome), hovertemplate="Call %{x}: %{y:,}", **look
        )
        # A stretch of the same line beside each row's name makes the rows the legend.
        figure.add_scatter(x=[0, 1], y=[row, row], xaxis="x2", yaxis="y2", hoverinfo="skip", **look)


def _add_bars(figure: Figure, outcomes: tuple[Outcome, ...]) -> None:
    look = {"y": list(range(len(outcomes))), "yaxis": "y2", "orientation": "h", "width": 0.62}
    for axis, values, texts in (
        ("x3", [o.cost or 0 for o in outcomes], [inert(dollars(o.cost)) for o in outcomes]),
        ("x4", [o.compactions for o in outcomes], [str(o.compactions) for o in outcomes]),
    ):
        figure.add_bar(
            x=values,
            xaxis=axis,
            text=texts,
            textposition="outside",
            cliponaxis=False,
            constraintext="none",
            marker_color=INK,
            showlegend=False,
            hoverinfo="skip",
            **look,
        )
    for state, pattern in zip(facts.STATES, ("", "", ".", "-", "/", "x"), strict=True):
        swatch = STATES[state]
        counts = [outcome.facts[state] for outcome in outcomes]
        if any(counts):
            figure.add_bar(
                x=counts,
                xaxis="x5",
                name=swatch.label,
                text=[str(count or "") for count in counts],
                textposition="inside",
                textangle=0,
                insidetextanchor="middle",
                showlegend=True,
                marker={
                    "color": swatch.color,
                    "pattern": {"shape": pattern, "fillmode": "overlay", "fgopacity": 0.18},
                },
                hovertemplate="%{x}",
                **look,
            )


def _label(outcome: Outcome) -> str:
    """A run that looks cheap may only have been unable to make its calls."""
    warning = f"<br>(no room for {outcome.blocked:,} calls)" if outcome.blocked else ""
    return inert(one_line(outcome.label, 40)) + warning
