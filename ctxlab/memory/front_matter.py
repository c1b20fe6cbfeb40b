"""Front matter: the fields between the two `---` lines at the top of a Markdown file.

It is meant to be YAML, but people type `description: Fix #412: the cart` and `paths: **/*.py`,
which YAML cuts short or refuses. So the text is first split into fields, and each is read only when
asked for, as the kind of value that is expected. A field that nobody asks for cannot do harm.
"""

import re
from textwrap import dedent

from ctxlab.core.errors import CtxlabError
from ctxlab.memory.markdown import plain

MAX_CHARS = 10_000

# A `---` that is followed by prose is a horizontal line, and opens nothing.
_OPENS = re.compile(r"\s*---[ \t]*\n(?=\s*(?:#.*\n\s*)*(?:[\w\"'-]+[ \t]*:|---))")
_CLOSES = re.compile(r"^---[^\S\n]*$", re.MULTILINE)
_FIELD = re.compile(r"[\"']?([\w-]+)[\"']?\s*:(.*)")
_BETWEEN_COMMAS = re.compile(r"(?:\{[^{}]*\}|[^,])+")  # but {a,b} stays whole


class Fields:
    """The fields of one file. One that is missing reads as empty."""

    def __init__(self, source: str = "") -> None:
        self._values: dict[str, str] = {}  # each field as it was typed, with its further lines
        key = ""
        for line in dedent(source.expandtabs(2).replace("\xa0", " ")).split("\n"):
            if field := _FIELD.fullmatch(line):
                key = field[1].lower()
                self._values[key] = field[2]
            elif key and not line.startswith("#"):
                self._values[key] += f"\n{line}"

    def text(self, key: str) -> str:
        """A field's words on one line: as typed, unless quoted or in a `|` or `>` block."""
        typed = self._values.get(key, "").strip()
        parsed = _as_yaml(typed) if typed.startswith(("'", '"', "|", ">")) else None
        return " ".join((parsed if isinstance(parsed, str) else typed).split())

    def word(self, key: str) -> str:
        """A field that holds one word, in lower case and without a comment after it."""
        return self.text(key).partition("#")[0].strip().lower()

    def flag(self, key: str) -> bool:
        return self.word(key) in ("true", "yes", "on", "1")

    def items(self, key: str) -> list[str]:
        """A list, given as lines of `- item`, as `[a, b]`, or as `a, b`."""
        typed = self._values.get(key, "")
        parsed = _as_yaml(typed)
        if isinstance(parsed, list) and all(isinstance(item, str) for item in parsed):
            return list(filter(None, parsed))
        typed = re.sub(r"\s#.*", "", typed).strip()
        if isinstance(parsed, dict) or (typed.startswith("[") and "]" not in typed):
            raise CtxlabError(f"`{key}` in its front matter is not a list.")
        if typed.startswith("[") and typed.endswith("]"):
            typed = typed[1:-1]
        lines = (line.strip().removeprefix("- ") for line in typed.split("\n"))
        found = (item.strip(" '\"") for line in lines for item in _BETWEEN_COMMAS.findall(line))
        return list(filter(None, found))

    def inside(self, key: str) -> "Fields":
        """The fields that are indented under `key`, or given to it as `{a: b, c: d}`."""
        typed = self._values.get(key, "")
        if typed.strip().startswith("{"):
            typed = "\n".join(field.strip() for field in typed.strip(" \n{}").split(","))
        return Fields(typed)


def front_matter(text: str) -> tuple[Fields, str]:
    """A file's fields, and the text after them."""
    text = plain(text)
    opening = _OPENS.match(text)
    if not opening:
        return Fields(), text.strip()
    closing = _CLOSES.search(text, opening.end(), opening.end() + MAX_CHARS)
    if not closing:
        raise CtxlabError(f"Its front matter has no closing --- within {MAX_CHARS:,} characters.")
    return Fields(text[opening.end() : closing.start()]), text[closing.end() :].strip()


def _as_yaml(value: str) -> object:
    """What YAML makes of one field's value, or None. A word such as `no` stays a string."""
    import yaml

    try:
        return yaml.load(f"value: {value}", yaml.BaseLoader)["value"]
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return None
