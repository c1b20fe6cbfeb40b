"""Second-hand requirements: a plan, a ticket, and what a model's earlier summary said."""

from ctxlab.summary.outline import outline
from ctxlab.summary.quotes import Item, Quote, speaker
from ctxlab.summary.record import CONCEPTS, INTENT, MESSAGES, PENDING, SOLVING, Entry, Record
from ctxlab.summary.user import emphasis, terms_of
from ctxlab.text.prose import is_prose, length, lines_of, unwrapped

OLD = "Earlier summary"
ACTIVE = 3  # briefs before the latest few have most likely been dealt with
SHORT = 20  # lines; in a longer document, each line is less likely to be the one that matters
MARGIN = 120  # a text with no longer line was probably wrapped
LINES = 400  # of one brief; what is longer is a document, and its opening has to do


def brief_quotes(record: Record) -> list[Quote]:
    quotes: list[Quote] = []
    age = 0
    for at, entry in reversed(list(enumerate(record.entries))):
        if entry.voice == "brief":
            quotes += _brief(entry, at, age)
            age += 1
        elif entry.voice == "document":
            quotes += _document(entry, at)
        elif entry.voice == "earlier":
            quotes += _earlier(entry, at)
    return quotes


def _brief(entry: Entry, at: int, age: int) -> list[Quote]:
    """The latest brief is most likely the active one, and its opening says what it is for."""
    item = Item(INTENT, (at,), speaker("Tool data", entry.turn, entry.source), listing=True)
    quotes = outline(_lines(entry, item))
    for rank, quote in enumerate(quotes):
        quote.worth *= 3 * (1 + 3 / (1 + rank)) / (1 + age)
        quote.purpose = "brief" if age < ACTIVE else "detail"
    return quotes


def _document(entry: Entry, at: int) -> list[Quote]:
    """What the agent chose to read. Its figures and its rules are what gets looked up again."""
    item = Item(CONCEPTS, (at,), speaker("Tool data", 0, entry.source), listing=True)
    quotes = outline(_lines(entry, item))
    for quote in quotes:
        figure = any(word.isdigit() for word in quote.words) and not quote.text[0].isdigit()
        quote.worth = (
            min(quote.worth, 2) * (2 if figure else 1) * min(1, SHORT / len(quotes)) ** 0.5
        )
    return quotes


def _earlier(entry: Entry, at: int) -> list[Quote]:
    """A model's summary is hearsay, so even its quotations are not given as the user's words."""
    section = SOLVING if entry.section is None else entry.section
    quotes = _lines(entry, Item(section, (-2, at), speaker(OLD, 0, entry.source), listing=True))
    for quote in quotes:
        if section == MESSAGES:
            quote.purpose, quote.worth = "user", 2 * quote.worth
        elif section in (INTENT, PENDING) or (section == CONCEPTS and quote.worth > 1):
            quote.purpose, quote.worth = "brief", 3 * quote.worth
    return [
        quote for quote in quotes if length(quote.text) > 2 and quote.text.rstrip("*")[-1] != ":"
    ]


def _lines(entry: Entry, item: Item) -> list[Quote]:
    text = entry.text[: LINES * 100]
    wrapped = entry.section is None and max(map(len, text.splitlines()), default=0) <= MARGIN
    quotes = []
    for place, line in enumerate(lines_of(unwrapped(text) if wrapped else text)[:LINES]):
        worth = emphasis(line) if is_prose(line) else 0.3
        quotes.append(Quote(item, line, "detail", place, worth, 0, *terms_of(line)))
    return quotes
