"""The context as it was at any earlier step, so that a rewind need not read the log again."""

from collections.abc import Sequence
from typing import NamedTuple

from ctxlab.core.blocks import Block
from ctxlab.core.events import Added, Event
from ctxlab.core.view import View


class Moment(NamedTuple):
    """A view's list only grows until an edit replaces it, so a length can stand for a copy."""

    shared: list[Block]
    length: int
    drift: int
    head: tuple[Block, ...]

    @property
    def blocks(self) -> list[Block]:
        return self.shared[: self.length]


class Past:
    """It reads the log only when asked, so a session that never rewinds pays nothing."""

    def __init__(self) -> None:
        self.before: list[Moment] = []  # by step, and one more for the present
        self.arrivals: dict[int, int] = {}  # the step at which each block was last added
        self._view = View()
        self._remember()

    def catch_up(self, events: Sequence[Event]) -> None:
        for step in range(len(self.before) - 1, len(events)):
            if isinstance(event := events[step], Added):
                self.arrivals.update((block.id, step) for block in event.blocks)
            self._view.apply(event)
            self._remember()

    def _remember(self) -> None:
        view = self._view
        self.before.append(Moment(view.blocks, len(view.blocks), view.drift, view.setup.head))
