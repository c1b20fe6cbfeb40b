"""What a summary is made of: quotes, gathered under items that say whose they are."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

# What a quote is for. A layout gives each purpose its turn and its share of the budget.
Purpose = Literal[
    "whole",  # a message that the instructions want word for word
    "topic",  # it is about something that the instructions want kept
    "state",  # where the work stands
    "user",  # the user's own sentences
    "task",
    "change",  # a file that was changed
    "round",  # the last reply and the last calls
    "edit",  # what the latest edits wrote
    "deed",  # what a turn's calls came to
    "brief",  # a plan or a ticket
    "error",
    "outcome",  # how a turn ended
    "detail",  # anything else; it gets in by the names and rare words that it holds
]

GAP = "[…]"


@dataclass(eq=False, slots=True)
class Item:
    """One bullet. Running text follows its head; a listing's lines go below it."""

    section: int
    order: tuple[float, ...]
    head: str
    listing: bool = False
    is_users: bool = False
    fenced: bool = False  # a listing of code


@dataclass(eq=False, slots=True)
class Quote:
    item: Item
    text: str
    purpose: Purpose
    place: int = 0  # within the item; a jump in places is shown as a gap
    worth: float = 1.0  # how much its words count, by who said them and why
    bonus: float = 0.0  # what it is worth whatever it says
    words: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()
    needs: list["Quote"] = field(default_factory=list)  # it would mislead without these
    clarity: float = 1.0  # how well it reads out of its place; it scales all of the above
    replaces: Sequence["Quote"] = ()  # it says all that these do


def speaker(who: str, turn: int, *remarks: str) -> str:
    """An item's head, such as "[3] User (answered):". Turn 0 is before the first known turn."""
    remark = "; ".join(filter(None, remarks))
    return (f"[{turn}] " if turn else "") + who + (f" ({remark}):" if remark else ":")
