"""The user's own sentences, and which of them a session can least afford to forget."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxlab.analysis.wording import content_words, sentences, words
from ctxlab.core.blocks import Block

_RULE = re.compile(
    r"\b(never|always|must|do not|don['’]?t|shouldn['’]?t|should not|avoid|make sure|remember"
    r"|instead of|rather than|from now on|prefer|no need)\b",
    re.IGNORECASE,
)
_LATER = re.compile(r"\b(later|afterwards|after that|at the end|next time|follow-?up)\b", re.I)
_FENCE = re.compile(r"^\s*```.*?(?:^\s*```|\Z)", re.MULTILINE | re.DOTALL)
LONG_PROMPT = 1_500  # characters; a longer one is mostly pasted: a plan, a ticket or a log


class Said(NamedTuple):
    text: str
    block: Block
    kind: str  # "rule", "plan" (for later), "answer" (inside a tool's result) or "request"
    weight: float


def user_text(block: Block) -> str:
    """The user also speaks inside results: to reject an edit, or to answer a question."""
    return block.text if block.kind == "prompt" else block.user_words


def said_in(block: Block) -> Iterator[Said]:
    """The block's sentences that carry something: not "ok, go on", code or a pasted log."""
    text = user_text(block)
    for sentence in sentences(_FENCE.sub("", text)):
        if _is_prose(sentence):
            kind = _kind_of(sentence, block)
            weight = {"rule": 3, "answer": 3, "plan": 2, "request": 1}[kind]
            weight_of_detail = min(len(content_words(sentence)), 10) / 10
            pasted = len(text) > LONG_PROMPT
            yield Said(sentence, block, kind, (weight + weight_of_detail) / (3 if pasted else 1))


def _is_prose(sentence: str) -> bool:
    if len(sentence) > 600 or len(words(sentence)) < 4 or len(content_words(sentence)) < 2:
        return False
    return sum(char.isalpha() or char == " " for char in sentence) > 0.75 * len(sentence)


def _kind_of(sentence: str, block: Block) -> str:
    if _RULE.search(sentence) and not sentence.endswith("?"):
        return "rule"
    if block.kind != "prompt":
        return "answer"
    return "plan" if _LATER.search(sentence) else "request"
