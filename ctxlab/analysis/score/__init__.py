"""A regression test for compaction: how much of a folder of sessions does a summariser keep?

1. Find the places at which to summarise: each real compaction, or else even cuts (cases.py).
2. List what a summary should keep there: labelled facts, names and prompts (measures.py).
3. Run every summariser there with the same budget, and check what it wrote (attempts.py).
4. Add up, counting once what forks have copied (results.py), and lay it out (scores.py).

A summariser is shown the messages alone, never what it will be marked on.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from pathlib import Path

from ctxlab.analysis.jobs import Finished, run_each
from ctxlab.analysis.score.attempts import Scored, Task, score_session
from ctxlab.analysis.score.entrants import RECORDED, Given, entrants
from ctxlab.analysis.score.folder import DEFAULT_CUTS, require_counts, session_files
from ctxlab.analysis.score.labels import Labels, by_file, read_labels
from ctxlab.analysis.score.results import Standing
from ctxlab.analysis.score.scores import Scores
from ctxlab.core.errors import CtxlabError
from ctxlab.text.numbers import counted

__all__ = ["Scores", "Standing", "score"]

Done = Finished[Task, list[Scored] | None]


def score(
    folder: str | os.PathLike[str],
    summarizer: Given | Iterable[Given] | Mapping[str, Given] | None = None,
    facts: str | os.PathLike[str] | None = None,
    *,
    cuts: int | None = None,
    budget: int | None = None,
    executor: Executor | None = None,
    workers: int | None = None,
) -> Scores:
    """Score summarisers on a folder of sessions, beside the summaries that the sessions hold.

    Args:
        folder: Transcripts of any format, at any depth, or one transcript.
        summarizer: A function of `(messages, budget, instructions)`, or "module:function". Give a
            list to compare several, or a dict to name them. By default, ctxlab's own.
        facts: A file of labels, as `ctxlab label` writes. Only its sessions are then scored.
        cuts: Summarise at so many even cuts in each session, and not at the real compactions.
            A folder with no compaction is cut twice in any case.
        budget: The o200k tokens that each summary may take. By default, as many as the recorded
            summary took; at a cut, a quarter of the conversation so far and at most 3,000.
        executor: Any `concurrent.futures` executor, to score the sessions on.
        workers: How many processes to start if there is no executor. By default your summariser
            runs in this process, so that its state and its spending cap are not copied.
    """
    require_counts(cuts=cuts, budget=budget, workers=workers)
    if facts is not None and cuts:
        raise CtxlabError("Labels say where to summarise, so give either facts or cuts.")
    summarizers = entrants(summarizer)
    labels = [] if facts is None else read_labels(facts)
    files = session_files(folder, ignored=facts)
    job = partial(score_session, summarizers=summarizers, budget=budget)
    workers = workers or (None if summarizer is None else 1)

    def run(tasks: list[Task]) -> list[Done]:
        done = run_each(job, tasks, executor=executor, workers=workers, progress="Scoring")
        return sorted(done, key=lambda finished: finished.item.file)

    if facts is not None:
        done = run([Task(file, own) for file, own in by_file(labels, files).items()])
    else:
        done = run([Task(file, cuts=cuts) for file in files])
        if not cuts and not any(finished.value for finished in done):
            done = run([Task(file, cuts=DEFAULT_CUTS) for file in files])

    cases = _each_once([case for finished in done for case in finished.value or ()])
    unreadable = tuple((each.item.file, why) for each in done if (why := _trouble(each)))
    _require_something(cases, unreadable, folder, facts)
    is_labelled = facts is not None
    standings = [Standing(name, cases, is_labelled) for name in summarizers]
    standings.sort(key=lambda standing: (bool(standing.failures), -(standing.score or 0)))
    if all(RECORDED in case.attempts for case in cases):
        standings.insert(0, Standing(RECORDED, cases, is_labelled))
    notes = _notes(done, labels, cases, budget)
    return Scores(tuple(standings), cases, is_labelled, tuple(notes), unreadable)


def _trouble(done: Done) -> str:
    """Why a file was not scored as it should have been, or "" if it was."""
    found = {case.id for case in done.value or ()}
    absent = [entry.summary for entry in done.item.labels if entry.summary not in found]
    return done.error or (f"It has no compaction with the id {absent[0]!r}." if absent else "")


def _each_once(cases: list[Scored]) -> tuple[Scored, ...]:
    """Of the copies of a case, keep the one with the most to count."""
    fullest: dict[str, Scored] = {}
    for case in cases:
        if _fullness(case) > _fullness(fullest.setdefault(case.fingerprint, case)):
            fullest[case.fingerprint] = case
    return tuple(fullest.values())


def _fullness(case: Scored) -> tuple[int, int]:
    return sum(wanted.measure == "facts" for wanted in case.wanted), len(case.wanted)


def _require_something(
    cases: Sequence[Scored], unreadable: Sequence[tuple[Path, str]], folder: object, facts: object
) -> None:
    """A test that measured nothing must not pass."""
    measures = {wanted.measure for case in cases for wanted in case.wanted}
    why = f" {unreadable[0][0].name}: {unreadable[0][1]}" if unreadable else ""
    if facts is not None and "facts" not in measures:
        raise CtxlabError(f"None of the facts in {facts} is about a session in {folder}.{why}")
    if not measures:
        raise CtxlabError(f"{folder} has no conversation that is long enough to summarise.{why}")


def _notes(
    done: Sequence[Done],
    labels: Sequence[Labels],
    cases: Sequence[Scored],
    budget: int | None,
) -> Iterable[str]:
    has_recorded = RECORDED in cases[0].attempts
    if unplaced := len(labels) - sum(len(finished.item.labels) for finished in done):
        yield f"{unplaced} of the {len(labels)} labelled compactions, whose files are not here."
    if not labels and (empty := sum(finished.value == [] for finished in done)):
        why = (
            "no compaction. To score them too, ask for cuts" if has_recorded else "too little text"
        )
        yield f"{counted(empty, 'session')} with {why}."
    if budget and has_recorded:
        yield f"The budget of {budget:,} tokens does not apply to the recorded summaries."
