"""A titled table of finished text, which a terminal, a page and a widget paint alike."""

from msgspec import Struct


class Section(Struct, frozen=True):
    title: str
    note: str = ""  # stands beside the title
    columns: tuple[str, ...] = ()  # a name that begins with ">" is set to the right
    rows: list[tuple[str, ...]] = []
    bars: list[float] = []  # if there are any: a length from 0 to 1 for each row
    sessions: list[int] = []  # if there are any: the session that each row leads to, by its index
    footnotes: list[str] = []


def share_of(part: float, whole: float) -> str:
    """A share as a percentage, or "<1%" for a small one. A share of nothing is left blank."""
    if not (part and whole):
        return ""
    return f"{part / whole:.0%}" if part * 100 >= whole else "<1%"
