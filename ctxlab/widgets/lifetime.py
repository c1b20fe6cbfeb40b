"""When a widget is closed. ipywidgets keeps each one for good, so every rerun would leak.

A widget is closed once the code that made it has run again, and the page no longer shows it.
"""

from typing import Any

import ipywidgets
from IPython.core.getipython import get_ipython

CALLBACKS = "callbacks"  # the maker of whatever a control's callback makes, as under `interact`

# For each maker: the request that last ran it, and the widgets which that run made.
_made_by: dict[str, tuple[str, list[ipywidgets.Widget]]] = {}


def close_when_replaced(widget: ipywidgets.Widget) -> None:
    """Note which cell made this widget, and close those that the cell made on its last run."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    is_callback = request.get("msg_type") == "comm_msg"
    maker = CALLBACKS if is_callback else request.get("metadata", {}).get("cellId")
    if not maker:  # not every front end says which cell is running
        return
    widget._view_count = 0  # from now on, the page counts the places that show it
    run = request["header"]["msg_id"]
    earlier_run, made = _made_by.get(maker, (run, []))
    if earlier_run != run:
        while made:
            _close_once_unseen(made.pop())
    _made_by[maker] = (run, [*made, widget])


def keep_open(widget: ipywidgets.Widget) -> None:
    """Leave the closing of this one to its owner."""
    widget._view_count = None


def _close_once_unseen(widget: ipywidgets.Widget) -> None:
    def check(_change: Any = None) -> None:
        if widget._view_count == 0:
            widget.close()

    widget.observe(check, "_view_count")
    check()
