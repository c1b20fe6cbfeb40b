import pytest

import ctxlab
from ctxlab.core.events import Blocked, Compacted
from tests.support.api_rules import assert_valid
from tests.support.conversations import assistant, chat, prose, user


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
