"""Tells a file's format from its content, never from its name, and hands it to that reader."""

import os
import re
from collections.abc import Iterable
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import Any, cast

import msgspec
from msgspec import Struct

from ctxlab.core.errors import TranscriptError
from ctxlab.core.trace import Trace
from ctxlab.transcripts.claude.records import BOOKKEEPING, MESSAGE_TYPES
from ctxlab.transcripts.files import Source, as_text

LINES_TO_LOOK_AT = 50  # a file may begin with a torn line, or with records of a new type
_ARRAY = re.compile(r"\s*\[\s*(\{|$)")


class _Glimpse(Struct):
    type: str
    payload: msgspec.Raw = msgspec.Raw()
    role: Any = None


def load(path: str | os.PathLike[str]) -> Trace:
    """Read a Claude Code transcript, a Codex rollout, messages as JSON, or a saved ctxlab session.

    Records that cannot be read are listed in `trace.skipped`. Raises `TranscriptError` if the
    file holds no conversation at all.
    """
    if not isinstance(path, (str, os.PathLike)):
        raise TranscriptError(f"load takes the path of a file, not a {type(path).__name__}.")
    try:
        return _read(Source(Path(os.path.expanduser(path))))  # noqa: PTH111 (Path's can raise)
    except OSError as error:
        raise TranscriptError(f"{os.fspath(path)} cannot be read: {error.strerror}.") from error


def _read(source: Source) -> Trace:
    opening = as_text(next(source.lines(), "")[:100])
    lines = () if _ARRAY.match(opening) else islice(source.lines(), LINES_TO_LOOK_AT)
    if name := _first(map(_format_of_line, lines)):
        reader = _reader(name)
        return cast(Trace, reader.read(source, source.records(reader.Record)))
    from ctxlab.core import store

    if store.is_saved(opening.encode()):
        return store.read_trace(source.path)
    values = source.document()
    if not values:
        raise TranscriptError(f"{source.path} is empty.")
    # Records that an editor spread over several lines, or that `jq -s` gathered into an array.
    records = list(enumerate(values[0][1], 1)) if isinstance(values[0][1], list) else values
    objects = (value for _, value in records[:LINES_TO_LOOK_AT] if isinstance(value, dict))
    if name := _first(_format(o.get("type"), "payload" in o, "role" in o) for o in objects):
        reader = _reader(name)
        return cast(Trace, reader.read(source, source.typed(records, reader.Record)))
    return cast(Trace, _reader("chat").read(source, values))


def _first(names: Iterable[str]) -> str:
    return next(filter(None, names), "")


def _reader(name: str) -> Any:
    return import_module(f"ctxlab.transcripts.{name}")  # only the one needed, to start quickly


def _format_of_line(line: bytes | str) -> str:
    try:
        glimpse = msgspec.json.decode(line, type=_Glimpse)
    except (ValueError, msgspec.DecodeError, RecursionError):
        return ""
    return _format(glimpse.type, bool(glimpse.payload), glimpse.role is not None)


def _format(record_type: object, has_payload: bool, has_role: bool) -> str:
    if has_role or not isinstance(record_type, str):
        return ""
    if record_type in MESSAGE_TYPES or record_type in BOOKKEEPING:
        return "claude"
    return "codex" if has_payload else ""
