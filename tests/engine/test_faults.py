"""Faults that context managers are known to have shipped. Each is a kind, ruled out here."""

import copy
import json
import pickle
import re
from itertools import pairwise

import pytest

import ctxlab
from ctxlab.core.events import Edited, Failed
from tests.support.api_rules import assert_valid
from tests.support.conversations import (
    assistant,
    call,
    chat,
    events,
    image,
    prose,
    result,
    thinking,
    tool_round,
    user,
)

MANAGED = ["flood", "claude-code", "clear-results", "sliding"]
TASK = "Migrate the invoices table without touching ledger_2024."


def started(**settings):
    session = ctxlab.Session(**{"window": 20_000, **settings})
    session.append(user(TASK))
    return session


@pytest.mark.parametrize("policy", ["flood", "claude-code", "sliding"])
@pytest.mark.parametrize("words", [90, 230, 610])
def test_only_whole_rounds_are_kept(policy, words):
    session = started(policy=policy)
    for turn in range(90):
        assert_valid(session.request()["messages"])
        uses = [call(), call(), call()]
        session.record(assistant(prose(150, turn), *uses))
        session.append(user(*(result(use, prose(words, turn)) for use in uses)))
    assert any(edit.action in ("compacted", "dropped") for edit in events(session, Edited))


@pytest.mark.parametrize("policy", ["flood", "claude-code"])
def test_one_prompt_then_sixty_rounds_with_thinking(policy):
    session = started(policy=policy, model="claude-opus-5-5")
    for turn in range(60):
        edits = len(events(session, Edited))
        request = tool_round(session, prose(250, turn), thinking(), prose(200, turn))
        if len(events(session, Edited)) > edits and events(session, Edited)[-1].action != "thinned":
            assert '"thinking"' not in json.dumps(request["messages"])
    assert session.trace.compactions
    assert TASK in json.dumps(session.request()["messages"])
    assert session.request()["messages"][-2]["content"][0]["type"] == "thinking"


def raises(messages, budget, instructions):
    raise TimeoutError("no answer")


@pytest.mark.parametrize(
    "summarizer",
    [
        raises,
        lambda messages, **_: "",
        lambda messages, **_: " \n",
        lambda messages, **_: None,
        lambda messages, **_: json.dumps(messages) * 2,
    ],
)
def test_a_failed_summary_changes_nothing_and_is_retried_three_times(summarizer):
    session = started(summarizer=summarizer)
    session.append(assistant(prose(13_000)))
    session.append(user("Next."))
    session.append(assistant("Done."))
    session.append(user("Next."))
    assert session.limits.compact_at < session.tokens < session.limits.block_at
    before = session.view.messages()
    for _ in range(10):
        session.request()
    assert session.view.messages() == before
    assert [event.stage for event in events(session, Failed)] == ["auto-compaction"] * 3
    with pytest.raises(ctxlab.CompactionFailed, match="history is unchanged"):
        session.compact()
    assert session.view.messages() == before


@pytest.mark.parametrize("policy", ["flood", "claude-code"])
def test_the_summariser_is_shown_everything(policy):
    sizes = []

    def repeats_facts(messages, budget, instructions):
        assert_valid(messages, paused=True)
        sizes.append(ctxlab.count_tokens(json.dumps(messages)))
        return " ".join(sorted(set(re.findall(r"FACT\d+", json.dumps(messages)))))

    session = started(window=30_000, policy=policy, summarizer=repeats_facts)
    for n in range(120):
        tool_round(session, f"{prose(600, n)} FACT{n} {prose(600, n)} FACT{n + 1000}")
    session.append(assistant("Done."))
    session.compact()
    assert len(set(re.findall(r"FACT\d+", session.trace.compactions[-1].summary))) == 240
    assert max(sizes) < 30_000


def test_the_summariser_sees_all_of_a_result_that_is_larger_than_its_window():
    def repeats_facts(messages, **_):
        return " ".join(set(re.findall(r"FACT\d+", json.dumps(messages)))) or "none"

    session = started(summarizer=repeats_facts)
    tool_round(session, "\n".join(f"{prose(500, n)} FACT{n}" for n in range(100)))
    chat(session, 2)
    assert len(session.compact().summary.split()) == 100


def test_tools_count():
    tool = {"name": "search", "description": prose(500), "input_schema": {"type": "object"}}
    session = ctxlab.Session(window=1_000, tools=[tool])
    session.append(user(prose(280)))
    with pytest.raises(ctxlab.ContextFull):
        session.request()


def test_cached_tokens_count():
    session = started(window=200_000)
    chat(session, 5)
    session.append(user("And now?"))
    usage = {"input_tokens": 5, "cache_read_input_tokens": 250_000, "output_tokens": 3}
    session.record({**assistant("Done."), "usage": usage})
    session.append(user("Go on."))
    session.request()
    assert session.trace.calls[-1].context_tokens == 250_005
    assert session.trace.compactions[0].tokens_before > 250_005


@pytest.mark.parametrize("policy", MANAGED)
def test_a_protected_part_that_is_too_large_is_named(policy):
    session = started(system=prose(20_000), policy=policy)
    with pytest.raises(ctxlab.ContextFull, match=r"the setup .* alone takes"):
        session.request()
    assert session.prompts[0].text == TASK


