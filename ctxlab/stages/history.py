"""What stages need to know of the past, worked out from the log as it grows.

It holds no block that has left the context, only the step at which each one arrived. The log
can then keep old events in its file, and memory stays near the size of the context.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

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

NOTES = "notes"  # the name of the stage that takes them


class History:
    """`events` is the log itself. Its owner calls `apply` for each event that it adds."""

    def __init__(self, events: Sequence[Event]) -> None:
        self._events = events
        self.arrivals: dict[int, int] = {}  # by block id: the step that first showed the block
        self.last_id = -1
        self.tool_calls: dict[str, Block] = {}  # those in the context, by call id
        self.held: list[Block] = []  # they wait for a server tool to finish
        self.was_edited = False  # a stage or a repair has changed what the model had been sent

        self.calls = 0
        self.last_call: Called | None = None
        self.paused_at: int | None = None  # the last block of a reply that stopped with pause_turn
        self._awaits_reply = False

        self.notes: Noted | None = None
        self.unnoted_tokens = 0
        self._notes_since: list[tuple[int, int | None]] = []  # from each step on: the notes' step

        # These count since the user's last prompt, so that a new prompt gets new tries.
        self.failures: Counter[str] = Counter()  # by stage
        self.refusals = 0
        self.calls_between_compactions: list[int] = []
        self.last_failure: Failed | None = None  # of a compaction, unless one has worked since
        self._compacted_at_call: int | None = None

        for step, event in enumerate(events):
            self.apply(step, event)

    def blocks(self, ids: Iterable[int]) -> list[Block]:
        """Any blocks that there have been, by their ids."""
        found: list[Block] = []
        for step, group in groupby(ids, key=self.arrivals.__getitem__):
            by_id = {block.id: block for block in blocks_of(self._events[step])}
            found += (by_id[id_] for id_ in group)
        return found

    def whole(self, block: Block) -> Block:
        """A block as it arrived, before any stage shortened it."""
        if block.replaces is None or block.replaces not in self.arrivals:
            return block
        return self.blocks([block.replaces])[0]

    def replaced_by(self, block: Block) -> list[Block]:
        """What a summary, or the marker of dropped rounds, stands for. Empty for other blocks."""
        if block.id not in self.arrivals or (
            block.kind != "summary" and block.origin != "boundary"
        ):
            return []
        edit = self._events[self.arrivals[block.id]]
        action = "compacted" if block.kind == "summary" else "dropped"
        if not isinstance(edit, Edited) or edit.action != action:
            return []
        still_there = {shown.whole_id for shown in blocks_of(edit)}
        hidden = self.blocks(id_ for id_ in edit.hidden if id_ in self.arrivals)
        return [each for each in hidden if each.whole_id not in still_there]

    def apply(self, step: int, event: Event) -> None:
        if isinstance(event, Edited):
            self._follow_edit(event)
            self._follow_notes(step, event)
        for block in blocks_of(event):
            self.arrivals.setdefault(block.id, step)
            self.last_id = max(self.last_id, block.id)
            if block.kind == "call":
                self.tool_calls[call_id(block)] = block
        if isinstance(event, Added):
            self._follow_addition(event.blocks)
        elif isinstance(event, Called) and event.purpose == "turn":
            self.calls += 1
            self.last_call, self.refusals = event, 0
            self._awaits_reply = True
        elif isinstance(event, Noted):
            self.notes, self.unnoted_tokens = event, 0
            self._notes_since.append((step, step))
        elif isinstance(event, Refused):
            self.refusals += 1
        elif isinstance(event, Failed):
            self._follow_failure(event)

    def _follow_addition(self, blocks: Sequence[Block]) -> None:
        self.unnoted_tokens += total(blocks)
        if self.held:
            self.held = [block for block in self.held if block not in blocks]
        if any(block.kind == "prompt" for block in blocks):
            self.failures.clear()
            self.calls_between_compactions.clear()
            self.refusals = 0
        self._awaits_reply = self._awaits_reply and all(b.role == "assistant" for b in blocks)
        if self._awaits_reply and self.last_call and blocks:
            self.paused_at = blocks[-1].id if self.last_call.stop_reason == "pause_turn" else None

    def _follow_edit(self, edit: Edited) -> None:
        hidden = set(edit.hidden)
        self.tool_calls = {id_: b for id_, b in self.tool_calls.items() if b.id not in hidden}
        if edit.action == "held":
            self.held += self.blocks(id_ for id_ in edit.hidden if id_ in self.arrivals)
        elif edit.action in ("rewound", "reset"):
            self.held, self.last_failure = [], None
            self._awaits_reply = False
        else:
            self.was_edited = True
        if isinstance(edit, Compacted):
            if self._compacted_at_call is not None:
                self.calls_between_compactions.append(self.calls - self._compacted_at_call)
            self._compacted_at_call = self.calls
            self.last_failure = None
            self.failures.clear()

    def _follow_notes(self, step: int, edit: Edited) -> None:
        """A compaction or /clear ends the notes. Going back finds them as they were then."""
        if isinstance(edit, Compacted) or edit.action in ("rewound", "reset"):
            back_to = edit.numbers.get("step", 0) if edit.action == "rewound" else 0
            changes = bisect_left(self._notes_since, back_to, key=lambda change: change[0])
            at = self._notes_since[changes - 1][1] if changes else None
            noted = None if at is None else self._events[at]
            self.notes = noted if isinstance(noted, Noted) else None
            self._notes_since.append((step, at))

    def _follow_failure(self, failure: Failed) -> None:
        self.failures[failure.stage] += 1
        if failure.stage == NOTES:
            self.unnoted_tokens = 0  # try again after the next stretch, not on every request
        elif failure.stage not in ("instructions", "SessionStart", "PreCompact", "PostCompact"):
            self.last_failure = failure
