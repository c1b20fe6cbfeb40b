"""Stage 1: old tool results shrink to their key lines. No model is called."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from ctxlab.core.blocks import Block, total
from ctxlab.core.events import Action, Event
from ctxlab.stages.key_lines import key_lines
from ctxlab.stages.shorten import Thinner, left_out, shorten
from ctxlab.stages.turn import Turn


@dataclass(frozen=True)
class MicroCompact:
    start_at: float = 0.6  # share of the window below which nothing is touched
    batch: float = 0.15  # share of the window that must have piled up
    keep_results: int = 3  # the latest results stay whole
    min_tokens: int = 300  # smaller results are not worth it
    keep_share: float = 0.15  # of each result
    keep_tools: tuple[str, ...] = ()  # their results stay whole
    thinners: Mapping[str, Thinner] = field(default_factory=dict, hash=False)  # your own, by tool

    name = "micro-compaction"
    level = 1

    def __call__(self, turn: Turn) -> list[Event]:
        start = round(self.start_at * turn.limits.window)
        if turn.tokens < start:
            rule = f"{turn.tokens:,} tokens are under the {start:,} at which old results shrink."
            return turn.passed(rule, tokens=turn.tokens, line=start)
        if turn.edit_costs_thinking and turn.tokens < turn.limits.compact_at:
            return turn.passed("There is room to wait until the open tool round has ended.")

        # Any edit makes the cache rewrite all that follows it, so wait for a whole batch.
        old = [result for result in turn.old_results(self.keep_results) if self.may_shrink(result)]
        piled_up, batch = total(old), max(1, round(self.batch * turn.limits.window))
        if piled_up < batch:
            rule = f"Old tool results hold {piled_up:,} tokens; they shrink together at {batch:,}."
            return turn.passed(rule, tokens=piled_up, line=batch)

        copies = [
            copy for result in old if (copy := self.shrink(turn, result)).tokens < result.tokens
        ]
        if not copies:
            return turn.passed("No old result would get smaller.")
        rule = f"Old tool results had piled up to {piled_up:,} tokens; they shrink at {batch:,}."
        return turn.swap(self.action, copies, rule, tokens=piled_up, line=batch, results=len(old))

    @property
    def action(self) -> Action:
        return "thinned"

    def may_shrink(self, result: Block) -> bool:
        return result.tokens >= self.min_tokens and result.tool not in self.keep_tools

    def shrink(self, turn: Turn, result: Block) -> Block:
        tokens = max(self.min_tokens // 3, round(result.tokens * self.keep_share))
        return shorten(turn, result, tokens, self.thinners.get(result.tool, key_lines))


@dataclass(frozen=True)
class ClearResults(MicroCompact):
    """A baseline with the same timing, which keeps no line of an old result."""

    min_tokens: int = 100

    name = "clear results"

    @property
    def action(self) -> Action:
        return "cleared"

    def shrink(self, turn: Turn, result: Block) -> Block:
        return turn.make.shortened(result, left_out(turn, result))
