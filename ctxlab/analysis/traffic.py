"""Which blocks come into the context and which leave it, step by step."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Compacted, Configured, Drifted, Edited, Event, blocks_of
from ctxlab.core.trace import Trace
from ctxlab.text.privacy import public_tool

NOISE = 1_000  # tokens; a smaller unexplained drop is a counting error
_EDITS = {
    "cut": "the cut of a long result",
    "thinned": "a micro-compaction",
    "cleared": "the clearing of old results",
    "dropped": "the dropping of old rounds",
    "set-aside": "the setting aside of a message that could not fit",
    "rewound": "a rewind",
    "reset": "/clear",
    "mended": "a mending of the request",
}


class Traffic(NamedTuple):
    step: int
    event: Event
    left: list[Block]
    came: list[Block]


def traffic(trace: Trace) -> Iterator[Traffic]:
    """One item for each step. A block that only changes its place neither leaves nor comes."""
    present: dict[int, Block] = {}
    head: tuple[int, ...] = ()
    for step, event in enumerate(trace.events):
        shown = {block.id: block for block in blocks_of(event)}
        hidden = event.hidden if isinstance(event, Edited) else ()
        if isinstance(event, Configured):
            hidden, head = head, tuple(shown)
        left = [present.pop(id_) for id_ in hidden if id_ in present and id_ not in shown]
        came = [block for block in shown.values() if block.id not in present]
        present.update(shown)
        yield Traffic(step, event, left, came)


def require_trace(trace: object) -> None:
    """A path or a session is an easy thing to pass by mistake."""
    if not isinstance(trace, Trace):
        raise CtxlabError("This takes a trace, such as ctxlab.load(path) or session.trace.")


def drops(events: Iterable[Event]) -> list[int]:
    """The tokens that left each time that the context shrank with no record."""
    return [-e.tokens for e in events if isinstance(e, Drifted) and e.tokens < -NOISE]


def step_of(trace: Trace, step: int) -> int:
    """A step that is in range. As in a list, -1 is the last."""
    return min(step, len(trace.events) - 1) if step >= 0 else len(trace.events) + step


def name_of(trace: Trace, event: Event) -> str:
    """What to call an event that took something away, such as "compaction 2"."""
    if isinstance(event, Compacted):
        number = next(n for n, other in enumerate(trace.compactions, 1) if other is event)
        return f"compaction {number}"
    if isinstance(event, Edited) and event.stage == "/resume":
        return "/resume"
    if isinstance(event, Edited):  # a stage of the user's own can have any word for its action
        return _EDITS.get(event.action, f"the stage {event.stage}" if event.stage else "an edit")
    return "a new system prompt"


_ADDED = {  # injected text, by its origin
    "boundary": "the marker of where old turns were removed",
    "claude-md": "CLAUDE.md",
    "memory": "a memory file",
    "skill": "a skill's instructions",
    "plan": "the plan",
    "file": "an attached file",
    "hook": "a hook's output",
    "command": "a command or its output",
    "agent": "another agent's message",
}


def source_name(block: Block, private: bool = False) -> str:
    """Where a block's text came from. With `private`, only a built-in tool is named."""
    tool = (public_tool(block.tool) if private else block.tool) or "a tool"
    if block.kind == "result":
        return f"your answer to a call of {tool}" if block.user_words else f"a result of {tool}"
    if block.kind == "call":
        return f"a call to {tool}"
    return {
        "system": "the system prompt",
        "tools": "the tools' schemas",
        "prompt": "your prompt",
        "reply": "the agent's reply",
        "thinking": "the agent's thinking",
        "summary": "the summary",
        "injected": _ADDED.get(block.origin, "a note that the program added"),
    }.get(block.kind, "an attachment")


def calls_by(trace: Trace, step: int) -> int:
    """How many calls were made up to and including `step`: the latest one's number, from 1."""
    return bisect_right(trace.calls, step, key=lambda call: call.step)


def when(trace: Trace, step: int) -> str:
    """People count a session in calls, not in steps."""
    calls = calls_by(trace, step)
    return f"after call {calls:,}" if calls else "before the first call"
