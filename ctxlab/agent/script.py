"""Reads a scenario's script: the YAML files in scenarios/data.

Each entry of `turns` is an exchange: what the `user` says, and the agent's `replies`. A reply may
`say` something, and every other key is a tool. Its value is the arguments, or the first argument
alone, or a list of either for calls made together. A call to Agent also has the `replies` of its
sub-agent.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import yaml

from ctxlab.agent.scripted import Reply
from ctxlab.agent.tools import TOOLS
from ctxlab.core.frozen import Json
from ctxlab.core.trace import Fact
from ctxlab.memory.files import resolve

DATA = Path(__file__).parent / "scenarios" / "data"
FIRST_PARAMETER = {tool.name: tool.parameters[0] for tool in TOOLS}


class Exchange(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    user: str  # a prompt, or /compact or /clear
    replies: tuple[Json, ...] = ()


class Script(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    window: int
    system: str
    facts: tuple[Fact, ...]
    exchanges: tuple[Exchange, ...] = msgspec.field(name="turns")
    judged: bool = False  # the memory judge answers, in place of scripted replies


@cache
def data(name: str) -> Any:
    """The content of one of the YAML files."""
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    return yaml.load((DATA / f"{name}.yaml").read_text(encoding="utf-8"), loader)


@cache
def script_of(name: str) -> Script:
    return msgspec.convert(data(name), Script)


def replies_of(steps: tuple[Json, ...], cwd: str) -> list[Reply]:
    """Replies as they are written in a script, made ready for a `ScriptedModel`."""
    return [Reply(step.get("say", ""), list(_calls(step, cwd))) for step in steps]


def delegated(steps: tuple[Json, ...]) -> dict[str, tuple[Json, ...]]:
    """Each sub-agent's replies, by its task's name."""
    return {task["description"]: task["replies"] for s in steps for task in s.get("Agent", ())}


def undelegated(steps: tuple[Json, ...]) -> tuple[Json, ...]:
    """The same work with no sub-agent: their calls and reports become the agent's own."""
    flat: list[Json] = []
    report = ""
    for step in steps:
        handed_over = [reply for task in step.get("Agent", ()) for reply in task["replies"]]
        for part in handed_over or [step]:
            say = "\n\n".join(filter(None, [report, part.get("say")]))
            if handed_over and set(part) == {"say"}:
                report = say  # it calls no tool, so by itself it would end the exchange
            else:
                flat.append({**part, "say": say})
                report = ""
    return tuple(flat)


def _calls(step: Json, cwd: str) -> Iterator[tuple[str, Json]]:
    for tool, value in step.items():
        if tool == "say":
            continue
        for given in value if isinstance(value, list) else [value]:
            arguments = dict(given) if isinstance(given, dict) else {FIRST_PARAMETER[tool]: given}
            arguments.pop("replies", None)
            if "file_path" in arguments:
                arguments["file_path"] = resolve(arguments["file_path"], cwd)
            yield tool, arguments
