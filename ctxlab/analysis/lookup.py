"""Answering a question from the context with no model: by finding the line that fits it best."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from math import log
from typing import Literal, NamedTuple

from ctxlab.analysis.traffic import name_of, speaker_of, step_of, traffic
from ctxlab.analysis.wording import content_words, sentences, stem
from ctxlab.core.blocks import Block
from ctxlab.core.events import Event
from ctxlab.core.trace import Trace
from ctxlab.text.display import one_line
from ctxlab.text.prose import is_question

ENOUGH = 0.5  # the share of the question's words, weighted by rarity, that an answer must have
MARGIN = 0.15  # by how much a line that is gone must fit better than the best that is left

_HEADING = re.compile(r"(?:\d+\t)?#+ [^:]*[^.:]")  # it names a subject, and states nothing
_FILE_NAME = re.compile(r"\w\w\.[a-z]{1,4}\b")
_BAN = re.compile(r"\b(?:never|(?:must|should|do)(?: i| we| you)? ?n[o'’]t)\b")


@dataclass(frozen=True, repr=False)
class Answer:
    state: Literal["in context", "gone", "never said"]
    line: str = ""  # the best line; if it is gone, this comes from the log
    block: Block | None = None  # where the line is, or was
    step: int | None = None  # of the event that took it
    event: Event | None = None
    taken_by: str = ""  # that event in words, such as "compaction 2"

    def __str__(self) -> str:
        """Says where the line is or what took it. It quotes nothing: see `line` for that."""
        if self.block is None:
            return "Nothing in this session matches the question's words."
        source = f"{speaker_of(self.block)} (block {self.block.id})"
        if self.state == "in context":
            return f"In context now, in {source}."
        return f"Gone: it was in {source}, until {self.taken_by} at step {self.step}."

    def __repr__(self) -> str:
        return f"<{self}>"


class _Line(NamedTuple):
    text: str
    block: Block
    matched: set[str]


def lookup(trace: Trace, question: str, step: int = -1) -> Answer:
    """The line of the context after `step` that best matches `question`, or what took it."""
    seen: dict[int, Block] = {}
    taken: dict[int, int] = {}  # the step at which each absent block left
    for at, _, left, came in islice(traffic(trace), max(0, step_of(trace, step) + 1)):
        taken.update((block.id, at) for block in left)
        for block in came:
            seen[block.id] = block
            taken.pop(block.id, None)
    ranked = _ranked(list(seen.values()), content_words(question) | _ban_in(question))
    if not ranked:
        return Answer("never said")
    best_fit, best = ranked[0]
    for fit, line in ranked:
        if line.block.id not in taken and fit >= best_fit - MARGIN:
            return Answer("in context", one_line(line.text, 500), line.block)
    # Copies of a line may have outlived it, so the last one to leave says what took it.
    at = max(taken[line.block.id] for fit, line in ranked if fit == best_fit)
    event = trace.events[at]
    return Answer("gone", one_line(best.text, 500), best.block, at, event, name_of(trace, event))


def _ranked(blocks: list[Block], asked: set[str]) -> list[tuple[float, _Line]]:
    """The lines that fit well enough, best first."""
    lines = [line for block in blocks for line in _matches(block, asked)]
    counts = Counter(word for line in lines for word in line.matched)
    # A rare word says more. One that is nowhere may only be the asker's own way of putting it.
    weights = {word: 1 / log(2 + counts[word]) if counts[word] else 0.4 for word in asked}
    whole = sum(weights.values())
    fits = [(round(sum(weights[w] for w in line.matched) / whole, 6), line) for line in lines]
    return sorted((item for item in fits if item[0] >= ENOUGH), key=_merit, reverse=True)


def _merit(item: tuple[float, _Line]) -> tuple[float, bool, bool, int]:
    """On a tie: what the user said or a summary kept, then a line with a figure, then the newer."""
    fit, line = item
    return fit, line.block.kind in ("prompt", "summary"), _has_figure(line.text), line.block.id


def _has_figure(text: str) -> bool:
    return any(map(str.isdigit, text.partition(" ")[2]))  # the first word may be a line number


def _matches(block: Block, asked: set[str]) -> list[_Line]:
    text = block.text
    if block.kind == "tools" or not _touches(text, asked):
        return []
    found = []
    for sentence in sentences(text):
        if _touches(sentence, asked) and not _HEADING.fullmatch(sentence):
            has = content_words(sentence) | _implied(sentence)
            if has & asked and has - asked and not is_question(sentence):  # it must add something
                found.append(_Line(sentence, block, has & asked))
    return found


def _touches(text: str, asked: set[str]) -> bool:
    """A quick test that rules out most text before it is split into words."""
    folded = text.casefold()
    return any(word in folded for word in asked) or ("never" in asked and bool(_ban_in(text)))


def _implied(sentence: str) -> set[str]:
    """A question says "number" or "file" where its answer has a figure or a file's name."""
    holds = {"number": _has_figure(sentence), stem("file"): _FILE_NAME.search(sentence)}
    return {word for word, found in holds.items() if found} | _ban_in(sentence)


def _ban_in(text: str) -> set[str]:
    """All ways to forbid a thing count as one word."""
    return {"never"} if _BAN.search(text.casefold()) else set()
