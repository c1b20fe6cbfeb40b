"""A summariser as the stages see it: a function of blocks, and a statement of what it needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ctxlab import summary
from ctxlab.core.blocks import Block, to_messages
from ctxlab.core.frozen import thaw
from ctxlab.core.protocols import Summarizer


@dataclass(frozen=True)
class Writer:
    """Writes a summary or session notes.

    Args:
        write: Takes the blocks, a budget in o200k tokens and instructions, and returns the text.
        reads: What it is shown.
            "log": the conversation as it happened, with no earlier summary in its place.
            "results": the previous summary and what followed, with every result whole again.
            "context": the blocks as the model last saw them, which the API has in its cache.
        has_window: It can read only so much at once, so a long history is shown in parts.
        backed_up: If it fails, the keyless summariser writes the summary in its place.
    """

    write: Callable[[list[Block], int, str], str]
    reads: Literal["log", "results", "context"]
    has_window: bool = True
    backed_up: bool = False


class TooLongToRead(Exception):
    """A writer raises this to be shown the history in smaller parts."""


def function_writer(function: Summarizer) -> Writer:
    """The writer for a function of messages: one of ctxlab's own, or a user's."""
    reads_log = function in (summary.summarize, summary.write_notes)
    is_ours = reads_log or function is summary.stand_in

    def write(blocks: list[Block], budget: int, instructions: str) -> str:
        messages = to_messages(blocks)
        messages = messages if is_ours else thaw(messages)  # a user's function may edit them
        return function(messages, budget=budget, instructions=instructions)

    return Writer(write, "log" if reads_log else "results", has_window=not is_ours)
