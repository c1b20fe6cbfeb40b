"""Takes one request through a policy's stages."""

from collections.abc import Callable, Iterable

from msgspec.structs import replace

from ctxlab.core.errors import CompactionFailed, ContextFull, CtxlabError
from ctxlab.core.events import Blocked, Edited, Event, Gate, Logged, Passed
from ctxlab.stages import Stage, Turn
from ctxlab.stages.compaction.writing import failed

RECOVERY = 4  # the level of the stages that answer a refusal

Gates = dict[str, Gate]  # by stage: what each has made of the request that is under way


def run_stages(stages: Iterable[Stage], turn: Turn, gates: Gates, log: Callable[..., None]) -> bool:
    """Log what each stage decides, so that the next one sees it. True if the context changed."""
    changed = False
    for stage in stages:
        name = name_of(stage)
        if changed and turn.refused:  # one remedy at a time: it may be enough
            events = turn.passed("An earlier stage has made room, so the request is tried again.")
        else:
            events = decide(stage, turn)
        gate = gate_of(stage, name, events)
        # The retry after a refusal must not erase what a recovery stage made of that refusal.
        stands = name in gates and (
            gates[name].fired or (gate.level == RECOVERY and not turn.refused)
        )
        if gate.fired or not stands:
            gates[name] = gate
        if not gate.fired:
            continue
        events = [replace(e, stage=e.stage or name) for e in events if not isinstance(e, Passed)]
        if blocked := next((event for event in events if isinstance(event, Blocked)), None):
            seen = tuple(gates.values())
            gates.clear()
            log(*(replace(blocked, gates=seen) if e is blocked else e for e in events))
            raise ContextFull(blocked.rule)
        log(*events)
        changed = changed or any(isinstance(event, Edited) for event in events)
    return changed


def decide(stage: Stage, turn: Turn) -> list[Event]:
    try:
        events = list(stage(turn) or ())
    except CompactionFailed as error:
        return [failed(error)]
    if not all(isinstance(event, (Passed, Logged)) for event in events):
        raise CtxlabError(
            f"Stage {name_of(stage)!r} must return events, as turn.edit and turn.passed do."
        )
    if sum(isinstance(event, Edited) for event in events) > 1:
        raise CtxlabError(f"Stage {name_of(stage)!r} returned two edits; make them one.")
    return events


def gate_of(stage: Stage, name: str, events: list[Event]) -> Gate:
    # An edit or a block speaks for the stage; failing that, its last word does.
    last = events[-1] if events else Passed(rule="The stage did nothing.")
    main = next((event for event in events if isinstance(event, (Blocked, Edited))), last)
    code = stage if hasattr(stage, "__qualname__") else type(stage).__call__
    where = f"{code.__module__}:{getattr(code, '__qualname__', '')}"
    fired = not all(isinstance(event, Passed) for event in events)
    return Gate(name, level_of(stage), fired, main.rule, main.numbers, where)


def name_of(stage: Stage) -> str:
    return str(getattr(stage, "name", None) or getattr(stage, "__name__", type(stage).__name__))


def level_of(stage: Stage) -> int:
    return int(getattr(stage, "level", 1))
