"""Judging from text alone whether something that was said is still there."""

import re
from collections.abc import Iterable
from functools import cached_property, lru_cache

from ctxlab.text import prose

_WORD = re.compile(rf"[{prose.IDEOGRAPHS}]|[^\W_{prose.IDEOGRAPHS}]+")  # an ideograph is a word
_ENDING = re.compile(r"(?<=\w{3})(?:ing|ed|es|e|(?<!s)s)$")
_DOUBLED = re.compile(r"(?<=\w\w)(\w)\1$")  # as in "capp(ed)"
_COMMON = """a about after again all also am an and any are as at be because been before being both
    but by can could d did didn do does doesn doing don each else etc for from get got had has have
    he her here his how i if in into is isn it its just let lets like ll m many may maybe me might
    more much must my need no not now of ok okay on one only or other our out over please re really
    s said same say she should so some still such sure t than that the their them then there these
    they think this those to too up us ve very want was we were what when where which while who why
    will with would yeah yes you your"""
COMMON = frozenset(_COMMON.split())

PASSAGE_WORDS = 60  # a rewording must stand together, not be scattered over a long summary


def words(text: str) -> list[str]:
    """The text without its case, punctuation, spacing and Markdown."""
    return _WORD.findall(text.casefold())


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    """Crude, but enough to make "rounds", "rounded" and "rounding" one word."""
    return _DOUBLED.sub(r"\1", _ENDING.sub("", word))[:7] if word.isalpha() else word


def content_words(text: str) -> set[str]:
    return {stem(word) for word in words(text) if word not in COMMON}


def sentences(text: str) -> list[str]:
    return [sentence.strip() for sentence in prose.sentences(text)]


class Text:
    """A text to be searched, many times over. Each form of it is made when it is first needed."""

    def __init__(self, text: str) -> None:
        self.folded = text.casefold()

    @cached_property
    def words(self) -> list[str]:
        return words(self.folded)

    @cached_property
    def joined(self) -> str:
        return f" {' '.join(self.words)} "

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Where each stem stands, counted in words."""
        places: dict[str, list[int]] = {}
        for place, word in enumerate(self.words):
            places.setdefault(stem(word), []).append(place)
        return places

    def has(self, phrase: "Phrase") -> bool:
        """The same words in the same order."""
        # Splitting into words is the slow part, and a plain search rules out nearly every text.
        return all(map(self.folded.__contains__, phrase.clues)) and phrase.joined in self.joined

    def retells(self, phrase: "Phrase") -> bool:
        """Whether one passage has more than half of the phrase's content words, in any order."""
        found = [(place, word) for word in phrase.stems for place in self.places.get(word, ())]
        return 2 * _most_together(found, PASSAGE_WORDS) > len(phrase.stems)

    def has_keys(self, keys: Iterable[str]) -> bool:
        """Whether one passage has every key. A key may be the start of a word, not of a number."""
        keys = {key.casefold() for key in keys}
        if not all(key in self.folded for key in keys):
            return False
        found = [(hit.start(), key) for key in keys for hit in _key(key).finditer(self.folded)]
        return _most_together(found, PASSAGE_WORDS * 7) == len(keys)  # in characters


class Phrase:
    """Words to look for."""

    def __init__(self, text: str) -> None:
        found = words(text)
        self.joined = f" {' '.join(found)} " if found else "\0"  # no words match nothing
        self.clues = sorted(set(found), key=len, reverse=True)[:8]
        self.stems = content_words(text)


def closest_line(text: str, phrase: Phrase) -> str:
    return max(sentences(text), key=lambda s: len(content_words(s) & phrase.stems), default="")


@lru_cache(maxsize=1_000)
def _key(key: str) -> re.Pattern[str]:
    """So that "30" is not found in "1300" or "305", nor "cent" in "recent"."""
    before = r"(?<![a-z0-9])" if re.match(r"[a-z0-9]", key) else ""
    return re.compile(before + re.escape(key) + (r"(?!\d)" if key[-1:].isdigit() else ""))


def _most_together(found: list[tuple[int, str]], span: int) -> int:
    """The most different words among these (place, word) pairs that lie within `span`."""
    found.sort()
    counts: dict[str, int] = {}
    most = first = 0
    for place, word in found:
        counts[word] = counts.get(word, 0) + 1
        while found[first][0] < place - span:
            behind = found[first][1]
            counts[behind] -= 1
            if not counts[behind]:
                del counts[behind]
            first += 1
        most = max(most, len(counts))
    return most
