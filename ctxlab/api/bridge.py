"""Lets a session, which is synchronous, work with an async client.

The session runs in a thread of its own. Each API call is handed back to the event loop, and the
thread waits for it. So the turn loop is written once, and the event loop is never blocked.
"""

import asyncio
import contextvars
import threading
from collections.abc import Awaitable, Callable
from concurrent import futures
from contextlib import suppress
from typing import Any, TypeVar

from ctxlab.core.errors import CtxlabError

Result = TypeVar("Result")


class Bridge:
    """Make one inside the event loop that owns the client."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._loops_thread = threading.get_ident()
        self._pending: futures.Future[Any] | None = None
        self._cancelled = False

    async def in_thread(self, work: Callable[[], Result]) -> Result:
        """Run `work`, which may `wait`. If this is cancelled, so is what it waits for."""
        # Not the loop's shared pool: it is small, and the client needs it to look up hosts.
        pool = futures.ThreadPoolExecutor(1)
        running = self._loop.run_in_executor(pool, contextvars.copy_context().run, work)
        pool.shutdown(wait=False)
        try:
            return await asyncio.shield(running)
        except asyncio.CancelledError:
            self._cancelled = not (self._pending and self._pending.cancel())
            with suppress(BaseException):  # the session must be at rest before anyone goes on
                await running
            self._cancelled = False
            raise

    def wait(self, start: Callable[[], Awaitable[Result]]) -> Result:
        """From the session's thread: await `start()` in the event loop, and return its result."""

        async def run() -> Result:
            return await start()

        if self._loop.is_closed() or not self._loop.is_running():
            raise CtxlabError("The event loop of the async client has ended.")
        if threading.get_ident() == self._loops_thread:
            raise CtxlabError("With an async client, use await asyncio.to_thread(session.compact).")
        pending = asyncio.run_coroutine_threadsafe(run(), self._loop)
        self._pending = pending
        if self._cancelled:
            self._cancelled = False
            pending.cancel()
        try:
            return pending.result()
        except futures.CancelledError:
            raise asyncio.CancelledError from None  # no `except Exception` may swallow it
