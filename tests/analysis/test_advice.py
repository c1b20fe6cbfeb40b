import pickle
import re

import pytest

import ctxlab
from ctxlab.analysis.advice import HABITS, Tip, advise, best, tips_for
from ctxlab.analysis.cost import cache_breaks
from ctxlab.analysis.sheet import Sheet
from ctxlab.core.events import Configured
from ctxlab.core.limits import Limits
from ctxlab.core.trace import Trace
from ctxlab.present.bill import bill_of
from ctxlab.speakers import own_words
from ctxlab.summary.render import HANDOFF
from tests.support.canary import UNPRICED, leaks, write_planted
from tests.support.story import MODEL, Story
from tests.support.transcript import Transcript

RULE = "Never change the public signature of checkout."
CLAUDE_CODE = {"source": "transcript", "client": "Claude Code 2.1.358", "private": True}


def tips(trace):
    return {tip.habit: tip for tip in tips_for(trace)}


def forgetting(said, **about):
    story = Story(**about)
    story.say(said)
    story.reply("Fine.")
    story.compact("Cart work.")
    story.say("Go on.")
    story.reply("Done.")
    return story.trace


def test_a_quiet_session_gets_no_advice():
    story = Story()
    story.say(RULE)
    story.reply("Fine.")
    assert advise(story.trace).tips == advise(Trace([])).tips == ()
    assert "No change that ctxlab knows" in repr(advise(story.trace))


@pytest.mark.parametrize(("client", "file"), [("", "CLAUDE.md"), ("Codex 0.1", "AGENTS.md")])
def test_a_lost_rule_belongs_in_the_instructions_file(client, file):
    result = advise(forgetting(RULE, private=True, client=client))
    tip = result.tips[0]
    assert (tip.advice, tip.quote, tip.losses) == (f"Put what must always hold in {file}.", RULE, 1)
    assert "checkout" not in f"{result!r} {result._repr_html_()} {result.records()} {result.tips}"
    assert "`" not in repr(result)  # no command of Claude Code's


@pytest.mark.parametrize(
    "said",
    [
        f"Here is the review:\n- **Major**: {RULE}\n- Minor: a typo",
        f"What do you make of this?\n> {RULE}",
        f"Implement this plan. {RULE} " + "Then tidy up the cart's tests. " * 60,
        "Don't commit the checkout change yet.",
        "Check whether the firewall rules of the checkout have changed.",
    ],
)
def test_pasted_text_and_passing_orders_are_not_sent_to_claude_md(said):
    assert "claude-md" not in tips(forgetting(said, **CLAUDE_CODE))


def test_the_hook_is_offered_for_what_it_would_have_kept():
    tip = tips(forgetting(RULE, **CLAUDE_CODE))["hook"]
    assert "`ctxlab hook install`" in tip.advice
    assert (tip.losses, tip.quote) == (1, RULE)
    assert pickle.loads(pickle.dumps(tip)) == tip


def test_the_hook_is_not_offered_to_someone_who_has_it():
    story = Story(**CLAUDE_CODE)
    story.say(RULE)
    story.reply("Fine.")
    story.compact("Cart work.")
    story.add(story.block("user", "injected", f"{HANDOFF.title}\nNothing.", origin="hook"))
    story.reply("Done.")
    assert {"hook", "claude-md"} & set(tips(story.trace)) == {"claude-md"}


def test_a_large_result_is_priced_for_each_call_that_carried_it():
    story = Story(private=True)
    story.say("Look at the log.")
    story.tool("mcp__acme__query", "a long log", tokens=90_000)
    for _ in range(4):
        story.reply("Hm.")
        story.say("Go on.")
    result = advise(story.trace)
    (tip,) = result.tips
    assert tip.dollars == pytest.approx(4 * 87_000 * 5 / 1e6)
    assert tip.quote == "mcp__acme__query: 1 result, 90,000 tokens, $1.80"
    assert "acme" not in repr(result)
    assert "acme" in repr(result.show(with_text=True))


