"""Stage 3: past the blocking line, nothing is sent.

A new message that can never fit would block every later request too, so it is set aside.
"""

from dataclasses import dataclass

from msgspec.json import encode
from msgspec.structs import replace

from ctxlab.claude_code import MAX_FAILURES
from ctxlab.core.blocks import Block, total
from ctxlab.core.events import Blocked, Drifted, Event
from ctxlab.core.media import media_tokens
from ctxlab.core.rules import is_answer, last_reply
from ctxlab.core.view import SETUP
from ctxlab.stages.auto import keeps_refilling
from ctxlab.stages.turn import Turn

MOST_UNDERCOUNT = 4  # no tokenizer makes more than this many times the estimate of a text


@dataclass(frozen=True)
class BlockRequest:
    name = "blocking"
    level = 3

    def __call__(self, turn: Turn) -> list[Event]:
        tokens, line = turn.tokens, turn.limits.block_at
        if tokens < line:
            rule = f"{tokens:,} tokens are under the blocking line of {line:,}."
            return turn.passed(rule, tokens=tokens, line=line)
        oversized = too_large_to_stay(turn)
        rule = (
            f"The request needs {tokens:,} tokens, but a window of {turn.limits.window:,} "
            f"blocks at {line:,}: {cause(turn, oversized)}."
        )
        blocked = Blocked(rule=rule, numbers={"tokens": tokens, "line": line})
        return [blocked, *set_aside(turn, oversized)]


def too_large_to_stay(turn: Turn) -> list[Block]:
    """The largest blocks that the model has not read, until the rest take half the room at most."""
    room = turn.limits.block_at - turn.view.head_tokens - _pinned_tokens(turn)
    if room <= 0:
        return []  # no message would fit, so this one is not to blame
    undercount = (turn.tokens - turn.view.head_tokens) / max(1, turn.view.block_tokens)
    room = int(room / min(max(1, undercount), MOST_UNDERCOUNT))
    unread = sorted(_unread(turn), key=lambda block: block.tokens)
    tokens, oversized = total(unread), []
    while tokens > room // 2:
        oversized.append(unread.pop())
        tokens -= oversized[-1].tokens
    return oversized


def cause(turn: Turn, oversized: list[Block]) -> str:
    """Why the request does not fit, and what the user can do."""
    head, pinned = turn.view.head_tokens, _pinned_tokens(turn)
    if oversized:
        beside = f"{head:,} of setup" + f" and {pinned:,} of pinned messages" * bool(pinned)
        return (
            f"the new message takes {total(oversized):,} beside {beside}, "
            "so it stays in the log but is left out from now on"
        )
    if pinned > max(0, turn.limits.block_at - head) // 2 and head < turn.limits.block_at:
        return f"pinned messages take {pinned:,}, so pin less or use a larger window"
    failure = turn.history.last_failure
    failed = f"compaction failed ({failure.rule.rstrip('.')})" if failure else ""
    if not failed and keeps_refilling(turn, MAX_FAILURES):
        failed = (
            f"compaction stopped, because the context refilled at once {MAX_FAILURES} times in a "
            "row, so take in less at a time or use a larger window"
        )
    if head > turn.limits.block_at // 2:
        advice = f"and {failed}" if failed else "so use a larger window"
        return f"{SETUP} alone takes {head:,}, {advice}"
    if failed:
        return failed
    return "no stage could shrink the history, so compact it, clear it or use a larger window"


def set_aside(turn: Turn, oversized: list[Block]) -> list[Event]:
    """The edit that replaces these blocks by a marker."""
    if not oversized:
        return []
    ids, tokens = {block.id for block in oversized}, total(oversized)
    first = min(block.whole_id for block in oversized)
    note = f"A message of {tokens:,} tokens did not fit. {turn.where_to_find(first)}"
    blocks = [  # a tool call still needs a result
        turn.make.shortened(block, f"Too large to show. {turn.where_to_find(block.whole_id)}")
        if block.id in ids
        else block
        for block in turn.blocks
        if block.id not in ids or is_answer(block)
    ]
    if not all(map(is_answer, oversized)):
        blocks.append(turn.make.injected(note, "reminder"))
    rule = f"A message of {tokens:,} tokens can never fit, and was set aside."
    return turn.edit("set-aside", blocks, rule, tokens=tokens)


def after_last_refusal(turn: Turn) -> list[Event]:
    """After recovery has failed: remove whatever would have every later request refused too."""
    if oversized := _heavy_media(turn) or too_large_to_stay(turn):
        # What the API counted beyond the estimate leaves with the message.
        return [replace(event, drift=0) for event in set_aside(turn, oversized)]
    view = turn.view
    if view.tokens > (view.tokens - view.drift) * MOST_UNDERCOUNT:
        rule = "Nothing in the context explains that count, so the next request may try again."
        return [Drifted(tokens=-view.drift, rule=rule)]
    return []


def _heavy_media(turn: Turn) -> list[Block]:
    """Unread images and PDFs, if they are most of the request. Their tokens are only a guess."""
    media = [block for block in _unread(turn) if media_tokens(block.data, turn.make.model)]
    weight = len(encode([block.data for block in media]))
    everything = [block.data for block in (*turn.view.setup.head, *turn.blocks)]
    return media if media and weight * 2 > len(encode(everything)) else []


def _unread(turn: Turn) -> list[Block]:
    """What has come since the last reply and may be set aside: no pin, and no summary."""
    _, end = last_reply(turn.blocks)
    stays = ("claude-md", "memory", "boundary")
    return [
        b for b in turn.blocks[end:] if not (b.pinned or b.kind == "summary" or b.origin in stays)
    ]


def _pinned_tokens(turn: Turn) -> int:
    return total(block for block in turn.blocks if block.pinned)
