"""`session.wrap(client)`: a loop that keeps its own list, and the SDK's tool runner."""

import asyncio
import json

import anthropic
import pytest

import ctxlab
from ctxlab.core.events import Edited
from tests.support.api_server import Broken, Reply, Status, thinking, tool_use
from tests.support.api_strict import unmarked
from tests.support.builder import RULE, TOOLS, keep_querying, rows
from tests.support.conversations import assistant, events, result, user

CALL = {"model": "claude-haiku-4-5", "max_tokens": 1_000}
THINK = {**CALL, "system": "You run queries.", "thinking": {"type": "adaptive"}}
BOUND = {**THINK, "model": "claude-opus-5-5"}  # an edit voids its thinking


def query(sql: str) -> str:
    """Run a query."""
    return rows()


def assert_managed(api, session, calls):
    """The limit of 6,000 was met once, and the trace has what the API was sent."""
    assert (api.overflows, len(session.trace.calls)) == (1, calls)
    assert session.trace.compactions
    assert not [event for event in events(session, Edited) if event.action == "rewound"]
    last = session.trace.calls[-1]
    assert unmarked(last.messages) == unmarked(api.requests[-1]["messages"])
    assert last.context_tokens == api.count(api.requests[-1])
    assert RULE in json.dumps(api.requests[-1])


@pytest.fixture
def busy(api):
    api.limit = 6_000
    keep_querying(api, think=True)
    return api


@pytest.mark.parametrize("how", ["create", "model_dump", "stream", "gzip"])
def test_an_unchanged_loop_is_managed(busy, client, how):
    busy.gzip = how == "gzip"
    session, messages = ctxlab.Session(), [{"role": "user", "content": RULE}]
    client = session.wrap(client)
    for _ in range(25):
        if how in ("stream", "gzip"):
            with client.messages.stream(**THINK, tools=TOOLS, messages=messages) as stream:
                reply = stream.get_final_message()
        else:
            reply = client.messages.create(**THINK, tools=TOOLS, messages=messages)
        content = reply.model_dump()["content"] if how == "model_dump" else reply.content
        messages += [assistant(*content), user(result({"id": reply.content[-1].id}, rows()))]
    assert_managed(busy, session, 25)
    assert (session.model, busy.requests[-1]["system"]) == (CALL["model"], "You run queries.")


@pytest.mark.parametrize("stream", [False, True])
def test_the_tool_runner(busy, client, stream):
    session = ctxlab.Session()
    session.wrap(client).beta.messages.tool_runner(
        **THINK,
        tools=[anthropic.beta_tool(query)],
        messages=[user(RULE)],
        thread=False,
        stream=stream,
        max_iterations=25,
    ).until_done()
    assert_managed(busy, session, 25)


@pytest.mark.parametrize("stream", [False, True])
def test_the_async_tool_runner(busy, stream):
    session = ctxlab.Session()

    @anthropic.beta_async_tool
    async def query(sql: str) -> str:
        """Run a query."""
        return rows()

    async def run():
        async with busy.client(asynchronous=True) as client:
            await (
                session.wrap(client)
                .beta.messages.tool_runner(
                    **THINK,
                    tools=[query],
                    messages=[user(RULE)],
                    thread=False,
                    stream=stream,
                    max_iterations=25,
                )
                .until_done()
            )

    asyncio.run(run())
    assert_managed(busy, session, 25)


def test_the_runners_default_thread_is_refused_before_anything_is_sent(api, client):
    messages = ctxlab.Session().wrap(client).beta.messages
    runner = messages.tool_runner(**CALL, tools=[anthropic.beta_tool(query)], messages=[user("Hi")])
    with pytest.raises(ctxlab.CtxlabError, match="thread=False"):
        runner.until_done()
    assert api.requests == []


def test_the_runner_goes_on_after_a_pause(api, client):
    use = {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {}}
    found = {"type": "web_search_tool_result", "tool_use_id": "srv_1", "content": []}
    api.script(Reply([thinking(), use], "pause_turn"), [found, tool_use("query", sql="s")], "Done.")
    session = ctxlab.Session()
    session.wrap(client).beta.messages.tool_runner(
        **THINK, tools=[anthropic.beta_tool(query)], messages=[user("Hi")], thread=False
    ).until_done()
    assert [len(message["content"]) for message in session.view.messages()] == [1, 4, 1, 1]
    assert not events(session, Edited)


