"""One reading of a usage record, and its price."""

import pytest

import ctxlab
from ctxlab.core import prices
from ctxlab.core.models import MODELS, cache_minimum, model_info
from ctxlab.core.usage import Usage, cost_of, dollars_of, read_usage
from tests.support.transcript import Transcript

MILLION_EACH = Usage(1_000_000, output_tokens=1_000_000)


def iteration(type_, tokens, output, model=None):
    return {"type": type_, "input_tokens": tokens, "output_tokens": output, "model": model}


RECORDS = {
    "plain": ({}, 100_000, 0.525),
    "fast": ({"speed": "fast"}, 100_000, 1.05),
    "batch": ({"service_tier": "batch"}, 100_000, 0.2625),
    "us only": ({"inference_geo": "us"}, 100_000, 0.5775),
    "one iteration": ({"iterations": [iteration("message", 100_000, 1_000)]}, 100_000, 0.525),
    "advisor last": (
        {
            "iterations": [
                iteration("message", 100_000, 1_000),
                iteration("advisor_message", 50_000, 2_000, "claude-fable-5"),
            ]
        },
        100_000,
        0.525 + 0.6,
    ),
    "compaction": (
        {"iterations": [iteration("compaction", 180_000, 0), iteration("message", 100_000, 1_000)]},
        100_000,
        0.9 + 0.525,
    ),
    "searches, summed": ({"server_tool_use": {"web_search_requests": 3}}, None, 0.555),
}


@pytest.mark.parametrize("name", RECORDS)
def test_load_and_record_agree_on_the_size_and_price_of_a_call(tmp_path, name):
    more, size, dollars = RECORDS[name]
    last = read_usage({"input_tokens": 100_000, "output_tokens": 1_000, **more}).last
    assert (last and last.context_tokens) == size
    t = Transcript()
    t.user("Go")
    t.reply("Done", 100_000, 1_000, model="claude-opus-5", usage=more)
    (call,) = t.load(tmp_path).calls
    assert call.cost == pytest.approx(dollars)
    assert call.context_tokens == size if size else not call.event.recorded
    session = ctxlab.Session("claude-opus-5")
    session.append({"role": "user", "content": "Go"})
    session.record(t.rows[-1]["message"] | {"stop_reason": "end_turn"})
    (live,) = session.trace.calls
    assert (live.cost, live.event.recorded) == (call.cost, call.event.recorded)
    assert size in (live.context_tokens, None)


@pytest.mark.parametrize("reported", ["many", {"input_tokens": -1}, {"iterations": [7]}])
def test_malformed_usage_is_refused(reported):
    with pytest.raises(ctxlab.InvalidMessage, match="usage"):
        read_usage(reported)


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("anthropic/claude-opus-4.6", "claude-opus-4-6"),
        ("global.anthropic.claude-opus-4-6-v1", "claude-opus-4-6"),
        ("claude-opus-4-1@20250805", "claude-opus-4-1"),
        ("claude-opus-4-20250514", "claude-opus-4"),
        ("claude-opus-4-0", "claude-opus-4"),
        ("claude-4.5-haiku", "claude-haiku-4-5"),
        ("claude-opus-5-5[1m]", "claude-opus-5-5"),
        ("claude-opus-4-10", None),
    ],
)
def test_a_model_is_known_however_it_is_spelt(spelling, name):
    assert model_info(spelling) is MODELS.get(name)


def test_each_model_has_its_cache_minimum():
    models = ("claude-opus-4-6", "claude-opus-4-7", "claude-opus-5", "unknown")
    assert [cache_minimum(model) for model in models] == [4_096, 2_048, 512, 1_024]


def test_a_long_context_costs_more_on_some_models():
    assert cost_of(Usage(200_000), "claude-sonnet-4-5") == pytest.approx(0.6)
    assert cost_of(MILLION_EACH, "claude-sonnet-4-5") == pytest.approx(6 + 22.5)
    assert cost_of(MILLION_EACH, "claude-sonnet-4-6") == pytest.approx(3 + 15)


def test_other_providers_are_priced_and_the_unknown_is_not():
    parts = dollars_of(Usage(1_000_000, 1_000_000, 0, 1_000_000), "openai/gpt-4o")
    assert parts == pytest.approx((2.5, 1.25, 0, 10, 0))
    assert cost_of(MILLION_EACH, "my-own-model") is None
    assert cost_of(Usage(1, fast=True), "claude-haiku-4-5") is None


def test_the_usual_codex_models_cost_what_the_library_says():
    for model in prices.CODEX_PRICES:  # with a provider in front, it is looked up in the library
        for usage in (Usage(1_000, 2_000, 3_000, 4_000), Usage(300_000, output_tokens=1_000)):
            assert cost_of(usage, model) == pytest.approx(cost_of(usage, f"openai/{model}"))


def test_the_user_can_give_a_price(monkeypatch):
    monkeypatch.setattr(prices, "_given", {})
    monkeypatch.setenv("CTXLAB_PRICES", "mine=1/2, claude-opus-5 = $3/15/0.5")
    assert cost_of(MILLION_EACH, "mine") == pytest.approx(3)
    assert cost_of(Usage(0, 1_000_000), "claude-opus-5") == pytest.approx(0.5)
    ctxlab.set_price("mine", input=0, output=0)
    assert cost_of(MILLION_EACH, "mine") == 0
    with pytest.raises(ctxlab.CtxlabError, match="from 0 up"):
        ctxlab.set_price("mine", -1, 2)
    monkeypatch.setenv("CTXLAB_PRICES", "other=3")
    with pytest.raises(ctxlab.CtxlabError, match="my-model=3/15"):
        cost_of(MILLION_EACH, "other")
