"""The record: a conversation sorted by who said each thing, which is all that gets quoted."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Voice = Literal[
    "user",
    "agent",  # a reply
    "call",  # a call's arguments, or thinking: it shows what the agent cares about
    "wrote",  # text that the agent put into a file
    "file",  # text that a tool read from a file
    "tool",  # any other output, or a skill's text
    "brief",  # a plan or a ticket: requirements that the user did not type
    "earlier",  # a line of a summary that a model wrote
]

# The nine sections, in the order of Claude Code's summaries.
INTENT, CONCEPTS, FILES, ERRORS, SOLVING, MESSAGES, PENDING, CURRENT, NEXT = range(9)


class Entry(NamedTuple):
    voice: Voice
    text: str
    turn: int  # which of the user's messages it is, or follows
    source: str = ""  # a path, a call, or the occasion of the user's words
    section: int | None = None  # where an earlier summary had it


@dataclass
class Failure:
    call: str
    line: str  # the output's most telling line
    turn: int
    sequel: str = ""  # what became of it, if that is known


@dataclass
class Record:
    entries: list[Entry] = field(default_factory=list)
    turn: int = 0
    state: Literal["in progress", "answered", "interrupted"] = "in progress"  # of the last turn
    changed: dict[str, None] = field(default_factory=dict)  # paths, the latest last
    read: dict[str, None] = field(default_factory=dict)
    tasks: dict[str, tuple[str, str]] = field(default_factory=dict)  # key -> status, text
    failures: list[Failure] = field(default_factory=list)
    last_test: str = ""
    edited_since_test: bool = False
    actions: dict[str, str] = field(default_factory=dict)  # the last turn's calls -> any mishap
    attachments: int = 0  # images and other media, which cannot be quoted

    @property
    def is_chat(self) -> bool:
        """Whether it is nearly all talk, with hardly any use of tools."""
        talk = sum([entry.voice in ("user", "agent", "earlier") for entry in self.entries])
        return talk >= 0.9 * len(self.entries)

    def add(self, voice: Voice, text: str, source: str = "") -> None:
        if text.strip():
            self.entries.append(Entry(voice, text, self.turn, source))

    def last(self, voice: Voice) -> Entry | None:
        return next((entry for entry in reversed(self.entries) if entry.voice == voice), None)
