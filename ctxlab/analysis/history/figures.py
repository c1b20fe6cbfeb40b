"""The figures of one session: all that the history keeps of a transcript once it has read it.

They go into the cache, so they hold numbers and names, and none of the conversation's text.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from hashlib import blake2b

from msgspec import Struct

from ctxlab.analysis.causes import Causes, causes
from ctxlab.analysis.cost import all_calls, uncounted_summaries
from ctxlab.core.events import Called, Compacted
from ctxlab.core.trace import Trace
from ctxlab.core.usage import cost_of

# Every time zone is a whole number of quarter hours from UTC, so spending that is added up by the
# quarter hour can later be put into the weeks of any zone.
QUARTER_HOUR = 900
EARLIEST_DATE = 1e8  # a time before this is unknown, or is on a lesson's clock
# Words by which a reader's caveats say that the bill is incomplete, or that the file is a fork.
TOO_LOW, FORK = ("too low", "not counted"), "is a fork"


class Scope(Struct, frozen=True):
    """Which of a session's calls and compactions count."""

    since: float = 0.0  # seconds since the epoch
    copies: frozenset[int] = frozenset()  # fingerprints of those that another session counts

    def counts(self, event: Called | Compacted) -> bool:
        if event.time < self.since:
            return False
        return not self.copies or fingerprint(event) not in self.copies


class Total(Struct, array_like=True, gc=False):
    """What some calls used and cost."""

    dollars: float = 0.0  # of the calls whose price is known
    calls: int = 0
    unpriced_calls: int = 0
    input_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    output_tokens: int = 0

    def add(self, other: "Total") -> None:
        self.dollars += other.dollars
        self.calls += other.calls
        self.unpriced_calls += other.unpriced_calls
        self.input_tokens += other.input_tokens
        self.cache_read_input_tokens += other.cache_read_input_tokens
        self.cache_creation_input_tokens += other.cache_creation_input_tokens
        self.output_tokens += other.output_tokens


class Figures(Struct, frozen=True):
    project: str  # the folder that the session ran in
    started: float  # the times of its first and last calls, counted or not; 0 if unknown
    ended: float
    is_fork: bool  # the transcript itself says so, which only newer clients' do
    call_marks: list[int]  # the fingerprints of all its calls, counted or not
    compaction_marks: list[int]  # and of all its compactions
    # The rest covers only what is in scope.
    spending: list[tuple[int, str, Total]]  # by the start of a quarter hour, and by model
    causes: Causes
    peak_tokens: int
    compactions: int
    copied_calls: int  # left out, because another session counts them
    estimated_calls: int  # the transcript holds no usage for these
    uncounted_summaries: int  # compactions whose summarising call the transcript does not hold
    skipped_records: int
    undercounted: bool  # the transcript lacks a sub-agent's file, or the full count of some output

    def __repr__(self) -> str:  # with no project or model, as a repr ends up in saved notebooks
        return f"<Figures of a session: {self.causes!r}>"


def measure(trace: Trace, scope: Scope, project: str) -> Figures:
    """Work out the figures of the part of a session that is in scope."""
    calls = list(all_calls(trace.events))
    in_time = [call for call in calls if call.time >= scope.since]
    counted = [call for call in in_time if scope.counts(call)]
    own = (event for event in trace.events if isinstance(event, Called))  # not sub-agents'
    own_turns = [call for call in own if call.purpose == "turn" and scope.counts(call)]
    compactions = sum(map(scope.counts, trace.compactions))
    times = [call.time for call in calls if call.time > EARLIEST_DATE]
    return Figures(
        project=project,
        started=min(times, default=0.0),
        ended=max(times, default=0.0),
        is_fork=any(FORK in caveat for caveat in trace.about.caveats),
        call_marks=[mark for mark in map(fingerprint, calls) if mark],
        compaction_marks=[mark for mark in map(fingerprint, trace.compactions) if mark],
        spending=list(_by_quarter_hour(counted)),
        causes=causes(trace, None if len(counted) == len(calls) else scope.counts),
        peak_tokens=max((call.context_tokens for call in own_turns), default=0),
        compactions=compactions,
        copied_calls=len(in_time) - len(counted),
        estimated_calls=sum(not call.recorded for call in counted),
        uncounted_summaries=min(compactions, uncounted_summaries(trace)),
        skipped_records=len(trace.skipped),
        undercounted=is_undercounted(trace),
    )


def is_undercounted(trace: Trace) -> bool:
    """Whether the file lacks a sub-agent's calls, or the full count of some output."""
    return any(words in caveat for caveat in trace.about.caveats for words in TOO_LOW)


def fingerprint(event: Called | Compacted) -> int:
    """A number that an event shares only with its copies in other files. 0 if it has none."""
    if isinstance(event, Called):
        # The size tells apart the responses of a gateway that gives them all one id.
        identity = f"{event.id} {event.context_tokens}" if event.recorded and event.id else ""
    else:
        identity = f"{event.time} {event.tokens_before}" if event.time > EARLIEST_DATE else ""
    return int.from_bytes(blake2b(identity.encode(), digest_size=8).digest()) if identity else 0


def _by_quarter_hour(calls: Iterable[Called]) -> Iterator[tuple[int, str, Total]]:
    totals: dict[tuple[int, str], Total] = defaultdict(Total)
    for call in calls:
        start = int(call.time) // QUARTER_HOUR * QUARTER_HOUR if call.time > EARLIEST_DATE else 0
        parts = call.iterations or (call.usage,)
        costs = [cost_of(usage, call.model) for usage in parts]
        totals[start, call.model].calls += 1
        totals[start, call.model].unpriced_calls += None in costs
        for usage, cost in zip(parts, costs, strict=True):
            total = totals[start, usage.model or call.model]  # an advisor is another model
            total.dollars += 0.0 if None in costs else cost or 0.0
            total.input_tokens += usage.input_tokens
            total.cache_read_input_tokens += usage.cache_read_input_tokens
            total.cache_creation_input_tokens += usage.cache_creation_input_tokens
            total.output_tokens += usage.output_tokens
    return ((start, model, total) for (start, model), total in totals.items())
