"""The views in real JupyterLab and Notebook 7, and the report in a plain page."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

import ctxlab
from ctxlab.analysis.breakdown import breakdown
from ctxlab.analysis.cost import cache_breaks
from ctxlab.analysis.facts import states_at
from ctxlab.widgets.report import write_html
from tests.support.jupyter import PANEL, serve
from tests.support.traces import MARKUP, SECRET, hostile

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)

SETUP = f"""
import sys; sys.path.insert(0, {str(Path(__file__).parents[2])!r})
import ctxlab, ipywidgets
from ctxlab.widgets import *
from tests.support.traces import hostile
shop = ctxlab.run("shop")
"""
# Labels of a drawing that overlap each other, or anything that sticks out of the frame.
FAULTS = """(root) => {
  const frame = root.getBoundingClientRect();
  const labels = "svg text, .cx-call-tick, .cx-playhead-label, .cx-questions span, td, th";
  const boxes = [...root.querySelectorAll(`${labels}, .cx-list, .cx-lamp, .cx-button, .cx-gate`)]
    .map((label) => [label.textContent, label.getBoundingClientRect()]);
  const across = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left);
  const down = (a, b) => Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
  return boxes.flatMap(([text, a], i) => [
    ...(a.left < frame.left || a.right > frame.right ? [`${text} sticks out`] : []),
    ...boxes.slice(i + 1).filter(([, b]) => across(a, b) > 1 && down(a, b) > 3)
      .map(([other]) => `${text} overlaps ${other}`),
  ]);
}"""


@pytest.fixture(scope="module")
def opened(jupyter):
    notebook = jupyter.open([SETUP, "", "", ""], width=890, height=1500)  # the views get 700 px
    notebook.run(0)
    yield notebook
    notebook.close()


@pytest.fixture
def notebook(opened):
    opened.errors.clear()
    yield opened
    assert opened.errors == []


def scrub(view, step):
    view.locator(".cx-slider").first.fill(str(step))
    expect(view.locator(".cx").first).to_have_attribute("data-step", str(step))


def settle(view):
    view.page.evaluate("new Promise(requestAnimationFrame)")
    expect(view.locator(".cx-waiting")).to_have_count(0)
    expect(view.locator(".cx [role=alert]")).to_have_count(0)


def open_tab(view, name):
    view.get_by_role("tab", name=name).click()
    expect(view.get_by_role("tab", name=name)).to_have_attribute("aria-selected", "true")
    settle(view)


def each_tab(view):
    expect(view.locator(".cx")).to_have_css("opacity", "1")
    for name in view.get_by_role("tab").all_inner_texts():
        open_tab(view, name)
        assert view.locator(".cx").evaluate(FAULTS) == [], name
        yield view.locator(".cx").inner_text()


def python(notebook, expression, expected):
    """The page's news travels on a channel of its own, so a cell can overtake it."""
    for _ in range(20):
        if (got := notebook.printed(2, f"print({expression})")) == str(expected):
            return
        notebook.page.wait_for_timeout(200)
    raise AssertionError(f"{expression} is {got}, not {expected}")


