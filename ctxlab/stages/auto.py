"""Stage 2: at the compaction line, old rounds give way to the session notes or to a summary."""

from dataclasses import dataclass

from ctxlab.claude_code import MAX_FAILURES, REFILL_CALLS
from ctxlab.core.blocks import total
from ctxlab.core.events import Event
from ctxlab.stages.compaction import compact
from ctxlab.stages.compaction.plan import by_notes, by_summary, fixed_tokens, unanswered_start
from ctxlab.stages.turn import Turn

LEAST_ROOM = 15_000  # with less between two compactions, they would follow each other at once


@dataclass(frozen=True)
class AutoCompact:
    use_notes: bool = True  # try the session notes before a summary
    keep_recent: float = 0.15  # share of the room that recent rounds keep beside the notes
    max_failures: int = MAX_FAILURES  # since the user's last prompt
    max_refills: int | None = None  # stop after so many compactions that were refilled at once
    may_wait: bool = True  # go past the line, up to the blocking line, where that is better

    name = "auto-compaction"
    level = 2

    def __call__(self, turn: Turn) -> list[Event]:
        tokens, line = turn.tokens, turn.limits.compact_at
        if tokens < line:
            rule = f"{tokens:,} tokens are under the compaction line of {line:,}."
            return turn.passed(rule, tokens=tokens, line=line)
        if why_not := self.reason_to_wait(turn) or self.reason_to_stop(turn):
            return turn.passed(why_not, tokens=tokens, line=line)

        strategies = [by_summary()]
        # Whoever supplies a summariser, and no note-taker, expects it to be used.
        if self.use_notes and (turn.note_taker or not turn.summarizer):
            strategies.insert(0, by_notes(keep=int(self.keep_recent * turn.room)))
        rule = f"{tokens:,} tokens reached the compaction line of {line:,}."
        return compact(turn, trigger="auto", rule=rule, strategies=strategies)

    def reason_to_wait(self, turn: Turn) -> str:
        """Why a later request is a better time to compact; empty if this one is."""
        if not self.may_wait or turn.refused or turn.tokens >= turn.limits.block_at:
            return ""
        if turn.edit_costs_thinking:
            return "There is room to wait until the open tool round has ended."
        if turn.tokens < _worth_compacting_at(turn):
            return "Most of the context is system prompt, tools or pins, so it waits for more."
        return ""

    def reason_to_stop(self, turn: Turn) -> str:
        """Why a compaction would not help; empty if it may."""
        if turn.history.failures[self.name] >= self.max_failures:
            return f"Compaction has failed {self.max_failures} times in a row, and has stopped."
        is_cramped = _worth_compacting_at(turn) > turn.limits.block_at
        if self.max_refills and keeps_refilling(turn, self.max_refills):
            return f"The context refilled at once {self.max_refills} times, so compaction stopped."
        if is_cramped and keeps_refilling(turn, MAX_FAILURES, within=1):
            return f"The context refilled at once {MAX_FAILURES} times, so compaction stopped."
        protected = turn.view.head_tokens + total(turn.blocks[unanswered_start(turn.blocks) :])
        if protected >= turn.limits.block_at:
            return f"{protected:,} tokens cannot be compacted, and are over the line by themselves."
        return ""


def keeps_refilling(turn: Turn, times: int, within: int = 0) -> bool:
    """Whether each of the last `times` compactions came within so many calls of the one before."""
    # A small window fills in a few calls even when all is well.
    within = within or max(1, turn.limits.scaled(REFILL_CALLS))
    gaps = turn.history.calls_between_compactions[-times:]
    return len(gaps) == times and max(gaps) <= within


def _worth_compacting_at(turn: Turn) -> int:
    return turn.view.head_tokens + fixed_tokens(turn) + turn.limits.scaled(LEAST_ROOM)
