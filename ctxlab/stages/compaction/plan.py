"""Plans a compaction: which blocks go, which stay word for word, and how long the summary may be.

A history is cut only between rounds. The sizes all follow from one figure, the `allowance`:
the most that a compaction should leave.
"""

from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Literal, NamedTuple

from ctxlab.core import rules
from ctxlab.core.blocks import Block, total
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.models import tokenizer_of
from ctxlab.stages.shorten import shorten
from ctxlab.stages.turn import Turn

INSTRUCTIONS = ("claude-md", "memory")  # origins of the blocks that are read from a project's files
NOTHING_NEW = "There is nothing new to summarise."
COMES_BACK = (*INSTRUCTIONS, "boundary", "file")  # so a summary need not hold them

BOUNDARY_TOKENS = 70
SHORTEST_HISTORY = 200  # tokens; no summary of less would be smaller
SHORT_HISTORY = 600


class Plan(NamedTuple):
    old: list[Block]  # what the summary will stand in for
    kept: list[Block]  # what stays after it
    before: tuple[Block, ...] = ()  # what stays ahead of it, when only the end is summarised

    @property
    def staying(self) -> list[Block]:
        return [*self.before, *pinned(self.old), *self.kept]


class Strategy(NamedTuple):
    """One way to compact."""

    method: Literal["notes", "summary"]  # where the text comes from
    plan: Callable[[Turn], Plan]  # raises CompactionFailed if this way is of no use now
    keyless: bool = False  # use the keyless summariser, even if the session has another


def by_summary(keep: int = 0) -> Strategy:
    """Summarise everything but the last round, or but the latest rounds within `keep` tokens."""

    def plan(turn: Turn) -> Plan:
        return _worthwhile(turn, split(turn, keep, kept_limit(turn)))

    return Strategy("summary", plan)


def by_summary_of_part(at: int, part: Literal["start", "end"]) -> Strategy:
    """Summarise only the blocks before position `at`, or only those from it on."""

    def plan(turn: Turn) -> Plan:
        start, end = list(turn.blocks[:at]), list(turn.blocks[at:])
        return _worthwhile(turn, Plan(start, end) if part == "start" else Plan(end, [], (*start,)))

    return Strategy("summary", plan)


def by_notes(keep: int) -> Strategy:
    """Let the session notes stand in for old rounds. Recent ones stay, within `keep` tokens."""

    def plan(turn: Turn) -> Plan:
        blocks, limit = list(turn.blocks), kept_limit(turn)
        latest = min(noted_blocks(turn), tail_start(blocks, min(keep, limit)))
        start = max((at for at in rules.round_starts(blocks) if at <= latest), default=0)
        if not start:
            raise CompactionFailed("There are no session notes to use.")
        if (staying := turn.size(blocks[start:])) > limit:
            sizes = f"{staying:,} tokens would stay, and only {limit:,} may"
            raise CompactionFailed(f"The notes free too little: {sizes}.")
        return Plan(blocks[:start], blocks[start:])

    return Strategy("notes", plan)


def split(turn: Turn, keep: int, limit: int) -> Plan:
    """Keep the latest rounds: about `keep` tokens of them, and at most `limit`.

    If even the last round is over the limit, its results are shortened. If that is not enough,
    it goes too. A prompt that has no reply yet always stays.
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
    if total(kept) > limit and reply_is_large and not rules.open_calls(blocks):
        return Plan(blocks[:prompt_at], blocks[prompt_at:])
    return Plan(old, kept)


def tail_start(blocks: Sequence[Block], tokens: int) -> int:
    """Where the latest whole rounds within `tokens` begin. The last round always counts."""
    starts = rules.round_starts(blocks)
    if not starts:
        return unanswered_start(blocks)
    before = [0, *accumulate(block.tokens for block in blocks)]
    return next((at for at in starts if before[-1] - before[at] <= tokens), starts[-1])


def unanswered_start(blocks: Sequence[Block]) -> int:
    """Where the user's newest words begin, if no reply follows them yet. Otherwise the end."""
    _, end = rules.last_reply(blocks)
    unread = range(end, len(blocks))
    said = (
        at for at in unread if blocks[at].kind in ("prompt", "media") or blocks[at].role == "system"
    )
    return next(said, len(blocks))


