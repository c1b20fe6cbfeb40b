"""Put one question to many transcripts: from the cache where possible, else on every core."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import msgspec
from msgspec import Struct

from ctxlab.analysis.history.cache import FigureCache, digest
from ctxlab.analysis.history.figures import Scope
from ctxlab.core.models import Price
from ctxlab.core.prices import given_prices, use_prices
from ctxlab.core.trace import Trace
from ctxlab.transcripts import NotATranscript, SessionFile, load

if TYPE_CHECKING:
    from concurrent.futures import Executor

Result = TypeVar("Result")


class Part(NamedTuple):
    """The part of a transcript that a query is about."""

    file: SessionFile
    scope: Scope = Scope()


class Query(Struct, Generic[Result], frozen=True):
    """Something to work out for each session."""

    label: str  # for the progress bar
    answer: Callable[[Trace, Part], Result]  # runs in a worker
    result_type: Any
    cache_name: str = ""  # empty if the answer holds text, and so must not be cached
    bytes_per_worker: int = 2_000_000  # less work than this is not worth starting a process for


class Archive:
    """Some transcripts, and the means to read them. `problems` says why any could not be read."""

    def __init__(
        self, files: Sequence[SessionFile], executor: "Executor | None", progress: bool
    ) -> None:
        self.problems: dict[Path, str] = {}
        self._executor, self._progress = executor, progress
        self.cache = FigureCache()
        self.cache.check(files)  # before any is read, so that one which grows is read again later

    def ask(self, query: Query[Result], parts: Sequence[Part]) -> dict[Part, Result]:
        """The answer for each part. A file that fails, or holds no conversation, has none."""
        answers: dict[Part, bytes] = {}
        for part in parts if query.cache_name else ():
            if known := self.cache.get(part.file.path, *_cache_key(query, part.scope)):
                answers[part] = known
        if unknown := [part for part in parts if part not in answers]:
            answers |= self._work_out(query, unknown)
        decode = msgspec.msgpack.Decoder(query.result_type | None).decode
        decoded = ((part, decode(answers[part])) for part in parts if part in answers)
        return {part: answer for part, answer in decoded if answer is not None}

    def _work_out(self, query: Query[Result], parts: list[Part]) -> dict[Part, bytes]:
        from ctxlab.analysis.jobs import run_each  # a run from the cache need not load it

        answers = {}
        for done in run_each(
            partial(_answer, query, given_prices()),
            sorted(parts, key=lambda part: -part.file.size),  # so that no core waits at the end
            executor=self._executor,
            workers=1 + sum(part.file.size for part in parts) // query.bytes_per_worker,
            progress=query.label if self._progress else "",
            may_fork=True,
        ):
            path, scope = done.item.file.path, done.item.scope
            if done.value is None:
                self.problems[path] = done.error
                continue
            answers[done.item] = done.value
            if query.cache_name:
                self.cache.put(path, *_cache_key(query, scope), done.value)
        return answers


def _cache_key(query: Query[Result], scope: Scope) -> tuple[str, bytes]:
    """The answers for a whole session and for a part of it are kept side by side."""
    if scope == Scope():
        return query.cache_name, b""
    described = msgspec.msgpack.encode([scope.since, sorted(scope.copies)])
    return f"{query.cache_name} of a part", digest(described)


def _answer(query: Query[Result], prices: dict[str, Price], part: Part) -> bytes:
    """In a worker: read one transcript, answer the query, and keep nothing else of it."""
    use_prices(prices)
    try:
        return msgspec.msgpack.encode(query.answer(load(part.file.path), part))
    except NotATranscript:
        return msgspec.msgpack.encode(None)
