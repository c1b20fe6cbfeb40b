"""Where a transcript's compaction line and blocking line are drawn.

A file does not state them. Claude Code's usual lines are assumed, unless the file contradicts them:
older clients compacted earlier, and users move the line or switch compaction off. Then the line is
where the session did compact by itself, and if it never did, there is none to draw.
"""

from itertools import pairwise

from ctxlab.analysis.advice.settings import policy_of
from ctxlab.core.limits import Limits
from ctxlab.core.trace import Trace
from ctxlab.policy import PRESETS
from ctxlab.text.numbers import short


def limits_shown(trace: Trace) -> Limits:
    """The trace's limits, as far as its own events bear them out. An unknown line is 0."""
    usual = trace.limits
    if trace.about.source != "transcript":
        return usual
    # One large result can carry a call over a line. Two calls in a row show that there was none.
    sizes = (call.context_tokens for call in trace.calls)
    passed = max((min(pair) for pair in pairwise(sizes)), default=0)
    is_known, fired = trace.setup.policy == "claude-code", compacted_at(trace)
    holds = is_known and passed < usual.compact_at <= (fired or usual.compact_at)
    holds = holds and short(fired) != short(usual.compact_at)  # if they read the same, say recorded
    compact_at = usual.compact_at if holds else fired
    block_at = usual.block_at if is_known and max(passed, compact_at) < usual.block_at else 0
    return Limits(usual.window, compact_at, block_at)


def setting_shown(trace: Trace, window: int) -> tuple[str, Limits]:
    """The preset and the lines under which a replay comes nearest to the trace itself."""
    name, shown = trace.setup.policy, limits_shown(trace)
    if trace.about.source != "transcript":
        return (name if name in PRESETS else "flood"), shown
    if name != "claude-code" and not shown.compact_at:
        return (name if name in PRESETS else "none"), shown
    # With no line to draw, the session went past the usual one, and so must its replay.
    line = shown.compact_at or policy_of(trace, window).limits(window).compact_at
    return "claude-code", Limits(window, line, shown.block_at)


def compacted_at(trace: Trace) -> int:
    """The smallest context that was compacted with nobody asking, or 0 if none was."""
    return min((e.tokens_before for e in trace.compactions if e.trigger == "auto"), default=0)


def lines_note(trace: Trace) -> str:
    """Says which of a transcript's lines are recorded, and which are assumed."""
    if trace.about.source != "transcript":
        return ""
    shown = limits_shown(trace)
    is_recorded = 0 < shown.compact_at == compacted_at(trace)
    notes = ["The compaction line is the lowest size at which it did compact."] * is_recorded
    guesses = {"compaction": shown.compact_at and not is_recorded, "blocking": shown.block_at}
    if assumed := [name for name, is_drawn in guesses.items() if is_drawn]:
        subject = " and ".join(assumed) + (" lines are" if assumed[1:] else " line is")
        notes.append(f"The {subject} assumed, from Claude Code's usual settings.")
    return " ".join(notes) or "The file does not show at what size its client would compact."
