"""The context as it was at any earlier step, so that a rewind need not read the log again."""

from collections.abc import Sequence
from typing import NamedTuple

from ctxlab.core.blocks import Block
from ctxlab.core.events import Added, Edited, Event
from ctxlab.core.view import View

EVENTS_PER_READ = 500


class Snapshot(NamedTuple):
    """A context. Its list of ids only grows until an edit, so a length can stand for a copy."""

    shared_ids: list[int]
    length: int
    drift: int
    head: tuple[Block, ...]

    @property
    def ids(self) -> list[int]:
        return self.shared_ids[: self.length]


class LeftBehind(NamedTuple):
    """A conversation that /clear or /resume left, and that `Session.resume` can go back to."""

    step: int  # at which it was left
    opening: Block  # its first prompt, or else its summary or first reply
    tokens: int


class Past:
    """It reads the log only when asked, so a session that never goes back pays nothing."""

    def __init__(self) -> None:
        self.before: list[Snapshot] = []  # by step, and one more for the present
        self.added_at: dict[int, int] = {}  # by block id: the step at which it was last added
        self.left_behind: dict[int, LeftBehind] = {}  # by step, oldest first
        self._view = View()
        self._ids: list[int] = []
        self._take_snapshot()

    def catch_up(self, events: Sequence[Event]) -> None:
        while (start := len(self.before) - 1) < len(events):
            for step, event in enumerate(events[start : start + EVENTS_PER_READ], start):
                self._follow(step, event)

    def _follow(self, step: int, event: Event) -> None:
        if isinstance(event, Edited) and event.stage in ("/clear", "/resume"):
            self._notice_leaving(step, event)
        self._view.apply(event)
        if isinstance(event, Added):
            self._ids += (block.id for block in event.blocks)
            self.added_at.update((block.id, step) for block in event.blocks)
        elif isinstance(event, Edited):
            self._ids = [block.id for block in self._view.blocks]
        self._take_snapshot()

    def _notice_leaving(self, step: int, event: Edited) -> None:
        self.left_behind.pop(int(event.numbers.get("step", -1)), None)  # it has been resumed
        said = [b for b in self._view.blocks if b.kind in ("prompt", "summary", "reply")]
        if said:
            opening = next((block for block in said if block.kind == "prompt"), said[0])
            self.left_behind[step] = LeftBehind(step, opening, self._view.tokens)

    def _take_snapshot(self) -> None:
        view = self._view
        self.before.append(Snapshot(self._ids, len(self._ids), view.drift, view.setup.head))
