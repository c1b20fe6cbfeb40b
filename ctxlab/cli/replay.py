"""`ctxlab replay SESSION --policy P`: what another policy would have done with a session."""

import argparse
import json
from collections import Counter

from ctxlab.analysis.compare.outcome import Outcome, Yardstick
from ctxlab.analysis.replay import CAVEAT, replay
from ctxlab.cli import choose, terminal
from ctxlab.core.events import Blocked, Called, Edited, Failed
from ctxlab.core.frozen import Json
from ctxlab.core.limits import parse_tokens
from ctxlab.core.trace import Trace
from ctxlab.policy import PRESETS, Policy
from ctxlab.text.numbers import counted, dollars

MOST_ROWS = 30
ROWS = {
    "calls": "Calls made",
    "blocked": "Calls stopped for lack of room",
    "compactions": "Compactions",
    "peak_tokens": "Largest context, in tokens",
    "tokens_sent": "Tokens sent in all",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choose.add_session_arguments(parser)
    parser.add_argument("--policy", default="flood", help=f"one of {', '.join(PRESETS)}")
    parser.add_argument("--window", metavar="N", help="tokens, such as 100k; default: the file's")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    policy = Policy.preset(args.policy)
    window = None if args.window is None else parse_tokens(args.window)
    source = choose.load_session(args)
    replayed = replay(source, policy, window)
    if args.json:
        print(json.dumps(as_json(source, replayed)))
    else:
        show(source, replayed)


def as_json(source: Trace, replayed: Trace) -> Json:
    limits = replayed.limits
    return {
        "policy": replayed.setup.policy,
        "window": limits.window,
        "compact_at": limits.compact_at,
        "block_at": limits.block_at,
        "caveat": CAVEAT,
        "source": totals(source),
        "replay": totals(replayed),
        "calls": [
            {"id": call.id, "context_tokens": call.context_tokens, "cost": call.cost}
            for call in replayed.calls
        ],
        "compactions": [
            {"trigger": c.trigger, "tokens_before": c.tokens_before, "tokens_after": c.tokens_after}
            for c in replayed.compactions
        ],
        "events": happenings(replayed),
    }


def totals(trace: Trace) -> Json:
    """A run that failed has no cost, because the calls that it could not make would be free."""
    outcome = Outcome("", trace, Yardstick(trace, None))
    return {
        "calls": len(trace.calls),
        "blocked": sum(isinstance(event, Blocked) for event in trace.events),
        "compactions": outcome.compactions,
        "peak_tokens": outcome.peak,
        "tokens_sent": sum(outcome.sizes),
        "cost": outcome.cost,
        "failed": outcome.failure or None,
    }


def happenings(trace: Trace) -> list[Json]:
    """What the stages did, each with the number of the call that it came before."""
    found, calls = [], 0
    for _, event, view in trace.walk():
        if event.stage and isinstance(event, (Edited, Blocked, Failed)):
            found.append(
                {"call": calls + 1, "stage": event.stage, "tokens": view.tokens, "rule": event.rule}
            )
        calls += isinstance(event, Blocked) or (
            isinstance(event, Called) and event.purpose == "turn"
        )
    return found


def show(source: Trace, replayed: Trace) -> None:
    out, limits = terminal.console(), replayed.limits
    lines = f"compacts at {limits.compact_at:,}, blocks at {limits.block_at:,}"
    title = f"Under {replayed.setup.policy}, in a window of {limits.window:,}"
    terminal.heading(out, title, lines if replayed.setup.policy != "none" else "")
    recorded = all(call.event.recorded for call in source.calls)
    grid = terminal.table("", ">Recorded" if recorded else ">As it ran", ">Replay (estimated)")
    both = totals(source), totals(replayed)
    for key, heading in ROWS.items():
        grid.add_row(heading, *(f"{run[key]:,}" for run in both))
    grid.add_row("Cost", *("failed" if run["failed"] else dollars(run["cost"]) for run in both))
    out.print(grid)
    if failure := both[1]["failed"]:
        out.print(f"  This policy would have failed. {failure}")

    events = happenings(replayed)
    counts = Counter(event["stage"] for event in events)
    terminal.heading(
        out, "What the policy did", ", ".join(f"{s} ×{n}" for s, n in counts.items()) or "nothing"
    )
    grid = terminal.table(">Call", "Stage", ">Tokens after", "Why")
    for event in events[:MOST_ROWS]:
        stage, rule = terminal.plain(event["stage"]), terminal.plain(event["rule"])
        grid.add_row(f"{event['call']:,}", stage, f"{event['tokens']:,}", rule)
    if events:
        out.print(grid)
    if len(events) > MOST_ROWS:
        out.print(f"  and {len(events) - MOST_ROWS:,} more; --json lists them all", style="dim")
    if source.skipped:
        out.print(
            f"\n{counted(len(source.skipped), 'line')} could not be read: see `ctxlab inspect`."
        )
    out.print(f"\n{CAVEAT}", style="dim")
