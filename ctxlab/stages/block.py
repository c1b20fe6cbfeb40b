"""Stage 3: past the blocking line, nothing is sent."""

from dataclasses import dataclass

from ctxlab.core.blocks import Block, total
from ctxlab.core.events import Blocked, Event
from ctxlab.stages.compaction.split import unanswered_start
from ctxlab.stages.turn import Turn


@dataclass(frozen=True)
class BlockRequest:
    name = "blocking"
    level = 3

    def __call__(self, turn: Turn) -> list[Event]:
        tokens, line = turn.tokens, turn.limits.block_at
        numbers = {"tokens": tokens, "line": line}
        if tokens < line:
            return turn.passed(
                f"{tokens:,} tokens are under the blocking line of {line:,}.", **numbers
            )

        # A message that can never fit would block every later request too, so it is set aside.
        oversized = too_large_to_stay(turn)
        rule = (
            f"The request needs {tokens:,} tokens, but a window of {turn.limits.window:,} "
            f"blocks at {line:,}: {culprit(turn, oversized)}."
        )
        return [Blocked(rule=rule, numbers=numbers), *set_aside(turn, oversized)]


def too_large_to_stay(turn: Turn) -> list[Block]:
    """The largest of the user's unanswered blocks, until the rest take half the room at most."""
    room = turn.limits.block_at - turn.view.head_tokens
    unanswered = sorted(turn.blocks[unanswered_start(turn.blocks) :], key=lambda b: b.tokens)
    if room <= 0:
        return []  # the fault is the system prompt's
    tokens, oversized = total(unanswered), []
    while tokens > room // 2:
        oversized.append(unanswered.pop())
        tokens -= oversized[-1].tokens
    return oversized


def culprit(turn: Turn, oversized: list[Block]) -> str:
    head, pinned = turn.view.head_tokens, total(block for block in turn.blocks if block.pinned)
    if oversized:
        return (
            f"the new message takes {total(oversized):,} beside {head:,} of system prompt and "
            "tools, so it stays in the log but is left out from now on"
        )
    if head > turn.limits.block_at // 2:
        return f"the system prompt and tools alone take {head:,}, so use a larger window"
    if pinned > (turn.limits.block_at - head) // 2:
        return f"pinned messages take {pinned:,}, so pin less or use a larger window"
    return "no stage could shrink the history, so compact it, clear it or use a larger window"


def set_aside(turn: Turn, oversized: list[Block]) -> list[Event]:
    if not oversized:
        return []
    ids, tokens = {block.id for block in oversized}, total(oversized)
    note = f"A message of {tokens:,} tokens did not fit. Recall block {min(ids)} to read it."
    blocks = [block for block in turn.blocks if block.id not in ids]
    marker = turn.make.injected(note, "reminder")
    rule = f"A message of {tokens:,} tokens can never fit, and was set aside."
    return turn.edit("set-aside", [*blocks, marker], rule, tokens=tokens)
