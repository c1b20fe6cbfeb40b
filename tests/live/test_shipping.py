"""What an agent builder needs: the loop's own model as summariser, recall, and side calls."""

import asyncio
import json

import pytest

import ctxlab
from ctxlab.core.events import Called, Failed
from tests.support.api_server import Hang, Status, tool_use
from tests.support.api_strict import unmarked
from tests.support.builder import RULE, TOOLS, keep_querying, model_function, rows
from tests.support.conversations import (
    assistant,
    chat,
    events,
    image,
    prose,
    result,
    tool_round,
    user,
)

CALL = {"model": "claude-opus-5", "max_tokens": 1_000}
MCP = {
    "betas": ["mcp-client-2025-11-20"],
    "mcp_servers": [{"type": "url", "url": "http://127.0.0.1/unused", "name": "m"}],
    "inference_geo": "us",
}
MCP_TOOLS = [*TOOLS, {"type": "mcp_toolset", "mcp_server_name": "m"}]


async def settled(value):
    return await value if asyncio.iscoroutine(value) else value


@pytest.mark.parametrize("asynchronous", [False, True])
@pytest.mark.parametrize("how", ["send", "stream", "wrap"])
def test_the_loops_own_model_writes_the_summary_with_the_loops_options(
    api, http, how, asynchronous
):
    session = ctxlab.Session(**CALL, tools=MCP_TOOLS, window=6_000, summarizer="model")
    keep_querying(api)

    async def loop():
        client = api.client(True) if asynchronous else api.client(http_client=http)
        create, messages = session.wrap(client).beta.messages.create, [user(RULE)]
        for _ in range(14):
            if how == "wrap":
                reply = await settled(create(**CALL, **MCP, tools=MCP_TOOLS, messages=messages))
                messages.append(reply.to_param())
            else:
                session.append(messages[-1])
                await settled(session.send(client, stream=how == "stream", **MCP))
            messages.append(user(result(session.open_calls[0], rows(250) + prose(150))))
            messages[-1]["content"].append({"type": "text", "text": prose(150)})
        await asyncio.to_thread(session.compact)

    asyncio.run(loop())
    summary = session.trace.compactions[0].summary
    assert summary.startswith("The user and the agent have been working")
    assert "billing_ledger" in summary, "the keyless summariser adds what the model dropped"
    assert not events(session, Failed)
    assert all(request["inference_geo"] == "us" for request in api.requests)
    assert len(events(session, Called)) == len(api.requests)


def test_if_the_loops_model_cannot_summarise_the_keyless_one_does(api, caplog):
    session = ctxlab.Session(summarizer="model")
    session.append(user(RULE))
    session.ask(model_function(api))
    chat(session, 5)
    api.script(Status(529, "Overloaded"))
    assert "billing_ledger" in session.compact().summary
    assert "Overloaded" in caplog.text


def test_a_cancelled_async_turn_records_nothing(api):
    session = ctxlab.Session()
    session.append(user("Hi"))
    api.script(Hang(), "Hello.")

    async def main():
        client = api.client(True)
        turn = asyncio.ensure_future(session.send(client))
        while not api.requests:
            await asyncio.sleep(0.01)
        turn.cancel()
        with pytest.raises(asyncio.CancelledError):
            await turn
        assert session.trace.calls == []
        return await session.send(client)

    assert asyncio.run(main()).content[0].text == "Hello."


@pytest.mark.parametrize("offered", [False, True])
@pytest.mark.parametrize("policy", ["flood", "claude-code", "clear-results", "sliding"])
def test_markers_name_recall_only_when_the_request_offers_it(policy, offered):
    session = ctxlab.Session(tools=[ctxlab.Recall.schema] * offered, policy=policy, window=12_000)
    session.append(user("Go."))
    sent = [tool_round(session, prose(4_000 if n % 9 else 900, n))["messages"] for n in range(14)]
    assert ("Recall" in json.dumps(sent)) == offered


