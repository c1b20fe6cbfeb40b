"""Reading code and output line by line: which lines hold a name, and which definition each is in.

Only indentation and a few keywords are used, so it works on an excerpt, and in most languages.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from ctxlab.text.display import one_line, tidy
from ctxlab.text.prose import DEFINITION, is_fragment, lines_of, names

EXCERPT = 5  # words; a shorter part of a line does not show what it is about

_GREP = re.compile(r"(?:(\S+?\.\w+)[:-])?(\d+)[:-]\s*")
_OUTERMOST = ("// ", "const ", "var ", "let ", "export ")
_CONTAINERS = ("class ", "defmodule ", "describe ", "impl ")  # their members are listed instead
# Where a line can end early: before a trailing comment, an error check or more arguments.
_TAIL = re.compile(r" (?://|#) |; \w+ [!=]= nil \{$|, (?=[^()]*\)|.*\)(?: \{|:)?$)")


class Line(NamedTuple):
    place: int
    whole: str
    text: str  # as it is quoted
    names: frozenset[str]
    file: str = ""  # if the line itself says where it is from, as grep's do
    owner: "Line | None" = None  # the definition that it is in
    defines: str = ""  # a label for its own definition, such as "def total"
    outermost: bool = False


def short_path(path: str) -> str:
    """A file and its folder: enough to find it by."""
    return one_line("/".join(path.replace("\\", "/").split("/")[-2:]), 120)


@lru_cache(maxsize=2048)
def named_lines(output: str, is_source: bool) -> list[Line]:
    """The lines that hold a name, and enough else to show what it is."""
    found = []
    owner, margin = None, 0
    for place, raw in enumerate(tidy(output).splitlines()):
        if not (body := raw.lstrip()):
            continue
        indent = len(raw) - len(body)
        if indent <= margin and body[0] != ")":
            owner = None
        for text in lines_of(body) if len(body) > 200 else [" ".join(body.split())]:
            hit = DEFINITION.match(text) if is_source else None
            if not (hit or names(text)):
                continue
            line = _line(place, text, is_source)
            if hit:
                line = line._replace(defines=f"{hit['keyword']} {hit['name']}")
                if not owner or owner.defines.startswith(_CONTAINERS):
                    owner, margin = line, indent
                else:  # a helper inside a function is one of its statements
                    line = line._replace(defines="", owner=owner)
            elif not line.file:
                line = line._replace(owner=owner, outermost=raw.startswith(_OUTERMOST))
            if line.names:
                found.append(line)
    return found


def _line(place: int, whole: str, is_source: bool) -> Line:
    file, number, text, enough = "", "", whole, 3
    if (hit := _GREP.match(text)) and not text[hit.end() :][:1].isdigit():
        file, number, text, enough = (
            short_path(hit[1] or ""),
            f"{hit[2]}: ",
            text[hit.end() :],
            EXCERPT,
        )
    if is_source or number:
        text = _shortened(text)
    held = frozenset(() if is_fragment(text, enough) else names(text))
    return Line(place, whole, number + text, held, file)


def _shortened(code: str) -> str:
    """An outline needs a line only as far as its last name."""
    for tail in _TAIL.finditer(code) if not code.startswith(("//", "#", "-", "*")) else ():
        kept, rest = code[: tail.start()], code[tail.start() :]
        if (
            len(rest) > 10
            and not is_fragment(kept, EXCERPT)
            and (rest[0] == " " or not names(rest))
        ):
            return kept if rest[0] == " " else f"{kept} …"
    return code
