"""Reading what follows a command's name."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from ctxlab.core.errors import CtxlabError

AMOUNT = re.compile(r"(\d{1,12}(?:\.\d{1,6})?) ?([a-z%]*)", re.ASCII)
SECONDS = {"s": 1, "m": 60, "min": 60, "h": 3_600, "d": 86_400}


class Misused(CtxlabError):
    """The command's arguments make no sense. Its usage is added to the message."""


def choice(word: str, choices: Iterable[str], what: str) -> str:
    """One of `choices`. A typo gets the nearest."""
    names = list(choices)
    if word.lower() in names:
        return word.lower()
    near = get_close_matches(word[:40].lower(), names, n=1)
    hint = f"did you mean {near[0]}?" if near else f"choose from {', '.join(names)}."
    raise CtxlabError(f"There is no {what} {word[:40]!r}; {hint}")


def dollars(word: str) -> float:
    return _amount(word, {"": 1}, "a number of dollars")


def count(word: str) -> int:
    return int(_amount(word, {"": 1}, "a whole number", whole=True))


def seconds(word: str) -> float:
    return _amount(word, SECONDS, "a time, such as 30s, 10m or 2h")


def share(word: str) -> float:
    percent = _amount(word, {"": 1, "%": 1}, "a percentage")
    if not 1 <= percent <= 100:
        raise Misused(f"{word} is not between 1% and 100%")
    return percent / 100


def path(text: str) -> str:
    """The whole of the text, so spaces and backslashes need no quotes. Quotes do no harm."""
    if not text or "\0" in text:
        raise Misused("A file's name is missing")
    return text[1:-1] if len(text) > 2 and text[0] == text[-1] in "'\"" else text


def _amount(word: str, units: dict[str, int], what: str, whole: bool = False) -> float:
    found = AMOUNT.fullmatch(word.lower())
    if not found or found[2] not in units or (whole and "." in word):
        raise Misused(f"{word[:40]!r} is not {what}")
    return float(found[1]) * units[found[2]]