def test_scrubbing_across_a_compaction(notebook, shop):
    compaction = shop.compactions[0]
    step = shop.events.index(compaction)
    lab = notebook.run(1, "lab = Lab(shop, 0); lab")
    scrub(lab, step - 1)
    expect(lab.locator(".cx-reservoir")).to_have_attribute(
        "data-tokens", str(compaction.tokens_before)
    )
    expect(lab.locator(".cx-boundary, [data-node=summarised]")).to_have_count(0)
    lab.locator(".cx-slider").press("ArrowRight")
    expect(lab.locator(".cx-reservoir")).to_contain_text(f"{compaction.tokens_after:,} of")
    expect(lab.locator(".cx-caption")).to_contain_text(compaction.rule)
    expect(lab.locator(".cx-firing")).to_contain_text("Auto-compaction")
    expect(lab.locator(".cx-boundary")).to_be_in_viewport()
    expect(lab.locator(".cx-fold").first).to_contain_text("compacted away")
    messages = len(shop.view_at(step).messages())
    expect(lab.locator(".cx-messages")).to_have_attribute("data-messages", str(messages))
    expect(lab.locator("[data-node=summarised]")).to_be_visible()
    sizes = lab.locator("[data-node]").evaluate_all("all => all.map(node => +node.dataset.tokens)")
    assert sum(sizes) == 4 * int(lab.locator(".cx-sankey").get_attribute("data-total"))
    lab.page.wait_for_timeout(400)  # the water falls
    water = sum(layer.bounding_box()["height"] for layer in lab.locator(".cx-water").all())
    level = water / lab.locator(".cx-tank").bounding_box()["height"]
    assert level == pytest.approx(compaction.tokens_after / shop.limits.window, abs=0.01)

    lab.locator(".cx-row[data-kind=summary]").click()
    expect(lab.locator(".cx-text")).to_contain_text(compaction.summary[:60])
    lab.get_by_role("button", name="JSON").click()
    expect(lab.locator(".cx-text")).to_contain_text('"type": "text"')
    summary = next(block for _, block in compaction.shown if block.kind == "summary")
    python(notebook, "(lab.step, lab.selection)", (step, summary.id))
    notebook.run(2, "lab.step = 3")
    expect(lab.locator(".cx")).to_have_attribute("data-step", "3")


def test_dragging_stops_at_a_compaction_and_play_moves_on(notebook, shop):
    step = shop.events.index(shop.compactions[1])
    view = notebook.run(1, "Reservoir(shop, 0)")
    expect(view.locator(".cx")).to_have_css("opacity", "1")
    mark = view.locator("[data-symbol=compact]").last.bounding_box()
    view.page.mouse.move(mark["x"] - 100, mark["y"] + 40)
    view.page.mouse.down()
    view.page.mouse.move(mark["x"] + mark["width"] / 2 + 3, mark["y"] + 40, steps=5)
    view.page.mouse.up()
    expect(view.locator(".cx")).to_have_attribute("data-step", str(step))
    view.get_by_role("button", name="Play").click()
    expect(view.locator(".cx")).not_to_have_attribute("data-step", str(step))
    view.get_by_role("button", name="Pause").click()


def test_search_finds_a_block_that_was_hidden(notebook, shop):
    text = shop.facts[0].text[:30]
    view = notebook.run(1, "MessagesArray(shop)")
    view.get_by_role("searchbox").fill(text)
    expect(view.locator(".cx-row.cx-hidden[data-kind=prompt]")).to_have_count(1)
    view.locator(".cx-list").press("ArrowUp")
    expect(view.locator(".cx-text")).to_contain_text(text)
    scrub(view, 0)
    expect(view.locator(".cx-later-matches")).to_contain_text("later in the session")
    view.get_by_role("button", name="Go to the next").click()
    expect(view.locator(".cx-row[data-kind=prompt]")).to_have_count(1)


def test_the_keyboard_reaches_every_row_and_never_loses_its_place(notebook, shop):
    focused = "document.activeElement.closest('.cx') && document.activeElement.dataset.focus"
    view, keys = notebook.run(1, "CompactionDiff(shop)"), notebook.page.keyboard
    rows = view.locator(".cx-list [data-focus]")
    rows.first.wait_for()
    names = rows.evaluate_all("all => all.map(row => row.dataset.focus)")
    assert len(names) > 50
    rows.first.focus()
    reached = [names[0]]
    for _ in names:  # one more stop lies between the two lists
        keys.press("Tab")
        reached.append(view.page.evaluate(focused))
    assert list(filter(None, reached)) == names

    view.locator(".cx-fold").first.press("Enter")
    expect(view.locator(".cx-fold").first).to_have_attribute("aria-expanded", "true")
    keys.press("ArrowDown")
    keys.press("Enter")
    block = int(view.page.evaluate(focused).removeprefix("Before "))
    expect(view.locator(".cx-text")).to_contain_text(shop.blocks[block].text[:30])
    view.get_by_role("button", name="Close").press("Enter")
    expect(view.locator(".cx-text")).to_have_count(0)
    expect(view.locator(".cx :focus")).to_have_count(1)
    view.get_by_role("button", name="Later →").press("Enter")
    expect(view.locator(".cx-title").first).to_contain_text("Compaction 2")
    expect(view.get_by_role("button", name="Later →")).to_be_focused()

    notebook.page.evaluate(f"{PANEL}.context.save = async () => {{ window.saved = true }}")
    keys.press("Control+s")
    notebook.page.wait_for_function("window.saved")
    notebook.page.evaluate(f"delete {PANEL}.context.save")


