"""Marks: the steps at which something was decided, named for a reader who has read nothing."""

from msgspec import Struct

from ctxlab.core import events
from ctxlab.core.events import Blocked, Called, Compacted, Edited, Event
from ctxlab.core.trace import Trace

LEVELS = {1: "Micro-compaction", 2: "Auto-compaction", 3: "Blocking", 4: "Recovery"}

_EDITS = {  # an action: its title, its symbol, and its level unless a gate says otherwise
    "cut": ("A long result was cut on arrival", "thin", 1),
    "thinned": ("Micro-compaction thinned old results", "thin", 1),
    "cleared": ("Old results were cleared", "thin", 1),
    "dropped": ("The oldest rounds were dropped", "drop", 2),
    "set-aside": ("A message too large to send was set aside", "stop", 0),
    "rewound": ("Rewound to another point", "turn", 0),
    "reset": ("/clear emptied the context", "turn", 0),
    "mended": ("The request was mended", "", 0),
}
_TRIGGERS = {
    "auto": "Auto-compaction",
    "manual": "/compact",
    "idle": "Idle compaction",
    "reactive": "Reactive Compact",
}
_OTHERS: dict[type[Event], tuple[str, str, int]] = {
    Blocked: ("Blocked: nothing was sent", "stop", 3),
    events.Refused: ("The API refused the request as too long", "stop", 4),
    events.Failed: ("A stage failed, and changed nothing", "stop", 0),
    events.Remembered: ("The memory store changed", "memory", 0),
    events.Noted: ("The session notes were brought up to date", "", 0),
    events.Hooked: ("A hook ran", "", 0),
    events.Delegated: ("A sub-agent finished", "", 0),
}


class Mark(Struct):
    step: int
    title: str
    rule: str
    symbol: str  # drawn on the timeline; empty for what is only worth a caption
    level: int  # the gate that it belongs to, or 0
    before: int = 0  # tokens, if it changed the context
    after: int = 0


def levels_of(trace: Trace) -> dict[str, int]:
    """The level of each stage that took part in this trace."""
    requests = (event for event in trace.events if isinstance(event, Called | Blocked))
    return {gate.stage: gate.level for event in requests for gate in event.gates}


def mark_of(step: int, event: Event, levels: dict[str, int]) -> Mark | None:
    if isinstance(event, Compacted):
        by = "the session notes" if event.method == "notes" else "a summary"
        title = f"{_TRIGGERS.get(event.trigger, 'Compaction')} replaced old turns with {by}"
        symbol, level = "compact", {"auto": 2, "reactive": 4}.get(event.trigger, 0)
    elif isinstance(event, Edited):
        title, symbol, level = _EDITS.get(event.action, ("A stage edited the context", "thin", 0))
        level = levels.get(event.stage, level)
    elif isinstance(event, events.Drifted):
        change = "fell" if event.tokens < 0 else "grew"
        title = f"The context {change} by {abs(event.tokens):,} tokens, with no record of why"
        symbol, level = "drift" if event.tokens < 0 else "", 0
    elif isinstance(event, Called) and event.purpose != "turn":
        title, symbol, level = f"A separate call wrote the {event.purpose}", "", 0
        if not event.recorded:
            title = f"Writing the {event.purpose} is priced as a separate call"
    elif type(event) in _OTHERS:
        title, symbol, level = _OTHERS[type(event)]
    else:
        return None
    sizes = (event.tokens_before, event.tokens_after) if isinstance(event, Edited) else (0, 0)
    return Mark(step, title, event.rule, symbol, level, *sizes)
