import gc
import json
import re
import subprocess
import sys
import weakref
from types import SimpleNamespace
from xml.etree import ElementTree

import ipywidgets
import pytest
from ipywidgets.widgets.widget import _instances
from msgspec.structs import replace

import ctxlab
from ctxlab import CtxlabError, charts, widgets
from ctxlab.analysis.advice.settings import choices_for, line_of
from ctxlab.charts.svg import NARROW
from ctxlab.core.trace import Trace
from ctxlab.memory import MemoryStore
from ctxlab.present.labels import preview_of
from ctxlab.summary import stand_in
from ctxlab.transcripts import write_sample
from ctxlab.widgets import Lab, MemoryBrowser, MessagesArray, Reservoir, Timeline, link
from ctxlab.widgets.panel import PolicyPanel
from ctxlab.widgets.parts import Parts
from ctxlab.widgets.report import PARTS_OF_TABS, html_of, page_data, write_html
from tests.support.canary import UNPRICED, canaries_in, leaks, write_planted
from tests.support.traces import SECRET, hostile
from tests.support.transcript import Transcript

VIEWS = [getattr(widgets, name) for name in widgets.__all__ if name[0].isupper()]
VIEWS.remove(widgets.TraceView)


def still(view):
    data, _ = view._repr_mimebundle_()
    return {key: value for key, value in data.items() if "widget" not in key}


@pytest.mark.parametrize("View", VIEWS)
def test_a_view_leaves_a_small_picture_that_is_always_the_same(View, shop):
    first, second = still(View(shop)), still(View(shop))
    assert first == second
    assert ElementTree.fromstring(first["image/svg+xml"]).tag.endswith("svg")
    assert len(first["image/svg+xml"]) < 15_000


@pytest.mark.parametrize("View", VIEWS)
def test_the_narrow_picture_has_its_text_inside_it(View, shop):
    picture = ElementTree.fromstring(View(shop).svg(NARROW))
    texts = [each for each in picture if each.tag.endswith("text")]
    assert texts
    for text in texts:
        length = 0 if text.get("text-anchor") else 6 * len(text.text or "")
        assert float(text.get("x")) + length <= float(picture.get("width")), text.text


@pytest.mark.parametrize("View", VIEWS)
def test_nothing_that_a_notebook_saves_holds_private_text(View):
    view = View(hostile())
    ElementTree.fromstring(view.svg())
    assert SECRET not in json.dumps([view.get_state(), still(view)])


@pytest.mark.parametrize("View", VIEWS)
def test_a_view_takes_a_trace_with_nothing_in_it(View):
    for trace in (Trace(()), ctxlab.Session().trace):
        assert ElementTree.fromstring(View(trace).svg()).tag.endswith("svg")


def test_the_picture_has_the_real_numbers(shop, tmp_path):
    compaction = shop.compactions[1]
    Reservoir(shop, compaction).save_svg(tmp_path / "slide.svg")
    picture = (tmp_path / "slide.svg").read_text(encoding="utf-8")
    assert f"{compaction.tokens_before:,} → {compaction.tokens_after:,} tokens" in picture
    assert "Compaction 83.5%" in picture and "Blocking 88.5%" in picture


def test_a_step_is_an_index_a_call_or_an_event(shop):
    last = len(shop.events) - 1
    assert Reservoir(shop, shop.calls[3]).step == shop.calls[3].step
    assert shop.events[Lab(shop).step] is shop.compactions[0]
    view = Reservoir(shop, -2)
    assert view.step == last - 1
    view.step = 10**9
    assert view.step == last


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda shop: Timeline("session.jsonl"), "takes a Trace or a Session, not a str"),
        (lambda shop: Lab("session.jsonl"), "session.jsonl"),
        (lambda shop: Lab(shop, tab="nope"), "no tab 'nope'"),
        (lambda shop: Lab(shop, colour="red"), "no setting 'colour'"),
        (lambda shop: Lab(shop, facts=[1]), "Each fact"),
        (lambda shop: Lab(shop, gate=7), "gate"),
        (lambda shop: Timeline(shop, "end"), "whole number"),
        (lambda shop: link(Timeline(shop), shop), "link takes"),
        (lambda shop: ctxlab.pick("no/such/folder"), "is not a folder"),
        (lambda shop: ctxlab.pick().trace, "No session is open"),
    ],
)
def test_bad_input_gets_one_sentence(shop, make, cause):
    with pytest.raises(CtxlabError, match=cause):
        make(shop)


