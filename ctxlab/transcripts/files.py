"""From a file's bytes to records. What cannot be read is listed, and never stops the rest.

A file is JSON Lines, or a JSON document: one value, several in a row, or an array of records.
Either may be compressed with zstd. A reader asks for `records` or `values`, and need not know.
"""

import io
import json
import re
import sys
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

from ctxlab.core.errors import TranscriptError
from ctxlab.core.events import Event
from ctxlab.core.frozen import Json, freeze, well_formed
from ctxlab.core.progress import tracked
from ctxlab.core.trace import About, Skipped, Trace
from ctxlab.transcripts.naming import project_from, untitled

MB = 1_000_000
MAX_FILE_BYTES = 2_000 * MB
MAX_RECORD_BYTES = 200 * MB  # one line, or a whole file that is one JSON document
MAX_DEPTH = 100
MAX_SKIPPED = 100_000
RECORDS_TO_LOOK_AT = 50  # a file may begin with a torn line, or with records of a new type
ARCHIVE_MAGICS = (b"\x1f\x8b", b"PK\x03\x04")
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"

Record = TypeVar("Record")
_GAP = re.compile(r"[\s\0\ufeff\x1a]*")  # a crash leaves NULs; joined files leave byte-order marks
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ARRAY_OF_OBJECTS = re.compile(r"\[\s*(\{|$)")
_PADDING = "\r\n\0\ufeff\x1a"
_LENIENT = json.JSONDecoder(strict=False)


class BadRecord(ValueError):
    """One record cannot be read. The message says why, and quotes none of it."""


class NotATranscript(TranscriptError):
    """The file is not damaged, but it is empty, is something else, or holds only bookkeeping."""


