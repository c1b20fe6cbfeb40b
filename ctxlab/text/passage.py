"""A quotation that shows a match together with the text around it."""

import re
from typing import NamedTuple

from ctxlab.text.display import tidy

AROUND = 160  # characters quoted on each side of a match

_SPACE = re.compile(r"\s+")


class Passage(NamedTuple):
    """Three pieces, so that a view can mark the middle one. `str()` joins them into one line."""

    before: str = ""
    match: str = ""
    after: str = ""

    def __str__(self) -> str:
        return "".join(self)

    def __repr__(self) -> str:
        # No text: a repr ends up in saved notebooks, and transcripts hold secrets.
        return f"<Passage of {len(str(self))} characters>"


def passage_at(text: str, start: int, end: int, around: int = AROUND) -> Passage:
    """`text[start:end]` with the rest of its line, or with `around` characters on each side."""
    before = text[max(0, start - around - 1) : start].rpartition("\n")[2]
    after = text[end : end + around + 1].partition("\n")[0]
    # Cut at a space if one is near. Chinese, and JSON on one line, may have none.
    if len(before) > around:
        before = "…" + before[before.find(" ", 0, 20) + 1 :]
    if len(after) > around:
        space = after.rfind(" ", len(after) - 20)
        after = (after[:space] if space >= 0 else after) + "…"
    pieces = (before.lstrip(), text[start:end], after.rstrip())
    return Passage(*(_SPACE.sub(" ", tidy(piece)) for piece in pieces))
