import pytest
from playwright.sync_api import expect

from ctxlab.transcripts import load, write_sample
from tests.support.jupyter import PANEL, browser, jupyter  # noqa: F401

pytestmark = pytest.mark.browser
FACT = "The staging locker code is 4711."


def test_say_fill_compact_ask_and_recall(jupyter):  # noqa: F811
    notebook = jupyter.open(
        [
            "import sys; print('tiktoken' in sys.modules)",
            f"/say {FACT}",
            "/fill",
            "/compact keep the locker code",
            "/ask What is the staging locker code?",
            "/recall locker code",
            "print(len(session.trace.compactions))",
            "/lab",
        ],
        kernel="ctxlab",
    )
    notebook.run_all()
    expect(notebook.output(0)).to_have_text("False")  # the kernel starts without the engine
    expect(notebook.output(2).locator(".ctxlab-gauge")).to_contain_text("of 24,000 tokens")
    expect(notebook.output(3)).to_contain_text("Compacted:")
    expect(notebook.output(4)).to_contain_text("in context now, in the summary")
    expect(notebook.output(4)).to_contain_text(FACT)
    expect(notebook.output(5)).to_contain_text("your prompt")
    expect(notebook.output(6)).to_have_text("1")
    expect(notebook.output(7).locator(".cx-frame").first).to_be_visible(timeout=60_000)

    notebook.page.locator(".jp-Cell .cm-content").first.fill("/rec")
    notebook.page.keyboard.press("Tab")
    expect(notebook.page.locator(".jp-Completer")).to_contain_text("/recall", timeout=30_000)
    assert notebook.errors == []
    notebook.close()


def test_work_goes_on_after_a_restart(jupyter):  # noqa: F811
    cells = ["/memory add Use tabs.\n/step 5\n/save work.jsonl  # for later", "", "/step\n/memory"]
    notebook = jupyter.open([*cells, "print(len(session.trace.calls))"], kernel="ctxlab")
    notebook.run(0)
    page = notebook.page
    page.evaluate(f"async () => {{ await {PANEL}.sessionContext.restartKernel() }}")
    assert notebook.printed(1, "import sys; print('ctxlab.agent' in sys.modules)") == "False"

    editor = page.locator(".jp-Cell .cm-content").nth(1)
    editor.fill("/load wo")
    page.keyboard.press("Tab")
    expect(page.locator(".jp-Completer")).to_contain_text("work.jsonl", timeout=30_000)
    page.keyboard.press("Enter")
    expect(editor).to_have_text("/load work.jsonl")
    notebook.run(1)
    expect(notebook.run(2)).to_contain_text("Use tabs.")
    expect(notebook.run(3)).to_contain_text("6")
    notebook.close()


def test_a_saved_notebook_holds_none_of_a_transcript(jupyter):  # noqa: F811
    trace = load(write_sample(jupyter.root / "mine.jsonl"))
    cells = ["/load mine.jsonl", "/show", "/rewind", "/show summary", "/recall tests", "/lab"]
    notebook = jupyter.open(cells, kernel="ctxlab")
    notebook.run_all()
    expect(notebook.output(5).locator(".cx-frame").first).to_be_visible(timeout=60_000)
    saved = notebook.save()
    said = [block.text[:30] for block in trace.blocks.values() if block.kind == "prompt"]
    assert len(said) > 5 and [text for text in said if text in saved] == []
    assert "teashop" not in saved
    notebook.close()
