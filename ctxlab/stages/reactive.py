"""Stage 4, last resort: the API refused the request, so it is summarised as hard as can be."""

from dataclasses import dataclass

from ctxlab.core.events import Event
from ctxlab.stages.compaction import compact
from ctxlab.stages.compaction.plan import by_summary
from ctxlab.stages.turn import Turn


@dataclass(frozen=True)
class ReactiveCompact:
    """No file comes back after it. After a second refusal, only the last round stays."""

    keep_recent: float = 0.0  # share of the refused messages that stays after the first refusal
    keyless_fallback: bool = True  # if a model fails to write the summary, the keyless one does

    name = "Reactive Compact"
    level = 4

    def __call__(self, turn: Turn) -> list[Event]:
        if not turn.refused:
            return turn.passed("The API has not refused the request.")
        share = self.keep_recent if turn.history.refusals == 1 else 0
        strategies = [by_summary(keep=int(share * min(turn.room, turn.view.block_tokens)))]
        # The API that has just refused may fail the summary too. A user's own function is
        # different: it may be there to leave things out, so nothing else speaks in its place.
        if self.keyless_fallback and turn.summarizer and turn.summarizer.is_live:
            strategies.append(strategies[0]._replace(keyless=True))
        rule = f"The API refused {turn.tokens:,} tokens, so the history was summarised."
        return compact(turn, trigger="reactive", rule=rule, strategies=strategies)
