"""Files, briefs and tools' output: the lines that hold the names the work will need."""

import heapq
import re
from collections import Counter
from functools import lru_cache

from ctxlab.summary.quotes import Item, Quote, speaker
from ctxlab.summary.record import CONCEPTS, FILES, INTENT, MESSAGES, SOLVING, Entry, Record
from ctxlab.summary.text import LONGEST, is_prose, length, names, one_line, sentences, tidy
from ctxlab.summary.user import emphasis, terms_of

CANDIDATES = 1_500  # lines; no budget holds more, and ranking them all would cost most of the time
WIDEST = 200  # characters in a line of code or output
OLD = "Earlier summary"

_MATCH = re.compile(r"(?:\S+\.\w+[:-])?\d+[:-]\s*")  # how grep begins a line
_PHRASE = re.compile(r"\w+(?:[./-]\w+)*")
_SEPARATOR = re.compile(r"[/\\]")


def detail_quotes(
    record: Record, weights: dict[str, float], wanted: re.Pattern[str]
) -> list[Quote]:
    """`wanted` finds what the instructions ask for, which is a candidate whatever it holds."""
    files = _file_items(record)
    quotes = [
        Quote(
            item, "", "change" if path in record.changed else "detail", -1, names=_file_names(path)
        )
        for path, item in files.items()
    ]
    for at, quote in enumerate(quotes):
        quote.bonus = (at + 1) / len(quotes) if quote.purpose == "change" else 0.02
    briefs = [at for at, entry in enumerate(record.entries) if entry.voice == "brief"]
    for age, at in enumerate(reversed(briefs)):
        quotes += _brief(record.entries[at], at, age)
    for at, entry in enumerate(record.entries):
        if entry.voice == "earlier":
            quotes += _earlier(entry, at)
    return quotes + _best_lines(record, weights, wanted, files)


def _file_items(record: Record) -> dict[str, Item]:
    """Changed files have their full paths. The others leave out what they share with those."""
    paths = [*record.changed, *(path for path in record.read if path not in record.changed)]
    folders = Counter(path[: -len(_SEPARATOR.split(path)[-1])] for path in record.changed)
    home = max(folders, key=lambda folder: sum([p.startswith(folder) for p in paths]), default="")
    items = {}
    for at, path in enumerate(paths):
        short = f"…/{path.removeprefix(home)}" if len(home) > 20 and path.startswith(home) else path
        head = f"Changed: {path}" if path in record.changed else f"Read: {short}"
        items[path] = Item(FILES, (at,), one_line(head), listing=True)
    return items


def _file_names(path: str) -> frozenset[str]:
    return frozenset(names(_SEPARATOR.split(path)[-1]))


def _brief(entry: Entry, at: int, age: int) -> list[Quote]:
    item = Item(INTENT, (at,), speaker("Tool data", entry.turn, entry.source), listing=True)
    quotes = []
    for place, text in enumerate(_units(entry.text)):
        if length(text) > 2:
            worth = (emphasis(text) if is_prose(text) else 0.3) * (1 + 3 / (1 + place))
            purpose = "brief" if is_prose(text) or place == 0 else "detail"
            quotes.append(
                Quote(item, text, purpose, place, 3 * worth / (1 + age), 0, *terms_of(text))
            )
    return quotes


def _earlier(entry: Entry, at: int) -> list[Quote]:
    """A model's summary is second-hand, so even its quotations are not given as the user's."""
    section = SOLVING if entry.section is None else entry.section
    item = Item(section, (-1, at), speaker(OLD, 0, entry.source), listing=True)
    quotes = []
    for place, text in enumerate(_units(entry.text)):
        worth = emphasis(text) if is_prose(text) else 0.3
        quote = Quote(item, text, "detail", place, worth, 0, *terms_of(text))
        if section == MESSAGES:
            quote.purpose, quote.worth = "user", 2 * worth
        elif section == INTENT or (entry.source and is_prose(text)):
            quote.purpose, quote.worth = "brief", 3 * worth
        if length(text) > 2 and not text.rstrip("*").endswith(":"):
            quotes.append(quote)
    return quotes


def _best_lines(
    record: Record, weights: dict[str, float], wanted: re.Pattern[str], files: dict[str, Item]
) -> list[Quote]:
    found: dict[str, tuple[float, int, int, frozenset[str]]] = {}
    for at, entry in enumerate(record.entries):
        if entry.voice not in ("wrote", "file", "tool"):
            continue
        for place, line, held in _named_lines(entry.text):
            if entry.voice != "tool" or line not in found:  # a file is the better source
                found[line] = (sum([weights.get(name, 0) for name in held]), at, place, held)
        if wanted.search(entry.text):
            lines = enumerate(_units(entry.text))
            asked = [(place, line) for place, line in lines if wanted.search(line)]
            found |= {line: (9.0, at, place, frozenset(names(line))) for place, line in asked}
    best = heapq.nlargest(
        CANDIDATES, found, lambda line: round(found[line][0], 9) / (len(line) + 9)
    )
    items, quotes = dict(files), []
    for line in best:
        _, at, place, held = found[line]
        entry = record.entries[at]
        if entry.source not in items:
            head = speaker("Tool data", 0, one_line(entry.source, 110))
            items[entry.source] = Item(CONCEPTS, (at,), head, listing=True)
        quotes.append(Quote(items[entry.source], line, "detail", at << 20 | place, names=held))
    return quotes


def _units(text: str) -> list[str]:
    """Whole lines; of a paragraph on one line, its sentences."""
    units: list[str] = []
    for line in tidy(text).splitlines():
        if len(line := line.strip()) <= WIDEST:
            units.append(line)
        elif is_prose(line) or len(line) <= LONGEST:
            units += [sentence.strip() for sentence in sentences(line)]
    return [unit for unit in units if unit]


@lru_cache(maxsize=2048)
def _named_lines(text: str) -> list[tuple[int, str, frozenset[str]]]:
    """The lines that hold a name, and enough else to show what it is."""
    found = []
    for place, line in enumerate(_units(text)):
        if match := _MATCH.match(line):
            line = line[match.end() :]
        if (held := names(line)) and (len(_PHRASE.findall(line)) > 2 or length(line) > 6):
            found.append((place, " ".join(line.split()), frozenset(held)))
    return found