@pytest.mark.parametrize("fault", [Status(529), Broken("cut"), Broken("ended"), Broken("error")])
def test_a_call_that_is_made_again_appends_nothing_twice(api, client, fault):
    session = ctxlab.Session()
    client = session.wrap(client)
    api.script(fault, "Whole.")
    for _ in range(2):
        try:
            with client.messages.stream(**CALL, messages=[user("Hi")]) as stream:
                if stream.get_final_message().stop_reason:
                    break
        except anthropic.APIError:
            assert session.trace.calls == []
    assert session.view.messages() == [user("Hi"), assistant("Whole.")]
    assert len(session.trace.calls) == 1


def test_an_edit_in_the_callers_list_is_followed(api, client):
    session, messages = ctxlab.Session(), [user("One."), assistant("Yes."), user("Two.")]
    client = session.wrap(client)
    reply = client.messages.create(**BOUND, messages=messages)
    messages[2]["content"][0]["text"] = "Three."
    client.messages.create(**BOUND, messages=[*messages, reply.to_param(), user("Four.")])
    sent = unmarked(api.requests[-1]["messages"])
    assert sent == [*messages, assistant(reply.content[-1].text), user("Four.")]


def test_moving_a_marker_is_no_edit(api, client):
    session, messages = ctxlab.Session(), []
    client = session.wrap(client)
    for turn in range(8):
        prompt = {"type": "text", "text": f"Prompt {turn}", "cache_control": {"type": "ephemeral"}}
        messages.append(user(prompt))
        reply = client.messages.create(**CALL, messages=messages)
        del prompt["cache_control"]
        messages.append({"role": "assistant", "content": reply.content[0].text})
    assert not events(session, Edited)
    assert len(session.view.messages()) == 16


def test_new_tools_void_old_thinking(api, client):
    client = ctxlab.Session().wrap(client)
    reply = client.messages.create(**BOUND, messages=[user("One.")])
    messages = [user("One."), reply.to_param(), user("Two.")]
    client.messages.create(**BOUND, tools=TOOLS, messages=messages)
    assert api.requests[-1]["tools"] == TOOLS
    assert "signature" not in json.dumps(api.requests[-1])


def test_other_calls_and_a_summarisers_pass_through(api, client):
    api.limit = 6_000
    keep_querying(api)
    session, messages = ctxlab.Session(window=6_000), [user(RULE)]
    client = session.wrap(client)
    session.summarizer = ctxlab.ModelSummarizer(client)
    assert client.messages.count_tokens(model="m", messages=[user("Hi")]).input_tokens
    for _ in range(25):
        reply = client.messages.create(**CALL, tools=TOOLS, messages=messages)
        messages += [reply.to_param(), user(result({"id": reply.content[-1].id}, rows()))]
    session.compact()
    assert len(session.trace.calls) == 25
    assert len(session.trace.compactions) >= 2
    assert all(c.summary.startswith("The user and the agent") for c in session.trace.compactions)


def test_send_with_a_wrapped_client_appends_nothing_twice(client):
    session = ctxlab.Session()
    session.append(user("Hi"))
    session.send(session.wrap(client))
    assert (len(session.view.blocks), len(session.trace.calls)) == (2, 1)


def test_a_tool_that_the_runner_adds_outlives_compactions(busy, client):
    @anthropic.beta_tool
    def explain(sql: str) -> str:
        """Explain a query."""
        return "A scan."

    session = ctxlab.Session(window=6_000)
    runner = session.wrap(client).beta.messages.tool_runner(
        **THINK,
        tools=[anthropic.beta_tool(query)],
        messages=[user(RULE)],
        thread=False,
        max_iterations=25,
    )
    for turn, _ in enumerate(runner):
        if turn == 1:
            runner.add_tools(explain)
    assert len(session.trace.compactions) >= 2
    assert "Explain a query." in json.dumps(busy.requests[-1]["messages"])


def talk(client, messages, *prompts):
    for prompt in prompts:
        messages.append({"role": "user", "content": prompt})
        messages.append(client.messages.create(**CALL, messages=messages).to_param())