def test_a_view_follows_a_session_unless_it_was_moved_back():
    session = ctxlab.Session(system="Be brief.")
    view = MessagesArray(session)
    session.append({"role": "user", "content": "One."})
    assert view.trace == session.trace and view.step == len(session.trace.events) - 1
    view.step = 0
    session.append({"role": "assistant", "content": "Two."})
    assert view.trace == session.trace and view.step == 0
    view.close()
    assert session.watchers == []


def test_the_panel_shows_code_that_gives_what_it_draws(shop):
    lab = Lab(shop, shop.calls[99], tuning=True)
    panel = lab.panel
    panel.size.value, panel.lines["compact_at"].value = 30_000, 0.6
    panel.stages.children[1].value = False
    assert lab.trace.limits.compact_at == 18_000 and lab.step == lab.trace.calls[99].step
    assert "thinned" not in {getattr(event, "action", "") for event in lab.trace.events}
    *setup, last = panel.code.splitlines()
    names = {"ctxlab": ctxlab, "trace": shop}
    exec("\n".join(setup), names)
    assert eval(last, names).events == lab.trace.events
    panel.restore()
    assert lab.trace is shop


def test_the_panels_code_names_the_notebooks_own_variable(shop, monkeypatch):
    panel = Lab(shop).panel
    assert "# `trace` is what the Lab was given" in panel.code
    shell = SimpleNamespace(user_ns={"_1": shop, "mine": shop})
    monkeypatch.setattr("ctxlab.widgets.panel.get_ipython", lambda: shell)
    assert "ctxlab.replay(mine, policy" in panel.code and "`trace`" not in panel.code
    shell.user_ns = {"lab": Lab(shop)}
    assert "ctxlab.replay(lab.original, policy" in panel.code


def test_a_replay_starts_from_the_files_own_line_and_says_why_its_cost_differs(tmp_path):
    t = Transcript()
    for size in (60_000, 154_000):
        t.user("Go on")
        t.reply("Done", size)
    t.user("word " * 2_000)
    t.compact(155_000)
    t.reply("Done", 40_000)
    lab = Lab(t.load(tmp_path))
    lab.panel.apply()
    assert lab.trace.limits.compact_at == 155_000
    assert line_of(choices_for(lab.original).usual) == 155_000
    assert "compare replays with each other" in lab.panel.message.value
    usual = re.search("This replay(.*?)</tr>", lab.panel.message.value)[1]
    assert "$" in usual and "unchanged" not in lab.panel.message.value
    lab.panel.typed["window"].value = "1M"
    assert f"Replay, unchanged{usual}" in lab.panel.message.value


def test_a_lab_opens_a_path(tmp_path):
    path = write_sample(tmp_path / "sample.jsonl")
    assert Lab(str(path)).trace == Lab(path).trace == ctxlab.load(path)


@pytest.mark.parametrize(
    ("text", "preview"),
    [
        ("<system-reminder>\nThe plan is set.\n</system-reminder>", "The plan is set."),
        ("Chunk ID: 4f\nWall time: 0.2 seconds\nOutput:\n3 passed", "3 passed"),
        ("Exit code: 0\nOutput:\n", "Exit code: 0 Output:"),
        ("Command line flags\nare listed below", "Command line flags are listed below"),
    ],
)
def test_a_preview_starts_where_a_block_differs_from_others(text, preview):
    session = ctxlab.Session()
    session.append({"role": "user", "content": text})
    assert preview_of(session.view.blocks[-1]) == preview


@pytest.mark.parametrize("policy", ["flood", "claude-code"])
def test_the_panel_has_the_tanks_percentages_and_takes_what_is_typed(sample, policy):
    lab = Lab(sample)
    panel = lab.panel

    def tank():
        return {line.key: line.value for line in lab._drawn.lines_at(lab.step)}

    assert tank()["compact"] == f"at {panel.typed['compact_at'].value}"
    panel.preset.value = policy
    panel.typed["window"].value = "100K"
    assert lab.trace.limits.window == 100_000
    assert tank()["block"] == f"at {panel.typed['block_at'].value}"
    for typed, tokens in [("60%", 60_000), ("55", 55_000), ("0.7", 70_000), ("65k", 65_000)]:
        panel.typed["compact_at"].value = typed
        assert lab.trace.limits.compact_at == tokens
        assert tank()["compact"] == f"at {panel.typed['compact_at'].value}"
    panel.typed["compact_at"].value = "99%"
    assert "as high as it goes" in panel.message.value
    assert panel.typed["compact_at"].value == panel.typed["block_at"].value
    panel.typed["block_at"].value = "soon"
    assert "not a share" in panel.message.value


