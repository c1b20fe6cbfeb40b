"""Making a conversation's text safe to quote."""

import re

from ctxlab.claude_code import REMINDER_TAG

_ESCAPES = re.compile(
    r"\x1b\[[0-9;?]*[A-Za-z]|[\x00-\x08\x0e-\x1b\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\u2066-\u2069]"
)
_SURROGATES = re.compile("[\ud800-\udfff]")
_CLIENT_TAG = re.compile(rf"<(?=/?(?:{REMINDER_TAG}|summary)>)")


def tidy(text: str) -> str:
    """Text that is safe to quote: it cannot move a cursor, or close the tag that wraps it."""
    if "<" not in text and text.isprintable():
        return text
    return _CLIENT_TAG.sub("‹", _SURROGATES.sub("\ufffd", _ESCAPES.sub("", text)))


def one_line(text: str, limit: int = 400) -> str:
    line = " ".join(tidy(text[: 4 * limit]).split())
    return line if len(line) <= limit else line[:limit].rsplit(" ", 1)[0] + " […]"
