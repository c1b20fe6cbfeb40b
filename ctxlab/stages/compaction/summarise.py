"""Shows old blocks to a summariser, and checks what it writes.

1. Gather what this summariser reads (see `Writer`): the log, whole results, or the context.
2. If that is too long for it, show it in parts, each behind the summary of those before.
3. If a model wrote the text, let the keyless summariser add what the model dropped.
4. Refuse a text that is empty, or larger than what it replaces.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec.structs import replace

from ctxlab import summary
from ctxlab.core.aside import aside
from ctxlab.core.blocks import Block, text_block, to_messages, total
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.events import Failed
from ctxlab.core.frozen import well_formed
from ctxlab.core.models import tokenizer_of
from ctxlab.core.rules import round_starts
from ctxlab.speakers import as_reminder
from ctxlab.stages.compaction.plan import COMES_BACK, Plan, Strategy, summary_budget
from ctxlab.stages.turn import Turn
from ctxlab.stages.writer import Assignment, TooLongToRead, Writer, function_writer

KEYLESS_SUMMARY = function_writer(summary.summarize)
KEYLESS_NOTES = function_writer(summary.write_notes)

LOG_REACH = 1_000_000  # tokens of the log that are read again; before that, a summary stands in
SMALLEST_PART = 500
NOTHING_READABLE = "The earlier part of this conversation held no text that could be summarised."


def summarise(turn: Turn, plan: Plan, strategy: Strategy, instructions: str = "") -> str:
    """The text that will stand in for `plan.old`. Raises CompactionFailed if there is none."""
    budget = summary_budget(turn, plan.staying)
    if strategy.method == "summary":
        writer = KEYLESS_SUMMARY if strategy.keyless else turn.summarizer or KEYLESS_SUMMARY
        return write(turn, writer, "summariser", plan.old, budget, instructions)
    if turn.history.notes and turn.history.notes.text:  # a note-taker wrote them along the way
        return turn.history.notes.text
    return write(turn, turn.note_taker or KEYLESS_NOTES, "note-taker", plan.old, budget)


@aside()  # a summariser's own API calls are not turns, even on a wrapped client
def write(
    turn: Turn, writer: Writer, who: str, old: Sequence[Block], budget: int, instructions: str = ""
) -> str:
    """What `writer` makes of `old`, within `budget`. `who` names the writer in errors."""
    from_the_log = writer.reads == "log" or writer.is_live
    originals = readable(_originals(turn, old, from_the_log))
    if not originals:
        return NOTHING_READABLE
    try:
        shown = list(old) if writer.reads == "context" else originals
        text = _write_in_parts(turn, writer, shown, budget, instructions)
        if text and writer.is_live:
            text = summary.complete(text, to_messages(originals), budget, instructions)
    except Exception as error:
        raise CompactionFailed(f"The {who} raised {type(error).__name__}.") from error
    if not text and not writer.has_window:  # a keyless one, which found nothing worth quoting
        return NOTHING_READABLE
    if not text:
        raise CompactionFailed(f"The {who} returned no text.")
    count = turn.make.count_tokens
    if count(text) > budget and count(text, turn.make.model) >= total(old):
        raise CompactionFailed(f"The {who} returned more than it was meant to replace.")
    return well_formed(text)


def failure_event(error: CompactionFailed, stage: str = "") -> Failed:
    return Failed(stage=stage, rule=str(error), detail=well_formed(str(error.__cause__ or "")))


def _originals(turn: Turn, old: Sequence[Block], from_the_log: bool) -> list[Block]:
    """`old`, with each shortened result whole again and summaries replaced by their sources.

    A summary of a summary loses more each time, so `from_the_log` goes back to what was really
    said. Otherwise a summary that opens the conversation stays, and only later ones are opened.
    """
    opening = next((b for b in old if b.kind in ("summary", "prompt", "reply")), None)
    found: dict[int, Block] = {}
    waiting, tokens = list(old), -total(old)
    while waiting:  # from the newest back, so that it is the oldest that stay out of reach
        block = waiting.pop()
        if from_the_log:
            is_opened = tokens < LOG_REACH
        else:
            is_opened = block.kind == "summary" and block is not opening
        if is_opened and (sources := turn.history.replaced_by(block)):
            waiting += sources
        else:
            found[block.whole_id] = turn.history.whole(block)
            tokens += found[block.whole_id].tokens
    blocks = list(reversed(found.values()))
    if from_the_log:  # pins and spared prompts go back to where they were said
        blocks.sort(key=lambda block: turn.history.arrivals.get(block.id, -1))
    return blocks


def readable(originals: Sequence[Block]) -> list[Block]:
    """The user's words in blocks of their own, and all other text marked as not theirs."""
    blocks: list[Block] = []
    said: list[Block] = []  # what the user said inside results
    for block in originals:
        if said and block.kind != "result":  # results must stay first in their message
            blocks += said
            said = []
        if block.kind in ("thinking", "unseen") or block.origin in COMES_BACK:
            continue
        if block.kind == "injected":
            block = replace(block, role="user", data=text_block(as_reminder(block.text)))
        elif block.kind == "summary":
            block = replace(block, data=text_block(_tagged(block.text)))
        if block.user_words and block.kind == "result":
            said.append(replace(block, kind="prompt", data=text_block(block.user_words), tokens=0))
        blocks.append(block)
    # The previous summary goes first, which is how a summariser knows it.
    earlier = next((block for block in blocks if block.kind == "summary"), None)
    return sorted([*blocks, *said], key=lambda block: block is not earlier)


