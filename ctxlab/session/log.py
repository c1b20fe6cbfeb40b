"""The append-only log, and the two things that are derived from it as it grows."""

from collections.abc import Callable, Iterable

from ctxlab.core.events import Event
from ctxlab.core.history import History
from ctxlab.core.store import Journal
from ctxlab.core.view import View


class Log:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.events = list(events)
        self.view, self.history = View(self.events), History(self.events)
        self.watchers: list[Callable[[Event], object]] = []
        self.journal: Journal | None = None

    def add(self, events: list[Event]) -> None:
        """Add events that belong together: all of them, or, if interrupted, none."""
        length = len(self.events)
        try:
            self.events += events
            for event in events:
                self.view.apply(event)
                self.history.apply(event)
        except BaseException:
            del self.events[length:]
            # Derive both again, in place, because others hold on to them.
            vars(self.view).update(vars(View(self.events)))
            vars(self.history).update(vars(History(self.events)))
            raise
        for watcher in tuple(self.watchers):
            for event in events:
                watcher(event)
        if self.journal:
            self.journal.catch_up(self.events)
