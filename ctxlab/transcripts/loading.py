"""`load`: tell a file's format from its content, never from its name, and call its reader."""

import os
from importlib import import_module
from typing import Protocol, cast

from ctxlab.core.errors import TranscriptError
from ctxlab.core.frozen import Json
from ctxlab.core.paths import user_path
from ctxlab.core.progress import working
from ctxlab.core.trace import Trace
from ctxlab.transcripts.files import Source

# The modules of formats/. The first to recognise a record reads the file, so "chat", which takes
# any record with a role, is last. Each is imported only when its turn comes, to start quickly.
FORMATS = ("claude.reader", "claude.stream", "saved", "codex", "langchain", "pydantic_ai", "chat")


class Format(Protocol):
    """A module of formats/, whose `__init__.py` says how to add one."""

    def recognises(self, record: Json) -> bool: ...

    def read(self, source: Source) -> Trace: ...


def load(path: str | os.PathLike[str]) -> Trace:
    """Read a transcript of any format that ctxlab knows, or a saved ctxlab session.

    Records that cannot be read are listed in `trace.skipped`. Raises `TranscriptError` if the
    file holds no conversation at all.
    """
    if not isinstance(path, (str, os.PathLike)):
        raise TranscriptError(f"load takes the path of a file, not a {type(path).__name__}.")
    try:
        source = Source(user_path(path))
        with working("Reading the transcript"):
            return format_of(source).read(source)
    except OSError as error:
        raise TranscriptError(f"{os.fspath(path)} cannot be read: {error.strerror}.") from error


def format_of(source: Source) -> Format:
    """The format of a file. Raises `TranscriptError` if it has none that ctxlab reads."""
    for record in source.first_objects():
        for name in FORMATS:
            format_ = cast(Format, import_module(f"ctxlab.transcripts.formats.{name}"))
            if format_.recognises(record):
                return format_
    raise source.no_conversation()