def test_the_arrows_go_on_from_a_folded_row(notebook, shop):
    view = notebook.run(1, "MessagesArray(shop, shop.compactions[0])")
    view.locator(".cx-fold").first.press("Enter")
    expect(view.locator(".cx-row.cx-hidden").first).to_be_visible()
    for _ in range(30):
        view.page.keyboard.press("ArrowDown")
    expect(view.locator(".cx-row.cx-hidden.cx-selected")).to_be_in_viewport()
    expect(view.locator(".cx-list")).to_be_focused()


def test_the_stepper_goes_both_ways(notebook, shop):
    view = notebook.run(1, "StageStepper(shop, shop.compactions[0])")
    expect(view.locator(".cx-gate[aria-pressed=true]")).to_contain_text("Auto-compaction fired")
    expect(view.locator(".cx-verdicts")).to_contain_text(shop.compactions[0].rule)
    expect(view.locator(".cx-code")).to_contain_text("compact_at")
    view.get_by_role("button", name="Next gate").click()
    expect(view.locator(".cx-code")).to_contain_text("block_at")
    for _ in range(2):
        view.get_by_role("button", name="Previous gate").click()
        settle(view)
    expect(view.locator(".cx-source-name")).to_contain_text(re.compile("MicroCompact|CutOnArrival"))


def test_the_other_tabs_of_a_scenario(notebook, shop):
    lab = notebook.run(1, "lab = Lab(shop, -1); lab")
    assert len(list(each_tab(lab))) == 7
    expect(lab.locator(".cx-memory")).to_contain_text(".md")
    open_tab(lab, "Compaction")
    expect(lab.locator(".cx-diff")).to_have_attribute("data-compaction", "2")
    expect(lab.locator(".cx-tie.cx-selected")).to_have_count(1)
    expect(lab.locator(".cx-row.cx-selected[data-id]")).to_be_in_viewport()
    open_tab(lab, "Timeline")
    expect(lab.locator(".cx-break")).to_have_count(len(cache_breaks(shop)))
    open_tab(lab, "Facts")
    drawn = lab.locator("[data-state]").evaluate_all("all => all.map(row => row.dataset.state)")
    assert drawn == list(states_at(shop).values())
    lab.locator("[data-state]").first.click()
    python(notebook, "lab.fact", shop.facts[0].name)
    open_tab(lab, "Overview")
    expect(lab.locator(".cx-thread")).not_to_have_count(0)
    open_tab(lab, "Policies")
    expect(lab.locator("tbody tr")).to_have_count(6)
    expect(lab.locator("tbody tr").last).to_contain_text("No room")


def test_python_can_choose_the_fact_to_follow(notebook, shop):
    view = notebook.run(1, "LifecycleFlow(shop, fact=shop.facts[0].name)")
    expect(view.locator(".cx-life")).to_contain_text(states_at(shop)[shop.facts[0].name])


def test_the_policy_panel_redraws_the_run(notebook, shop):
    lab = notebook.run(1, "Lab(shop)")
    lab.get_by_role("button", name="Change the policy").click()
    lab.locator(".cx-policy select").select_option("none")
    expect(lab.locator(".cx-policy pre")).to_contain_text('preset("none")')
    expect(lab.locator("[data-symbol=compact]")).to_have_count(0)
    lab.get_by_role("button", name="Show the original").click()
    expect(lab.locator("[data-symbol=compact]")).to_have_count(len(shop.compactions))
    with notebook.page.expect_response(
        lambda response: response.request.method == "PUT" and "/api/contents/" in response.url
    ):
        lab.locator(".cx-policy input[type=text]").first.press("Control+s")


