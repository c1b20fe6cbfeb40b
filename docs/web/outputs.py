"""Runs inside a lesson's kernel, and makes its widgets show HTML that works with no kernel.

A view becomes a page of its own, as `ctxlab inspect --html` writes one, in a frame. A bet becomes
radio buttons, and its verdict holds the card for each guess. site.js does the rest.
"""

from html import escape
from itertools import count
from pathlib import Path

from IPython import get_ipython

from ctxlab.core.files import write_file
from ctxlab.course.bets import Bet, Verdict
from ctxlab.course.shown import card
from ctxlab.widgets import TraceView, bundle
from ctxlab.widgets.report import PARTS_OF_TABS, page_data

FRAME = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<link rel="stylesheet" href="views.css">
<main></main>
<script type="application/json" id="data">{data}</script>
<script src="views.js"></script>
</html>
"""
FRAME_SCRIPT = """
renderPage(document.querySelector("main"), JSON.parse(document.getElementById("data").textContent));
const tellHeight = () => parent.postMessage({ height: document.documentElement.offsetHeight }, "*");
new ResizeObserver(tellHeight).observe(document.documentElement);
"""
SETTINGS = ("step", "tab", "controls", "fact", "selection", "gate", "highlight")


def write_shared_files(folder: Path) -> None:
    """The views' code, which every frame loads. It is a plain script, so file:// works too."""
    script = bundle.script().replace("export { render };", "")
    wrapped = f'(() => {{\n"use strict";\n{script}\n{FRAME_SCRIPT}}})();'
    write_file(folder / "views.js", wrapped.encode())
    write_file(folder / "views.css", f"body {{ margin: 0; }}\n{bundle.style()}".encode())


def install(folder: str, lesson: str) -> None:
    """From now on, this kernel writes each view into `folder`."""
    numbers, bets = count(1), []

    def frame(view: TraceView) -> dict[str, str]:
        name = f"{lesson}-{next(numbers)}.html"
        tabs = [tab for tab in view.tabs or [view.tab] if tab in PARTS_OF_TABS]
        settings = {setting: getattr(view, setting) for setting in SETTINGS}
        data = page_data(view._parts, tabs, with_text=True, **settings).decode()
        title = escape(repr(view).strip("<>"))
        write_file(Path(folder, name), FRAME.format(title=title, data=data).encode())
        still = f"<noscript>{view._still()['text/html']}</noscript>"
        source = f'src="../views/{name}" title="{title}"'
        return {"text/html": f'<iframe class="view" loading="lazy" {source}></iframe>{still}'}

    def question(bet: Bet) -> dict[str, str]:
        bets.append(bet)
        name = f"bet-{len(bets)}"
        buttons = "".join(
            f'<label><input type="radio" name="{name}" value="{at}"> {escape(text)}</label>'
            for at, text in enumerate(bet.choice.options)
        )
        return {"text/html": card(f"<b>Your bet.</b> {escape(bet.question)}{buttons}", "#2f6fc4")}

    def answer(verdict: Verdict) -> dict[str, str]:
        number, bet = next((n, b) for n, b in enumerate(bets, 1) if verdict in b._verdicts)
        cards = []
        for value, guess in [*enumerate(bet.choice.options), ("", None)]:
            verdict.show(guess)
            hidden = " hidden" * (guess is not None)
            html = verdict.still()["text/html"]
            cards.append(f'<div data-bet="bet-{number}" data-guess="{value}"{hidden}>{html}</div>')
        return {"text/html": "".join(cards)}

    formatter = get_ipython().display_formatter.mimebundle_formatter
    for type_, show in ((TraceView, frame), (Bet, question), (Verdict, answer)):
        formatter.for_type(type_, show)
