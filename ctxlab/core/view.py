"""The view: the context that a model would see, derived by applying the log's events in order."""

from collections.abc import Iterable, Sequence
from copy import copy
from itertools import islice
from typing import TYPE_CHECKING, TypedDict

from ctxlab.core.blocks import Block, to_messages, total
from ctxlab.core.events import Added, Called, Configured, Drifted, Edited, Event
from ctxlab.core.frozen import Json
from ctxlab.core.limits import Limits


class Change(TypedDict):
    """The fields of an `Edited` event that say what changed."""

    hidden: tuple[int, ...]
    shown: tuple[tuple[int, Block], ...]
    tokens_before: int
    tokens_after: int


SETUP = "the setup (system prompt, tools and any project files)"  # the head, as users read it


class View:
    """The context at one step. `apply` moves it on by one event."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.setup = Configured(model="", policy="", limits=Limits(0, 0, 0))
        self.blocks: list[Block] = []  # the messages' blocks; `setup.head` comes before them
        self.head_tokens = 0
        self.block_tokens = 0
        self.drift = 0  # recorded usage minus the blocks' sum: what no block accounts for
        self.intact = 0  # leading blocks, the head's included, unedited since the last call
        self._taken: list[
            Block
        ] = []  # the last call's other blocks, which a later edit may restore
        self.checked = 0  # leading blocks that a session has held to the API's rules
        self._messages: list[Json] = []
        self._last_message_at = 0  # the index of the first block of `_messages[-1]`
        for event in events:
            self.apply(event)

    @property
    def tokens(self) -> int:
        return self.head_tokens + self.block_tokens + self.drift

    def apply(self, event: Event) -> None:
        if isinstance(event, Added):
            self.blocks += event.blocks
            self.block_tokens += total(event.blocks)
        elif isinstance(event, Called) and event.purpose == "turn":
            self.drift = event.context_tokens - self.head_tokens - self.block_tokens
            self.intact, self._taken = len(self.setup.head) + len(self.blocks), []
        elif isinstance(event, Edited):
            self._edit(event)
        elif isinstance(event, Drifted):
            self.drift += event.tokens
        elif isinstance(event, Configured):
            if event.head != self.setup.head:
                self.intact, self._taken = common_prefix(self.setup.head, event.head), []
            if event.model != self.setup.model:
                self.intact, self._taken = 0, []  # each model has a cache of its own
            self.setup, self.head_tokens = event, total(event.head)

    def copy(self) -> "View":
        """A view of the same context, which stays as it is when this one moves on."""
        twin = copy(self)
        twin.blocks, twin._messages = self.blocks.copy(), self._messages.copy()
        return twin

    def messages(self) -> list[Json]:
        """The Messages array. Only the last message can have grown, so only it is built again."""
        fresh = to_messages(self.blocks[self._last_message_at :])
        self._messages[-1:] = fresh
        self._last_message_at = len(self.blocks) - len(fresh[-1]["content"]) if fresh else 0
        return self._messages.copy()

    def abandoned(self) -> list[Block]:
        """The last call's blocks, the head's included, if an edit has since taken some of them."""
        return [*self.setup.head, *self.blocks][: self.intact] + self._taken if self._taken else []

    def tokens_with(self, blocks: Sequence[Block]) -> int:
        """What the context would take if these were its blocks."""
        return self.head_tokens + total(blocks) + self._drift_with(blocks, self.blocks)

    def change_to(self, blocks: Sequence[Block]) -> Change:
        """The difference between this context and one of `blocks`, for an `Edited` event."""
        place = {block.id: index for index, block in enumerate(self.blocks)}
        stay: set[int] = set()
        last = -1
        for block in blocks:  # a block that moves is hidden, then shown in its new place
            if place.get(block.id, -1) > last:
                last = place[block.id]
                stay.add(block.id)
        return Change(
            hidden=tuple(block.id for block in self.blocks if block.id not in stay),
            shown=tuple((at, block) for at, block in enumerate(blocks) if block.id not in stay),
            tokens_before=self.tokens,
            tokens_after=self.tokens_with(blocks),
        )

    def _edit(self, event: Edited) -> None:
        start = self._first_change(event)
        old = self.blocks[start:]
        new = edited(old, event, start)
        self._compare_with_last_call(start, old, new)
        self.checked = min(self.checked, max(0, start - 1))
        untouched = self.block_tokens - total(old)
        self.drift = self._drift_with(new, old, untouched) if event.drift is None else event.drift
        self.blocks[start:], self.block_tokens = new, untouched + total(new)
        self._messages, self._last_message_at = [], 0

    def _compare_with_last_call(self, start: int, old: list[Block], new: list[Block]) -> None:
        """Update `intact` for an edit from `start` on. Undoing an earlier edit raises it again."""
        same = self.intact - len(self.setup.head) - start  # of `old`
        if same >= 0:
            sent = old[:same] + self._taken
            same = common_prefix(sent, new)
            self.intact, self._taken = len(self.setup.head) + start + same, sent[same:]

    def _first_change(self, event: Edited) -> int:
        """Where an edit starts. It is sought from the end, so a short rewind costs little."""
        start, hidden = len(self.blocks), set(event.hidden)
        while start and hidden:
            start -= 1
            hidden.discard(self.blocks[start].id)
        return min(start, event.shown[0][0]) if event.shown else start

    def _drift_with(self, new: Sequence[Block], old: Sequence[Block], untouched: int = 0) -> int:
        """The drift once `new` has replaced `old`, beside `untouched` tokens of other blocks."""
        # Nobody knows which blocks the drift belongs to, so it shrinks in step with them all.
        if not self.drift or not self.block_tokens:
            return self.drift
        here = {block.whole_id for block in old}
        staying = untouched + total(block for block in new if block.whole_id in here)
        return self.drift * min(staying, self.block_tokens) // self.block_tokens


class HasView:
    """For a session and a stage's turn: the two figures of `view` that are asked for most."""

    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def view(self) -> View: ...

    @property
    def tokens(self) -> int:
        """The context's size: the last call's usage, plus an estimate of what came since."""
        return self.view.tokens

    @property
    def limits(self) -> Limits:
        return self.view.setup.limits


def edited(blocks: Sequence[Block], event: Edited, start: int = 0) -> list[Block]:
    """The blocks after an edit. They may be only the context's end, from position `start` on."""
    hidden = set(event.hidden)
    staying = (block for block in blocks if block.id not in hidden)
    result: list[Block] = []
    for index, block in event.shown:
        result += islice(staying, max(0, index - start - len(result)))
        result.append(block)
    return [*result, *staying]


def common_prefix(old: Sequence[Block], new: Sequence[Block]) -> int:
    """How many leading blocks read the same in both."""
    for index, (before, after) in enumerate(zip(old, new, strict=False)):
        if before is not after and before.data != after.data:
            return index
    return min(len(old), len(new))
