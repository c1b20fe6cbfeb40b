"""Makes one call with a client of the anthropic SDK."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ctxlab.api.budget import Budget
from ctxlab.api.responses import read_response
from ctxlab.core.aside import aside
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json

if TYPE_CHECKING:
    from ctxlab.api.bridge import Bridge

LONGEST_UNSTREAMED = 21_333  # the SDK expects a longer reply to outlast its ten-minute timeout
NO_KEY = "There is no API key: set ANTHROPIC_API_KEY, or pass api_key=."


def is_async(client: Any) -> bool:
    """Whether this is an `AsyncAnthropic`. Raises CtxlabError if it is no client at all."""
    if not hasattr(client, "messages"):
        raise CtxlabError("A client is an anthropic.Anthropic(), or one of its variants.")
    return inspect.iscoroutinefunction(getattr(client, "close", None))


@dataclass(frozen=True, repr=False)
class Caller:
    """Answers a request with the SDK's Message. The SDK itself retries 429, 5xx and timeouts."""

    client: Any
    budget: Budget | None = None
    on_text: Callable[[str], object] | None = None  # is given each piece of a streamed reply
    bridge: "Bridge | None" = None  # for an async client

    def __call__(self, request: Json) -> Any:
        request = dict(self.budget.allow(request) if self.budget else request)
        asked = request.pop("stream", False) or self.on_text
        with aside(), _needs_key():
            if asked or request["max_tokens"] > LONGEST_UNSTREAMED:
                return self._stream(request)
            return self._create(request)

    def count_tokens(self, request: Json) -> int:
        if is_async(self.client):
            raise CtxlabError("count_tokens takes a synchronous client.")
        count = self._endpoint(request).count_tokens
        taken = inspect.signature(count).parameters  # it takes only some of a request's arguments
        with _needs_key():
            return int(count(**{key: request[key] for key in request.keys() & taken}).input_tokens)

    def _create(self, request: Json) -> Any:
        create = self._endpoint(request).create
        try:
            message = (
                self.bridge.wait(lambda: create(**request)) if self.bridge else create(**request)
            )
        except ValueError as error:
            if "Streaming is required" in str(error):  # for some models the SDK's line is lower
                return self._stream(request)
            raise
        self._charge(message, request)
        return message

    def _stream(self, request: Json) -> Any:
        seen: dict[str, Any] = {}  # by type of event: the message as it stood after the latest

        def notice(event: Any, stream: Any) -> None:
            seen[event.type] = stream.current_message_snapshot
            if event.type == "text" and self.on_text:
                self.on_text(event.text)

        async def read_async() -> None:
            async with self._endpoint(request).stream(**request) as stream:
                async for event in stream:
                    notice(event, stream)

        try:
            if self.bridge:
                self.bridge.wait(read_async)
            else:
                with self._endpoint(request).stream(**request) as stream:
                    for event in stream:
                        notice(event, stream)
        finally:  # a reply that broke off was paid for too
            if "message_start" in seen:
                self._charge(seen.get("message_delta", seen["message_start"]), request)
        if "message_stop" not in seen:  # the SDK takes a stream that merely ends for a whole one
            raise CtxlabError("The reply's stream broke off, so it was not recorded; try again.")
        return seen["message_stop"]

    def _endpoint(self, request: Json) -> Any:
        return self.client.beta.messages if "betas" in request else self.client.messages

    def _charge(self, message: Any, request: Json) -> None:
        if self.budget:
            self.budget.charge(read_response(message, request["model"]), request["model"])


@contextmanager
def _needs_key() -> Iterator[None]:
    try:
        yield
    except TypeError as error:  # a client is made without a key, and fails so at its first call
        if "Could not resolve authentication method" in str(error):
            raise CtxlabError(NO_KEY) from None
        raise
