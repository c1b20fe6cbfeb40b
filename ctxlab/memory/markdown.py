"""The three things that ctxlab reads in Markdown: front matter, @imports and one section."""

import json
import re
from functools import cache
from typing import TYPE_CHECKING, Any

from ctxlab.core.errors import CtxlabError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

MAX_FRONT_MATTER = 10_000  # characters

_OPENS = re.compile(r"\s*---[ \t]*\n(?=[ \t\n]*(?:#.*\n[ \t\n]*)*[\w\"'-]+[ \t]*:|---)")
_CLOSES = re.compile(r"^---[ \t]*$", re.MULTILINE)
_FIELD = re.compile(r"^([ \t]*(?:[\w-]+:|-)[ \t]+)([^\s\"'\[|>#].*)$", re.MULTILINE)
_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |\S)+)")


def plain(text: str) -> str:
    """Text without what an editor may add: a byte order mark and carriage returns."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def front_matter(text: str, path: str) -> tuple[dict[str, Any], str]:
    """The fields between a file's two `---` lines, and the text after them."""
    text = plain(text)
    opening = _OPENS.match(text)
    if not opening:
        return {}, text.strip()
    closing = _CLOSES.search(text, opening.end(), opening.end() + MAX_FRONT_MATTER)
    if not closing:
        raise CtxlabError(
            f"The front matter of {path} has no closing --- within {MAX_FRONT_MATTER:,} characters."
        )
    return _fields(text[opening.end() : closing.start()], path), text[closing.end() :].strip()


def _fields(source: str, path: str) -> dict[str, Any]:
    import yaml

    source = source.expandtabs(2).replace("\xa0", " ")  # YAML takes neither for a space
    try:  # BaseLoader leaves every value a string: a memory named "no" is not False
        fields = yaml.load(_FIELD.sub(_quoted, source), yaml.BaseLoader) or {}
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:
        problem = getattr(error, "problem", None) or getattr(error, "reason", "it is malformed")
        raise CtxlabError(f"The front matter of {path} is not valid YAML: {problem}.") from error
    if not isinstance(fields, dict):
        raise CtxlabError(f"The front matter of {path} must be lines of `key: value`.")
    return fields


def _quoted(field: re.Match[str]) -> str:
    """People write `paths: **/*.py` and `description: Rule: no mocks`, which YAML refuses."""
    key, value = field[1], field[2].rstrip()
    if value[0] in "*@`" or (": " in value and key.strip() != "-"):
        return key + json.dumps(value, ensure_ascii=False)
    return field[0]


def text_field(fields: dict[str, Any], key: str, path: str) -> str:
    value = fields.get(key, "")
    if not isinstance(value, str):
        raise CtxlabError(f"In the front matter of {path}, `{key}` must be text; put it in quotes.")
    return " ".join(value.split())


def imports(text: str) -> list[str]:
    """The paths that `text` imports with @. Code and e-mail addresses import nothing."""
    if "@" not in text:
        return []
    prose = (
        child.content
        for token in _parser().parse(text)
        for child in token.children or ()
        if child.type == "text"
    )
    found = (path for words in prose for path in _IMPORT.findall(words))
    return [path.rstrip(".,;:!?)*").replace("\\ ", " ") for path in found]


def compact_instructions(text: str) -> str:
    """The text under every "Compact Instructions" heading of a CLAUDE.md."""
    if "compact" not in text.lower():
        return ""
    lines = plain(text).removesuffix("</system-reminder>").split("\n")  # as a context holds it
    tokens = _parser().parse("\n".join(lines))
    sections: list[str] = []
    start, level = None, ""
    for at, token in enumerate(tokens):
        if token.type != "heading_open" or not token.map:
            continue
        if start is not None and token.tag <= level:  # "h2" ends at the next "h1" or "h2"
            sections.append("\n".join(lines[start : token.map[0]]))
            start = None
        title = re.findall(r"[a-z]+", tokens[at + 1].content.lower())
        if start is None and title == ["compact", "instructions"]:
            start, level = token.map[1], token.tag
    if start is not None:
        sections.append("\n".join(lines[start:]))
    return "\n\n".join(filter(None, (section.strip() for section in sections)))


@cache
def _parser() -> "MarkdownIt":
    """Only the rules that tell prose from code. Emphasis would cut up @docs/__init__.md."""
    from markdown_it import MarkdownIt

    rules = ["backticks", "blockquote", "code", "fence", "heading", "hr", "lheading", "list"]
    return MarkdownIt("zero").enable(rules)
