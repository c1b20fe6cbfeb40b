"""Cutting text into the pieces that get quoted, and the terms that make a piece worth quoting."""

import re
import string
from functools import lru_cache
from operator import add

from ctxlab.text.display import tidy
from ctxlab.text.names import is_file as is_file
from ctxlab.text.names import names as names
from ctxlab.text.sentences import is_question as is_question

LONGEST = 400  # characters; a longer sentence is quoted in parts, and a longer line not at all

IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"  # Chinese and Japanese, written without spaces

_SENTENCE_END = re.compile(
    r"([.!?。！？](?:(?<=[.!?])[\"”*)]{0,3}\s+|(?<![.!?])[。！？]*[”」）]?\s*))"
)
_NO_END = re.compile(r"(?:^\W*\d{1,2}|\b(?:[^\W\d]|Mrs?|Ms|Dr|St))\. +$")  # "2. ", "e.g. "
_SHORT_WORD = re.compile(r"\b\w{1,4}\. +$")
_PART = re.compile(rf".{{1,{LONGEST}}}(?:[,;]\s|[，；]|$)|.{{1,{LONGEST}}}\s|.{{1,{LONGEST}}}")
_IDEOGRAPH = re.compile(f"[{IDEOGRAPHS}]")
_WORD = re.compile(rf"[{IDEOGRAPHS}]+|[^\W_{IDEOGRAPHS}]+")
_CODE_LINE = re.compile(r"^[ \t]*(?://|def |import |\S*\d+[:-])| = |[{};]$", re.MULTILINE)
_WRAP = re.compile(r"\n(?<=[^\n]{60}[^\n:|{};>]\n) {0,4}(?=[^\W_]|[`(])(?!\d+[.)] )")
_PHRASE = re.compile(r"\w+(?:[./-]\w+)*")
_NO_LETTER = re.compile(r"[^\w ，。、]|[\d_]")
# For ASCII text, byte tables do the work of _WORD and _NO_LETTER several times faster.
_ONLY_WORDS = bytes(code if chr(code).isalnum() else ord(" ") for code in range(256))
_LETTERS = f"{string.ascii_letters} ".encode()
DEFINITION = re.compile(
    r"(?:(?:export|default|pub|async|public|private|static|final|abstract) )*"
    r"(?P<keyword>defp?|defmodule|func|fn|fun|function|class|type|struct|interface|enum|impl|trait|test"
    r"|describe) (?:\([^)]*\) )?(?P<name>\w+|\"[^\"]+\")(?=[(<\[:,]| [^ ]*$| .*[{=(]| do$|$)"
)


def sentences(text: str) -> list[str]:
    """Each keeps the space or line break after it, so neighbours join up as they were written."""
    found: list[str] = []
    for line in tidy(text).splitlines():
        if line := line.strip():
            found += _split(line)
            found[-1] += "\n"
    return found


def _split(line: str) -> list[str]:
    pieces = _SENTENCE_END.split(line)
    found: list[str] = []
    for text in map(add, pieces[::2], [*pieces[1::2], ""]):
        if (
            text
            and found
            and len(found[-1]) + len(text) <= LONGEST
            and _goes_on(found[-1][-9:], text)
        ):
            found[-1] += text
        elif text:
            found += _PART.findall(text) if len(text) > LONGEST else [text]
    return found


def _goes_on(end: str, text: str) -> bool:
    """Whether a full stop only marked a list's number, an initial or an abbreviation."""
    if ". " not in end or not _SHORT_WORD.search(end):
        return False
    return text[:1].islower() or _NO_END.search(end) is not None


def lines_of(text: str) -> list[str]:
    """Whole lines, without their indentation; of a paragraph on one line, its sentences."""
    found: list[str] = []
    for line in tidy(text).splitlines():
        if len(line := " ".join(line.split())) <= LONGEST / 2:
            found.append(line)
        elif len(line) <= LONGEST or is_prose(line):
            found += [sentence.strip() for sentence in sentences(line)]
    return [line for line in found if line]


def unwrapped(text: str) -> str:
    """Paragraphs that an editor broke at a margin, on one line each, for whole sentences."""
    return _WRAP.sub(" ", text)


def base_name(path: str) -> str:
    """The transcript may come from another system than this one, so both separators count."""
    return path.rpartition("/")[2].rpartition("\\")[2]


def stems(text: str) -> list[str]:
    """Words cut to five letters, which joins most inflections; ideographs go in pairs."""
    text = text.casefold()
    if text.isascii():
        return list(map(_stem, text.encode().translate(_ONLY_WORDS).decode().split()))
    if not _IDEOGRAPH.search(text):
        return list(map(_stem, _WORD.findall(text)))
    found: list[str] = []
    for word in _WORD.findall(text):
        pairs = range(max(1, len(word) - 1)) if _IDEOGRAPH.match(word) else ()
        found += [word[at : at + 2] for at in pairs] or [_stem(word)]
    return found


@lru_cache(maxsize=1 << 15)
def _stem(word: str) -> str:
    return word[:5].removesuffix("s") if word.isalpha() and len(word) > 3 else word


def length(text: str) -> float:
    """Roughly how many words a reader sees, in any script."""
    return len(text.split()) + (0 if text.isascii() else len(_IDEOGRAPH.findall(text)) / 2)


def is_prose(text: str) -> bool:
    """Sentences are mostly letters; code and logs are not."""
    sample = text[:2000]
    others = (
        sample.encode().translate(None, _LETTERS) if text.isascii() else _NO_LETTER.findall(sample)
    )
    return len(others) < 0.15 * len(sample) + 1


def is_document(text: str) -> bool:
    """Prose, and not a source file that is rich in comments."""
    sample = text[:4000]
    code = len(_CODE_LINE.findall(sample)) > sample.count("\n") / 8
    code |= sample.startswith("#!")
    return not code and any(length(line) > 6 and is_prose(line) for line in sample.splitlines())


def is_fragment(text: str, enough: int = 3) -> bool:
    """Too few words to show what they are about. A path or `a.b` counts as one."""
    return len(_PHRASE.findall(text)) < enough and (text.isascii() or length(text) < 2 * enough)


def defined_in(code: str) -> dict[str, None]:
    """The functions and types that a piece of code defines, in its order."""
    hits = (DEFINITION.match(line.strip()) for line in code.splitlines())
    return {hit["name"]: None for hit in hits if hit}
