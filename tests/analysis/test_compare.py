import json

import pytest

import ctxlab
from ctxlab.analysis.compare import compare
from ctxlab.analysis.compare.misses import Misses
from ctxlab.core.events import Called
from ctxlab.core.trace import Trace
from ctxlab.text.numbers import short
from tests.support.story import Story


@pytest.fixture(scope="module")
def shop():
    return ctxlab.run("shop")


def test_each_outcome_is_that_policys_replay(shop):
    ran, sliding, none = compare(shop, ["sliding", "none"]).outcomes
    replayed = ctxlab.replay(shop, "sliding")
    assert (ran.label, ran.trace, ran.compactions) == ("as it ran", shop, len(shop.compactions))
    assert sliding.sizes == [call.context_tokens for call in replayed.calls]
    paid = sum(event.cost for event in replayed.events if isinstance(event, Called))
    assert sliding.cost == pytest.approx(paid)
    assert none.blocked == sum(size > shop.limits.window for size in none.sizes) > 0
    assert (none.failure, none.cost) == (f"No room for {none.blocked} calls.", None)
    roomy = compare(shop, "none", windows=10**6).outcomes[1]
    assert (roomy.kept, roomy.misses) == (len(shop.facts), 0)
    assert sliding.kept < ran.kept <= roomy.kept


def boom(messages, budget, instructions):
    raise ValueError("The user's secret")


@pytest.mark.parametrize("policy", ["claude-code", "flood"])
@pytest.mark.parametrize(
    ("summarizer", "why"),
    [
        (boom, "raised ValueError"),
        (lambda messages, budget, instructions: "", "returned no text"),
        (lambda messages, budget, instructions: " x" * (budget + 1), "over its budget"),
    ],
)
def test_a_failed_summariser_never_wins(shop, policy, summarizer, why):
    result = compare(shop, policy, summarizer=summarizer)
    failed, row = result.outcomes[1], result.records()[1]
    assert (failed.title, failed.cost, failed.kept) == (f"{policy} (failed)", None, 0)
    assert (row["cost"], row["facts_kept"], row["misses"]) == (None, None, None)
    assert why in row["failed"]
    assert why in " ".join(repr(result).split())
    assert "secret" not in repr(result)


def test_a_row_says_whose_summaries_it_holds(shop):
    _, ours, sliding = compare(shop, ["claude-code", "sliding"]).outcomes
    assert (ours.title, sliding.title) == ("claude-code (ctxlab's summaries)", "sliding")
    theirs = compare(shop, "claude-code", summarizer=lambda messages, **options: "Some work.")
    assert "claude-code (your summaries)" in repr(theirs)


def test_windows_and_thresholds_are_crossed_with_policies():
    story = Story()
    story.say("Keep every amount in whole cents.")
    story.reply("Fine.")
    result = compare(story.trace, ["flood", "none"], windows=[50_000, 10**6], thresholds=0.5)
    assert [(o.label, o.trace.limits.compact_at) for o in result.outcomes[1:3]] == [
        ("flood, 50K, at 50%", 25_000),
        ("flood, 1M, at 50%", 500_000),
    ]
    rows = json.loads(json.dumps(result.records()))
    assert [row["setting"] for row in rows[3:]] == ["none, 50K", "none, 1M"]
    assert {row["facts_kept"] for row in rows} == {1}


def test_two_policies_of_one_name_stay_apart_and_can_be_named():
    story = Story()
    story.say("Hello.")
    story.reply("Fine.")
    early = ctxlab.Policy.preset("flood").replace(compact_at=0.5)
    labels = [outcome.label for outcome in compare(story.trace, ["flood", early]).outcomes]
    assert labels[1:] == ["flood", "flood (2)"]
    assert compare(story.trace, {"=early": early}).records()[1]["setting"] == "'=early"


def test_a_miss_is_a_name_used_after_it_left():
    story = Story()
    story.tool("Read", "apply_tax and round_down")
    story.compact("About apply_tax.")
    story.reply("Use apply_tax, round_down and brand_new, then round_down again.")
    story.reply("round_down is back.")
    assert Misses(story.trace).count(story.trace) == 1


@pytest.mark.parametrize("bad", [{"policies": "fluud"}, {"thresholds": 60}, {"windows": "1M"}])
def test_a_bad_setting_is_refused(shop, bad):
    with pytest.raises(ctxlab.CtxlabError):
        compare(shop, **bad)


def test_a_window_too_small_is_said_and_the_others_are_still_compared(shop):
    result = compare(shop, "sliding", windows=[500, 50_000])
    assert [outcome.label for outcome in result.outcomes] == ["as it ran", "sliding, 50K"]
    assert "Under sliding, 500, no call could be made." in repr(result)


def test_an_empty_trace():
    assert compare(Trace([]), "flood").outcomes[-1].sizes == []


def test_short():
    numbers = [0, 999, 1_500, 999_600, 25_645_626]
    assert list(map(short, numbers)) == ["0", "999", "1.5K", "1M", "25.6M"]


def test_a_fact_that_has_not_been_said_yet_is_not_lost(shop):
    morning = Trace(shop.events[: shop.calls[5].step], shop.about)
    for outcome in compare(morning, "none").outcomes:
        assert outcome.kept == sum(outcome.facts.values()) == 1 < len(shop.facts)


def test_a_threshold_is_a_share_of_the_whole_window_under_any_policy():
    story = Story()
    story.say("Hello.")
    story.reply("Hello.")
    result = compare(story.trace, ["flood", "claude-code"], windows=200_000, thresholds=0.6)
    assert [each.trace.limits.compact_at for each in result.outcomes[1:]] == [120_000] * 2