def _tagged(summary_text: str) -> str:
    bare = summary_text.strip().removeprefix("<summary>").removesuffix("</summary>").strip("\n")
    return f"<summary>\n{bare}\n</summary>"


def _write_in_parts(
    turn: Turn, writer: Writer, blocks: list[Block], budget: int, instructions: str
) -> str:
    """Have `writer` read `blocks` in parts that fit its window. Empty if it wrote no text."""
    summary_tokens = round(budget * tokenizer_of(turn.make.model).factor)
    limit = total(blocks)
    # The blocks' sizes are estimates, and the API's own count may have shown them to be too high.
    window = turn.limits.window * max(limit, 1) // max(1, min(limit, turn.size(blocks)))
    if writer.has_window and limit > window - summary_tokens:
        # The answer needs room, and so does the summary of the parts before.
        limit = max(window - 2 * summary_tokens, SMALLEST_PART)
    while True:
        text = ""
        try:
            for part in _parts(turn, blocks, limit):
                if text or (part[0].role != "user" and writer.has_window):
                    part.insert(0, turn.make.text(_tagged(text), "summary"))
                job = Assignment(part, budget, instructions, turn.view, turn.history, turn.make)
                text = writer.write(job)
                if not isinstance(text, str) or not text.strip():
                    return ""
                if turn.make.count_tokens(text, turn.make.model) > turn.limits.window:
                    break  # it would only grow from here, and `write` refuses it
            return text
        except TooLongToRead:
            if limit <= SMALLEST_PART:
                raise
            limit = max(limit // 2, SMALLEST_PART)


def _parts(turn: Turn, blocks: list[Block], limit: int) -> Iterator[list[Block]]:
    """Runs of whole rounds, of at most `limit` tokens each."""
    if total(blocks) <= limit:
        yield list(blocks)
        return
    part: list[Block] = []
    tokens = 0
    for start, end in pairwise([0, *round_starts(blocks), len(blocks)]):
        whole = blocks[start:end]
        for piece in [whole] if total(whole) <= limit else _slices(turn, whole, limit):
            if part and tokens + total(piece) > limit:
                yield part
                part, tokens = [], 0
            part += piece
            tokens += total(piece)
    if part:
        yield part


def _slices(turn: Turn, blocks: list[Block], limit: int) -> Iterator[list[Block]]:
    """A round that is too large for one part, as slices of plain text."""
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
