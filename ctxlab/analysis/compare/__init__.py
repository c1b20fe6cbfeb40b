"""The same conversation under other policies, windows and thresholds, side by side.

1. Cross the policies with the windows and the thresholds, to get a list of settings.
2. Replay the conversation under each.
3. Put each replay in a row (outcome.py), under a first row for the original.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, TypeVar

from ctxlab import summary
from ctxlab.analysis.compare.checked import CheckedSummarizer
from ctxlab.analysis.compare.outcome import Outcome, Yardstick
from ctxlab.analysis.facts import STATES
from ctxlab.analysis.replay import replay
from ctxlab.analysis.sheet import Line, Readable, Record, Table
from ctxlab.analysis.traffic import require_trace
from ctxlab.api.summarizer import ModelSummarizer
from ctxlab.core.errors import ContextFull, CtxlabError
from ctxlab.core.models import K200
from ctxlab.core.progress import tracked
from ctxlab.core.protocols import Summarizer
from ctxlab.core.trace import Fact, Trace
from ctxlab.policy import PRESETS, Policy
from ctxlab.stages.writer import Writer
from ctxlab.text.numbers import dollars, short

__all__ = ["CAVEAT", "Comparison", "Outcome", "Setting", "compare", "compare_settings"]

T = TypeVar("T")
COLUMNS = (
    "Peak and Sent are tokens. Cost is at list prices, without sub-agents. Names gone: how often "
    "the agent used a file, symbol or number that had left the context. Facts kept: in the "
    "context at the end, quoted or reworded."
)
CAVEAT = (
    "A replay sends the recorded messages under other rules. Its figures are estimates, and it "
    "cannot know what the agent would have done differently. So compare replays with each other, "
    "not with the original."
)
QUOTING = "ctxlab's summariser quotes the user, so it keeps more of their words than a model does."
_KEYLESS = (
    (None, "ctxlab's summaries"),
    (summary.summarize, "ctxlab's summaries"),
    (summary.write_notes, "ctxlab's summaries"),
    (summary.stand_in, "stand-in summaries"),
)


class Setting(NamedTuple):
    label: str
    policy: Policy
    window: int


@dataclass(frozen=True, repr=False)
class Comparison(Readable):
    outcomes: tuple[Outcome, ...]  # the trace as it was, then each replay
    impossible: tuple[str, ...] = ()  # why each setting that has no outcome has none
    judges_facts: bool = True  # False if the replays' summaries have a size and no content

    @property
    def caveat(self) -> str:
        quotes = any(outcome.summaries == "ctxlab's summaries" for outcome in self.outcomes)
        return f"{CAVEAT} {QUOTING}" if quotes else CAVEAT

    def failure_lines(self) -> Iterator[Line]:
        for outcome in self.outcomes:
            if outcome.failure:
                yield Line("item", outcome.failure, lead=f"{outcome.label} failed.")
        yield from (Line("item", reason) for reason in self.impossible)

    def _parts(self) -> Iterator[Line | Table]:
        judged = ("Names gone", "Facts kept") if self.judges_facts else ()
        header = ("Setting", "Peak", "Sent", "Compactions", "Cost", *judged)
        yield Table(header, [self._cells(outcome) for outcome in self.outcomes])
        yield from self.failure_lines()
        yield Line("note", COLUMNS)
        yield Line("note", self.caveat)

    def _cells(self, outcome: Outcome) -> tuple[str, ...]:
        if outcome.failure:
            return (outcome.title, *["–"] * (6 if self.judges_facts else 4))
        sizes = f"{outcome.peak:,}", short(sum(outcome.sizes))
        cells = (outcome.title, *sizes, str(outcome.compactions), dollars(outcome.cost))
        if not self.judges_facts:
            return cells
        return (*cells, f"{outcome.misses:,}", f"{outcome.kept} of {sum(outcome.facts.values())}")

    def rows(self) -> Iterator[Record]:
        for outcome in self.outcomes:
            judged = self.judges_facts and not outcome.failure
            yield {
                "setting": outcome.label,
                "failed": outcome.failure or None,
                "summaries": outcome.summaries or None,
                "recorded": outcome.recorded,
                "window": outcome.trace.limits.window,
                "peak_tokens": outcome.peak,
                "tokens_sent": sum(outcome.sizes),
                "cost": outcome.cost,
                "cost_with_rereading": outcome.total,
                "compactions": outcome.compactions,
                "blocked": outcome.blocked,
                "misses": outcome.misses if judged else None,
                "facts_kept": outcome.kept if judged else None,
                **{s.replace(" ", "_"): outcome.facts[s] if judged else None for s in STATES},
            }


def compare(
    trace: Trace,
    policies: str | Policy | Iterable[str | Policy] | Mapping[str, str | Policy] = tuple(PRESETS),
    windows: int | Iterable[int] = (),
    thresholds: float | Iterable[float] = (),
    facts: Iterable[Fact | str] | None = None,
    summarizer: Summarizer | None = None,
) -> Comparison:
    """Replay a conversation under each policy, in each window, at each threshold.

    A row is marked as failed if its summariser raised, returned no text or ran over its budget,
    or if some of its calls had no room.

    Args:
        trace: The conversation, from `ctxlab.load`, `ctxlab.run` or `session.trace`.
        policies: Presets' names or policies. Give a dict to name the rows yourself.
        windows: Sizes in tokens. By default, the trace's own.
        thresholds: Shares of the window at which to compact. By default, each policy's own.
        facts: What should be kept. By default the trace's facts, or else the user's sentences.
        summarizer: Writes the replays' summaries. By default, ctxlab's own.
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
    if summarizer is not None and not callable(summarizer):
        raise CtxlabError("A summariser is a function of (messages, budget, instructions).")
    settings = []
    for (name, policy), window in product(named, sizes or [trace.limits.window or K200]):
        label = f"{name}, {short(window)}" if sizes else name
        varied = [(f"{label}, at {s:.0%}", _compacting_at(s, policy, window)) for s in shares]
        chosen = varied if varied and policy.stages else [(label, policy)]
        settings += [Setting(*pair, window) for pair in chosen]
    return compare_settings(trace, settings, facts, summarizer)


