"""Runs the project's hooks, and turns what they do into events and blocks."""

from typing import NamedTuple

from ctxlab.claude_code import HOOK_OUTPUT_UNITS, PREVIEW_CHARS
from ctxlab.core.blocks import Block
from ctxlab.core.events import Event, Failed, Hooked
from ctxlab.core.frozen import well_formed
from ctxlab.stages.turn import Turn


class HookRun(NamedTuple):
    events: list[Event]
    outputs: list[str]
    blocked: bool


def run_hooks(turn: Turn, name: str, **payload: str) -> HookRun:
    """Run the hooks of one event, such as "PreCompact". Each gives one event for the log."""
    fields = {**turn.identity, "hook_event_name": name, **payload}
    results = turn.project.hooks.run(name, fields) if turn.project else []
    events: list[Event] = [
        Failed(stage=name, rule=f"A {name} hook failed.", detail=well_formed(result.error))
        if result.error
        else Hooked(stage=name, rule=f"A {name} hook ran.", output=well_formed(result.output))
        for result in results
    ]
    outputs = [result.output for result in results if result.output.strip() and not result.blocked]
    return HookRun(events, outputs, any(result.blocked for result in results))


def session_start(turn: Turn, source: str) -> tuple[list[Event], list[Block]]:
    """Run the SessionStart hooks. Returns their events, and their output as blocks."""
    run = run_hooks(turn, "SessionStart", source=source)
    return run.events, [turn.make.injected(_bounded(output), "hook") for output in run.outputs]


def _bounded(output: str) -> str:
    """As in Claude Code, only the start of a long output is passed on."""
    if len(well_formed(output).encode("utf-16-le")) // 2 <= HOOK_OUTPUT_UNITS:
        return output
    return f"{output[:PREVIEW_CHARS]}\n[The hook's output was too long; this is its start.]"
