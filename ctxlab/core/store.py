"""The saved format: a header line, then one JSON line per event (docs/saving.md)."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from ctxlab.core.errors import CtxlabError, TranscriptError
from ctxlab.core.events import Configured, Event, Logged
from ctxlab.core.trace import About, Skipped, Trace

VERSION = 1


class Header(Struct):
    ctxlab_format: int
    about: About = About()


def is_saved(first_line: bytes) -> bool:
    return b'"ctxlab_format"' in first_line[:40]


def save(trace: Trace, path: str | Path) -> None:
    """Write the whole trace. A kill or a full disk leaves the file as it was."""
    path = Path(path).expanduser()
    try:
        if path.exists() and path.stat().st_size and not _is_ours(path):
            raise CtxlabError(f"{path} is not a saved ctxlab session, so it was not overwritten.")
        with tempfile.TemporaryDirectory(prefix=".ctxlab-", dir=path.parent) as folder:
            draft = Path(folder, path.name)
            draft.touch(mode=0o600)  # conversations hold secrets
            with draft.open("wb") as file:
                file.write(_lines([Header(VERSION, trace.about), *trace.events]))
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise CtxlabError(f"Could not save to {path}: {error.strerror}.") from error


def read_trace(path: str | Path) -> Trace:
    path = Path(path).expanduser()
    try:
        first, *lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").split(b"\n")
    except OSError as error:
        raise TranscriptError(f"Could not read {path}: {error.strerror}.") from error
    about = _header(first, path).about
    decoder = msgspec.json.Decoder(Logged)
    events: list[Event] = []
    for number, line in enumerate(lines, start=2):
        try:
            events += [decoder.decode(line)] if line.strip() else []
        except (ValueError, RecursionError) as error:
            if any(later.strip() for later in lines[number - 1 :]):
                # Each event builds on those before it, so going on would give a wrong context.
                raise TranscriptError(f"Line {number} of {path} is damaged: {error}.") from error
            torn = Skipped(number, "the last event was not written in full")
            about = replace(about, skipped=(*about.skipped, torn))
    if not events or not isinstance(events[0], Configured):
        raise TranscriptError(f"{path} is damaged: it does not start with a session's settings.")
    return Trace(events, about)


class Journal:
    """Keeps a saved file up with a growing log. A kill loses at most the event being written."""

    def __init__(self, trace: Trace, path: str | Path) -> None:
        self.path = Path(path).expanduser().absolute()
        save(trace, self.path)
        self.written, self.size, self.torn = len(trace.events), self.path.stat().st_size, False

    @classmethod
    def new(cls, trace: Trace, path: str | Path) -> "Journal":
        """A program that is run twice must not replace the first run's file."""
        if Path(path).expanduser().exists():
            raise CtxlabError(
                f"{path} exists: go on with Session.open(path) and save(path, keep_saving=True), "
                "or choose another name."
            )
        return cls(trace, path)

    def catch_up(self, events: Sequence[Event]) -> None:
        data = _lines(events[self.written :])
        try:
            with self.path.open("r+b") as file:
                if file.seek(0, os.SEEK_END) != self.size and not self.torn:
                    raise CtxlabError(
                        f"Something else has written to {self.path}; the session is whole in "
                        "memory, so give it another file with save(path, keep_saving=True)."
                    )
                self.torn = True  # until this write is known to be whole
                file.seek(self.size)
                file.write(data)
        except OSError as error:
            raise CtxlabError(
                f"Could not save to {self.path}: {error.strerror}; the session is whole in "
                "memory, and the next write will catch up."
            ) from error
        self.written, self.size, self.torn = len(events), self.size + len(data), False


def _lines(values: Iterable[Struct]) -> bytes:
    return msgspec.json.Encoder().encode_lines(values)


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return is_saved(file.read(100))


def _header(line: bytes, path: Path) -> Header:
    try:
        version = msgspec.json.decode(line)["ctxlab_format"]
        if version != VERSION:
            raise TranscriptError(
                f"{path} has format {version!r}, and this ctxlab reads {VERSION}; upgrade ctxlab."
            )
        return msgspec.json.decode(line, type=Header)
    except (ValueError, LookupError, TypeError, RecursionError) as error:
        raise TranscriptError(f"{path} is not a saved ctxlab session.") from error
