"""The one palette: widgets, plotly figures and static pictures all take their colours from here.

The colours are mid-tones, so each works on a light and on a dark page. Neighbours in a stack
differ in lightness as well as hue, and every picture also names what it colours. Greys are neutral.
Any other colour has one meaning: plum is a summary and the compaction that writes it, blue is in
the context, green is in memory, brown is thinned and red is lost.
"""

from typing import NamedTuple

from ctxlab.present import labels


class Swatch(NamedTuple):
    label: str
    color: str


BLUE, GREEN, AMBER, BROWN = "#2f6fc4", "#1f9e77", "#f0a01e", "#a8803c"
PLUM, PALE_PLUM, RED, PALE_RED = "#b8408c", "#dd9cc4", "#d9532c", "#ee9f86"
SLATE, MIST = "#66748a", "#c3c8d0"
COMPACT_LINE, BLOCK_LINE = PLUM, RED

KIND_COLORS = {
    "tools": "#9aa6b6",
    "system": SLATE,
    "unseen": MIST,
    "summary": PLUM,
    "injected": "#8fcb8a",
    "prompt": AMBER,
    "reply": "#7250c4",
    "thinking": "#c9b8f0",
    "call": "#14808c",
    "result": "#62b8ea",
    "media": "#6f7d1c",
}
STATE_COLORS = {  # of a fact, and of a node of the flow
    "word for word": BLUE,
    "summarised": PLUM,
    "in memory": GREEN,
    "cannot tell": MIST,
    "only recallable": PALE_RED,
    "gone": RED,
    "entered": SLATE,
    "used": SLATE,
    "not used": MIST,
    "aged": SLATE,
    "not aged": MIST,
    "in context": BLUE,
    "memory": GREEN,
    "thinned": BROWN,
    "overwritten": PALE_PLUM,
    "excess": PALE_RED,
}
SIGN_COLORS = {  # of a timeline's marks and lines; "memory" is above
    "compact": COMPACT_LINE,
    "block": BLOCK_LINE,
    "window": SLATE,
    "thin": BROWN,
    "drop": RED,
    "stop": RED,
    "turn": SLATE,
    "drift": SLATE,
}
# The colour of each key that `ctxlab.present` gives to a painter.
COLORS = KIND_COLORS | STATE_COLORS | SIGN_COLORS
KINDS = {kind: Swatch(label, KIND_COLORS[kind]) for kind, label in labels.KINDS.items()}

# For policies, and whatever else has no colour of its own. None of these is used above.
SERIES = ("#858585", "#00aeb8", "#f2629a", "#b89f00", "#8a86f5", "#58a418", "#9c5a4a")
DASHES = ("", "7 3", "2 3", "10 3 2 3", "4 4", "12 4", "1 4")  # so that colour is never alone

# Of static pictures, and what takes their place on a dark page.
INK, MUTED, GRID, WELL, PAPER = "#1f2733", "#5d6878", "#dfe3e9", "#f4f6f8", "#ffffff"
ON_DARK = {INK: "#e8eaee", MUTED: "#a7afbc", GRID: "#41454c", WELL: "#2c2e32", PAPER: "#212121"}
FONT = "system-ui, -apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"


def line_style(index: int) -> tuple[str, str]:
    """The colour and the dashes of a comparison's line."""
    return SERIES[index % len(SERIES)], DASHES[index % len(DASHES)]
