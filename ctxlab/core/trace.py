"""The trace: a finished log, from a scenario, a live session, a replay or a transcript."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import dropwhile
from pathlib import Path
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ctxlab.core import saved
from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Called, Compacted, Configured, Delegated, Event, blocks_of
from ctxlab.core.frozen import Json
from ctxlab.core.limits import Limits
from ctxlab.core.usage import Usage
from ctxlab.core.view import View

PRIVATE = ("title", "path", "project", "facts", "skipped")
TORN = "the last change was not written in full"  # why a saved file's end is skipped


class Fact(Struct, frozen=True):
    """Something worth remembering. Only analysis sees it; stages and summarisers never do."""

    name: str
    text: str  # as it was first said
    kind: str = ""  # "rule", "decision", "amount", "ticket", "plan", ...
    keys: tuple[str, ...] = ()  # a rewording still holds the fact if it has all of these

    def __repr__(self) -> str:
        return f"<Fact {self.name!r}>"  # its text may be a transcript's


def as_facts(given: Iterable[Fact | str] | Fact | str, label: str) -> list[Fact]:
    """A bare sentence becomes a fact named by `label` and its number."""
    listed = [given] if isinstance(given, (str, Fact)) else list(given)
    if not all(isinstance(fact, (str, Fact)) for fact in listed):
        raise CtxlabError("Each fact must be a sentence or a ctxlab.Fact.")
    return [f if isinstance(f, Fact) else Fact(f"{label} {n}", f) for n, f in enumerate(listed, 1)]


class Skipped(Struct, frozen=True):
    """A record that could not be read."""

    line: int
    reason: str
    file: str = ""  # if it is not the transcript itself, but a sub-agent's


class About(Struct, frozen=True, omit_defaults=True):
    """What a trace is, apart from what happened in it."""

    source: Literal["scenario", "session", "replay", "transcript"] = "session"
    title: str = ""
    path: str = ""
    project: str = ""  # the folder in which it ran
    client: str = ""  # what wrote the transcript, such as "Claude Code 2.1.358"
    private: bool = False  # its text, paths and title stay out of saved output unless asked for
    window_inferred: bool = False
    # What this trace cannot know, in sentences that are safe to share.
    caveats: tuple[str, ...] = ()
    facts: tuple[Fact, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    attached: str = ""  # JSON that is saved beside the log, such as the kernel's files

    def __repr__(self) -> str:
        # A repr ends up in saved notebooks, and a transcript's title is often its first prompt.
        hidden = ("attached", *(PRIVATE if self.private else ()))
        fields = [name for name in self.__struct_fields__ if name not in hidden]
        return f"About({', '.join(f'{name}={getattr(self, name)!r}' for name in fields)})"


@dataclass(frozen=True, slots=True, repr=False)
class Call:
    """One request and its response."""

    trace: "Trace" = field(compare=False)
    step: int  # its index in `trace.events`
    event: Called

    @property
    def id(self) -> str:
        return self.event.id

    @property
    def usage(self) -> Usage:
        return self.event.usage

    @property
    def context_tokens(self) -> int:
        return self.event.context_tokens

    @property
    def cost(self) -> float | None:
        return self.event.cost

    @property
    def messages(self) -> list[Json]:
        """The Messages array that this call was sent."""
        return self.trace._move_to(self.step).messages()

    @property
    def blocks(self) -> list[Block]:
        """Everything that this call was sent: tools, system prompt and messages."""
        view = self.trace._move_to(self.step)
        return [*view.setup.head, *view.blocks]

    def __repr__(self) -> str:
        how = "recorded" if self.event.recorded else "estimated"
        return f"<Call at step {self.step}: {self.context_tokens:,} tokens, {how}>"


class Trace:
    """A step is an index into `events`; the state at a step is the state after that event."""

    def __init__(self, events: Iterable[Event], about: About | None = None) -> None:
        self.events = tuple(events)
        self.about = about or About()
        self._view, self._applied = View(), 0

    @cached_property
    def calls(self) -> list[Call]:
        """The agent's own calls, in order: not a summariser's, and not a sub-agent's."""
        return [
            Call(self, step, event)
            for step, event in enumerate(self.events)
            if isinstance(event, Called) and event.purpose == "turn"
        ]

    @cached_property
    def compactions(self) -> list[Compacted]:
        return [event for event in self.events if isinstance(event, Compacted)]

    @cached_property
    def subagents(self) -> list["Trace"]:
        source, private = self.about.source, self.about.private
        return [
            Trace(event.events, About(source, event.name, private=private))
            for event in self.events
            if isinstance(event, Delegated)
        ]

    @cached_property
    def blocks(self) -> dict[int, Block]:
        """Every block that was ever in the context, by id, in order of arrival."""
        return {block.id: block for event in self.events for block in blocks_of(event)}

    @cached_property
    def setup(self) -> Configured:
        """The latest settings."""
        found = (event for event in reversed(self.events) if isinstance(event, Configured))
        return next(found, View().setup)

    @cached_property
    def is_continued(self) -> bool:
        """Whether it is a transcript that went on in ctxlab. Only a Session writes settings."""
        own = dropwhile(lambda e: not (isinstance(e, Configured) and e.settings), self.events)
        went_on = any(not isinstance(event, Configured) for event in own)
        return went_on and self.about.source == "transcript"

    @property
    def limits(self) -> Limits:
        return self.setup.limits

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.about.facts

    @property
    def skipped(self) -> list[Skipped]:
        return list(self.about.skipped)

    def walk(self) -> Iterator[tuple[int, Event, View]]:
        """Each step, its event, and the view after it.

        For speed there is one view, which moves on with the loop. Keep a `view.copy()`.
        """
        view = View()
        for step, event in enumerate(self.events):
            view.apply(event)
            yield step, event, view

    def view_at(self, step: int) -> View:
        """The context after `step`. As in a list, -1 is the last step."""
        if step < -len(self.events):
            raise CtxlabError(f"There is no step {step}; the trace has {len(self.events):,}.")
        return self._move_to(step if step >= 0 else step + len(self.events)).copy()

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Write the trace, text and all, to a file that `ctxlab.load` opens.

        Args:
            path: A new file, or one that holds an earlier state of this same log.
            overwrite: Replace the file whatever it holds.
        """
        saved.save(path, self.about, self.events, overwrite)

    def _move_to(self, step: int) -> View:
        """Bring the trace's own view to `step`. Going forward applies only the events between."""
        if step + 1 < self._applied:
            self._view, self._applied = View(), 0
        for event in self.events[self._applied : step + 1]:
            self._view.apply(event)
            self._applied += 1
        return self._view

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Trace) and (self.events, self.about) == (other.events, other.about)

    def __hash__(self) -> int:
        return hash((len(self.events), self.about))

    def __repr__(self) -> str:
        peak = max((call.context_tokens for call in self.calls), default=0)
        calls, compactions = len(self.calls), len(self.compactions)
        return (
            f"<Trace of a {self.about.source}: {calls:,} call{'s' * (calls != 1)}, "
            f"{compactions} compaction{'s' * (compactions != 1)}, "
            f"peak {peak:,} of {self.limits.window:,} tokens>"
        )


def read_trace(path: str | Path, content: bytes | None = None) -> Trace:
    """The trace in a file that ctxlab saved. Give `content` if the file is already read."""
    about, events, torn_line = saved.read(path, About, content)
    if torn_line:
        torn = Skipped(torn_line, TORN)
        about = replace(about, skipped=(*about.skipped, torn))
    return Trace(events, about)
