"""`ctxlab score FOLDER`: how much of these sessions does a summariser keep?"""

import argparse
import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from ctxlab.analysis.score import Scores, score
from ctxlab.analysis.score.entrants import entrants
from ctxlab.cli import answers, choose, terminal
from ctxlab.core.errors import CtxlabError
from ctxlab.core.files import write_file
from ctxlab.core.frozen import Json
from ctxlab.core.limits import parse_tokens
from ctxlab.transcripts import write_sample


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add_folder_arguments(parser)
    add(
        "--summarizer",
        "--summariser",
        action="append",
        metavar="MODULE:FUNCTION",
        help="a function of (messages, budget, instructions), found from the current folder; "
        "repeat it to compare several (default: ctxlab:summarize)",
    )
    add("--facts", metavar="FILE", help="labelled facts to score on, as `ctxlab label` writes them")
    add("--budget", metavar="N", help="tokens for each summary (default: the recorded one's size)")
    add(
        "--fail-under",
        type=float,
        metavar="SHARE",
        help="exit with 1 if a summariser fails, or scores under this share, such as 0.8",
    )
    add("--workers", type=int, metavar="N", help="score N sessions at once, each in a process")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON, with every miss")
    output.add_argument(
        "--markdown", action="store_true", help="print Markdown, with no quotations"
    )
    add("--with-text", action="store_true", help="put the worst misses in that Markdown too")
    add("--html", metavar="OUT", help="also write the chart, as one offline page")
    choose.add_overwrite(parser)


def add_folder_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments that `ctxlab label` takes too."""
    add = parser.add_argument
    add(
        "folder",
        nargs="?",
        metavar="FOLDER",
        help=f"a folder of sessions, or {choose.SESSION_HELP}",
    )
    add("--sample", action="store_true", help="use ctxlab's sample session")
    add(
        "--cuts", type=int, metavar="N", help="use N even cuts in each session, not its compactions"
    )


def run(args: argparse.Namespace) -> int:
    choose.only_with(args, "--markdown", "--with-text")
    choose.only_with(args, "--html", "--overwrite")
    if args.fail_under is not None and not 0 <= args.fail_under <= 1:
        raise CtxlabError(f"--fail-under is a share, such as 0.8, not {args.fail_under:g}.")
    budget = None if args.budget is None else parse_tokens(args.budget)
    with redirect_stdout(sys.stderr):  # a module may print as it is imported
        named = args.summarizer and entrants(args.summarizer)
    quiet = named and {name: partial(_quietly, function) for name, function in named.items()}
    with chosen_folder(args) as folder:
        scores = score(
            folder, quiet, args.facts, cuts=args.cuts, budget=budget, workers=args.workers
        )
    _print(scores, args)
    if args.html:
        from ctxlab.charts.score_figure import page
        from ctxlab.widgets.report import is_report

        write_file(args.html, page(scores), may_replace=is_report, overwrite=args.overwrite)
        print(f"Wrote {terminal.plain(args.html)}.", file=sys.stderr)
    shortfalls = [] if args.fail_under is None else scores.shortfalls(args.fail_under)
    for sentence in shortfalls:
        print(f"ctxlab: {terminal.plain(sentence)}", file=sys.stderr)
    return 1 if shortfalls else 0


@contextmanager
def chosen_folder(args: argparse.Namespace) -> Iterator[Path]:
    """The folder or file that the arguments name. The sample is a file only while it is needed."""
    if bool(args.folder) == args.sample:
        raise CtxlabError("Name a folder of sessions, or try --sample.")
    if not args.sample:
        yield choose.find(args.folder)
        return
    with TemporaryDirectory() as folder:
        write_sample(Path(folder, "sample.jsonl"))
        yield Path(folder)


def _quietly(
    summarizer: Callable[..., str], messages: list[Json], budget: int, instructions: str
) -> str:
    """What a summariser prints goes to standard error, so that it cannot spoil the JSON."""
    with redirect_stdout(sys.stderr):
        return summarizer(messages, budget=budget, instructions=instructions)


def _print(scores: Scores, args: argparse.Namespace) -> None:
    if args.json:
        print(json.dumps(scores.as_json()))
    elif args.markdown:
        terminal.console().out(scores.markdown(args.with_text), end="")
    else:
        answers.print_sheet(scores.show(with_text=True))