def test_linked_views_scrub_while_the_kernel_is_busy(notebook):
    views = notebook.run(1, "link(Timeline(shop), Reservoir(shop))")
    expect(views.locator(".cx-slider")).to_have_count(1)
    notebook.page.evaluate(
        "void jupyterapp.shell.currentWidget.sessionContext.session.kernel"
        ".requestExecute({code: 'import time; time.sleep(1)'})"
    )
    scrub(views, 12)
    expect(views.locator(".cx").last).to_have_attribute("data-step", "12")
    for _ in range(30):
        views.locator(".cx-slider").press("ArrowRight")
    notebook.run(2, "pass")  # by now, any echo of an earlier step has come back
    expect(views.locator(".cx").last).to_have_attribute("data-step", "42")


def test_a_lab_follows_a_live_session(notebook):
    lab = notebook.run(1, "session = ctxlab.Session(); Lab(session)")
    expect(lab).to_contain_text("Nothing has been said yet")
    notebook.run(2, "session.append({'role': 'user', 'content': 'Hello there'});")
    expect(lab.locator(".cx-row[data-kind=prompt]")).to_contain_text("Hello there")


def test_an_empty_trace(notebook):
    lab = notebook.run(1, "Lab(ctxlab.Trace(()))")
    assert all("Nothing has been said yet" in text for text in each_tab(lab))


def test_markup_stays_text_and_is_not_saved(notebook):
    lab = notebook.run(1, "Lab(hostile())")
    expect(lab.locator(".cx-name")).to_have_text(MARKUP)
    assert sum(SECRET in text for text in each_tab(lab)) > 5
    assert lab.locator(".cx img").count() == 0 and not lab.page.evaluate("window.hacked")
    lab.get_by_role("button", name="Hide message text").click()
    assert not any(SECRET in text for text in each_tab(lab))
    lab.get_by_role("button", name="Hide message text").click()
    saved = notebook.save()
    assert "_scene" in saved and SECRET not in saved


def test_five_questions_about_a_real_transcript(notebook, transcripts):
    path = next(transcripts.glob("real/*/1284c080*.jsonl"))
    trace = ctxlab.load(path)
    lab = notebook.run(1, f"Lab(ctxlab.load({str(path)!r}))")
    texts = list(each_tab(lab))
    assert all(f"{tokens:,}" in texts[1] for tokens in breakdown(trace).by_kind.values())
    assert len(texts) == 6 and "The bill" in texts[2] and "spent on" in texts[2]
    assert "of 2, after call" in texts[3] and "Still in the context" in texts[3]
    assert "What would have helped" in texts[5]
    open_tab(lab, "Where did it go?")
    phrase = next(block for block in trace.blocks.values() if block.kind == "prompt").text[:25]
    lab.get_by_role("searchbox").fill(phrase)
    expect(lab.locator(".cx-sheet")).to_contain_text("Entered")
    expect(lab.locator(".cx-sheet mark").first).to_contain_text(phrase.split()[1])
    lab.get_by_role("button", name="Change the policy").click()
    expect(lab.locator(".cx-policy")).to_be_visible()
    expect(lab.get_by_role("searchbox")).to_have_value(phrase)
    open_tab(lab, "Overview")  # "What was lost?" has moved the slider to a compaction
    expect(lab.locator(".cx-boundary")).to_be_in_viewport()
    assert phrase not in notebook.save()


def test_running_a_cell_again_closes_its_widgets(notebook):
    counts = []
    for _ in range(4):
        notebook.run(1, "Lab(shop, tuning=True)").locator(".cx-tank").wait_for()
        counts.append(int(notebook.printed(2, "print(len(ipywidgets.widgets.widget._instances))")))
    assert len(set(counts)) == 1


