"""A compaction's instructions: "keep the schema, drop the logs", "copy the last message whole".

There is no model to understand them, so they are read as topics to keep and topics to drop.
"""

import re
from collections import defaultdict
from dataclasses import dataclass

from ctxlab.summary.quotes import Item, Quote, speaker
from ctxlab.summary.record import CURRENT, Record
from ctxlab.text import cues
from ctxlab.text.display import tidy
from ctxlab.text.prose import IDEOGRAPHS, stems

WHOLE = "word for word"
_VERB = re.compile(f"(?P<keep>{cues.KEEP.pattern})|(?P<drop>{cues.DROP.pattern})", re.IGNORECASE)
_TOPIC_END = re.compile(r"[,，、和]| (?:and|i|и|oraz) ")
_SENTENCE_END = re.compile(r"[.;!?](?:\s|$)|[\n。；]")


@dataclass(frozen=True)
class Steering:
    topics: list[set[str]]  # to keep, each as its stems
    keep: re.Pattern[str]  # finds any of those
    drop: re.Pattern[str]
    drop_words: int
    last_message: bool

    @classmethod
    def of(cls, instructions: str) -> "Steering":
        topics: dict[str, list[set[str]]] = {"keep": [], "drop": []}
        last_message = False
        for sentence in _SENTENCE_END.split(instructions.lower()):
            for verb, clause in _clauses(sentence):
                for phrase in _TOPIC_END.split(clause):
                    if cues.LAST_MESSAGE.search(phrase):
                        last_message |= verb == "keep"
                    elif words := {w for w in stems(cues.FILLER.sub(" ", phrase)) if len(w) > 1}:
                        topics[verb].append(words)
        keep = set().union(*topics["keep"])
        drop = set().union(*topics["drop"]) - keep
        return cls(topics["keep"], _pattern(keep), _pattern(drop), len(drop), last_message)

    def apply(self, quotes: list[Quote], record: Record) -> list[Quote]:
        texts = {q: f"{q.item.head} {q.text}" if q.item.listing else q.text for q in quotes}
        wanted = {quote: text for quote, text in texts.items() if self.keep.search(text)}
        for topic in self.topics:
            _promote(topic, wanted)
        dropped = {
            quote
            for quote, text in texts.items()
            if quote not in wanted and quote.purpose != "state" and self._drops(quote, text)
        }
        kept = [quote for quote in quotes if quote not in dropped]
        for quote in kept:
            quote.needs = [needed for needed in quote.needs if needed not in dropped]
        return kept + (_last_message(record, kept) if self.last_message else [])

    def _drops(self, quote: Quote, text: str) -> bool:
        """To drop "the test logs" is not meant to take a rule about tests with it."""
        hits = len(set(self.drop.findall(text.casefold())))
        is_rule = hits and quote.purpose == "user" and cues.RULE.search(text)
        return hits >= (2 if is_rule and self.drop_words > 1 else 1)


def _promote(topic: set[str], texts: dict[Quote, str]) -> None:
    """Of "the last pickup", the rare word marks the topic, and the common one only adds to it."""
    scores: dict[Quote, float] = defaultdict(float)
    for stem in sorted(topic):
        pattern = _pattern({stem})
        hits = [quote for quote, text in texts.items() if pattern.search(text)]
        for quote in hits:
            scores[quote] += 1 / len(hits)
    best = max(scores.values(), default=0)
    about = [quote for quote, score in scores.items() if score >= best / 3]
    for quote in about:  # a narrow topic goes first, so that a wide one cannot crowd it out
        quote.bonus += scores[quote] / best / len(about) ** 0.5 * (2 if quote.words else 0.5)
        if quote.purpose not in ("user", "state"):
            quote.purpose = "topic"


def _clauses(sentence: str) -> list[tuple[str, str]]:
    """What follows each verb. Words with no verb before them are a topic to keep."""
    clauses, verb, start = [], "keep", 0
    for match in _VERB.finditer(sentence):
        clauses.append((verb, sentence[start : match.start()]))
        verb, start = match.lastgroup or verb, match.end()
    return [*clauses, (verb, sentence[start:])]


def _pattern(topics: set[str]) -> re.Pattern[str]:
    """Finds a word that begins with one of these stems; a short stem has to be the whole word."""
    parts = [
        stem
        if re.match(f"[{IDEOGRAPHS}]", stem)
        else rf"(?<![^\W_]){stem}" + (r"(?:.?ing|.?ed|s)?(?![^\W_])" if len(stem) < 5 else "")
        for stem in sorted(topics)
    ]
    return re.compile("|".join(parts) or r"\A(?!)", re.IGNORECASE)


def _last_message(record: Record, quotes: list[Quote]) -> list[Quote]:
    """The last reply, and the user's message if one follows it, exactly as they were written."""
    whole: list[Quote] = []
    for at, entry in reversed(list(enumerate(record.entries))):
        if entry.voice == "agent" or (entry.voice == "user" and not whole):
            fence = "~" * max([3, *(len(run) + 1 for run in re.findall("~+", entry.text))])
            item = Item(CURRENT, (at,), speaker(entry.voice.title(), entry.turn, WHOLE))
            whole.append(Quote(item, f"\n{fence}\n{tidy(entry.text)}\n{fence}", "whole", bonus=1))
            own = [q for q in quotes if q.item.order == (at,) and not q.item.listing]
            whole[-1].replaces = own
        if entry.voice == "agent":
            break
    return whole
