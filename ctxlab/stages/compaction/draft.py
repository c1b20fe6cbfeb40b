"""A draft is a compaction before it is committed: a text, what it replaces, and what stays."""

from typing import Literal, NamedTuple

from ctxlab.core.blocks import Block, total
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.models import tokenizer_of
from ctxlab.stages.compaction.shown import COMES_BACK
from ctxlab.stages.compaction.split import split
from ctxlab.stages.compaction.writing import BOUNDARY_TOKENS, summary_budget, write
from ctxlab.stages.turn import Turn

SHORTEST_HISTORY = 200  # tokens


class Draft(NamedTuple):
    method: Literal["notes", "summary"]
    text: str
    old: list[Block]  # what the text stands in for
    kept: list[Block]
    before: tuple[Block, ...] = ()  # what stays ahead of it, when only the end is summarised


def from_summary(turn: Turn, instructions: str, keep: int = 0) -> Draft:
    """A nine-section summary of everything but the last round, or the last `keep` tokens."""
    old, kept = split(turn, keep, kept_limit(turn))
    return Draft("summary", _summary(turn, old, kept, instructions), old, kept)


def from_part(turn: Turn, instructions: str, at: int, start: bool) -> Draft:
    """A summary of only the start of the context, up to block `at`, or of only the rest."""
    first, rest = list(turn.blocks[:at]), list(turn.blocks[at:])
    if start:
        return Draft("summary", _summary(turn, first, rest, instructions), first, rest)
    return Draft("summary", _summary(turn, rest, first, instructions), rest, [], tuple(first))


def allowance(turn: Turn) -> int:
    """The most that a compaction should leave, so that the work can go on for a while."""
    return int(turn.room * turn.recipe.room_share)


def kept_limit(turn: Turn) -> int:
    """The allowance, less what must be there in any case."""
    summary = summary_budget(turn) * tokenizer_of(turn.make.model).factor
    standing = total(b for b in turn.blocks if b.pinned or b.origin in ("claude-md", "memory"))
    return max(allowance(turn) - int(summary) - standing - BOUNDARY_TOKENS, allowance(turn) // 4)


def _summary(turn: Turn, old: list[Block], kept: list[Block], instructions: str) -> str:
    only_a_summary = all(block.kind == "summary" or block.origin in COMES_BACK for block in old)
    if only_a_summary and turn.size(turn.blocks) <= turn.size([*old, *kept]):
        raise CompactionFailed("There is nothing to summarise yet.")
    if turn.size(turn.blocks) - turn.size(kept) < SHORTEST_HISTORY:
        raise CompactionFailed("There is too little to summarise: no summary would be smaller.")
    return write(turn, old, summary_budget(turn, kept), instructions)
