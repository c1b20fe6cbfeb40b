"""Tells a file's format from its content, never from its name, and hands it to that reader."""

import os
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ctxlab.core.errors import TranscriptError
from ctxlab.core.store import is_saved, read_trace
from ctxlab.core.trace import Trace
from ctxlab.transcripts import claude
from ctxlab.transcripts.claude.records import BOOKKEEPING, MESSAGE_TYPES, Record
from ctxlab.transcripts.files import Source, as_text

LINES_TO_LOOK_AT = 50  # a file may begin with a torn line, or with records of a new type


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
    if is_saved(as_text(next(source.lines(), ""))[:100].encode()):
        return read_trace(source.path)
    name = next(filter(None, map(_format_of_line, islice(source.lines(), LINES_TO_LOOK_AT))), "")
    if name == "claude":  # the others are imported only when needed, to start quickly
        return claude.read(source, source.records(Record))
    from ctxlab.transcripts import chat, codex

    if name == "codex":
        return codex.read(source, source.records(codex.Record))
    values = source.document()
    if not values:
        raise TranscriptError(f"{source.path} is empty.")
    # Records that an editor spread over several lines, or that `jq -s` gathered into an array.
    records = list(enumerate(values[0][1], 1)) if isinstance(values[0][1], list) else values
    first = (value for _, value in records[:LINES_TO_LOOK_AT] if isinstance(value, dict))
    name = next(
        filter(None, (_format(v.get("type"), "payload" in v, "role" in v) for v in first)), ""
    )
    if name == "claude":
        return claude.read(source, source.typed(records, Record))
    if name == "codex":
        return codex.read(source, source.typed(records, codex.Record))
    return chat.read(source, values)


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
