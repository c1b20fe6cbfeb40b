"""What ctxlab reads in a Markdown file's text: comments, @imports and one section."""

import re
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_COMMENT = re.compile(r"<!--(?:(?!<!--).)*?-->", re.DOTALL)
_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |\S)+)")


def plain(text: str) -> str:
    """Text without what an editor may add: a byte order mark and carriage returns."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def without_comments(text: str) -> str:
    """Remove each HTML comment that begins a line. One in code or inside a sentence stays."""
    if "<!--" not in text:
        return text
    lines = text.split("\n")
    for token in reversed(_parser("html_block").parse(text)):
        if token.type == "html_block" and token.map and token.content.lstrip().startswith("<!--"):
            block = slice(*token.map)
            rest = _COMMENT.sub("", "\n".join(lines[block]))
            lines[block] = [rest] if rest.strip() else []
    return "\n".join(lines).strip()


def first_paragraph(text: str) -> str:
    """On one line. If the text has only headings, the first of them."""
    paragraphs = [each.strip() for each in re.split(r"\n[ \t]*\n|(?m:^#+ .*)", text)]
    return " ".join(next(filter(None, paragraphs), text.partition("\n")[0].lstrip("# ")).split())


def imports(text: str) -> list[str]:
    """The paths that `text` imports with @. Code, comments and e-mail addresses import nothing."""
    if "@" not in text:
        return []
    prose = (
        child.content
        for token in _parser().parse(text)
        for child in token.children or ()
        if child.type == "text"
    )
    found = (path for words in prose for path in _IMPORT.findall(_COMMENT.sub("", words)))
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
def _parser(*more_rules: str) -> "MarkdownIt":
    """Only the rules that tell prose from code. Emphasis would cut up @docs/__init__.md."""
    from markdown_it import MarkdownIt

    rules = ["backticks", "blockquote", "code", "fence", "heading", "hr", "lheading", "list"]
    return MarkdownIt("zero", {"html": True}).enable([*rules, *more_rules])
