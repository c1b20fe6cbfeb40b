"""Splitting text into words, and reducing words to the terms that two texts are compared by.

    words("Don't round the PRICES")  ->  ["don't", "round", "the", "prices"]
    terms("Don't round the PRICES")  ->  ["round", "pric"]

A term is the stem of a word that says what a text is about. A short question must get the same
terms as the long text that answers it, so the script decides, and not a guess at the language:

    Latin, Cyrillic, Greek   a Snowball stem, without accents or final vowels
    Chinese, Thai            each two characters in a row, as there are no spaces to go by
    Japanese                 the same for kanji; a katakana word whole; hiragana is grammar
    Korean                   a word's first two syllables, which leaves out its endings
"""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain, pairwise

import regex
import Stemmer

from ctxlab.text.common import COMMON, COMMON_CHINESE, KOREAN_PARTICLES, LANGUAGE_OF

Span = tuple[int, int]  # where something starts and ends in a text

_UNSPACED = r"\p{Han}\p{Thai}"
_KATAKANA = r"\p{Katakana}ーｰﾞﾟ"
_ASIAN = rf"{_UNSPACED}{_KATAKANA}\p{{Hiragana}}\p{{Hangul}}"
_LETTERS = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_ASIAN}\ufe0f]]"
_WORD_SHAPES = (
    r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?!\d)"  # 1,250.50
    r"|LETTER+(?:(?<=\d)\.\d+|(?<=[nN])['’][tT]\b)*"  # price, v1.2.3, don't
)
_WORD = regex.compile(
    _WORD_SHAPES.replace("LETTER", _LETTERS)
    + rf"|[{_UNSPACED}]+|[{_KATAKANA}\u3099\u309a]+|[\p{{Hiragana}}\u3099\u309a]+|\p{{Hangul}}+",
    regex.V1,
)
_ACCENT = regex.compile("[\u0300-\u036f\u00ad\u200b]")  # also the soft hyphen and zero-width space
_SCRIPT = regex.compile(
    rf"(?P<unspaced>[{_UNSPACED}])|(?P<hiragana>\p{{Hiragana}})|(?P<korean>\p{{Hangul}})"
    r"|(?P<russian>\p{Cyrillic})|(?P<greek>\p{Greek})|(?P<english>)"
)
_UNSPACED_CHARACTER = regex.compile(rf"[{_UNSPACED}{_KATAKANA}\p{{Hiragana}}]")
_FINAL_VOWELS = regex.compile(r"(?<=\w{4})[aeiouy]+$")


def fold(text: str) -> str:
    """The text in lower case and without accents, so that "Código" equals "codigo"."""
    if text.isascii():
        return text.lower()
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).replace("’", "'")


def words(text: str) -> list[str]:
    """The folded words of a text, without punctuation or Markdown. `snake_case` is two words."""
    return list(chain.from_iterable(map(_words_of_piece, text.split())))


@lru_cache(maxsize=1 << 16)
def _words_of_piece(piece: str) -> list[str]:
    """No word has a space in it, and the same pieces between spaces keep coming back."""
    folded = fold(piece)
    return [folded] if folded.isascii() and folded.isalnum() else _WORD.findall(folded)


def word_spans(text: str) -> Iterator[tuple[str, Span]]:
    """Each folded word, with its place in `text`."""
    return ((fold(hit.group()), hit.span()) for hit in _WORD.finditer(text))


def terms(text: str) -> list[str]:
    """The stems of the words that carry meaning, in order. Common words are left out."""
    return list(chain.from_iterable(map(terms_of, words(text))))


@lru_cache(maxsize=1 << 16)
def terms_of(word: str) -> tuple[str, ...]:
    """The terms of one folded word: none for a common word, several for a run of Chinese."""
    if word in COMMON:
        return ()
    if not word.isalpha() and word.isascii():
        return (word.replace(",", ""),)  # a number or an id has no ending to remove
    script = _script_of(word)
    if script == "hiragana":
        return ()
    if script == "unspaced":
        runs = filter(None, COMMON_CHINESE.split(word))
        return tuple(term for run in runs for term in [a + b for a, b in pairwise(run)] or [run])
    if script == "korean":
        root = KOREAN_PARTICLES.sub("", word)[:2]
        return (root,) if root and root not in COMMON else ()
    # A stemmer cannot be shared between threads. Making one takes about a microsecond.
    stem: str = Stemmer.Stemmer(script, 0).stemWord(word)
    # Most endings of the Romance and Slavic languages are vowels: "desconto", "popusta".
    return (_FINAL_VOWELS.sub("", stem),)


def language_of(text: str) -> str:
    """A rough name for the text's language, by its script or its common words; "" if unclear."""
    votes = Counter(filter(None, map(_language_of_word, words(text))))
    return votes.most_common(1)[0][0] if votes else ""


@lru_cache(maxsize=1 << 16)
def _language_of_word(word: str) -> str:
    if word.isascii():
        return LANGUAGE_OF.get(word, "")
    script = _script_of(word)
    return {"english": "", "hiragana": "unspaced"}.get(script, script)


def _script_of(word: str) -> str:
    """The name of a group in `_SCRIPT`. Any script that is not listed there counts as English."""
    return next(_SCRIPT.finditer(word)).lastgroup or "english"


def word_count(text: str) -> float:
    """Roughly how many words a reader sees. Two Chinese or Japanese characters count as one."""
    unspaced = 0 if text.isascii() else len(_UNSPACED_CHARACTER.findall(text))
    return len(text.split()) + unspaced / 2


def is_unspaced(character: str) -> bool:
    """Whether a character is of a script that puts no spaces between words."""
    return _UNSPACED_CHARACTER.match(character) is not None
