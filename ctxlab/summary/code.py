"""Files and tools' output: the lines that hold the names that the work will need again."""

import heapq
import re
from functools import lru_cache
from typing import NamedTuple

from ctxlab.summary.quotes import Item, Quote, speaker
from ctxlab.summary.record import CONCEPTS, CURRENT, FILES, Record
from ctxlab.summary.text import base_name, is_file, is_fragment, lines_of, names, one_line

CANDIDATES = 1_200  # lines; no budget holds more, and ranking them all would take most of the time
CLEAR = 1.2  # how much more a line counts if it explains itself: a declaration or a comment
OTHERS = "Other files named"

_GREP = re.compile(r"(?:(\S+?\.\w+)[:-])?(\d+)[:-]\s*")
_CLEAR = re.compile(
    r"(?:\d+: )?(?:(?:export|pub|async|public|private|static) )*"
    r"(?:def|defp|func|fn|function|class|type|struct|interface|enum|const|//+|#) "
)


class Line(NamedTuple):
    place: int
    text: str
    names: frozenset[str]
    file: str = ""  # if the line itself says where it is from, as grep's do


def code_quotes(record: Record, weights: dict[str, float], wanted: re.Pattern[str]) -> list[Quote]:
    """`wanted` finds what the instructions ask for, which is a candidate whatever it holds."""
    quotes = []
    for at, path in enumerate(record.changed, 1):
        item, bonus = Item(FILES, (-3, at), "Changed:"), at / len(record.changed)
        held = frozenset(names(base_name(path)))
        quotes.append(Quote(item, one_line(path), "change", bonus=bonus, names=held))
    quotes += _last_edit(record)
    items: dict[str, Item] = {}
    for at, line in _best_lines(record, weights, wanted):
        entry = record.entries[at]
        file = line.file or (_short(entry.source) if entry.voice == "file" else "")
        head = f"In `{file}`:" if file else speaker("Tool data", 0, entry.source)
        item = items.setdefault(head, Item(FILES if file else CONCEPTS, (at,), head, listing=True))
        held = line.names.union(names(base_name(file)))
        quotes.append(Quote(item, line.text, "detail", at << 20 | line.place, names=held))
        quotes[-1].clarity = CLEAR if _CLEAR.match(line.text) else 1.0
    item = Item(FILES, (-2.5,), f"{OTHERS}:")
    others = heapq.nlargest(40, filter(is_file, weights), lambda name: round(weights[name], 9))
    return quotes + [Quote(item, f"{name}, ", "detail", names=frozenset([name])) for name in others]


def _last_edit(record: Record) -> list[Quote]:
    """Work that was cut off has to go on from its last edit, so show how that begins."""
    edit = record.last_edit
    if not edit or edit.turn != record.turn or record.state == "answered":
        return []
    head = f"In `{_short(edit.source)}` (added by the last edit):"
    item = Item(CURRENT, (len(record.entries),), head, listing=True)
    lines = [line for line in edit.text.splitlines() if not is_fragment(line)][:3]
    return [
        Quote(item, line, "round", at, bonus=1 / (1 + at), names=frozenset(names(line)))
        for at, line in enumerate(lines)
    ]


def _short(path: str) -> str:
    """A file and its folder: enough to find it by."""
    return one_line("/".join(path.replace("\\", "/").split("/")[-2:]), 120)


def _best_lines(
    record: Record, weights: dict[str, float], wanted: re.Pattern[str]
) -> list[tuple[int, Line]]:
    """The densest lines, each with the index of its entry."""
    found: dict[str, tuple[int, Line]] = {}
    asked: dict[str, tuple[int, Line]] = {}
    for at, entry in enumerate(record.entries):
        if entry.voice not in ("file", "tool"):
            continue
        for line in _named_lines(entry.text):
            if entry.voice == "file" or line.text not in found:  # a file is the better source
                found[line.text] = (at, line)
        for place, text in enumerate(lines_of(entry.text) if wanted.search(entry.text) else ()):
            if wanted.search(text):
                asked[text] = (at, Line(place, text, frozenset(names(text))))

    def density(text: str) -> float:
        return round(sum([weights.get(name, 0) for name in found[text][1].names]), 9) / len(text)

    best = heapq.nlargest(
        CANDIDATES, [text for text in found if text not in record.removed], density
    )
    return [*({text: found[text] for text in best} | dict([*asked.items()][-CANDIDATES:])).values()]


@lru_cache(maxsize=2048)
def _named_lines(output: str) -> list[Line]:
    """The lines that hold a name, and enough else to show what it is."""
    found = []
    for place, text in enumerate(lines_of(output)):
        file, held, enough = "", names(text), 3
        if (hit := _GREP.match(text)) and not text[hit.end() :][:1].isdigit():
            file, text = _short(hit[1] or ""), text[hit.end() :]
            text, held, enough = f"{hit[2]}: {text}", names(text), 5
        if held and not is_fragment(text, enough):
            found.append(Line(place, text, frozenset(held), file))
    return found
