"""The user's own sentences, and which of them a session can least afford to forget."""

import re
from typing import NamedTuple

from ctxlab.analysis.wording import content_words, sentences, words
from ctxlab.core.blocks import Block
from ctxlab.text.cues import LATER, RULE
from ctxlab.text.prose import is_question, names

_FENCE = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.MULTILINE | re.DOTALL)
# What people paste with no fence: a clock time, "file.go:12: ", key=value, a terminal's lines.
_PASTED = re.compile(
    r"\d\d:\d\d:\d\d|^\S+\.\w+:\d+: |\w=\S{1,80} \w{1,40}=|\":|[⎿⏺│├└]|^(?:\$|//) "
)
_CHOICE = re.compile(r"\b(?:instead of|rather than|should(?: not|n['’]t))\b", re.IGNORECASE)
_WEIGHTS = {"rule": 3, "answer": 3, "plan": 2, "request": 1, "question": 0.4}
LONG_PROMPT = 1_500  # characters; a longer one is mostly pasted: a plan, a ticket or a log


class Said(NamedTuple):
    text: str
    kind: str  # "rule", "plan" (for later), "answer" (in a result), "request" or "question"
    weight: float


def user_text(block: Block) -> str:
    """The user also speaks inside results: to reject an edit, or to answer a question."""
    return block.user_words or (block.text if block.kind == "prompt" else "")


def said_in(block: Block) -> list[Said]:
    return weighed(user_text(block), block)


def weighed(text: str, block: Block) -> list[Said]:
    """The sentences that carry something: not "ok, go on", code or a pasted log."""
    found = []
    for sentence in filter(_is_prose, sentences(_own(text))):
        kind = _kind_of(sentence, block)
        detail = len(content_words(sentence)) + 3 * len(names(sentence))
        weight = _WEIGHTS[kind] + min(detail, 10) / 10
        found.append(Said(sentence, kind, weight / 3 if len(text) > LONG_PROMPT else weight))
    return found


def _own(text: str) -> str:
    """The text without code, and without all from the first pasted line to the last."""
    lines = _FENCE.sub("", text).splitlines()
    pasted = [number for number, line in enumerate(lines) if _PASTED.search(line)]
    if len(pasted) > 1:  # one alone may be the user's own: "deploy at 09:00:00"
        del lines[pasted[0] : pasted[-1] + 1]
    return "\n".join(lines)


def _is_prose(sentence: str) -> bool:
    if len(words(sentence)) < 3 or len(content_words(sentence)) < 2:
        return False
    return sum(char.isalnum() or char == " " for char in sentence) > 0.75 * len(sentence)


def _kind_of(sentence: str, block: Block) -> str:
    if is_question(sentence):
        return "request" if block.user_words else "question"
    if RULE.search(sentence) or _CHOICE.search(sentence):
        return "rule"
    if block.user_words:
        return "answer"
    return "plan" if LATER.search(sentence) else "request"
