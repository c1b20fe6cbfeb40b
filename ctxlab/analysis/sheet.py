"""How an answer is laid out for reading: as plain text, or as HTML in a notebook.

An answer holds the conversation's text. Its sheet holds only what may be shown, because a
notebook saves what it shows.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from textwrap import fill
from typing import Any, Literal, NamedTuple

from ctxlab.core.trace import Trace
from ctxlab.text.numbers import dollars as dollars  # lesson 11 of 0.1.0 imports it from here

Record = dict[str, Any]
WIDTH = 100
HIDDEN = "Quotations are hidden, because this trace is private: .show(with_text=True) has them."

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MUTED = "color:var(--jp-ui-font-color2,#5d6878)"
_STYLES = {
    "heading": "font-weight:600;font-size:1.1em;margin:1em 0 .3em",
    "text": "margin:.3em 0",
    "item": "margin:.6em 0 .2em",
    "quote": "margin:.2em 0 .2em .3em;padding-left:.7em;border-left:3px solid #f0a01e;"
    "font-family:var(--jp-code-font-family,monospace);font-size:.92em;user-select:all",
    "note": f"margin:.4em 0;font-size:.92em;{_MUTED}",
}
INDENTS = {"item": ("• ", "  "), "quote": ("    > ", "      ")}


class Line(NamedTuple):
    style: Literal["heading", "text", "item", "quote", "note"]
    text: str
    lead: str = ""  # words that come first, in bold


class Table(NamedTuple):
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]


@dataclass(frozen=True, repr=False)
class Sheet:
    parts: tuple[Line | Table, ...]

    def __repr__(self) -> str:
        return "\n".join(map(_as_text, self.parts)).strip()

    def _repr_html_(self) -> str:
        # The classes stop MathJax from reading "$5 … $7" as a formula.
        return (
            '<div class="tex2jax_ignore mathjax_ignore" style="max-width:60em;'
            f'overflow:auto;overflow-wrap:break-word">{"".join(map(_as_html, self.parts))}</div>'
        )


@dataclass(frozen=True, repr=False)
class Readable(ABC):
    """An answer about a trace. If the trace is private, its text comes out only on request."""

    trace: Trace

    def show(self, with_text: bool = False) -> Sheet:
        parts = list(self._parts())
        if not self._may_quote(with_text):
            unquoted = [p for p in parts if not (isinstance(p, Line) and p.style == "quote")]
            parts = unquoted + [Line("note", HIDDEN)] * (len(unquoted) < len(parts))
        return Sheet(tuple(parts))

    def records(self, with_text: bool = False) -> list[Record]:
        """Plain rows, as `pandas.DataFrame` takes them, and safe to open in a spreadsheet."""
        blank = {} if self._may_quote(with_text) else dict.fromkeys(("quote", "nearest"))
        rows = ({key: blank.get(key, value) for key, value in row.items()} for row in self.rows())
        return [{key: no_formula(value) for key, value in row.items()} for row in rows]

    def _may_quote(self, with_text: bool) -> bool:
        return with_text or not self.trace.about.private

    @abstractmethod
    def _parts(self) -> Iterator[Line | Table]:
        """The conversation's text and paths may stand only in lines of the style "quote"."""

    @abstractmethod
    def rows(self) -> Iterator[Record]:
        """The records as they are. Private text may stand only in "quote" and "nearest"."""

    def __repr__(self) -> str:
        return repr(self.show())

    def _repr_html_(self) -> str:
        return self.show()._repr_html_()


def no_formula(value: object) -> object:
    """A spreadsheet would run text that starts like a formula, unless a `'` comes first."""
    runs = isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if runs else value


def _inert(text: str) -> str:
    """A terminal, and Jupyter's plain output, would obey an escape sequence."""
    return _CONTROL.sub("\ufffd", text)


def _as_text(part: Line | Table) -> str:
    if isinstance(part, Table):
        rows = [[_inert(cell) for cell in row] for row in (part.header, *part.rows)]
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        return "\n".join(
            "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows
        )
    first_indent, indent = INDENTS.get(part.style, ("", ""))
    text = _inert(f"{part.lead} {part.text}".strip())
    if part.style == "quote":
        return first_indent + text  # in one piece, so that it can be copied
    text = fill(text, WIDTH, initial_indent=first_indent, subsequent_indent=indent)
    return f"\n{text}" if part.style == "heading" else text


def _as_html(part: Line | Table) -> str:
    if isinstance(part, Table):
        body = "".join(_html_row("td", row) for row in part.rows)
        head = _html_row("th", part.header)
        style = "margin:.5em 0;table-layout:auto"
        return f'<table style="{style}"><thead>{head}</thead><tbody>{body}</tbody></table>'
    lead = f"<b>{escape(part.lead)}</b> " if part.lead else ""
    return f'<div style="{_STYLES[part.style]}">{lead}{escape(_inert(part.text))}</div>'


def _html_row(tag: str, cells: tuple[str, ...]) -> str:
    first, *rest = map(escape, cells)
    others = "".join(
        f'<{tag} style="text-align:right;white-space:nowrap">{cell}</{tag}>' for cell in rest
    )
    return f'<tr><{tag} style="text-align:left">{first}</{tag}>{others}</tr>'
