"""The views' code. There is no build step: the files in static/ are joined, and share one scope."""

import json
from functools import cache
from pathlib import Path

from ctxlab.charts import palette

STATIC = Path(__file__).parent / "static"
FIRST = ("dom.js", "app.js")  # the others use what these define as they load
# A browser never frees a module, and anywidget makes one for each widget. So each widget's own
# module is only this, and the page loads the views' code once.
LOADER = """
const load = (code) => import(URL.createObjectURL(new Blob([code], { type: "text/javascript" })));
export default {
  async render(context) {
    const [loaded, code] = [(globalThis.ctxlabViews ??= new Map()), context.model.get("_code")];
    if (!loaded.has(code)) loaded.set(code, load(code));
    return (await loaded.get(code)).render(context);
  },
};
"""
CSS_COLORS = ("BLUE", "GREEN", "PLUM", "RED", "SLATE", "BROWN")


@cache
def script() -> str:
    others = sorted(file.name for file in STATIC.glob("*.js") if file.name not in FIRST)
    colors = f"const COLORS = {json.dumps(palette.COLORS)};"
    series = (
        f"const LINE_STYLES = {json.dumps(list(zip(palette.SERIES, palette.DASHES, strict=True)))};"
    )
    files = ((STATIC / name).read_text(encoding="utf-8") for name in (*FIRST, *others))
    return "\n".join([colors, series, *files])


@cache
def style() -> str:
    colors = "".join(f"--cx-{name.lower()}:{getattr(palette, name)};" for name in CSS_COLORS)
    return f".cx{{{colors}}}\n" + (STATIC / "style.css").read_text(encoding="utf-8")
