"""`ctxlab.history`: the figures of analysis/history, joined to the ways of showing them.

A script that only wants the figures never loads Jupyter or plotly, so those are imported late.
"""

import os
from concurrent.futures import Executor
from datetime import date
from typing import TYPE_CHECKING, Any

from ctxlab.analysis.history import read_sessions
from ctxlab.analysis.history.report import as_json
from ctxlab.analysis.history.totals import Sessions
from ctxlab.core.frozen import Json
from ctxlab.present.history import headline

if TYPE_CHECKING:
    from ctxlab.widgets.history import HistoryView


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


def history(
    folder: str | os.PathLike[str] | None = None,
    *,
    since: str | date | None = None,
    project: str | None = None,
    sort: str = "cost",
    losses: bool = False,
    advise: bool = False,
    find: str | None = None,
    executor: Executor | None = None,
    progress: bool = True,
) -> SessionHistory:
    """Add up many sessions by cause, week, project and model.

    Args:
        folder: Transcripts of any format, at any depth, or one file. By default, Claude Code's.
        since: Count only calls from a date ("2026-03-31") or a time ago ("7d", "4w"), local time.
        project: Count only one project: its folder's name, its path, or a part of that.
        sort: The order of `sessions`: "cost", "peak", "compactions", "date" or "losses".
        losses: Also find what each session's compactions lost, as `session.lost`.
        advise: Also find at most three habits to change, as `habits`.
        find: Also look for this phrase in every session, as `session.found`.
        executor: Any `concurrent.futures` executor whose workers can import ctxlab and open the
            files. By default, this machine's cores.
        progress: Show a progress bar, in a terminal or a notebook.
    """
    read = read_sessions(
        folder,
        since=since,
        project=project,
        sort=sort,
        losses=losses,
        advise=advise,
        find=find,
        executor=executor,
        progress=progress,
    )
    return SessionHistory(**vars(read))
