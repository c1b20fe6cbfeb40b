"""Stage 4, last resort: the API refused the request, so it is summarised as hard as can be."""

from dataclasses import dataclass
from functools import partial

from ctxlab.core.events import Event
from ctxlab.stages.compaction.draft import from_summary
from ctxlab.stages.compaction.transaction import compact
from ctxlab.stages.turn import Turn


@dataclass(frozen=True)
class ReactiveCompact:
    """No file comes back after it. A second refusal leaves the last round alone."""

    keep_recent: float = 0.0  # share of the refused messages that stays after the first refusal

    name = "Reactive Compact"
    level = 4

    def __call__(self, turn: Turn) -> list[Event]:
        if not turn.refused:
            return turn.passed("The API has not refused the request.")
        share = self.keep_recent if turn.history.refusals == 1 else 0
        keep = int(share * min(turn.room, turn.view.block_tokens))
        rule = f"The API refused {turn.tokens:,} tokens, so the history was summarised."
        return compact(turn, "reactive", rule, partial(from_summary, keep=keep))
