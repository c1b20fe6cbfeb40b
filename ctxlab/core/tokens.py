"""Counting tokens: exactly in tiktoken's o200k, and from that, roughly, in Claude's."""

import binascii
import lzma
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ctxlab.core.blocks import text_of
from ctxlab.core.frozen import Json
from ctxlab.core.media import media_tokens
from ctxlab.core.models import tokenizer_of

if TYPE_CHECKING:
    from tiktoken import Encoding

VOCABULARY = Path(__file__).parent / "data" / "o200k_base.tiktoken.xz"

# How o200k splits text before it merges bytes: part of the vocabulary (data/LICENSE.tiktoken).
_LEAD = r"[^\r\n\p{L}\p{N}]?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_SUFFIX = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_PIECES = (
    f"{_LEAD}{_UPPER}*{_LOWER}+{_SUFFIX}|{_LEAD}{_UPPER}+{_LOWER}*{_SUFFIX}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)

SLICE_CHARS = 20_000
_LAST_WORD_END = re.compile(r".*[^\W_](?=\s)", re.DOTALL)


def count_tokens(text: str, model: str | None = None) -> int:
    """The o200k tokens in `text`; with `model`, an estimate of that Claude model's count."""
    count = sum([len(_encoding().encode_ordinary(part)) for part in _slices(text)])
    return count if model is None else round(count * tokenizer_of(model).factor)


def guess_tokens(text: str, model: str | None = None) -> int:
    """Like `count_tokens`, from the text's length alone: four characters make an o200k token."""
    return round(len(text) / 4 * (1 if model is None else tokenizer_of(model).factor))


def block_tokens(data: Json, model: str, count: Callable[[str, str], int] = count_tokens) -> int:
    """An estimate of what one content block takes in `model`'s window."""
    return count(text_of(data), model) + media_tokens(data, model)


def _slices(text: str) -> Iterator[str]:
    """tiktoken panics on a huge run of spaces. No token spans a word's end, so cut there."""
    start = 0
    while len(text) - start > SLICE_CHARS:
        word_end = _LAST_WORD_END.match(text, start, start + SLICE_CHARS)
        end = word_end.end() if word_end else start + SLICE_CHARS
        yield text[start:end]
        start = end
    yield text[start:]


@cache
def _encoding() -> "Encoding":
    """Built from the shipped vocabulary, because tiktoken would download its own copy."""
    from tiktoken import Encoding

    tokens = lzma.decompress(VOCABULARY.read_bytes()).split()[::2]  # "token rank", in rank order
    ranks = {binascii.a2b_base64(token): rank for rank, token in enumerate(tokens)}
    return Encoding("o200k_base", pat_str=_PIECES, mergeable_ranks=ranks, special_tokens={})
