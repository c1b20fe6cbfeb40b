"""The history's view, in real JupyterLab."""

import pytest
from playwright.sync_api import expect

from tests.support.canary import ACCOUNT, write_planted
from tests.support.jupyter import browser, jupyter  # noqa: F401
from tests.support.transcript import short_session

pytestmark = pytest.mark.browser


def test_the_table_and_the_chart_open_a_lab_and_the_notebook_saves_no_name(jupyter):  # noqa: F811
    write_planted(jupyter.root / "sessions")
    cheap = short_session()
    cheap.rows = [row | {"timestamp": "2026-10-20T12:00:00Z"} for row in cheap.rows]
    cheap.write(jupyter.root / "sessions" / "cheap.jsonl")
    notebook = jupyter.open(["import ctxlab\nctxlab.history('sessions')"])
    notebook.run_all()
    page = notebook.page
    labs = page.locator(".cx .cx-name")

    page.locator(".cx-history tbody tr", has_text="café").click()
    expect(labs).to_have_text("Fix the café's bill", timeout=60_000)
    page.locator(".barlayer .trace").last.locator(".point path").first.click(force=True)
    expect(labs).to_contain_text("zqx", timeout=60_000)
    page.set_viewport_size({"width": 600, "height": 1200})
    row = page.locator(".cx-history tbody tr").first
    expect(row).to_have_css("display", "flex")  # a card, as the columns no longer fit
    assert row.evaluate("row => row.scrollWidth <= row.clientWidth && row.clientHeight < 120")
    page.get_by_role("tab", name="Causes").click()
    expect(page.locator(".cx-history")).to_contain_text("zqxserver")

    saved = notebook.save()
    assert "zqx" not in saved  # as it is spelt, since plotly's base64 has these letters too
    assert ACCOUNT not in saved
    assert notebook.errors == []
    notebook.close()
