"""Takes one request through a policy's stages.

Each stage looks at the context and returns events. They are logged at once, so the next stage
sees their effect. What each stage made of the request is kept as a `Gate`, which the views draw.
"""

from collections.abc import Iterable
from typing import Any, get_args

from msgspec.structs import replace

from ctxlab.core.errors import CompactionFailed, ContextFull, CtxlabError
from ctxlab.core.events import Blocked, Edited, Event, Gate, Logged, Passed
from ctxlab.core.saved import check_storable
from ctxlab.session.conversation import Conversation
from ctxlab.session.reporting import report
from ctxlab.stages import Stage, Turn
from ctxlab.stages.compaction.summarise import failure_event

BLOCKING, RECOVERY = 3, 4  # the levels of the stages that stop a request, and that answer a refusal
EVENT_TYPES = (Passed, *get_args(Logged))


class Pipeline:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self._gates: dict[str, Gate] = {}  # by stage, for the request that is under way

    def run(self, stages: Iterable[Stage], turn: Turn, only_level: int | None = None) -> bool:
        """Run the stages in order. True if the context changed; ContextFull if one blocks."""
        changed = False
        for name, stage in named(stages):
            if only_level not in (None, level_of(stage)):
                continue
            if changed and turn.refused:  # one remedy at a time: it may be enough
                events = turn.passed(
                    "An earlier stage has made room, so the request is tried again."
                )
            else:
                events = self.decide(name, stage, turn)
            self._note_gate(_gate_of(name, stage, events), turn)
            events = [event for event in events if not isinstance(event, Passed)]
            if not events:
                continue
            blocked = next((event for event in events if isinstance(event, Blocked)), None)
            events = [replace(e, gates=self.take_gates()) if e is blocked else e for e in events]
            self.commit(name, events, turn)
            if blocked:
                raise ContextFull(_with_cause(blocked.rule, turn))
            changed = changed or any(isinstance(event, Edited) for event in events)
        return changed

    def decide(self, name: str, stage: Stage, turn: Turn) -> list[Event]:
        """Ask one stage for its events. Nothing else may change the context meanwhile."""
        try:
            with self.conversation.log.read_only():
                returned: Any = stage(turn) or []
                events = list(returned) if isinstance(returned, (list, Iterable)) else [returned]
        except CompactionFailed as error:
            return [failure_event(error)]
        if not all(isinstance(event, EVENT_TYPES) for event in events):
            raise CtxlabError(
                f"Stage {name!r} must return events, as turn.edit and turn.passed do."
            )
        if sum(isinstance(event, Edited) for event in events) > 1:
            raise CtxlabError(f"Stage {name!r} returned two edits; make them one.")
        return events

    def commit(self, name: str, events: list[Event], turn: Turn) -> None:
        """Log a stage's events under its name, as one change."""
        events = [replace(event, stage=event.stage or name) for event in events]
        for event in events:
            check_storable(event)
        report(name, events, turn)
        self.conversation.apply(*events)

    def take_gates(self) -> tuple[Gate, ...]:
        """The gates of the request that has now been answered or blocked."""
        gates = tuple(self._gates.values())
        self._gates.clear()
        return gates

    def _note_gate(self, gate: Gate, turn: Turn) -> None:
        """Keep a stage's latest verdict, unless an earlier one on this request says more.

        A request passes the stages again when it is retried. That must not erase that a stage
        fired, or what a recovery stage made of the refusal.
        """
        earlier = self._gates.get(gate.stage)
        says_more = earlier and (earlier.fired or (gate.level == RECOVERY and not turn.refused))
        if gate.fired or not says_more:
            self._gates[gate.stage] = gate


def named(stages: Iterable[Stage]) -> list[tuple[str, Stage]]:
    """Each stage with a name of its own: a second "trim" becomes "trim (2)"."""
    seen: dict[str, int] = {}
    pairs = []
    for stage in stages:
        name = name_of(stage)
        seen[name] = count = seen.get(name, 0) + 1
        pairs.append((name if count == 1 else f"{name} ({count})", stage))
    return pairs


def name_of(stage: Stage) -> str:
    return str(getattr(stage, "name", None) or getattr(stage, "__name__", type(stage).__name__))


def level_of(stage: Stage) -> int:
    return int(getattr(stage, "level", 1))


def _gate_of(name: str, stage: Stage, events: list[Event]) -> Gate:
    """A stage's verdict. It quotes the event that blocked or edited, or else the last one."""
    main, fired = events[-1] if events else Passed(rule="The stage did nothing."), False
    for event in reversed(events):
        fired = fired or not isinstance(event, Passed)
        if isinstance(event, (Blocked, Edited)):
            main = event
    code = stage if hasattr(stage, "__qualname__") else type(stage).__call__
    where = f"{code.__module__}:{getattr(code, '__qualname__', '')}"
    return Gate(name, level_of(stage), fired, main.rule, main.numbers, where)


def _with_cause(rule: str, turn: Turn) -> str:
    """The rule, and the failed summariser's own words, which the shareable rule cannot hold."""
    failure = turn.history.last_failure
    return f"{rule} Its error was: {failure.detail}" if failure and failure.detail else rule
