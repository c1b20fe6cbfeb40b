"""The append-only log, and the two things that are worked out from it as it grows."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import overload

from msgspec.structs import replace

from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Added, Configured, Edited, Event
from ctxlab.core.trace import About
from ctxlab.core.view import View
from ctxlab.session.journal import Journal
from ctxlab.session.past import EVENTS_PER_READ, Past
from ctxlab.stages.history import History

BYTES_IN_MEMORY = 2_000_000  # of saved events; beyond that they are read from the file when needed


class Events(Sequence[Event]):
    """Every event, by step. The older ones may be only in the journal's file."""

    def __init__(self, events: Iterable[Event]) -> None:
        self.journal: Journal | None = None
        self.only_in_file = 0  # how many, from the first
        self.recent = list(events)  # the rest
        self.lock = threading.RLock()  # a view may read the log from another thread

    def __len__(self) -> int:
        return self.only_in_file + len(self.recent)

    @overload
    def __getitem__(self, index: int) -> Event: ...
    @overload
    def __getitem__(self, index: slice) -> list[Event]: ...
    def __getitem__(self, index: int | slice) -> Event | list[Event]:
        with self.lock:
            steps = range(len(self))[index]
            if isinstance(steps, int):
                return self._between(steps, steps + 1)[0]
            return self._between(steps.start, steps.stop)

    def __iter__(self) -> Iterator[Event]:
        for start in range(0, len(self), EVENTS_PER_READ):
            yield from self[start : start + EVENTS_PER_READ]

    def _between(self, start: int, stop: int) -> list[Event]:
        first = self.only_in_file
        old = self.journal.read(start, min(stop, first)) if self.journal and start < first else []
        return old + self.recent[max(0, start - first) : max(0, stop - first)]


class Log:
    """The events, with the `view` and the `history` that follow from them."""

    def __init__(self, events: Iterable[Event], clock: Callable[[], float]) -> None:
        self.events = Events(events)
        self.view, self.history = View(self.events), History(self.events)
        self.clock = clock
        self.watchers: list[Callable[[Event], object]] = []
        self._past: Past | None = None
        self._depth = 0  # of transactions inside one another
        self._is_read_only = False

    def add(self, *events: Event) -> None:
        """Add events that belong together."""
        if not events:
            return
        with self.transaction():
            if self._is_read_only and any(
                isinstance(e, (Added, Edited, Configured)) for e in events
            ):
                raise CtxlabError(
                    "The context is being compacted, so it was not changed; try again afterwards."
                )
            now = float(self.clock())
            for event in events:
                event = replace(event, time=event.time or now, more=False)
                self.events.recent.append(event)
                self.view.apply(event)
                self.history.apply(len(self.events) - 1, event)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All that is added inside is one change: if anything raises, none of it has happened.

        The file and the watchers get the events only when the outermost transaction ends.
        """
        with self.events.lock:
            start = len(self.events.recent)
            self._depth += 1
            try:
                yield
            except BaseException:
                self._roll_back(start)
                raise
            finally:
                self._depth -= 1
            new = [] if self._depth else self._seal(start)
        try:
            if new:
                self._write()
        finally:  # on a full disk, the change has still happened
            for watcher in tuple(self.watchers):
                for event in new:
                    watcher(event)

    @contextmanager
    def read_only(self) -> Iterator[None]:
        """Refuse any change to the context, while a stage works out an edit from it."""
        with self.events.lock:
            if self._is_read_only:
                raise CtxlabError("The context is being compacted already; try again afterwards.")
            self._is_read_only = True
        try:
            yield
        finally:
            self._is_read_only = False

    def past(self) -> Past:
        """Every earlier state of the context."""
        past, self._past = self._past or Past(), None  # an interrupt discards it
        past.catch_up(self.events)
        self._past = past
        return past

    def keep_saving(self, path: str | Path, about: About, overwrite: bool = False) -> None:
        """Save the log to `path`, and each later change as it happens."""
        with self.events.lock:
            events = self.events[:]
            self.events.journal = Journal(path, about, events, overwrite)
            self.events.recent, self.events.only_in_file = events, 0
            self._write()

    def _seal(self, start: int) -> list[Event]:
        """Mark a transaction's events as one change, and return them."""
        recent = self.events.recent
        recent[start:-1] = [replace(event, more=True) for event in recent[start:-1]]
        return recent[start:]

    def _roll_back(self, start: int) -> None:
        if len(self.events.recent) > start:
            del self.events.recent[start:]
            self._past = None
            # Work both out again, in place, because others hold on to them.
            vars(self.view).update(vars(View(self.events)))
            vars(self.history).update(vars(History(self.events)))

    def _write(self) -> None:
        """Bring the file up to date, and let go of events once it holds enough of them."""
        events = self.events
        with events.lock:
            if events.journal is None:
                return
            if unsaved := events[len(events.journal) :]:
                events.journal.append(unsaved)
            if events.journal.bytes_from(events.only_in_file) > BYTES_IN_MEMORY:
                events.only_in_file, events.recent = len(events.journal), []
