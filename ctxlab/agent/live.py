"""A real model for the agent, its summaries and its notes. Nothing here runs unless named."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakKeyDictionary

from ctxlab.agent.loop import Agent, open_session
from ctxlab.agent.scenarios import tea_shop
from ctxlab.agent.tools import TOOLS, Tool
from ctxlab.api.budget import Budget
from ctxlab.api.client import NO_KEY, Caller
from ctxlab.api.refusals import may_recover_from
from ctxlab.api.summarizer import ModelSummarizer
from ctxlab.core.errors import CtxlabError, InvalidMessage
from ctxlab.core.frozen import Json, freeze, thaw
from ctxlab.core.models import model_info
from ctxlab.memory import Project
from ctxlab.session import Session
from ctxlab.text.privacy import public_model

DEFAULT_CAP = 1.0  # dollars
GUESSED_WINDOW = 200_000  # of an unknown model, until its first refusal tells the real one
THIS_MACHINE = ("127.0.0.1", "localhost", "::1")


class Live:
    """A `Model`, with a summariser and a note-taker. All three spend from one budget."""

    def __init__(
        self,
        name: str,
        cap: float | Budget | None = DEFAULT_CAP,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        window: int | None = None,
        on_text: Callable[[str], object] | None = None,
        on_cost: Callable[[str], object] | None = print,
    ) -> None:
        if not isinstance(name, str) or not name.strip():
            raise CtxlabError("Name the live model, such as 'claude-haiku-4-5'.")
        is_known = model_info(name) is not None
        if not (is_known or window or base_url):
            raise CtxlabError(
                f"The model {name!r} is unknown: give a full name such as claude-haiku-4-5, "
                "or its window or base_url."
            )
        self.name, self.window, self.on_text = name, window, on_text
        self._usual_window = None if is_known else GUESSED_WINDOW
        self.client = _client(base_url, api_key)
        # A Claude on this machine is a proxy for the real one, and so is not free.
        is_free = "claude" not in name.lower() and self.client.base_url.host in THIS_MACHINE
        self.budget = cap if isinstance(cap, Budget) else Budget(None if is_free else cap, on_cost)
        self.summarizer = ModelSummarizer(self.client, name, budget=self.budget)
        self.note_taker = ModelSummarizer(self.client, name, notes=True, budget=self.budget)
        self._before: WeakKeyDictionary[Session, tuple[Any, ...]] = WeakKeyDictionary()

    def __call__(self, request: Json) -> Json:
        call = Caller(self.client, self.budget, self.on_text)
        reply: Json = thaw(freeze(self._explained(call, {**request, "model": self.name})))
        return reply

    def agent(
        self, project: Project | None = None, tools: Sequence[Tool] = TOOLS, **settings: Any
    ) -> Agent:
        """The scenarios' agent with this model, by default in their tea shop."""
        own: Json = {
            "window": self.window or self._usual_window,
            "summarizer": self.summarizer,
            "note_taker": self.note_taker,
        }
        session = open_session(
            project or Project(tea_shop()), tools, model=self.name, **(own | settings)
        )
        return Agent(session, self, tools)

    def attach(self, session: Session) -> None:
        """From here on this model counts, summarises and takes the notes for `session`."""
        before = session.model, session.settings.window, session.summarizer, session.note_taker
        window = self.window or session.settings.window or self._usual_window
        session.configure("The user chose a live model.", model=self.name, window=window)
        session.summarizer, session.note_taker = self.summarizer, self.note_taker
        self._before.setdefault(session, (*before, window))

    def detach(self, session: Session) -> None:
        """Undo `attach`. A fork of an attached session goes back to the keyless summariser."""
        now = session.settings.window
        before = self._before.pop(session, (session.model, now, None, None, now))
        model, window, session.summarizer, session.note_taker, given = before
        if now != given:  # it has been set since, and that stays
            window = now
        session.configure("The user left the live model.", model=model, window=window)

    def count_tokens(self, session: Session) -> int:
        """The API's own count of the next request, to set beside `session.tokens`."""
        return int(self._explained(session.count_tokens, self.client))

    def __repr__(self) -> str:
        return f"<Live {public_model(self.name)}: {self.budget}>"

    def _explained(self, call: Callable[[Any], Any], argument: Any) -> Any:
        """A learner gets one sentence in place of the SDK's error, unless a session can mend it."""
        import anthropic

        try:
            return call(argument)
        except anthropic.APIConnectionError as error:
            host = self.client.base_url.host
            raise CtxlabError(f"No whole answer came from {host}: {error.message}") from error
        except InvalidMessage as error:
            raise CtxlabError(
                f"The server at {self.client.base_url.host} did not answer as the Messages API "
                "does. Check its address and port."
            ) from error
        except anthropic.APIStatusError as error:
            if may_recover_from(error):
                raise
            why = (error.api_message or error.message).rstrip(".")
            raise CtxlabError(f"The call failed with status {error.status_code}: {why}.") from error


def _client(base_url: str | None, api_key: str | None) -> Any:
    import anthropic

    if base_url is None:
        client = anthropic.Anthropic(api_key=api_key)
        if not (client.api_key or client.auth_token or client.credentials):
            raise CtxlabError(NO_KEY)
        return client
    try:
        url = urlsplit(base_url)
        is_address = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except (ValueError, AttributeError):
        is_address = False
    if not is_address:
        raise CtxlabError(
            f"base_url is an address such as http://127.0.0.1:8080, not {base_url!r}."
        )
    # The key in the environment is Anthropic's, so another server never gets it. The SDK adds /v1.
    root = base_url.rstrip("/").removesuffix("/v1")
    return anthropic.Anthropic(base_url=root, api_key=api_key or "none")
