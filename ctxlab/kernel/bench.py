"""A session, with all that the kernel keeps beside it: a script's progress, and a live model.

A bench is one of its session's watchers. So it hears of every change, also of one that is made
from Python, and it lasts exactly as long as the session does.
"""

import copy
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from ctxlab.agent import Agent, Play, ScriptedModel, Use, Workspace, tea_shop
from ctxlab.agent.live import Live
from ctxlab.agent.script import script_of
from ctxlab.agent.tools.files import edit, write
from ctxlab.core.clock import Clock
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Added, Event
from ctxlab.core.protocols import Files
from ctxlab.kernel.progress import FIRST_SCENARIO, Progress, ScriptPlace
from ctxlab.kernel.recorded import give_project, recorded_project
from ctxlab.memory import Hooks, Project
from ctxlab.policy import Policy
from ctxlab.session import Session


@dataclass(repr=False)
class ShopAgent(Agent):
    """An agent that works in the tea shop, whatever its session's own files are."""

    shop: Workspace | None = None

    def __post_init__(self) -> None:
        self.project = Project(self.shop, memory=(self.session.project or Project()).memory)


class Bench:
    def __init__(self, session: Session, progress: Progress) -> None:
        self.session, self.progress = session, progress
        self.live: Live | None = None
        self.is_fork = False
        self.own_files: set[Path] = set()  # those that /save has written from this bench
        self._followed = self.steps
        session.watchers.append(self)

    @classmethod
    def of(cls, session: Session) -> "Bench":
        """The session's bench. For a session that is new to the kernel, its log tells the rest."""
        for watcher in session.watchers:
            if isinstance(watcher, Bench):
                return watcher
        bench = cls(session, Progress(tea_shop()))
        bench.retrace(0)
        files = session.project.files if session.project else None
        if isinstance(files, Workspace) and _is_tea_shop(files):
            bench.progress.shop = files
        return bench

    def __call__(self, event: Event) -> None:
        self._followed += 1
        self.progress.follow(event, self._followed)

    @property
    def steps(self) -> int:
        """The log's length."""
        return len(self.session.conversation.log.events)

    @property
    def is_watched(self) -> bool:
        """Whether something else follows the session, as a Lab does."""
        return len(self.session.watchers) > 1

    def since(self, step: int) -> list[Event]:
        return self.session.conversation.log.events[step:]

    def retrace(self, start: int) -> None:
        """Follow the events from step `start` on, which were missed, and make their edits."""
        if self.session.about.private:
            return
        use, tools = Use(self._agent(), ""), {tool.name: tool for tool in (edit, write)}
        for steps, event in enumerate(self.since(start), start + 1):
            self.progress.follow(event, steps)
            for block in event.blocks if isinstance(event, Added) else ():
                if block.kind == "call" and block.tool in tools:
                    with suppress(CtxlabError):  # it failed then too, or is not in the shop
                        tools[block.tool](use, block.data["input"])

    def project(self) -> Project:
        """The session's project. A session that has none gets one, with what its log recorded."""
        session = self.session
        if session.project is None:
            shop = self.progress.shop if session.about.source == "scenario" else None
            give_project(session, recorded_project(session, shop))
        assert session.project is not None
        return session.project

    # The script

    def restart(self, scenario: str) -> None:
        """Go to the start of a scenario's script, in this same conversation."""
        self._check_may_play()
        self.progress.restart(scenario, self.steps)
        session, first = self.session, script_of(FIRST_SCENARIO)
        if session.about.title == first.title and not session.conversation.history.last_call:
            # A new session is made ready for the first scenario, which has not been played.
            own = tuple(fact for fact in session.about.facts if fact not in first.facts)
            session.about = replace(session.about, title=script_of(scenario).title, facts=own)

    def step(self) -> bool:
        """Make the script's next call. False if there is none, or if it was blocked."""
        self._check_may_play()
        self.project()  # what the script saves to memory must reach the session
        session, place = self.session, self.progress.place
        script = script_of(place.scenario)
        facts = tuple(dict.fromkeys((*session.about.facts, *script.facts)))
        session.about = replace(session.about, facts=facts)
        clock = session.clock if isinstance(session.clock, Clock) else Clock()
        play = Play(self._agent(), script.exchanges, clock, script.judged)
        play.bookmark = place.bookmark
        try:
            return play.step()
        finally:
            self.progress.move(ScriptPlace(place.scenario, play.bookmark), self.steps)

    def _check_may_play(self) -> None:
        if self.session.about.private:
            raise CtxlabError(
                "A script cannot go on with your transcript: use /lab, or /new first."
            )

    def _agent(self) -> Agent:
        return ShopAgent(self.session, ScriptedModel([]), shop=self.progress.shop)

    # Copies

    def fork(self) -> "Bench":
        """A copy with files and memory of its own. It shares only the live model and its cap."""
        session = self.session
        project = session.project.copy() if session.project else None
        twin = self._beside(session.fork(project=project, files=self._files_for(project)))
        twin.live = self.live
        return twin

    def rehearsal(self, policy: Policy) -> "Bench":
        """A copy in which to try something out. It runs no hook or summariser of the user's."""
        session = self.session
        twin = Session.from_trace(session.trace, policy=policy, clock=copy.copy(session.clock))
        if session.project:
            project = session.project.copy()
            project.hooks = Hooks()
            give_project(twin, project)
        return self._beside(twin)

    def _files_for(self, project: Project | None) -> Files | None:
        """Where a fork with this copy of the project reads files after a compaction."""
        session = self.session
        if project and session.project and session.files is session.project.files:
            return project.files
        return copy.deepcopy(session.files)

    def _beside(self, twin: Session) -> "Bench":
        """The bench for a copy of this session."""
        files = twin.project.files if twin.project else None
        if self.works_in_project and isinstance(files, Workspace):
            return Bench(twin, self.progress.copy(files))
        return Bench(twin, self.progress.copy(copy.deepcopy(self.progress.shop)))

    @property
    def works_in_project(self) -> bool:
        """Whether the script edits the project's own files, and not a tea shop beside them."""
        project = self.session.project
        return project is not None and project.files is self.progress.shop


def _is_tea_shop(files: Workspace) -> bool:
    stock = tea_shop()
    return files.cwd == stock.cwd and set(stock.paths()) <= set(files.paths())
