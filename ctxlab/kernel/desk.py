"""What the commands work on: the variable `session`, and the little that is kept beside it."""

from collections import deque
from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from ctxlab.agent import Play, start
from ctxlab.agent.live import Live
from ctxlab.core.errors import CtxlabError
from ctxlab.session import Session

FIRST_SCENARIO = "shop"
REMEMBERED = 10  # sessions that /back can return to; a transcript can be large


class Desk:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.play: Play | None = None  # the scenario under way
        self.own: WeakSet[Session] = WeakSet()  # made here, so their files are ours to reset
        # By session, so that a transcript that is loaded later is never sent unasked.
        self.live: WeakKeyDictionary[Session, Live] = WeakKeyDictionary()
        self.interrupted = False
        self.widget: object = None  # to show below the report of the command under way
        self._session: Session | None = None
        self._earlier: deque[tuple[Session, Play | None]] = deque(maxlen=REMEMBERED)

    @property
    def session(self) -> Session:
        """The notebook's `session`, so that a lesson can put one of its own there."""
        if isinstance(named := self.namespace.get("session"), Session):
            self._session = named
        return self._session or self.begin()

    def begin(self) -> Session:
        """A new session, with a scenario ready to play in it."""
        play = start(FIRST_SCENARIO)
        self.own.add(play.session)
        self.use(play.session, play)
        return play.session

    def use(self, session: Session, play: Play | None = None) -> None:
        if self._session:
            self._earlier.append((self._session, self.play))
        self._switch(session, play)

    def back(self) -> None:
        if not self._earlier:
            raise CtxlabError("There is no session before this one.")
        self._switch(*self._earlier.pop())

    def _switch(self, session: Session, play: Play | None) -> None:
        self._session, self.play = session, play
        # Someone else's `session`, such as a database's, is left alone.
        if isinstance(self.namespace.get("session", session), Session):
            self.namespace["session"] = session
