"""One offline HTML page with the Lab's views. It has no kernel, so every answer is made first."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from ctxlab.charts import svg_views
from ctxlab.core.errors import CtxlabError
from ctxlab.core.files import write_file
from ctxlab.core.paths import user_path
from ctxlab.core.progress import tracked
from ctxlab.core.trace import Trace
from ctxlab.widgets import bundle
from ctxlab.widgets.parts import Parts
from ctxlab.widgets.tabs import opening_step, tabs_for

PARTS_OF_TABS = {  # what each tab asks for; "find" answers what has yet to be typed
    "overview": ("flow",),
    "messages": (),
    "reservoir": (),
    "flow": ("flow",),
    "timeline": ("cost",),
    "stages": ("gates",),
    "diff": ("compaction", "lost", "summary"),
    "facts": ("facts",),
    "compare": ("comparison",),
    "memory": ("memory",),
    "filled": ("rankings", "cost"),
    "cost": ("cost", "bill"),
    "lost": ("compaction", "lost", "summary", "other_losses", "facts"),
    "helped": ("advice",),
}
FOR_EACH_COMPACTION = ("compaction", "lost", "summary")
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
body {{ max-width: 1180px; margin: 2vw auto; padding: 0 1vw; }}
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


def write_html(
    trace: Trace, path: str | os.PathLike[str], with_text: bool = False, overwrite: bool = False
) -> None:
    """Write the Lab of a trace as one page that needs no network and no Python.

    Args:
        trace: What to draw.
        path: The page's file. An earlier ctxlab report there is replaced.
        with_text: Also put the conversation's text, paths and title in the page.
        overwrite: Replace any other file too, except the trace's own.
    """
    files = (user_path(path), Path(trace.about.path))
    if all(map(os.path.isfile, files)) and files[0].samefile(files[1]):
        raise CtxlabError(f"{path} is the transcript itself; give the report another name.")
    page = html_of(trace, with_text)
    write_file(path, page, may_replace=is_report, overwrite=overwrite, private=with_text)


def is_report(path: Path) -> bool:
    """Whether this file is a page that ctxlab wrote."""
    with path.open("rb") as file:
        start = file.read(600)
    return start.startswith(b"<!doctype html>") and b"<title>ctxlab report</title>" in start


def html_of(trace: Trace, with_text: bool = False) -> bytes:
    """The page, in UTF-8. As a `str`, one emoji would make it take four times the memory."""
    parts = Parts(trace)
    tabs = [tab for tab in tabs_for(trace) if tab in PARTS_OF_TABS]
    step = opening_step(trace, parts.scene) % max(1, len(trace.events))
    fields = {
        "style": bundle.style(),
        "script": bundle.script(),
        "picture": svg_views.timeline(parts.scene),
    }
    before, after = (half.format(**fields).encode() for half in PAGE.split("{data}"))
    return b"".join([before, page_data(parts, tabs, with_text, step=step), after])


def page_data(parts: Parts, tabs: Sequence[str], with_text: bool, **settings: Any) -> bytes:
    """The JSON from which `renderPage` in static/host.js runs these tabs with no Python.

    Args:
        parts: The answers about a trace.
        tabs: The tabs to offer. With only one, it is drawn as a view by itself.
        with_text: Also hold the conversation's text, paths and title.
        settings: A view's settings, such as `step`, `tab` or `fact`.
    """
    scene = parts.first_paint() | ({} if with_text else {"title": ""})
    state = {"step": 0, "tabs": tabs, "tab": tabs[0], "controls": True, "hide_text": not with_text}
    answers = dict(_answers(parts, tabs, with_text))
    data = {"state": state | settings | {"scene": scene}, "answers": answers}
    encoded = msgspec.json.encode(data | {"textless": not with_text})
    return encoded.replace(b"<", b"\\u003c")  # or a transcript could close the <script>


def _answers(
    parts: Parts, tabs: Sequence[str], with_text: bool
) -> Iterator[tuple[str, msgspec.Raw]]:
    """Each under the key that the page looks for. With text, hiding it needs both forms."""
    steps = [mark.step for mark in parts.scene.compactions]
    names = dict.fromkeys(["labels", *(name for tab in tabs for name in PARTS_OF_TABS[tab])])
    keys: list[tuple[str, int | None, bool]] = [
        (name, argument, shown)
        for shown in sorted({False, with_text})
        for name in names
        for argument in (steps if name in FOR_EACH_COMPACTION else [None])
    ]
    keys += [("block", id_, True) for id_ in parts.trace.blocks if with_text]
    for key in tracked(keys, "Drawing the page"):
        answer = msgspec.json.encode(parts.answer(*key))
        yield json.dumps(key, separators=(",", ":")), msgspec.Raw(answer)
