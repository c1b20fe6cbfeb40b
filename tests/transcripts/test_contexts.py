"""What each call was sent, for each shape that a transcript's tree can take."""

import pytest

import ctxlab
from ctxlab import claude_code
from ctxlab.analysis.breakdown import tool_totals
from ctxlab.core.events import Blocked, Edited
from ctxlab.policy import Policy
from ctxlab.summary import stand_in
from tests.support.transcript import Transcript, short_session, texts, use


def actions(trace):
    return [event.action for event in trace.events if isinstance(event, Edited)]


def test_a_response_on_two_lines_is_one_call_with_the_larger_output(tmp_path):
    t = Transcript()
    t.user("go")
    t.reply("First,", 20_000, output=2, id="m", stop=None)
    t.reply("second.", 20_000, output=400, id="m", stop=None)
    (call,) = t.load(tmp_path).calls
    assert (call.id, call.usage.output_tokens, texts(call)) == ("m", 400, ["go"])


def test_parallel_results_branch_off_the_chain_and_one_precedes_its_call(tmp_path):
    t = Transcript()
    t.user("go")
    first = t.reply(use("a", "Grep"), 20_000, id="m")
    t.result("b", "B", parent="row-3")
    t.reply(use("b"), 20_000, id="m", parent=first)
    t.result("a", "A", parent=first)
    t.reply("done", 20_200)
    trace = t.load(tmp_path)
    sent = trace.calls[1].blocks[2:]
    assert [(b.kind, b.tool) for b in sent] == [
        *(("call", "Grep"), ("call", "Read")),
        *(("result", "Read"), ("result", "Grep")),
    ]
    assert actions(trace) == []


def test_a_dead_branch_is_paid_for_but_not_in_the_live_context(tmp_path):
    t = Transcript()
    t.user("one")
    fork = t.reply("ONE", 20_000)
    t.user("read it all")
    t.reply(use("big"), 20_020, 45)
    t.result("big", "x" * 310_000)
    t.reply("huge", 120_065)
    t.user("two", parent=fork)
    t.reply("TWO", 20_020)
    trace = t.load(tmp_path)
    assert [call.context_tokens for call in trace.calls] == [20_000, 20_020, 120_065, 20_020]
    assert texts(trace.calls[-1]) == ["one", "ONE", "two"]
    assert actions(trace) == ["rewound"]
    assert tool_totals(trace) == {"Read": 100_000}


def test_going_back_to_a_branch_brings_back_the_same_blocks(tmp_path):
    t = Transcript()
    t.user("one")
    fork = t.reply("ONE", 20_000)
    t.user("left")
    left = t.reply("LEFT", 20_020)
    t.user("right", parent=fork)
    t.reply("RIGHT", 20_020)
    t.user("again", parent=left)
    t.reply("AGAIN", 20_040)
    trace = t.load(tmp_path)
    assert texts(trace.calls[3]) == ["one", "ONE", "left", "LEFT", "again"]
    assert trace.calls[3].blocks[:4] == trace.calls[1].blocks


def test_a_call_answered_on_two_branches_has_one_result_on_each(tmp_path):
    t = Transcript()
    t.user("go")
    call = t.reply(use("a"), 20_000)
    t.result("a", "first")
    t.reply("1", 20_100)
    t.result("a", "second", parent=call)
    t.reply("2", 20_100)
    assert [texts(call)[2:] for call in t.load(tmp_path).calls[1:]] == [["first"], ["second"]]


@pytest.mark.parametrize("parent", ["nowhere", "row-2", "row-3"])
def test_a_dangling_or_looping_parent_falls_back_on_file_order(tmp_path, parent):
    t = Transcript()
    t.user("one")
    t.reply("ONE", 20_000)
    t.user("two", parent=parent)
    t.reply("TWO", 20_020)
    assert texts(t.load(tmp_path).calls[1]) == ["one", "ONE", "two"]