class Source:
    """One file, and the list of what was skipped in it."""

    def __init__(self, path: Path, skipped: list[Skipped] | None = None) -> None:
        """For a sub-agent's file, `skipped` is the list of the session that it belongs to."""
        self.path = path
        self.label = "" if skipped is None else well_formed(path.name)
        self.skipped = [] if skipped is None else skipped
        if not path.is_file():
            what = "is not a file" if path.exists() else "does not exist"
            raise TranscriptError(f"{path} {what}.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise self.too_large("is", MAX_FILE_BYTES)
        with path.open("rb") as file:
            opening = file.read(4)
        if opening.startswith(ARCHIVE_MAGICS):
            raise TranscriptError(f"{path} is a gzip or zip archive. Unpack it first.")
        self.compressed = opening == ZSTD_MAGIC
        self.encoding = "utf-8" if self.compressed else json.detect_encoding(opening)

    def records(self, type_: type[Record]) -> Iterator[tuple[int, Record]]:
        """Each record, with its line. Fields that are not in `type_` cost no time or memory."""
        if not self.is_json_lines:
            yield from self.typed(self.values(), type_)
            return
        decode = msgspec.json.Decoder(type_).decode
        for number, line in enumerate(self._lines_with_progress(), 1):
            try:
                record = decode(line)
            except (ValueError, msgspec.DecodeError, RecursionError):
                yield from self.typed(self._salvage(number, _as_text(line)), type_)
            else:
                yield number, record

    def values(self) -> Iterator[tuple[int, Any]]:
        """Each record as plain JSON, with its line. In an array, its number stands for its line."""
        if self.is_json_lines:
            for number, line in enumerate(self._lines_with_progress(), 1):
                yield from self._salvage(number, _as_text(line))
        else:
            for number, value in self._document:
                yield from enumerate(value, 1) if isinstance(value, list) else [(number, value)]

    def typed(
        self, values: Iterable[tuple[int, Any]], type_: type[Record]
    ) -> Iterator[tuple[int, Record]]:
        """The values that fit `type_`, converted to it. The others are listed as skipped."""
        for number, value in values:
            try:
                yield number, msgspec.convert(value, type_, strict=False)
            except msgspec.ValidationError as error:
                field = re.search(r"at `\$\.([\w.]+)", str(error))
                self.skip(number, f"its {field[1]} is malformed" if field else "it is not a record")

    def first_objects(self) -> Iterator[Json]:
        """The first few JSON objects, by which the format is told."""
        # The reader will meet the same bad lines, so they are listed on a second `Source`.
        source = Source(self.path) if self.is_json_lines else self
        values = (value for _, value in islice(source.values(), RECORDS_TO_LOOK_AT))
        yield from (value for value in values if isinstance(value, dict))
        self.skipped = source.skipped  # no format took it, and these may say why

    @cached_property
    def is_json_lines(self) -> bool:
        """Whether a line near the start is an object by itself, and is not inside an array."""
        first_lines = islice(Source(self.path)._lines(), RECORDS_TO_LOOK_AT)
        lines = (text for line in first_lines if (text := _as_text(line).strip(_PADDING).rstrip()))
        first = next(lines, "").lstrip()
        if _ARRAY_OF_OBJECTS.match(first) or (first.startswith("{") and first.endswith("[")):
            return False
        return _is_one_object(first) or any(map(_is_one_object, lines))

    def trace(self, events: Iterable[Event], about: About, folder: object = None) -> Trace:
        """The finished trace. `folder` is where the session ran, if the file says."""
        about = msgspec.structs.replace(
            about,
            source="transcript",
            private=True,
            title=about.title or untitled(self.path),
            project=project_from(folder, self.path),
            path=well_formed(str(self.path)),
            skipped=tuple(self.skipped),
        )
        return Trace(events, about)

    def skip(self, line: int, reason: object) -> None:
        if len(self.skipped) >= MAX_SKIPPED:
            raise TranscriptError(f"{self.path} has over {MAX_SKIPPED:,} unreadable records.")
        self.skipped.append(Skipped(line, str(reason), self.label))

    def skip_unknown(self, line: int, record_type: str) -> None:
        name = f" ({record_type})" if re.fullmatch(r"[a-z_-]{1,40}", record_type) else ""
        self.skip(line, f"its record type is unknown{name}")

    def skip_file(self, path: Path) -> None:
        self.skipped.append(Skipped(0, "the file cannot be read", well_formed(path.name)))

    def too_large(self, verb: str, limit: int) -> TranscriptError:
        return TranscriptError(f"{self.path} {verb} over the limit of {limit // MB:,} MB.")

    def no_messages(self) -> TranscriptError:
        """The error for a file of a known format in which nothing was said."""
        if not self.skipped:
            return NotATranscript(f"{self.path} holds no messages.")
        line, reason = self.skipped[0].line, self.skipped[0].reason
        return TranscriptError(
            f"{self.path} holds no messages (line {line} was skipped: {reason})."
        )

    def no_conversation(self) -> TranscriptError:
        """The error for a file of no known format."""
        if self.skipped:
            return self.no_messages()
        if not (self.is_json_lines or self._document):
            return NotATranscript(f"{self.path} is empty.")
        return NotATranscript(
            f"{self.path} holds no conversation: ctxlab reads Claude Code's transcripts and "
            "streams, Codex's rollouts, and messages saved as JSON."
        )

    def _lines_with_progress(self) -> Iterator[bytes | str]:
        return tracked(self._lines(), "Reading", self.path.stat().st_size, len)

    def _lines(self) -> Iterator[bytes | str]:
        """Plain UTF-8 stays as bytes, which msgspec parses fastest."""
        if self.compressed:
            return self._decompressed_lines()
        if self.encoding == "utf-8":
            return self._lines_of(self.path.open("rb", buffering=1 << 18))
        return self._lines_of(self.path.open(encoding=self.encoding, errors="replace"))

    def _lines_of(self, file: IO[Any] | io.BufferedIOBase) -> Iterator[bytes | str]:
        with file:
            while line := file.readline(MAX_RECORD_BYTES + 1):
                if len(line) > MAX_RECORD_BYTES:
                    raise self.too_large("has a line", MAX_RECORD_BYTES)
                yield line

    def _decompressed_lines(self) -> Iterator[bytes | str]:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd
        size = count = 0
        try:
            for line in self._lines_of(zstd.ZstdFile(self.path)):
                size, count = size + len(line), count + 1
                if size > MAX_FILE_BYTES:
                    raise self.too_large("is, once decompressed,", MAX_FILE_BYTES)
                yield line
        except (zstd.ZstdError, EOFError):
            self.skip(count + 1, "from here on, its compressed data is cut short or damaged")

    @cached_property
    def _document(self) -> list[tuple[int, Any]]:
        """The values of a file that is not one record to a line, each with its first line."""
        text = self._whole_text()
        found, line, seen = [], 1, 0
        try:
            for start, value in _values(text):
                line, seen = line + text.count("\n", seen, start), start
                found.append((line, value))
        except BadRecord as error:
            cause = error.__cause__
            where, why = line, str(error)
            if isinstance(cause, json.JSONDecodeError):
                where, why = cause.lineno, f"{error} ({cause.msg}, column {cause.colno})"
            if not any(isinstance(value, (dict, list)) for _, value in found):
                raise TranscriptError(
                    f"{self.path} cannot be read: at line {where}, {why}."
                ) from None
            self.skip(where, f"from here on, {error}")
        return found

    def _whole_text(self) -> str:
        lines, size = [], 0 if self.compressed else self.path.stat().st_size
        for line in self._lines():
            size += len(line) if self.compressed else 0
            if size > MAX_RECORD_BYTES:
                raise self.too_large("is not a JSON Lines transcript, and is", MAX_RECORD_BYTES)
            lines.append(_as_text(line))
        return "".join(lines)

    def _salvage(self, number: int, text: str) -> Iterator[tuple[int, Any]]:
        """Read a line leniently: it may hold several records, lone surrogates or a torn write."""
        end = 0
        try:
            for end, value in _values(text):  # noqa: B007
                yield number, value
        except BadRecord as error:
            self.skip(number, error)
            # After a crash, the client's next record lands on the same line as the torn one.
            restart = text.rfind('{"parentUuid"', end + 1)
            if restart > 0:
                try:
                    yield from ((number, value) for _, value in _values(text[restart:]))
                except BadRecord:
                    return


def _is_one_object(line: str) -> bool:
    return line.startswith("{") and line.endswith("}")


def _values(text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in `text`, and where it starts."""
    end, has_surrogates = 0, _SURROGATE.search(text)
    while (gap := _GAP.match(text, end)) and (start := gap.end()) < len(text):
        try:
            value, end = _LENIENT.raw_decode(text, start)
        except RecursionError:
            raise BadRecord(TOO_DEEP) from None
        except ValueError as error:
            raise BadRecord("it is not complete JSON") from error
        check_depth([value])
        yield start, freeze(value) if has_surrogates else value  # freezing mends the lone ones


def check_depth(values: Iterable[Any], room: int = MAX_DEPTH) -> None:
    """Raise `BadRecord` if a value is nested too deeply for the code that will recurse into it."""
    if room < 0:
        raise BadRecord(TOO_DEEP)
    for value in values:
        if type(value) is not str:
            if isinstance(value, dict):
                check_depth(value.values(), room - 1)
            elif isinstance(value, list):
                check_depth(value, room - 1)


def version_of(value: object) -> str:
    """A client's version is shown even where text is withheld, so it must be only a version."""
    return value if isinstance(value, str) and re.fullmatch(r"[\d.]{1,20}", value) else ""


def _as_text(line: bytes | str) -> str:
    return line if isinstance(line, str) else line.decode(errors="replace")


def seconds(stamp: object) -> float:
    """A timestamp as seconds since the epoch, or 0 if it is not one that can be shown."""
    if isinstance(stamp, str):
        try:
            moment = datetime.fromisoformat(stamp)
        except ValueError:
            return 0.0
        stamp = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    return float(stamp) if isinstance(stamp, (int, float)) and 0 < stamp < 1e10 else 0.0
