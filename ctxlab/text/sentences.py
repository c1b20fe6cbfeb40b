"""Splitting text into sentences. A line break always ends one, as it does in a list or in code."""

import re
from collections.abc import Iterator

from ctxlab.text.display import tidy
from ctxlab.text.words import Span

LONGEST = 400  # characters; a longer sentence is cut into parts, at a comma or a space if it can be

_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")
_END = re.compile(r"[.!?][\"”’*_)]{0,3}(?=\s)|[。！？]+[”」）*]*")
# A full stop that ends no sentence: a list's number, an initial, an abbreviation.
_NO_END = re.compile(
    r"(?:^\W*\d{1,2}|(?<![\w'’])(?:[A-Z]|Mrs?|M[sxt]|Dra?|Prof|Sra?|St|Rev|Capt|Ing"
    r"|vs|cf|approx|npr|bzw|e\.g|i\.e|z\.B))\.$"
)
# These end a sentence only before a capital, and not in "by 9 a.m. Monday".
_MAY_GO_ON = re.compile(
    r"(?:\b(?:etc|incl|excl|resp|esp|ex|np|tj|ca|dept|al|[a-z]\.[a-z]"
    r"|Inc|Ltd|Corp|Co|Jr|Ave|Fig|Sec|Vol|Jan|Feb|Aug|Sept?|Oct|Nov|Dec)|\.\.)\.$"
)
_NUMBERED = re.compile(r"\b(?:N[or]|min|max|pp?)\.$")  # "No. 5", but not "No. try again"
_DAY_OR_ZONE = re.compile(r"(?:(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|[CEMP][EDS]?S?T|UTC)\b")
_PART = re.compile(
    rf"\S.{{0,{LONGEST - 1}}}$|\S.{{{LONGEST // 2},{LONGEST - 2}}}[,;，；、](?!\d)"
    rf"|\S.{{0,{LONGEST - 1}}}(?=\s)|\S{{1,{LONGEST}}}"
)


def sentences(text: str) -> list[str]:
    """The sentences of a text, each safe to quote and without space around it."""
    text = tidy(text)
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> Iterator[Span]:
    """Where each sentence starts and ends. `text[first_start:last_end]` joins neighbours up."""
    for line in _LINE.finditer(text):
        start = line.start()
        for stop in _END.finditer(text, start, line.end()):
            if not _goes_on(text, start, stop.end()):
                yield from _parts(text, start, stop.end())
                start = stop.end()
        yield from _parts(text, start, line.end())


def is_question(sentence: str) -> bool:
    return sentence.rstrip('\n *_"”)').endswith(("?", "？"))


def _goes_on(text: str, start: int, end: int) -> bool:
    """Whether the sentence that began at `start` continues past the full stop before `end`."""
    tail = text[max(start, end - 12) : end]
    if _NO_END.search(tail):
        return True
    after = text[end + 1 : end + 12]
    if _NUMBERED.search(tail):
        return after[:1].isdigit()
    is_new = after[:1].isupper() and not _DAY_OR_ZONE.match(after)
    return _MAY_GO_ON.search(tail) is not None and not is_new


def _parts(text: str, start: int, end: int) -> Iterator[Span]:
    return (part.span() for part in _PART.finditer(text, start, end))
