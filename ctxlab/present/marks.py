"""Marks: the steps at which something was decided, named for a reader who has read nothing."""

from collections.abc import Container

from msgspec import Struct

from ctxlab.core import events
from ctxlab.core.events import Blocked, Called, Compacted, Edited, Event
from ctxlab.core.trace import Trace
from ctxlab.session.conversation import MOVED_TO_HEAD
from ctxlab.text.numbers import short

LEVELS = {  # the four gates that a request passes: each one's name, and what it does
    1: ("Micro-compaction", "Thins old tool results to their key lines"),
    2: ("Auto-compaction", "Replaces old turns with a summary"),
    3: ("Blocking", "Holds back a request that is too full"),
    4: ("Recovery", "Makes room if the API refuses a request"),
}
_OTHER_STAGES = {  # what a policy may have at a gate, in place of the usual stage
    "cut on arrival": "Cuts a huge tool result down as it arrives",
    "clear results": "Blanks old tool results",
    "sliding window": "Drops the oldest rounds, with no summary",
}
_HELPING = ("notes", "idle compaction", "cut on arrival")  # beside another stage, these go unnamed
SYMBOLS = {  # what a timeline marks, and its name in the legend
    "compact": "Compaction",
    "thin": "Results shortened",
    "drop": "Messages dropped",
    "stop": "Blocked or failed",
    "turn": "Rewind, /clear or /resume",
    "drift": "Shrank with no record",
    "memory": "Saved to memory",
}

_EDITS = {  # an action: its title, its symbol, and its level unless a gate says otherwise
    "cut": ("A long result was cut on arrival", "thin", 1),
    "thinned": ("Micro-compaction thinned old results", "thin", 1),
    "cleared": ("Old results were cleared", "thin", 1),
    "dropped": ("The oldest rounds were dropped", "drop", 2),
    "set-aside": ("A message too large to send was set aside", "stop", 0),
    "rewound": ("Rewound to another point", "turn", 0),
    "reset": ("/clear emptied the context", "turn", 0),
    "held": ("New messages wait for a server tool to finish", "", 0),
    "mended": ("The request was mended", "", 0),
}
_RETURNS = {
    "/resume": "/resume went back to another conversation",
    "/rewind undo": "A rewind was undone",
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
    events.Failed: ("Nothing was changed", "stop", 0),
    events.Remembered: ("The memory store changed", "memory", 0),
    events.Noted: ("The session notes were brought up to date", "", 0),
    events.Hooked: ("A hook ran", "", 0),
    events.Delegated: ("A sub-agent finished", "", 0),
}


class Mark(Struct):
    step: int
    title: str
    rule: str
    symbol: str  # one of SYMBOLS; empty for what is only worth a caption
    level: int  # the gate that it belongs to, or 0
    before: int = 0  # tokens, if it edited the context
    after: int = 0
    freed: tuple[str, ...] = ()  # if the context shrank: "was 20.3K", "13.3K freed"


def levels_of(trace: Trace) -> dict[str, int]:
    """The level of each stage that took part in this trace, by the stage's name."""
    requests = (event for event in trace.events if isinstance(event, Called | Blocked))
    return {gate.stage: gate.level for event in requests for gate in event.gates}


def gate_words(level: int, levels: dict[str, int], counted: Container[str] = ()) -> tuple[str, str]:
    """A gate's name and what it does, going by the stages that this trace had there.

    A stage whose edits are `counted` under that name is always named.
    """
    usual, does = LEVELS[level]
    stages = [stage for stage, its_level in levels.items() if its_level == level]
    stages = [stage for stage in stages if stage not in _HELPING or stage in counted] or stages
    if level == 4 or stages in ([], [usual.lower()]):
        return usual, does
    name = " or ".join(stages)
    meanings = (
        does if s == usual.lower() else _OTHER_STAGES.get(s, "Your own stage") for s in stages
    )
    return name[:1].upper() + name[1:], ". Or: ".join(meanings)


def mark_of(step: int, event: Event, levels: dict[str, int]) -> Mark | None:
    """The mark of an event, or None for an ordinary message or call."""
    if event.rule == MOVED_TO_HEAD:  # the size before it counts both copies, and was never sent
        return Mark(step, "CLAUDE.md moved", f"{event.rule} No request held both copies.", "", 0)
    if isinstance(event, Edited):
        title, symbol, level = _describe_edit(event, levels)
        before, after = event.tokens_before, event.tokens_after
        freed = (f"was {short(before)}", f"{short(before - after)} freed") if before > after else ()
        return Mark(step, title, event.rule, symbol, level, before, after, freed)
    if isinstance(event, events.Drifted) and not event.rule:  # a replay's, before a call
        title = f"The size is corrected by {event.tokens:+,} tokens, as the recorded call shows"
        return Mark(step, title, "", "", 0)
    if isinstance(event, events.Drifted):
        change = "fell" if event.tokens < 0 else "grew"
        title = f"The context {change} by {abs(event.tokens):,} tokens, with no record of why"
        return Mark(step, title, event.rule, "drift" if event.tokens < 0 else "", 0)
    if isinstance(event, Called) and event.purpose != "turn":
        title = f"A separate call wrote the {event.purpose}"
        if not event.recorded:
            title = f"Writing the {event.purpose} is priced as a separate call"
        return Mark(step, title, event.rule, "", 0)
    if type(event) in _OTHERS:
        title, symbol, level = _OTHERS[type(event)]
        return Mark(step, title, event.rule, symbol, level)
    return None


def _describe_edit(event: Edited, levels: dict[str, int]) -> tuple[str, str, int]:
    """An edit's title, symbol and level."""
    if isinstance(event, Compacted):
        by = "the session notes" if event.method == "notes" else "a summary"
        title = f"{_TRIGGERS.get(event.trigger, 'Compaction')} replaced old turns with {by}"
        return title, "compact", {"auto": 2, "reactive": 4}.get(event.trigger, 0)
    # A stage that a user wrote can give its action any word.
    own = (f"A stage edited the context ({event.action})", "thin" if event.shown else "drop", 0)
    title, symbol, level = _EDITS.get(event.action, own)
    return _RETURNS.get(event.stage, title), symbol, levels.get(event.stage, level)
