"""The settings that the user could have changed, and a replay under each.

There are three: the session's own, the same compacting earlier, and a larger window. For Claude
Code each is something that can be typed. A replay is only ever weighed against the first of these,
because a recording has cache breaks that no replay foresees.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import median
from typing import NamedTuple

from ctxlab import claude_code
from ctxlab.analysis.compare import Comparison, Outcome, Setting, compare_settings
from ctxlab.analysis.compare.rereading import extra_rereading
from ctxlab.analysis.replay import BLANK
from ctxlab.analysis.traffic import NOISE
from ctxlab.core.blocks import total
from ctxlab.core.models import K200, M1
from ctxlab.core.trace import Fact, Trace
from ctxlab.policy import PRESETS, Policy
from ctxlab.text.numbers import short

USUAL, EARLIER_SHARE = "replayed, same settings", 0.6
SAME_WINDOW = "replayed, same window"  # for another client, whose rules ctxlab does not have
CLEARLY_LOWER = 0.85  # a compaction line under this share of another is a different setting
Progress = Callable[[list[Setting]], Iterable[Setting]]


class Choices(NamedTuple):
    usual: Setting
    earlier: Setting | None
    larger: Setting | None


class Trial(NamedTuple):
    """The replays. An outcome is None if that setting was not tried, or failed."""

    comparison: Comparison
    usual: Outcome | None
    earlier: Outcome | None
    larger: Outcome | None


def is_claude_code(trace: Trace) -> bool:
    return trace.about.client.startswith("Claude Code")


def starts_midway(trace: Trace) -> bool:
    """Whether the first call was sent earlier history, which the transcript does not show."""
    return any(call.context_tokens - total(call.blocks) > NOISE for call in trace.calls[:1])


def choices_for(trace: Trace) -> Choices:
    """The session's own setting, and each change to it that would have made a difference."""
    window = trace.limits.window or K200
    is_foreign = trace.about.source == "transcript" and not is_claude_code(trace)
    usual = Setting(SAME_WINDOW if is_foreign else USUAL, policy_of(trace, window), window)
    is_typed = is_claude_code(trace) and window >= K200  # the sample's window is no real one
    earlier = _earlier(usual, is_typed)
    line = line_of(earlier)
    helps = line < CLEARLY_LOWER * line_of(usual) and line < _peak(trace)
    # Such a replay would compact at once, and save on history that it was never charged for.
    helps = helps and not starts_midway(trace)
    # The user's own /compact would have been typed in any window.
    ran_out = any(event.trigger != "manual" for event in trace.compactions)
    larger = _larger(usual, is_typed, trace.setup.model) if ran_out else None
    everything = _peak_with_no_compaction(trace)
    fits = larger is not None and everything < line_of(larger)
    return Choices(usual, earlier if helps else None, larger if fits else None)


def try_choices(
    trace: Trace,
    choices: Choices,
    facts: Iterable[Fact | str] | None = None,
    progress: Progress | None = None,
) -> Trial:
    """Replay under each choice, and add the price of the re-reading that it would cause."""
    settings = [setting for setting in choices if setting] if trace.calls else []
    # Nobody knows what a transcript's model would have written, only how long it would have been.
    judges_facts = facts is not None or trace.about.source != "transcript"
    wrapped = settings if progress is None else progress(settings)
    compared = compare_settings(trace, wrapped, facts, None if judges_facts else BLANK)
    original, *replays = compared.outcomes
    replays = [replace(o, rereading=extra_rereading(trace, o.trace)) for o in replays]
    if not judges_facts:
        replays = [replace(outcome, summaries="") for outcome in replays]
    working = {outcome.label: outcome for outcome in replays if not outcome.failure}
    return Trial(
        replace(compared, outcomes=(original, *replays), judges_facts=judges_facts),
        *(working.get(setting.label) if setting else None for setting in choices),
    )


def line_of(setting: Setting) -> int:
    """The size at which this setting compacts."""
    return setting.policy.limits(setting.window).compact_at


def policy_of(trace: Trace, window: int) -> Policy:
    """The preset that the session ran under, set to compact where the session really did."""
    if trace.about.source != "transcript" and trace.setup.policy in PRESETS:
        preset = PRESETS[trace.setup.policy]
        is_own_line = preset.limits(window).compact_at != trace.limits.compact_at > 0
        if is_own_line and not preset.client_window:
            return preset.replace(compact_at=trace.limits.compact_at / window)
        return preset
    policy = PRESETS["claude-code"]
    line = policy.limits(window).compact_at
    sizes = [event.tokens_before for event in trace.compactions if event.trigger == "auto"]
    margins = claude_code.OUTPUT_RESERVE + claude_code.COMPACT_MARGIN
    if sizes and not CLEARLY_LOWER < median(sizes) / line < 1 / CLEARLY_LOWER:
        return policy.replace(auto_compact_window=round(median(sizes)) + margins)
    if sizes and min(sizes) < line:  # older clients compacted a little earlier
        return policy.replace(auto_compact_window=min(sizes) + margins)
    return policy.replace(auto_compact_window=window) if _peak(trace) > line else policy


def _earlier(usual: Setting, is_typed: bool) -> Setting:
    if is_typed:
        limit = 130_000 if usual.window == K200 else K200
        policy = usual.policy.replace(auto_compact_window=limit)
        return Setting(f"/autocompact {limit // 1000}k", policy, usual.window)
    setting = usual._replace(policy=usual.policy.replace(compact_at=EARLIER_SHARE))
    return setting._replace(label=f"compact at {short(line_of(setting))} tokens")


def _larger(usual: Setting, is_typed: bool, model: str) -> Setting | None:
    policy = usual.policy.replace(auto_compact_window=None)
    if is_typed:
        alias = "sonnet" if "sonnet" in model or "haiku" in model else "opus"
        return Setting(
            f"/model {alias}[1m]" if usual.window < M1 else "/autocompact 1M", policy, M1
        )
    window = min(M1, 5 * usual.window)
    return (
        Setting(f"a window of {short(window)}", policy, window) if window > usual.window else None
    )


def _peak(trace: Trace) -> int:
    return max((call.context_tokens for call in trace.calls), default=0)


def _peak_with_no_compaction(trace: Trace) -> int:
    """Roughly: the last call's size, with all that the client's own compactions took out."""
    own = (event for event in trace.compactions if event.trigger != "manual")
    last = trace.calls[-1].context_tokens if trace.calls else 0
    return last + sum(event.tokens_before - event.tokens_after for event in own)