def test_a_view_stays_open_while_another_cell_shows_it(notebook):
    notebook.run(1, "tank = Reservoir(shop, 5); first = tank; tank").locator(".cx-tank").wait_for()
    other = notebook.run(3, "ipywidgets.VBox([tank])")
    python(notebook, "first._view_count", 2)
    notebook.run(1, "tank = Reservoir(shop, 6); tank").locator(".cx-tank").wait_for()
    scrub(other, 9)
    python(notebook, "first.step, first.closed", "9 False")
    notebook.run(3, "pass")
    python(notebook, "first.closed, tank.closed", "True False")
    expect(notebook.run(3, "first")).to_contain_text("This view was closed")


def test_moving_a_control_closes_the_views_that_it_made_before(notebook):
    made = "made = []; tank = lambda n: made.append(Reservoir(shop, n)) or made[-1]\n"
    output = notebook.run(1, made + "ipywidgets.interact(tank, n=[1, 2, 3, 4, 5]);")
    for step in "2345":
        output.locator("select").select_option(step)
        expect(output.locator(".cx")).to_have_attribute("data-step", step)
    python(notebook, "[view.closed for view in made[1:]]", [True, True, True, False])


def test_vary_leaves_nothing_open_however_it_is_used(notebook):
    cell = "from ctxlab.course import vary; vary(lambda n: Reservoir(shop, int(n)), n=['1', '2'])"
    notebook.run(2, "counts = []; open_widgets = ipywidgets.widgets.widget._instances")
    for _ in range(3):
        output = notebook.run(1, cell)
        output.get_by_role("button", name="2", exact=True).click()
        expect(output.locator(".cx")).to_have_attribute("data-step", "2")
        notebook.run(2, "counts.append(len(open_widgets))")
    python(notebook, "len(set(counts))", 1)


def test_picking_and_uploading(notebook, tmp_path):
    ctxlab.transcripts.write_sample(tmp_path / "mine.jsonl")
    title = ctxlab.sample().about.title
    picker = notebook.run(1, f"picker = ctxlab.pick({str(tmp_path)!r}); picker")
    picker.locator("tbody tr").click()
    expect(picker.locator(".cx-name")).to_have_text(title)
    assert title not in notebook.save()
    (tmp_path / "notes.txt").write_text("This is no transcript.")
    picker.locator("input[type=file]").set_input_files(tmp_path / "notes.txt")
    expect(picker.get_by_role("alert")).to_contain_text("notes.txt")
    padded = b"\n" * 5_000_000 + (tmp_path / "mine.jsonl").read_bytes()  # so it takes two messages
    (tmp_path / "large.jsonl").write_bytes(padded)
    picker.locator("input[type=file]").set_input_files(tmp_path / "large.jsonl")
    expect(picker.locator(".cx-status")).to_have_count(0)
    python(
        notebook, "picker.trace.about.path[-11:], len(picker.trace.compactions)", "large.jsonl 2"
    )


@pytest.mark.parametrize("with_text", [False, True])
def test_the_report_works_offline(browser, tmp_path, with_text):
    write_html(hostile(), tmp_path / "report.html", with_text)
    context, trouble = browser.new_context(offline=True, color_scheme="dark"), []
    page = context.new_page()
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.goto((tmp_path / "report.html").as_uri())
    report = page.locator("main")
    assert any(SECRET in text for text in list(each_tab(report))) == with_text
    open_tab(report, "Overview")
    if with_text:
        report.get_by_role("searchbox").fill("RULE 2 says")
        expect(report.locator(".cx-row[data-kind=prompt]")).to_have_count(1)
    scrub(report, 1)
    assert trouble == []
    context.close()


# The numbers that each part of the page shows, as a reader would add them up.
SUM = """(all) => all.reduce(
  (total, node) => total + Number(node.textContent.replaceAll(",", "").replace("−", "-")), 0)"""


