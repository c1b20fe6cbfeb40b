"""One offline HTML page with the Lab's views. It has no kernel, so every answer is made first."""

import json
import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from ctxlab.charts import svg_views
from ctxlab.charts.scene import Scene, scene_of
from ctxlab.core.errors import CtxlabError
from ctxlab.core.trace import Trace
from ctxlab.widgets import bundle
from ctxlab.widgets.lab import opening_step, tabs_for
from ctxlab.widgets.parts import Parts

PARTS_OF_TABS = {
    "stages": "gates",
    "facts": "facts",
    "compare": "comparison",
    "memory": "memory",
    "lost": "losses",
    "helped": "advice",
}
PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ctxlab report</title>
<style>
:root {{ color-scheme: light dark; }}
@media (prefers-color-scheme: dark) {{
  :root {{ --jp-layout-color1: #1b1e24; --jp-ui-font-color0: #f2f4f7; }}
}}
body {{ max-width: 1180px; margin: 20px auto; padding: 0 12px; }}
{style}
</style>
<main></main>
<noscript>{picture}</noscript>
<script type="application/json" id="data">{data}</script>
<script type="module">
{script}
renderPage(document.querySelector("main"), JSON.parse(document.getElementById("data").textContent));
</script>
</html>
"""


def write_html(trace: Trace, path: str | os.PathLike[str], with_text: bool = False) -> None:
    """Without `with_text`, the page holds no text, path or title of the conversation."""
    target, source = Path(path).expanduser(), Path(trace.about.path)
    if target.is_file() and source.is_file() and target.samefile(source):
        raise CtxlabError(f"{path} is the transcript itself; give the report another name.")
    page = html_of(trace, with_text)
    try:
        target.write_bytes(page)
    except OSError as error:
        raise CtxlabError(f"{path} cannot be written: {error.strerror}.") from error


def html_of(trace: Trace, with_text: bool = False) -> bytes:
    """In UTF-8. As a `str`, one emoji would make a large page take four times the memory."""
    scene = scene_of(trace)
    if not with_text:
        scene = msgspec.structs.replace(scene, title="")
    tabs = [tab for tab in tabs_for(trace) if tab != "find"]  # it answers what has yet to be typed
    state = {
        "scene": scene,
        "step": opening_step(trace, scene) % max(1, len(trace.events)),
        "tabs": tabs,
        "tab": tabs[0],
        "controls": True,
        "hide_text": not with_text,
    }
    answers = dict(_answers(trace, scene, tabs, with_text))
    data = msgspec.json.encode({"state": state, "answers": answers, "textless": not with_text})
    data = data.replace(b"<", b"\\u003c")  # or a transcript could close the <script>
    fields = {
        "style": bundle.style(),
        "script": bundle.script(),
        "picture": svg_views.timeline(scene),
    }
    before, after = (half.format(**fields).encode() for half in PAGE.split("{data}"))
    return b"".join([before, data, after])


def _answers(
    trace: Trace, scene: Scene, tabs: list[str], with_text: bool
) -> Iterator[tuple[str, msgspec.Raw]]:
    """Each under the key that the page looks for. With text, hiding it needs both forms."""
    parts = Parts(trace)
    names = [
        "labels",
        "flow",
        "cost",
        *(PARTS_OF_TABS[tab] for tab in tabs if tab in PARTS_OF_TABS),
    ]
    wanted: list[tuple[str, int | None]] = [(name, None) for name in names]
    wanted += [("diff", mark.step) for mark in scene.compactions]
    keys = [(*each, shown) for shown in sorted({False, with_text}) for each in wanted]
    keys += [("block", id_, True) for id_ in trace.blocks if with_text]
    for key in keys:
        answer = msgspec.json.encode(parts.answer(*key))
        yield json.dumps(key, separators=(",", ":")), msgspec.Raw(answer)
