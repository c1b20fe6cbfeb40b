"""A progress bar for long loops, in a terminal or a notebook.

    for event in tracked(trace.events, "Replaying"):

Nothing is drawn for quick work, and nothing is left behind. Of loops inside one another, the
outermost gives the bar its label, and the inner ones move it along between that loop's items.
"""

import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from typing import TypeVar

Item = TypeVar("Item")
Draw = Callable[[str, float], None]  # takes a label, and the share of the work that is done

QUIET_SECONDS = 0.7  # work that ends sooner gets no bar
REDRAW_SECONDS = 0.1


class _Loop:
    def __init__(self, label: str, total: int) -> None:
        self.label, self.total, self.done = label, max(1, total), 0


class _Work(threading.local):
    """The loops that one thread is in, and their bar."""

    def __init__(self) -> None:
        self.loops: list[_Loop] = []
        self.due = self.ended = 0.0  # when to draw next; when the last outermost loop ended
        self.painter: Draw | None = None  # set by `drawn_by`
        self.draw: Draw | None = None  # while a bar is up
        self.bar = ExitStack()

    def redraw(self) -> None:
        self.due = time.monotonic() + REDRAW_SECONDS
        if not self.loops or not self.loops[0].label or _is_worker():
            return
        share = 0.0
        for loop in reversed(self.loops):
            share = min(1, (loop.done + share) / loop.total)
        self.draw = self.draw or self.painter or self.bar.enter_context(_new_bar())
        self.draw(self.loops[0].label, share)


_work = _Work()


def tracked(
    items: Iterable[Item], label: str, total: int = 0, size: Callable[[Item], int] | None = None
) -> Iterator[Item]:
    """Pass the items on, and show how far the loop over them has come.

    Args:
        items: What to loop over.
        label: Says what the loop does, and quotes nothing. With "", no bar is drawn.
        total: How many items there are, if they have no length.
        size: How much of `total` an item makes, if not 1.
    """
    with working(label, len(items) if isinstance(items, Sized) else total) as loop:
        for item in items:
            still_working()
            yield item
            loop.done += size(item) if size else 1


@contextmanager
def working(label: str, total: int = 1) -> Iterator[_Loop]:
    """One bar for all the loops in this block."""
    work, loop = _work, _Loop(label, total)
    loops = work.loops
    # A loop that starts as another ends is more of the same wait.
    if not loops and time.monotonic() - work.ended > REDRAW_SECONDS:
        work.due = time.monotonic() + QUIET_SECONDS
    loops.append(loop)
    try:
        yield loop
    finally:
        if loop in loops:  # an error may have left inner loops unfinished
            del loops[loops.index(loop) :]
        if not work.loops:
            work.bar.close()
            work.draw, work.ended = None, time.monotonic()


def still_working() -> None:
    """Draw the bar if that is due. Call it during a long wait for one item."""
    if time.monotonic() > _work.due:
        _work.redraw()


@contextmanager
def drawn_by(painter: Draw) -> Iterator[None]:
    """Have `painter` show this thread's progress, as a widget does inside itself."""
    before, _work.painter = _work.painter, painter
    try:
        yield
    finally:
        _work.painter = before


def _is_worker() -> bool:
    """A worker process shares its parent's terminal, and the parent draws the bar."""
    import multiprocessing

    return multiprocessing.parent_process() is not None


def _new_bar() -> AbstractContextManager[Draw]:
    if threading.current_thread() is threading.main_thread():
        if _is_running_a_cell():
            return _notebook_bar()
        if sys.stderr and sys.stderr.isatty():
            return _terminal_bar()
    return nullcontext(lambda label, share: None)


def _is_running_a_cell() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    kernel = getattr(shell, "kernel", None)
    return kernel is not None and kernel.get_parent().get("msg_type") == "execute_request"


@contextmanager
def _notebook_bar() -> Iterator[Draw]:
    from html import escape

    from IPython.display import DisplayHandle

    handle = DisplayHandle()
    handle.display({}, raw=True)  # empty at first and at last, so a saved notebook shows nothing
    try:
        yield lambda label, share: handle.update(
            {"text/html": f'<progress value="{share:.3f}"></progress> {escape(label)}'}, raw=True
        )
    finally:
        handle.update({}, raw=True)


@contextmanager
def _terminal_bar() -> Iterator[Draw]:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    # With no `auto_refresh` the bar needs no thread, and so workers can still be forked.
    with Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True
    ) as bar:
        task = bar.add_task("", total=1, visible=False)
        yield lambda label, share: bar.update(
            task, description=label, completed=share, visible=True, refresh=True
        )
