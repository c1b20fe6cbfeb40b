"""Letting the scripted agent work in the session, which is how a window fills."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from ctxlab.agent import SCENARIOS, Agent, Play, ScriptedModel, Workspace, start
from ctxlab.agent.script import script_of
from ctxlab.analysis.sheet import Line
from ctxlab.core.clock import Clock
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Blocked, Compacted, Edited, Event
from ctxlab.kernel import arguments
from ctxlab.kernel.arguments import Misused
from ctxlab.kernel.commands.base import Parts, narrated, said
from ctxlab.kernel.desk import FIRST_SCENARIO, Desk
from ctxlab.text.numbers import counted

MOST_CALLS = 2_000  # of one command
NARRATED = 5  # calls; more are only counted
NEARLY = 0.9  # of the compaction line: where /fill stops


def run(desk: Desk, text: str) -> Parts:
    """/run [SCENARIO [CALLS]]
    Play a scenario in this session, to its end or for so many calls. Alone, list the scenarios.
    What you have said stays. /new first gives a clean run.
    """
    if not text:
        yield from (Line("item", purpose, f"{name}:") for name, purpose in SCENARIOS.items())
        return
    name, _, limit = text.partition(" ")
    name = arguments.choice(name, SCENARIOS, "scenario")
    most = _call_count(limit.strip()) if limit else MOST_CALLS
    play = desk.play = _play_in(desk, name)
    made = sum(1 for _ in islice(_calls(desk), most))
    more = "" if play.done or play.blocked else " /step goes on."
    yield said(f"The scripted agent made {counted(made, 'call')} of {name}.{more}")


def step(desk: Desk, text: str) -> Parts:
    """/step [N]
    Let the agent make its next call, or its next N.
    """
    most, made = _call_count(text or "1"), 0
    for events in islice(_calls(desk, endless=True), most):
        made += 1
        if most <= NARRATED:
            yield from narrated(events)
    if most > NARRATED:
        yield said(f"The scripted agent made {counted(made, 'call')}.")


def fill(desk: Desk, text: str) -> Parts:
    """/fill [PERCENT]
    Let the agent work until the window is nearly due for compaction, or this full.
    It stops sooner if the policy compacts, drops old rounds or blocks.
    """
    session, made = desk.session, 0
    limits = session.limits
    goal = round(arguments.share(text) * limits.window if text else NEARLY * limits.compact_at)
    if session.tokens >= goal:
        yield said(f"The context is past {goal:,} tokens already. /step 20 goes further.")
        return
    for events in islice(_calls(desk, endless=True), MOST_CALLS):
        made += 1
        if session.tokens >= goal or any(map(_makes_room, events)):
            break
    short = f", and stopped short of {goal:,} tokens" if session.tokens < goal else ""
    yield said(f"The scripted agent made {counted(made, 'call')}{short}.")


def _calls(desk: Desk, endless: bool = False) -> Iterator[list[Event]]:
    """Makes one call after another, and gives the events of each."""
    session = desk.session
    events: list[Event] = []
    watcher = events.append
    session.watchers.append(watcher)
    try:
        while not desk.interrupted:
            play = desk.play
            if play is None or play.session is not session or (endless and play.done):
                play = desk.play = _play_in(desk, FIRST_SCENARIO)
            if not play.step():
                return
            yield events.copy()
            events.clear()
    finally:
        session.watchers.remove(watcher)


def _play_in(desk: Desk, name: str) -> Play:
    """A scenario from its start, in a session that may be under way."""
    session, script, fresh = desk.session, script_of(name), start(name)
    if session.about.private:
        raise CtxlabError("A script cannot go on with your transcript: use /lab, or /new first.")
    agent, files = Agent(session, ScriptedModel([])), fresh.session.files
    if desk.session in desk.own and isinstance(session.files, Workspace) and files:
        for path in files.paths():  # the script fixes bugs, so they must be there again
            if path != f"{session.files.cwd}/CLAUDE.md":
                session.files.write(path, files.read(path) or "")
    else:
        agent.project = fresh.agent.project
    facts = dict.fromkeys((*session.about.facts, *script.facts))
    session.about = replace(session.about, facts=tuple(facts))
    clock = session.clock if isinstance(session.clock, Clock) else Clock()
    # Tool calls take their ids from the turn's number, and no id may come twice.
    return Play(agent, script.turns, clock, script.judged, first=len(session.trace.events))


def _call_count(word: str) -> int:
    if (number := arguments.count(word)) > MOST_CALLS:
        raise Misused(f"One command makes {MOST_CALLS:,} calls at most")
    return number


def _makes_room(event: Event) -> bool:
    dropped = isinstance(event, Edited) and event.action == "dropped"
    return dropped or isinstance(event, (Compacted, Blocked))
