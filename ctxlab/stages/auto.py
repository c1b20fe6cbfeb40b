"""Stage 2: at the warning line, old rounds give way to the session notes or to a summary."""

from dataclasses import dataclass

from ctxlab.core.blocks import total
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.events import Event
from ctxlab.core.rules import round_starts
from ctxlab.stages.compaction.draft import Draft, from_summary, kept_limit
from ctxlab.stages.compaction.split import tail_start, unanswered_start
from ctxlab.stages.compaction.transaction import compact
from ctxlab.stages.notes import covered, notes_on
from ctxlab.stages.turn import Turn


@dataclass(frozen=True)
class AutoCompact:
    use_notes: bool = True
    keep_recent: float = 0.15  # share of the room that recent rounds keep beside the notes
    max_failures: int = 3  # in one turn of the user's
    max_refills: int | None = None  # compactions in a row that were followed at once by another

    name = "auto-compaction"
    level = 2

    def __call__(self, turn: Turn) -> list[Event]:
        tokens, line = turn.tokens, turn.limits.compact_at
        if tokens < line:
            rule = f"{tokens:,} tokens are under the compaction line of {line:,}."
            return turn.passed(rule, tokens=tokens, line=line)
        if obstacle := self.obstacle(turn):
            return turn.passed(obstacle, tokens=tokens, line=line)

        # Whoever supplies a summariser, and no note-taker, expects it to be used.
        wants_notes = self.use_notes and (turn.note_taker or not turn.summarizer)
        rule = f"{tokens:,} tokens reached the compaction line of {line:,}."
        return compact(
            turn, "auto", rule, from_summary, "", self.from_notes if wants_notes else None
        )

    def obstacle(self, turn: Turn) -> str:
        """Why a compaction is not even tried; empty if it is."""
        if turn.history.failures[self.name] >= self.max_failures:
            return f"Compaction has failed {self.max_failures} times in this turn, and has stopped."
        if self.max_refills is not None and turn.history.refills >= self.max_refills:
            return f"The context refilled at once {self.max_refills} times, so compaction stopped."
        protected = turn.view.head_tokens + total(turn.blocks[unanswered_start(turn.blocks) :])
        if protected >= turn.limits.block_at:
            return f"{protected:,} tokens cannot be compacted, and are over the line by themselves."
        return ""

    def from_notes(self, turn: Turn, _instructions: str) -> Draft:
        """The notes stand in for old rounds, and the recent ones stay as they are."""
        blocks, noted = list(turn.blocks), covered(turn)
        recent = tail_start(blocks, min(int(self.keep_recent * turn.room), kept_limit(turn)))
        start = max((at for at in round_starts(blocks) if at <= min(noted, recent)), default=0)
        if not start:
            raise CompactionFailed("There are no session notes to use.")
        old, kept = blocks[:start], blocks[start:]
        if (staying := turn.size(kept)) > kept_limit(turn):
            raise CompactionFailed(f"The notes free too little: {staying:,} tokens would stay.")
        return Draft("notes", notes_on(turn, old), old, kept)
