"""Plays a script on a real session, one call at a time."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, repeat

from ctxlab.agent.judge import MemoryJudge
from ctxlab.agent.loop import Agent
from ctxlab.agent.script import Exchange, delegated, replies_of
from ctxlab.agent.scripted import PretendApi, Reply, ScriptedModel
from ctxlab.core.clock import Clock
from ctxlab.core.errors import CompactionFailed, ContextFull
from ctxlab.core.protocols import Model
from ctxlab.core.trace import Trace
from ctxlab.session import Session

SECONDS_PER_PROMPT = 45
COMMANDS = ("/compact", "/clear")


class Play:
    """Between two steps the session is yours: compact it, clear it, or add a turn of your own."""

    def __init__(
        self,
        agent: Agent,
        turns: Iterable[Exchange],
        clock: Clock,
        judged: bool = False,
        api_limit: int | None = None,
        first: int = 1,  # the first turn's number, which goes into the ids of its tool calls
    ) -> None:
        self.agent, self.session = agent, agent.session
        self.blocked = ""  # why the last step sent nothing, if it did not
        self._turns = deque(enumerate(turns, first))
        self._mid_turn = False
        self._clock, self._api_limit = clock, api_limit
        self._judge = MemoryJudge() if judged else None

    @property
    def done(self) -> bool:
        return not self._turns and not self._mid_turn

    @property
    def trace(self) -> Trace:
        return self.session.trace

    def step(self) -> bool:
        """Make the next call. False if there is none, or if it was blocked and must wait."""
        while not self._mid_turn:
            if not self._turns:
                return False
            self._begin(*self._turns.popleft())
        if not self._awaits_reply():  # the context was cleared or rewound under the script
            self.session.append({"role": "user", "content": "Please go on."})
        try:
            self._mid_turn, self.blocked = self.agent.step(), ""
        except ContextFull as error:  # the trace has the event; a lesson draws it
            self.blocked = str(error)
        return not self.blocked

    def finish(self) -> Trace:
        """Play to the end, or to a request that cannot be sent."""
        while self.step():
            pass
        return self.trace

    def _begin(self, number: int, turn: Exchange) -> None:
        self._clock.advance(SECONDS_PER_PROMPT)
        if turn.user.split()[0] in COMMANDS:
            self._command(*turn.user.split(maxsplit=1))
            return
        self.session.append({"role": "user", "content": turn.user})
        cwd, tasks = self.agent.project.cwd, delegated(turn.replies)

        def model_for(session: Session, task: str) -> Model:
            name = f"{number}_task{list(tasks).index(task) + 1}"
            return self._api(ScriptedModel(replies_of(tasks[task], cwd), name), session)

        # The script has no reply to a learner's own turn, and must not repeat what they said.
        replies: Iterable[Reply | str] = chain(replies_of(turn.replies, cwd), repeat("Noted."))
        scripted = ScriptedModel(replies, str(number))
        self.agent.model = self._api(self._judge or scripted, self.session)
        self.agent.model_for = model_for
        self._mid_turn = True

    def _command(self, command: str, instructions: str = "") -> None:
        if command == "/clear":
            self.session.clear()
        else:
            with suppress(CompactionFailed):  # it is in the trace, and the history is unchanged
                self.session.compact(instructions)

    def _api(self, model: Model, session: Session) -> Model:
        return PretendApi(model, session, self._clock, self._api_limit)

    def _awaits_reply(self) -> bool:
        said = (block for block in reversed(self.session.view.blocks) if block.kind != "injected")
        return next((block.role == "user" for block in said), False)

    def __repr__(self) -> str:
        state = "blocked" if self.blocked else "done" if self.done else "under way"
        return f"<Play, {state}: {len(self.trace.calls)} calls>"
