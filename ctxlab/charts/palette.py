"""The one palette: widgets, plotly figures and static pictures all take their colours from here.

The colours are mid-tones, so each works on a light and on a dark page. Neighbours in a stack
differ in lightness as well as hue, and every picture also names what it colours. Greys are neutral.
Any other colour has one meaning: plum is a summary and the compaction that writes it, blue is in
the context, green is in memory, brown is thinned and red is lost.
"""

from typing import NamedTuple

from ctxlab.core.trace import About


class Swatch(NamedTuple):
    label: str
    color: str
    texture: str = ""  # a pattern, for where a label does not fit


BLUE, GREEN, AMBER, BROWN = "#2f6fc4", "#1f9e77", "#f0a01e", "#a8803c"
PLUM, PALE_PLUM, RED, PALE_RED = "#b8408c", "#dd9cc4", "#d9532c", "#ee9f86"
SLATE, MIST = "#66748a", "#c3c8d0"

# In the order of a stack, bottom first: what stays put lies under what comes and goes.
KINDS = {
    "tools": Swatch("Tool schemas", "#9aa6b6"),
    "system": Swatch("System prompt", SLATE),
    "unseen": Swatch("Not in the file", MIST),
    "summary": Swatch("Summary", PLUM),
    "injected": Swatch("Injected", "#8fcb8a"),
    "prompt": Swatch("User's words", AMBER),
    "reply": Swatch("Replies", "#7250c4"),
    "thinking": Swatch("Thinking", "#c9b8f0"),
    "call": Swatch("Tool calls", "#14808c"),
    "result": Swatch("Tool results", "#62b8ea"),
    "media": Swatch("Images", "#6f7d1c"),
}

STATES = {  # of a fact, best first
    "word for word": Swatch("Word for word", BLUE),
    "summarised": Swatch("Summarised", PLUM, "striped"),
    "in memory": Swatch("In memory", GREEN, "dotted"),
    "cannot tell": Swatch("Cannot tell", SLATE, "dotted"),
    "only recallable": Swatch("Only recallable", PALE_RED, "barred"),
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
    "overwritten": Swatch("Overwritten", PALE_PLUM),
    "gone": Swatch("Gone", RED),
}

COMPACT_LINE, BLOCK_LINE = PLUM, RED
# For policies, and whatever else has no colour of its own. None of these is used above.
SERIES = ("#858585", "#00aeb8", "#f2629a", "#b89f00", "#8a86f5", "#58a418", "#9c5a4a")
DASHES = ("", "7 3", "2 3", "10 3 2 3", "4 4", "12 4", "1 4")  # so that colour is never alone

INK, MUTED, GRID, PAPER = "#1f2733", "#5d6878", "#dfe3e9", "#ffffff"  # of static pictures
FONT = "system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"


def line_style(index: int) -> tuple[str, str]:
    """The colour and the dashes of a comparison's line."""
    return SERIES[index % len(SERIES)], DASHES[index % len(DASHES)]


def kinds_for(about: About) -> dict[str, Swatch]:
    """The kinds' swatches. Where no file was read, unseen tokens are only counting error."""
    if about.source in ("transcript", "replay"):
        return KINDS
    return {**KINDS, "unseen": KINDS["unseen"]._replace(label="Not itemised")}
