"""`ctxlab history`: where the money and the memory of all your sessions went.

A run from the cache takes a moment, so whatever draws is imported only where it is used.
"""

import argparse
import gc
import shlex
import sys
from pathlib import Path

from ctxlab.analysis.history import ORDERS, read_sessions, sorted_by
from ctxlab.analysis.history.report import as_json
from ctxlab.analysis.history.totals import UUID, Sessions
from ctxlab.cli import choose, json_output
from ctxlab.core.errors import CtxlabError
from ctxlab.transcripts import SessionFile, write_sample

ROWS = 10
FOLDER_HELP = "a folder of transcripts, or one session; by default, Claude Code's own folder"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", nargs="?", metavar="FOLDER", help=FOLDER_HELP)
    add("--sample", action="store_true", help="use ctxlab's sample session")
    add(
        "--since", metavar="WHEN", help="count only from a date (2026-03-31) or a time ago (7d, 4w)"
    )
    add("--project", metavar="NAME", help="count only one project: its folder's name or path, or .")
    add("--sort", choices=ORDERS, help="the order of the sessions (cost)")
    add("--limit", type=int, metavar="N", help=f"the most rows in a table ({ROWS}; 0: all)")
    add("--advise", action="store_true", help="which habits should change?")
    add("--losses", action="store_true", help="which sessions lost most at compactions?")
    add("--find", metavar="PHRASE", help="which sessions had this phrase, and what became of it?")
    add("--json", action="store_true", help="print JSON instead of tables")
    add("--html", metavar="OUT", help="write one offline page, without names or text")
    add("--with-text", action="store_true", help="put titles and names in the page or the JSON")
    choose.add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    _check(args)
    gc.freeze()  # what is loaded by now stays to the end, so no collection need look through it
    if not args.sample:
        return _report(None if args.folder is None else choose.find(args.folder), args)
    from tempfile import TemporaryDirectory

    with TemporaryDirectory(prefix="ctxlab-sample-") as folder:
        write_sample(Path(folder, "sample.jsonl"))
        return _report(Path(folder), args)


def _report(place: Path | None, args: argparse.Namespace) -> int:
    history = read_sessions(
        place,
        since=args.since,
        project=args.project,
        sort=args.sort or "cost",
        losses=args.losses,
        advise=args.advise,
        find=args.find,
    )
    if args.html is not None:
        _write_page(history, args)
    if args.json:
        json_output.write(as_json(history, titles=args.with_text))
    elif args.html is None:
        _print(history, args)
    return 0


def _check(args: argparse.Namespace) -> None:
    if args.sample and args.folder is not None:
        raise CtxlabError("Give either a folder or --sample, not both.")
    choose.only_with(args, "--html", "--overwrite")
    if not args.json:
        choose.only_with(args, "--html", "--with-text")
    if args.json or args.html is not None:
        choose.refuse(args, "--json or --html, which list every session", "--limit")
    if args.limit is not None and args.limit < 0:
        raise CtxlabError("--limit is a number of rows, or 0 for all of them.")


def _write_page(history: Sessions, args: argparse.Namespace) -> None:
    from ctxlab.cli import terminal
    from ctxlab.widgets.history_page import write_page

    write_page(history, args.html, args.with_text, args.overwrite)
    holds = "with titles and names" if args.with_text else "with figures only"
    print(f"Wrote {terminal.plain(args.html)}, {holds}.", file=sys.stderr if args.json else None)


def _print(history: Sessions, args: argparse.Namespace) -> None:
    from ctxlab.cli import hook, terminal
    from ctxlab.cli.sections import print_section
    from ctxlab.present.history import LIST_PRICES, Tables, headline

    out = terminal.console()
    tables = Tables(history, True, ROWS if args.limit is None else args.limit or None)
    out.print(headline(history), style="bold")
    place = terminal.plain(str(history.folder))
    if not history.sessions:
        out.print(f"ctxlab looked in {place}. To try a sample:  ctxlab history --sample")
        sections = []
    else:
        place = "the sample" if args.sample else place
        out.print(f"In {place}. Dollars are {LIST_PRICES}.", style="dim")
        sessions = tables.sessions(history.sessions, history.order)
        # A question gets its answer alone, unless the sessions were to be sorted as well.
        sections = [*tables.answers()]
        if not sections:
            sections = [*tables.causes(), *tables.totals(), sessions]
        elif args.sort:
            sections.append(sessions)
    for section in [*sections, *tables.gaps()]:
        print_section(out, section)
    hook.say_if_installed(habit.habit for habit in history.habits or ())
    if history.sessions:
        what = "--advise: what to change; --losses: what compactions dropped"
        terminal.heading(out, "Ask more", what)
        for command in _next_commands(history, args):
            out.print(f" {terminal.plain(command)}", soft_wrap=True)


def _next_commands(history: Sessions, args: argparse.Namespace) -> list[str]:
    """The commands that open the sessions at the top of each answer."""

    def inspect(file: SessionFile, *flags: str) -> str:
        # Only in Claude Code's own folder is the start of an id enough.
        by_id = args.folder is None and UUID.fullmatch(file.path.stem)
        session = file.path.stem[:8] if by_id else str(file.path)
        return shlex.join(["ctxlab", "inspect", "--sample" if args.sample else session, *flags])

    commands = [inspect(habit.example, "--advise") for habit in history.habits or ()]
    worst = sorted_by(history.sessions, "losses")[0]
    if worst.lost and worst.lost.weight:
        commands.append(inspect(worst.file, "--losses"))
    if seen := next((row for row in history.sessions if row.found), None):
        commands.append(inspect(seen.file, "--find", args.find))
    if not (args.advise or args.losses):
        folder = ["--sample"] * args.sample if args.folder is None else [args.folder]
        commands.append(shlex.join(["ctxlab", "history", *folder, "--advise", "--losses"]))
    return [*dict.fromkeys(commands), inspect(history.sessions[0].file)]
