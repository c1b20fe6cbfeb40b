"""What all commands share.

A command is a function that is given the desk and the text after its name, and yields lines to
show. /help reads its docstring: the first line is the usage, the second the purpose, and the rest
is detail.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from ctxlab.analysis.sheet import Line, Table
from ctxlab.core.events import Added, Edited, Event
from ctxlab.core.rules import call_id
from ctxlab.kernel.desk import Desk
from ctxlab.present.labels import origin_label
from ctxlab.session import Session
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted
from ctxlab.text.privacy import public_tool

Parts = Iterator[Line | Table]
SPEAKERS = {"prompt": "The user:", "reply": "The agent:"}
MOST_LINES = 400  # of one quotation


class Command(NamedTuple):
    run: Callable[[Desk, str], Parts]
    words: Iterable[str] = ()  # what Tab offers after its name

    @property
    def usage(self) -> str:
        return self._help[0]

    @property
    def purpose(self) -> str:
        return self._help[1]

    @property
    def detail(self) -> str:
        return " ".join(self._help[2:]).strip()

    @property
    def _help(self) -> list[str]:
        return [line.strip() for line in (self.run.__doc__ or "").splitlines()]


def said(text: str) -> Line:
    return Line("text", text)


def note(text: str) -> Line:
    """Small print, which is shown last."""
    return Line("note", text)


def reloaded(session: Session, done: Edited) -> Iterator[Line]:
    """Why the gauge shows another size than the edit left, if it does."""
    if done.tokens_after != session.tokens:
        yield note(f"Then CLAUDE.md and memory were read again, for a total of {session.tokens:,}.")


def quoted(text: str) -> Iterator[Line]:
    """Text of the conversation. For a transcript it is shown only with --text."""
    lines = text.expandtabs(4).splitlines()
    yield from (Line("quote", line[:2_000]) for line in lines[:MOST_LINES] if line.strip())
    if lines[MOST_LINES:]:
        yield note(f"And {len(lines) - MOST_LINES:,} more lines.")


def narrated(
    events: Iterable[Event],
    hides_text: bool,
    kinds: tuple[str, ...] = (*SPEAKERS, "result", "injected"),
) -> Iterator[Line]:
    """What was said, and what the tools and the engine added."""
    added = [block for event in events if isinstance(event, Added) for block in event.blocks]
    asked = {call_id(block): block.text for block in added if block.kind == "call"}
    for block in (block for block in added if block.kind in kinds):
        size = counted(block.tokens, "token")
        if block.kind in SPEAKERS:
            yield Line("item", size, SPEAKERS[block.kind])
            yield from quoted(one_line(block.text, 300))
        else:
            tool = public_tool(block.tool) if hides_text else block.tool
            lead = f"{tool} result:" if tool else f"{origin_label(block.origin)}:"
            subject = block.path or one_line(asked.get(call_id(block), ""), 90)
            is_answer = block.kind == "result" and subject and not hides_text
            yield Line("item", f"{size}, for:" if is_answer else size, lead)
            yield from quoted(subject)
