"""Every notebook, run as a learner runs it. nbval cannot tell whether a widget draws."""

import shutil

import pytest
from playwright.sync_api import expect

from tests.support.jupyter import PANEL, browser, jupyter  # noqa: F401
from tests.support.lessons import LESSONS, RERUNS

pytestmark = pytest.mark.browser
PATIENCE = 60_000  # milliseconds

# What a live output of each type must have put on the page.
DRAWN = {
    "application/vnd.jupyter.widget-view+json": ".cx-frame, .cx-course",
    "application/vnd.plotly.v1+json": ".js-plotly-plot .main-svg",
}


@pytest.fixture
def ran(jupyter, path):  # noqa: F811
    shutil.copy(path, jupyter.root)
    notebook = jupyter.open(path.name)
    notebook.command("notebook:clear-all-cell-outputs")
    notebook.run_all()
    yield notebook
    notebook.close()


def drawn_outputs(notebook):
    """Each live output's cell, and the selector of its drawing."""
    cells = notebook.page.evaluate(f"{PANEL}.content.model.toJSON().cells")
    for index, cell in enumerate(cells):
        assert cell["cell_type"] != "code" or cell["execution_count"]
        for output in cell.get("outputs", ()):
            yield from ((index, DRAWN[kind]) for kind in DRAWN.keys() & output.get("data", {}))


def try_the_controls(notebook):
    page = notebook.page
    if page.locator(".widget-radio-box").count():
        verdict = page.locator(".cx-course").filter(has_text="Place your bet above")
        folded = verdict.count()
        page.locator(".widget-radio-box input").first.check()
        expect(verdict).to_have_count(folded - 1, timeout=PATIENCE)
    if notebook.path.name == LESSONS[1].name:
        page.locator(".cx-course .noUi-handle").press("ArrowRight")
        page.locator(".cx-course .noUi-handle").press("Enter")
        expect(page.locator("img[alt*='first 80 calls']:visible")).to_be_visible(timeout=PATIENCE)
    if notebook.path.name == LESSONS[2].name:  # here a control replaces a whole answer
        answer = page.locator(".cx-course").filter(has_text="Always write dates").first
        expect(answer).to_contain_text("Entered in your prompt", timeout=PATIENCE)
        page.get_by_role("button", name="in CLAUDE.md").click()
        expect(answer).to_contain_text("no summary had to carry it", timeout=PATIENCE)
        expect(answer).not_to_contain_text("Entered in your prompt")


@pytest.mark.parametrize("path", RERUNS, ids=lambda path: path.stem)
def test_every_widget_is_drawn(ran):
    outputs = list(drawn_outputs(ran))
    assert len(outputs) >= 3
    for index, selector in outputs:
        area = ran.output(index)
        area.scroll_into_view_if_needed()
        expect(area.locator(selector).first).to_be_visible(timeout=PATIENCE)
        expect(area.locator(".cx-waiting")).to_have_count(0, timeout=PATIENCE)
    try_the_controls(ran)
    expect(ran.page.locator(".cx [role=alert], .jupyter-widgets-error-widget")).to_have_count(0)
    assert ran.errors == []
