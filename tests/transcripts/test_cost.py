"""The bill, and why the cache broke."""

import pytest

import ctxlab
from ctxlab.analysis.cost import bill, cache_breaks
from tests.support.transcript import Transcript

HOURLY = {"cache_creation": {"ephemeral_1h_input_tokens": 100_000}}


def warm(**fields):
    t = Transcript()
    t.user("go")
    t.cached_reply(0, 100_000, **fields)
    t.user("on")
    return t


def test_writes_reads_and_output_have_their_prices(tmp_path):
    t = warm()
    t.cached_reply(100_000, 0, output=1_000)
    trace = t.load(tmp_path)
    assert [call.cost for call in trace.calls] == pytest.approx([0.62525, 0.075])
    assert (bill(trace).total.dollars, cache_breaks(trace)) == (pytest.approx(0.70025), [])


def test_an_unknown_price_is_never_zero(tmp_path):
    t = warm()
    t.cached_reply(0, 100_000, model="claude-opus-9")
    trace = t.load(tmp_path)
    total = bill(trace).total
    assert (total.dollars, total.unpriced) == (None, ("claude-opus-9",))
    assert total.known_dollars == pytest.approx(0.62525)
    assert [(found.cause, found.extra_dollars) for found in cache_breaks(trace)] == [
        ("model", None)
    ]


@pytest.mark.parametrize(
    ("usage", "pause", "read", "cause"),
    [
        ({}, 600, 0, "expired"),
        ({}, 200, 0, "start"),
        ({}, 200, 20_000, "unknown"),
        (HOURLY, 600, 20_000, "unknown"),
        (HOURLY, 4_000, 20_000, "expired"),
    ],
)
def test_a_pause_is_blamed_only_if_it_outlasts_the_cache(tmp_path, usage, pause, read, cause):
    t = warm(usage=usage)
    t.now += pause
    t.cached_reply(read, 100_020 - read)
    (found,) = cache_breaks(t.load(tmp_path))
    assert (found.call, found.tokens, found.cause) == (2, 100_000 - read, cause)
    assert found.extra_dollars == pytest.approx((100_000 - read) * (1.25 - 0.1) * 5e-6)


def test_a_compaction_and_a_drop_break_the_cache(tmp_path):
    t = warm()
    t.cached_reply(20_000, 60_000)
    t.compact(80_000)
    t.cached_reply(20_000, 16_000)
    found = cache_breaks(t.load(tmp_path))
    assert [b.cause for b in found] == ["drop", "compaction"]
    assert [b.tokens for b in found] == [pytest.approx(60_000, abs=50), 16_000]


def test_a_message_that_is_sent_for_the_first_time_is_no_part_of_a_break(tmp_path):
    t = warm()
    t.cached_reply(100_000, 100)
    t.compact(100_100)
    t.user("A long paste. " * 3_000)
    t.cached_reply(20_000, 30_000)
    trace = t.load(tmp_path)
    paste = next(block for block in trace.blocks.values() if "A long paste" in block.text)
    (found,) = cache_breaks(trace)
    assert paste.tokens > 5_000 and found.tokens == 30_000 - paste.tokens


def test_a_scenario_has_a_bill_too():
    trace = ctxlab.run("shop", policy="claude-code", window=40_000)
    costs = bill(trace)
    assert (costs.summaries.calls, costs.total.recorded) == (2, False)
    assert costs.agent.dollars == pytest.approx(sum(call.cost for call in trace.calls))
    assert [found.cause for found in cache_breaks(trace)] == ["compaction"] * 2
