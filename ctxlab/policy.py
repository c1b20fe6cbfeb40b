"""A policy is a value: where the lines are, and which stages a request passes."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from ctxlab import claude_code
from ctxlab.core.errors import CtxlabError, no_such_setting
from ctxlab.core.limits import Limits, scaled
from ctxlab.stages import (
    AutoCompact,
    BlockRequest,
    Cap,
    ClearResults,
    ContextCollapse,
    CutOnArrival,
    IdleCompact,
    MicroCompact,
    ReactiveCompact,
    Recipe,
    SlidingWindow,
    Stage,
    TakeNotes,
)
from ctxlab.stages.shorten import first_lines


@dataclass(frozen=True)
class Policy:
    """Where the lines are drawn, and which stages a request passes, in order.

    Token figures are for a window of 100,000 or more, and shrink with a smaller one.
    """

    name: str
    stages: tuple[Stage, ...]
    compact_at: float = claude_code.COMPACT_SHARE  # share of the window, after the output reserve
    block_at: float = claude_code.BLOCK_SHARE
    output_reserve: int = 0  # kept free for the reply, if `max_tokens` is that large
    compact_margin: int = 0  # each line also stays this far under the reserve
    block_margin: int = 0
    auto_compact_window: int | None = None  # CLAUDE_CODE_AUTO_COMPACT_WINDOW
    client_window: bool = False  # default to the window that Claude Code uses, not the API's
    idle: IdleCompact | None = None  # runs while the user is away, not on a request
    recipe: Recipe = Recipe()  # noqa: RUF009 (it is frozen)

    def __post_init__(self) -> None:
        object.__setattr__(self, "stages", tuple(self.stages))
        for name in ("compact_at", "block_at"):
            share = getattr(self, name)
            if not isinstance(share, (int, float)) or not 0 < share <= 1:
                raise CtxlabError(f"{name} is a share of the window, above 0 and at most 1.")
        for stage in self.stages:
            if not callable(stage) or isinstance(stage, type):
                raise CtxlabError(f"{stage!r} is no stage: give a function, or an instance.")

    @staticmethod
    def preset(name: "str | Policy") -> "Policy":
        """One of "flood", "claude-code", "clear-results", "sliding" and "none"."""
        if isinstance(name, Policy):
            return name
        if not isinstance(name, str) or name not in PRESETS:
            raise CtxlabError(f"There is no policy {name!r}; choose from {', '.join(PRESETS)}.")
        return PRESETS[name]

    def replace(self, **changes: Any) -> "Policy":
        """A copy with some fields changed."""
        changed: Policy = _replaced(self, changes)
        return changed

    def configure(self, **changes: Any) -> "Policy":
        """A copy in which each stage that has one of these settings gets the new value."""
        known = {name for stage in self.stages for name in _fields(stage)}
        if unknown := changes.keys() - known:
            raise no_such_setting(f"No stage of policy {self.name!r} has a", min(unknown), known)
        stages = [
            _replaced(stage, {name: changes[name] for name in changes.keys() & _fields(stage)})
            for stage in self.stages
        ]
        return self.replace(stages=stages)

    def limits(self, window: int, max_tokens: int = 20_000) -> Limits:
        """The compaction line and the blocking line in a window of this size."""
        reserve = min(max_tokens, scaled(self.output_reserve, window))

        def line(window_size: int, share: float, margin: int) -> int:
            usable = window_size - reserve
            return min(round(share * usable), usable - scaled(margin, window))

        compact_window = max(
            self.auto_compact_window or window, claude_code.SMALLEST_COMPACT_WINDOW
        )
        compact_at = line(min(window, compact_window), self.compact_at, self.compact_margin)
        block_at = line(window, self.block_at, self.block_margin)
        return Limits(window, min(compact_at, block_at), block_at)

    def changes_for(self, window: int, max_tokens: int = 20_000, **lines: float) -> dict[str, Any]:
        """What to `replace`, for lines at these shares of the whole window.

        Args:
            window: The window's size.
            max_tokens: The longest reply, as for `limits`.
            lines: `compact_at`, `block_at` or both. The fields of those names are shares of what
                the output reserve leaves, and the margins hold them down.
        """
        room = max(1, window - min(max_tokens, scaled(self.output_reserve, window)))
        changes: dict[str, Any] = {}
        for name, share in lines.items():
            changes[name] = min(1.0, round(share * window / room, 6))
            if getattr(self, margin := name.replace("_at", "_margin")):
                changes[margin] = 0
        if "compact_at" in lines and (self.auto_compact_window or window) < window:
            changes["auto_compact_window"] = None
        return changes


def _fields(value: Any) -> set[str]:
    fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
    return {field.name for field in fields}


def _replaced(value: Any, changes: dict[str, Any]) -> Any:
    if unknown := changes.keys() - _fields(value):
        raise no_such_setting(f"{type(value).__name__} has no", min(unknown), _fields(value))
    return dataclasses.replace(value, **changes) if changes else value


# What the articles describe.
FLOOD = Policy(
    "flood",
    (
        CutOnArrival(),
        MicroCompact(),
        TakeNotes(),
        AutoCompact(),
        BlockRequest(),
        ContextCollapse(),
        ReactiveCompact(),
    ),
    idle=IdleCompact(),
)

# What Claude Code 2.1.358 was observed to do.
CLAUDE_CODE = Policy(
    "claude-code",
    (
        CutOnArrival(
            caps=(
                Cap(
                    "Bash",
                    over=claude_code.BASH_OUTPUT_CHARS,
                    keep=claude_code.PREVIEW_CHARS,
                    unit="chars",
                ),
                Cap(
                    "Grep",
                    over=claude_code.GREP_OUTPUT_CHARS,
                    keep=claude_code.PREVIEW_CHARS,
                    unit="chars",
                ),
                Cap("*", over=claude_code.READ_TOKENS, keep=24_000),
            ),
            preview=first_lines,
        ),
        AutoCompact(use_notes=False, max_refills=claude_code.MAX_FAILURES, may_wait=False),
        BlockRequest(),
        ReactiveCompact(keep_recent=0.5, keyless_fallback=False),
    ),
    compact_at=1.0,
    block_at=1.0,
    output_reserve=claude_code.OUTPUT_RESERVE,
    compact_margin=claude_code.COMPACT_MARGIN,
    block_margin=claude_code.BLOCK_MARGIN,
    auto_compact_window=claude_code.AUTO_COMPACT_WINDOW,
    client_window=True,
    recipe=Recipe(
        room_share=0.9,
        file_tokens=0,
        files_by="modification",
        instructions_in="messages",
        topic_files=False,
        order=("boundary", "files", "instructions", "summary", "kept", "skills", "hooks"),
        manual_order=("boundary", "summary", "kept", "files", "instructions", "skills", "hooks"),
    ),
)

PRESETS = {
    policy.name: policy
    for policy in (
        FLOOD,
        CLAUDE_CODE,
        Policy("clear-results", (CutOnArrival(), ClearResults(), BlockRequest())),
        Policy("sliding", (CutOnArrival(), SlidingWindow(), BlockRequest())),
        Policy("none", ()),
    )
}
