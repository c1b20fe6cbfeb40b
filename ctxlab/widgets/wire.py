"""What every ctxlab widget shares: its code, its answers to the page, and its end."""

from collections.abc import Sequence
from typing import Any

import anywidget
import ipywidgets
import msgspec
import traitlets
from IPython.core.getipython import get_ipython

from ctxlab.core.errors import CtxlabError
from ctxlab.widgets import bundle

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"

# For each cell: the request that last ran it, and the widgets which that run made.
_made_by: dict[str, tuple[str, list["Wired"]]] = {}


class Wired(anywidget.AnyWidget):
    _esm = bundle.LOADER
    _css = bundle.style()
    _code = traitlets.Unicode(bundle.script()).tag(sync=True)

    tab = traitlets.Unicode().tag(sync=True)  # the drawing, by its name in static/
    tabs = traitlets.List(traitlets.Unicode()).tag(sync=True)
    hide_text = traitlets.Bool(False).tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.on_msg(self._reply)
        _close_earlier_runs(self)

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        live = {"version_major": 2, "version_minor": 0, "model_id": self._displayed().model_id}
        return {**self._still(), WIDGET_VIEW: live}, {}

    def _displayed(self) -> ipywidgets.Widget:
        return self

    def _still(self) -> dict[str, str]:
        """What a saved notebook shows."""
        raise NotImplementedError

    def _answer(self, part: str, argument: Any, with_text: bool, data: Sequence[bytes]) -> Any:
        raise NotImplementedError

    def _reply(self, _widget: object, asked: dict[str, Any], data: Sequence[bytes]) -> None:
        """Text travels this way and never in a trait, since traits can be saved in a notebook."""
        if "part" not in asked:
            return
        answer: Any = {"error": "Python could not work this out. Jupyter's log console says why."}
        try:
            answer = self._answer(asked["part"], asked["argument"], asked["with_text"], data)
        except CtxlabError as error:
            answer = {"error": str(error)}
        finally:
            self.send({"id": asked["id"], "answer": to_json(answer)})

    def close(self) -> None:
        if self.comm is not None:
            self._code, self.tabs, self.hide_text = "", [], True
            self.layout.close()
        super().close()


def to_json(value: Any) -> str:
    """One string, because ipywidgets would walk a nested value in Python, item by item."""
    return msgspec.json.encode(value).decode()


def close_tree(widget: ipywidgets.Widget) -> None:
    """Closing an ipywidgets box leaves its children open, and their layouts and styles too."""
    for child in getattr(widget, "children", ()):
        if not isinstance(child, Wired):
            close_tree(child)
    for name in ("layout", "style"):
        if hasattr(widget, name):
            getattr(widget, name).close()
    widget.close()


def _close_earlier_runs(widget: Wired) -> None:
    """ipywidgets keeps a widget until it is closed, so a cell that is run again would leak."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    if cell := request.get("metadata", {}).get("cellId"):
        run = request["header"]["msg_id"]
        earlier_run, made = _made_by.get(cell, (run, []))
        if earlier_run != run:
            while made:
                made.pop().close()
        _made_by[cell] = (run, [*made, widget])
