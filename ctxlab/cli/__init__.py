"""The `ctxlab` command. Each subcommand is a module with `add_arguments` and `run`."""

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

import ctxlab
from ctxlab.core.errors import CtxlabError

COMMANDS = {
    "lab": "open the lessons, or a transcript, in JupyterLab",
    "inspect": "show what filled a session's window, what it cost and what it lost",
    "history": "show where the money and the memory of all your sessions went",
    "replay": "show what another policy would have done with a session",
    "score": "measure how much of a folder of sessions a summariser keeps",
    "label": "have a live model write down the facts that `score` looks for",
    "handoff": "write a note that carries a session's state past a compaction",
    "hook": "have Claude Code add that note after each compaction",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code. Whatever goes wrong is told in a sentence."""
    _prepare_streams()
    # A command makes many objects and frees few, so looking for garbage among them can be rare.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)  # and at the end, the system takes the memory back sooner
    try:
        try:
            args = _parse(sys.argv[1:] if argv is None else argv)
            return int(args.run(args) or 0)
        finally:
            sys.stdout.flush()  # a full disk may show only now
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader has had enough, as in `ctxlab inspect | head`
        _drop_unwritten_output()
        return 0
    except CtxlabError as error:
        return _fail(str(error))
    except OSError as error:
        _drop_unwritten_output()
        return _fail(f"{error.filename or 'Could not finish'}: {error.strerror or error}.")
    except Exception as error:
        if os.environ.get("CTXLAB_DEBUG"):
            raise
        return _fail(f"This is a fault in ctxlab: {error!r}. CTXLAB_DEBUG=1 shows where.")


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser("ctxlab", description="See what a coding agent remembers.")
    parser.add_argument("--version", action="version", version=f"ctxlab {ctxlab.__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    for name, purpose in COMMANDS.items():
        description = f"{purpose[0].upper()}{purpose[1:]}."
        command = commands.add_parser(name, help=purpose, description=description)
        if name in argv[:1]:  # import only the command that runs, to start quickly
            module = import_module(f"ctxlab.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    args, others = parser.parse_known_args(argv or ["--help"])
    if others and "others" not in args:  # a command that passes them on declares `others`
        commands.choices[args.command].error(f"unrecognized arguments: {' '.join(others)}")
    args.others = others
    return args


def _prepare_streams() -> None:
    """Let printing work when a stream is closed, or its encoding lacks a character."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")


def _drop_unwritten_output() -> None:
    """Python would try to write it once more as it exits, and print that failure."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(message: str) -> int:
    from ctxlab.cli.terminal import plain

    with suppress(OSError):
        print(f"ctxlab: {plain(message)}", file=sys.stderr)
    return 1
