"""Stage 4, first try: the API refused the request, so the oldest rounds are dropped."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ctxlab.core.blocks import Block
from ctxlab.core.events import Event
from ctxlab.core.rules import round_starts
from ctxlab.stages.compaction.plan import INSTRUCTIONS, pinned, unanswered_start
from ctxlab.stages.turn import RECALL, Turn

MEDIA_LIST, MOST_LISTED = " Images and documents among them: block ", 50

Spare = Callable[[Turn, Sequence[Block]], list[Block]]  # picks what stays of the dropped blocks


@dataclass(frozen=True)
class ContextCollapse:
    """Needs no summariser, so it works when nothing else does. The user's words stay."""

    down_to: float = 0.6  # share of the room, or of the refused messages if they were smaller

    name = "Context Collapse"
    level = 4

    def __call__(self, turn: Turn) -> list[Event]:
        if not turn.refused:
            return turn.passed("The API has not refused the request.")
        if turn.history.refusals > 1:
            return turn.passed("Dropping old rounds has been tried, and was not enough.")
        target = int(self.down_to * min(turn.room, turn.size(turn.blocks)))
        blocks = without_old_rounds(turn, target, users_words)
        if (left := turn.size(blocks)) > target:
            rule = f"Dropping old rounds would leave {left:,} tokens, over the aim of {target:,}."
            return turn.passed(rule, tokens=left, line=target)
        rule = f"The API refused {turn.tokens:,} tokens, so the oldest rounds were dropped."
        return turn.edit("dropped", blocks, rule, tokens=turn.tokens, line=target)


def users_words(turn: Turn, old: Sequence[Block]) -> list[Block]:
    """What the user said, and the summary that holds what they said before that."""
    return [
        turn.make.text(block.user_words, "prompt") if block.kind == "result" else block
        for block in old
        if block.kind in ("prompt", "summary") or block.user_words
    ]


def without_old_rounds(turn: Turn, target: int, spare: Spare) -> list[Block]:
    """The context with as few whole rounds gone from its start as bring it within `target`."""

    def dropping_to(start: int) -> list[Block]:
        return [*in_place_of(turn, turn.blocks[:start], spare), *turn.blocks[start:]]

    starts = round_starts(turn.blocks) or [unanswered_start(turn.blocks)]
    first_fit = bisect_left(starts, True, key=lambda start: turn.size(dropping_to(start)) <= target)
    return dropping_to(starts[min(first_fit, len(starts) - 1)])  # the last round always stays


def in_place_of(turn: Turn, old: Sequence[Block], spare: Spare) -> list[Block]:
    """What stays of dropped blocks: CLAUDE.md, those that `spare` picks, a marker, and pins."""
    instructions = [block for block in old if block.origin in INSTRUCTIONS]
    loose = [block for block in old if not block.pinned]
    images = ", ".join(_media_ids(loose)[-MOST_LISTED:])
    note = "Earlier rounds were dropped to make room."
    note += f" {RECALL} can search them, and list their tool calls." if turn.offers_recall else ""
    note += f"{MEDIA_LIST}{images}." if images else ""
    return [*instructions, *spare(turn, loose), turn.make.injected(note, "boundary"), *pinned(old)]


def _media_ids(old: Sequence[Block]) -> list[str]:
    """No search finds an image, so the list in an earlier marker is carried over."""
    lists = [block.text.partition(MEDIA_LIST)[2] for block in old if block.origin == "boundary"]
    return [*re.findall(r"\d+", " ".join(lists)), *(str(b.id) for b in old if b.kind == "media")]
