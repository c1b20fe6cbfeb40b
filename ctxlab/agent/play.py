"""Plays a script on a real session, one call at a time.

A step adds the user's next prompt if one is due, gives the script's next reply, and runs that
reply's tools. All that a play remembers is its `Bookmark`, so it can be continued from any call.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from ctxlab.agent import judge
from ctxlab.agent.loop import Agent
from ctxlab.agent.script import Exchange, delegated, replies_of
from ctxlab.agent.scripted import PretendApi, Reply, ScriptedModel
from ctxlab.core.clock import Clock
from ctxlab.core.errors import CompactionFailed, ContextFull
from ctxlab.core.frozen import Json
from ctxlab.core.protocols import Model
from ctxlab.core.trace import Trace
from ctxlab.session import Session
from ctxlab.speakers import as_reminder
from ctxlab.text.numbers import counted

SECONDS_PER_PROMPT = 45
COMMANDS = ("/compact", "/clear")


class Bookmark(NamedTuple):
    """A place in a script."""

    exchange: int = 0  # the index of the one that is under way, or next
    prompted: bool = False  # its prompt has been added
    replies: int = 0  # given to that prompt so far
    calls: int = 0  # made since the script's start

    @property
    def reply_name(self) -> str:
        """What the next reply's ids are made of: "3_1" is the first reply to the third prompt."""
        return f"{self.exchange + 1}_{self.replies + 1}"

    def after_reply(self, is_last: bool) -> "Bookmark":
        if is_last:
            return Bookmark(self.exchange + 1, calls=self.calls + 1)
        return self._replace(replies=self.replies + 1, calls=self.calls + 1)


class Play:
    """A script under way. Between two steps you may compact the session, clear it or add to it.

    Args:
        agent: Its session gets the calls, and its tools run. The play supplies its model.
        exchanges: The script.
        clock: Moves on with each prompt and call.
        judged: The memory judge answers, in place of the script's replies.
        api_limit: The pretend API refuses a request of more tokens than this.
    """

    def __init__(
        self,
        agent: Agent,
        exchanges: Sequence[Exchange],
        clock: Clock,
        judged: bool = False,
        api_limit: int | None = None,
    ) -> None:
        self.agent, self.session = agent, agent.session
        self.bookmark = Bookmark()
        self.blocked = ""  # why the last step sent nothing, if it did not
        self._exchanges, self._judged = exchanges, judged
        self._clock, self._api_limit = clock, api_limit

    @property
    def done(self) -> bool:
        return self.bookmark.exchange >= len(self._exchanges)

    @property
    def trace(self) -> Trace:
        return self.session.trace

    def step(self) -> bool:
        """Make the next call. False if there is none, or if it was blocked and must wait."""
        while not (self.bookmark.prompted or self.done):
            self._begin_exchange()
        if self.done:
            return False
        if not self._awaits_reply():  # the context was cleared or rewound under the script
            self.session.append({"role": "user", "content": as_reminder("Go on with the work.")})
        self._cue_models()
        calls, goes_on = self._calls_made(), True
        try:
            goes_on, self.blocked = self.agent.step(), ""
        except ContextFull as error:  # the trace has the event; a lesson draws it
            self.blocked = str(error)
        finally:  # a reply that was logged has been given, even if its tools were interrupted
            if self._calls_made() > calls:
                self.bookmark = self.bookmark.after_reply(is_last=not goes_on)
        return not self.blocked

    def finish(self) -> Trace:
        """Play to the end, or to a request that cannot be sent."""
        while self.step():
            pass
        return self.trace

    def _begin_exchange(self) -> None:
        """Add the user's next prompt, or carry out their command."""
        self._clock.advance(SECONDS_PER_PROMPT)
        at = self.bookmark
        typed = self._exchanges[at.exchange].user
        command, *instructions = typed.split(maxsplit=1)
        if command not in COMMANDS:
            self.session.append({"role": "user", "content": typed})
            self.bookmark = at._replace(prompted=True)
            return
        if command == "/clear":
            self.session.clear()
        else:
            with suppress(CompactionFailed):  # it is in the trace, and the history is unchanged
                self.session.compact(*instructions)
        self.bookmark = at._replace(exchange=at.exchange + 1)

    def _cue_models(self) -> None:
        """Give the agent a model that has the next reply, and one for each of its sub-agents."""
        at, cwd = self.bookmark, self.agent.project.cwd
        written = self._exchanges[at.exchange].replies
        tasks = delegated(written)
        # A session may hear the same part of a script twice, and no id may come twice.
        again = "" if self._calls_made() == at.calls else f"_call{self._calls_made() + 1}"

        def model(request: Json) -> Json:
            # The script has no reply to a prompt that a learner put in.
            scripted = replies_of(written[at.replies :][:1], cwd) or [Reply("Noted.")]
            reply = judge.reply_to(request) if self._judged else scripted[0]
            return reply.message(at.reply_name + again)

        def model_for(session: Session, task: str) -> Model:
            name = f"{at.exchange + 1}_task{list(tasks).index(task) + 1}{again}"
            scripted = ScriptedModel(replies_of(tasks[task], cwd), name)
            return PretendApi(scripted, session, self._clock, self._api_limit)

        self.agent.model = PretendApi(model, self.session, self._clock, self._api_limit)
        self.agent.model_for = model_for

    def _calls_made(self) -> int:
        return self.session.conversation.history.calls

    def _awaits_reply(self) -> bool:
        said = (block for block in reversed(self.session.view.blocks) if block.kind != "injected")
        return next((block.role == "user" for block in said), False)

    def __repr__(self) -> str:
        state = "blocked" if self.blocked else "done" if self.done else "under way"
        return f"<Play, {state}: {counted(len(self.trace.calls), 'call')}>"
