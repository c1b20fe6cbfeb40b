"""Marks the calls that ctxlab itself causes, such as a summariser's.

They may go through a client from `Session.wrap`, which must not take them for its caller's turns.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

is_aside = ContextVar("is_aside", default=False)


@contextmanager
def aside() -> Iterator[None]:
    token = is_aside.set(True)
    try:
        yield
    finally:
        is_aside.reset(token)