@pytest.mark.parametrize("same_chain", [True, False])
def test_clear_empties_the_context(tmp_path, same_chain):
    t = short_session()
    t.user("<command-name>/clear</command-name>", parent=t.last if same_chain else None)
    t.user("afresh")
    t.reply("ok", 20_020)
    trace = t.load(tmp_path)
    assert texts(trace.calls[-1])[1:] == ["afresh"]
    assert (actions(trace), trace.compactions) == (["reset"], [])


@pytest.mark.parametrize("listed", [True, False])
def test_a_compaction_keeps_its_preserved_rows_and_their_ids(tmp_path, listed):
    t = Transcript()
    t.user("old")
    t.reply("OLD", 20_000)
    t.user("more")
    head = t.reply(use("a"), 160_000)
    tail = t.result("a", "kept")
    anchor = {"anchorUuid": "row-6"}
    listing = {"preservedMessages": anchor | {"uuids": [head, tail]}}
    stretch = {"preservedSegment": anchor | {"headUuid": head, "tailUuid": tail}}
    t.compact(167_000, **listing if listed else stretch)
    t.user("next")
    t.reply("NEXT", 20_200)
    trace = t.load(tmp_path)
    (event,) = trace.compactions
    assert (event.tokens_before, event.tokens_after) == (167_000, 20_200)
    assert (event.summary, [block.kind for _, block in event.shown]) == (
        "The summary.",
        ["summary"],
    )
    assert texts(trace.calls[-1]) == ["The summary.", "", "kept", "next"]


def test_a_compaction_that_no_call_follows_still_counts(tmp_path):
    t = short_session()
    t.compact(21_200, trigger="manual")
    t.user("<command-name>/compact</command-name><command-args>keep the tax</command-args>")
    (event,) = t.load(tmp_path).compactions
    assert (event.trigger, event.instructions) == ("manual", "keep the tax")
    assert event.numbers == {"before_recorded": 1, "after_recorded": 0}


def test_cleared_results_stay_in_the_log_but_not_in_the_context(tmp_path):
    t = short_session()
    cleared = {"preTokens": 7, "compactedToolIds": ["t1"]}
    t.row("system", subtype="microcompact_boundary", microcompactMetadata=cleared)
    t.user("on")
    t.reply("ok", 20_130)
    trace = t.load(tmp_path)
    whole, copy = (next(b for b in c.blocks if b.kind == "result") for c in trace.calls[1:])
    assert (copy.replaces, copy.tool, "xxx" in copy.text) == (whole.id, "Read", False)
    assert (actions(trace), trace.compactions) == (["cleared"], [])
    assert tool_totals(trace) == {"Read": whole.tokens}


def test_the_clients_own_errors_and_zeroed_copies_are_not_calls(tmp_path):
    t = Transcript()
    t.user("go")
    t.reply("a fork's copy", 0, output=0)
    t.user("more")
    t.reply("Prompt is too long", 0, output=0, model="<synthetic>", isApiErrorMessage=True)
    t.user("again")
    t.reply("ok", 20_000)
    trace = t.load(tmp_path)
    assert [texts(call) for call in trace.calls] == [["go", "a fork's copy", "more", "again"]]
    assert sum(isinstance(event, Blocked) for event in trace.events) == 1


def test_rows_written_again_count_once(tmp_path):
    t = short_session()
    once = t.load(tmp_path)
    t.rows *= 2
    assert t.load(tmp_path) == once


def test_a_late_stray_row_is_no_rewind(tmp_path):
    t = short_session()
    t.user("<system-reminder>late</system-reminder>", parent="row-0")
    assert actions(t.load(tmp_path)) == []


def test_the_context_is_that_of_the_last_iteration(tmp_path):
    t = Transcript()
    t.user("go")
    rounds = [{"input_tokens": 180_000, "output_tokens": 3_000}, {"input_tokens": 20_000}]
    t.reply("ok", 200_000, usage={"iterations": rounds})
    (call,) = t.load(tmp_path).calls
    assert (call.context_tokens, call.cost) == (20_000, pytest.approx(1.075))


