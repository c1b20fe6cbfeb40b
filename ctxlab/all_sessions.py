"""`ctxlab.history`: the figures of analysis/history, joined to the ways of showing them.

A script that only wants the figures never loads Jupyter or plotly, so those are imported late.
"""

import os
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec

from ctxlab.analysis.history import read_sessions
from ctxlab.analysis.history.report import as_json
from ctxlab.analysis.history.totals import Sessions
from ctxlab.core.frozen import Json
from ctxlab.present.history import headline

if TYPE_CHECKING:
    from ctxlab.widgets.history import HistoryView

Options = ParamSpec("Options")


class SessionHistory(Sessions):
    """What `ctxlab.history` returns. As a cell's last line, it shows its view."""

    def view(self, hide_text: bool = False) -> "HistoryView":
        """A chart of the weeks and tables, in which a click opens that session's Lab."""
        from ctxlab.widgets.history import HistoryView

        return HistoryView(self, hide_text=hide_text)

    def write_html(
        self, path: str | os.PathLike[str], with_text: bool = False, overwrite: bool = False
    ) -> None:
        """Write one offline page.

        Args:
            path: Where to write it.
            with_text: Also show titles, and the names of projects, files, commands and servers.
            overwrite: Replace the file even if it is not one of ctxlab's reports.
        """
        from ctxlab.widgets.history_page import write_page

        write_page(self, path, with_text, overwrite)

    def to_dict(self) -> Json:
        """What `ctxlab history --json` prints. It names projects, files and MCP servers."""
        return as_json(self)

    def __repr__(self) -> str:
        return f"<{headline(self)}>"

    def _repr_mimebundle_(self, **kwargs: Any) -> Any:
        return self.view()._repr_mimebundle_(**kwargs)


def _with_views(read: Callable[Options, Sessions]) -> Callable[Options, SessionHistory]:
    """`read`, with its arguments and its help, but giving a result that can show itself."""

    @wraps(read, assigned=["__doc__"])
    def history(*args: Options.args, **kwargs: Options.kwargs) -> SessionHistory:
        return SessionHistory(**vars(read(*args, **kwargs)))

    return history


history = _with_views(read_sessions)
