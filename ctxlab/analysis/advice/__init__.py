"""What would have helped? Other settings, tried by replay, then at most three pieces of advice."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from ctxlab.analysis.advice import tips as rules
from ctxlab.analysis.advice.tips import Tip
from ctxlab.analysis.compare import Comparison, Setting, compare_settings
from ctxlab.analysis.losses import losses
from ctxlab.analysis.sheet import Line, Readable, Record, Table
from ctxlab.analysis.traffic import require_trace
from ctxlab.core.models import K200, M1
from ctxlab.core.trace import Fact, Trace
from ctxlab.policy import PRESETS
from ctxlab.text.numbers import short

MOST_TIPS = 3
EARLIER = 0.6  # the other threshold that is tried, as a share of the window


@dataclass(frozen=True, repr=False)
class Advice(Readable):
    comparison: Comparison
    tips: tuple[Tip, ...]

    def _parts(self) -> Iterator[Line | Table]:
        yield Line("heading", "The same conversation under other settings")
        yield from self.comparison.show().parts
        yield Line("heading", "What would have helped")
        if not self.tips:
            yield Line("text", "No advice: nothing in this session's figures calls for a change.")
        for tip in self.tips:
            yield Line("item", tip.why, lead=tip.advice)
            if tip.quote:
                yield Line("quote", tip.quote)

    def rows(self) -> Iterator[Record]:
        return ({"advice": tip.advice, "why": tip.why, "quote": tip.quote} for tip in self.tips)


def advise(
    trace: Trace,
    facts: Iterable[Fact | str] | None = None,
    progress: Callable[[list[Setting]], Iterable[Setting]] = iter,
) -> Advice:
    """`progress` wraps the list of replays to run, as tqdm or rich's `track` does."""
    require_trace(trace)
    usual, earlier, larger = _own_settings(trace)
    others = [
        Setting(f"{name}, {short(usual.window)}", policy, usual.window)
        for name, policy in PRESETS.items()
        if policy.stages and name != usual.policy.name
    ]
    settings = [usual, earlier, *filter(None, [larger]), *others] if trace.calls else []
    comparison = compare_settings(trace, progress(settings), facts)
    outcomes = {outcome.label: outcome for outcome in comparison.outcomes}
    lost = losses(trace)
    # A replay is set only against a replay: a recorded cost has misses that no replay foresees.
    base = outcomes.get(usual.label)
    resized = [  # these pull opposite ways, so only the better one is given
        *rules.use_larger_window(lost, base, outcomes.get(larger.label) if larger else None),
        *rules.compact_earlier(base, outcomes.get(earlier.label), earlier),
    ]
    tips = [
        *rules.keep_rules(lost),
        *rules.keep_plans(lost),
        *sorted(resized, key=lambda tip: tip.worth)[-1:],
        *rules.read_less(trace),
        *rules.mind_the_cache(trace),
        *rules.trim_the_start(trace),
    ]
    tips.sort(key=lambda tip: -tip.worth)
    return Advice(trace, comparison, tuple(tips[:MOST_TIPS]))


def _own_settings(trace: Trace) -> tuple[Setting, Setting, Setting | None]:
    """The setting nearest to the trace's own, the same compacting earlier, and a larger window."""
    window = trace.limits.window
    policy = PRESETS.get(trace.setup.policy, PRESETS["claude-code"])
    name = f"{policy.name}, {short(window)}"
    peak = max((call.context_tokens for call in trace.calls), default=0)
    if peak > (policy.auto_compact_window or peak):  # this client was not set to compact so early
        policy = policy.replace(auto_compact_window=window)
    if policy.client_window and window >= K200:  # what a Claude Code user can type
        limit = 130_000 if window == K200 else K200
        label, changed = f"/autocompact {limit // 1000}k", policy.replace(auto_compact_window=limit)
    else:
        label, changed = f"at {EARLIER:.0%}", policy.replace(compact_at=EARLIER)
    size = min(M1, 5 * window)
    larger = Setting(f"{policy.name}, {short(size)}", policy, size) if size > window else None
    return (
        Setting(name, policy, window),
        Setting(f"{policy.name}, {label}", changed, window),
        larger,
    )
