"""A baseline: a window that slides. The oldest rounds fall out, and only the task stays."""

from collections.abc import Sequence
from dataclasses import dataclass

from ctxlab.core.blocks import Block
from ctxlab.core.events import Event
from ctxlab.stages.collapse import in_place_of, without_old_rounds
from ctxlab.stages.compaction.plan import split
from ctxlab.stages.turn import Turn


@dataclass(frozen=True)
class SlidingWindow:
    down_to: float = 0.7  # share of the room; sliding on every call would break the cache each time

    name = "sliding window"
    level = 2

    def __call__(self, turn: Turn) -> list[Event]:
        tokens, line = turn.tokens, turn.limits.compact_at
        if tokens < line:
            return turn.passed(f"{tokens:,} tokens are under {line:,}.", tokens=tokens, line=line)
        target = int(self.down_to * turn.room)
        blocks = without_old_rounds(turn, target, first_prompt)
        if turn.view.tokens_with(blocks) >= turn.limits.block_at:  # the last round is too large
            old, kept, _ = split(turn, keep=0, limit=target // 2)
            blocks = [*in_place_of(turn, old, first_prompt), *kept]
        if turn.view.tokens_with(blocks) >= min(tokens, turn.limits.block_at):
            return turn.passed("Dropping old rounds would not make room.", tokens=tokens, line=line)
        rule = f"{tokens:,} tokens reached {line:,}, so the oldest rounds fell out."
        return turn.edit("dropped", blocks, rule, tokens=tokens, line=line)


def first_prompt(turn: Turn, old: Sequence[Block]) -> list[Block]:
    """The task, unless it is so large that it would crowd out the work."""
    return [block for block in old if block.kind == "prompt" and block.tokens < turn.room // 4][:1]