def paused(tmp_path, seconds, pauses=3, growth=1_000):
    """A context of 90,000 tokens, which is written to the cache again after each pause."""
    t, size = Transcript(version="2.1.358"), 90_000
    t.user("Go.")
    t.cached_reply(0, size)
    for number in range(6):
        t.now += seconds * (number < pauses)
        t.user("Go on.")
        read = 0 if number < pauses else size
        size += growth
        t.cached_reply(read, size - read)
    return t.load(tmp_path)


def test_the_hour_cache_is_charged_for_its_dearer_writes(tmp_path):
    rescued, new = 90_000 + 91_000 + 92_000, 96_000
    saved = (rescued * (1.25 - 0.1) - new * (2 - 1.25)) * 5 / 1e6
    tip = tips(paused(tmp_path, 600))["hour-cache"]
    assert tip.dollars == pytest.approx(saved)
    assert "ENABLE_PROMPT_CACHING_1H=1" in tip.advice


def test_no_cache_outlasts_a_long_break(tmp_path):
    found = {tip.habit: tip for tip in tips_for(paused(tmp_path, 7_200), least_dollars=0)}
    assert "hour-cache" not in found
    assert 0 < found["long-breaks"].dollars < 273_000 * 1.15 * 5 / 1e6


def test_a_heavy_start_is_named():
    story = Story(**CLAUDE_CODE)
    story.add(story.block("user", "injected", "…", tokens=50_000, origin="claude-md", path="a.md"))
    for _ in range(10):
        story.say("Go on.")
        story.reply("Done.")
    tip = tips(story.trace)["trim-start"]
    assert tip.dollars == pytest.approx(10 * 30_000 * 5 / 1e6)
    assert tip.quote == "CLAUDE.md (a.md): 50,000 tokens"


def test_compacting_earlier_is_charged_for_the_rereading():
    story = Story(**CLAUDE_CODE)
    story.say("Work through the list.")
    for number in range(400):
        story.tool("Bash", f"item {number}", tokens=3_000 if number < 50 else 10, command="next")
    result = advise(story.trace)
    _, usual, earlier = result.comparison.outcomes
    assert (usual.compactions, earlier.compactions, earlier.rereading.calls) == (0, 1, 3)
    assert earlier.rereading.dollars > 350 * 6_500 * 0.5 / 1e6  # each later call carries it
    (tip,) = tips_for(story.trace, least_dollars=0)  # this bill has no cache, and dwarfs any saving
    assert tip.advice == "To spend less, compact earlier: `/autocompact 130k`."
    shown = round(usual.cost, 2) - round(earlier.cost + earlier.rereading.dollars, 2)
    assert tip.dollars == pytest.approx(shown)
    assert f"saves about ${shown:.2f}" in tip.why
    assert result.comparison.records()[2]["facts_kept"] is None  # nobody knows what it would keep


def test_a_cheaper_setting_that_is_not_advised_is_explained():
    story = Story(**CLAUDE_CODE)
    story.say("Work through the list.")
    for number in range(50):
        story.tool("Bash", f"item {number}", tokens=2_500, command="next")
    result = advise(story.trace)
    _, usual, earlier = result.comparison.outcomes
    assert earlier.total < usual.total
    assert "compact-earlier" not in [tip.habit for tip in result.tips]
    assert "at 97K tokens, as `/autocompact 130k` does, would save" in result.passed_over


def test_a_user_who_compacts_early_is_not_told_to():
    story = Story(**CLAUDE_CODE)
    story.say("Work through the list.")
    for number in range(80):
        story.tool("Bash", f"item {number}", tokens=2_500, command="next")
        if story.view.tokens > 99_000:
            story.compact("Going through the list.")
    labels = [outcome.label for outcome in advise(story.trace).comparison.outcomes]
    assert labels == ["as recorded", "replayed, same settings", "/model opus[1m]"]