def test_recall_finds_reads_and_lists():
    session = ctxlab.Session(tools=[ctxlab.Recall.schema], policy="sliding", window=8_000)
    session.append(user("Refund the orders."))
    orders = json.dumps(
        [{"order": n, "note": "cracked teapot" if n == 700 else "ok"} for n in range(900)]
    )
    tool_round(session, [{"type": "text", "text": orders}, image(56, 56)], name="orders")
    for number in range(40):
        tool_round(session, prose(300, number), name="refund", order=f"A-{number}")
    recall = ctxlab.Recall(session)

    def answer(**arguments):
        return recall.answer(tool_use("Recall", **arguments))

    hit = session.recall("cracked teapots")[0]
    assert '"order": 700, "note": "cracked teapot"' in answer(query="cracked teapots")["content"]
    text, picture = answer(block=hit.block_id)["content"]
    pages = int(text["text"].rpartition(" of ")[2].rstrip(".]"))
    assert picture == image(56, 56) and "899" in answer(block=hit.block_id, page=pages)["content"]
    pages = [answer(calls_of="refund", page=page) for page in range(1, 9)]
    lines = [line for page in pages for line in page["content"].splitlines()]
    assert lines[0] == "Calls of refund: 40."
    assert sum('{"order": "A-' in line and "-> block" in line for line in lines) == 40
    assert "These have: orders, refund." in answer(calls_of="refunds")["content"]
    assert "no page 9" in recall.read(query="x", page=9)
    for wrong in ({}, {"block": 10**6}, {"block": "1"}, {"qury": "x"}, {"query": "x", "page": 9}):
        assert answer(**wrong)["is_error"]


@pytest.mark.parametrize("asynchronous", [False, True])
def test_the_tool_runner_answers_recall(api, http, asynchronous):
    session = ctxlab.Session()
    recall = ctxlab.Recall(session)
    api.script(tool_use("Recall", calls_of="query"), "Done.")

    async def main():
        client = session.wrap(api.client(True) if asynchronous else api.client(http_client=http))
        tool = recall.async_tool() if asynchronous else recall.tool()
        runner = client.beta.messages.tool_runner(
            **CALL, tools=[tool], messages=[user("Go.")], thread=False
        )
        await settled(runner.until_done())

    asyncio.run(main())
    assert unmarked(api.requests[-1]["tools"]) == [ctxlab.Recall.schema]
    assert "No tool named query has been called. These have: Recall." in str(
        api.requests[-1]["messages"][-1]
    )


@pytest.mark.parametrize(
    "side",
    [
        lambda messages: [[user("Give this chat a title.")]],
        lambda messages: [messages[:1]],
        lambda messages: [[*messages, user("Give this chat a title.")]],
        lambda messages: [
            [user("Look it up.")],
            [user("Look it up."), assistant("No."), user("Do.")],
        ],
    ],
)
def test_a_side_call_costs_no_summary_and_no_pin(api, client, side):
    session, messages = ctxlab.Session(window=8_000), []
    create = session.wrap(client).messages.create
    for turn in range(14):
        messages.append(user(prose(400, turn)))
        messages.append(create(**CALL, system="Help.", messages=messages).to_param())
        if turn == 1:
            session.append(user(RULE), pin=True)
    before, compactions = session.view.messages(), len(session.trace.compactions)
    for each in side(messages):
        create(model="claude-haiku-4-5", max_tokens=50, system="Be short.", messages=each)
    create(**CALL, system="Help.", messages=[*messages, user("Go on.")])
    assert unmarked(api.requests[-1]["messages"][:-1]) == before
    assert RULE in str(before) and len(session.trace.compactions) == compactions > 0


@pytest.mark.parametrize(
    "request_",
    [
        {
            "model": "claude-haiku-4-5",
            "max_tokens": 50,
            "messages": [user("JSON?"), assistant("{")],
        },
        {"model": "claude-opus-5", "max_tokens": 0, "messages": [user("Warm up.")]},
        {
            **CALL,
            "messages": [
                user("Go."),
                assistant({"type": "server_tool_use", "id": "s", "name": "s", "input": {}}),
            ],
        },
    ],
)
@pytest.mark.parametrize("under_way", [False, True])
def test_wrap_changes_no_valid_request(api, client, request_, under_way):
    create, earlier = ctxlab.Session().wrap(client).messages.create, []
    if under_way:
        earlier = [
            user("Hello."),
            assistant(create(**CALL, messages=[user("Hello.")]).content[0].text),
        ]
    request_ = {**request_, "messages": [*earlier, *request_["messages"]]}
    create(**request_)
    assert unmarked(api.requests[-1]) == request_
    create(**CALL, messages=[*earlier, user("Next.")])
    assert unmarked(api.requests[-1]["messages"]) == [*earlier, user("Next.")]
