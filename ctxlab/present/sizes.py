"""Arithmetic that the pictures share."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import floor, log10
from typing import TypeVar

T = TypeVar("T")

# A value that changes over a session: each new value, with the step from which it holds.
Series = list[tuple[int, T]]


def value_at(series: Series[T], step: int, default: T) -> T:
    """The value that holds at `step`, or `default` before the first."""
    return next((value for since, value in reversed(series) if since <= step), default)


def fit(sizes: Sequence[int], total: int) -> list[int]:
    """The sizes, scaled in proportion to whole numbers that add up to exactly `total`."""
    whole = sum(sizes)
    if whole in (total, 0):
        return list(sizes)
    edges = [edge * total // whole for edge in accumulate(sizes, initial=0)]
    return [end - start for start, end in pairwise(edges)]


def round_values(top: int, about: int) -> range:
    """Values for an axis from 0 to `top`: `about` of them, 1, 2 or 5 times a power of ten apart."""
    rough = max(1, top / about)
    power = 10 ** floor(log10(rough))
    gap = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    return range(0, top + 1, gap)


def percent(part: int, whole: int) -> str:
    """A share to one decimal, such as "83.5%". A tiny one is not rounded to nothing."""
    share = part / max(1, whole)
    return "under 0.1%" if 0 < share < 0.001 else f"{share:.1%}".replace(".0%", "%")
