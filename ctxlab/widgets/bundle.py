"""The views' code. There is no build step: the files in static/ are joined, and share one scope."""

from functools import cache
from pathlib import Path

from ctxlab.charts import palette

STATIC = Path(__file__).parent / "static"
FIRST = ("dom.js", "app.js")  # the others use what these define as they load
COLORS = ("BLUE", "SKY", "GREEN", "AMBER", "PLUM", "RED", "SLATE")


@cache
def script() -> str:
    others = sorted(file.name for file in STATIC.glob("*.js") if file.name not in FIRST)
    return "\n".join((STATIC / name).read_text(encoding="utf-8") for name in (*FIRST, *others))


@cache
def style() -> str:
    colors = "".join(f"--cx-{name.lower()}:{getattr(palette, name)};" for name in COLORS)
    return f".cx{{{colors}}}\n" + (STATIC / "style.css").read_text(encoding="utf-8")
