"""Stage 4, last resort: the API refused the request, so it is summarised as hard as can be."""

from dataclasses import dataclass, replace
from functools import partial

from ctxlab.core.events import Event
from ctxlab.stages.compaction.draft import Draft, from_summary
from ctxlab.stages.compaction.transaction import compact
from ctxlab.stages.turn import Turn


@dataclass(frozen=True)
class ReactiveCompact:
    """No file comes back after it. A second refusal leaves the last round alone."""

    keep_recent: float = 0.0  # share of the refused messages that stays after the first refusal
    keyless_fallback: bool = True  # if a model fails to write the summary, rules write it

    name = "Reactive Compact"
    level = 4

    def __call__(self, turn: Turn) -> list[Event]:
        if not turn.refused:
            return turn.passed("The API has not refused the request.")
        share = self.keep_recent if turn.history.refusals == 1 else 0
        keep = int(share * min(turn.room, turn.view.block_tokens))
        rule = f"The API refused {turn.tokens:,} tokens, so the history was summarised."
        summarize = partial(from_summary, keep=keep)
        # The API that has just refused may fail the summary too. A user's own function is
        # different: it may be there to leave things out, so nothing else speaks in its place.
        by_rules = None
        if self.keyless_fallback and getattr(turn.summarizer, "reads_context", False):
            by_rules = partial(_keyless, keep=keep)
        return compact(turn, "reactive", rule, summarize, last_resort=by_rules)


def _keyless(turn: Turn, instructions: str, keep: int) -> Draft:
    return from_summary(replace(turn, summarizer=None), instructions, keep)
