"""Stage 1, on arrival: a result too large to be worth sending enters as a preview."""

from dataclasses import dataclass
from typing import Literal

from ctxlab.core.blocks import Block
from ctxlab.core.events import Event
from ctxlab.core.rules import is_answer, last_reply
from ctxlab.stages.key_lines import key_lines
from ctxlab.stages.shorten import Thinner, shorten
from ctxlab.stages.turn import Turn
from ctxlab.text.numbers import counted


@dataclass(frozen=True)
class Cap:
    """A result of `tool` that is larger than `over` is cut down to `keep`."""

    tool: str  # or "*", for any
    over: int
    keep: int
    unit: Literal["tokens", "chars"] = "tokens"

    def size(self, result: Block) -> int:
        return result.tokens if self.unit == "tokens" else len(result.text)


@dataclass(frozen=True)
class CutOnArrival:
    caps: tuple[Cap, ...] = (Cap("*", over=20_000, keep=4_000),)  # the first that matches applies
    preview: Thinner = key_lines
    keep_tools: tuple[str, ...] = ()

    name = "cut on arrival"
    level = 1

    def __call__(self, turn: Turn) -> list[Event]:
        _, read_until = last_reply(turn.blocks)
        # A history that was appended in one go can hide a huge result further back.
        new = turn.blocks if turn.tokens >= turn.limits.compact_at else turn.blocks[read_until:]
        results = [block for block in new if block.kind == "result" and block.replaces is None]
        cut = [preview for result in results if (preview := self.cut(turn, result))]
        if not cut:
            return turn.passed(
                "No new result is over the size limit.", tool_results_checked=len(results)
            )
        tokens = sum(turn.history.whole(preview).tokens for preview in cut)
        rule = f"The size limit applied to {counted(len(cut), 'result')}, of {tokens:,} tokens."
        return turn.swap("cut", cut, rule, results=len(cut), tokens=tokens)

    def cut(self, turn: Turn, result: Block) -> Block | None:
        """The preview that stands in for `result`, or None if it may enter whole."""
        for cap in self.caps:
            if cap.tool not in (result.tool, "*"):
                continue
            size = cap.size(result)
            if size <= turn.limits.scaled(cap.over):
                return None
            if result.pinned or result.tool in self.keep_tools or not is_answer(result):
                return None
            tokens = result.tokens * turn.limits.scaled(cap.keep) // size
            preview = shorten(turn, result, tokens, self.preview)
            return preview if preview.tokens < result.tokens else None
        return None
