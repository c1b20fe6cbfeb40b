"""Run one job on each of many files, on every core, with a progress bar.

Results come back as they finish, so a caller can add them up and let them go. A job that fails
on one file is reported for that file, and the others still run.
"""

import multiprocessing
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from dataclasses import dataclass
from itertools import islice
from typing import Generic, TypeVar

from ctxlab.core.errors import CtxlabError
from ctxlab.core.progress import REDRAW_SECONDS, still_working, tracked

Item = TypeVar("Item")
Value = TypeVar("Value")

MOST_WAITING = 256  # jobs handed over at once: enough for a cluster, and memory stays flat


@dataclass(frozen=True, repr=False)
class Finished(Generic[Item, Value]):
    """How the job went on one item."""

    item: Item
    value: Value | None  # None if the job failed
    error: str = ""  # why it failed, as a sentence


def run_each(
    job: Callable[[Item], Value],
    items: Sequence[Item],
    *,
    executor: Executor | None = None,
    workers: int | None = None,
    progress: str = "",
    may_fork: bool = False,
) -> Iterator[Finished[Item, Value]]:
    """Call `job(item)` for each item, and yield the results in the order that they finish.

    Args:
        job: Runs in another process, so it and its result must be picklable. With the default
            executor, a lambda or a function defined in a notebook is fine.
        items: Usually paths, or the files that `list_sessions` returns.
        executor: Any `concurrent.futures` executor. It is left open. By default, one process is
            started for each core, and stopped at the end.
        workers: The most processes to start by default. With 1, jobs run in this process.
        progress: The label of a progress bar, shown in a terminal or a notebook. Empty for none.
        may_fork: Whether `job` is safe to run in a copy of this process, which starts sooner than
            a new one. A job that calls the user's code may not be.
    """
    if executor is not None:
        results = _on_executor(job, items, executor)
    elif workers == 1 or len(items) <= 1:
        results = (Finished(item, *_attempt(job, item)) for item in items)
    else:
        results = _on_every_core(job, items, min(len(items), workers or len(items)), may_fork)
    return tracked(results, progress, len(items))


def _attempt(job: Callable[[Item], Value], item: Item) -> tuple[Value | None, str]:
    try:
        return job(item), ""
    except CtxlabError as error:
        return None, str(error)
    except Exception as error:
        return None, f"{type(error).__name__}: {error}"


def _on_every_core(
    job: Callable[[Item], Value], items: Sequence[Item], workers: int, may_fork: bool
) -> Iterator[Finished[Item, Value]]:
    # Unlike the standard pool, loky's works from a notebook, and from a script that has no
    # `if __name__ == "__main__"`, on every system. It also respects a container's CPU limit.
    import loky

    # Forking is safe only on Linux, and with no other thread. A notebook's kernel has several.
    forks = may_fork and sys.platform == "linux" and threading.active_count() == 1
    context = multiprocessing.get_context("fork") if forks else None
    pool = loky.ProcessPoolExecutor(min(workers, loky.cpu_count()), context=context)
    finished = False
    try:
        yield from _on_executor(job, items, pool)
        finished = True
    finally:
        pool.shutdown(kill_workers=not finished)


def _on_executor(
    job: Callable[[Item], Value], items: Sequence[Item], executor: Executor
) -> Iterator[Finished[Item, Value]]:
    unsent = iter(items)
    waiting: dict[Future[tuple[Value | None, str]], Item] = {}
    try:
        while True:
            for item in islice(unsent, MOST_WAITING - len(waiting)):
                waiting[executor.submit(_attempt, job, item)] = item
            if not waiting:
                return
            still_working()
            for future in wait(waiting, REDRAW_SECONDS, FIRST_COMPLETED).done:
                yield Finished(waiting.pop(future), *future.result())
    except BrokenExecutor as error:
        raise CtxlabError("A worker process ended early, perhaps for lack of memory.") from error