def test_the_baseline_does_not_compact_where_the_session_did_not():
    story = Story()
    story.log(Configured(model=MODEL, policy="", limits=Limits(10**6, 0, 0)))
    story.say("Work through the list.")
    for _ in range(25):
        story.tool("Read", "a page", tokens=20_000, file_path="a.txt")
    assert advise(story.trace).comparison.outcomes[1].compactions == 0


def test_the_best_tips_take_turns_and_never_pull_opposite_ways():
    given = [
        Tip("larger-window", "", "", -5, 9),
        Tip("trim-start", "", "", 2),
        Tip("compact-earlier", "", "", 8),
        Tip("hook", "", "", 0, 4),
    ]
    assert [tip.habit for tip in best(given)] == ["hook", "compact-earlier", "trim-start"]


@pytest.mark.parametrize("model", [(), (UNPRICED,)])
def test_nothing_that_a_notebook_saves_is_private(tmp_path, model):
    trace = ctxlab.load(write_planted(tmp_path, *model))
    assert not leaks(advise(trace))
    assert not leaks(ctxlab.compare(trace, "flood"))


@pytest.mark.parametrize("name", ["6113e919", "1284c080", "13da966e"])
def test_real_sessions_get_a_few_tips_that_can_be_weighed(transcripts, name):
    trace = ctxlab.load(next(transcripts.glob(f"real/*/{name}*.jsonl")))
    advice = advise(trace)
    assert 1 <= len(advice.tips) <= 3
    for tip in advice.tips:
        assert tip.habit in HABITS
        assert (tip.dollars or tip.losses) and re.search(r"\d", tip.why)
    shown = f"{advice._repr_html_()} {advice!r} {advice.records()}"
    for block in trace.blocks.values():
        assert not block.path or block.path not in shown
        assert len(own_words(block)) < 20 or own_words(block)[:40] not in shown


@pytest.mark.parametrize("ask", [advise, tips_for, ctxlab.compare])
def test_a_path_in_place_of_a_trace_gets_one_sentence(ask):
    with pytest.raises(ctxlab.CtxlabError, match="takes a trace"):
        ask("session.jsonl")


def test_a_saving_under_a_tenth_of_the_bill_is_still_shown_as_a_lesser_one():
    story = Story(**CLAUDE_CODE)
    story.add(story.block("user", "injected", "…", tokens=24_000, origin="claude-md", path="a.md"))
    story.say("Read this.", tokens=60_000)
    for _ in range(60):
        story.reply("Done.")
        story.say("Go on.")
    advice = advise(story.trace)
    assert [tip.habit for tip in advice.lesser] == ["trim-start"]
    assert "Trim what loads at the start" in repr(advice)


def test_every_long_break_is_counted_even_where_compacting_would_not_pay(tmp_path):
    t = Transcript(version="2.1.358")
    for size in (20_000, 21_000, 150_000, 151_000):
        t.now += 7_200
        t.user("Go on.")
        t.cached_reply(0, size)
    trace = t.load(tmp_path)
    paid = sum(found.extra_dollars for found in cache_breaks(trace))
    (tip,) = (tip for tip in tips_for(trace, least_dollars=0) if tip.habit == "long-breaks")
    assert f"After 3 such breaks, the whole context was paid for again: ${paid:.2f}." in tip.why
    assert "before the 1 where it pays" in tip.why


def test_the_bill_says_what_the_server_side_work_was(tmp_path):
    t = Transcript()
    t.user("Go.")
    advisor = {"type": "advisor_message", "input_tokens": 9_000, "model": "claude-fable-5"}
    rounds = [{"input_tokens": 8_000}, advisor, {"input_tokens": 8_500}]
    t.reply("Done.", 8_500, usage={"iterations": rounds})
    assert "Server-side work: 1 round by claude-fable-5" in repr(
        Sheet(tuple(bill_of(t.load(tmp_path))))
    )
