"""Shows a summariser the old blocks, and checks what it returns."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from ctxlab import summary
from ctxlab.core.aside import aside
from ctxlab.core.blocks import Block, text_block, to_messages, total
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.events import Failed
from ctxlab.core.frozen import thaw, well_formed
from ctxlab.core.maker import as_reminder
from ctxlab.core.models import tokenizer_of
from ctxlab.core.protocols import Summarizer
from ctxlab.core.rules import round_starts
from ctxlab.core.tokens import count_tokens
from ctxlab.stages.turn import Turn

COMES_BACK = ("boundary", "claude-md", "memory", "file")  # so a summary need not hold them
BOUNDARY_TOKENS = 70
SHORT_HISTORY = 600
NOTHING_READABLE = "The earlier part of this conversation held no text that could be summarised."


def summary_budget(turn: Turn, kept: Sequence[Block] = ()) -> int:
    """In o200k tokens: a part of the room, and at most half of what the compaction frees."""
    factor = tokenizer_of(turn.make.model).factor
    freed = turn.size(turn.blocks) - turn.size(kept) - BOUNDARY_TOKENS
    # Half of a short history would be too little to say anything, so that may get nearly all.
    worthwhile = max(freed / 2, min(freed * 0.9, SHORT_HISTORY))
    budget = min(worthwhile, turn.room / 4) / factor
    usual = turn.recipe.summary_tokens
    return max(1, min(int(budget), max(turn.limits.scaled(usual), usual // 4)))


@aside()
def write(
    turn: Turn, old: Sequence[Block], budget: int, instructions: str = "", notes: bool = False
) -> str:
    """The summary of `old`, or the notes on it. Raises CompactionFailed if there is none."""
    who, own = ("note-taker", turn.note_taker) if notes else ("summariser", turn.summarizer)
    blocks = readable(turn, old)
    if not blocks:
        return NOTHING_READABLE
    try:
        if own in (None, summary.summarize, summary.write_notes, summary.stand_in):
            keyless = own or (summary.write_notes if notes else summary.summarize)  # no window
            text = keyless(to_messages(blocks), budget=budget, instructions=instructions)
            text = text or NOTHING_READABLE
        elif getattr(own, "reads_context", False):  # a model that has the context in its cache
            text = own(to_messages(old), budget=budget, instructions=instructions)
            # It saw results as stages had left them; what it dropped is taken from the whole ones.
            text = text.strip() and summary.complete(
                text, to_messages(blocks), budget, instructions
            )
        else:
            text = _in_parts(turn, own, blocks, budget, instructions)
    except Exception as error:
        raise CompactionFailed(f"The {who} raised {type(error).__name__}.") from error
    if not isinstance(text, str) or not text.strip():
        raise CompactionFailed(f"The {who} returned no text.")
    if count_tokens(text) > budget and count_tokens(text, turn.make.model) >= total(old):
        raise CompactionFailed(f"The {who} returned more than it was meant to replace.")
    return well_formed(text)


def failed(error: Exception, stage: str = "") -> Failed:
    return Failed(stage=stage, rule=str(error), detail=well_formed(str(error.__cause__ or "")))


def readable(turn: Turn, old: Sequence[Block]) -> list[Block]:
    """What a summariser is shown: every result whole again, and the user's words apart."""
    blocks: list[Block] = []
    said: list[Block] = []
    for block in _originals(turn, old):
        if said and block.kind != "result":  # results must stay first in their message
            blocks, said = [*blocks, *said], []
        if block.kind in ("thinking", "unseen") or block.origin in COMES_BACK:
            continue
        if block.kind == "injected":
            block = replace(block, role="user", data=text_block(as_reminder(block.text)))
        elif block.kind == "summary":
            block = replace(block, data=text_block(f"<summary>\n{block.text}\n</summary>"))
        if block.user_words:
            said.append(replace(block, kind="prompt", data=text_block(block.user_words), tokens=0))
        blocks.append(block)
    # The previous summary goes first, which is how a summariser knows it.
    earlier = next((block for block in blocks if block.kind == "summary"), None)
    return sorted([*blocks, *said], key=lambda block: block is not earlier)


def _originals(turn: Turn, old: Sequence[Block]) -> Iterator[Block]:
    """A summariser builds on one earlier summary. One from a /rewind is read at its source."""
    history, waiting, begun = turn.history, list(reversed(old)), False
    while waiting:
        block = waiting.pop()
        source = history.summarised.get(block.id, ()) if begun else ()
        source = tuple(id_ for id_ in source if id_ < block.id and id_ in history.blocks)
        waiting += [history.blocks[id_] for id_ in reversed(source)]
        if not source:
            yield history.whole(block)
        begun = begun or block.kind in ("summary", "prompt", "reply")


def _in_parts(
    turn: Turn, summarizer: Summarizer, blocks: list[Block], budget: int, instructions: str
) -> str:
    """A summariser has a window too. Each part starts with the summary of the parts before it."""
    text = ""
    reserve = round(budget * tokenizer_of(turn.make.model).factor)  # for that, and for the answer
    limit = turn.limits.window - reserve
    for part in _parts(
        turn, blocks, limit if total(blocks) <= limit else max(limit - reserve, 500)
    ):
        if text or part[0].role != "user":
            part.insert(0, turn.make.text(f"<summary>\n{text}\n</summary>", "summary"))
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
        text = block.text
        step = max(100, len(text) * limit // max(block.tokens, 1) // 2)
        start = 0
        while start < len(text):
            end = start + step
            if end < len(text):  # end on a line's or a word's end, so that no fact is split
                end = max(text.rfind("\n", start, end), text.rfind(" ", start, end), start) + 1
                end = end if end > start + step // 2 else start + step
            label = "" if block.kind == "prompt" else f"[part of a {block.kind} block]\n"
            if text[start:end].strip():
                yield [
                    turn.make.text(label + text[start:end], block.kind if not label else "reply")
                ]
            start = end
