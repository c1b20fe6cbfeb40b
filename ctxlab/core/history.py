"""What stages need to know of the past, derived from the log as it grows."""

from collections import Counter
from collections.abc import Iterable

from ctxlab.core.blocks import Block, total
from ctxlab.core.events import (
    Added,
    Called,
    Compacted,
    Edited,
    Event,
    Failed,
    Noted,
    Refused,
    blocks_of,
)
from ctxlab.core.rules import call_id

NOTES = "notes"  # the stage that takes them


class History:
    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.blocks: dict[int, Block] = {}  # every block there has been, hidden ones too
        self.tool_calls: dict[str, Block] = {}
        self.summarised: dict[int, list[Block]] = {}  # what each summary block stands for
        self.last_id = -1
        self.last_call: Called | None = None
        self.calls = 0
        self.notes: Noted | None = None
        self.unnoted_tokens = 0
        # These three count within one turn of the user's, so a new prompt gets new tries.
        self.failures: Counter[str] = Counter()  # by stage
        self.refusals = 0
        self.refills = 0  # compactions in a row that each lasted for one call at most
        self._compacted_at_call: int | None = None
        for event in events:
            self.apply(event)

    def whole(self, block: Block) -> Block:
        """A block as it arrived, before any stage shortened it."""
        return self.blocks.get(block.whole_id, block)

    def apply(self, event: Event) -> None:
        for block in blocks_of(event):
            if (
                isinstance(event, Compacted)
                and block.kind == "summary"
                and block.id not in self.blocks
            ):
                self.summarised[block.id] = [
                    self.blocks[i] for i in event.hidden if i in self.blocks
                ]
            self.blocks[block.id] = block
            self.last_id = max(self.last_id, block.id)
            if block.kind == "call":
                self.tool_calls[call_id(block)] = block
        self._follow_notes(event)
        self._follow_tries(event)

    def _follow_notes(self, event: Event) -> None:
        if isinstance(event, Added):
            self.unnoted_tokens += total(event.blocks)
        elif isinstance(event, Noted):
            self.notes, self.unnoted_tokens = event, 0
        elif isinstance(event, Failed) and event.stage == NOTES:
            self.unnoted_tokens = 0  # try again after the next stretch, not on every request
        elif isinstance(event, Edited) and event.action in ("compacted", "rewound", "reset"):
            self.notes = None

    def _follow_tries(self, event: Event) -> None:
        if isinstance(event, Added):
            if any(block.kind == "prompt" for block in event.blocks):
                self.failures.clear()
                self.refusals = self.refills = 0
        elif isinstance(event, Called) and event.purpose == "turn":
            self.last_call, self.refusals = event, 0
            self.calls += 1
        elif isinstance(event, Failed):
            self.failures[event.stage] += 1
        elif isinstance(event, Refused):
            self.refusals += 1
        elif isinstance(event, Compacted):
            at_once = self._compacted_at_call in (self.calls, self.calls - 1)
            self.refills = self.refills + 1 if at_once else 0
            self._compacted_at_call = self.calls
            self.failures.clear()
