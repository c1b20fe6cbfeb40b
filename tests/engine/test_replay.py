import pytest

import ctxlab
from ctxlab.agent import start
from ctxlab.analysis.causes import causes
from ctxlab.analysis.cost import bill
from ctxlab.core.events import Blocked, Compacted
from ctxlab.core.view import View
from tests.support.api_rules import assert_valid
from tests.support.conversations import assistant, chat, prose, user
from tests.support.transcript import Transcript, use

CLEARED = {"compactedToolIds": ["call_0"]}


@pytest.fixture(scope="module")
def real(transcripts):
    return [ctxlab.load(path) for path in sorted((transcripts / "real").rglob("*.jsonl"))]


def texts(call):
    return [block.text for block in call.blocks]


@pytest.mark.parametrize("window", [100_000, 200_000])
def test_real_sessions_replay_validly_under_the_line(real, window):
    blocked = 0
    for trace in real:
        replayed = ctxlab.replay(trace, "flood", window)
        stopped = sum(isinstance(event, Blocked) for event in replayed.events)
        assert len(replayed.calls) + stopped == len(trace.calls)
        blocked += stopped
        for call in replayed.calls:
            assert_valid(call.messages)
            assert call.context_tokens < 0.885 * window
    assert blocked <= 0.01 * sum(len(trace.calls) for trace in real)


def test_under_none_sizes_are_the_recorded_ones_until_the_first_compaction(real):
    for trace in real:
        steps = [step for step, event in enumerate(trace.events) if isinstance(event, Compacted)]
        recorded = [c.context_tokens for c in trace.calls if not steps or c.step < steps[0]]
        replayed = ctxlab.replay(trace, "none")
        assert [call.context_tokens for call in replayed.calls[: len(recorded)]] == recorded
        assert {compaction.trigger for compaction in replayed.compactions} <= {"manual"}


def test_hidden_history_is_one_labelled_block_that_compaction_removes(real):
    trace = next(t for t in real if len(t.calls) > 30 and t.calls[0].context_tokens > 150_000)
    first = ctxlab.replay(trace, "none").calls[0]
    assert [(b.kind, b.tokens) for b in first.blocks if b.role == "head"] == [("system", 34_000)]
    assert sum(block.kind == "unseen" for block in first.blocks) == 1
    assert "unseen" not in {b.kind for b in ctxlab.replay(trace, "flood", 100_000).calls[0].blocks}


def test_the_users_commands_stay_and_automatic_compactions_do_not():
    session = ctxlab.Session(window=20_000, clock=ctxlab.Clock())
    chat(session, 50)
    session.append(user("A wrong turn."))
    session.record(assistant("A dead end."))
    session.rewind()
    chat(session, 2)
    session.compact()
    chat(session, 1)
    session.clear()
    chat(session, 1)
    replayed = ctxlab.replay(session.trace, "none")
    assert [c.trigger for c in session.trace.compactions] == ["auto", "manual"]
    assert [c.trigger for c in replayed.compactions] == ["manual"]
    assert prose(300, 3) in texts(replayed.calls[51])
    assert "A dead end." not in texts(replayed.calls[51])
    assert len(replayed.calls[-1].messages) == 1
    assert "acted differently" in replayed.about.caveats[-1]


def test_replaying_a_run_under_its_own_policy_gives_its_sizes():
    session = ctxlab.Session(window=20_000, clock=ctxlab.Clock())
    chat(session, 100)
    sizes = [call.context_tokens for call in ctxlab.replay(session.trace).calls]
    assert sizes == [call.context_tokens for call in session.trace.calls]


def test_a_blocked_call_is_an_event_and_the_replay_goes_on():
    session = ctxlab.Session(policy="none")
    for words in ("Hello.", prose(30_000), "Still there?"):
        session.append(user(words))
        session.record(assistant("Yes."))
    replayed = ctxlab.replay(session.trace, window=20_000)
    assert [call.id for call in replayed.calls] == ["call-1", "call-3"]
    assert sum(isinstance(event, Blocked) for event in replayed.events) == 1


def test_a_tool_id_that_is_used_again_gets_one_of_its_own(tmp_path):
    t = Transcript()
    t.user("Go")
    for n in range(3):
        t.reply(use("call_0"), 20_000 + 100 * n)
        t.result("call_0", f"output {n}")
    t.row("system", subtype="microcompact_boundary", microcompactMetadata=CLEARED)
    t.reply("Done.", 20_300)
    replayed = ctxlab.replay(t.load(tmp_path))
    assert_valid(replayed.calls[-1].messages)
    calls = [block.data["id"] for block in replayed.calls[-1].blocks if block.kind == "call"]
    assert len(set(calls)) == 3
    assert [b.text for b in replayed.calls[2].blocks if b.kind == "result"] == [
        "output 0",
        "output 1",
    ]


def test_what_comes_back_after_a_compaction_that_is_left_out_is_there_once(tmp_path):
    t = Transcript()
    t.user("Go")
    t.reply(use("t1"), 20_000)
    before = t.result("t1", "the output")
    t.row("system", None, subtype="compact_boundary", compactMetadata={"trigger": "auto"})
    t.reply("Done.", 20_100, parent=before)
    assert texts(ctxlab.replay(t.load(tmp_path)).calls[-1]).count("the output") == 1


def test_a_rewind_does_not_read_the_log_again(monkeypatch):
    session = ctxlab.Session()
    applied, apply = [], View.apply
    monkeypatch.setattr(View, "apply", lambda view, event: applied.append(apply(view, event)))
    for turn in range(100):
        chat(session, 2, words=5)
        session.rewind()
        assert len(session.prompts) == turn + 1
    assert len(applied) <= 2 * len(session.trace.events)


def test_memory_is_read_again_at_the_replays_compactions_not_at_the_sources():
    shop = ctxlab.run("shop", window=40_000)
    first, *_, last = ctxlab.replay(shop, "none", 100_000).calls
    heads = [[b for b in call.blocks if b.role == "head"] for call in (first, last)]
    assert heads[0] == heads[1] != list(shop.setup.head)
    assert ctxlab.replay(shop).setup.head == shop.setup.head


def test_a_replay_pays_for_the_users_own_compact_as_the_original_did():
    play = start("shop")
    for _ in range(12):
        play.step()
    play.session.compact()
    was, now = bill(play.trace), bill(ctxlab.replay(play.trace))
    assert now.summaries.calls == 1
    assert now.summaries.dollars == pytest.approx(was.summaries.dollars, rel=0.05)


def test_a_request_over_the_window_meets_the_recovery_stages():
    shop, flood = ctxlab.run("shop", "none", 200_000), ctxlab.Policy.preset("flood")
    only_recovery = flood.replace(stages=[stage for stage in flood.stages if stage.level == 4])
    replayed = ctxlab.replay(shop, only_recovery, window=24_000)
    assert len(replayed.calls) == len(shop.calls)
    assert max(call.context_tokens for call in replayed.calls) <= 24_000


def test_a_replay_pays_for_the_server_s_further_rounds_too(transcripts):
    trace = ctxlab.load(next(transcripts.glob("varied/*/f357623c*.jsonl")))
    was, now = (causes(each).by_cause for each in (trace, ctxlab.replay(trace, "claude-code")))
    assert was["Server-side work"] > 5
    assert now["Server-side work"] == pytest.approx(was["Server-side work"], rel=0.05)
