"""Stage 3: past the blocking line, nothing is sent."""

from dataclasses import dataclass

from msgspec.json import encode
from msgspec.structs import replace

from ctxlab.core.blocks import Block, total
from ctxlab.core.events import Blocked, Drifted, Event
from ctxlab.core.media import media_tokens
from ctxlab.core.rules import is_answer, last_reply
from ctxlab.stages.compaction.split import unanswered_start
from ctxlab.stages.turn import Turn

MOST_UNDERCOUNT = 4  # no tokenizer makes more than this many times the estimate of a text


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
    undercount = turn.size(turn.blocks) / max(1, turn.view.block_tokens)
    room = int(room / min(max(1, undercount), MOST_UNDERCOUNT))
    tokens, oversized = total(unanswered), []
    while tokens > room // 2:
        oversized.append(unanswered.pop())
        tokens -= oversized[-1].tokens
    return oversized


def after_last_refusal(turn: Turn) -> list[Event]:
    """Recovery has failed. Whatever would have every later request refused is put right."""
    if oversized := heavy_media(turn) or too_large_to_stay(turn):
        # What the API counted beyond the estimate leaves with the message.
        return [replace(event, drift=0) for event in set_aside(turn, oversized)]
    view = turn.view
    if view.tokens > (view.tokens - view.drift) * MOST_UNDERCOUNT:
        rule = "Nothing in the context explains that count, so the next request may try again."
        return [Drifted(tokens=-view.drift, rule=rule)]
    return []


def heavy_media(turn: Turn) -> list[Block]:
    """Unread images and PDFs, if they are most of the request. Their tokens are only a guess."""
    unread = turn.blocks[last_reply(turn.blocks)[1] :]
    media = [block for block in unread if media_tokens(block.data, turn.make.model)]
    weight = len(encode([block.data for block in media]))
    everything = [block.data for block in (*turn.view.setup.head, *turn.blocks)]
    return media if media and weight * 2 > len(encode(everything)) else []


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
    first = min(block.whole_id for block in oversized)
    note = f"A message of {tokens:,} tokens did not fit. Recall block {first} to read it."
    blocks = [  # a tool call still needs a result
        turn.make.shortened(block, "Set aside.") if block.id in ids else block
        for block in turn.blocks
        if block.id not in ids or is_answer(block)
    ]
    marker = turn.make.injected(note, "reminder")
    rule = f"A message of {tokens:,} tokens can never fit, and was set aside."
    return turn.edit("set-aside", [*blocks, marker], rule, tokens=tokens)
