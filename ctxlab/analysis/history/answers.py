"""The slower answers, for many sessions: what was lost, what to change, and where a phrase is.

Each is the answer that ctxlab gives for one session, cut down to figures that can be added up.
The code for those is imported inside the workers' functions, as a plain history never needs it.
"""

from collections import Counter, defaultdict
from functools import partial

from msgspec import Struct

from ctxlab.analysis.causes import causes
from ctxlab.analysis.history.archive import Part, Query
from ctxlab.core.trace import About, Trace
from ctxlab.transcripts import SessionFile

MOST_HABITS = 3


class Lost(Struct, frozen=True):
    """What a session's compactions lost."""

    by_kind: dict[str, int] = {}  # such as {"your rule": 2, "plan": 1}
    unsure: int = 0  # further things of which text alone cannot tell whether they were kept
    weight: float = 0.0  # for ranking: a lost rule weighs more than a lost request

    @property
    def count(self) -> int:
        return sum(self.by_kind.values())


class Saving(Struct, frozen=True):
    """What one change of habit would have done for one session."""

    habit: str
    dollars: float
    losses: int


class Habit(Struct, frozen=True):
    """What one change of habit would have done for all the sessions."""

    habit: str  # a key that stays the same, such as "long-breaks"
    advice: str
    dollars: float  # the estimated saving; negative if the change costs money
    losses: int  # things lost at compactions that it would have kept
    sessions: int  # how many sessions it applies to
    example: SessionFile  # the one in which it would have done the most


class Sighting(Struct, frozen=True):
    """A phrase was in a session."""

    calls: int  # how many calls were sent it
    in_context: bool  # at the session's end
    verdict: str  # what became of it, in a sentence that quotes nothing
    quote: str

    def __repr__(self) -> str:  # with no quotation, because a repr ends up in saved notebooks
        return f"<Sighting: {self.verdict}>"


def _lost(trace: Trace, part: Part) -> Lost:
    from ctxlab.analysis.losses import MISSING, losses
    from ctxlab.analysis.losses.row import AFTERWARDS

    audits = [audit for audit in losses(trace).audits if part.scope.counts(audit.event)]
    rows = [row for audit in audits for row in audit.first() if row.verdict != AFTERWARDS]
    kinds = Counter(row.what for row in rows if row.verdict == MISSING)
    weight = sum(audit.weight for audit in audits)
    return Lost(dict(kinds.most_common()), len(rows) - kinds.total(), weight)


def _savings(trace: Trace, part: Part) -> list[Saving]:
    from ctxlab.analysis.advice import tips_for

    # A tip is about a whole session. If only a part of it counts, so does that part of the tip.
    whole = causes(trace).dollars
    money = causes(trace, part.scope.counts).dollars / whole if whole else 0.0
    compactions = sum(map(part.scope.counts, trace.compactions)) / max(1, len(trace.compactions))
    return [
        Saving(tip.habit, tip.dollars * money, round(tip.losses * compactions))
        for tip in tips_for(trace, least_dollars=0)
    ]


def _sighting(phrase: str, trace: Trace, _part: Part) -> Sighting | None:
    from ctxlab.analysis.find import find

    found = find(trace, phrase)
    if not (found.moments or found.subagents):
        return None
    # The user's own use of it is best, then its exact words, then anything that is like it.
    ranks = {"said": 0, "entered": 1}
    quoted = sorted((m for m in found.moments if m.quote), key=lambda m: ranks.get(m.what, 2))
    quote = quoted[0].quote if quoted else ""
    return Sighting(len(found.calls), found.in_context, found.verdict, quote)


LOSSES = Query("Looking for losses", _lost, Lost, "losses")
SAVINGS = Query("Weighing advice", _savings, list[Saving], "savings")


def search_for(phrase: str) -> Query[Sighting | None]:
    """The query that finds a phrase. Its answers hold text, so they are not cached."""
    from ctxlab.analysis.find import find

    find(Trace((), About()), phrase)  # refuse a bad phrase once, and not once for each file
    return Query("Searching", partial(_sighting, phrase), Sighting)


def habits(savings: dict[Part, list[Saving]]) -> list[Habit]:
    """Add up each habit over the sessions, and return the few that matter most."""
    from ctxlab.analysis.advice import HABITS, best

    by_habit: dict[str, list[tuple[Saving, SessionFile]]] = defaultdict(list)
    for part, found in savings.items():
        for saving in found:
            if saving.dollars or saving.losses:
                by_habit[saving.habit].append((saving, part.file))
    added_up = [
        Habit(
            habit=habit,
            advice=HABITS[habit],
            dollars=sum(saving.dollars for saving, _ in cases),
            losses=sum(saving.losses for saving, _ in cases),
            sessions=len(cases),
            example=max(cases, key=lambda case: (case[0].losses, case[0].dollars))[1],
        )
        for habit, cases in by_habit.items()
    ]
    return best(added_up, MOST_HABITS)
