"""Quoting an item so that it can be read alone, and pasted back into the session."""

from itertools import groupby

from ctxlab.analysis.readings import Context
from ctxlab.summary.items import Item
from ctxlab.summary.passages import is_prose
from ctxlab.text import cues
from ctxlab.text.display import one_line
from ctxlab.text.evidence import Claim
from ctxlab.text.sentences import is_question, sentences

QUOTE_CHARS = 420
ASKED_CHARS = 160  # of what the agent had said, before the user's answer to it
STANDS_ALONE = 6  # terms; a shorter sentence of the user's is quoted with its neighbours
NEIGHBOURS_CHARS = 150
BY_CHANCE_CHARS = 12  # a shorter sentence, such as "Good.", is in many a summary
SHORT_REPLY = 25  # words; a message this short leans on what came before it


def quote_of(story: list[Item], at: int) -> str:
    """The item, with its neighbours, after its heading or the words that it answers."""
    item, asked = story[at], one_line(_what_it_answers(story, at), ASKED_CHARS)
    first, last = _passage_around(story, at, QUOTE_CHARS - len(asked))
    text = " ".join(each.text for each in story[first : last + 1])
    room = QUOTE_CHARS - len(asked) - len(text)
    lead = story[first].lead
    while lead and room > 30:
        at_lead = next((n for n in range(first - 1, -1, -1) if story[n] is lead), first - 1)
        gap = " " if at_lead == first - 1 else " […] "  # as for a later point of a list
        text, room = f"{one_line(lead.text, room)}{gap}{text}", room - len(lead.text) - len(gap)
        lead, first = lead.lead, at_lead
    text = text.replace(".: ", ". ").replace(": - ", ": ").removeprefix("- ")
    if is_refusal(item):
        return f"({one_line(item.note, 80)}) {text}"
    return f"Agent: {asked} You: {text}" if asked else text


def is_refusal(item: Item) -> bool:
    """Whether the user turned a tool call down. Half-answered questions only look like that."""
    return item.note.startswith("refusing") and "AskUserQuestion" not in item.note


def marking_kept(quote: str, lost: str, after: Context) -> str:
    """The quote, with "[kept: …]" around the neighbours of `lost` that the summary repeats."""

    def is_kept(sentence: str) -> bool:
        if sentence in lost or lost in sentence or len(sentence) < BY_CHANCE_CHARS:
            return False
        return any(summary.quotes(Claim(sentence)).kept for summary in after.summaries)

    runs = [(kept, " ".join(run)) for kept, run in groupby(sentences(quote), is_kept)]
    if not any(kept for kept, _ in runs):
        return quote
    return " ".join(f"[kept: {text}]" if kept else text for kept, text in runs)


def _passage_around(story: list[Item], at: int, room: int) -> tuple[int, int]:
    """The first and the last of the neighbours that are read with an item, as far as they fit."""
    first = last = at
    room -= len(story[at].text)
    if story[at].who == "User":  # the summary may well have kept the user's other sentences
        room = 0 if len(story[at].terms) >= STANDS_ALONE else min(room, NEIGHBOURS_CHARS)
    while first > 0 and _joins(story[first - 1], story[first]):
        if len(story[first - 1].text) >= room:
            break
        first -= 1
        room -= len(story[first].text) + 1
    while last + 1 < len(story) and _joins(story[last], story[last + 1]):
        if len(story[last + 1].text) >= room:
            break
        last += 1
        room -= len(story[last].text) + 1
    return first, last


def _joins(one: Item, following: Item) -> bool:
    """Whether two items are read together: a paragraph, or the lines of a request."""
    if (one.source, one.who) != (following.source, following.who):
        return False
    if following.same_line:
        return one.who == "User" or not cues.STEP.opens(following.words)
    return one.kind == following.kind == "request" and is_prose(one.text + following.text)


def _what_it_answers(story: list[Item], at: int) -> str:
    """The agent's words that a short message of the user's replies to, if it is such a reply."""
    item = story[at]
    if item.who != "User":
        return ""
    if offers := [other.text for other in item.needs if other.who == "Agent"]:
        return " ".join(offers)
    before = story[at - 1] if at else item
    objects = cues.NEGATION.opens(item.words) or cues.CORRECTION.opens(item.words)
    is_reply = before.who == "Agent" and len(item.words) <= SHORT_REPLY
    leans_on_it = item.kind != "rule" and (objects or is_question(before.text))
    return before.text if is_reply and leans_on_it else ""
