"""Random replies, faults and commands in any order: the strict server never finds a flaw."""

import random
from contextlib import suppress

import anthropic
import pytest

import ctxlab
from tests.support.api_server import Broken, Reply, Status, thinking, tool_use
from tests.support.builder import RULE, TOOLS
from tests.support.conversations import image, prose, result, user


def model_of(api, pick):
    usual, numbers = api.answer, iter(range(10**6))

    def answer(body):
        last = body["messages"][-1]
        if "Call no tool" in str(last):
            return usual(body)
        words = prose(pick.choice([5, 200]), pick.random())
        use = {"type": "server_tool_use", "id": f"srv_{next(numbers)}", "name": "s", "input": {}}

        def found(call):
            return {"type": "web_search_tool_result", "tool_use_id": call["id"], "content": []}

        if last["role"] == "assistant":
            return [found(last["content"][-1]), thinking(), words]
        return pick.choice(
            [
                *[[thinking(), words, tool_use("query"), tool_use("query")]] * 5,
                [thinking(), words],
                [use, found(use), thinking(), words],
                Reply([thinking(), use], "pause_turn"),
                Reply([words, thinking(), use], "max_tokens"),
                Reply([thinking(), tool_use("query")], "max_tokens"),
                Reply([thinking()], "max_tokens"),
                Reply([], "refusal"),
                Status(529),
                Broken("cut"),
            ]
        )

    return answer


def act(session, client, pick):
    """One move of the user's or the loop's. Returns the session that goes on."""
    move = pick.random()
    if move < 0.15:
        session.append(user(prose(40, move), *[image(200, 200)] * (move < 0.02)))
    elif move < 0.18:
        session.compact()
    elif move < 0.22:
        how = pick.choice(["restore", "summarize-from", "summarize-up-to"])
        session.rewind(-1, how)
    elif move < 0.24:
        return session.fork()
    elif move < 0.27:
        session.inject("It is Tuesday.")
    else:
        session.send(client, stream=move < 0.5)
        for call in session.open_calls[: pick.choice([2, 2, 2, 1, 0])]:
            session.append(user(result(call, prose(pick.choice([20, 500, 3_000]), move))))
    return session


@pytest.mark.parametrize("seed", [0, 1, 14, 52])
def test_no_request_is_malformed(api, client, seed):
    pick = random.Random(seed)
    api.limit, api.answer = 12_000, model_of(api, pick)
    session = ctxlab.Session(
        tools=TOOLS,
        policy=pick.choice(["flood", "flood", "claude-code", "sliding"]),
        window=pick.choice([12_000, None]),
        summarizer=pick.choice([None, ctxlab.ModelSummarizer(client)]),
        note_taker=pick.choice([None, ctxlab.ModelSummarizer(client, notes=True)]),
        thinking={"type": "adaptive"},
    )
    session.append(user(RULE))
    for _ in range(70):
        with suppress(ctxlab.CtxlabError, anthropic.OverloadedError, anthropic.APIConnectionError):
            session = act(session, client, pick)
    assert len(session.trace.calls) > 25