def test_advice_is_about_the_original_while_a_replay_is_drawn(shop):
    lab = Lab(shop)
    lab.panel.preset.value = "none"
    original = lab._answer("comparison", None, True, []).curves[0]
    assert original.sizes == [call.context_tokens for call in shop.calls]
    assert lab._answer("advice", None, True, [])["curves"][0].sizes == original.sizes


def test_a_transcript_gets_the_overview_and_five_questions(sample):
    lab = Lab(sample)
    assert lab.tabs == ["overview", "filled", "cost", "lost", "find", "helped"]
    lab.panel.apply()
    lab.tab = lab.tabs[-1]
    assert lab.tab == "stages"
    lab.panel.restore()
    assert len(lab.tabs) == 6 and lab.tab == "overview"


def test_a_growing_trace_leaves_a_replay_on_show(sample):
    lab = Lab(Trace(sample.events[:40], sample.about), -1)
    lab.grow(Trace(sample.events[:60], sample.about))
    assert lab.step == 59
    lab.panel.apply()
    lab.grow(sample)
    assert lab.trace.about.source == "replay" and lab.original is sample


def test_hidden_text_stays_hidden_when_a_session_is_opened():
    picker = ctxlab.pick()
    picker.hide_text = True
    picker._answer("open", None, True, [])
    assert picker.lab.hide_text
    picker.lab.hide_text = False
    assert not picker.hide_text


def test_an_upload_that_fails_is_called_by_its_own_name():
    upload = {"name": "my notes.txt", "size": 5, "offset": 0}
    with pytest.raises(CtxlabError, match="my notes") as refusal:
        ctxlab.pick()._answer("upload", upload, True, [b"hello"])
    assert "ctxlab-" not in str(refusal.value) and "upload-" not in str(refusal.value)


def test_every_picture_takes_a_stages_own_action_word(shop):
    def renamed(event):
        is_thinning = getattr(event, "action", "") == "thinned"
        return replace(event, action="forgotten") if is_thinning else event

    trace = Trace(map(renamed, shop.events), shop.about)
    page = page_data(Parts(trace), list(PARTS_OF_TABS), with_text=False).decode()
    assert '"how":"forgotten"' in page and "(forgotten)" in page and '"error":' not in page
    for View in set(VIEWS) - {widgets.PolicyComparison}:
        ElementTree.fromstring(View(trace, -1).svg())
    assert charts.timeline(trace).data and charts.sankey(trace).data


@pytest.mark.parametrize("model", [{}, {"model": UNPRICED}])
def test_saved_views_and_the_report_name_nothing_private(tmp_path, model):
    trace = ctxlab.load(write_planted(tmp_path, **model))
    assert not canaries_in(html_of(trace).decode())
    assert not canaries_in(page_data(Parts(trace), list(PARTS_OF_TABS), False).decode())
    for View in VIEWS:
        assert not leaks(View(trace))


def test_closing_leaves_no_widget_and_frees_the_trace(shop):
    before, trace = set(_instances), Trace(shop.events)
    lab, other, kept = Lab(trace, tuning=True), Timeline(trace), weakref.ref(trace)
    lab.panel.preset.value = "sliding"
    link(lab, other)
    lab.close()
    other.close()
    del trace
    gc.collect()
    assert set(_instances) <= before and kept() is None


def test_a_closed_view_says_so_and_harms_no_other_widget(shop):
    layout = ipywidgets.Layout(width="50%")
    view, other = Reservoir(shop, layout=layout), Timeline(shop, layout=layout)
    box, model = ipywidgets.VBox([view]), view.model_id
    view.close()
    assert box.get_state()["children"] == [f"IPY_MODEL_{model}"]  # a reloaded page asks for this
    assert other.get_state()["layout"] == f"IPY_MODEL_{layout.model_id}"
    assert "was closed" in still(view)["text/plain"] and repr(view) == "<Reservoir, closed>"
    with pytest.raises(CtxlabError, match="was closed"):
        view.svg()


def test_a_linked_lab_keeps_its_policy_panel(shop):
    lab = Lab(shop, tuning=True)
    slot, view = link(lab, Timeline(shop)).children[0].children
    assert (slot.children, view) == ((lab.panel,), lab)


def test_linked_views_share_step_and_selection(shop):
    first, second = Reservoir(shop, 5), MessagesArray(shop)
    link(first, second)
    second.selection = 7
    assert (second.step, first.selection, second.controls) == (5, 7, False)