@pytest.mark.parametrize("policy", MANAGED)
def test_a_result_three_times_the_window_is_stored_whole(policy):
    session, output = started(policy=policy), prose(60_000)
    tool_round(session, output)
    preview = session.request()["messages"][-1]["content"][0]["content"]
    assert session.tokens < 7_000
    assert session.read_back(int(re.search(r"block (\d+)", preview)[1])) == output


@pytest.mark.parametrize("policy", MANAGED)
def test_a_prompt_three_times_the_window_is_set_aside(policy):
    session, pasted = started(policy=policy), prose(60_000)
    session.append(assistant("Ready."))
    session.append(user(pasted))
    with pytest.raises(ctxlab.ContextFull, match="the new message takes"):
        session.request()
    session.append(user("Never mind."))
    messages = session.request()["messages"]
    assert_valid(messages)
    assert TASK in json.dumps(messages)
    assert session.tokens < 1_000
    assert pasted in [block.text for block in session.trace.blocks.values()]


def test_images_count_by_their_pixels():
    session = started()
    for _ in range(30):
        session.append(user("Look.", image(1_000, 1_000)))
        session.request()
        session.record(assistant("Yes."))
    sizes = {block.tokens for block in session.trace.blocks.values() if block.kind == "media"}
    assert sizes == {36 * 36}
    assert session.trace.compactions


def test_with_compaction_off_history_never_shrinks():
    session = started(policy="none")
    requests = [tool_round(session, prose(3_000, turn)) for turn in range(20)]
    assert [len(request["messages"]) for request in requests] == list(range(1, 40, 2))
    assert session.tokens > 3 * session.limits.window
    assert not session.recover(RuntimeError("prompt is too long: 70000 tokens > 20000 maximum"))


@pytest.mark.parametrize("policy", ["flood", "clear-results"])
def test_old_results_shrink_in_batches(policy):
    session = started(window=100_000, policy=policy)
    for turn in range(61):
        tool_round(session, prose(1_500, turn))
    calls = session.trace.calls
    breaks = sum(b.usage.cache_read_input_tokens < a.context_tokens for a, b in pairwise(calls[1:]))
    assert 1 <= breaks <= 3


@pytest.mark.parametrize("odd", ["\ud83d", "<|endoftext|>", " " * 1_000_000, "\x00\x1b[2J"])
def test_odd_text_is_counted_and_can_be_sent(odd):
    session = started(window=200_000)
    tool_round(session, f"before{odd}after")
    sent = json.dumps(session.request(), ensure_ascii=False).encode()
    assert b"after" in sent
    assert ctxlab.count_tokens(odd) > 0


def test_no_edit_outside_changes_the_log():
    session, message = started(), assistant("First.", call(id="a", paths=["x"]))
    session.append(message)
    message["content"][1]["input"]["paths"].append("y")
    session.append(user(result({"id": "a"}, "ok")))
    chat(session, 2)
    session.append(user("Last."))
    pristine, request = copy.deepcopy(session.request()), session.request()

    with pytest.raises(TypeError):
        request["messages"][1]["content"][1]["input"]["paths"].append("z")
    with pytest.raises(TypeError):
        request["messages"][0]["role"] = "assistant"
    assert pickle.loads(pickle.dumps(request)) == json.loads(json.dumps(request)) == pristine
    copy.deepcopy(request)["messages"][0]["content"][0]["text"] = "a copy is editable"
    request["messages"][-1]["content"][0]["text"] = "so are the last two"
    request["messages"][-2]["content"].clear()
    request["messages"].clear()
    assert session.request() == pristine
    assert pristine["messages"][1]["content"][1]["input"] == {"paths": ["x"]}


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("hello", "is a dict"),
        ({"role": "tool", "content": "x"}, "tool_result block"),
        ({"role": "user"}, "content is a string or a list"),
        ({"role": "user", "content": ["x"]}, 'with a "type"'),
        (user({"type": "text", "text": 5}), "needs 'text'"),
        (user({"type": "text", "text": "x", "extra": {1, 2}}), "holds a set"),
        (user(call()), "message of the assistant"),
        (user(result({"id": "nobody"}, "x")), "answers no call"),
        (user(result({"id": "a"}, {"rows": 3})), "json.dumps"),
        (assistant(call(id="same"), call(id="same")), "id of its own"),
    ],
)
def test_a_malformed_message_is_named_and_not_added(message, cause):
    session = started()
    before = session.trace
    with pytest.raises(ctxlab.InvalidMessage, match=cause):
        session.append(message)
    assert session.trace == before


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"policy": "floood"}, "choose from flood"),
        ({"model": "claude-opus"}, "is unknown"),
        ({"window": 0}, "above 0"),
        ({"window": "200k"}, "whole number"),
        ({"cache": "2h"}, "'5m', '1h' or None"),
        ({"summarizer": "claude"}, "is a function"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(ctxlab.CtxlabError, match=cause):
        ctxlab.Session(**settings)


def test_looking_at_a_request_leaves_no_filler_behind():
    session, use = started(), call()
    session.append(assistant(use))
    assert session.request()["messages"][-1]["content"][0]["is_error"]
    session.append(user("Wait."))
    session.append(user(result(use, "the real output")))
    assert [block.text for block in session.view.blocks[-2:]] == ["the real output", "Wait."]


def test_a_number_that_json_lacks_becomes_null():
    session = started()
    session.append(assistant(call(ratio=float("nan"), share=0.5)))
    sent = json.loads(json.dumps(session.request(), allow_nan=False))
    assert sent["messages"][1]["content"][0]["input"] == {"ratio": None, "share": 0.5}
