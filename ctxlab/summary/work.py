"""The agent's side of each turn: what it did, what it found, and how it reported back."""

from itertools import pairwise

from ctxlab.summary.outline import outline
from ctxlab.summary.quotes import GAP, Item, Quote, speaker
from ctxlab.summary.record import CURRENT, MESSAGES, NEXT, SOLVING, Entry, Record
from ctxlab.summary.user import WORTH, emphasis, terms_of
from ctxlab.text import cues
from ctxlab.text.display import one_line
from ctxlab.text.prose import is_prose, is_question, length, names, sentences

THINKING = "thinking"
THOUGHTS = 40  # older thinking has been overtaken by what was then said and done
PARAGRAPH = 240  # characters; a line of a report this short is quoted whole or not at all
REMARKS = 3  # of a turn in progress, the replies that count as current work
OPENING = 30  # words; about this much of a report says how its turn ended


def places_of(said: list[Quote], record: Record) -> dict[int, int]:
    """The section for each turn's story: after the user's message, if that stands in its order.

    A message with a correction beside it is not followed by a reply that the correction overtook.
    """
    orders = {quote.item.order for quote in said if quote.item.section == MESSAGES}
    corrected = {order[0] for order in orders if len(order) > 1}
    places = {
        entry.turn: MESSAGES
        for at, entry in enumerate(record.entries)
        if entry.voice == "user" and (at,) in orders and at not in corrected
    }
    return places | {record.turn: CURRENT}


def deed_quotes(record: Record, places: dict[int, int]) -> list[Quote]:
    starts = {e.turn: at for at, e in enumerate(record.entries) if e.voice == "user"}
    quotes = []
    for turn, deeds in record.deeds.items():
        files = [*deeds.edited]
        more = f" and {len(files) - 2} more" if len(files) > 2 else ""
        told = [f"edited {', '.join(files[-2:])}{more}"] if files else []
        told += [f"tests {deeds.tests}"] if deeds.tests else []
        for step in list(dict.fromkeys(deeds.shipped))[-3:]:  # the last commit is told at the top
            is_last = record.last_commit.startswith(step.removeprefix("committed "))
            told.append(step.partition(" on ")[0] if is_last else step)
        text = one_line("; ".join(told))
        item = Item(places.get(turn, SOLVING), (starts.get(turn, -1) + 0.1,), speaker("Did", turn))
        bonus = (3 if deeds.shipped else 1) * 0.05 / (1 + (record.turn - turn) / 3)
        quotes.append(Quote(item, text, "deed", bonus=bonus, names=frozenset(names(text))))
    return quotes


def last_intent(record: Record) -> str:
    """The step that the agent last announced, if it was still at work when it did."""
    reply = record.last("agent")
    if not reply or reply.turn != record.turn or record.state != "in progress":
        return ""
    close = sentences(reply.text[-2000:])[-3:]
    for at in reversed(range(len(close))):
        if cues.INTENTION.search(close[at]):  # "Let me fix that." leans on the sentence before it
            return "".join(close[max(0, at - (length(close[at]) < 7)) : at + 1]).strip()
    return ""


def agent_quotes(record: Record, places: dict[int, int]) -> list[Quote]:
    replies = [(at, e) for at, e in enumerate(record.entries) if e.voice == "agent"]
    closing = {entry.turn: at for at, entry in replies}  # each turn's last reply
    worth = _chat_worth(record) if record.is_chat else 0.0
    quotes: list[Quote] = []
    for age, (at, entry) in enumerate(reversed(replies)):
        turns_ago, closes = record.turn - entry.turn, closing[entry.turn] == at
        current = not turns_ago and age < (1 if record.state == "answered" else REMARKS)
        section = places.get(entry.turn, SOLVING) if closes or current else SOLVING
        item = Item(section, (at,), speaker("Agent", entry.turn))
        own = _pieces(entry, item, chat=worth > 0)
        if current:
            quotes += _as_latest(own, age, last_intent(record) if closes else "")
            continue
        if worth:
            for quote in own:
                quote.worth *= worth
        else:
            _as_outcome(own, turns_ago, closes)
        quotes += _settled(own, chat=worth > 0)
    thoughts = [(at, e) for at, e in enumerate(record.entries) if e.voice == "thought"]
    for at, entry in thoughts[-THOUGHTS:]:
        item = Item(SOLVING, (at,), speaker("Agent", entry.turn, THINKING))
        for quote in _settled(_pieces(entry, item, chat=True), chat=False):
            quote.worth, quote.clarity, quote.needs = quote.worth / 4, quote.clarity * 0.7, []
            quotes += [quote] if quote.names and quote.text.rstrip().endswith(".") else []
    return quotes


