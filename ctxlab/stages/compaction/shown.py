"""What a summariser is shown of the old blocks."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ctxlab.core.blocks import Block, text_block
from ctxlab.core.maker import as_reminder
from ctxlab.stages.turn import Turn

COMES_BACK = ("boundary", "claude-md", "memory", "file")  # so a summary need not hold them


def readable(turn: Turn, old: Sequence[Block]) -> list[Block]:
    """Every result whole again, the user's words apart, and all other text marked as not theirs."""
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
            block = replace(block, data=text_block(as_summary(block.text)))
        if block.user_words:
            said.append(replace(block, kind="prompt", data=text_block(block.user_words), tokens=0))
        blocks.append(block)
    # The previous summary goes first, which is how a summariser knows it.
    earlier = next((block for block in blocks if block.kind == "summary"), None)
    return sorted([*blocks, *said], key=lambda block: block is not earlier)


def as_summary(text: str) -> str:
    return f"<summary>\n{text}\n</summary>"


def _originals(turn: Turn, old: Sequence[Block]) -> Iterator[Block]:
    """A summariser builds on one earlier summary. One from a /rewind is read at its source."""
    history, begun = turn.history, False
    waiting = list(reversed(old))
    while waiting:
        block = waiting.pop()
        if begun and (source := history.summarised.get(block.id)):
            waiting += reversed(source)
        else:
            yield history.whole(block)
        begun = begun or block.kind in ("summary", "prompt", "reply")
