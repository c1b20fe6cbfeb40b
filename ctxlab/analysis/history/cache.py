"""Figures that were worked out before, kept in one file in the user's cache folder.

An entry belongs to one transcript. It is used only while that transcript's files, ctxlab's code
and the prices are all unchanged, and it is removed once the transcript is gone. A cache that is
damaged, or cannot be written, only makes the next run slower.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path

import msgspec
import platformdirs
from msgspec import Struct

from ctxlab.core.errors import CtxlabError
from ctxlab.core.prices import given_prices
from ctxlab.transcripts import SessionFile

DIGEST_BYTES = 16
PACKAGE = Path(__file__).parents[2]


class _Entry(Struct, array_like=True):
    stamp: bytes  # of the code, the prices and the transcript's files
    answers: dict[str, tuple[bytes, bytes]]  # by question: a digest of its scope, and its answer


class FigureCache:
    def __init__(self) -> None:
        self.path = platformdirs.user_cache_path("ctxlab", appauthor=False) / "history.msgpack"
        self._version = stamp_of(_code_files()) + repr(given_prices()).encode()
        stored = self._read()
        self._entries = {path: entry for path, entry in stored.items() if os.path.lexists(path)}
        self._changed = len(self._entries) < len(stored)

    def check(self, sessions: Iterable[SessionFile]) -> None:
        """Forget what is known about each session in which anything changed. Call this first."""
        # Older clients put sub-agents' files beside the sessions. Those are looked at only once.
        beside: dict[str, bytes] = {}
        for session in sessions:
            key, folder = os.fsencode(session.path), os.path.dirname(session.path)  # noqa: PTH120
            if folder not in beside:
                beside[folder] = stamp_of(session.agent_files_beside)
            own = stamp_of(session.files[: -len(session.agent_files_beside) or None])
            stamp = digest(self._version + own + beside[folder])
            if key not in self._entries or self._entries[key].stamp != stamp:
                self._entries[key] = _Entry(stamp, {})

    def get(self, transcript: Path, question: str, scope: bytes) -> bytes | None:
        known_scope, answer = self._answers(transcript).get(question, (None, None))
        return answer if known_scope == scope else None

    def put(self, transcript: Path, question: str, scope: bytes, answer: bytes) -> None:
        self._answers(transcript)[question] = scope, answer
        self._changed = True

    def save(self) -> None:
        if not self._changed:
            return
        import logging  # a run that changes nothing need not load these

        from ctxlab.core.files import write_file

        body = msgspec.msgpack.encode(self._entries)
        try:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.unlink(missing_ok=True)  # a file that is replaced would keep its permissions
            write_file(self.path, digest(body) + body, overwrite=True, private=True)
        except (OSError, CtxlabError) as error:
            logging.getLogger("ctxlab").warning("The history's cache was not saved: %s", error)
        self._changed = False

    def _answers(self, transcript: Path) -> dict[str, tuple[bytes, bytes]]:
        return self._entries[os.fsencode(transcript)].answers

    def _read(self) -> dict[bytes, _Entry]:
        with suppress(OSError, msgspec.DecodeError):
            data = self.path.read_bytes()
            checksum, body = data[:DIGEST_BYTES], data[DIGEST_BYTES:]
            if checksum == digest(body):
                return msgspec.msgpack.decode(body, type=dict[bytes, _Entry])
        return {}


def digest(data: bytes) -> bytes:
    return blake2b(data, digest_size=DIGEST_BYTES).digest()


def stamp_of(files: Iterable[str | Path]) -> bytes:
    """A digest that changes when any of these files is changed, added or removed."""
    states = []
    for path in files:
        with suppress(OSError):
            stat = os.stat(path)  # noqa: PTH116 (making a Path for each would be slower)
            states.append((os.fspath(path), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))
    return digest(repr(sorted(states)).encode())


def _code_files() -> list[str]:
    """ctxlab's source, and the package from which other providers' prices come."""
    files = [
        f"{folder}/{name}"
        for folder, _, names in os.walk(PACKAGE)
        for name in names
        if name.endswith(".py")
    ]
    other_prices = find_spec("genai_prices")
    return [*files, other_prices.origin] if other_prices and other_prices.origin else files
