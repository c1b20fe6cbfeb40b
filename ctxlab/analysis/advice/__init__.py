"""What would have helped this session? At most three tips, each with what is at stake.

1. Replay the session under the few settings that its user could have changed (settings.py).
2. Count the losses that each tip would have stopped (keeping.py).
3. Work out the dollars that each tip would have saved (saving.py), and drop the small ones.
4. Take the best of both kinds (tip.py).
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from ctxlab.analysis.advice import keeping, saving
from ctxlab.analysis.advice.settings import (
    Progress,
    Trial,
    choices_for,
    is_claude_code,
    starts_midway,
    try_choices,
)
from ctxlab.analysis.advice.tip import HABITS, OPPOSITES, Tip, best
from ctxlab.analysis.causes import block_dollars
from ctxlab.analysis.compare import Comparison, Outcome
from ctxlab.analysis.cost import bill, cache_breaks
from ctxlab.analysis.losses import Losses
from ctxlab.analysis.losses.audit import audits_of
from ctxlab.analysis.sheet import Line, Readable, Record, Table
from ctxlab.analysis.traffic import require_trace
from ctxlab.core.trace import Fact, Trace
from ctxlab.text.numbers import dollars

__all__ = ["HABITS", "Advice", "Tip", "advise", "best", "tips_for"]

MOST_AUDITS = 6  # an audit is slow, and so many compactions are enough to show a habit
UNEXPLAINED = ("drop", "start", "unknown")  # of the causes of a cache break
LEAST_DOLLARS = 1.0
LEAST_SHARE = 0.1  # of the bill; a smaller saving is within the error of the estimates


@dataclass(frozen=True, repr=False)
class Advice(Readable):
    comparison: Comparison
    tips: tuple[Tip, ...]
    passed_over: str = ""  # why the table's cheaper setting is not one of the tips
    lesser: tuple[Tip, ...] = ()  # the other tips that apply, which would have done less

    def tip_parts(self) -> Iterator[Line]:
        """The tips alone, under their heading."""
        yield Line("heading", "What would have helped")
        if not self.tips and bill(self.trace).agent.dollars is None:
            yield Line("text", "No change that ctxlab knows would clearly have lost less.")
        elif not self.tips:
            yield Line("text", "No change that ctxlab knows would clearly have helped much.")
        for tip in self.tips:
            yield Line("item", tip.why, lead=tip.advice)
            yield from (Line("quote", line) for line in tip.quote.splitlines())
        if sum(tip.dollars > 0 for tip in self.tips) > 1:
            yield Line("note", "The savings overlap, so together they come to less than their sum.")
        if self.lesser:
            yield Line("text", "These would have helped a little:")
            yield from (Line("item", f"{tip.advice} {tip.why}") for tip in self.lesser)
        yield from _out_of_reach(self.trace)
        if starts_midway(self.trace):
            yield Line("note", "The file starts in mid-conversation, so losses may be missed.")
        if self.passed_over:
            yield Line("note", self.passed_over)
        if len(self.trace.compactions) > MOST_AUDITS:
            yield Line("note", f"Losses are counted in the first {MOST_AUDITS} compactions only.")

    def _parts(self) -> Iterator[Line | Table]:
        yield from self.tip_parts()
        compared = self.comparison
        if len(compared.outcomes) == 1:
            return
        yield Line("heading", "The same conversation under other settings")
        facts = ("Facts kept",) if compared.judges_facts else ()
        header = ("Setting", "Largest context", "Compactions", "Cost", "Re-reading", "Total")
        yield Table((*header, *facts), [_cells(row, bool(facts)) for row in compared.outcomes])
        yield from compared.failure_lines()
        yield Line(
            "note",
            "Dollars are at the API's list prices, without sub-agents. Re-reading: each further "
            "compaction makes the agent read some files again, and each one fewer spares that.",
        )
        yield Line("note", compared.caveat)
        yield from _unforeseen_breaks(*compared.outcomes[:2])

    def rows(self) -> Iterator[Record]:
        return (tip._asdict() for tip in self.tips)


def advise(
    trace: Trace,
    facts: Iterable[Fact | str] | None = None,
    progress: Progress | None = None,
    lost: Losses | None = None,
) -> Advice:
    """Say what would have made a session cheaper, or lose less.

    Args:
        trace: The session, from `ctxlab.load`, `ctxlab.run` or `session.trace`.
        facts: Sentences to follow through each replay. With them, ctxlab's own summariser writes
            the replays' summaries, and each row says how many it kept.
        progress: Wraps the list of replays to run, as tqdm or rich's `track` does.
        lost: What `losses(trace)` returned, if you have it. That spares auditing again.
    """
    require_trace(trace)
    trial = try_choices(trace, choices_for(trace), facts, progress)
    found = _tips(trace, trial, lost)
    tips = tuple(best(_worth_it(trace, found, LEAST_DOLLARS)))
    is_advised = any(tip.habit == "compact-earlier" for tip in tips)
    passed_over = "" if is_advised else saving.why_not_earlier(trial)
    # The two tips that go by a replay have the table for their evidence.
    others = (tip for tip in found if tip not in tips and tip.habit not in OPPOSITES)
    lesser = tuple(tip for tip in others if tip.losses or tip.dollars >= LEAST_DOLLARS)
    return Advice(trace, trial.comparison, tips, passed_over, lesser)


def tips_for(trace: Trace, least_dollars: float = LEAST_DOLLARS) -> list[Tip]:
    """Every tip that applies to a session, for adding up over many.

    Args:
        trace: The session.
        least_dollars: The smallest saving to mention. With 0, any saving counts, whatever its share
            of the bill, unless it takes more compactions.
    """
    require_trace(trace)
    choices = choices_for(trace)
    is_worth_replaying = choices.earlier or choices.larger
    found = _tips(trace, try_choices(trace, choices) if is_worth_replaying else None)
    return _worth_it(trace, found, least_dollars)


def _tips(trace: Trace, trial: Trial | None, lost: Losses | None = None) -> list[Tip]:
    audits = tuple(islice(lost.audits if lost else audits_of(trace), MOST_AUDITS))
    lost = replace(lost, audits=audits) if lost else Losses(trace, audits)
    rows = [row for audit in lost.audits for row in keeping.lost_in(audit)]
    breaks, costs = cache_breaks(trace), block_dollars(trace)
    keeps = [
        *keeping.install_the_hook(lost),
        *keeping.write_rules_down(lost),
        *keeping.keep_plans_in_files(rows),
        *(keeping.use_a_larger_window(trial, rows) if trial else ()),
    ]
    saves = [
        *(saving.compact_earlier(trial) if trial else ()),
        *saving.use_the_hour_cache(trace, breaks),
        *saving.compact_before_breaks(trace, breaks),
        *saving.read_less(trace, costs),
        *saving.trim_the_start(trace, costs),
    ]
    return keeps + saves


def _worth_it(trace: Trace, tips: list[Tip], least_dollars: float) -> list[Tip]:
    whole = bill(trace).agent.known_dollars
    least = max(least_dollars, LEAST_SHARE * whole) if least_dollars else 0
    return [tip for tip in tips if tip.losses or tip.dollars > least]


def _out_of_reach(trace: Trace) -> Iterator[Line]:
    """Why there is no tip about much of the cost, if there is none."""
    spent = bill(trace).agent
    breaks, least = cache_breaks(trace), max(LEAST_DOLLARS, LEAST_SHARE * spent.known_dollars)
    extra = sum(each.extra_dollars or 0 for each in breaks if each.cause in UNEXPLAINED)
    if spent.dollars is None:
        yield Line("note", "The model has no known price, so no saving could be worked out.")
    elif extra > least:
        cost = f"Cache breaks that no pause or command explains cost {dollars(extra)}."
        yield Line("note", f"{cost} With no known cause, they have no tip.")
    paused = sum(each.extra_dollars or 0 for each in breaks if each.cause == "expired")
    is_foreign = trace.about.source == "transcript" and not is_claude_code(trace)
    if is_foreign and paused > least:
        cost = f"Cache breaks after a pause cost {dollars(paused)}."
        yield Line("note", f"{cost} ctxlab knows no setting of this client for a longer cache.")


def _unforeseen_breaks(original: Outcome, usual: Outcome) -> Iterator[Line]:
    """The usual reason why a replay of the same settings costs less than the session did."""
    was, now = (
        sum(found.extra_dollars or 0 for found in cache_breaks(outcome.trace))
        for outcome in (original, usual)
    )
    if original.cost and usual.cost and was - now > LEAST_SHARE * original.cost:
        paid = f"The session paid {dollars(was)} for cache breaks"
        yield Line("note", f"{paid}, of which a replay foresees only {dollars(now)}.")


def _cells(outcome: Outcome, with_facts: bool) -> tuple[str, ...]:
    if outcome.failure:
        return (outcome.title, *["–"] * (5 + with_facts))
    again = outcome.rereading.dollars
    cells = (
        outcome.title,
        f"{outcome.peak:,}",
        str(outcome.compactions),
        dollars(outcome.cost),
        "+" * (again > 0) + dollars(again) if again else "",
        dollars(outcome.total),
    )
    return (*cells, f"{outcome.kept} of {sum(outcome.facts.values())}") if with_facts else cells
