"""Choose one of your own sessions, the sample, or a file to upload, and open it in a Lab."""

import os
import re
import tempfile
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import Any

import ipywidgets
import traitlets
from rich import filesize

from ctxlab.charts import svg_views
from ctxlab.charts.svg import as_output
from ctxlab.core.errors import CtxlabError, TranscriptError
from ctxlab.core.frozen import Json, well_formed
from ctxlab.core.paths import user_path
from ctxlab.core.trace import Trace
from ctxlab.transcripts import SessionFile, list_sessions, load, sample
from ctxlab.transcripts.files import MAX_FILE_BYTES
from ctxlab.widgets.lab import Lab
from ctxlab.widgets.lifetime import keep_open
from ctxlab.widgets.wire import Wired, close_tree

PAGE = 8
ON_BINDER = (
    "The file goes to this Binder server, a public machine that other people run. Transcripts can "
    "hold secrets: upload only what you could share, or install ctxlab on your own computer."
)
ELSEWHERE = (
    "The file goes to a temporary folder on the machine that runs this notebook's Python, and "
    "nowhere else. It is deleted when the kernel is shut down."
)


class Picker(Wired):
    """After a choice, `trace` is the session and `lab` is its dashboard."""

    def __init__(self, folder: str | os.PathLike[str] | None = None) -> None:
        if folder is not None and not user_path(folder).is_dir():
            raise CtxlabError(f"{folder} is not a folder. To open one file, use ctxlab.load.")
        self._folder = folder
        self._uploads: tempfile.TemporaryDirectory[str] | None = None
        self.lab: Lab | None = None
        super().__init__(tab="picker")
        self._box = ipywidgets.VBox([self])

    @cached_property
    def sessions(self) -> list[SessionFile]:
        return list_sessions(self._folder)

    @property
    def trace(self) -> Trace:
        if self.lab is None:
            raise CtxlabError("No session is open yet: click one in the list first.")
        return self.lab.original

    def _empty(self) -> None:
        close_tree(self._box)
        if self.lab:
            self.lab.close()
        self.lab = None

    def __repr__(self) -> str:
        return "<Picker of your sessions>"

    def _displayed(self) -> ipywidgets.Widget:
        return self._box

    def _still(self) -> dict[str, str]:
        text = "Run this cell to choose one of your own sessions, or the sample."
        return as_output(partial(svg_views.sentence, text), repr(self))

    def _answer(self, part: str, argument: Any, with_text: bool, data: Sequence[bytes]) -> Json:
        if part == "sessions":
            return self._page(argument["query"].casefold(), argument["page"], with_text)
        if part == "upload":
            return self._receive(data[0], **argument)
        return self._open(sample() if argument is None else load(self.sessions[argument]))

    def _page(self, query: str, page: int, with_text: bool) -> Json:
        """One page of the list. Only the files up to it are read, however many there are."""
        matching = (
            (index, each)
            for index, each in enumerate(self.sessions)
            if each.has_messages
            and (not query or query in f"{each.project}\n{each.title}".casefold())
        )
        found = list(islice(matching, page * PAGE, (page + 1) * PAGE + 1))
        on_binder = any(name.startswith("BINDER_") for name in os.environ)
        return {
            "rows": [_row(index, each, with_text) for index, each in found[:PAGE]],
            "more": len(found) > PAGE,
            "total": len(self.sessions),
            "destination": ON_BINDER if on_binder else ELSEWHERE,
        }

    def _receive(self, piece: bytes, name: str, size: int, offset: int) -> Json:
        """Take one piece of an upload (Jupyter limits a message's size). The last opens it."""
        if size > MAX_FILE_BYTES:
            raise TranscriptError(f"The file is over the limit of {MAX_FILE_BYTES:,} bytes.")
        if not offset or self._uploads is None:
            self._uploads = tempfile.TemporaryDirectory(
                prefix="ctxlab-", ignore_cleanup_errors=True
            )
        path = Path(self._uploads.name, "upload-" + re.sub(r"[^\w.-]", "_", name)[-60:])
        with path.open("ab") as file:
            file.write(piece)
        if offset + len(piece) < size:
            return {}
        try:
            return self._open(load(path))
        except CtxlabError as error:  # the user knows the file by its own name
            raise TranscriptError(
                str(error).replace(str(path), name).replace(path.name, name)
            ) from error

    def _open(self, trace: Trace) -> Json:
        old, self.lab = self.lab, Lab(trace, hide_text=self.hide_text)
        keep_open(self.lab)
        self.lab._output = self._box.model_id
        self.lab.observe(self._share_hiding, "hide_text")
        self._box.children = (self, self.lab._displayed())
        if old:
            old.close()
        return {}

    @traitlets.observe("hide_text")
    def _share_hiding(self, change: Any) -> None:
        """The list and its Lab hide their text together."""
        for widget in filter(None, (self, self.lab)):
            widget.hide_text = change.new


def _row(index: int, session: SessionFile, with_text: bool) -> Json:
    project = re.split(r"[\\/]", session.project.rstrip("\\/"))[-1]
    return {
        "index": index,
        "project": well_formed(project) if with_text else "",
        "title": well_formed(session.title) if with_text else "",
        "date": f"{datetime.fromtimestamp(session.modified):%Y-%m-%d %H:%M}",
        "size": filesize.decimal(session.size),
        "compactions": session.compactions,
    }


def pick(folder: str | os.PathLike[str] | None = None) -> Picker:
    """List Claude Code's sessions, or those in `folder`, and open the one that is clicked."""
    return Picker(folder)
