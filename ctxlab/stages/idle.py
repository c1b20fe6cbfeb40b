"""Stage 2, while the user is away: compact a large context before its cache expires.

A summary written now reads the context at a tenth of the price. An hour on, the next prompt
would have to write all of it to the cache again, at twice the price.
"""

from dataclasses import dataclass

from ctxlab.core.events import Event
from ctxlab.core.usage import ONE_HOUR
from ctxlab.stages.compaction import compact
from ctxlab.stages.compaction.plan import by_summary
from ctxlab.stages.turn import Turn


@dataclass(frozen=True)
class IdleCompact:
    after_seconds: int = 54 * 60  # since the last call
    min_tokens: int = 200_000  # a smaller context is cheap enough to write to the cache again

    name = "idle compaction"
    level = 2

    def __call__(self, turn: Turn) -> list[Event]:
        last, line = turn.history.last_call, turn.limits.scaled(self.min_tokens)
        idle = round(turn.now - last.time) if last else 0
        if turn.view.setup.cache_seconds != ONE_HOUR:
            return turn.passed("Idle compaction needs the one-hour cache.")
        if turn.tokens < line:
            return turn.passed(f"{turn.tokens:,} tokens are under the {line:,} that it needs.")
        if last and not (last.recorded or last.usage.hour_tokens):
            return turn.passed("The last call was made before the one-hour cache was turned on.")
        if not self.after_seconds <= idle <= ONE_HOUR:
            return turn.passed(
                f"After {idle // 60} idle minutes, the cache is not about to expire."
            )
        rule = f"{turn.tokens:,} tokens sat idle for {idle // 60} minutes of the cache's hour."
        return compact(turn, trigger="idle", rule=rule, strategies=[by_summary()])
