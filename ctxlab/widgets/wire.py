"""What every ctxlab widget shares: its code, its answers to the page, and its end."""

from collections.abc import Sequence
from typing import Any

import anywidget
import ipywidgets
import msgspec
import traitlets

from ctxlab.core.errors import CtxlabError
from ctxlab.core.progress import drawn_by
from ctxlab.widgets import bundle
from ctxlab.widgets.lifetime import close_when_replaced

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
CLOSED = "This view was closed, as happens when the code that made it runs again; make a new one."


class Wired(anywidget.AnyWidget):
    """A widget that is drawn by the code in static/, and answers that code's questions."""

    _esm = bundle.LOADER
    _css = bundle.style()
    _code = traitlets.Unicode(bundle.script()).tag(sync=True)

    tab = traitlets.Unicode().tag(sync=True)  # the drawing, by its name in static/
    tabs = traitlets.List(traitlets.Unicode()).tag(sync=True)
    hide_text = traitlets.Bool(False).tag(sync=True)

    def __init__(self, **traits: Any) -> None:
        super().__init__(**traits)
        self.on_msg(self._reply)
        self._shares_layout = self.layout is traits.get("layout")
        close_when_replaced(self)

    @property
    def model_id(self) -> str:
        """The widget's id, also after it is closed.

        ipywidgets raises then. A box that still held this widget would keep every widget of the
        notebook from coming back after the page is reloaded.
        """
        return str(self.comm.comm_id if self.comm else self._model_id)

    @property
    def closed(self) -> bool:
        return getattr(self, "comm", None) is None  # also if it was refused before it opened

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        if self.closed:
            return {"text/plain": CLOSED}, {}
        _, metadata = super()._repr_mimebundle_(**kwargs) or ({}, {})  # Colab needs it
        return {**self._still(), WIDGET_VIEW: self._displayed().get_view_spec()}, metadata

    def _displayed(self) -> ipywidgets.Widget:
        """What a cell shows: this widget, or a box around it."""
        return self

    def _still(self) -> dict[str, str]:
        """What a saved notebook shows."""
        raise NotImplementedError

    def _answer(self, part: str, argument: Any, with_text: bool, data: Sequence[bytes]) -> Any:
        raise NotImplementedError

    def _reply(self, _widget: object, asked: dict[str, Any], data: Sequence[bytes]) -> None:
        """Answer a question of the page's. Text travels this way, since traits can be saved."""
        if "part" not in asked:
            return
        answer: Any = {"error": "Python could not work this out. Jupyter's log console says why."}
        try:
            with drawn_by(lambda label, share: self.send({"progress": f"{label}: {share:.0%}"})):
                answer = self._answer(asked["part"], asked["argument"], asked["with_text"], data)
        except CtxlabError as error:
            answer = {"error": str(error)}
        finally:
            self.send({"id": asked["id"], "answer": to_json(answer)})

    def close(self) -> None:
        if self.closed:
            return
        # IPython's Out keeps a closed widget, and the page its state, so both are emptied.
        self._empty()
        self._code, self.tabs, self.hide_text = "", [], True
        if not self._shares_layout:
            self.layout.close()
        super().close()
        del self._repr_mimebundle_  # ipywidgets has hidden it, but it has something to say

    def _empty(self) -> None:
        """Let go of the trace and of other widgets, just before closing."""
        raise NotImplementedError


def to_json(value: Any) -> str:
    """A value as one string, because ipywidgets would walk a nested one item by item."""
    return msgspec.json.encode(value).decode()


def close_tree(widget: ipywidgets.Widget) -> None:
    """Close a widget with its children, layouts and styles, which ipywidgets leaves open."""
    for child in getattr(widget, "children", ()):
        if not isinstance(child, Wired):
            close_tree(child)
    for name in ("layout", "style"):
        if hasattr(widget, name):
            getattr(widget, name).close()
    widget.close()
