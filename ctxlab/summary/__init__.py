"""Summarisers that need no model: they choose whole sentences and lines, and quote them.

messages -> reader, tools, carry -> record -> user, work, state, briefs, edits, code -> quotes
-> choose -> layout
"""

from ctxlab.core.frozen import Json
from ctxlab.core.tokens import count_tokens
from ctxlab.summary.extract import chooser_for
from ctxlab.summary.layout import ADDENDUM, NOTES, SUMMARY
from ctxlab.summary.reader import read_messages
from ctxlab.summary.standin import stand_in

__all__ = ["complete", "stand_in", "summarize", "write_notes"]


def summarize(messages: list[Json], budget: int = 3000, instructions: str = "") -> str:
    """A handover in nine sections, in at most `budget` o200k tokens.

    `instructions` name topics to keep or drop, or ask for the last message whole.
    """
    return chooser_for(read_messages(messages), SUMMARY, instructions).write(budget)


def write_notes(messages: list[Json], budget: int = 3000, instructions: str = "") -> str:
    """The session notes: what `summarize` would keep, with the current state first."""
    return chooser_for(read_messages(messages), NOTES, instructions).write(budget)


def complete(
    narrative: str, messages: list[Json], budget: int = 3000, instructions: str = ""
) -> str:
    """A model's `narrative`, followed by what it dropped, as far as `budget` leaves room.

    The narrative is never cut: one that fills the budget by itself comes back as it is.
    """
    chooser = chooser_for(read_messages(messages), ADDENDUM, instructions)
    chooser.already_said(narrative)
    opening = f"{narrative.rstrip()}\n\n".lstrip()
    added = chooser.write(budget - count_tokens(opening))
    return opening + added if added else narrative
