"""Stage 2, ahead of need: session notes are kept up, so that a compaction finds them ready."""

from collections.abc import Sequence
from dataclasses import dataclass

from ctxlab.core.blocks import Block
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.events import Event, Noted
from ctxlab.core.history import NOTES
from ctxlab.core.rules import last_reply
from ctxlab.stages.compaction.writing import failed, summary_budget, write
from ctxlab.stages.turn import Turn


@dataclass(frozen=True)
class TakeNotes:
    every: float = 0.1  # share of the window that is added between two updates

    name = NOTES
    level = 2

    def __call__(self, turn: Turn) -> list[Event]:
        new, due = turn.history.unnoted_tokens, round(self.every * turn.limits.window)
        end, _ = last_reply(turn.blocks)  # the last round is still under way
        if new < due or end <= covered(turn):
            rule = f"{new:,} tokens have come since the last notes; an update is due at {due:,}."
            return turn.passed(rule, tokens=new, line=due)
        try:
            # A model must be asked now. Keyless notes follow from the log alone, so it is
            # enough to record how far they reach: `notes_on` writes them out when they are read.
            text = updated_notes(turn, end) if turn.note_taker else ""
        except CompactionFailed as error:
            return [failed(error)]
        rule = f"{new:,} new tokens went into the session notes."
        upto = turn.blocks[end - 1].whole_id
        return [Noted(upto=upto, text=text, rule=rule, numbers={"tokens": new, "line": due})]


def covered(turn: Turn) -> int:
    """How many of the context's leading blocks the notes cover."""
    if notes := turn.history.notes:
        for at in reversed(range(len(turn.blocks))):
            if turn.blocks[at].whole_id == notes.upto:
                return at + 1
    return 0


def notes_on(turn: Turn, blocks: Sequence[Block]) -> str:
    """The notes that stand in for `blocks`, which they cover."""
    if turn.history.notes and turn.history.notes.text:
        return turn.history.notes.text
    return write(turn, blocks, summary_budget(turn, turn.blocks[len(blocks) :]), notes=True)


def updated_notes(turn: Turn, end: int) -> str:
    """The note-taker reads its own last notes and what has happened since."""
    notes, start = turn.history.notes, covered(turn)
    blocks = list(turn.blocks[:end])
    budget = summary_budget(turn, turn.blocks[end:])
    # A model has the whole context in its cache, where it is cheaper to read than the new part.
    if notes and notes.text and start and not getattr(turn.note_taker, "reads_context", False):
        blocks[:start] = [turn.make.text(notes.text, "summary")]
    return write(turn, blocks, budget, notes=True)
