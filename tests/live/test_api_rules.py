"""The API's less obvious rules hold for every request, whatever added the blocks."""

import json

import pytest

import ctxlab
from ctxlab.agent import Workspace
from ctxlab.core.events import Added, Edited
from tests.support.api_server import Reply, thinking, tool_use
from tests.support.builder import TOOLS, keep_querying, model_function, rows
from tests.support.conversations import assistant, events, image, prose, result, user

FETCH = {"type": "server_tool_use", "id": "srv_1", "name": "web_fetch", "input": {}}
FETCHED = {"type": "web_fetch_tool_result", "tool_use_id": "srv_1", "content": {}}
SYSTEM = {"role": "system", "content": "Be brief."}


@pytest.fixture
def model(api):
    return model_function(api)


def started(name="claude-opus-5-5", **settings):
    session = ctxlab.Session(name, tools=settings.pop("tools", TOOLS), **settings)
    session.append(user("Go."))
    return session


def shape(api):
    return [
        (message["role"], [block["type"] for block in message["content"]])
        for message in api.requests[-1]["messages"]
    ]


def test_all_but_results_waits_for_an_unfinished_server_tool(api, model):
    session = started(project=ctxlab.Project(Workspace({"sub/CLAUDE.md": "No floats."})))
    api.script([thinking(), FETCH, tool_use("query", file_path="sub/b.py")], [FETCHED, "Done."])
    session.ask(model)
    session.append(user("And the refunds."))
    session.append(user(result(session.open_calls[0], "y = 2")))
    session.append(SYSTEM)
    session.ask(model)
    assert shape(api)[-2:] == [
        ("assistant", ["thinking", "server_tool_use", "tool_use"]),
        ("user", ["tool_result"]),
    ]
    session.ask(model)
    assert shape(api)[-2:] == [("user", ["text", "text"]), ("system", ["text"])]
    assert "And the refunds." in str(api.requests[-1]) and "No floats." in str(api.requests[-1])


def test_what_a_stage_adds_is_put_where_the_api_takes_it(api, model):
    def remind(turn):
        return turn.edit(
            "reminded", [*turn.blocks, turn.make.injected("Hurry.", "reminder")], "Due."
        )

    def by_hand(turn):
        return [Added(blocks=(turn.make.injected("Hurry.", "reminder"),))]

    for stage in (remind, by_hand):
        session = started("claude-opus-5", policy=ctxlab.Policy("mine", [stage]))
        session.append(SYSTEM)
        api.script([FETCH, tool_use("query")], [FETCHED, "Done."])
        session.ask(model)
        session.append(user(result(session.open_calls[0], "ok")))
        session.ask(model)
        assert shape(api)[-1] == ("user", ["tool_result"])
        assert str(api.requests[-1]).count("Hurry.") == 2


@pytest.mark.parametrize(
    "messages",
    [[SYSTEM], [SYSTEM, user("a")], [user("a"), assistant("b"), SYSTEM], [SYSTEM, assistant("b")]],
)
def test_a_system_message_is_sent_between_a_users_turn_and_a_reply(api, model, messages):
    session = ctxlab.Session("claude-opus-5")
    for message in messages:
        session.append(message)
    for _ in range(2):
        session.ask(model)
        assert ("system", ["text"]) in shape(api)


def test_a_model_that_takes_no_system_message_gets_a_reminder(api, model):
    api.takes_system_messages = False
    session = started("claude-opus-4-6")
    session.append(SYSTEM)
    session.ask(model)
    assert shape(api) == [("user", ["text", "text"])]


def test_a_fallback_voids_the_calls_and_thinking_before_it(api, model):
    session, fallback = (
        started(),
        {"type": "fallback", "from": {"model": "a"}, "to": {"model": "b"}},
    )
    api.script(
        [thinking(), "So", tool_use("query", n=1), fallback, thinking(), tool_use("query", n=2)]
    )
    session.ask(model)
    assert [call["input"] for call in session.open_calls] == [{"n": 2}]
    session.append(user(result(session.open_calls[0], "ok")))
    session.ask(model)
    assert shape(api)[1] == ("assistant", ["text", "fallback", "thinking", "tool_use"])


@pytest.mark.parametrize("policy", ["flood", "claude-code", "sliding"])
def test_a_running_call_outlives_compactions_and_takes_later_results(api, model, policy):
    wait = {"type": "wait_20261101", "name": "wait"}
    session = started(tools=[*TOOLS, wait], policy=policy, window=8_000)
    api.script(build := tool_use("query"))
    session.ask(model)
    session.append(user({**result(build, "Started."), "status": "running"}))
    for turn in range(25):
        session.ask(model)
        session.append(user(prose(400, turn)))
    assert {"compacted", "dropped"} & {edit.action for edit in events(session, Edited)}
    session.append(user({**result(build, "Built."), "status": "completed"}))
    session.ask(model)
    assert api.requests[-1]["messages"][-1]["content"][0]["content"] == "Built."
    with pytest.raises(ctxlab.InvalidMessage, match="answers no call"):
        session.append(user(result(build, "Again.")))


def test_an_older_models_open_round_keeps_its_thinking_through_every_edit(api, model):
    session = started("claude-opus-4-6", window=12_000)
    keep_querying(api, think=True)
    for turn in range(40):
        session.ask(model)
        assert not turn or shape(api)[-2][1][0] == "thinking"
        session.append(user(result(session.open_calls[0], rows())))
    assert {"thinned", "compacted"} <= {edit.action for edit in events(session, Edited)}


def test_a_newer_models_open_round_is_edited_only_when_there_is_no_room_to_wait(api, model):
    session = started(window=12_000)
    keep_querying(api, think=True)
    for _ in range(40):
        session.ask(model)
        session.append(user(result(session.open_calls[0], rows())))
    assert all(edit.tokens_before >= session.limits.compact_at for edit in events(session, Edited))
    assert min(c.tokens_before for c in session.trace.compactions) >= session.limits.block_at


def test_the_oldest_images_leave_when_the_api_refuses_so_many_large_ones(api, model):
    session = started()
    for turn in range(25):
        api.script(use := tool_use("query"))
        session.ask(model)
        session.append(
            user(result(use, [image(2_400, 1_000), {"type": "text", "text": f"Shot {turn}"}]))
        )
    sent = json.dumps(api.requests[-1])
    assert len(api.requests) == 26 and sent.count('"image"') <= 20
    assert "Shot 0" in sent and "An image was left out" in sent


def test_an_empty_refusal_leaves_the_session_usable(api, model):
    session = started()
    session.append(SYSTEM)
    api.script(Reply([], "refusal"))
    session.ask(model)
    session.append(user("Something else."))
    session.ask(model)
    assert shape(api) == [("user", ["text", "text"]), ("system", ["text"])]
