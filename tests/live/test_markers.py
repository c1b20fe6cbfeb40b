"""Cache markers, and the other fields of a request."""

import json
import random

import pytest

import ctxlab
from ctxlab.core.events import Edited
from tests.support.api_server import tool_use
from tests.support.api_strict import all_markers, check, unmarked
from tests.support.builder import TOOLS, keep_querying, rows, work
from tests.support.conversations import assistant, call, prose, result, text, user

FIVE, HOUR = {"type": "ephemeral"}, {"type": "ephemeral", "ttl": "1h"}
LONG = prose(1_200)


def marked(words, marker=FIVE):
    return {**text(words), "cache_control": marker}


def marked_texts(request):
    blocks = (block for message in request["messages"] for block in message["content"])
    return [block["text"] for block in blocks if "cache_control" in block]


def test_each_call_reads_the_one_before_unless_a_stage_edited_it(api, client):
    keep_querying(api, think=True)
    session = ctxlab.Session(system=LONG, tools=TOOLS, window=20_000, thinking={"type": "adaptive"})
    session.append(user("Start."))
    work(session, client, 50)
    trace, head = session.trace, api.count({**api.requests[0], "messages": []})
    edited = 0
    for before, after in zip(trace.calls, trace.calls[1:], strict=False):
        read = after.usage.cache_read_input_tokens
        if any(isinstance(event, Edited) for event in trace.events[before.step : after.step]):
            edited += 1
            assert read >= head
        else:
            assert read == before.context_tokens
    assert 2 <= edited <= 12
    assert {len(all_markers(body)) for body in api.requests} <= {2, 3}
    assert not any("cache_control" in block.data for block in trace.blocks.values())


@pytest.mark.parametrize("calls", [9, 10, 40])
def test_a_wide_round_still_reads_the_cache(api, client, calls):
    session = ctxlab.Session(tools=TOOLS)
    session.append(user(LONG))
    api.script([tool_use("query") for _ in range(calls)])
    work(session, client, 1, words=20)
    session.send(client)
    first, second = session.trace.calls
    assert second.usage.cache_read_input_tokens == first.context_tokens
    assert len(all_markers(api.requests[1])) == (1 if calls == 9 else 2)


def test_system_goes_back_as_it_was_given(tmp_path):
    for system in ("Be brief.", [text("Be brief.")]):
        session = ctxlab.Session(system=system)
        session.append(user("Hi"))
        session.save(tmp_path / "s.ctxlab", overwrite=True)
        for same in (session, session.fork(), ctxlab.Session.open(tmp_path / "s.ctxlab")):
            assert same.request()["system"] == system


@pytest.mark.parametrize(
    ("cache", "system", "lifetimes"),
    [
        ("5m", [marked(LONG)], ["5m", "5m"]),
        ("1h", [marked(LONG, HOUR)], ["1h", "1h"]),
        (None, LONG, []),
    ],
)
def test_a_long_head_is_marked(cache, system, lifetimes):
    session = ctxlab.Session(system=LONG, cache=cache)
    session.append(user("Hi"))
    assert session.request()["system"] == system
    assert all_markers(session.request()) == lifetimes


def test_a_deferred_tool_is_not_marked():
    tools = [{**TOOLS[0], "description": LONG}, {**TOOLS[0], "name": "b", "defer_loading": True}]
    session = ctxlab.Session(tools=tools)
    session.append(user("Hi"))
    assert session.request()["tools"] == [{**tools[0], "cache_control": FIVE}, tools[1]]


@pytest.mark.parametrize(
    ("cache", "system", "prompt", "lifetimes"),
    [
        ("5m", [marked(LONG, HOUR)], "Hi", ["1h", "5m"]),
        ("1h", [marked(LONG)], "Hi", ["5m", "5m"]),  # an hour cannot follow five minutes
        ("5m", LONG, marked("Hi", HOUR), ["1h", "1h"]),
        (None, LONG, marked("Hi", HOUR), ["1h"]),
    ],
)
def test_the_callers_lifetimes_stay(cache, system, prompt, lifetimes):
    session = ctxlab.Session(system=system, cache=cache)
    session.append(user(prompt))
    assert all_markers(session.request()) == lifetimes


def test_of_too_many_markers_the_heads_and_the_latest_stay():
    session = ctxlab.Session(system=[marked("Be brief.", HOUR)])
    for turn in range(10):
        session.append(user(marked(f"Prompt {turn}")))
        request = session.request()
        assert marked_texts(request) == [f"Prompt {n}" for n in range(turn + 1)][-3:]
        assert request["system"] == [marked("Be brief.", HOUR)]
        session.append(assistant("Yes."))
    assert json.dumps(session.view.messages()).count("cache_control") == 10


def test_automatic_caching_takes_the_place_of_the_last_marker():
    session = ctxlab.Session(system=LONG, cache_control=HOUR)
    session.append(user("Hi"))
    request = session.request()
    assert (request["cache_control"], marked_texts(request)) == (HOUR, [])
    assert request["system"] == [marked(LONG, HOUR)]


@pytest.mark.parametrize("seed", range(12))
def test_any_markers_of_the_callers_give_a_valid_request(seed):
    pick = random.Random(seed)

    def maybe(block):
        marker = pick.choice([FIVE, HOUR, None, None, None])
        return {**block, "cache_control": marker} if marker else block

    options = pick.choice([{}, {}, {"cache_control": FIVE}, {"cache_control": HOUR}])
    session = ctxlab.Session(
        system=[maybe(text(LONG)), maybe(text("More."))],
        tools=[maybe(TOOLS[0])],
        window=9_000,
        cache=pick.choice(["5m", "1h", None]),
        **options,
    )
    session.append(user(maybe(text("Start."))))
    for _ in range(30):
        request = session.request()
        check(request)
        assert request == session.request() == session.fork().request()
        assert unmarked(request["messages"]) == unmarked(session.view.messages())
        uses = [call("query") for _ in range(pick.choice([1, 1, 11]))]
        session.record(assistant(*uses))
        parts = ([maybe(text(rows(25))), maybe(text("End."))] for _ in uses)
        session.append(user(*(maybe(result(use, next(parts))) for use in uses)))


def test_a_marked_older_message_cannot_be_edited_either():
    session = ctxlab.Session()
    for turn in range(4):
        session.append(user(marked(f"Prompt {turn}")))
        session.append(assistant("Yes."))
    for message in session.request()["messages"][:-2]:
        with pytest.raises(TypeError):
            message["content"][0]["text"] = "Changed."


@pytest.mark.parametrize(
    ("room", "thinking"),
    [
        (19_000, {"type": "enabled", "budget_tokens": 10_000}),
        (10_000, {"type": "enabled", "budget_tokens": 5_000}),
        (9_000, {"type": "enabled", "budget_tokens": 5_000}),
        (1_100, {"type": "enabled", "budget_tokens": 1_024}),
        (1_024, {"type": "disabled"}),
    ],
)
def test_the_thinking_budget_fits_the_fitted_max_tokens(room, thinking):
    session = ctxlab.Session(policy="none", thinking={"type": "enabled", "budget_tokens": 10_000})
    session.append(user("Hi"))
    session.configure(window=session.tokens + room)
    request = session.request()
    assert (request["max_tokens"], request["thinking"]) == (room, thinking)
