"""The user's words: whole, each "yes" with its question, each correction beside its subject."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from ctxlab.summary.outline import outline
from ctxlab.summary.quotes import GAP, Item, Quote, speaker
from ctxlab.summary.record import CURRENT, INTENT, MESSAGES, PENDING, Entry, Record
from ctxlab.text import cues
from ctxlab.text.prose import is_fragment, is_prose, is_question, length, names, sentences, stems

LONG = 1_200  # characters; a longer message is mostly pasted, and the ask is at its ends
TYPED = 2_500  # up to here, a message that is mostly prose is still taken whole
ENDS = 300  # characters at each end of a long message
EXCERPTS = "excerpts"
FOLLOW_UP = "later, on this"
FOR_LATER = "for later"
WORTH = 4.0  # of the user's words, where the agent's are 1
RECENT = 5  # turns that count double when not all fit, as the first one does
RARE = 4  # a word in more of the user's messages than this does not show a common subject

_OPTION = re.compile(r"\W*(?:option )?(\d{1,2}|[A-E])(?:[.):]|\** \|)", re.IGNORECASE)
_NONE: frozenset[str] = frozenset()  # shared, as most sentences of prose hold no name
_CHOICE = re.compile(r"\b(?:\d{1,2}|[A-E])\b")


@dataclass
class Message:
    entry: Entry
    item: Item
    quotes: list[Quote]
    words: frozenset[str]
    state: str


def user_quotes(record: Record) -> list[Quote]:
    messages: list[Message] = []
    questions: list[Quote] = []
    reply, chat = None, record.is_chat
    for at, entry in enumerate(record.entries):
        if entry.voice == "agent":
            reply = entry
        elif entry.voice == "user" and (message := _message(entry, at, record, chat, not messages)):
            messages.append(message)
            if reply and reply.turn == entry.turn - 1 and "refusing" not in entry.source:
                questions += _question_for(message, reply)
    followed = _join_follow_ups(messages)
    plans = [plan for message in messages for plan in _plans(message, followed, record)]
    return [*questions, *plans, *(quote for message in messages for quote in message.quotes)]


def _message(entry: Entry, at: int, record: Record, chat: bool, first: bool) -> Message | None:
    pieces = sentences(entry.text.replace(f"{GAP} ", "\n"))
    long = EXCERPTS in entry.source or _is_long(pieces)
    latest = entry.turn == record.turn and entry.turn > 0
    section = INTENT if first and entry.turn == 1 else CURRENT if latest else MESSAGES
    state = record.state if latest else entry.ended if section == INTENT or not chat else ""
    excerpts = EXCERPTS if long and EXCERPTS not in entry.source else ""
    head = speaker("User", entry.turn, entry.source, excerpts, state)
    item = Item(section, (at,), head, is_users=True)
    worth = WORTH * (2 if first or record.turn - entry.turn < RECENT else 1)
    quotes = [
        Quote(item, text, "user", place, worth * emphasis(text, chat), 0.02, *terms_of(text))
        for place, text in enumerate(pieces)
    ]
    if long:
        quotes = _excerpts(quotes)
    for quote in quotes[:1] + quotes[-1:] if latest else ():
        if quote.purpose == "user":
            quote.purpose, quote.bonus = "state", 0.5
    words = frozenset().union(*(quote.words for quote in quotes))
    return Message(entry, item, quotes, words, state) if quotes else None


def _is_long(pieces: list[str]) -> bool:
    size = sum(map(len, pieces))
    if LONG < size <= TYPED:
        return sum([len(text) for text in pieces if is_prose(text)]) < size * 0.6
    return size > LONG


def _excerpts(quotes: list[Quote]) -> list[Quote]:
    """Of a long message, the ends and the questions are the ask. Its other prose is a brief."""
    start, total = 0, sum([len(quote.text) for quote in quotes])
    for quote in quotes:
        text = quote.text
        at_an_end = start < ENDS or start + len(text) > total - ENDS
        start += len(text)
        if not is_prose(text) or length(text) < 2:  # a line of a log, or of code
            frames = quote in (quotes[0], quotes[-1]) and len(text) < 100
            quote.purpose, quote.worth, quote.bonus = "user" if frames else "detail", 0.3, 0.0
        elif not (at_an_end or is_question(text) or cues.LATER.search(text)):
            quote.purpose, quote.worth = "brief", quote.worth / 2
    return outline(quotes)


@lru_cache(maxsize=1 << 13)
def terms_of(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """Its words and its names. A name in a mere fragment is still waiting for a better line."""
    held = names(text)
    return frozenset(stems(text)), frozenset(held) if held and not is_fragment(text) else _NONE


@lru_cache(maxsize=1 << 13)
def emphasis(text: str, chat: bool = False) -> float:
    """A rule or a plan matters long after it was said; a question seldom does."""
    if is_question(text):
        return 0.6
    if _is_plan(text) or cues.RULE.search(text):
        return 2.5 if chat else 4.0  # in talk, "always" and "never" are often just emphasis
    return 1.5 if chat and cues.SELF.search(text) else 1.0


@lru_cache(maxsize=1 << 13)
def _is_plan(text: str) -> bool:
    return cues.LATER.search(text) is not None


def _is_request(text: str) -> bool:
    return bool(is_question(text) or cues.REQUEST.match(text)) and "remind" not in text.lower()


def _question_for(message: Message, reply: Entry) -> list[Quote]:
    """A short answer means nothing without what it answers, and "2" without the second option."""
    answer = message.quotes[0]
    assents = cues.ASSENT.match(answer.text) or cues.OBJECTION.match(answer.text)
    if not assents and (length(answer.text) > 8 or length(message.entry.text[:400]) > 30):
        return []
    said = list(enumerate(sentences(reply.text[-3000:])))
    asked = [(place, text) for place, text in said[-4:] if is_question(text)][-2:]
    if not asked and length(message.entry.text) <= 4 and assents:
        asked = said[-1:]
    if not asked or (is_question(answer.text) and len(message.quotes) == 1):
        return []
    options = {m[1].upper(): (place, text) for place, text in said if (m := _OPTION.match(text))}
    asked += [options[key] for key in _CHOICE.findall(answer.text) if key in options]
    item = Item(message.item.section, (message.item.order[0] - 0.5,), speaker("Agent", reply.turn))
    question = [
        Quote(item, text, "detail", place, 1.0, 0.0, *terms_of(text), [answer])
        for place, text in dict(asked).items()
    ]
    answer.needs += question
    return question


def _join_follow_ups(messages: list[Message]) -> set[Quote]:
    """Put each correction beside what it corrects. Returns the sentences that were taken up."""
    spread = Counter(word for message in messages for word in message.words)
    telling = {
        word for word, count in spread.items() if 1 < count <= RARE and cues.is_telling(word)
    }
    said: dict[str, list[Quote]] = {}  # a rare word -> the earlier sentences that hold it
    followed: set[Quote] = set()
    for before, message in zip([None, *messages], messages, strict=False):
        rare = telling & message.words
        if before and len(message.entry.text) <= LONG / 2:
            shared = Counter(quote for word in sorted(rare) for quote in said.get(word, ()))
            if subject := _subject_of(message, shared, before):
                followed.add(subject)
                _put_beside(message, subject, before)
        for quote in message.quotes:
            for word in rare & quote.words if quote.purpose != "detail" else ():
                said.setdefault(word, []).append(quote)
    return followed


def _subject_of(message: Message, shared: Counter[Quote], before: Message) -> Quote | None:
    """The earlier sentence that this message corrects, withdraws or takes up, if any."""
    cue = cues.CORRECTION.search(message.entry.text[: None if shared else 40])
    # "No, use tabs" and "Never mind" name no subject: it is what came just before.
    just_before = before.quotes[-1] if before.entry.turn == message.entry.turn - 1 else None
    objects = cues.OBJECTION.match(message.entry.text)
    for quote in sorted(shared, key=lambda q: (shared[q], q.item.order), reverse=True):
        if not cue and (shared[quote] < 2 or is_question(quote.text)):
            continue
        close = shared[quote] >= 2 and shared[quote] >= min(len(quote.words), 20) / 5
        old, new = _numbers(quote.words), _numbers(message.words)
        if close and (cue or cues.LATER.search(quote.text) or (new and old and new != old)):
            return quote
        if cue and not objects and (len(message.words) <= 16 or (new and old)):
            return quote
    return just_before if objects or (cue and cue.start() < 8) else None


def _put_beside(message: Message, subject: Quote, before: Message) -> None:
    key = [q for q in message.quotes if cues.CORRECTION.search(q.text) or _numbers(q.words)]
    closest = max(message.quotes, key=lambda quote: len(quote.words & subject.words))
    closest.bonus += 0.1  # the user cared enough to come back to it
    for quote in [closest, *key, *message.quotes[:2]]:
        subject.needs.append(quote)
        quote.needs.append(subject)
    if subject.item is before.item and message.item.section == subject.item.section:
        return  # they are neighbours already
    entry = message.entry
    message.item.head = speaker("User", entry.turn, entry.source, FOLLOW_UP, message.state)
    own = message.item.order
    question = {quote.item for quote in message.quotes[0].needs if not quote.item.is_users}
    for item in [*question, message.item]:
        item.section, item.order = subject.item.section, (*subject.item.order, *own, *item.order)


def _plans(message: Message, followed: set[Quote], record: Record) -> list[Quote]:
    """Plans for later are listed as pending, unless the user has since come back to them."""
    if FOLLOW_UP in message.item.head or message.item.section == CURRENT:
        return []
    plans = [
        quote
        for quote in message.quotes
        if quote.purpose == "user" and quote not in followed and _is_plan(quote.text)
    ]
    # "Can you write it up, so that I can pick it up later?" is done once its turn has made an edit.
    # Of an earlier summary's turn that may no longer be known, so its verdict stands.
    deeds = record.deeds.get(message.entry.turn)
    if plans and ((deeds and deeds.edited) or message.entry.section in (INTENT, MESSAGES)):
        plans = [plan for plan in plans if not _is_request(plan.text)]
    if not plans:
        return []
    head = speaker("User", message.entry.turn, FOR_LATER)
    if len(plans) == len(message.quotes) and not plans[0].needs:
        message.item.section, message.item.head = PENDING, head
        return []
    item = Item(PENDING, message.item.order, head)
    return [Quote(item, plan.text, "task", plan.place, bonus=0.1) for plan in plans]


def _numbers(words: frozenset[str]) -> set[str]:
    return {word for word in words if word[0].isdigit()}