def prompts_sent(api):
    said = [m["content"] for m in api.requests[-1]["messages"] if m["role"] == "user"]
    return [block["text"] for content in said for block in content]


@pytest.mark.parametrize("kept", ["its own list", "the session's messages", "the last rounds"])
def test_a_wrapped_loop_goes_on_after_a_restart(busy, client, tmp_path, kept):
    def work(session, messages):
        managed = session.wrap(client)
        for _ in range(15):
            reply = managed.messages.create(**THINK, tools=TOOLS, messages=messages)
            answer = user(result({"id": reply.content[-1].id}, rows()))
            messages += [assistant(*reply.model_dump()["content"]), answer]

    session, messages = ctxlab.Session(window=6_000), [{"role": "user", "content": RULE}]
    work(session, messages)
    for restart in range(2):
        assert session.trace.compactions
        session.save(path := tmp_path / f"{restart}.jsonl")
        session = ctxlab.Session.open(path)
        if kept == "the session's messages" and not restart:
            messages = [*session.view.messages(), messages[-1]]
        elif kept == "the last rounds":
            messages = messages[-6:]
        work(session, messages)
    calls = [block for block in session.trace.blocks.values() if block.kind == "call"]
    assert len(calls) == len(session.trace.calls) == 45
    assert not [event for event in events(session, Edited) if event.action == "rewound"]
    assert RULE in json.dumps(busy.requests[-1])


RESUMED = {  # how many of its six messages the caller kept, what it says next, and what is sent
    "all": (slice(None), "go on", ["one", "go on", "go on", "go on"]),
    "none": (slice(0), "go on", ["one", "go on", "go on", "go on"]),
    "none, and repeats its first": (slice(0), "one", ["one", "go on", "go on", "one"]),
    "the end": (slice(-2, None), "two", ["one", "go on", "go on", "two"]),
    "the start": (slice(2), "two", ["one", "two"]),
}


@pytest.mark.parametrize(("kept", "prompt", "sent"), RESUMED.values(), ids=RESUMED)
def test_a_resumed_history_is_sent_once(api, client, kept, prompt, sent):
    session, messages = ctxlab.Session(), []
    talk(session.wrap(client), messages, "one", "go on", "go on")
    talk(ctxlab.Session.from_trace(session.trace).wrap(client), messages[kept], prompt)
    assert prompts_sent(api) == sent


def test_a_call_for_a_title_may_come_first_after_a_restart(api, client):
    session, messages = ctxlab.Session(), []
    talk(session.wrap(client), messages, "one", "two")
    managed = ctxlab.Session.from_trace(session.trace).wrap(client)
    talk(managed, [], "Give this a title.")
    talk(managed, messages, "three")
    assert prompts_sent(api) == ["one", "two", "three"]


@pytest.mark.parametrize("is_listed", [True, False])
def test_a_rule_that_is_pinned_along_the_way_is_sent_once_and_outlasts_an_edit(
    api, client, is_listed
):
    session, messages = ctxlab.Session(), []
    managed = session.wrap(client)
    talk(managed, messages, "one", "two")
    session.append(rule := {"role": "user", "content": RULE}, pin=True)
    messages += [rule] * is_listed
    talk(managed, messages, "three")
    assert prompts_sent(api) == ["one", "two", RULE, "three"]
    messages[2] = {"role": "user", "content": "two, mended"}
    talk(managed, messages, "four")
    assert sorted(prompts_sent(api)) == sorted(["one", "two, mended", RULE, "three", "four"])
    assert [block.text for block in session.view.blocks if block.pinned] == [RULE]


def test_a_pin_outlasts_the_edit_of_a_tools_result(busy, client):
    session, messages = ctxlab.Session(), [{"role": "user", "content": "Query."}]
    managed = session.wrap(client)
    for turn in range(3):
        reply = managed.messages.create(**THINK, tools=TOOLS, messages=messages)
        messages += [assistant(*reply.content), user(result({"id": reply.content[-1].id}, "rows"))]
        if turn == 1:
            session.append(user(RULE), pin=True)
    messages[2]["content"][0]["content"] = "other rows"
    managed.messages.create(**THINK, tools=TOOLS, messages=messages)
    assert json.dumps(busy.requests[-1]).count(RULE) == 1
