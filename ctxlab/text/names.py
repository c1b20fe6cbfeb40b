"""Finding what cannot be put in other words: files, symbols, ids, numbers and addresses."""

import re
from functools import lru_cache

# Only a word with a capital, a digit or punctuation inside it can be a name.
_MAYBE_NAME = re.compile(r"\b(?:https?://[^\s\"'`<>)\]]+|[a-z]*+[A-Z\d_.-][\w.-]+)", re.ASCII)
_NAME_MARK = re.compile(r"[\d_A-Z.:](?:(?<=[\d_])|(?<=[a-z][A-Z])|(?<=\.)[a-z]|(?<=:)//)", re.ASCII)
_FILE = re.compile(
    r"[\w.-]+\.(?:py|ipynb|[cm]?[jt]sx?|jsonl?|go|mod|rs|rb|exs?|heex|java|kt|swift|php|c|cs|cpp|h"
    r"|vue|s?css|html|sql|sh|md|rst|txt|csv|xml|ya?ml|toml|ini|cfg|lock|log|pdf|xlsx|docx)\b"
)
_NAME = re.compile(
    r"[\da-f]{8}-[\da-f-]{27}|\b[A-Z]{2,}-\d+"  # a UUID, a ticket
    r"|\b(?=[a-f]*\d)[\da-f]{7,}\b"  # a hash
    r"|\b[A-Za-z][^\W_]*(?:_+[^\W_]|[a-z\d][A-Z]|(?<=[a-z])[A-Z])\w*"  # snake_case, camelCase
    r"|\b\d+(?:\.\d+)+|\b\d{3,}\b"  # a version, an amount
)


def is_file(name: str) -> bool:
    return _FILE.fullmatch(name) is not None


def names(text: str) -> list[str]:
    """The files, symbols, ids, numbers and addresses in a text, in order and as written."""
    if text.isascii() and not _NAME_MARK.search(text):  # most sentences of prose
        return []
    return [name for word in _MAYBE_NAME.findall(text) for name in _names_in(word[:200])]


@lru_cache(maxsize=1 << 15)
def _names_in(word: str) -> tuple[str, ...]:
    if "://" in word:
        return (word.rstrip(".,;:"),)
    file = _FILE.match(word)
    return (file.group(),) if file else tuple(_NAME.findall(word))
