"""Runs one slash command, and shows its report."""

import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from ctxlab.analysis.sheet import Line
from ctxlab.core.errors import CtxlabError
from ctxlab.kernel.arguments import Misused
from ctxlab.kernel.commands import COMMANDS
from ctxlab.kernel.commands.base import Command
from ctxlab.kernel.desk import Desk
from ctxlab.kernel.gauge import news, report
from ctxlab.kernel.syntax import TAKE_TEXT

WITH_TEXT = re.compile(r"^--text(?:\s+|$)|\s--text$")
COMMENT = re.compile(r"(?:^|\s)#\s.*")


def execute(desk: Desk, line: str, show: Callable[[object], object]) -> None:
    name, *rest = line.split(maxsplit=1) or ["/"]
    name = "/help" if name == "/" else name.lower()
    command, text, with_text = _command(name), "".join(rest).strip(), 0
    if name[1:] not in (*TAKE_TEXT, "memory", "load", "save"):
        text = COMMENT.sub("", text).strip()
    if name != "/say":
        text, with_text = WITH_TEXT.subn("", text)
    if text and " " not in command.usage:
        raise CtxlabError(f"{name} takes nothing after its name.")

    with _interrupt_held(desk):
        session, desk.widget = desk.session, None
        known = len(session.trace.events)
        try:
            parts = list(command.run(desk, text.strip()))
        except Misused as error:
            raise CtxlabError(f"{error}; the usage is {command.usage}.") from None
        if desk.session is not session:  # the events that it came with are no news
            known = 0 if name == "/run" else len(desk.session.trace.events)
        happened = news(desk.session.trace.events[known:])
        notes = [part for part in parts if isinstance(part, Line) and part.style == "note"]
        parts = [*(part for part in parts if part not in notes), *happened, *notes]
        show(report(desk.session, parts, bool(with_text)))
        if desk.widget is not None:
            show(desk.widget)


def _command(name: str) -> Command:
    if name in COMMANDS:
        return COMMANDS[name]
    near = get_close_matches(name[:40], COMMANDS, n=1)
    hint = f"did you mean {near[0]}?" if near else "/help lists them."
    raise CtxlabError(f"There is no command {ascii(name[:40])[1:-1]}; {hint}")


@contextmanager
def _interrupt_held(desk: Desk) -> Iterator[None]:
    """An interrupt waits for the end of the call under way. A second one does not wait."""
    desk.interrupted = False
    if threading.current_thread() is not threading.main_thread():  # which alone gets signals
        yield
        return

    def hold(*_: object) -> None:
        if desk.interrupted:
            raise KeyboardInterrupt
        desk.interrupted = True

    usual = signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if desk.interrupted:
        raise KeyboardInterrupt
