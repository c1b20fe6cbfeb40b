"""Summarisers that need no model. They quote, in three steps:

1. `read` turns the conversation into typed items: a rule, a finding, a commit, a call.
2. `choose` takes those that a successor needs most, by the table of weights in `items`.
3. `render` writes them as the state of the work, and then its story.
"""

from ctxlab.core.frozen import Json
from ctxlab.core.tokens import count_tokens
from ctxlab.summary.choose import write
from ctxlab.summary.instructions import follow
from ctxlab.summary.read import read_messages
from ctxlab.summary.render import ADDENDUM, NOTES, SUMMARY
from ctxlab.summary.standin import stand_in
from ctxlab.text.words import terms, words

__all__ = ["complete", "stand_in", "summarize", "write_notes"]


def summarize(messages: list[Json], budget: int = 3000, instructions: str = "") -> str:
    """The story of a conversation in quotations, and where its work stands.

    Args:
        messages: As the Messages API takes them. The first may be an earlier summary.
        budget: The most o200k tokens to write. If nothing fits, the result is "".
        instructions: Topics to keep or to drop, or a request for the last message whole.
    """
    record = read_messages(messages)
    follow(instructions, record)
    return write(record, SUMMARY, budget)


def write_notes(messages: list[Json], budget: int = 3000, instructions: str = "") -> str:
    """The session notes: what `summarize` would keep, with the latest exchange first."""
    record = read_messages(messages)
    follow(instructions, record)
    return write(record, NOTES, budget)


def complete(
    narrative: str, messages: list[Json], budget: int = 3000, instructions: str = ""
) -> str:
    """A model's `narrative`, followed by what it dropped, as far as `budget` leaves room.

    The narrative is never cut: one that fills the budget by itself comes back as it is.
    """
    record = read_messages(messages)
    follow(instructions, record)
    told = " ".join(words(narrative))
    record.story = [
        item for item in record.story if len(item.text) < 12 or " ".join(item.words) not in told
    ]
    opening = f"{narrative.rstrip()}\n\n".lstrip()
    added = write(record, ADDENDUM, budget - count_tokens(opening), said=set(terms(narrative)))
    return opening + added if added else narrative
