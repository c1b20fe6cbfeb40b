"""Models that need no key: one that follows a script, and a pretend API to put in front of it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ctxlab.core.blocks import text_block
from ctxlab.core.clock import Clock
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json
from ctxlab.core.protocols import Model
from ctxlab.session import Session

SECONDS_PER_CALL = 6


class Reply(NamedTuple):
    say: str = ""
    calls: Sequence[tuple[str, Json]] = ()  # each tool's name and arguments

    def message(self, id: str) -> Json:
        """As the API would return it. It has no usage, so the session estimates that."""
        uses = [
            {"type": "tool_use", "id": f"toolu_{id}_{n}", "name": name, "input": arguments}
            for n, (name, arguments) in enumerate(self.calls, 1)
        ]
        return {
            "id": f"msg_{id}",
            "role": "assistant",
            "content": [text_block(self.say), *uses] if self.say else uses,
            "stop_reason": "tool_use" if uses else "end_turn",
        }


class ScriptedModel:
    """Gives its replies in order, whatever it is asked. It never forgets, and never adapts."""

    def __init__(self, replies: Iterable[Reply | str], name: str = "script") -> None:
        self._replies, self._calls = iter(replies), 0
        self._name = name  # it goes into ids

    def __call__(self, request: Json) -> Json:
        reply = next(self._replies, None)
        if reply is None:
            raise CtxlabError("The scripted model has no reply left.")
        self._calls += 1
        whole = Reply(reply) if isinstance(reply, str) else reply
        return whole.message(f"{self._name}_{self._calls}")


@dataclass
class PretendApi:
    """Each call takes some time, and one that is over `limit` is refused in the API's words."""

    model: Model
    session: Session
    clock: Clock
    limit: int | None = None

    def __call__(self, request: Json) -> Json:
        tokens = self.session.tokens
        if self.limit is not None and tokens > self.limit:
            raise TooLong(f"prompt is too long: {tokens} tokens > {self.limit} maximum")
        self.clock.advance(SECONDS_PER_CALL)
        return self.model(request)


class TooLong(Exception):
    """The pretend API's 400."""
