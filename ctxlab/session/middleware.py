"""SDK middleware that puts a session in front of a loop which keeps its own list of messages.

The loop goes on sending its whole history. The session appends what is new in it, and the API
is sent the session's request instead.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from typing import Any

import anthropic
import httpx2
from anthropic.lib.streaming import BetaMessageStream
from anthropic.types.beta import BetaRawMessageStreamEvent

from ctxlab.core.aside import is_aside
from ctxlab.core.errors import CtxlabError
from ctxlab.session.commands import Session
from ctxlab.session.mirror import Mirror


def wrap(client: Any, session: Session) -> Any:
    if not hasattr(client, "with_middleware"):
        raise CtxlabError(
            "wrap takes a client of the anthropic SDK, such as anthropic.Anthropic()."
        )
    return client.with_middleware(SessionMiddleware(session, client))


class SessionMiddleware(anthropic.Middleware):
    """The SDK asks for one method for each kind of client."""

    def __init__(self, session: Session, client: Any) -> None:
        self.mirror, self.client = Mirror(session), client

    def handle(self, request: anthropic.APIRequest, call_next: Any) -> Any:
        if not _is_turn(request):
            return call_next(request)
        while True:
            response = call_next(self._managed(request))
            http = response.http_response
            if not (http.is_success and request.stream):
                http.read()
            if not self._is_retried(http, request.stream):
                return response

    async def handle_async(self, request: anthropic.APIRequest, call_next: Any) -> Any:
        if not _is_turn(request):
            return await call_next(request)
        while True:
            response = await call_next(await asyncio.to_thread(self._managed, request))
            http = response.http_response
            if not (http.is_success and request.stream):
                await http.aread()
            if not await asyncio.to_thread(self._is_retried, http, request.stream):
                return response

    def _managed(self, request: anthropic.APIRequest) -> anthropic.APIRequest:
        body: Any = request.json
        self.mirror.follow(body)
        return request.copy(body=body | self.mirror.request())

    def _is_retried(self, http: httpx2.Response, streamed: bool) -> bool:
        """Record a reply, or recover from a refusal. Any other error is the SDK's to handle."""
        if not http.is_success:
            return self.mirror.session.recover(_error_of(http))
        if streamed:
            http.stream = _Tapped(http.stream, lambda data: self._record_stream(http, data))
        else:
            self.mirror.record(http.json())
        return False

    def _record_stream(self, http: httpx2.Response, data: bytes) -> None:
        """Read a copy of the stream with the SDK's own reader. A broken one records nothing."""
        with suppress(anthropic.APIError, httpx2.DecodingError, ValueError):
            copy = httpx2.Response(200, headers=http.headers, content=data, request=http.request)
            event_type: Any = BetaRawMessageStreamEvent
            events = anthropic.Stream(cast_to=event_type, response=copy, client=self.client)
            stream: BetaMessageStream[None] = BetaMessageStream(events, anthropic.NOT_GIVEN)
            if {"message_start", "message_stop"} <= {event.type for event in stream}:
                self.mirror.record(stream.get_final_message())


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


def _is_turn(request: anthropic.APIRequest) -> bool:
    return request.path == "/v1/messages" and not is_aside.get()


def _error_of(http: httpx2.Response) -> Exception:
    """Middleware is given the response, before the SDK has made an error of it."""
    text = http.text
    with suppress(ValueError):  # a proxy's error page is not JSON
        text = str(http.json())
    return anthropic.APIStatusError(text, response=http, body=None)
