"""Keeps a saved file up with a growing log, and reads old events back from it."""

import os
import weakref
from array import array
from collections.abc import Sequence
from contextlib import suppress
from itertools import accumulate
from pathlib import Path

from ctxlab.core import saved
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Event
from ctxlab.core.files import locked
from ctxlab.core.paths import user_path
from ctxlab.core.trace import About


class Journal:
    """Saves `events` to `path` at once. Each later change is added with `append`."""

    def __init__(
        self, path: str | Path, about: About, events: Sequence[Event], overwrite: bool = False
    ) -> None:
        self.path = user_path(path).resolve()
        if self.path.exists() and not self.path.is_file():
            raise CtxlabError(f"A session can only keep saving to a file, which {path} is not.")
        line_sizes = saved.save(path, about, events, overwrite)
        self._starts = array("q", accumulate(line_sizes))  # of each event's line, and of the next
        self._torn = False  # a write has failed, and may have left a part of itself
        # Held open, so that old events can be read even if the file is moved or replaced.
        self._file = self.path.open("rb")
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return len(self._starts) - 1

    def bytes_from(self, step: int) -> int:
        """How much of the file the events from `step` on take."""
        return self._starts[-1] - self._starts[step]

    def read(self, start: int, stop: int) -> list[Event]:
        """The events from step `start` up to `stop`."""
        self._file.seek(self._starts[start])
        lines = self._file.read(self._starts[stop] - self._starts[start]).split(b"\n")[:-1]
        with suppress(ValueError):
            if len(lines) == stop - start:
                return list(map(saved.decode, lines))
        raise CtxlabError(f"Something else has changed {self.path}, which holds the older log.")

    def append(self, events: Sequence[Event]) -> None:
        """Add events to the file: all of them, or none."""
        lines, end = list(map(saved.encode, events)), self._starts[-1]
        try:
            with locked(self.path.parent), self.path.open("r+b") as file:
                self._check_untouched(os.fstat(file.fileno()))
                self._torn = True
                file.seek(end)
                file.write(b"".join(lines))
        except OSError as error:
            if self._torn:
                with suppress(OSError):  # if this fails too, readers skip the torn end
                    os.truncate(self.path, end)
            raise CtxlabError(
                f"Could not save to {self.path}: {error.strerror}; the session is whole, "
                "and the next write will catch up."
            ) from error
        self._starts.extend(end + size for size in accumulate(map(len, lines)))
        self._torn = False

    def _check_untouched(self, found: os.stat_result) -> None:
        is_same_file = os.path.samestat(found, os.fstat(self._file.fileno()))
        extra = found.st_size - self._starts[-1]
        if not is_same_file or extra < 0 or (extra and not self._torn):
            raise CtxlabError(
                f"Something else has written to {self.path}; the session is whole, "
                "so give it another file with save(path, keep_saving=True)."
            )
