"""The record: a conversation sorted by who said each thing, which is all that gets quoted."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Voice = Literal[
    "user",
    "agent",  # a reply
    "thought",
    "call",  # a call's arguments: never quoted, but its names count
    "file",  # text that was read from a file, or written to it
    "tool",  # any other output, or a skill's text
    "document",  # prose that a tool returned: a page, a manual, a sub-agent's report
    "brief",  # a plan or a ticket: requirements that the user did not type
    "earlier",  # a line of a summary that a model wrote
]
State = Literal["in progress", "answered", "interrupted"]

# The nine sections, in the order of Claude Code's summaries.
INTENT, CONCEPTS, FILES, ERRORS, SOLVING, MESSAGES, PENDING, CURRENT, NEXT = range(9)
STATE, APPENDIX = 9, 10  # a few lines before the nine, and reference material after them


class Entry(NamedTuple):
    voice: Voice
    text: str
    turn: int  # which of the user's messages it is, or follows
    source: str = ""  # a path, a call, or the occasion of the user's words
    section: int | None = None  # where an earlier summary had it
    ended: str = ""  # of the user's message: "answered" or "interrupted", once that is known


@dataclass
class Failure:
    call: str
    line: str  # the output's most telling line
    turn: int
    sequel: str = ""  # what became of it, if that is known


class Edit(NamedTuple):
    path: str
    old: str
    new: str
    turn: int


@dataclass
class Deeds:
    """What one turn's calls came to."""

    edited: dict[str, None] = field(default_factory=dict)  # file names
    tests: str = ""  # how its last run ended
    shipped: list[str] = field(default_factory=list)  # commits, pushes and pull requests


@dataclass
class Record:
    entries: list[Entry] = field(default_factory=list)
    turn: int = 0
    state: State = "in progress"  # of the last turn
    changed: dict[str, list[str]] = field(default_factory=dict)  # path -> its new definitions
    edits: list[Edit] = field(default_factory=list)
    deeds: dict[int, Deeds] = field(default_factory=lambda: defaultdict(Deeds))  # by turn
    removed: set[str] = field(default_factory=set)  # lines that an edit took out
    tasks: dict[str, tuple[str, str]] = field(default_factory=dict)  # key -> status, text
    tasks_turn: int = 0  # when the agent last touched them
    failures: list[Failure] = field(default_factory=list)
    last_test: str = ""
    edited_since_test: bool = False
    last_commit: str = ""
    edited_since_commit: bool = False
    actions: dict[str, str] = field(default_factory=dict)  # the last turn's calls -> any mishap
    calls_since_reply: int = 0
    attachments: int = 0  # images and other media, which cannot be quoted

    @property
    def is_chat(self) -> bool:
        """Whether it is nearly all talk, with hardly any use of tools."""
        talk = sum(
            [entry.voice in ("user", "agent", "thought", "earlier") for entry in self.entries]
        )
        return talk >= 0.9 * len(self.entries)

    def add(self, voice: Voice, text: str, source: str = "") -> None:
        if text.strip():
            self.entries.append(Entry(voice, text, self.turn, source))

    def close_turn(self) -> None:
        """Note on the user's last message how its turn ended, so that it never reads as open."""
        for at in reversed(range(len(self.entries))):
            entry = self.entries[at]
            if entry.turn < self.turn:
                return
            if entry.voice == "user" and self.state != "in progress":
                self.entries[at] = entry._replace(ended=self.state)

    def volume(self, voice: Voice) -> int:
        return sum([len(entry.text) for entry in self.entries if entry.voice == voice])

    def last(self, voice: Voice) -> Entry | None:
        return next((entry for entry in reversed(self.entries) if entry.voice == voice), None)