def noted_blocks(turn: Turn) -> int:
    """How many of the context's leading blocks the session notes cover."""
    if notes := turn.history.notes:
        for at in reversed(range(len(turn.blocks))):
            if turn.blocks[at].whole_id == notes.upto:
                return at + 1
    return 0


def pinned(blocks: Sequence[Block]) -> list[Block]:
    """The blocks that no stage may remove: pins, and calls that are still running.

    A call always comes with its results, and a result with its call. The latest such call also
    keeps its reply's thinking, which the API wants if no other reply follows.
    """
    calls = {rules.call_id(block) for block in blocks if block.pinned} - {""}
    calls |= rules.running_calls(blocks)
    if not calls:
        return [block for block in blocks if block.pinned]
    latest = max((at for at, b in enumerate(blocks) if rules.call_id(b) in calls), default=0)
    start, end = rules.last_reply(blocks[: latest + 1])
    thinking = {block.id for block in blocks[start:end] if block.kind == "thinking"}
    return [b for b in blocks if b.pinned or rules.call_id(b) in calls or b.id in thinking]


def fixed_tokens(turn: Turn) -> int:
    """Tokens of the messages that every compaction leaves: pins, CLAUDE.md and memory."""
    return total(block for block in turn.blocks if block.pinned or block.origin in INSTRUCTIONS)


def allowance(turn: Turn) -> int:
    """The most that a compaction should leave, so that the work can go on for a while."""
    return int(turn.room * turn.recipe.room_share)


def kept_limit(turn: Turn) -> int:
    """Tokens left for recent messages after the summary, pins and CLAUDE.md."""
    summary = int(summary_budget(turn) * tokenizer_of(turn.make.model).factor)
    fixed = fixed_tokens(turn)
    left = allowance(turn) - summary - fixed - BOUNDARY_TOKENS
    # Large pins can use up the allowance. Recent messages then share what is under the line.
    under_the_line = max(0, turn.limits.block_at - turn.view.head_tokens - fixed)
    return max(left, min(allowance(turn), under_the_line) // 4)


def summary_budget(turn: Turn, staying: Sequence[Block] = ()) -> int:
    """The summary's size in o200k tokens: a part of the room, and at most half of what is freed."""
    freed = turn.size(turn.blocks) - turn.size(staying) - BOUNDARY_TOKENS
    # Half of a short history would be too little to say anything, so that may get nearly all.
    worthwhile = max(freed / 2, min(freed * 0.9, SHORT_HISTORY))
    under_the_line = turn.limits.block_at - turn.view.head_tokens - fixed_tokens(turn)
    room = min(turn.room, under_the_line) if under_the_line > 0 else turn.room
    budget = min(worthwhile, room / 4) / tokenizer_of(turn.make.model).factor
    usual = turn.recipe.summary_tokens
    return max(1, min(int(budget), max(turn.limits.scaled(usual), usual // 4)))


def _worthwhile(turn: Turn, plan: Plan) -> Plan:
    """The plan, unless it could not make the context smaller."""
    only_a_summary = all(b.kind == "summary" or b.origin in COMES_BACK for b in plan.old)
    if only_a_summary and turn.size(turn.blocks) <= turn.size(
        [*plan.before, *plan.old, *plan.kept]
    ):
        raise CompactionFailed(NOTHING_NEW)
    if turn.size(turn.blocks) - turn.size(plan.staying) < SHORTEST_HISTORY:
        raise CompactionFailed("There is too little to summarise: no summary would be smaller.")
    return plan


def _with_shorter_results(turn: Turn, blocks: list[Block], limit: int) -> list[Block]:
    """The blocks, with their results cut to equal shares of what `limit` leaves for them."""
    results = {block.id for block in blocks if rules.is_answer(block) and not block.pinned}
    spare = limit - total(block for block in blocks if block.id not in results)
    share = max(50, spare * 3 // 4 // max(1, len(results)))  # the copy's size is only approximate
    return [
        shorten(turn, block, share) if block.id in results and block.tokens > share else block
        for block in blocks
    ]
