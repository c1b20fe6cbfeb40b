"""Reading what follows a command's name."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from ctxlab.core.errors import CtxlabError

AMOUNT = re.compile(r"(\d{1,12}(?:\.\d{1,6})?) ?([a-z%]*)", re.ASCII)
SECONDS = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1),
    **dict.fromkeys(("m", "min", "mins", "minute", "minutes"), 60),
    **dict.fromkeys(("h", "hr", "hour", "hours"), 3_600),
    **dict.fromkeys(("d", "day", "days"), 86_400),
}
QUOTED_OR_COMMENT = re.compile(r"""(?<!\S)(?:(?P<quoted>"[^"]*"|'[^']*')|#.*)""")
FLAG = re.compile(r"(?<!\S)--[\w-]+(?!\S)")


class Misused(CtxlabError):
    """The command's arguments make no sense. Its usage is added to the message."""


def without_comment(text: str) -> str:
    """As in a shell, a comment starts with a word whose first character is #, outside quotes."""
    return QUOTED_OR_COMMENT.sub(lambda found: found["quoted"] or "", text).strip()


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
    return int(_amount(word, {"": 1}, "a count, such as 3", whole=True))


def seconds(text: str) -> float:
    """A time such as "90s", "2 hours" or "1h30m"."""
    parts = re.split(r"(?<=[a-z]) ?(?=\d)", text.lower())
    return sum(_amount(part, SECONDS, "a time, such as 30s, 10m or 2h") for part in parts)


def share(word: str) -> float:
    """A percentage, such as 60%, 60 or 0.6, as a number from 0.01 to 1."""
    percent = _amount(word, {"": 1, "%": 1}, "a percentage")
    percent *= 100 if percent < 1 and "%" not in word else 1
    if not 1 <= percent <= 100:
        raise Misused(f"{word} is not between 1% and 100%")
    return percent / 100


def flag(text: str, name: str) -> tuple[str, bool]:
    """The text without a flag that may stand first or last, and whether the flag was there."""
    rest, times = re.subn(rf"^{name}(?:\s+|$)|\s+{name}$", "", text)
    return rest, bool(times)


def path(text: str) -> str:
    """A file's name: all of the text, so spaces and backslashes need no quotes."""
    if not text or "\0" in text:
        raise Misused("A file's name is missing")
    if len(text) > 2 and text[0] == text[-1] in "'\"":
        return text[1:-1]
    if text[0] in "'\"" and text.count(text[0]) == 1:  # Tab does not close a quote
        text = text[1:]
    if unknown := FLAG.search(text):
        raise Misused(f"There is no option {unknown[0][:40]}")
    return text


def _amount(word: str, units: dict[str, int], what: str, whole: bool = False) -> float:
    found = AMOUNT.fullmatch(word.lower())
    if not found or found[2] not in units or (whole and "." in word):
        raise Misused(f"{word[:40]!r} is not {what}")
    return float(found[1]) * units[found[2]]
