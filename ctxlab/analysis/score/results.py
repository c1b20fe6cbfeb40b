"""The scores, added up: a standing for each summariser, and the spread between sessions."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, median
from typing import NamedTuple

from ctxlab.analysis.score.attempts import Attempt, Scored
from ctxlab.analysis.score.entrants import RECORDED
from ctxlab.analysis.score.measures import MEASURES, WORD_FOR_WORD, Measure, Wanted
from ctxlab.text.numbers import counted


class KeptShare(NamedTuple):
    kept: int
    of: int

    @property
    def value(self) -> float:
        return self.kept / self.of


class Miss(NamedTuple):
    """Something that a summary should have kept, and did not."""

    case: Scored
    wanted: Wanted
    recorded_kept: bool | None  # whether the recorded summary has it; None at a cut

    @property
    def critical(self) -> bool:
        return bool(self.wanted.fact and self.wanted.fact.critical)


@dataclass(frozen=True, repr=False)
class Standing:
    """How one summariser did, over all the cases."""

    name: str
    cases: tuple[Scored, ...]
    is_labelled: bool

    @cached_property
    def shares(self) -> dict[Measure, KeptShare]:
        """For each measure that had anything to count. A failed attempt counts as keeping none."""
        return self._shares(self.cases)

    @cached_property
    def failures(self) -> list[tuple[Scored, Attempt]]:
        return [(case, attempt) for case, attempt in self._attempts() if attempt.failure]

    @property
    def score(self) -> float | None:
        """The share of facts kept, or with no labels the mean of the word-for-word shares.

        None if the summariser failed even once: it would have stopped a session there.
        """
        return None if self.failures else self._headline(self.shares)

    @property
    def title(self) -> str:
        failed = f" (failed at {len(self.failures)} of {len(self.cases)})"
        return self.name + failed * bool(self.failures)

    @cached_property
    def by_session(self) -> dict[Path, float]:
        """The score of each session that had anything to count. Empty if the summariser failed."""
        sessions: dict[Path, list[Scored]] = defaultdict(list)
        for case in () if self.failures else self.cases:
            sessions[case.file].append(case)
        scores = {file: self._headline(self._shares(cases)) for file, cases in sessions.items()}
        return {file: score for file, score in scores.items() if score is not None}

    @property
    def spread(self) -> tuple[float, float, float] | None:
        """The lowest, median and highest of the sessions' scores."""
        scores = list(self.by_session.values())
        return (min(scores), median(scores), max(scores)) if scores else None

    def against(self, other: "Standing") -> tuple[int, int]:
        """In how many sessions this summariser did better than the other, and in how many worse."""
        both = self.by_session.keys() & other.by_session.keys()
        gaps = [self.by_session[file] - other.by_session[file] for file in both]
        return sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)

    @property
    def tokens(self) -> int:
        """The mean size of its summaries."""
        return round(fmean([a.tokens for _, a in self._attempts() if not a.failure] or [0]))

    @property
    def seconds(self) -> float:
        """The mean time that it took for a summary."""
        return fmean([a.seconds for _, a in self._attempts() if not a.failure] or [0])

    @cached_property
    def misses(self) -> list[Miss]:
        """The worst first: facts before words, then critical ones, then those a rival kept."""
        found = []
        for case, attempt in self._attempts():
            recorded = case.attempts.get(RECORDED)
            for at, wanted in enumerate(() if attempt.failure else case.wanted):
                if not attempt.kept[at]:
                    found.append(Miss(case, wanted, recorded.kept[at] if recorded else None))
        order = ["facts", "lasting", "prompts", "earlier", "names"]
        return sorted(
            found,
            key=lambda m: (order.index(m.wanted.measure), not m.critical, not m.recorded_kept),
        )

    def __repr__(self) -> str:
        score = "no score" if self.score is None else f"{self.score:.0%}"
        return f"<{self.title}: {score} over {counted(len(self.cases), 'summary', 'summaries')}>"

    def _attempts(self) -> Iterator[tuple[Scored, Attempt]]:
        return ((case, case.attempts[self.name]) for case in self.cases)

    def _shares(self, cases: Iterable[Scored]) -> dict[Measure, KeptShare]:
        kept: Counter[Measure] = Counter()
        of: Counter[Measure] = Counter()
        for case in cases:
            for wanted, is_kept in zip(case.wanted, case.attempts[self.name].kept, strict=True):
                kept[wanted.measure] += is_kept
                of[wanted.measure] += 1
        return {
            measure: KeptShare(kept[measure], of[measure]) for measure in MEASURES if of[measure]
        }

    def _headline(self, shares: dict[Measure, KeptShare]) -> float | None:
        measures: tuple[Measure, ...] = ("facts",) if self.is_labelled else WORD_FOR_WORD
        values = [shares[measure].value for measure in measures if measure in shares]
        return fmean(values) if values else None
