"""The lifecycle as four columns, each of which adds up to all the tokens that entered."""

from msgspec import Struct

from ctxlab.analysis.lifecycle import AGE, Route
from ctxlab.charts.palette import FATES, MIST


class Node(Struct):
    key: str
    label: str
    meaning: str
    color: str


def _node(key: str, meaning: str) -> Node:
    label, color = FATES[key][:2] if key in FATES else (key.capitalize(), MIST)
    return Node(key, label, meaning, color)


QUESTIONS = (
    "Entered the context",
    "Repeated later?",
    f"Unused for {AGE} calls?",
    "Where it is now",
)
COLUMNS = (
    (_node("entered", "all so far"),),
    (_node("used", "a later message repeats it"), _node("not used", "never repeated")),
    (_node("not aged", "recent, or part of the setup"), _node("aged", f"unused for {AGE} calls")),
    (
        _node("in context", "the model still sees it"),
        _node("memory", "it outlives the session"),
        _node("thinned", "cut out of tool results"),
        _node("summarised", "a summary stands for it"),
        _node("overwritten", "its summary was replaced"),
        _node("gone", "nothing stands for it"),
    ),
)


def through_columns(route: Route) -> tuple[str, ...]:
    """The node that a route passes in each column."""
    passed = (stage if stage in route else f"not {stage}" for stage in ("used", "aged"))
    return ("entered", *passed, route[-1])