@pytest.mark.parametrize(("peak", "window"), [(200_000, 200_000), (200_001, 1_000_000)])
def test_the_window_is_the_smaller_that_holds_the_peak(tmp_path, peak, window):
    t = short_session()
    t.user("more")
    t.reply("ok", peak)
    trace = t.load(tmp_path)
    assert (trace.limits.window, trace.about.window_inferred) == (window, True)
    assert (trace.about.source, trace.about.private) == ("transcript", True)


@pytest.mark.parametrize("window", [40_000, 200_000, 1_000_000])
def test_the_lines_are_those_of_the_preset(window):
    assert claude_code.limits(window) == Policy.preset("claude-code").limits(window)


def test_the_sample_is_the_shop_scenario_and_survives_saving(tmp_path):
    trace = ctxlab.sample()
    played = ctxlab.run("shop", policy="claude-code", window=40_000, summarizer=stand_in)
    assert (len(trace.compactions), trace.limits, trace.skipped) == (2, played.limits, [])
    assert [c.usage for c in trace.calls] == [c.usage for c in played.calls]
    said = [block.data for block in played.calls[-1].blocks[len(played.setup.head) + 1 :]]
    assert [block.data for block in trace.calls[-1].blocks[1:]] == said
    trace.save(tmp_path / "saved")
    assert ctxlab.load(tmp_path / "saved") == trace


def test_writing_the_sample_spares_any_other_file(tmp_path):
    path = short_session().write(tmp_path / "mine.jsonl")
    with pytest.raises(ctxlab.CtxlabError, match="not overwritten"):
        ctxlab.transcripts.write_sample(path)
    assert len(ctxlab.load(path).calls) == 2


def test_a_dangling_parent_skips_a_late_progress_row(tmp_path):
    t = short_session()
    t.row("progress", parent="row-0")
    t.user("on", parent="nowhere")
    t.reply("ok", 21_120)
    assert texts(t.load(tmp_path).calls[-1])[-2:] == ["Fixed.", "on"]


@pytest.mark.parametrize(("peak", "line"), [(360_000, 367_000), (530_000, 967_000)])
def test_the_assumed_line_is_not_one_that_the_session_sailed_past(tmp_path, peak, line):
    t = Transcript()
    t.user("go")
    t.reply("ok", peak)
    assert t.load(tmp_path).limits.compact_at == line


def test_a_gateway_that_gives_every_response_one_id(tmp_path):
    t = Transcript()
    t.user("Go")
    t.reply(use("a"), 20_000, id="relay")
    t.result("a")
    t.reply(use("b"), 20_000, id="relay")  # a parallel call of the same response
    t.result("b")
    t.reply("Done", 20_200, id="relay")
    t.user("More")
    t.reply("Done", 20_300, id="relay")
    calls = t.load(tmp_path).calls
    assert [call.context_tokens for call in calls] == [20_000, 20_200, 20_300]
    assert len({call.id for call in calls}) == 3
    t.user("In a fork")
    t.reply("Done", 20_400, id="relay")
    assert [call.id for call in t.load(tmp_path).calls[:3]] == [call.id for call in calls]


def test_a_branchs_copies_were_paid_for_in_the_original(tmp_path):
    t = Transcript(forkedFrom={"sessionId": "other"})
    t.user("Go")
    t.reply("Done", 20_000)
    assert any("fork: 1 of" in caveat for caveat in t.load(tmp_path).about.caveats)


def test_many_rewinds_and_a_return_to_an_abandoned_branch(tmp_path):
    t, kept = Transcript(), []
    for n in range(4):
        t.user(f"ask {n}")
        fork = t.reply(f"answer {n}", 20_000 + 20 * n)
        kept += [f"ask {n}", f"answer {n}"]
        t.user(f"wrong {n}")
        abandoned = t.reply(f"sorry {n}", 20_010 + 20 * n)
        t.last = fork
    t.user("on")
    t.reply("ok", 20_080)
    t.user("back", parent=abandoned)
    t.reply("ok", 20_090)
    *_, on, back = t.load(tmp_path).calls
    assert texts(on) == [*kept, "on"]
    assert texts(back) == [*kept, "wrong 3", "sorry 3", "back"]
