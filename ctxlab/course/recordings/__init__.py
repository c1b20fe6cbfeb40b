"""A model's real replies to ctxlab's summarising requests, so that lessons need no key.

Each experiment was recorded several times, and each run is one YAML file in this folder. A run
holds the summaries, a second model's marks on what each one conveys, and any answers to questions.
`python -m ctxlab.course.record` makes them anew.

A summary is found by a digest of what it summarised: every prompt, reply, call and whole result,
the summary before it, and the user's instructions. Markers and other layout are no part of that.
"""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from ctxlab.core.errors import CtxlabError
from ctxlab.stages.turn import RECALL
from ctxlab.stages.writer import Assignment, Writer

FOLDER = Path(__file__).parent
RUNS = (1, 2, 3)

Mark = Literal["whole", "partly", "no"]


class RecordedSummary(Struct):
    of: str  # the digest of what it summarised
    text: str
    marks: dict[str, Mark] = {}  # by the fact's name; model-labelled


class Recording(Struct, omit_defaults=True):
    """One run of one experiment."""

    written_by: str
    summaries: list[RecordedSummary] = []
    repeats: list[RecordedSummary] = []  # other replies to one of those requests; not played
    answers: dict[str, list[str]] = {}  # "before" and "after": one for each question


class RecordingIsVoid(BaseException):
    """The conversation is not the one that was recorded.

    It is no `Exception`, because a session takes that for a summariser's bad day and goes on.
    """

    def _render_traceback_(self) -> list[str]:
        return [str(self)]  # IPython shows this in place of a traceback


def path_of(experiment: str, run: int, folder: Path = FOLDER) -> Path:
    return folder / f"{experiment}-{run}.yaml"


@cache
def recording(experiment: str, run: int = 1) -> Recording:
    """One run of an experiment, as it was recorded."""
    path = path_of(experiment, run)
    if not path.is_file():
        names = ", ".join(sorted({each.stem.rpartition("-")[0] for each in FOLDER.glob("*.yaml")}))
        raise CtxlabError(
            f"There is no run {run!r} of {experiment!r}; runs 1 to 3 exist of {names}."
        )
    return msgspec.yaml.decode(path.read_bytes(), type=Recording)


def recorded(experiment: str, run: int = 1) -> Writer:
    """A summariser that plays back one run: `ctxlab.run("shop", summarizer=recorded("tour"))`."""
    texts = {summary.of: summary.text for summary in recording(experiment, run).summaries}

    def write(job: Assignment) -> str:
        if (digest := digest_of(job)) not in texts:
            raise RecordingIsVoid(
                f"No summary of this conversation was recorded: it is not that of {experiment!r}. "
                "For your own words or settings, leave `summarizer` out or use a live model. "
                "After a change to ctxlab, run python -m ctxlab.course.record."
            )
        return texts[digest]

    return Writer(write, "context", has_window=False)


def digest_of(job: Assignment) -> str:
    said = [
        (block.kind, block.tool, " ".join(job.history.whole(block).text.split()))
        for block in job.blocks
        if block.kind in ("prompt", "reply", "call", "result", "summary")
        and (block.kind, block.tool) != ("result", RECALL)  # that is ctxlab's own wording
    ]
    return hashlib.sha256(json.dumps([said, job.instructions]).encode()).hexdigest()[:16]