@pytest.mark.parametrize(("name", "width"), [("198393f2", 1100), ("fdd24234", 375)])
def test_the_numbers_on_the_page_add_up(browser, transcripts, tmp_path, name, width):
    """One file holds less than its calls did, and the other more. The narrow one is a phone."""
    trace = ctxlab.load(next(transcripts.glob(f"real/*/{name}*.jsonl")))
    write_html(trace, tmp_path / "report.html", with_text=True)
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.goto((tmp_path / "report.html").as_uri())
    report, peak = page.locator("main"), max(call.context_tokens for call in trace.calls)
    assert len(list(each_tab(report))) == 5
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    open_tab(report, "What filled it?")
    report.get_by_role("button", name="Go to the fullest call").click()
    open_tab(report, "Overview")
    assert report.locator(".cx-layer .cx-end").evaluate_all(SUM) == peak
    expect(report.locator("[data-node='in context']")).to_contain_text(f"{peak:,}")
    open_tab(report, "What filled it?")
    by_kind = report.locator(".cx-ranking").first.locator(".cx-number:not(.cx-muted)")
    assert by_kind.evaluate_all(SUM) == peak
    open_tab(report, "What was lost?")
    sizes = [trace.compactions[0].tokens_before, trace.compactions[0].tokens_after]
    sides = report.locator(".cx-side").all()
    assert [side.locator(".cx-number").evaluate_all(SUM) for side in sides] == sizes
    before, after = (bar.bounding_box()["width"] for bar in report.locator(".cx-bar").all())
    assert after / before == pytest.approx(sizes[1] / sizes[0], abs=0.01)
    page.close()


def test_a_reopened_notebook_shows_stills_and_a_reloaded_one_its_views(jupyter):
    bet = "from ctxlab.course import Bet; Bet('Is it kept?')"
    notebook = jupyter.open([SETUP + "Lab(shop)", "link(Timeline(shop), Reservoir(shop))", bet])
    page = notebook.page
    notebook.run_all()
    expect(page.locator(".cx-frame")).to_have_count(3)
    notebook.save()
    page.reload()
    expect(page.locator(".cx-sankey")).to_be_visible()
    page.get_by_role("button", name="Change the policy").click()
    page.get_by_placeholder("Window").fill("50K")
    page.get_by_placeholder("Window").press("Enter")
    page.wait_for_function("JSON.stringify([...globalThis.ctxlabStills ?? []]).includes('50,000')")
    notebook.errors.clear()
    notebook.reopen()
    expect(page.locator(".ctxlab-wide[alt*='Lab at step'][alt*='of 50,000']")).to_be_visible()
    expect(page.locator(".jp-OutputArea img[alt*='at step']:visible")).to_have_count(3)
    page.set_viewport_size({"width": 640, "height": 1200})
    expect(page.locator(".ctxlab-narrow:visible")).to_have_count(3)
    expect(page.locator(".ctxlab-wide:visible")).to_have_count(0)
    expect(notebook.output(0)).to_contain_text("A still picture")
    expect(notebook.output(2)).to_contain_text("Is it kept?")
    page.wait_for_timeout(2_500)  # JupyterLab waits two seconds for a widget
    assert "model not found" not in page.locator(".jp-Notebook").inner_text()
    assert notebook.errors == []
    notebook.run(0).locator(".cx-tank").wait_for()
    notebook.close()


def test_notebook_7(browser, shop):
    with serve(browser, "notebook") as server:
        notebook = server.open([SETUP + "Lab(shop)"])
        lab = notebook.run(0)
        expect(lab.locator(".cx-caption")).to_contain_text(shop.compactions[0].rule)
        assert len(list(each_tab(lab))) == 7 and notebook.errors == []
        notebook.save()
        notebook.page.evaluate(f"async () => {{ await {PANEL}.sessionContext.shutdown() }}")
        notebook.page.reload()
        expect(notebook.page.locator("img[alt*='Lab at step']:visible")).to_be_visible()
        notebook.close()
