"""The log's events. The log only grows; the context is derived from it (see view.py).

Only three events change the context: `Configured`, `Added` and `Edited` (with its subclass
`Compacted`). The others record what was decided, tried or paid.
"""

from collections.abc import Mapping
from typing import Any, Literal

from msgspec import Struct

from ctxlab.core.blocks import Block
from ctxlab.core.limits import Limits
from ctxlab.core.usage import FIVE_MINUTES, Usage, cost_of

# What an edit did, in one word. Views and analyses know these, and show any other as it is.
#   cut        a result was too large, so only a preview ever entered the context
#   thinned    old results were reduced to their key lines
#   cleared    old results were replaced by a placeholder
#   dropped    old rounds were removed, with no summary
#   compacted  old rounds were replaced by a summary
#   set-aside  something that can never fit was left out
#   held       a message waits until a server tool has finished, and is added again then
#   rewound    the context went back to an earlier state, or over to another branch
#   reset      /clear
#   mended     blocks were brought into line with the API's rules
Action = str


class Event(Struct, frozen=True, kw_only=True, omit_defaults=True, tag=True):
    time: float = 0.0  # seconds since the epoch, or on a lesson's clock; 0 if unknown
    stage: str = ""  # the stage or command that decided this, if one did
    # Why, as a sentence with its numbers. It never quotes the conversation or names a path,
    # so it is safe to save and share.
    rule: str = ""
    numbers: Mapping[str, int | float] = {}
    # The next event belongs to the same change, so a file that ends here is missing a part of it.
    more: bool = False

    def __repr__(self) -> str:
        return f"<{type(self).__name__}{': ' if self.rule else ''}{self.rule}>"


class Gate(Struct, frozen=True):
    """What one stage made of one request, whether it fired or not."""

    stage: str
    level: int  # 1 micro-compaction, 2 auto-compaction, 3 blocking, 4 recovery
    fired: bool
    rule: str
    numbers: Mapping[str, int | float]
    function: str  # the stage's code, as "module:qualified.name"


class Configured(Event, frozen=True, kw_only=True):
    """Opens every log, and comes again when the limits or the system prompt change."""

    model: str
    policy: str
    limits: Limits
    head: tuple[Block, ...] = ()  # the tools, then the system prompt
    cache_seconds: int = FIVE_MINUTES  # 0 if caching is off
    settings: dict[str, Any] = {}  # what else a saved session needs in order to go on


class Added(Event, frozen=True, kw_only=True):
    """Blocks joined the end of the context."""

    blocks: tuple[Block, ...]


class Called(Event, frozen=True, kw_only=True):
    """A model answered the context as it stands. Its reply follows as an `Added`."""

    id: str
    model: str
    usage: Usage
    context_tokens: int  # of the last iteration, if the server ran several
    recorded: bool  # True if the API reported the usage, False if it is estimated
    purpose: Literal["turn", "summary", "notes"] = "turn"
    stop_reason: str = ""
    iterations: tuple[Usage, ...] = ()  # if there are any, they are what is billed
    gates: tuple[Gate, ...] = ()

    @property
    def cost(self) -> float | None:
        costs = [cost_of(usage, self.model) for usage in self.iterations or (self.usage,)]
        return None if None in costs else sum(filter(None, costs), 0.0)


class Edited(Event, frozen=True, kw_only=True):
    """Some blocks left the context and others entered it. The log still holds them all."""

    action: Action
    hidden: tuple[int, ...]  # ids
    shown: tuple[tuple[int, Block], ...]  # each with its index in the new context, ascending
    tokens_before: int
    tokens_after: int
    drift: int | None = None  # if it is known, as when an earlier state is restored; see View


class Compacted(Edited, frozen=True, kw_only=True):
    action: Action = "compacted"
    trigger: str  # "auto", "manual", "idle" or "reactive"
    method: Literal["notes", "summary"] = "summary"
    summary: str
    instructions: str = ""
    id: str = ""  # a transcript's own id for the summary


class Drifted(Event, frozen=True, kw_only=True):
    """The recorded size moved by `tokens`, and no block explains it. Negative for a drop."""

    tokens: int


class Noted(Event, frozen=True, kw_only=True):
    """The session notes now cover the context up to and including block `upto`."""

    upto: int
    text: str = ""  # empty for keyless notes, which are derived from the log when they are read


class Passed(Event, frozen=True):
    """A stage let the request through. It is not logged, but kept as one of the call's gates."""


class Blocked(Event, frozen=True, kw_only=True):
    """The request was stopped before it was sent."""

    gates: tuple[Gate, ...] = ()


class Refused(Event, frozen=True):
    """The API refused the request as too long."""


class Failed(Event, frozen=True, kw_only=True):
    """A stage or a hook failed, and changed nothing."""

    detail: str = ""  # the error's own words, which may quote the conversation


class Hooked(Event, frozen=True, kw_only=True):
    """A hook ran. `stage` is the hook's event, such as "PreCompact"."""

    output: str = ""


class Remembered(Event, frozen=True, kw_only=True):
    """A file of the memory store changed. It outlives the session."""

    action: Literal["written", "updated", "deleted"]
    name: str
    memory_type: str = ""
    text: str = ""


class Delegated(Event, frozen=True, kw_only=True):
    """A sub-agent finished. It had a context, and so a log, of its own."""

    name: str  # its task's description, which is the conversation's text
    events: "tuple[Logged, ...]"
    tool_use_id: str = ""  # the parent's call that started it, if known


Logged = (
    Configured
    | Added
    | Called
    | Edited
    | Compacted
    | Drifted
    | Noted
    | Blocked
    | Refused
    | Failed
    | Hooked
    | Remembered
    | Delegated
)


def blocks_of(event: Event) -> tuple[Block, ...]:
    """The blocks that an event brings into the context."""
    if isinstance(event, Added):
        return event.blocks
    if isinstance(event, Edited):
        return tuple(block for _, block in event.shown)
    return event.head if isinstance(event, Configured) else ()