def test_the_memory_browser_reads_a_store():
    store = MemoryStore()
    store.write("tea", "user", "What they drink", "Oolong.")
    view = MemoryBrowser(store)
    assert repr(view) == "<MemoryBrowser of 1 file>"
    assert view._answer("memory", None, True, [])["files"][1].text == "Oolong."


def test_a_lost_fact_is_listed_once():
    trace = ctxlab.run("shop", "claude-code", 40_000, summarizer=stand_in)
    view = widgets.CompactionDiff(trace)
    answer = view._answer("lost", view.step, True, [])
    rule = trace.facts[0].text
    assert trace.facts[0].name in answer["sheet"][0]["lead"]
    assert json.dumps(answer).count(rule) == 1


def test_the_report_holds_text_only_when_asked():
    assert SECRET not in html_of(hostile()).decode()
    page = html_of(hostile(), with_text=True).decode()
    assert SECRET in page and "<img src=x" not in page


def test_the_report_never_overwrites_its_transcript(tmp_path):
    path = tmp_path / "session.jsonl"
    ctxlab.transcripts.write_sample(path)
    with pytest.raises(CtxlabError, match="the transcript itself"):
        write_html(ctxlab.load(path), path, overwrite=True)
    with pytest.raises(CtxlabError, match="Could not write"):
        write_html(Trace(()), tmp_path / "no" / "report.html")


@pytest.mark.parametrize(
    "save",
    [
        lambda path, **options: write_html(Trace(()), path, **options),
        lambda path, **options: Reservoir(Trace(())).save_svg(path, **options),
    ],
)
@pytest.mark.parametrize(
    "theirs",
    [
        '{"text": "<!doctype html><title>ctxlab report</title>"}',
        "<!doctype html><title>My page</title>",
        '<svg xmlns="http://www.w3.org/2000/svg" role="img">\n</svg>',
    ],
)
def test_a_page_or_picture_replaces_only_its_own_kind(save, theirs, tmp_path):
    path = tmp_path / "file"
    path.write_text(theirs)
    with pytest.raises(CtxlabError, match="overwrite"):
        save(path)
    assert path.read_text() == theirs
    save(path, overwrite=True)
    save(path)
    assert path.read_text(encoding="utf-8") != theirs


def test_the_lab_loads_no_plotly():
    code = "import sys, ctxlab; ctxlab.Lab(ctxlab.Session()).svg(); print('plotly' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_the_panel_explains_a_line_beyond_the_window_and_one_that_moved():
    trace = ctxlab.run("shop")
    panel = PolicyPanel(lambda: trace, lambda _: None)
    panel.typed["block_at"].value = "120K"
    assert "120K tokens is more than the window of 24K." in panel.message.value
    panel.typed["block_at"].value = "60%"
    assert panel.typed["compact_at"].value == "60%"
    assert "its line has moved down too" in panel.message.value
    panel.close()


def test_a_continued_transcript_opens_as_it_was_recorded_and_then_follows(tmp_path):
    t = Transcript()
    t.user("Hello.")
    t.reply("\n\n", 20_000)  # the API refuses blank text, so a session takes it out
    t.user("Again.")
    t.reply("Done.", 20_100)
    recorded = t.load(tmp_path)
    lab = Lab(session := ctxlab.Session.from_trace(recorded))
    assert lab.step == len(recorded.events) - 1 < len(session.trace.events) - 1
    session.append({"role": "user", "content": "Go on."})
    assert len(lab.trace.events) - 1 == lab.step


@pytest.mark.parametrize("name", ["real/*/d0406407*.jsonl", "other/*/codex-0.118*.jsonl"])
def test_an_untouched_panel_replays_a_transcript_as_it_ran(transcripts, name):
    """One went far past the usual compaction line, and the other is another client's."""
    lab = Lab(ctxlab.load(next(transcripts.glob(name))))
    lab.panel.apply()
    assert len(lab.trace.compactions) == len(lab.original.compactions)
    assert "as high as it goes" not in lab.panel.message.value


def test_the_panel_gives_no_cost_for_a_setting_that_fails(shop):
    panel = Lab(shop).panel
    panel.preset.value = "clear-results"
    assert "has no room for" in panel.message.value and "$" not in panel.message.value


def test_another_window_has_the_preset_s_own_line_and_not_the_file_s(transcripts):
    lab = Lab(ctxlab.load(next(transcripts.glob("real/*/d0406407*.jsonl"))))
    lab.panel.typed["window"].value = "200K"
    assert lab.trace.limits.compact_at == 167_000 and "compact_at" not in lab.panel.code
