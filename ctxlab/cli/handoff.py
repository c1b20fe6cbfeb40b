"""`ctxlab handoff`: print a note that carries a session past a compaction."""

import argparse
import sys

import msgspec

from ctxlab.analysis.handoff import handoff, hook_note
from ctxlab.claude_code import HOOK_OUTPUT_UNITS
from ctxlab.cli import choose
from ctxlab.core.errors import CtxlabError
from ctxlab.transcripts import load

BUDGET = 3000


class HookInput(msgspec.Struct):
    """What Claude Code gives a SessionStart hook on standard input."""

    transcript_path: str
    hook_event_name: str = "SessionStart"
    source: str = "compact"
    agent_id: str | None = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choose.add_session_arguments(parser)
    parser.add_argument(
        "--hook", action="store_true", help="run as Claude Code's SessionStart hook for compact"
    )
    parser.add_argument(
        "--budget", type=int, default=BUDGET, metavar="N", help=f"at most N tokens ({BUDGET:,})"
    )


def run(args: argparse.Namespace) -> int:
    if not args.hook:
        _print(handoff(choose.load_session(args), args.budget))
        return 0
    if args.session or args.sample:
        raise CtxlabError("--hook is told its session on standard input, so name none.")
    try:
        _hook(min(HOOK_OUTPUT_UNITS, 4 * args.budget))
    except Exception as error:  # whatever went wrong, it must not disturb the user's session
        why = error if isinstance(error, CtxlabError) else repr(error)
        print(f"ctxlab: no handoff note. {why}", file=sys.stderr)
    return 0


def _hook(units: int) -> None:
    if sys.stdin.isatty():
        raise CtxlabError("--hook reads Claude Code's JSON on standard input. Or name a session.")
    try:
        given = msgspec.json.decode(sys.stdin.buffer.read(), type=HookInput)
    except msgspec.DecodeError as error:
        raise CtxlabError(f"Standard input is not a hook's JSON: {error}.") from error
    if given.agent_id:  # a sub-agent compacted, but the path is its parent's transcript
        return
    if (given.hook_event_name, given.source) != ("SessionStart", "compact"):
        raise CtxlabError('This hook belongs under SessionStart, with the matcher "compact".')
    _print(hook_note(load(given.transcript_path), units))


def _print(note: str) -> None:
    """As UTF-8 with bare line feeds, whatever the system: the hook's limit counts every unit."""
    sys.stdout.buffer.write(f"{note}\n".encode())
    sys.stdout.buffer.flush()
