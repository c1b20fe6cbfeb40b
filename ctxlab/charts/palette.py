"""The one palette: widgets, plotly figures and static pictures all take their colours from here.

The colours are mid-tones, so each works on a light and on a dark page. Neighbours in a stack
differ in lightness as well as hue, and every picture also names what it colours.
"""

from typing import NamedTuple

from ctxlab.core.trace import About


class Swatch(NamedTuple):
    label: str
    color: str
    texture: str = ""  # a pattern, for where a label does not fit


# In the order of a stack, bottom first: what stays put lies under what comes and goes.
KINDS = {
    "tools": Swatch("Tool schemas", "#9aa6b6"),
    "system": Swatch("System prompt", "#66748a"),
    "unseen": Swatch("Not in the file", "#c3c8d0"),
    "summary": Swatch("Summary", "#b8408c"),
    "injected": Swatch("Injected", "#8fcb8a"),
    "prompt": Swatch("User's words", "#f0a01e"),
    "reply": Swatch("Replies", "#4a5fd0"),
    "thinking": Swatch("Thinking", "#c9b8f0"),
    "call": Swatch("Tool calls", "#14808c"),
    "result": Swatch("Tool results", "#62b8ea"),
    "media": Swatch("Images", "#a5652a"),
}

BLUE, SKY, GREEN, AMBER = "#2f6fc4", "#62b8ea", "#1f9e77", "#f0a01e"
PLUM, RED, SLATE, MIST, BROWN = "#b8408c", "#d9532c", "#66748a", "#c3c8d0", "#a8803c"

STATES = {  # of a fact, best first
    "word for word": Swatch("Word for word", BLUE),
    "summarised": Swatch("Summarised", PLUM, "striped"),
    "in memory": Swatch("In memory", GREEN, "dotted"),
    "only recallable": Swatch("Only recallable", AMBER, "barred"),
    "gone": Swatch("Gone", RED, "thin"),
}
FATES = {  # the stages and ends of a block's life
    "entered": Swatch("Entered", SLATE),
    "used": Swatch("Used", SLATE),
    "aged": Swatch("Aged", SLATE),
    "in context": Swatch("In context", BLUE),
    "memory": Swatch("Copied to memory", GREEN),
    "thinned": Swatch("Thinned", BROWN),
    "summarised": Swatch("Summarised", PLUM),
    "overwritten": Swatch("Overwritten", "#b49be0"),
    "gone": Swatch("Gone", RED),
}

COMPACT_LINE, BLOCK_LINE = PLUM, RED
SERIES = (BLUE, AMBER, GREEN, PLUM, SLATE, SKY, RED)  # for things with no colour of their own
DASHES = ("", "7 3", "2 3", "10 3 2 3", "4 4", "12 4", "1 4")  # so that colour is never alone

INK, MUTED, GRID, PAPER = "#1f2733", "#5d6878", "#dfe3e9", "#ffffff"  # of static pictures
FONT = "system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"


def kinds_for(about: About) -> dict[str, Swatch]:
    """The kinds' swatches. Where no file was read, unseen tokens are only counting error."""
    if about.source in ("transcript", "replay"):
        return KINDS
    return {**KINDS, "unseen": KINDS["unseen"]._replace(label="Not itemised")}
