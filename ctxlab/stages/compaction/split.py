"""Chooses which blocks a compaction replaces, and which stay word for word."""

from collections.abc import Sequence
from itertools import accumulate

from ctxlab.core.blocks import Block, total
from ctxlab.core.rules import call_id, is_answer, last_reply, open_calls, round_starts
from ctxlab.stages.shorten import shorten
from ctxlab.stages.turn import Turn


def tail_start(blocks: Sequence[Block], tokens: int) -> int:
    """Where the latest whole rounds within `tokens` begin. The last round always counts."""
    starts = round_starts(blocks)
    if not starts:
        return unanswered_start(blocks)
    before = [0, *accumulate(block.tokens for block in blocks)]
    return next((at for at in starts if before[-1] - before[at] <= tokens), starts[-1])


def unanswered_start(blocks: Sequence[Block]) -> int:
    """Where the user's newest words begin, if no reply follows them yet."""
    _, end = last_reply(blocks)
    said = (at for at in range(end, len(blocks)) if blocks[at].kind in ("prompt", "media"))
    return next(said, len(blocks))


def split(turn: Turn, keep: int, limit: int) -> tuple[list[Block], list[Block]]:
    """The blocks to summarise, and those to keep: about `keep` tokens, and at most `limit`.

    If even the last round is over the limit, its results are shortened. If that is not enough,
    it is summarised too. A prompt that has no reply yet always stays.
    """
    blocks = list(turn.blocks)
    start = tail_start(blocks, min(keep, limit))
    if turn.size(blocks[start:]) > limit:
        start = tail_start(blocks, 0)
    old, kept = blocks[:start], blocks[start:]
    if total(kept) > limit:
        kept = _with_shorter_results(turn, kept, limit)
    prompt_at = max(start, unanswered_start(blocks))
    reply_is_large = total(blocks[start:prompt_at]) > limit // 4
    if total(kept) > limit and reply_is_large and not open_calls(blocks):
        return blocks[:prompt_at], blocks[prompt_at:]
    return old, kept


def pinned(blocks: Sequence[Block]) -> list[Block]:
    """The pinned blocks, each tool call with its result."""
    pairs = {call_id(block) for block in blocks if block.pinned} - {""}
    return [block for block in blocks if block.pinned or (pairs and call_id(block) in pairs)]


def _with_shorter_results(turn: Turn, blocks: list[Block], limit: int) -> list[Block]:
    results = {block.id for block in blocks if is_answer(block) and not block.pinned}
    spare = limit - total(block for block in blocks if block.id not in results)
    share = max(50, spare * 3 // 4 // max(1, len(results)))  # the copy's size is only approximate
    return [
        shorten(turn, block, share) if block.id in results and block.tokens > share else block
        for block in blocks
    ]
