"""Runs one slash command, and shows its report."""

import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from ctxlab.analysis.sheet import Line, Table
from ctxlab.core.errors import CtxlabError
from ctxlab.kernel.arguments import Misused
from ctxlab.kernel.commands import COMMANDS
from ctxlab.kernel.desk import Desk
from ctxlab.kernel.gauge import news, report
from ctxlab.kernel.syntax import TAKE_TEXT

WITH_TEXT_FIRST = re.compile(r"^--text(?:\s|$)")  # at the end of a /say, it is part of the text
WITH_TEXT = re.compile(rf"{WITH_TEXT_FIRST.pattern}|\s--text$")
COMMENT = re.compile(r"(?:^|\s)#.*")


def execute(desk: Desk, line: str, show: Callable[[object], object]) -> None:
    name, text, with_text = _parsed(line)
    session, desk.widget = desk.session, None
    known = len(session.trace.events)
    parts: list[Line | Table] = []
    try:
        with _interrupt_held(desk):
            parts += COMMANDS[name].run(desk, text)
    except Misused as error:
        raise CtxlabError(f"{error}; the usage is {COMMANDS[name].usage}.") from None
    except BaseException:
        if len(session.trace.events) > known:  # what was done, and spent, until then
            show(report(session, _with_news(desk, parts, known), with_text))
        raise
    if desk.session is not session:  # the events that it came with are no news
        known = len(desk.session.trace.events)
    show(report(desk.session, _with_news(desk, parts, known), with_text))
    if desk.widget is not None:
        show(desk.widget)


def _parsed(line: str) -> tuple[str, str, bool]:
    """A known command's name, what follows it, and whether that asks for private text."""
    name, *rest = line.split(maxsplit=1) or ["/"]
    name, text = "/help" if name == "/" else name.lower(), "".join(rest).strip()
    if name not in COMMANDS:
        near = get_close_matches(name[:40], COMMANDS, n=1)
        hint = f"did you mean {near[0]}?" if near else "/help lists them."
        raise CtxlabError(f"There is no command {ascii(name[:40])[1:-1]}; {hint}")
    if name[1:] not in (*TAKE_TEXT, "memory", "load", "save"):
        text = COMMENT.sub("", text).strip()
    text, with_text = (WITH_TEXT_FIRST if name == "/say" else WITH_TEXT).subn("", text)
    if text and " " not in COMMANDS[name].usage:
        raise CtxlabError(f"{name} takes nothing after its name.")
    return name, text.strip(), bool(with_text)


def _with_news(desk: Desk, parts: list[Line | Table], known: int) -> list[Line | Table]:
    """The command's lines, what the engine did meanwhile, and last the small print."""
    parts = [*parts, *news(desk.session.trace.events[known:])]
    if live := desk.live.get(desk.session):
        parts.append(Line("note", f"{live.name}: {live.budget}"))
    return sorted(parts, key=lambda part: isinstance(part, Line) and part.style == "note")


@contextmanager
def _interrupt_held(desk: Desk) -> Iterator[None]:
    """An interrupt waits for the end of the call under way. A second one does not wait."""
    desk.interrupted = False
    # A live call may be slow, and only the main thread gets signals.
    if desk.session in desk.live or threading.current_thread() is not threading.main_thread():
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
