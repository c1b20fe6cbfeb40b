"""Stage 2, ahead of need: session notes are kept up, so that a compaction finds them ready."""

from dataclasses import dataclass

from ctxlab.core.errors import CompactionFailed
from ctxlab.core.events import Event, Noted
from ctxlab.core.rules import round_starts
from ctxlab.stages.compaction.plan import Plan, by_notes, noted_blocks, summary_budget
from ctxlab.stages.compaction.summarise import failure_event, summarise, write
from ctxlab.stages.history import NOTES
from ctxlab.stages.turn import Turn
from ctxlab.stages.writer import Writer


@dataclass(frozen=True)
class TakeNotes:
    every: float = 0.1  # share of the window that is added between two updates

    name = NOTES
    level = 2

    def __call__(self, turn: Turn) -> list[Event]:
        new, due = turn.history.unnoted_tokens, round(self.every * turn.limits.window)
        # The notes end where the last round starts, since that round is still under way.
        end = max(round_starts(turn.blocks), default=0) if new >= due else 0
        if not end or end <= noted_blocks(turn):
            rule = f"{new:,} tokens have come since the last notes; an update is due at {due:,}."
            return turn.passed(rule, tokens=new, line=due)
        try:
            # A model must be asked now. Keyless notes follow from the log alone, so it is
            # enough to record how far they reach. They are written out when they are read.
            text = _updated_notes(turn, turn.note_taker, end) if turn.note_taker else ""
        except CompactionFailed as error:
            return [failure_event(error)]
        rule = f"{new:,} new tokens went into the session notes."
        upto = turn.blocks[end - 1].whole_id
        return [Noted(upto=upto, text=text, rule=rule, numbers={"tokens": new, "line": due})]


def current_notes(turn: Turn) -> str:
    """The session notes as they stand; empty until the first are taken."""
    end, blocks = noted_blocks(turn), list(turn.blocks)
    return summarise(turn, Plan(blocks[:end], blocks[end:]), by_notes(keep=0)) if end else ""


def _updated_notes(turn: Turn, writer: Writer, end: int) -> str:
    """The note-taker reads its own last notes, and what has happened from there to `end`."""
    notes, start = turn.history.notes, noted_blocks(turn)
    blocks = list(turn.blocks[:end])
    if notes and notes.text and start and writer.reads == "results":
        blocks[:start] = [turn.make.text(notes.text, "summary")]
    return write(turn, writer, "note-taker", blocks, summary_budget(turn, turn.blocks[end:]))
