"""The lifecycle as four columns, each of which adds up to all the tokens that entered."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

from msgspec import Struct

from ctxlab.analysis.lifecycle import AGE, Route
from ctxlab.charts.palette import FATES, MIST


class Node(Struct):
    key: str
    label: str
    meaning: str
    color: str


def _end(key: str, meaning: str) -> Node:
    return Node(key, FATES[key].label, meaning, FATES[key].color)


QUESTIONS = ("All that entered", "Referred to again?", f"Then idle {AGE} calls?", "Where it is now")
COLUMNS = (
    (_end("entered", "all so far"),),
    (
        Node("used", "Yes: used", "the agent later repeated some of it", FATES["used"].color),
        Node("not used", "Not used", "never repeated, though it may have helped", MIST),
    ),
    (
        Node("not aged", "Not aged", "recent, recently used, or part of the setup", MIST),
        Node("aged", "Yes: aged", f"not referred to for {AGE} calls", FATES["aged"].color),
    ),
    (
        _end("in context", "the model still sees it"),
        _end("memory", "it outlives the session"),
        _end("thinned", "cut from results; key lines stay"),
        _end("summarised", "replaced by the current summary"),
        _end("overwritten", "summarised, then summarised again"),
        _end("gone", "removed, with nothing in its place"),
    ),
)


def through_columns(route: Route) -> tuple[str, ...]:
    """The node that a route passes in each column."""
    passed = (stage if stage in route else f"not {stage}" for stage in ("used", "aged"))
    return ("entered", *passed, route[-1])


def add_up(
    paths: Iterable[tuple[Sequence[str], int]],
) -> tuple[Counter[str], Counter[tuple[str, str]]]:
    """The tokens of each node and of each link, from those of each path."""
    sizes: Counter[str] = Counter()
    links: Counter[tuple[str, str]] = Counter()
    for path, tokens in paths:
        sizes.update(dict.fromkeys(path, tokens))
        links.update(dict.fromkeys(pairwise(path), tokens))
    return sizes, links
