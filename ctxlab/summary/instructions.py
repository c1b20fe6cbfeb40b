"""A compaction's instructions: "keep the schema, drop the logs", "copy the last message".

There is no model to understand them, so they are read as topics to keep and topics to drop. To
lose something by mistake is worse than to keep it, so whatever is unclear counts as "keep".
"""

import re

from ctxlab.summary.items import Item, Record
from ctxlab.summary.render import WHOLE
from ctxlab.text import cues
from ctxlab.text.display import one_line, tidy
from ctxlab.text.search import search
from ctxlab.text.sentences import sentences
from ctxlab.text.words import terms, words

MATCHES = 12  # so many items are promoted for one topic
PROMOTION = 15

_CLAUSE_END = re.compile(
    r"([,;，、；和]| (?:and|but|except|e|mas|i|и|ali|ale|oraz) )", re.IGNORECASE
)
_TURNS = re.compile(" (?:but|except|mas|ali|ale) ", re.IGNORECASE)  # "drop all but the schema"
_POLITE = ("please", "also", "just", "then")
# After these, the words are those of the thing to keep: "keep the rule: skip slow tests".
_QUOTES = re.compile(
    r"[:：\"“「]|\b(?:that|que|da|że|rules? \w+)\b"
    r"|\b(?:remember|forget|said|told you|asked|agreed|decided|decision|need|have|not|never) to\b",
    re.IGNORECASE,
)
_ALL = ("everything", "all")


def follow(instructions: str, record: Record) -> None:
    """Change the record's items, so that choosing among them follows the instructions."""
    keep, drop = topics_in(instructions)
    wanted: set[Item] = set()
    for topic in keep:
        if cues.LAST_MESSAGE.search(topic):
            wanted.update(_last_messages(record))
        else:
            wanted.update(_promote(_subject(topic), record))
    kept_terms = {term for topic in keep for term in terms(_subject(topic))}
    for topic in drop:
        if unwanted := set(terms(_subject(topic))) - kept_terms:
            _drop(unwanted, wanted, record)


def topics_in(instructions: str) -> tuple[list[str], list[str]]:
    """The clauses that name something to keep, and those that name something to drop."""
    keep: list[str] = []
    drop: list[str] = []
    for sentence in sentences(instructions):
        topics, quoting, keeps_all = keep, False, False
        pieces = ["", *_CLAUSE_END.split(sentence)]
        for joint, clause in zip(pieces[::2], pieces[1::2], strict=True):
            said = [word for word in words(clause) if word not in _POLITE]
            if quoting and joint.strip().lower() not in (";", "but"):
                topics = keep
            elif _says_drop(said) or (topics is keep and _is_exception(joint, said, keeps_all)):
                topics = drop
            elif cues.KEEP.among(said) or cues.NEGATION.among(said) or _TURNS.fullmatch(joint):
                topics = keep
            quoting = topics is keep and (quoting or _QUOTES.search(clause) is not None)
            keeps_all = cues.KEEP.opens(said) and said[-1] in _ALL if said else keeps_all
            topics.append(clause)
    return keep, drop


def _says_drop(said: list[str]) -> bool:
    """Whether a clause begins as "drop the logs" or "don't keep the logs" does."""
    if cues.DONT_KEEP.opens(said):
        return True
    return cues.DROP.opens(said) and not cues.KEEP.among(said) and not cues.NEGATION.among(said)


def _is_exception(joint: str, said: list[str], keeps_all: bool) -> bool:
    """Whether a clause is the end of "keep everything except the logs" or "… but not the logs"."""
    if not _TURNS.fullmatch(joint) or cues.KEEP.among(said) or cues.DROP.among(said):
        return False
    return said[:2] == ["not", "the"] or (keeps_all and said[:1] in (["the"], ["for"]))


def _subject(clause: str) -> str:
    """A clause without its verb."""
    said = words(cues.KEEP.without_parts(cues.DROP.without_parts(clause)))
    for cue in (cues.DONT_KEEP, cues.KEEP, cues.DROP, cues.FILLER):
        said = cue.without_phrases(said)
    return " ".join(said)


def _promote(topic: str, record: Record) -> list[Item]:
    """Raise the items that match a topic best. Only now is all tool output looked at."""
    if not terms(topic):
        return []
    items = record.items
    texts = [item.text for item in items] + [output.text for output in record.outputs]
    matches = search(texts, topic, MATCHES)
    promoted = []
    for match in matches:
        if match.source < len(items):
            item = items[match.source]
        else:
            call, _, exchange, source = record.outputs[match.source - len(items)]
            item = Item("brief", "Tool data", one_line(str(match.passage)), call, exchange, source)
            record.story.append(item)
        item.boost = max(item.boost, 1 + PROMOTION * (match.score / matches[0].score) ** 2)
        promoted.append(item)
    record.story.sort(key=lambda item: item.source)
    return promoted


def _drop(topic: set[str], wanted: set[Item], record: Record) -> None:
    """Leave out what is about a topic. A rule must have all of the topic's words to go."""

    def stays(item: Item) -> bool:
        enough = len(topic) if item.kind == "rule" else len(topic) / 2
        is_spared = item in wanted or item.kind in ("state", "action")
        return is_spared or len(topic & item.terms) < enough

    record.story = list(filter(stays, record.story))
    record.ledger = list(filter(stays, record.ledger))
    record.current = {key: item for key, item in record.current.items() if stays(item)}


def _last_messages(record: Record) -> list[Item]:
    """Add the last reply, and a message of the user's after it, exactly as they were written."""
    whole = []
    for who, (source, text) in record.last_messages.items():
        if parts := [item for item in record.story if item.source == source]:
            whole.append(Item("state", who, tidy(text), WHOLE, parts[0].exchange, source, boost=10))
            record.story.insert(record.story.index(parts[0]), whole[-1])
    return whole
