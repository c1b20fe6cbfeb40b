"""A small SVG writer for static pictures: the same input always gives the same bytes."""

import re
from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from html import escape
from pathlib import Path
from textwrap import wrap

from ctxlab.charts.palette import FONT, GRID, INK, MUTED, ON_DARK, PAPER

WIDTH, NARROW, MARGIN = 720, 420, 16  # a still is laid out twice, for wide and for narrow cells
CHAR = 6.6  # pixels: about the width of a character
_NOT_XML = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]")

# In an <img>, this asks for the theme of the page around it. A saved slide does without it.
_DARK_STYLE = "<style>@media(prefers-color-scheme:dark){{{}}}</style>".format(
    "".join(
        f'[{paint}="{light}"]{{{paint}:{dark}}}'
        for light, dark in ON_DARK.items()
        for paint in ("fill", "stroke")
    )
)

Drawing = Callable[[int], str]  # given a width, it returns a whole SVG


@dataclass(repr=False)
class Picture:
    """Coordinates are relative to `left` and `top`. Drawing a part moves `top` down past it."""

    title: str  # for screen readers
    width: int = WIDTH
    left: float = MARGIN
    top: float = MARGIN
    shapes: list[str] = field(default_factory=list)

    @property
    def is_narrow(self) -> bool:
        return self.width < WIDTH

    def rect(self, x: float, y: float, width: float, height: float, color: str) -> None:
        place = f'x="{self.left + x:.1f}" y="{self.top + y:.1f}"'
        size = f'width="{max(width, 0):.1f}" height="{max(height, 0):.1f}"'
        self.shapes.append(f'<rect {place} {size} fill="{color}"/>')

    def path(self, d: str, fill: str = "none", **style: object) -> None:
        extra = "".join(f' {key.replace("_", "-")}="{v}"' for key, v in style.items() if v)
        shift = f"translate({self.left:g} {self.top:g})"
        self.shapes.append(f'<path transform="{shift}" d="{d}" fill="{fill}"{extra}/>')

    def rule(self, x: float, y: float, width: float, color: str = GRID, dash: str = "") -> None:
        self.path(f"M{x:.1f} {y:.1f}h{width:.1f}", stroke=color, stroke_dasharray=dash)

    def text(
        self, x: float, y: float, text: str, color: str = INK, end: bool = False, bold: bool = False
    ) -> None:
        style = (' text-anchor="end"' if end else "") + (' font-weight="600"' if bold else "")
        place = f'x="{self.left + x:.1f}" y="{self.top + y:.1f}"'
        self.shapes.append(f'<text {place} fill="{color}"{style}>{_inert(text)}</text>')

    def line(self, text: str, color: str = INK, bold: bool = False) -> None:
        """Text across the picture, on further lines if one is too short."""
        for line in wrap(text, round(self.width / (CHAR * (1.15 if bold else 0.95)))):
            self.text(0, 12, line, color, bold=bold)
            self.top += 18

    def paragraph(self, text: str) -> None:
        self.line(text, MUTED)

    def heading(self, title: str, explanation: str) -> None:
        self.line(title, bold=True)
        self.line(explanation, MUTED)
        self.top += 8

    def legend(self, entries: Sequence[tuple[str, str]]) -> None:
        """Each entry is a label and its colour."""
        x = 0.0
        for label, color in entries:
            width = CHAR * len(label) + 34
            if x + width > self.width:
                x, self.top = 0, self.top + 18
            self.rect(x, 3, 10, 10, color)
            self.text(x + 14, 12, label, MUTED)
            x += width
        self.top += 24

    def __str__(self) -> str:
        width, height = self.width + 2 * MARGIN, round(self.top + MARGIN)
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                f'viewBox="0 0 {width} {height}" font-family="{FONT}" font-size="12" role="img">',
                f"<title>{_inert(self.title)}</title>",
                f'<rect width="100%" height="100%" rx="10" fill="{PAPER}" stroke="{GRID}"/>',
                *self.shapes,
                "</svg>",
            ]
        )


def as_output(draw: Drawing, description: str) -> dict[str, str]:
    """A picture as a cell's output.

    Jupyter shows no SVG in a notebook that it does not trust yet, such as a fresh copy of a
    lesson, but it does show an <img>. The narrow one is hidden, until ctxlab's JupyterLab
    extension finds the cell too narrow for the other.
    """
    svg = draw(WIDTH)
    wide = _image(svg, description, "ctxlab-wide", "max-width:100%")
    narrow = _image(draw(NARROW), description, "ctxlab-narrow", "max-width:100%;display:none")
    html = f'<div class="ctxlab-still">{wide}{narrow}</div>'
    return {"text/plain": description, "image/svg+xml": svg, "text/html": html}


def _image(svg: str, description: str, name: str, style: str) -> str:
    themed = svg.replace("</svg>", f"{_DARK_STYLE}</svg>")
    source = f"data:image/svg+xml;base64,{b64encode(themed.encode()).decode()}"
    return f'<img alt="{escape(description)}" class="{name}" style="{style}" src="{source}">'


def is_picture(path: Path) -> bool:
    """Whether this file begins as a `Picture` does. An editor that saves it changes that."""
    with path.open("rb") as file:
        first_line = file.readline(400)
    ending = f'font-family="{FONT}" font-size="12" role="img">'.encode()
    return first_line.startswith(b"<svg ") and first_line.rstrip().endswith(ending)


def spread(positions: Sequence[float], gap: float, high: float) -> list[float]:
    """Ascending positions, moved as little as need be to lie `gap` apart and not past `high`."""
    moved: list[float] = []
    for position in positions:
        moved.append(max(position, moved[-1] + gap) if moved else position)
    return [min(at, high - gap * (len(moved) - 1 - index)) for index, at in enumerate(moved)]


def _inert(text: str) -> str:
    return escape(_NOT_XML.sub(" ", text), quote=False)
