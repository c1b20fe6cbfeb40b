"""`ctxlab label FOLDER --model NAME`: have a live model write the facts that `score` looks for."""

import argparse
import shlex
import sys

from ctxlab.agent.live import DEFAULT_CAP, Live
from ctxlab.analysis.score.labeller import label
from ctxlab.cli import choose, score, terminal


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    score.add_folder_arguments(parser)
    add("--model", required=True, metavar="NAME", help="the live model; it is sent the dialogue")
    add(
        "--out",
        "--facts",
        default="facts.json",
        metavar="FILE",
        help="the file to write, or to add to (default: facts.json)",
    )
    add(
        "--cap",
        type=float,
        default=DEFAULT_CAP,
        metavar="DOLLARS",
        help=f"the most to spend (default: {DEFAULT_CAP:g})",
    )
    add("--base-url", metavar="URL", help="another server of the Messages API, such as a local one")
    choose.add_overwrite(parser)


def run(args: argparse.Namespace) -> int:
    live = Live(args.model, args.cap, base_url=args.base_url, on_cost=_say)
    with score.chosen_folder(args) as folder:
        done = label(folder, live, args.out, cuts=args.cuts, overwrite=args.overwrite, say=_say)
    for problem in done.problems:
        _say(f"ctxlab: {problem}")
    out = terminal.plain(args.out)
    there, everything = done.written + done.already, done.written + done.already + done.left
    print(f"{out} has model-written labels for {there} of {everything}; {done.written} are new.")
    if done.left:
        print("Run this again to label the rest: what is there is kept. --cap sets the spending.")
    if there:
        folder_word = "--sample" if args.sample else shlex.quote(terminal.plain(args.folder))
        print(f"Read and correct them, then: ctxlab score {folder_word} --facts {shlex.quote(out)}")
    return 1 if done.left else 0


def _say(text: str) -> None:
    print(terminal.plain(text), file=sys.stderr)
