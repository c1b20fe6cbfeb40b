"""From a file's bytes to records. What cannot be read is listed, and never stops the rest."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any, TypeVar

import msgspec

from ctxlab.core.errors import TranscriptError
from ctxlab.core.events import Event
from ctxlab.core.frozen import freeze, well_formed
from ctxlab.core.trace import About, Skipped, Trace

MB = 1_000_000
MAX_FILE_BYTES = 2_000 * MB
MAX_RECORD_BYTES = 200 * MB  # one line, or a whole file that is one JSON document
MAX_DEPTH = 100
MAX_SKIPPED = 100_000
TITLE_CHARS = 80
TOO_DEEP = f"it is nested more than {MAX_DEPTH} levels deep"

Record = TypeVar("Record")
_GAP = re.compile(r"[\s\0\ufeff\x1a]*")  # a crash leaves NULs; joined files leave byte-order marks
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_LENIENT = json.JSONDecoder(strict=False)


class BadRecord(ValueError):
    """One record cannot be read. The message says why, and quotes none of it."""


class Source:
    """One file, and the list of what was skipped in it."""

    def __init__(self, path: Path, skipped: list[Skipped] | None = None) -> None:
        self.path = path
        self.label = (
            "" if skipped is None else well_formed(path.name)
        )  # a sub-agent's file joins another's list
        self.skipped = [] if skipped is None else skipped
        if not path.is_file():
            what = "is not a file" if path.exists() else "does not exist"
            raise TranscriptError(f"{path} {what}.")
        self.size = path.stat().st_size
        if self.size > MAX_FILE_BYTES:
            raise self.too_large("is", MAX_FILE_BYTES)
        with path.open("rb") as file:
            self.encoding = json.detect_encoding(file.read(4))

    def too_large(self, verb: str, limit: int) -> TranscriptError:
        return TranscriptError(f"{self.path} {verb} over the limit of {limit // MB:,} MB.")

    def skip(self, line: int, reason: object) -> None:
        if len(self.skipped) >= MAX_SKIPPED:
            raise TranscriptError(f"{self.path} has over {MAX_SKIPPED:,} unreadable records.")
        self.skipped.append(Skipped(line, str(reason), self.label))

    def skip_unknown(self, line: int, record_type: str) -> None:
        name = f" ({record_type})" if re.fullmatch(r"[a-z_-]{1,40}", record_type) else ""
        self.skip(line, f"its record type is unknown{name}")

    def skip_file(self, path: Path) -> None:
        self.skipped.append(Skipped(0, "the file cannot be read", well_formed(path.name)))

    def no_messages(self) -> TranscriptError:
        first = self.skipped[0] if self.skipped else None
        why = f" (line {first.line} was skipped: {first.reason})" if first else ""
        return TranscriptError(f"{self.path} holds no messages{why}.")

    def trace(self, events: Iterable[Event], about: About) -> Trace:
        about = msgspec.structs.replace(
            about,
            source="transcript",
            private=True,
            title=short_title(about.title),
            path=well_formed(str(self.path)),
            skipped=tuple(self.skipped),
        )
        return Trace(events, about)

    def lines(self) -> Iterator[bytes | str]:
        """Plain UTF-8 stays as bytes, which msgspec parses fastest."""
        file: IO[Any]
        if self.encoding == "utf-8":
            file = self.path.open("rb", buffering=1 << 18)
        else:
            file = self.path.open(encoding=self.encoding, errors="replace")
        with file:
            while line := file.readline(MAX_RECORD_BYTES + 1):
                if len(line) > MAX_RECORD_BYTES:
                    raise self.too_large("has a line", MAX_RECORD_BYTES)
                yield line

    def records(self, type_: type[Record]) -> Iterator[tuple[int, Record]]:
        """Each record of a JSON Lines file, with its line. Fields not in `type_` cost no memory."""
        decode = msgspec.json.Decoder(type_).decode
        for number, line in enumerate(self.lines(), 1):
            try:
                record = decode(line)
            except (ValueError, msgspec.DecodeError, RecursionError):
                yield from self.typed(self._salvage(number, as_text(line)), type_)
            else:
                yield number, record

    def typed(
        self, values: Iterable[tuple[int, Any]], type_: type[Record]
    ) -> Iterator[tuple[int, Record]]:
        for number, value in values:
            try:
                yield number, msgspec.convert(value, type_, strict=False)
            except msgspec.ValidationError as error:
                field = re.search(r"at `\$\.([\w.]+)", str(error))
                self.skip(number, f"its {field[1]} is malformed" if field else "it is not a record")

    def document(self) -> list[tuple[int, Any]]:
        """The values of a file that is not one record to a line, each with its first line."""
        if self.size > MAX_RECORD_BYTES:
            raise self.too_large("is not a JSON Lines transcript, and is", MAX_RECORD_BYTES)
        text = self.path.read_text(self.encoding, errors="replace")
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

    def _salvage(self, number: int, text: str) -> Iterator[tuple[int, Any]]:
        """The slow path: several records on a line, lone surrogates, a write that was cut short."""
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
    """Whatever loads must be shallow enough for all the code that recurses into it later."""
    if room < 0:
        raise BadRecord(TOO_DEEP)
    for value in values:
        if type(value) is not str:
            if isinstance(value, dict):
                check_depth(value.values(), room - 1)
            elif isinstance(value, list):
                check_depth(value, room - 1)


def short_title(text: str) -> str:
    title = " ".join(text[: TITLE_CHARS * 4].split())
    return title if len(title) <= TITLE_CHARS else title[: TITLE_CHARS - 1] + "…"


def version_of(value: object) -> str:
    """A client's version is shown even where text is withheld, so it must be only a version."""
    return value if isinstance(value, str) and re.fullmatch(r"[\d.]{1,20}", value) else ""


def as_text(line: bytes | str) -> str:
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
