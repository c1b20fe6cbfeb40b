import statistics

import pytest

import ctxlab
from benchmarks.cache_model import errors
from tests.support.conversations import assistant, chat, prose, user


def next_call(session):
    session.append(user("And?"))
    session.record(assistant("So."))
    return session.trace.calls[-1]


@pytest.mark.parametrize(
    ("cache", "minutes", "hit"),
    [("5m", 4, True), ("5m", 6, False), ("1h", 59, True), ("1h", 61, False), (None, 0, False)],
)
def test_a_prefix_is_read_until_it_expires(cache, minutes, hit):
    session = ctxlab.Session(system=prose(5_000), cache=cache, clock=ctxlab.Clock())
    before = next_call(session)
    for _ in range(3):  # each hit renews the time
        session.wait(minutes * 60)
        call = next_call(session)
        assert call.usage.cache_read_input_tokens == hit * before.context_tokens
        assert call.usage.context_tokens == call.context_tokens
        before = call


def test_an_edit_leaves_only_the_head_and_another_model_nothing():
    session = ctxlab.Session(system=prose(5_000), clock=ctxlab.Clock())
    chat(session, 8)
    session.compact()
    assert next_call(session).usage.cache_read_input_tokens == session.view.head_tokens
    session.configure(model="claude-sonnet-4-6")
    assert next_call(session).usage.cache_read_input_tokens == 0


def test_a_simulated_summary_is_priced_and_a_keyless_one_in_a_real_session_is_free():
    session = ctxlab.Session(window=20_000, clock=ctxlab.Clock())
    chat(session, 45)
    paid = [
        [e for e in trace.events if getattr(e, "purpose", "") == "summary"]
        for trace in (session.trace, ctxlab.replay(session.trace))
    ]
    assert [len(calls) for calls in paid] == [0, 1]
    assert paid[1][0].usage.cache_read_input_tokens > 16_000
    assert paid[1][0].cost > 0


def test_the_model_predicts_what_real_sessions_cost(transcripts):
    found = errors(transcripts / "real")
    assert statistics.median(found) <= 0.05
    assert statistics.quantiles(found, n=10)[-1] <= 0.20


@pytest.mark.parametrize(("minutes", "hit"), [(1, True), (6, False)])
def test_a_resumed_conversation_is_still_cached_after_calls_in_another(minutes, hit):
    session = ctxlab.Session(system=prose(5_000), clock=ctxlab.Clock())
    chat(session, 8)
    before = session.trace.calls[-1]
    session.clear()
    for _ in range(2):
        session.wait(minutes * 30)
        next_call(session)
    session.resume()
    read = next_call(session).usage.cache_read_input_tokens
    assert read == (before.context_tokens if hit else session.view.head_tokens)
