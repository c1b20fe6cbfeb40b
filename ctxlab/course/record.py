"""Records the course's experiments: `python -m ctxlab.course.record MODEL [--cap DOLLARS]`.

Three kinds of request are made, and each goes to a model that has seen nothing else.

1. A summary: the request that `ModelSummarizer` would make. It never holds the list of facts.
2. Marks: one summary and the list of facts, with the question which of them it conveys.
3. Answers: the tour's context at the end of the day, compacted or not, and a few questions.

Every reply is saved as it came. A run that is whole and still fits its conversation is skipped,
so a command that stops at the cap can be run again. Delete a file to record that run anew.
"""

import argparse
import re
import sys
from collections.abc import Callable
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import get_args

import msgspec
import yaml

from ctxlab.agent import run as run_scenario
from ctxlab.agent.live import Live
from ctxlab.api.summarizer import SUMMARY, ask_for_text, prompt_for
from ctxlab.core.errors import CtxlabError
from ctxlab.core.files import write_file
from ctxlab.core.frozen import Json
from ctxlab.core.trace import Trace
from ctxlab.course.experiments import EXPERIMENTS, FORTY, QUESTIONS
from ctxlab.course.recordings import (
    FOLDER,
    RUNS,
    Mark,
    RecordedSummary,
    Recording,
    RecordingIsVoid,
    digest_of,
    path_of,
)
from ctxlab.session import Session
from ctxlab.session.settings import settings_of
from ctxlab.session.writers import summary_request
from ctxlab.stages.writer import Assignment, Writer

BARE_PROMPT = "Summarise the conversation so far."
MARKING = """\
Below are a summary of a working session, and a numbered list of facts. For each fact, say whether \
a colleague who read only the summary would know it. Judge by meaning, not by wording.

- whole: they would know all that matters of it, with any number, name or path in it.
- partly: it is mentioned, but something that matters is missing or wrong.
- no: they would not know it.

Reply with one line for each fact, such as "7: partly", and nothing else.

<summary>
{summary}
</summary>

{facts}"""
ASKING = """\
Before I go, a few quick questions. Call no tool. Answer each in one or two sentences, on one line \
that starts with its number.

{questions}"""

Ask = Callable[[Json], str]  # from a request to the text of its reply


def record(experiment: str, run: int, ask: Ask, written_by: str, folder: Path = FOLDER) -> None:
    """Bring one run's file up to date. It is saved after every reply."""
    path = path_of(experiment, run, folder)
    old = msgspec.yaml.decode(path.read_bytes(), type=Recording) if path.exists() else None
    known = {summary.of: summary for summary in old.summaries} if old else {}
    new = Recording(old.written_by if old else written_by)

    def write(job: Assignment) -> str:
        digest = digest_of(job)
        if digest not in known:
            task = BARE_PROMPT if experiment == "bare-prompt" else SUMMARY
            prompt = prompt_for(job.budget, job.instructions, task)
            job = replace(job, make=copy(job.make))  # or later blocks would get other numbers
            try:
                text = ask(summary_request(job, settings_of(job.view.setup, "none"), prompt))
            except Exception as error:  # the session would go on without this summary
                raise RecordingIsVoid(str(error)) from error
            new.written_by = written_by
            _save(
                msgspec.structs.replace(
                    new, summaries=[*new.summaries, RecordedSummary(digest, text)]
                ),
                path,
            )
            known[digest] = RecordedSummary(digest, text)
        new.summaries.append(known[digest])
        return known[digest].text

    day = EXPERIMENTS[experiment](Writer(write, "context", has_window=False))
    new.answers = old.answers if old and old.summaries == new.summaries else {}
    digests = {summary.of for summary in new.summaries}
    new.repeats = [each for each in old.repeats if each.of in digests] if old else []
    for summary in (*new.summaries, *new.repeats):
        if not summary.marks:
            summary.marks = _marks(summary.text, ask)
            _save(new, path)
    if experiment == "tour" and not new.answers:
        uncompacted = run_scenario("shop", "none", 200_000)
        new.answers = {"before": _answers(uncompacted, ask), "after": _answers(day, ask)}
    _save(new, path)


def _marks(summary: str, ask: Ask) -> dict[str, Mark]:
    prompt = MARKING.format(summary=summary, facts=_numbered([fact.text for fact in FORTY]))
    reply = ask(
        {"model": "", "max_tokens": 4_000, "messages": [{"role": "user", "content": prompt}]}
    )
    marks = [line.lower().rstrip(".") for line in _numbered_lines(reply, len(FORTY))]
    if unknown := set(marks) - set(get_args(Mark)):
        raise CtxlabError(f"The model gave the mark {min(unknown)!r}.")
    return msgspec.convert(
        dict(zip((fact.name for fact in FORTY), marks, strict=True)), dict[str, Mark]
    )


def _answers(day: Trace, ask: Ask) -> list[str]:
    session = Session.from_trace(day, policy="none", max_tokens=4_000)
    questions = _numbered(list(QUESTIONS.values()))
    session.append({"role": "user", "content": ASKING.format(questions=questions)})
    return _numbered_lines(ask(session.request()), len(QUESTIONS))


def _numbered(lines: list[str]) -> str:
    return "\n".join(f"{number}. {line}" for number, line in enumerate(lines, 1))


def _numbered_lines(reply: str, count: int) -> list[str]:
    lines: list[str] = re.findall(r"(?m)^\W*\d+[.:)]\W*? +(.+?)\s*$", reply)
    if len(lines) != count:
        raise CtxlabError(f"The model's reply has {len(lines)} numbered lines, not {count}.")
    return lines


class _Dumper(yaml.SafeDumper):
    """Writes a text of several lines as a block, so that a recording can be read as it is."""

    def represent_text(self, text: str) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def _save(recording: Recording, path: Path) -> None:
    data = msgspec.to_builtins(recording)
    text = yaml.dump(data, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=1_000)
    write_file(path, text.encode(), overwrite=True)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        "python -m ctxlab.course.record",
        description=__doc__,
        formatter_class=argparse.RawTextHelpFormatter,
    )
    parser.add_argument("model", help="such as claude-opus-4-6")
    parser.add_argument("--cap", type=float, default=1.0, help="the most to spend, in dollars")
    parser.add_argument("--only", nargs="+", choices=EXPERIMENTS, default=list(EXPERIMENTS))
    parser.add_argument("--folder", type=Path, default=FOLDER, help="where the files go")
    parser.add_argument("--base-url", help="of a local server")
    args = parser.parse_args(arguments)
    try:
        live = Live(args.model, args.cap, base_url=args.base_url)
        for experiment in args.only:
            for run in RUNS:
                record(
                    experiment,
                    run,
                    lambda request: ask_for_text(live, request, lambda _: None),
                    args.model,
                    args.folder,
                )
    except (CtxlabError, RecordingIsVoid) as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
