"""Secrets that stand near their name, though not straight after it."""

import re
from collections.abc import Iterator

from ctxlab.text.secrets.names import SecretName
from ctxlab.text.secrets.values import Span, is_prose, is_stand_in, looks_made_up, looks_random

NEARBY_CHARS = 120
_ONE_WORD = re.compile(r"[^\W\d_](?:[^\W\d_A-Z]| )*|[A-Z]+")
_USE_AS_THE = re.compile(r"\b[Uu]se [\"'`]?([^\s\"'`]{4,200})[\"'`]? as (?:the|my) (?:\w+ )?\Z")
_IS_THE = re.compile(r"(?<!\S)(\S{4,200}) (?:as|is|for) (?:the|my|our|your|a) (?:\w+ )?\Z")
_TABLE_BODY = re.compile(r".{1,300}\n[|: -]{3,300}\r?\n((?:\|.{1,300}\n?){1,100})")
_REST_OF_SENTENCE = re.compile(r"[ ,:](?:(?![.!?] )[^\n]){0,60}\S{0,200}")
_LOGIN = re.compile(r"(?i)log ?in|cred|auth|account|connect")
# A word, a number and perhaps a sign, as most people make one: Summer2024!
_TYPICAL_PASSWORD = re.compile(
    r"(?<![\w$@#./-])[A-Z][a-z]{2,20}[!#$@%&*_]?\d{2,6}[a-z!#$@%&*]{0,3}(?![\w(/-])"
)
_WORD = re.compile(r"(?:(?![\"'`(),;<>\[\]{}|\\=:])[!-~]){6,}")


def nearby_secrets(text: str, names: list[SecretName]) -> Iterator[Span]:
    for place in names:
        start, end, kind = place
        if kind == "password" or _LOGIN.search(text, start, end):
            found = _TYPICAL_PASSWORD.finditer(text, end, end + NEARBY_CHARS)
            yield from (each.span() for each in found if each.end() < end + NEARBY_CHARS)
        if kind == "password" and text.endswith("| ", 0, start):
            yield from _column_below(text, start)
        if text[start - 1 : start].strip() in ("", "*") and _ONE_WORD.fullmatch(text, start, end):
            yield from _in_the_sentence(text, place)


def _in_the_sentence(text: str, place: SecretName) -> Iterator[Span]:
    """Made-up words after the name, and the word before it in "use … as the password"."""
    start, end, kind = place
    earlier = max(0, start - 230)
    used = _USE_AS_THE.search(text, earlier, start) if kind in ("password", "key") else None
    if used and not is_stand_in(used[1]) and not is_prose(used[1]):
        yield used.span(1)

    stretches = [rest.span()] if (rest := _REST_OF_SENTENCE.match(text, end)) else []
    stretches += [before.span(1)] if (before := _IS_THE.search(text, earlier, start)) else []
    wants_password = kind == "password" or text[start:end].lower().startswith(("log", "cred"))
    for found in (word for stretch in stretches for word in _WORD.finditer(text, *stretch)):
        word = found[0].rstrip(".*?")
        if is_stand_in(word) or text.endswith(("commit ", "commit `"), 0, found.start()):
            continue
        is_key = kind != "account" and looks_random(word, 20)
        if is_key or (wants_password and len(word) >= 8 and looks_made_up(word)):
            yield found.start(), found.start() + len(word)


def _column_below(text: str, heading: int) -> Iterator[Span]:
    """The cells under a heading of a Markdown table."""
    if table := _TABLE_BODY.match(text, heading):
        column = text[max(0, heading - 300) : heading].rpartition("\n")[2].count("|")
        cell = re.compile(rf"(?m)^(?:[^|\n]*\|){{{column}}} *`?([^|\s`]{{3,}})`? *\|")
        yield from (found.span(1) for found in cell.finditer(text, *table.span(1)))
