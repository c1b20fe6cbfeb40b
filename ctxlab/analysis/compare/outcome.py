"""One row of a comparison: what a conversation came to under one setting.

A run that failed must never look good. A call that was blocked costs nothing, and a history that
was never compacted loses nothing, so a failed row has no cost and keeps no facts.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

from ctxlab.analysis.compare.misses import Misses
from ctxlab.analysis.compare.rereading import ExtraReading
from ctxlab.analysis.cost import spend
from ctxlab.analysis.facts import IN_CONTEXT, STATES, State, facts_of, fates
from ctxlab.core.events import Blocked, Called, Configured, Failed
from ctxlab.core.trace import Fact, Trace
from ctxlab.text.numbers import counted


def calls_without_room(trace: Trace) -> int:
    """Calls that could not have been made: they were stopped, or were over the window."""
    count = window = 0
    for event in trace.events:
        if isinstance(event, Configured):
            window = event.limits.window
        elif isinstance(event, Called) and event.purpose == "turn":
            count += event.context_tokens > window
        elif isinstance(event, Blocked):
            count += 1
    return count


class Yardstick:
    """What every row is measured by. Both parts are slow, so each is made on first use."""

    def __init__(self, original: Trace, facts: Iterable[Fact | str] | None) -> None:
        self._original = original
        self._given = None if facts is None else facts_of(original, facts)

    def last_states(self, run: Trace) -> list[State]:
        """Where each fact is at the end of a run."""
        return [fate.at(len(run.events)) or "gone" for fate in fates(run, self._facts)]

    def misses_in(self, run: Trace) -> int:
        return self._misses.count(run)

    @cached_property
    def _facts(self) -> list[Fact]:
        """A fact that has not come up yet can be neither kept nor lost."""
        if self._given is None and not self._original.facts:  # they are the user's own sentences
            return facts_of(self._original)
        return [fate.fact for fate in fates(self._original, self._given) if fate.shifts]

    @cached_property
    def _misses(self) -> Misses:
        return Misses(self._original)


@dataclass(frozen=True, repr=False)
class Outcome:
    label: str
    trace: Trace
    yardstick: Yardstick = field(compare=False)
    summaries: str = ""  # whose summaries a replay holds, such as "ctxlab's summaries"
    summarizer_failure: str = ""  # how the caller's summariser failed, if it did
    rereading: ExtraReading = field(default_factory=ExtraReading)  # only `advise` estimates this

    @cached_property
    def failure(self) -> str:
        """Why this setting would not have worked, in a sentence that is safe to share, or ""."""
        logged = (event.rule for event in self.trace.events if isinstance(event, Failed))
        cause = self.summarizer_failure or next(
            (rule for rule in logged if rule.startswith("The summariser")), ""
        )
        no_room = f"No room for {counted(self.blocked, 'call')}." if self.blocked else ""
        return f"{cause} {no_room}".strip()

    @property
    def title(self) -> str:
        """The label, with what a reader must know in order to trust the row."""
        note = "failed" if self.failure else self.summaries
        return f"{self.label} ({note})" if note else self.label

    @property
    def sizes(self) -> list[int]:
        """The context's tokens at each call."""
        return [call.context_tokens for call in self.trace.calls]

    @property
    def peak(self) -> int:
        return max(self.sizes, default=0)

    @cached_property
    def cost(self) -> float | None:
        """Dollars, with summarisers' calls and without sub-agents'. None if failed or unpriced."""
        calls = (event for event in self.trace.events if isinstance(event, Called))
        return None if self.failure else spend(calls).dollars

    @property
    def total(self) -> float | None:
        """The cost with the re-reading."""
        return None if self.cost is None else self.cost + self.rereading.dollars

    @property
    def compactions(self) -> int:
        return len(self.trace.compactions)

    @cached_property
    def blocked(self) -> int:
        return calls_without_room(self.trace)

    @cached_property
    def facts(self) -> dict[State, int]:
        """How many facts ended in each state. All zero if the run failed."""
        ends = Counter([] if self.failure else self.yardstick.last_states(self.trace))
        return {state: ends[state] for state in STATES}

    @property
    def kept(self) -> int:
        """The facts in context at the end, word for word or summarised."""
        return sum(self.facts[state] for state in IN_CONTEXT)

    @cached_property
    def misses(self) -> int:
        """How often the agent used a name that had left the context."""
        return self.yardstick.misses_in(self.trace)

    @property
    def recorded(self) -> bool:
        return bool(self.trace.calls) and all(call.event.recorded for call in self.trace.calls)

    def __repr__(self) -> str:
        figures = f"peak {self.peak:,} tokens, {counted(self.compactions, 'compaction')}"
        return f"<Outcome of {self.title}: {self.failure or figures}>"
