"""A summariser as the stages see it: a function of blocks, and a statement of what it needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from ctxlab import summary
from ctxlab.core.blocks import Block, to_messages
from ctxlab.core.frozen import thaw
from ctxlab.core.protocols import Summarizer
from ctxlab.core.view import View
from ctxlab.stages.history import History
from ctxlab.stages.maker import Maker


@dataclass(frozen=True, repr=False)
class Assignment:
    """What a writer is asked to do."""

    blocks: list[Block]  # to summarise
    budget: int  # in o200k tokens
    instructions: str
    view: View  # the context that they are from
    history: History
    make: Maker


@dataclass(frozen=True, repr=False)
class Writer:
    """Writes a summary or session notes. A session takes one as its `summarizer` too.

    Args:
        write: Returns the text for an assignment.
        reads: What it is shown.
            "log": the conversation as it happened, with no earlier summary in its place.
            "results": the previous summary and what followed, with every result whole again.
            "context": the blocks as the model last saw them, which the API has in its cache.
        has_window: It can read only so much at once, so a long history is shown in parts.
        is_live: It calls a model, and logs that call itself. The keyless summariser then adds
            what the model dropped.
        backed_up: If it fails, the keyless summariser writes the summary in its place.
    """

    write: Callable[[Assignment], str]
    reads: Literal["log", "results", "context"]
    has_window: bool = True
    is_live: bool = False
    backed_up: bool = False


class TooLongToRead(Exception):
    """A writer raises this to be shown the history in smaller parts."""


def function_writer(function: Summarizer) -> Writer:
    """The writer for a function of messages: one of ctxlab's own, or a user's."""
    reads_log = function in (summary.summarize, summary.write_notes)
    is_ours = reads_log or function is summary.stand_in

    def write(job: Assignment) -> str:
        messages = to_messages(job.blocks)
        messages = messages if is_ours else thaw(messages)  # a user's function may edit them
        return function(messages, budget=job.budget, instructions=job.instructions)

    return Writer(write, "log" if reads_log else "results", has_window=not is_ours)
