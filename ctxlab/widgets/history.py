"""Many sessions in a notebook: a chart of the weeks and some tables. A click opens a Lab below."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import ipywidgets
import plotly.graph_objects as go
import traitlets

from ctxlab.analysis.history import ORDERS, sorted_by
from ctxlab.analysis.history.totals import Sessions
from ctxlab.charts.svg import as_output
from ctxlab.charts.svg_weeks import weeks_picture
from ctxlab.charts.weeks_figure import weeks
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json
from ctxlab.present.history import LIST_PRICES, ROWS, Tables, headline
from ctxlab.present.sections import Section
from ctxlab.present.weeks import week_chart
from ctxlab.transcripts import load
from ctxlab.widgets.lab import Lab
from ctxlab.widgets.lifetime import keep_open
from ctxlab.widgets.wire import Wired, close_tree


class HistoryView(Wired):
    """Shows what `ctxlab.history` returns.

    `chosen` is the index of the open session in `history.sessions`, and `lab` is its Lab.
    """

    chosen = traitlets.Int(None, allow_none=True).tag(sync=True)

    def __init__(self, history: Sessions, **traits: Any) -> None:
        self.history = history
        self.lab: Lab | None = None
        self._problem = ""  # why the chosen session did not open
        super().__init__(tab="history", **traits)
        self.chart = go.FigureWidget(weeks(history))
        self.chart._config = {"responsive": True, "displayModeBar": False}
        for bars in self.chart.data:
            bars.on_click(self._on_click)
        self._top = (self.chart, self) if history.total.dollars else (self,)
        self._box = ipywidgets.VBox(self._top)

    def _on_click(self, bars: go.Bar, points: Any, _keys: object) -> None:
        for point in points.point_inds:  # plotly calls this for the bars that were missed too
            self.chosen = int(bars.customdata[point])

    @traitlets.observe("chosen")
    def _open_chosen(self, _change: object) -> None:
        old, self.lab, self._problem = self.lab, None, ""
        if self.chosen is not None:
            try:
                self.lab = Lab(load(self.history.sessions[self.chosen]), hide_text=self.hide_text)
                keep_open(self.lab)
            except CtxlabError as error:
                self._problem = str(error)
        self._box.children = (*self._top, self.lab._displayed()) if self.lab else self._top
        if old:
            old.close()

    def _answer(self, part: str, argument: Any, with_text: bool, data: Sequence[bytes]) -> Json:
        tables = Tables(self.history, with_text)
        if part == "opened":
            return {"text": self._opened(tables)}
        order = argument["order"] or self.history.order
        start = argument["page"] * ROWS
        rows = sorted_by(self.history.sessions, order)
        sessions = tables.sessions(rows[start : start + ROWS], order)
        pages: dict[str, list[Section]] = {
            "Answers": [*tables.answers()],
            "Sessions": [sessions],
            "Causes": [*tables.causes()],
            "Totals": [*Tables(self.history, with_text, limit=None).totals()],
            "Notes": [*tables.gaps()],
        }
        has_losses = any(row.lost for row in rows)
        return {
            "headline": headline(self.history),
            "note": f"Dollars are {LIST_PRICES}. Click a session here or above to open it.",
            "pages": {name: sections for name, sections in pages.items() if sections},
            "orders": [name for name in ORDERS if has_losses or name != "losses"],
            "order": order,
            "more": len(rows) > start + ROWS,
        }

    def _opened(self, tables: Tables) -> str:
        if self._problem:
            return self._problem if tables.with_text else "That session could not be opened."
        if self.chosen is None:
            return ""
        return f"Session {tables.name(self.history.sessions[self.chosen])} is open below."

    def _displayed(self) -> ipywidgets.Widget:
        return self._box

    def _still(self) -> dict[str, str]:
        return as_output(partial(weeks_picture, week_chart(self.history)), repr(self))

    def _empty(self) -> None:
        self.chosen = None
        self._box.children = ()
        close_tree(self._box)
        self.chart.close()

    def __repr__(self) -> str:
        return f"<History of {headline(self.history)}>"
