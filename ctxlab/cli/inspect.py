"""`ctxlab inspect`: what filled a session's window, what it cost, and what it lost.

`--json` has to start quickly, so whatever draws, or answers the slower questions, is imported
only where it is used.
"""

import argparse
import gc
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from ctxlab.analysis.breakdown import fullest_step
from ctxlab.cli import choose, inspect_json, json_output
from ctxlab.cli.choose import NEWEST
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json
from ctxlab.core.trace import Trace
from ctxlab.transcripts import list_sessions, load, sample

FOR_ONE_SESSION = ("--call", "--agent", "--losses", "--find", "--advise", "--html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "With no SESSION it lists your sessions; with a folder, the sessions in it."
    choose.add_session_arguments(parser)
    add = parser.add_argument
    add("--call", type=int, metavar="N", help="break down call N (-1: the last), not the fullest")
    add("--agent", type=int, metavar="N", help="look at sub-agent N instead of the session")
    add("--losses", action="store_true", help="what did each compaction lose?")
    add("--find", metavar="PHRASE", help="where did this phrase enter and leave the context?")
    add("--advise", action="store_true", help="what would another policy or window have done?")
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--html", metavar="OUT", help="write one offline page, without the transcript's text")
    add("--with-text", action="store_true", help="put text, paths and titles in that page too")
    choose.add_overwrite(parser)
    add(
        "--limit",
        type=int,
        metavar="N",
        help=f"list the N newest sessions ({NEWEST}), or N losses of a compaction; 0: all",
    )


def run(args: argparse.Namespace) -> int:
    choose.only_with(args, "--html", "--with-text", "--overwrite")
    if (_asks(args) or args.html is not None) and not args.json:
        choose.refuse(args, "--losses, --find, --advise or --html", "--call")
    if (args.limit or 0) < 0:
        raise CtxlabError("--limit is a number of rows, or 0 for all of them.")
    path = choose.chosen_path(args)
    if args.sample or (path and not os.path.isdir(path)):  # noqa: PTH112 (Path.is_dir can raise)
        if not args.losses or args.json:
            choose.refuse(args, "one session, but for the rows of --losses", "--limit")
    else:
        path = _list(path, args)
        if path is None:
            return 0
        args.session = args.limit = None
    with _without_cycle_collection():
        trace = _agent(load(path) if path else sample(), args.agent)
        step = _step_of(trace, args.call)
        report = inspect_json.report(trace, step) if args.json else {}
    if args.html is not None:
        _write_page(trace, args)
    if args.json:
        json_output.write(report | _answers_as_json(trace, args))
    elif _asks(args) or args.html:
        _print_answers(trace, args)
    else:
        from ctxlab.cli import inspect_text

        inspect_text.show(trace, step, _as_typed(args))
    return 0


def _list(folder: Path | None, args: argparse.Namespace) -> Path | None:
    """List the sessions. Returns the one that the user then picks at a terminal, if any."""
    can_pick = sys.stdin.isatty() and sys.stdout.isatty() and not args.json
    if not can_pick:
        situation = "a list of sessions. Name one, as in `ctxlab inspect latest`"
        choose.refuse(args, situation, *FOR_ONE_SESSION)
    limit = NEWEST if args.limit is None else args.limit
    files = list_sessions(folder)
    newest = list(islice(choose.listed(files), min(limit, len(files)) or None))
    if args.json:
        json_output.write(inspect_json.sessions(newest, len(files)))
        return None
    from ctxlab.cli import inspect_list

    inspect_list.show(folder, newest, len(files))
    picked = inspect_list.ask(newest) if newest and can_pick else None
    if picked is None:
        choose.refuse(args, "a list of sessions, and none was chosen", *FOR_ONE_SESSION)
    return picked


def _as_typed(args: argparse.Namespace) -> str:
    """How to name this session in the commands that the output suggests."""
    if args.sample:
        return "--sample"
    return args.session if re.fullmatch(r"[\w-]{1,12}", args.session or "") else "SESSION"


def _asks(args: argparse.Namespace) -> bool:
    return bool(args.losses or args.advise or args.find is not None)


@contextmanager
def _without_cycle_collection() -> Iterator[None]:
    """Loading makes many objects and frees few, so looking for garbage among them is wasted."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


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

    write_html(trace, args.html, args.with_text, args.overwrite)
    holds = "with the transcript's text" if args.with_text else "with sizes and structure only"
    print(f"Wrote {terminal.plain(args.html)}, {holds}.", file=sys.stderr if args.json else None)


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
        answers.losses(trace, args.limit)
    if args.find is not None:
        answers.find(trace, args.find)
    if args.advise:
        answers.advise(trace)
    inspect_text.show_skipped(trace)
