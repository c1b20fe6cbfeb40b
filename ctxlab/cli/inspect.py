"""`ctxlab inspect`: what filled a session's window, what it cost, and what it lost.

`--json` has to start quickly, so whatever draws, or answers the slower questions, is imported
only where it is used.
"""

import argparse
import gc
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from ctxlab.analysis.breakdown import fullest_step
from ctxlab.cli import inspect_json
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json
from ctxlab.core.trace import Trace
from ctxlab.transcripts import SessionFile, list_sessions, load, sample

NEWEST = 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", nargs="?", help="a transcript, or a folder of them; by default, list your sessions")
    add("--sample", action="store_true", help="use ctxlab's sample session instead of a file")
    add("--call", type=int, metavar="N", help="break down call N (-1: the last), not the fullest")
    add("--agent", type=int, metavar="N", help="look at sub-agent N instead of the session")
    add("--losses", action="store_true", help="what did each compaction lose?")
    add("--find", metavar="PHRASE", help="where did this phrase enter and leave the context?")
    add("--advise", action="store_true", help="what would another policy or window have done?")
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--html", metavar="OUT", help="write one offline page, without the transcript's text")
    add("--with-text", action="store_true", help="put text, paths and titles in that page too")
    add(
        "--limit", type=int, default=NEWEST, metavar="N", help="list the N newest sessions (0: all)"
    )


def run(args: argparse.Namespace) -> int:
    _check(args)
    if not args.sample and (args.file is None or os.path.isdir(args.file)):  # noqa: PTH112
        if args.json:
            inspect_json.write(inspect_json.sessions(*_newest(args)))
            return 0
        from ctxlab.cli import inspect_list

        args.file = inspect_list.pick(args.file, *_newest(args))
        if args.file is None:
            return 0
    with _without_cycle_collection(), _waiting(args, "Reading the transcript"):
        trace = _agent(sample() if args.sample else load(args.file), args.agent)
        step = _step_of(trace, args.call)
        report = inspect_json.report(trace, step) if args.json else {}
    if args.html:
        _write_page(trace, args)
    if args.json:
        inspect_json.write(report | _answers_as_json(trace, args))
    elif _asks(args) or args.html:
        _print_answers(trace, args)
    else:
        from ctxlab.cli import inspect_text

        inspect_text.show(trace, step, "--sample" if args.sample else "FILE")
    return 0


def _check(args: argparse.Namespace) -> None:
    if args.sample and args.file:
        raise CtxlabError("Give either a file or --sample, not both.")
    if args.with_text and not args.html:
        raise CtxlabError("--with-text goes with --html OUT.")
    if args.limit < 0:
        raise CtxlabError("--limit is a number of sessions, or 0 for all of them.")


def _asks(args: argparse.Namespace) -> bool:
    return bool(args.losses or args.advise or args.find is not None)


def _newest(args: argparse.Namespace) -> tuple[list[SessionFile], int]:
    """The sessions to list, and how many files there are in all."""
    found = list_sessions(args.file)
    return list(islice((s for s in found if s.has_messages), args.limit or None)), len(found)


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Loading makes many objects and frees few, so looking for garbage among them is wasted."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _waiting(args: argparse.Namespace, message: str) -> AbstractContextManager[None]:
    if args.json:
        return nullcontext()
    from ctxlab.cli import terminal

    return terminal.working(message)


def _agent(trace: Trace, number: int | None) -> Trace:
    if number is None:
        return trace
    if not 1 <= number <= len(trace.subagents):
        raise CtxlabError(f"There is no sub-agent {number}; this file has {len(trace.subagents)}.")
    agent = trace.subagents[number - 1]
    return Trace(agent.events, replace(trace.about, title=agent.about.title, caveats=()))


def _step_of(trace: Trace, number: int | None) -> int:
    if number is None:
        return fullest_step(trace)
    if not 1 <= abs(number) <= len(trace.calls):
        raise CtxlabError(f"There is no call {number}; this file has {len(trace.calls):,}.")
    return trace.calls[number - 1 if number > 0 else number].step


def _write_page(trace: Trace, args: argparse.Namespace) -> None:
    from ctxlab.cli import terminal
    from ctxlab.widgets.report import write_html

    out = Path(args.html).expanduser()
    with _waiting(args, "Drawing the page"):
        write_html(trace, out, args.with_text)
    holds = "with the transcript's text" if args.with_text else "with sizes and structure only"
    print(f"Wrote {terminal.plain(str(out))}, {holds}.", file=sys.stderr if args.json else None)


def _answers_as_json(trace: Trace, args: argparse.Namespace) -> Json:
    if not _asks(args):
        return {}
    from ctxlab.cli import answers

    found: Json = {}
    if args.losses:
        found["losses"] = answers.losses_json(trace)
    if args.find is not None:
        found["find"] = answers.find_json(trace, args.find)
    if args.advise:
        found["advise"] = answers.advise_json(trace)
    return found


def _print_answers(trace: Trace, args: argparse.Namespace) -> None:
    from ctxlab.cli import answers, inspect_text

    if args.losses:
        answers.losses(trace)
    if args.find is not None:
        answers.find(trace, args.find)
    if args.advise:
        answers.advise(trace)
    inspect_text.show_skipped(trace)
