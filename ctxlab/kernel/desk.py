"""What the commands work on: the variable `session`, and the little that is kept beside it."""

from typing import Any
from weakref import WeakKeyDictionary, WeakSet

from ctxlab.agent import Play, start
from ctxlab.agent.live import Live
from ctxlab.session import Session

FIRST_SCENARIO = "shop"


class Desk:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self.play: Play | None = None  # the scenario under way
        self.own: WeakSet[Session] = WeakSet()  # made here, so their files are ours to reset
        self.before: WeakKeyDictionary[Session, Session] = WeakKeyDictionary()  # for /back
        # By session, so that a transcript that is loaded later is never sent unasked.
        self.live: WeakKeyDictionary[Session, Live] = WeakKeyDictionary()
        self.interrupted = False
        self.widget: object = None  # to show below the report of the command under way
        self._session: Session | None = None

    @property
    def session(self) -> Session:
        """The notebook's `session`, so that a lesson can put one of its own there."""
        if isinstance(named := self.namespace.get("session"), Session):
            self._session = named
        return self._session or self.begin(FIRST_SCENARIO)

    def use(self, session: Session) -> None:
        if self._session:
            self.before[session] = self._session
        self.switch(session)

    def switch(self, session: Session) -> None:
        self._session = session
        # Someone else's `session`, such as a database's, is left alone.
        if isinstance(self.namespace.get("session", session), Session):
            self.namespace["session"] = session

    def begin(self, scenario: str, **settings: Any) -> Session:
        """A new session, with a scenario ready to play in it."""
        self.play = start(scenario, **settings)
        self.own.add(self.play.session)
        self.use(self.play.session)
        return self.play.session
