"""Finding a phrase word for word, as a person would have copied it from a screen.

Both texts are reduced to their words and operators, and compared with no spaces between. So case,
accents, punctuation, Markdown and line breaks do not matter, while `a != b` differs from `a == b`
and 30 from 300. A phrase that is not found is tried again without what a screen leaves out, such
as a link's address.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate

from ctxlab.text.words import Span, fold, is_unspaced, word_spans

_OPERATOR = re.compile(
    r"[=+$%€£]|!(?==)|[<>](?==)"
    r"|(?<=[\w`*] )[<>](?= [\w`*])"  # a comparison, and not a tag or a Markdown quotation
    r"|(?<![^\s=(:`*])-(?=\d)"  # a minus, and not a hyphen
)
# Each choice starts with a plain character, which lets `re` skip ahead to the next one.
_NOT_ON_SCREEN = re.compile(
    r"\((?<=\]\()[^()\s]*(?:\([^()\s]*\))?\)"  # a link's address
    r"|&#?\w{2,6};|</?(?:br|b|i|em|strong|code|kbd|sub|sup|summary|details) ?/?>"  # HTML
    r"|\x1b\[[0-9;]*m|\\[nt]"  # a colour; a line break inside JSON
    r"|\n *\d+(?:[→\t]|[.)] )"  # a line's number; a list's, which a screen may renumber
)
_LIST_NUMBER = re.compile(r"^\W*(?:\d+|[a-z]|[ivx]+)[.)] +(?=\S)")
_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
_MARKS = re.compile(r"\W+")


class Phrase:
    """Words to look for.

    Args:
        text: The phrase. A single word of letters also matches the start of a longer word, or a
            part of a name such as getTotal.
        cut_off: Whether its first and last word may be incomplete. A number never may.
    """

    def __init__(self, text: str, cut_off: bool = False) -> None:
        self.text = _LIST_NUMBER.sub("", text.strip())
        self.letters = _letters(self.text)
        tokens = [token for token, _ in _tokens(self.text)]
        # What a screen leaves out stands between words. Without spaces, it may stand anywhere.
        whole = [
            _letters(token[0] if is_unspaced(token[0]) else token) for token in tokens if token
        ]
        self.longest, self.next_longest, *_ = sorted([*whole, "", ""], key=len, reverse=True)
        self.joined = "".join(tokens)
        self.numbers = _numbers(tokens)
        self.is_one_word = len(tokens) == 1 and self.text.isalpha() and self.text.isascii()
        self.cut_off = cut_off or (len(tokens) == 1 and self.text.isalpha())


class Page:
    """A text in which phrases are looked for. It is split into words only if one may be there."""

    def __init__(self, text: str) -> None:
        self.text = text

    def may_have(self, phrase: Phrase) -> bool:
        """A quick first look, which rules out nearly every text."""
        return phrase.longest in self._letters and phrase.next_longest in self._letters

    def places(self, phrase: Phrase) -> Iterator[Span]:
        """Each place in the text that has the phrase."""
        if not phrase.letters:  # only punctuation, such as "=>"
            if phrase.text and (at := self.text.find(phrase.text)) >= 0:
                yield at, at + len(phrase.text)
            return
        yield from self._places(phrase)
        if self._on_screen:
            yield from self._on_screen._places(phrase)

    def _places(self, phrase: Phrase) -> Iterator[Span]:
        if phrase.letters not in self._letters:
            return
        tokens, spans, joined, starts = self._split
        at = joined.find(phrase.joined)
        while at >= 0:
            end = at + len(phrase.joined)
            first, last = bisect_right(starts, at) - 1, bisect_left(starts, end) - 1
            before, after = joined[starts[first] : at], joined[end : starts[last + 1]]
            starts_well = _may_cut(before[-1:], phrase.joined[0], phrase)
            ends_well = _may_cut(after[:1], phrase.joined[-1], phrase)
            if phrase.is_one_word and (before or after):
                # "test" is in "tests" and "runTest", but not in "latest" or "state stored".
                begins = spans[first][0] + len(before)
                is_part = not before[-1:].isalpha() or self.text[begins : begins + 1].isupper()
                starts_well = first == last and is_part
            # Without its spaces, "1 23" would equal "12 3".
            same_numbers = phrase.cut_off or _numbers(tokens[first : last + 1]) == phrase.numbers
            if starts_well and ends_well and same_numbers:
                yield spans[first][0], spans[last][1]
            at = joined.find(phrase.joined, at + 1)

    @cached_property
    def _letters(self) -> str:
        return _letters(self.text)

    @cached_property
    def _split(self) -> tuple[list[str], list[Span], str, list[int]]:
        """The tokens, their places in the text, the tokens joined, and their places in that."""
        found = _tokens(self.text)
        tokens = [token for token, _ in found]
        starts = [0, *accumulate(map(len, tokens))]
        return tokens, [span for _, span in found], "".join(tokens), starts

    @cached_property
    def _on_screen(self) -> "Page | None":
        """The text with spaces over what a screen leaves out, so that places stay the same."""
        shown, changes = _NOT_ON_SCREEN.subn(lambda hit: " " * len(hit.group()), self.text)
        return Page(shown) if changes else None


def operators(text: str) -> str:
    """The signs that change a meaning, in order: "!=" for `a != b`."""
    return "".join(_OPERATOR.findall(text))


def _letters(text: str) -> str:
    """Only the letters and digits. Comparing these rules out nearly every text, and quickly."""
    data = fold(text).encode(errors="ignore").translate(None, _ASCII_MARKS)
    return data.decode() if data.isascii() else _MARKS.sub("", data.decode())


def _tokens(text: str) -> list[tuple[str, Span]]:
    operators = ((hit.group(), hit.span()) for hit in _OPERATOR.finditer(text))
    found = ((word.replace("'", ""), span) for word, span in word_spans(text))
    return sorted([*found, *operators], key=lambda token: token[1])


def _numbers(tokens: list[str]) -> list[str]:
    return [token for token in tokens if token.replace(".", "").replace(",", "").isdigit()]


def _may_cut(outside: str, inside: str, phrase: Phrase) -> bool:
    """Whether a match may end between these two characters. `outside` is "" at a word's end."""
    if not outside or is_unspaced(inside) or "가" <= inside <= "힣":  # Korean adds endings to words
        return True
    return phrase.cut_off and not (inside.isdigit() and not outside.isalpha())
