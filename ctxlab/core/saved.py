"""The saved format: a header line, then one JSON line per event (docs/session.md).

A file is only ever replaced by a longer version of its own log, unless the caller says otherwise.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Struct

from ctxlab.core.errors import CtxlabError, TranscriptError
from ctxlab.core.events import Configured, Event, Logged
from ctxlab.core.files import write_file
from ctxlab.core.frozen import freeze
from ctxlab.core.paths import user_path

VERSION = 2
READABLE = (1, 2)  # format 2 only added fields with defaults, so one decoder reads both

Header = TypeVar("Header", bound=Struct)

_encoder = msgspec.json.Encoder()
_decoder = msgspec.json.Decoder(Logged)


def encode(event: Event) -> bytes:
    """An event's line in a file."""
    return _encoder.encode(event) + b"\n"


def decode(line: bytes) -> Event:
    event: Event = _decoder.decode(line)
    return event


def check_storable(event: Event) -> None:
    """Refuse an event that could not be read back from a file, before it enters a log."""
    try:
        decode(encode(event))
    except (TypeError, ValueError, OverflowError, RecursionError) as error:
        kind = type(event).__name__
        raise CtxlabError(
            f"This {kind} could not be saved, so it was not logged: {error}."
        ) from None


def save(path: str | Path, about: Struct, events: Sequence[Event], overwrite: bool) -> list[int]:
    """Write a whole log, and return the size of each line. A failure leaves the old file."""

    def is_earlier_state(old_file: Path) -> bool:
        try:
            _, old, _ = read(old_file, type(about))
        except TranscriptError as error:
            if isinstance(error.__cause__, OSError):
                raise
            return False
        return old == list(events[: len(old)])

    header = {"ctxlab_format": VERSION, "about": freeze(msgspec.to_builtins(about))}
    try:
        lines = [_encoder.encode(header) + b"\n", *map(encode, events)]
    except (TypeError, ValueError, RecursionError) as error:
        raise CtxlabError(f"Could not save to {path}: {error}.") from error
    data = b"".join(lines)
    write_file(path, data, may_replace=is_earlier_state, overwrite=overwrite, private=True)
    return [len(line) for line in lines]


def read(
    path: str | Path, about_type: type[Header], content: bytes | None = None
) -> tuple[Header, list[Event], int]:
    """A file's header, its events, and the line from which its end is torn (0 if it is whole).

    The events of one change are read together or not at all, so a torn file still gives a
    context that the session really had. Give `content` if the file is already read.
    """
    try:
        content = content or user_path(path).read_bytes()
    except OSError as error:
        raise TranscriptError(f"Could not read {path}: {error.strerror}.") from error
    first, *lines = content.removeprefix(b"\xef\xbb\xbf").rstrip().splitlines() or [b""]
    about = _read_header(first, about_type, path)
    events: list[Event] = []
    whole_events, whole_lines = 0, 1
    for number, line in enumerate(lines, start=2):
        if not line.strip():
            continue
        try:
            events.append(decode(line))
        except (ValueError, RecursionError) as error:
            if number <= len(lines):
                # Each event builds on those before it, so going on would give a wrong context.
                raise TranscriptError(f"Line {number} of {path} is damaged: {error}.") from error
        else:
            if not events[-1].more:
                whole_events, whole_lines = len(events), number
    if not whole_events or not isinstance(events[0], Configured):
        raise TranscriptError(f"{path} is damaged: it does not start with a session's settings.")
    return about, events[:whole_events], whole_lines + 1 if whole_lines <= len(lines) else 0


def _read_header(line: bytes, about_type: type[Header], path: str | Path) -> Header:
    try:
        header = msgspec.json.decode(line)
        if (version := header["ctxlab_format"]) not in READABLE:
            raise TranscriptError(
                f"{path} has format {version!r}, and this ctxlab reads up to {VERSION}; "
                "upgrade ctxlab."
            )
        return msgspec.convert(header.get("about", {}), about_type)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise TranscriptError(f"{path} is not a saved ctxlab session.") from error