def _settled(quotes: list[Quote], chat: bool) -> list[Quote]:
    """Out of its place, an old question would read as open, and an old intention nearly so."""
    for quote in quotes:
        if not chat and cues.INTENTION.search(quote.text):
            quote.purpose, quote.worth, quote.bonus, quote.clarity = "detail", 0, 0, 0.6
    return [quote for quote in quotes if not is_question(quote.text)]


def _chat_worth(record: Record) -> float:
    """A partner who says as little as the user counts as much; a wordy one counts less."""
    return WORTH * max(0.15, min(1.0, record.volume("user") / (record.volume("agent") or 1)))


def _pieces(entry: Entry, item: Item, chat: bool) -> list[Quote]:
    pieces: list[str] = []
    for line in entry.text.replace(f"{GAP} ", "\n").splitlines():
        parts = sentences(line)
        report = not chat and len(line) <= PARAGRAPH and not line.rstrip().endswith((":", "?"))
        pieces += ["".join(parts)] if report and parts else parts
    quotes = [
        Quote(item, text, "detail", place, _worth(text, chat), 0, *terms_of(text))
        for place, text in enumerate(pieces)
    ]
    return outline(quotes) if len(quotes) > 1 else quotes


def _worth(text: str, chat: bool) -> float:
    return min(emphasis(text, chat), 2) if is_prose(text) else 0.5


def _as_latest(quotes: list[Quote], age: int, intent: str) -> list[Quote]:
    """If it does not all fit, its opening, its close and its findings say most."""
    for at, quote in enumerate(quotes):
        from_an_end = 0 if cues.FINDING.search(quote.text) else min(at, len(quotes) - 1 - at)
        if intent.endswith(quote.text.strip()) or quote.text.strip().endswith(intent or "\n"):
            quote.item, quote.needs = Item(NEXT, quote.item.order, quote.item.head), []
        elif age and len(quotes) == 1 and cues.INTENTION.match(quote.text):
            return []  # "Let me read it:" has been overtaken by the next remark
        if length(quote.text) > 3:  # "Sure, done." must not push out any of the user's words
            quote.purpose, quote.bonus = "round", 1 / (1 + from_an_end) ** 2 / (1 + age)
    _tie_announcements(quotes)
    return quotes


def _as_outcome(quotes: list[Quote], age: int, closes: bool) -> None:
    """A turn's last reply reports on it in its opening. A cause or a decision can be anywhere."""
    recency = 1 + 3 / (1 + age)
    room: float = (
        OPENING * (3 if age <= 1 else 1) * closes
    )  # the latest request may refer to this one
    previous: list[Quote] = []
    for quote in quotes:
        size, full = length(quote.text), quote.worth >= 0.5 and not quote.text.startswith("|")
        quote.clarity = 0.7 if quote.needs else 1.0  # one item out of a list
        if size < 5 and len(quotes) > 1 and not (quote.names or quote.needs):
            quote.worth /= 5  # "Good question."
        elif room > 0 and full and size > 3 and not cues.INTENTION.search(quote.text):
            quote.purpose, quote.clarity = "outcome", 1.0
            quote.bonus = 0.003 * min(size, 30) * recency / (1 + len(previous) / 2)
            quote.needs += previous[-1:]
            previous.append(quote)
            room -= size
        elif full and cues.FINDING.search(quote.text):
            quote.purpose, quote.bonus = "outcome", 0.002 * min(size, 30) * recency
    _tie_announcements(quotes)


def _tie_announcements(quotes: list[Quote]) -> None:
    """ "I see the problem." and "There are two causes:" are worth nothing without what follows."""
    for quote, following in pairwise(quotes):
        short = length(quote.text) < 8 and quote.purpose != "detail"
        leads = short or quote.text.rstrip("*\n ").endswith(":")
        if leads and not (cues.INTENTION.search(following.text) or is_question(following.text)):
            quote.needs.append(following)
