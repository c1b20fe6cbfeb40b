"""SDK middleware that puts a session in front of a loop which keeps its own list of messages.

The loop goes on sending its whole history. For each of its calls, a `Manager` supplies the
request that is really sent, and is told what came of it.
"""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, Protocol

import anthropic
import httpx2
from anthropic.lib.streaming import BetaMessageStream
from anthropic.types.beta import BetaRawMessageStreamEvent

from ctxlab.api.bridge import Bridge
from ctxlab.api.client import Caller
from ctxlab.core.aside import is_aside
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json
from ctxlab.core.protocols import Model

# These are the session's to set, or hold for one call only.
NOT_CARRIED = (
    *("model", "messages", "system", "tools", "max_tokens"),
    *("stream", "stop_sequences", "resumption", "fallback_credit_token", "diagnostics"),
)


class Manager(Protocol):
    """What the middleware needs of a session. session/mirror.py supplies it."""

    def is_side_call(self, body: Json) -> bool:
        """Whether a call has nothing to do with the conversation, and so goes out untouched."""

    def manage(self, body: Json, call: Model, options: Json) -> Json:
        """The body to send instead. A summariser may use `call`, with the loop's `options`."""

    def record(self, response: Any) -> None: ...

    def recover(self, error: BaseException) -> bool: ...


def wrap(client: Any, manager: Manager) -> Any:
    if not hasattr(client, "with_middleware"):
        raise CtxlabError(
            "wrap takes a client of the anthropic SDK, such as anthropic.Anthropic()."
        )
    return client.with_middleware(SessionMiddleware(manager, client))


class SessionMiddleware(anthropic.Middleware):
    """The SDK asks for one method for each kind of client."""

    def __init__(self, manager: Manager, client: Any) -> None:
        self.manager, self.client = manager, client

    def handle(self, request: anthropic.APIRequest, call_next: Any) -> Any:
        if not self._is_turn(request):
            return call_next(request)
        while True:
            response = call_next(self._managed(request))
            http = response.http_response
            if not (http.is_success and request.stream):
                http.read()
            if not self._is_retried(http, request.stream):
                return response

    async def handle_async(self, request: anthropic.APIRequest, call_next: Any) -> Any:
        if not self._is_turn(request):
            return await call_next(request)
        bridge = Bridge()
        while True:
            response = await call_next(
                await bridge.in_thread(partial(self._managed, request, bridge))
            )
            http = response.http_response
            if not (http.is_success and request.stream):
                await http.aread()
            if not await bridge.in_thread(partial(self._is_retried, http, request.stream)):
                return response

    def _is_turn(self, request: anthropic.APIRequest) -> bool:
        body: Any = request.json
        is_message = request.path == "/v1/messages" and not is_aside.get()
        return is_message and not self.manager.is_side_call(body)

    def _managed(
        self, request: anthropic.APIRequest, bridge: Bridge | None = None
    ) -> anthropic.APIRequest:
        body: Any = request.json
        call = Caller(self.client, bridge=bridge)
        return request.copy(body=self.manager.manage(body, call, _options_of(request)))

    def _is_retried(self, http: httpx2.Response, streamed: bool) -> bool:
        """Record a reply, or recover from a refusal. Any other error is the SDK's to handle."""
        if not http.is_success:
            return self.manager.recover(_error_of(http))
        if streamed:
            http.stream = _Tapped(http.stream, lambda data: self._record_stream(http, data))
        else:
            self.manager.record(http.json())
        return False

    def _record_stream(self, http: httpx2.Response, data: bytes) -> None:
        """Read a copy of the stream with the SDK's own reader. A broken one records nothing."""
        with suppress(anthropic.APIError, httpx2.DecodingError, ValueError):
            copy = httpx2.Response(200, headers=http.headers, content=data, request=http.request)
            event_type: Any = BetaRawMessageStreamEvent
            events = anthropic.Stream(cast_to=event_type, response=copy, client=self.client)
            stream: BetaMessageStream[None] = BetaMessageStream(events, anthropic.NOT_GIVEN)
            if {"message_start", "message_stop"} <= {event.type for event in stream}:
                self.manager.record(stream.get_final_message())


class _Tapped(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """Passes a response's bytes on as they come, and hands over a copy when it is closed."""

    def __init__(self, source: Any, on_close: Callable[[bytes], None]) -> None:
        self.source, self.on_close = source, on_close
        self.chunks: list[bytes] = []

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self.source:
            self.chunks.append(chunk)
            yield chunk

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self.source:
            self.chunks.append(chunk)
            yield chunk

    def close(self) -> None:
        self.source.close()
        self.on_close(b"".join(self.chunks))

    async def aclose(self) -> None:
        await self.source.aclose()
        self.on_close(b"".join(self.chunks))


def _options_of(request: anthropic.APIRequest) -> Json:
    """The loop's options, as keywords for another call that has the same tools."""
    body: Any = request.json
    extra: Any = request.options.extra_json or {}
    options = {name: value for name, value in {**body, **extra}.items() if name not in NOT_CARRIED}
    headers = {  # a summariser may have another client, which must not be sent this one's key
        name.lower(): value
        for name, value in request.headers.items()
        if name.lower() in ("anthropic-beta", "anthropic-workspace-id", "anthropic-user-profile-id")
        and isinstance(value, str)
    }
    read_here = ("thinking", "cache_control", "tool_choice", "output_config")
    keywords = {name: options.pop(name) for name in read_here if name in options}
    return {**keywords, "extra_body": options, "extra_headers": headers}


def _error_of(http: httpx2.Response) -> Exception:
    """Middleware is given the response, before the SDK has made an error of it."""
    text = http.text
    with suppress(ValueError):  # a proxy's error page is not JSON
        text = str(http.json())
    return anthropic.APIStatusError(text, response=http, body=None)
