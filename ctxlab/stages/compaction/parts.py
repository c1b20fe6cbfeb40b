"""A summariser has a window too, so a long history is shown to it in parts."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ctxlab.core.blocks import Block, to_messages, total
from ctxlab.core.frozen import thaw
from ctxlab.core.models import tokenizer_of
from ctxlab.core.protocols import Summarizer
from ctxlab.core.rules import round_starts
from ctxlab.core.tokens import count_tokens
from ctxlab.stages.compaction.shown import as_summary
from ctxlab.stages.turn import Turn

SMALLEST_PART = 500


def in_parts(
    turn: Turn, summarizer: Summarizer, blocks: list[Block], budget: int, instructions: str
) -> str:
    """Each part starts with the summary of the parts before it."""
    summary_tokens = round(budget * tokenizer_of(turn.make.model).factor)
    limit = turn.limits.window - summary_tokens  # the answer needs room
    if total(blocks) > limit:
        limit = max(limit - summary_tokens, SMALLEST_PART)  # and so does the summary so far
    text = ""
    for part in _parts(turn, blocks, limit):
        if text or part[0].role != "user":
            part.insert(0, turn.make.text(as_summary(text), "summary"))
        text = summarizer(thaw(to_messages(part)), budget=budget, instructions=instructions)
        if not isinstance(text, str) or not text.strip():
            return ""
        if count_tokens(text, turn.make.model) > turn.limits.window:
            break  # it only grows from here, and the caller refuses it
    return text


def _parts(turn: Turn, blocks: list[Block], limit: int) -> Iterator[list[Block]]:
    part: list[Block] = []
    tokens = 0
    for start, end in pairwise([0, *round_starts(blocks), len(blocks)]):
        whole = blocks[start:end]
        for piece in [whole] if total(whole) <= limit else _as_slices(turn, whole, limit):
            if part and tokens + total(piece) > limit:
                yield part
                part, tokens = [], 0
            part += piece
            tokens += total(piece)
    yield part


def _as_slices(turn: Turn, blocks: list[Block], limit: int) -> Iterator[list[Block]]:
    """A round that is too large for one part goes as plain text, a slice at a time."""
    for block in blocks:
        chars = max(100, len(block.text) * limit // max(block.tokens, 1) // 2)
        # A slice ends with a line if it can, or else with a word, so that no fact is split.
        most = rf".{{{chars // 2},{chars}}}"
        slices = re.findall(rf"(?s){most}\n|{most} |.{{1,{chars}}}", block.text)
        for text in filter(str.strip, slices):
            if block.kind == "prompt":
                yield [turn.make.text(text, "prompt")]
            else:
                yield [turn.make.injected(f"Part of a {block.kind} block:\n{text}", "reminder")]
