"""The code in hand: a few lines that spell the names which the latest work keeps using.

Files are still on disk, so these get little room. They save the successor its first search.
"""

import re
from bisect import insort
from collections import Counter, defaultdict, deque
from collections.abc import Callable
from posixpath import basename
from typing import NamedTuple

from ctxlab.summary.items import Item, Record
from ctxlab.summary.state import ANSWERED
from ctxlab.text.display import one_line
from ctxlab.text.names import names

TEXTS = 14  # so many of the last reads and edits are looked at
TEXT_CHARS = 12_000
LINES = 30
LAST_EDITS, EDIT_LINES = 2, 6
NOT_CODE = (".md", ".txt", ".log")

LINE_NUMBER = re.compile(r"^ *\d+(?:→|\t)", re.MULTILINE)
_DEFINES = re.compile(
    r"(?:\w+ ){0,3}(?:defp?|func|fn|fun|function|class|type|struct|interface|enum|protocol) "
)


class Excerpt(NamedTuple):
    path: str
    text: str
    source: int
    is_written: bool  # by an edit; or else it was only read
    replaced: str = ""  # what that edit took out


class Code:
    """Collects the last reads and edits."""

    def __init__(self) -> None:
        self.excerpts: deque[Excerpt] = deque(maxlen=TEXTS)

    def forget(self, path: str) -> None:
        """A file was deleted or overwritten."""
        self.excerpts = deque((e for e in self.excerpts if e.path != path), maxlen=TEXTS)

    def quote_last_edits(self, record: Record) -> None:
        """Tell how the last edits begin, if the agent has not yet reported on them."""
        start = max((item.source for item in record.story if item.who == "User"), default=0)
        edits = [e for e in self.excerpts if e.is_written and e.source > start]
        for edit in edits[-LAST_EDITS:] if record.status != ANSWERED else []:
            before = set(map(str.strip, edit.replaced.splitlines()))
            new = [line for line in edit.text.splitlines() if line.strip() not in before]
            lines = [one_line(line, 140) for line in new if len(line.strip()) > 3][:EDIT_LINES]
            note = f"what it added to {basename(edit.path)}, in part"
            for at, line in enumerate(lines):
                item = Item("output", "Last edit", line, note, record.exchange, edit.source)
                item.boost = 8 / (4 + at)
                insort(record.story, item, key=lambda item: item.source)

    def quote(self, record: Record, clean: Callable[[str], str]) -> None:
        """Add the lines that hold the most wanted names to the record."""
        wanted: dict[str, float] = defaultdict(float)
        lines: dict[tuple[str, str], list[str]] = {}  # by path and text, each with its names
        gone = {item.text for item in record.story[-100:] if item.who == "Last edit"}
        code = [excerpt for excerpt in self.excerpts if not excerpt.path.endswith(NOT_CODE)]
        for age, excerpt in enumerate(reversed(code)):
            text = LINE_NUMBER.sub("", clean(excerpt.text)[:TEXT_CHARS])
            own = [line for line in map(str.strip, text.splitlines()) if line not in gone]
            readable = [line for line in own if len(line) < 140 and line.count(" ") > 1]
            found = {line: sorted(set(names(line))) for line in readable}
            lines |= {(excerpt.path, line): held for line, held in found.items() if held}
            times = Counter(name for held in found.values() for name in held)
            weight = (3 if excerpt.is_written else 1) * 0.85**age
            for name, n in times.items():
                wanted[name] += weight * min(n, 4) ** 0.5
            gone.update(map(str.strip, excerpt.replaced.splitlines()))
        for item in record.story[-60:]:
            for name in wanted.keys() & names(item.text):
                wanted[name] *= 0.3  # the story may spell it already

        room = {key: (len(key[1]) + 40) / (2 if _DEFINES.match(key[1]) else 1) for key in lines}

        def value(key: tuple[str, str]) -> float:
            return sum(map(wanted.__getitem__, lines[key])) / room[key]

        best = sorted(lines, key=value, reverse=True)[: 8 * LINES]
        for rank in range(min(LINES, len(best))):
            path, line = key = max(best, key=value)
            if not value(key):
                break
            record.current[key] = record.item(
                "code", "Code", one_line(line), f"in {basename(path)}"
            )
            record.current[key].boost = 8 / (8 + rank)
            for name in lines[key]:
                wanted[name] = 0
