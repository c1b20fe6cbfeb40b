"""The appendix: an outline of each file, as far as it holds names that the work will need again.

A statement or a field is shown under the definition that it belongs to, in the file's order.
"""

import heapq
import re

from ctxlab.summary.lines import Line, named_lines, short_path
from ctxlab.summary.quotes import Item, Quote, speaker
from ctxlab.summary.record import APPENDIX, Record
from ctxlab.text.prose import base_name, is_file, lines_of, names

CANDIDATES = 1_200  # lines; no budget holds more, and ranking them all would take most of the time
CLEAR = 1.2  # how much a line counts if it explains itself, as a definition does
TORN = 0.7  # and if it is part of something longer, such as `if failed {` or half of a comment
OTHERS = "Other files named"
SPAN = 1 << 20  # more than a file has lines, so that one number can sort by several things

_TORN = re.compile(r"(?:if|for|return|case|else|\})\W|.*[{(,&|]$|(?://|#).*[^.]$")


def code_quotes(record: Record, weights: dict[str, float], wanted: re.Pattern[str]) -> list[Quote]:
    """`wanted` finds what the instructions ask for, which is a candidate whatever it holds."""
    items: dict[str, Item] = {}
    labels: dict[tuple[Item, str], Quote] = {}
    quotes = []
    for at, line in _best_lines(record, weights, wanted):
        entry = record.entries[at]
        file = line.file or (short_path(entry.source) if entry.voice == "file" else "")
        head = f"In `{file}`:" if file else speaker("Tool data", 0, entry.source)
        if head not in items:
            items[head] = Item(APPENDIX, (not file, at), head, listing=True, fenced=bool(file))
        held = line.names.union(names(base_name(file)))
        quote = Quote(items[head], line.text, "detail", line.place, names=held)
        quote.clarity = CLEAR if line.defines else TORN if _TORN.match(line.text) else 1.0
        if file:
            _nest(quote, line, labels)
        quotes.append(quote)
    item = Item(APPENDIX, (2,), f"{OTHERS}:")
    others = heapq.nlargest(40, filter(is_file, weights), lambda name: round(weights[name], 9))
    return quotes + [Quote(item, f"{name}, ", "detail", names=frozenset([name])) for name in others]


def _nest(quote: Quote, line: Line, labels: dict[tuple[Item, str], Quote]) -> None:
    """Put a line under its definition's label, which the whole signature replaces if it gets in."""
    top = line if line.defines else line.owner
    if not top:  # indented lines with no known definition go first, so that none seems to own them
        quote.text, quote.place = (
            (line.text, line.place * SPAN**2)
            if line.outermost
            else (f"\t{line.text}", line.place - SPAN)
        )
        return
    key = (quote.item, top.defines)
    if key not in labels:
        place = top.place * SPAN**2 + (len(labels) + 1) * SPAN  # two reads can share a line number
        labels[key] = Quote(quote.item, f"{top.defines} …", "detail", place)
    label = labels[key]
    if line.defines:
        quote.place, quote.replaces = label.place, [label]
    else:
        quote.text, quote.place, quote.needs = (
            f"\t{line.text}",
            label.place + 1 + line.place,
            [label],
        )


def _best_lines(
    record: Record, weights: dict[str, float], wanted: re.Pattern[str]
) -> list[tuple[int, Line]]:
    """The densest lines, each with the index of its entry."""
    found: dict[str, tuple[int, Line]] = {}
    asked: dict[str, tuple[int, Line]] = {}
    for at, entry in enumerate(record.entries):
        if entry.voice not in ("file", "tool"):
            continue
        for line in named_lines(entry.text, entry.voice == "file"):
            if line.whole in record.removed:
                continue
            known = found.get(line.text)
            # A file is the better source, and better still with the definition around the line.
            if not known or (entry.voice == "file" and (line.owner or not known[1].owner)):
                found[line.text] = (at, line)
        for place, text in enumerate(lines_of(entry.text) if wanted.search(entry.text) else ()):
            if wanted.search(text):
                asked[text] = found.get(text) or (
                    at,
                    Line(place, text, text, frozenset(names(text))),
                )

    def density(text: str) -> float:
        return round(sum([weights.get(name, 0) for name in found[text][1].names]), 9) / len(text)

    best = heapq.nlargest(CANDIDATES, found, density)
    return [*({text: found[text] for text in best} | dict([*asked.items()][-CANDIDATES:])).values()]