def compare_settings(
    trace: Trace,
    settings: Iterable[Setting],
    facts: Iterable[Fact | str] | None = None,
    summarizer: Summarizer | Writer | None = None,
) -> Comparison:
    """A row for the trace as it was, and one for its replay under each setting."""
    yardstick = Yardstick(trace, facts)
    first = "as recorded" if trace.about.source == "transcript" else "as it ran"
    first = "as recorded, then continued" if trace.is_continued else first
    outcomes = [Outcome(first, trace, yardstick)]
    impossible = []
    seen: Counter[str] = Counter()
    for setting in tracked(settings, "Replaying under each setting"):
        seen[setting.label] += 1
        label = setting.label + f" ({seen[setting.label]})" * (seen[setting.label] > 1)
        try:
            outcomes.append(_replayed(trace, setting._replace(label=label), yardstick, summarizer))
        except ContextFull as error:  # the other settings are still worth seeing
            impossible.append(f"Under {label}, no call could be made. {error}")
    return Comparison(trace, tuple(outcomes), tuple(impossible))


def _compacting_at(share: float, policy: Policy, window: int) -> Policy:
    policy.replace(compact_at=share)  # refuses what is no share
    return policy.replace(**policy.changes_for(window, compact_at=share))


def _replayed(
    trace: Trace, setting: Setting, yardstick: Yardstick, summarizer: Summarizer | Writer | None
) -> Outcome:
    whose = next((name for known, name in _KEYLESS if summarizer is known), "")
    failures: list[str] = []
    # A session fits ctxlab's summarisers and a model's to the budget, and logs their failures.
    if (
        summarizer is not None
        and not whose
        and not isinstance(summarizer, ModelSummarizer | Writer)
    ):
        summarizer = CheckedSummarizer(summarizer, failures)
    run = replay(trace, setting.policy, setting.window, summarizer)
    # The user's own /compact is replayed with the summary that it really wrote.
    wrote_any = any(event.trigger != "manual" for event in run.compactions)
    summaries = (whose or "your summaries") if wrote_any else ""
    return Outcome(setting.label, run, yardstick, summaries, failures[0] if failures else "")


def _listed(value: T | Iterable[T]) -> list[T]:
    is_many = isinstance(value, Iterable) and not isinstance(value, str)
    return list(value) if is_many else [value]  # type: ignore[arg-type, list-item]
