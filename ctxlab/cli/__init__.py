"""The `ctxlab` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from ctxlab.core.errors import CtxlabError

COMMANDS = {
    "lab": "open the lessons, or a transcript, in JupyterLab",
    "inspect": "show what filled a session's window, what it cost and what it lost",
    "replay": "show what another policy would have done with a session",
    "handoff": "write a note that carries a session's state past a compaction",
}


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = argparse.ArgumentParser("ctxlab", description="See what a coding agent remembers.")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in COMMANDS.items():
        command = commands.add_parser(name, help=purpose, description=purpose.capitalize() + ".")
        if name in argv[:1]:  # import only the command that runs, to start quickly
            module = import_module(f"ctxlab.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args, others = parser.parse_known_args(argv or ["--help"])
    if others and "others" not in args:  # a command that passes them on declares `others`
        parser.error(f"unrecognized arguments: {' '.join(others)}")
    args.others = others
    try:
        return int(args.run(args) or 0)
    except CtxlabError as error:
        print(f"ctxlab: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:  # as in `ctxlab inspect | head`; keep Python's last flush quiet too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
