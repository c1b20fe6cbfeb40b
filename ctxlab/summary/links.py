"""Which items would mislead alone? Each is linked to those that must be quoted with it."""

import re
from itertools import groupby

from ctxlab.summary.items import Item
from ctxlab.text import cues
from ctxlab.text.sentences import is_question
from ctxlab.text.words import word_count

SHORT_ANSWER = 15  # words; a message this short seldom makes sense without what it answers

_OPTION = re.compile(r"\W*(?:option )?(\d{1,2}|[A-D])[.):]", re.IGNORECASE)


def link_requests(story: list[Item]) -> None:
    """An exchange needs the request that began it, and a short request needs what it answers."""
    reply: list[Item] = []
    for _, group in groupby(story, lambda item: item.exchange):
        exchange = list(group)
        if request := [item for item in exchange if item.who == "User" and not item.note]:
            for item in exchange:
                item.request = request[0] if item.who != "User" else None
            text = " ".join(item.text for item in request)
            if word_count(text) <= SHORT_ANSWER:
                request[0].needs += _what_was_answered(reply, text)
        said = [item for item in exchange if item.who == "Agent" and not item.note]
        reply = [item for item in said if item.source == said[-1].source]


def _what_was_answered(reply: list[Item], answer: str) -> list[Item]:
    """The parts of a reply that give a "yes" or a "2 and 3" its meaning."""
    picked = set(re.findall(r"\b(?:\d{1,2}|[A-D])\b", answer[:100]))
    options = {found[1]: item for item in reply if (found := _OPTION.match(item.text))}
    chosen = [item for number, item in options.items() if number in picked]
    questions = [item for item in reply[-6:] if is_question(item.text)][-2:]
    if chosen or word_count(answer) > 4:
        return chosen + questions
    # "Shall I do that?" needs what came just before it.
    end = reply.index(questions[-1]) + 1 if questions else len(reply)
    return reply[max(0, end - 2) : end]


def link_corrections(story: list[Item]) -> None:
    """A sentence of the user's is never quoted without a later one that may correct it."""
    latest: dict[str, Item] = {}  # for each term, the last possible correction that has it
    needed: dict[Item, float] = {}  # the share of its terms that a correction must have in common
    for item in reversed(story):
        if item.kind not in ("rule", "later", "request"):
            continue
        for other in {latest[term]: None for term in sorted(item.terms & latest.keys())}:
            share = len(item.terms & other.terms) / min(len(item.terms), len(other.terms))
            if other.exchange > item.exchange and share >= needed[other]:
                item.needs.append(other)
                break
        if cues.CORRECTION.among(item.words):
            needed[item] = 0.3
        elif any(term[0].isdigit() for term in item.terms):  # perhaps the same, with a new number
            needed[item] = 0.6
        if item in needed:
            for term in item.terms:
                latest.setdefault(term, item)
