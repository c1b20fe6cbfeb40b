"""Runs one slash command, and shows what it says, what the engine did meanwhile, and the gauge."""

import logging
import os
import re
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path

from ctxlab.analysis.sheet import Line, Table
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Blocked, Event, Failed
from ctxlab.core.frozen import well_formed
from ctxlab.kernel.arguments import Misused, without_comment
from ctxlab.kernel.commands import COMMANDS
from ctxlab.kernel.commands.base import note
from ctxlab.kernel.desk import Desk
from ctxlab.kernel.output import news, output_of
from ctxlab.kernel.syntax import TAKE_TEXT

INSTEAD = {"/cost": "/lab, which has the cost", "/summary": "/show summary"}
TYPED = re.compile(r"/*\s*(?P<name>[\w-]*)(?P<mark>[:?]?)(?P<text>.*)", re.DOTALL)
WITH_TEXT_FIRST = re.compile(r"^--text(?:\s|$)")  # at the end of a /say, it is part of the text
WITH_TEXT = re.compile(rf"{WITH_TEXT_FIRST.pattern}|\s--text$")


def execute(desk: Desk, line: str, show: Callable[[object], object]) -> None:
    """Run the command in `line`. Whatever goes wrong is raised as a CtxlabError."""
    name, text, desk.with_text = _parsed(well_formed(line))
    bench, desk.widget, desk.is_narrated = desk.bench, None, False
    start = bench.steps
    parts: list[Line | Table] = []
    try:
        with _interrupt_held(desk), _no_log_on_stderr():
            parts += COMMANDS[name].run(desk, text)
    except Misused as error:
        raise CtxlabError(f"{error}; the usage is {COMMANDS[name].usage}.") from None
    except BaseException as error:
        events = bench.since(start)
        if untold := [event for event in events if not _is_told_by(error, event)]:
            # What was done, and spent, until then.
            show(output_of(desk, [*parts, *news(untold, desk.hides_text, name)]))
        if isinstance(error, CtxlabError):
            raise CtxlabError(_without_quotations(desk, str(error), events)) from error
        if isinstance(error, Exception) and not os.environ.get("CTXLAB_DEBUG"):
            raise CtxlabError(_describe_fault(desk, name, error)) from error
        raise
    events = bench.since(start) if desk.bench is bench and not desk.is_narrated else []
    if desk.bench is not bench and bench.is_watched and not desk.bench.is_watched:
        parts.append(
            note("The open Lab stays with the session that you left. /lab shows this one.")
        )
    # A widget has figures of its own, at whatever step it shows, so it gets no gauge.
    show(desk.widget or output_of(desk, [*parts, *news(events, desk.hides_text, name)]))


def _parsed(line: str) -> tuple[str, str, bool]:
    """A known command's name, what follows it, and whether that asks for private text."""
    typed = TYPED.match(line.strip())
    assert typed is not None  # every part of the pattern may be empty
    name, text = f"/{typed['name'].lower() or 'help'}", typed["text"].strip()
    if name not in COMMANDS:
        near = get_close_matches(name[:40], [*COMMANDS, *INSTEAD], n=1)
        hint = f"did you mean {INSTEAD.get(near[0], near[0])}?" if near else "/help lists them."
        raise CtxlabError(f"There is no command {ascii(name[:40])[1:-1]}; {hint}")
    if (typed["mark"] == "?" and not text) or text in ("--help", "-h"):  # "?" is IPython's way
        return "/help", name, False
    is_free_text = name[1:] in TAKE_TEXT or (name == "/memory" and text.lower().startswith("add"))
    if not is_free_text or (name == "/compact" and text.startswith("# ")):
        text = without_comment(text)
    text, with_text = (WITH_TEXT_FIRST if name == "/say" else WITH_TEXT).subn("", text)
    if text and " " not in COMMANDS[name].usage:
        raise CtxlabError(f"{name} takes nothing after its name.")
    return name, text.strip(), bool(with_text)


def _is_told_by(error: BaseException, event: Event) -> bool:
    return isinstance(event, (Failed, Blocked)) and event.rule.rstrip(".") in str(error)


def _without_quotations(desk: Desk, message: str, events: list[Event]) -> str:
    """A failed summariser's own words may quote the conversation, and a notebook saves errors."""
    if desk.hides_text:
        last = desk.session.conversation.history.last_failure
        for event in (*events, last):
            if isinstance(event, Failed) and event.detail:
                message = message.replace(event.detail, "--text shows its words")
    return message


def _describe_fault(desk: Desk, name: str, error: Exception) -> str:
    """One sentence for an error in a stage of the user's, or in ctxlab itself."""
    place = traceback.extract_tb(error.__traceback__)[-1]
    words = "" if desk.hides_text or not str(error) else f" ({error})"
    return (
        f"{name} was stopped by {type(error).__name__}{words} in {place.name}, at line "
        f"{place.lineno} of {Path(place.filename).name}. %env CTXLAB_DEBUG=1 turns tracebacks on."
    )


@contextmanager
def _no_log_on_stderr() -> Iterator[None]:
    """With no handler, `logging` would print each failure that the command shows anyway."""
    logger, handler = logging.getLogger("ctxlab"), logging.NullHandler()
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def _interrupt_held(desk: Desk) -> Iterator[None]:
    """An interrupt waits for the end of the call under way. A second one does not wait."""
    desk.interrupted = False
    # A live call may be slow, and only the main thread gets signals.
    if desk.bench.live or threading.current_thread() is not threading.main_thread():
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
