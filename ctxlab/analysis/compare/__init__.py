"""What would have helped? The same conversation under other policies, windows and thresholds."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, TypeVar

from ctxlab.analysis.compare.misses import Misses
from ctxlab.analysis.cost import spend
from ctxlab.analysis.facts import IN_CONTEXT, STATES, State, facts_of, fates
from ctxlab.analysis.replay import replay
from ctxlab.analysis.sheet import Line, Readable, Record, Table
from ctxlab.analysis.traffic import require_trace
from ctxlab.core.errors import ContextFull, CtxlabError
from ctxlab.core.events import Blocked, Called
from ctxlab.core.models import K200
from ctxlab.core.protocols import Summarizer
from ctxlab.core.trace import Fact, Trace
from ctxlab.policy import PRESETS, Policy
from ctxlab.text.numbers import dollars, short

T = TypeVar("T")
HEADER = ("Setting", "Peak", "Sent", "Cost", "Compactions", "No room", "Misses", "Facts kept")
CAVEAT = (
    "A replay sends the same messages under other rules, so its figures are estimated, and it "
    "cannot know how the agent would have acted. It has no files to bring back after a compaction, "
    "and by default its summaries are written by rules, which keep more of the user's words than a "
    "model does. So compare replays with each other, not with the original."
)


class Setting(NamedTuple):
    label: str
    policy: Policy
    window: int


@dataclass(frozen=True, repr=False)
class Outcome:
    label: str
    trace: Trace
    facts: dict[State, int]  # how many ended in each state
    misses: int  # names that the agent used after they had left the context

    @property
    def sizes(self) -> list[int]:
        """The context's tokens at each call."""
        return [call.context_tokens for call in self.trace.calls]

    @property
    def peak(self) -> int:
        return max(self.sizes, default=0)

    @property
    def cost(self) -> float | None:
        """Dollars, with summarisers' calls and without sub-agents'. None if a price is unknown."""
        return spend(e for e in self.trace.events if isinstance(e, Called)).dollars

    @property
    def compactions(self) -> int:
        return len(self.trace.compactions)

    @property
    def blocked(self) -> int:
        """Calls that could not have been made: they were stopped, or are over the window."""
        stopped = sum(isinstance(event, Blocked) for event in self.trace.events)
        return stopped + sum(size > self.trace.limits.window for size in self.sizes)

    @property
    def kept(self) -> int:
        """The facts in context at the end, word for word or summarised."""
        return sum(self.facts[state] for state in IN_CONTEXT)

    @property
    def recorded(self) -> bool:
        return bool(self.trace.calls) and all(call.event.recorded for call in self.trace.calls)

    def __repr__(self) -> str:
        return f"<Outcome of {self.label}: peak {self.peak:,} tokens, {self.kept} facts kept>"


@dataclass(frozen=True, repr=False)
class Comparison(Readable):
    outcomes: tuple[Outcome, ...]  # the trace as it was, then each replay
    impossible: tuple[str, ...] = ()  # why each setting that has no outcome has none

    def _parts(self) -> Iterator[Line | Table]:
        yield Table(HEADER, [_cells(outcome) for outcome in self.outcomes])
        yield from (Line("text", reason) for reason in self.impossible)
        yield Line(
            "note",
            "Peak and Sent are tokens. Cost is at list prices, without sub-agents. No room: calls "
            "that were blocked or are over the window. Misses: names that the agent used after "
            "they had left the context. Facts kept: in context at the end, quoted or reworded.",
        )
        yield Line("note", CAVEAT)

    def rows(self) -> Iterator[Record]:
        for outcome in self.outcomes:
            yield {
                "setting": outcome.label,
                "recorded": outcome.recorded,
                "window": outcome.trace.limits.window,
                "peak_tokens": outcome.peak,
                "tokens_sent": sum(outcome.sizes),
                "cost": outcome.cost,
                "compactions": outcome.compactions,
                "blocked": outcome.blocked,
                "misses": outcome.misses,
                "facts_kept": outcome.kept,
                **{state.replace(" ", "_"): count for state, count in outcome.facts.items()},
            }


def compare(
    trace: Trace,
    policies: str | Policy | Iterable[str | Policy] | Mapping[str, str | Policy] = tuple(PRESETS),
    windows: int | Iterable[int] = (),
    thresholds: float | Iterable[float] = (),
    facts: Iterable[Fact | str] | None = None,
    summarizer: Summarizer | None = None,
) -> Comparison:
    """Replay under each policy, in each window, compacting at each share of it.

    With no windows it is the trace's own; with no thresholds, each policy's own. To name the
    policies yourself, give a dict.
    """
    require_trace(trace)
    if isinstance(policies, Mapping):
        named = [(name, Policy.preset(policy)) for name, policy in policies.items()]
    else:
        listed: list[str | Policy] = _listed(policies)
        named = [(policy.name, policy) for policy in map(Policy.preset, listed)]
    sizes, shares = _listed(windows), _listed(thresholds)
    if not all(isinstance(number, int | float) for number in (*sizes, *shares)):
        raise CtxlabError("Windows and thresholds are numbers, such as 200_000 and 0.6.")
    settings = []
    for (name, policy), window in product(named, sizes or [trace.limits.window or K200]):
        label = f"{name}, {short(window)}" if sizes else name
        varied = [(f"{label}, at {s:.0%}", policy.replace(compact_at=s)) for s in shares]
        chosen = varied if varied and policy.stages else [(label, policy)]
        settings += [Setting(*pair, window) for pair in chosen]
    return compare_settings(trace, settings, facts, summarizer)


def compare_settings(
    trace: Trace,
    settings: Iterable[Setting],
    facts: Iterable[Fact | str] | None = None,
    summarizer: Summarizer | None = None,
) -> Comparison:
    chosen, misses = facts_of(trace, facts), Misses(trace)

    def outcome(label: str, run: Trace) -> Outcome:
        ends = Counter(fate.at(len(run.events)) or "gone" for fate in fates(run, chosen))
        return Outcome(label, run, {state: ends[state] for state in STATES}, misses.count(run))

    first = "as recorded" if trace.about.source == "transcript" else "as it ran"
    outcomes, seen = [outcome(first, trace)], Counter[str]()
    impossible = []
    for label, policy, window in settings:
        seen[label] += 1
        unique = label if seen[label] == 1 else f"{label} ({seen[label]})"
        try:
            outcomes.append(outcome(unique, replay(trace, policy, window, summarizer)))
        except ContextFull as error:  # the other settings are still worth seeing
            impossible.append(f"Under {unique}, no call could be made. {error}")
    return Comparison(trace, tuple(outcomes), tuple(impossible))


def _cells(outcome: Outcome) -> tuple[str, ...]:
    return (
        outcome.label,
        f"{outcome.peak:,}",
        short(sum(outcome.sizes)),
        dollars(outcome.cost),
        str(outcome.compactions),
        f"{outcome.blocked:,}",
        f"{outcome.misses:,}",
        f"{outcome.kept} of {sum(outcome.facts.values())}",
    )


def _listed(value: T | Iterable[T]) -> list[T]:
    is_many = isinstance(value, Iterable) and not isinstance(value, str)
    return list(value) if is_many else [value]  # type: ignore[arg-type, list-item]
