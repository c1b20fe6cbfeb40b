import re

import pytest

import ctxlab
from ctxlab.analysis.advice import advise
from ctxlab.analysis.find import find
from ctxlab.analysis.lifecycle import flows
from ctxlab.analysis.losses import losses
from ctxlab.analysis.user_words import said_in
from ctxlab.core.events import Configured
from ctxlab.core.limits import Limits
from ctxlab.core.trace import Trace
from tests.support.story import MODEL, Story

RULE = "Never change the public signature of checkout."


def test_a_quiet_session_gets_no_advice():
    story = Story()
    story.say(RULE)
    story.reply("Fine.")
    assert advise(story.trace).tips == advise(Trace([])).tips == ()
    assert "No advice" in repr(advise(story.trace))


@pytest.mark.parametrize(("client", "file"), [("", "CLAUDE.md"), ("Codex 0.1", "AGENTS.md")])
def test_a_lost_rule_belongs_in_the_instructions_file(client, file):
    story = Story(private=True, client=client)
    story.say(RULE)
    story.reply("Fine.")
    story.compact("Cart work.")
    story.say("Go on.")
    story.reply("Done.")
    result = advise(story.trace)
    assert (result.tips[0].advice, result.tips[0].quote) == (
        f"Put what must always hold in {file}.",
        RULE,
    )
    assert "checkout" not in f"{result!r} {result._repr_html_()} {result.records()} {result.tips}"


def test_a_large_result_is_charged_for_each_call_that_carried_it():
    story = Story()
    story.say("Look at the log.")
    story.tool("Read", "a long log", tokens=120_000, file_path="big.log")
    for _ in range(3):
        story.reply("Hm.")
        story.say("Go on.")
    (tip,) = advise(story.trace).tips
    assert tip.quote == "big.log"
    assert "100% of all that was sent" in tip.why
    assert "120,000 tokens, went with 3 calls" in tip.why


@pytest.mark.parametrize("name", ["6113e919", "1284c080", "13da966e"])
def test_real_sessions_get_bounded_answers_that_quote_nothing(transcripts, name):
    trace = ctxlab.load(next(transcripts.glob(f"real/*/{name}*.jsonl")))
    lost, advice = losses(trace), advise(trace)
    assert len(lost.audits) == len(trace.compactions)
    assert all(len(audit.first()) <= 7 for audit in lost.audits)
    assert 1 <= len(advice.tips) <= 3
    assert all(re.search(r"\d", tip.why) for tip in advice.tips)
    answers = (lost, advice, find(trace, "error"))
    shown = " ".join(f"{a._repr_html_()} {a!r} {a.records()}" for a in answers)
    for block in trace.blocks.values():
        assert not block.path or block.path not in shown
        assert all(said.text not in shown for said in said_in(block))
    view = trace.view_at(len(trace.events))
    inside = sum(flow.tokens for flow in flows(trace) if flow.target == "in context")
    assert inside == view.head_tokens + view.block_tokens


def test_the_baseline_does_not_compact_where_the_session_did_not():
    story = Story()
    story.log(Configured(model=MODEL, policy="", limits=Limits(10**6, 0, 0)))
    story.say("Work through the list.")
    for _ in range(25):
        story.tool("Read", "a page", tokens=20_000, file_path="a.txt")
    assert advise(story.trace).comparison.outcomes[1].compactions == 0


@pytest.mark.parametrize("ask", [losses, advise, ctxlab.compare, lambda t: find(t, "word")])
def test_a_path_in_place_of_a_trace_gets_one_sentence(ask):
    with pytest.raises(ctxlab.CtxlabError, match="takes a trace"):
        ask("session.jsonl")


def test_a_long_costly_session_is_told_to_compact_earlier():
    story = Story()
    story.say("Work through the list.")
    for number in range(200):
        story.tool("Bash", f"item {number}", tokens=3_000 if number < 40 else 10, command="next")
    result = advise(story.trace)
    _, usual, earlier, *_ = result.comparison.outcomes
    (tip,) = result.tips
    assert tip.advice == "To spend less, compact earlier: /autocompact 130k."
    assert f"${earlier.cost:.2f} against ${usual.cost:.2f}" in tip.why
    assert (usual.compactions, earlier.compactions) == (0, 1)
