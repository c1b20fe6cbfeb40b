"""Run every summariser at every case of one session. This is the job that a worker is given."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from traceback import extract_tb

from ctxlab.analysis.compare.checked import CheckedSummarizer
from ctxlab.analysis.score.cases import CUT, ScoreCase, cut_cases, even_cuts, real_cases
from ctxlab.analysis.score.entrants import RECORDED
from ctxlab.analysis.score.labels import LabelledFact, Labels
from ctxlab.analysis.score.measures import Wanted, kept_by, wanted_at
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.protocols import Summarizer
from ctxlab.core.tokens import count_tokens
from ctxlab.core.trace import Trace
from ctxlab.transcripts import NotATranscript, load


@dataclass(frozen=True, repr=False)
class Attempt:
    """What one summariser made of one case. One that failed keeps nothing."""

    kept: tuple[bool, ...]  # for each of the case's wanted things
    text: str = ""
    tokens: int = 0
    seconds: float = 0.0
    failure: str = ""  # a sentence that quotes nothing
    detail: str = ""  # the error's own words, which may quote the conversation


@dataclass(frozen=True, repr=False)
class Scored:
    """One case, with every summariser's attempt at it."""

    file: Path
    id: str
    fingerprint: str
    budget: int
    wanted: list[Wanted]
    attempts: dict[str, Attempt]  # by the summariser's name


@dataclass(frozen=True, repr=False)
class Task:
    """One session to be scored."""

    file: Path
    labels: Sequence[Labels] = ()
    cuts: int | None = None  # None for the real compactions, or the places that the labels name


def cases_of(trace: Trace, task: Task) -> Iterator[ScoreCase]:
    if task.cuts:
        return cut_cases(trace, even_cuts(trace, task.cuts))
    rounds = [int(cut[1]) for each in task.labels if (cut := CUT.fullmatch(each.summary))]
    return cut_cases(trace, rounds) if rounds else real_cases(trace)


def score_session(
    task: Task, summarizers: dict[str, Summarizer], budget: int | None
) -> list[Scored] | None:
    """Each summariser builds on its own previous summary, as it would in a session.

    Returns None for a file that holds no conversation, such as the client's bookkeeping.
    """
    try:
        trace = load(task.file)
    except NotATranscript:
        return None
    facts: dict[str, Sequence[LabelledFact]] = {}
    for entry in task.labels:
        facts[entry.summary] = list(dict.fromkeys([*facts.get(entry.summary, ()), *entry.facts]))
    scored: dict[str, Scored] = {}
    for case in cases_of(trace, task):
        wanted, allowed = wanted_at(case, facts), budget or case.budget
        attempts = {}
        if case.recorded:
            attempts[RECORDED] = Attempt(kept_by(case.recorded, wanted), case.recorded, case.budget)
        for name, summarizer in summarizers.items():
            so_far = scored[case.previous.id].attempts[name].text if case.previous else ""
            attempts[name] = _attempt(summarizer, case, so_far, allowed, wanted)
        scored[case.id] = Scored(task.file, case.id, case.fingerprint, allowed, wanted, attempts)
    return list(scored.values())


def _attempt(
    summarizer: Summarizer, case: ScoreCase, so_far: str, budget: int, wanted: list[Wanted]
) -> Attempt:
    if case.previous and not so_far:
        # It failed last time. The recorded summary in its place would be credited to it.
        so_far = "The earlier summary is missing."
    messages, started = case.messages(so_far), time.perf_counter()
    try:
        text = CheckedSummarizer(summarizer)(
            messages, budget=budget, instructions=case.instructions
        )
    except CompactionFailed as error:
        return Attempt((False,) * len(wanted), failure=str(error), detail=_detail(error.__cause__))
    seconds = time.perf_counter() - started
    return Attempt(kept_by(text, wanted), text, count_tokens(text), seconds)


def _detail(error: BaseException | None) -> str:
    """An error's message, and the line that raised it."""
    if error is None:
        return ""
    frame = extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"
