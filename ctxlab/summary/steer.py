"""A compaction's instructions: "keep the schema, drop the logs", "copy the last message whole".

There is no model to understand them, so they are read as topics to keep and topics to drop.
"""

import re
from dataclasses import dataclass

from ctxlab.summary import cues
from ctxlab.summary.quotes import Item, Quote, speaker
from ctxlab.summary.record import CURRENT, Record
from ctxlab.summary.text import IDEOGRAPHS, stems, tidy

WHOLE = "word for word"
_VERB = re.compile(f"(?P<keep>{cues.KEEP.pattern})|(?P<drop>{cues.DROP.pattern})", re.IGNORECASE)
_SENTENCE_END = re.compile(r"[.;!?](?:\s|$)|[\n。；]")


@dataclass(frozen=True)
class Steering:
    keep: re.Pattern[str]
    drop: re.Pattern[str]
    drop_words: int
    last_message: bool

    @classmethod
    def of(cls, instructions: str) -> "Steering":
        topics: dict[str, set[str]] = {"keep": set(), "drop": set()}
        last_message = False
        for sentence in _SENTENCE_END.split(instructions.lower()):
            for verb, clause in _clauses(sentence):
                clause, found = cues.LAST_MESSAGE.subn(" ", clause)
                last_message |= found > 0 and verb == "keep"
                if not found or verb == "drop" or "," in clause or " and " in clause:
                    topics[verb].update(stems(cues.FILLER.sub(" ", clause)))
        drop = topics["drop"] - topics["keep"]
        return cls(_pattern(topics["keep"]), _pattern(drop), len(drop), last_message)

    def apply(self, quotes: list[Quote], record: Record) -> list[Quote]:
        kept = []
        for quote in quotes:
            text = f"{quote.item.head if quote.item.listing else ''} {quote.text}"
            if hits := len(set(self.keep.findall(text.casefold()))):
                quote.bonus += hits * (0.5 if quote.item.listing else 2)
                if quote.purpose not in ("user", "state"):
                    quote.purpose = "topic"
            if hits or quote.purpose == "state" or not self._drops(quote, text):
                kept.append(quote)
        dropped = set(quotes).difference(kept)
        for quote in kept:
            quote.needs = [needed for needed in quote.needs if needed not in dropped]
        return kept + (_last_message(record, kept) if self.last_message else [])

    def _drops(self, quote: Quote, text: str) -> bool:
        """To drop "the test logs" is not meant to take a rule about tests with it."""
        hits = len(set(self.drop.findall(text.casefold())))
        is_rule = hits and quote.purpose == "user" and cues.RULE.search(text)
        return hits >= (2 if is_rule and self.drop_words > 1 else 1)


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
        if len(stem) > 1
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
