"""Which session the commands act on: the notebook's variable `session`."""

from collections import deque
from typing import Any

from ctxlab.agent import start
from ctxlab.core.errors import CtxlabError
from ctxlab.kernel.bench import Bench
from ctxlab.kernel.progress import FIRST_SCENARIO
from ctxlab.session import Session

REMEMBERED = 10  # sessions that /back can return to; a transcript can be large


class Desk:
    """Each command is given the desk. `namespace` holds the notebook's variables."""

    def __init__(self, namespace: dict[str, Any]) -> None:
        self.namespace = namespace
        self._bench: Bench | None = None
        self._earlier: deque[Bench] = deque(maxlen=REMEMBERED)
        # Of the command under way:
        self.with_text = False  # it was given --text
        self.interrupted = False
        self.is_narrated = False  # it has told what the engine did, each thing in its place
        self.widget: object = None  # to show below its output

    @property
    def bench(self) -> Bench:
        """The bench of the notebook's `session`, which a cell may have assigned."""
        named = self.namespace.get("session")
        if isinstance(named, Session) and not (self._bench and named is self._bench.session):
            self.use(Bench.of(named))
        return self._bench or self.begin()

    @property
    def session(self) -> Session:
        return self.bench.session

    @property
    def hides_text(self) -> bool:
        """Whether the command under way must show no text or name of the conversation."""
        return self.session.about.private and not self.with_text

    def begin(self) -> Bench:
        """Go over to a new session, with the first scenario ready to play in it."""
        bench = Bench.of(start(FIRST_SCENARIO).session)
        self.use(bench)
        return bench

    def use(self, bench: Bench) -> None:
        if self._bench:
            self._earlier.append(self._bench)
        self._switch(bench)

    def back(self) -> None:
        if not self._earlier:
            raise CtxlabError("There is no session before this one.")
        self._switch(self._earlier.pop())

    def _switch(self, bench: Bench) -> None:
        self._bench = bench
        # Someone else's `session`, such as a database's, is left alone.
        if isinstance(self.namespace.get("session", bench.session), Session):
            self.namespace["session"] = bench.session
