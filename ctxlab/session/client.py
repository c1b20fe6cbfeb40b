"""Makes one call with a client of the anthropic SDK."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ctxlab.core.aside import aside
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json
from ctxlab.session.budget import Budget
from ctxlab.session.responses import read_response

LONGEST_UNSTREAMED = 21_333  # the SDK expects a longer reply to outlast its ten-minute timeout
NO_KEY = "There is no API key: set ANTHROPIC_API_KEY, or pass api_key=."


@dataclass(frozen=True)
class Caller:
    """Answers a request with the SDK's Message. The SDK itself retries 429, 5xx and timeouts."""

    client: Any
    budget: Budget | None = None
    on_text: Callable[[str], object] | None = None

    def __post_init__(self) -> None:
        if not hasattr(self.client, "messages"):
            raise CtxlabError("A client is an anthropic.Anthropic(), or one of its cloud variants.")
        if inspect.iscoroutinefunction(getattr(self.client, "close", None)):
            raise CtxlabError(
                "This takes a synchronous client; give an async one to session.wrap(client), "
                "or call it yourself between session.request() and session.record()."
            )

    def __call__(self, request: Json) -> Any:
        request = dict(self.budget.allow(request) if self.budget else request)
        asked = request.pop("stream", False) or self.on_text
        with aside(), _needs_key():
            if asked or request["max_tokens"] > LONGEST_UNSTREAMED:
                return self._stream(request)
            return self._create(request)

    def count_tokens(self, request: Json) -> int:
        count = self._endpoint(request).count_tokens
        taken = inspect.signature(count).parameters  # it takes only some of a request's arguments
        with _needs_key():
            return int(count(**{key: request[key] for key in request.keys() & taken}).input_tokens)

    def _create(self, request: Json) -> Any:
        try:
            message = self._endpoint(request).create(**request)
        except ValueError as error:
            if "Streaming is required" in str(error):  # for some models the SDK's line is lower
                return self._stream(request)
            raise
        self._charge(message, request)
        return message

    def _stream(self, request: Json) -> Any:
        seen = set()
        with self._endpoint(request).stream(**request) as stream:
            try:
                for event in stream:
                    seen.add(event.type)
                    if event.type == "text" and self.on_text:
                        self.on_text(event.text)
            finally:  # a reply that broke off was paid for too
                if "message_start" in seen:
                    self._charge(stream.current_message_snapshot, request)
            # The SDK takes a stream that merely ends for a whole one.
            if not {"message_start", "message_stop"} <= seen:
                raise CtxlabError(
                    "The reply's stream broke off, so it was not recorded; try again."
                )
            return stream.get_final_message()

    def _endpoint(self, request: Json) -> Any:
        return self.client.beta.messages if "betas" in request else self.client.messages

    def _charge(self, message: Any, request: Json) -> None:
        if self.budget:
            self.budget.charge(read_response(message), request["model"])


@contextmanager
def _needs_key() -> Iterator[None]:
    try:
        yield
    except TypeError as error:  # a client is made without a key, and fails so at its first call
        if "Could not resolve authentication method" in str(error):
            raise CtxlabError(NO_KEY) from None
        raise
