"""Blocks are sized from recorded usage, and what they cannot explain is labelled."""

import base64
import struct

from ctxlab.analysis.breakdown import breakdown, context_categories
from ctxlab.analysis.tables import records
from tests.support.transcript import Transcript, short_session, text, use


def last_parts(trace):
    return breakdown(trace, trace.calls[-1].step).by_kind


def test_parts_add_up_to_the_recorded_total(tmp_path):
    parts = breakdown(short_session().load(tmp_path))
    assert (parts.tokens, parts.recorded) == (21_100, True)
    assert parts.by_kind == {"system": 19_990, "result": 1_040, "call": 60, "prompt": 10}
    assert (parts.by_tool, parts.by_file) == ({"Read": 1_040}, {"/shop/bill.py": 1_100})
    assert "bill.py" not in repr(parts)


def test_growth_is_split_by_characters(tmp_path):
    t = Transcript()
    t.user("go")
    t.reply(use("a"), 20_000, 100, id="m")
    t.reply(use("b", "Bash"), 20_000, 100, id="m")
    t.result("a", "x" * 93_000)
    t.result("b", "x" * 31_000)
    t.reply("ok", 68_100)
    assert breakdown(t.load(tmp_path)).by_tool == {"Read": 35_979, "Bash": 12_021}


def test_growth_that_no_block_explains_is_not_spread_about(tmp_path):
    t = short_session()
    t.user("thanks")
    t.reply("ok", 30_000)
    parts = last_parts(t.load(tmp_path))
    assert (parts["unseen"], parts["prompt"], sum(parts.values())) == (8_885, 15, 30_000)


def test_text_in_other_scripts_may_take_a_token_a_character(tmp_path):
    t = short_session()
    t.user("税" * 4_000)
    t.reply("ok", 25_110)
    parts = last_parts(t.load(tmp_path))
    assert (parts["prompt"], "unseen" in parts) == (4_010, False)


def test_a_drop_with_no_record_is_shown_as_unexplained(tmp_path):
    t = short_session()
    t.user("more")
    t.reply("ok", 80_000)
    t.user("more")
    t.reply("ok", 60_000)
    trace = t.load(tmp_path)
    assert [(row["after_call"], row["tokens"]) for row in records(trace, "drops")] == [(3, 20_015)]
    assert sum(last_parts(trace).values()) == 60_000


def test_a_file_that_starts_in_mid_conversation(tmp_path):
    t = Transcript()
    t.user("go on", parent="earlier")
    t.reply("ok", 150_005)
    t.compact(155_000, "s" * 9_300)
    t.reply("ok", 52_000)
    trace = t.load(tmp_path)
    assert breakdown(trace).by_kind == {"unseen": 116_000, "system": 34_000, "prompt": 5}
    assert last_parts(trace) == {"system": 34_000, "unseen": 14_996, "summary": 3_004}
    (about_the_head,) = [caveat for caveat in trace.about.caveats if "system prompt" in caveat]
    assert "mid-conversation" in about_the_head


def test_hidden_thinking_takes_what_is_left_of_the_output(tmp_path):
    t = Transcript()
    t.user("go")
    t.reply({"type": "thinking", "thinking": "", "signature": "s"}, 20_000, 5_000, id="m")
    t.reply("x" * 310, 20_000, 5_000, id="m")
    t.user("on")
    t.reply("ok", 25_005)
    parts = last_parts(t.load(tmp_path))
    assert (parts["thinking"], parts["reply"]) == (4_896, 104)


def test_an_output_count_stored_too_early_is_not_believed(tmp_path):
    t = Transcript()
    for tokens in (20_000, 21_008, 22_016):
        t.user("go")
        t.reply("x" * 3_100, tokens, output=1, stop=None)
    trace = t.load(tmp_path)
    assert last_parts(trace)["reply"] == 2_008
    assert any("too low" in caveat for caveat in trace.about.caveats)


def test_an_image_is_sized_by_its_pixels(tmp_path):
    png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", 280, 560) + bytes(300_000)
    source = {"type": "base64", "media_type": "image/png", "data": base64.b64encode(png).decode()}
    t = short_session()
    t.user([{"type": "image", "source": source}, text("x" * 310)])
    t.reply("ok", 21_450)
    assert last_parts(t.load(tmp_path))["media"] == 204


def test_the_rows_of_context_add_up_to_the_window(tmp_path):
    t = short_session()
    t.user("Base directory for this skill: /s/release\n" + "x" * 268, isMeta=True)
    t.reply("ok", 21_214)
    trace = t.load(tmp_path)
    assert context_categories(trace.view_at(trace.calls[-1].step)) == {
        **{"system": 19_990, "tools": 0, "memory": 0, "skills": 104, "messages": 1_120},
        **{"buffer": 33_000, "free": 145_786},
    }


def test_a_drop_at_a_new_prompt_may_be_thinking(tmp_path):
    t = Transcript()
    t.user("go")
    t.reply({"type": "thinking", "thinking": "x" * 9_300, "signature": "s"}, 20_000, 3_000)
    t.user("on")
    t.reply("ok", 20_004)
    (row,) = records(t.load(tmp_path), "drops")
    assert (row["tokens"], row["may_be_thinking"]) == (3_000, True)
