"""The other tests mean something only if the local server refuses what the API refuses."""

import anthropic
import pytest

from tests.support.api_server import thinking as fresh_thinking
from tests.support.conversations import assistant, call, result, text, thinking, user

USE = call(id="toolu_a")
SEARCH = {"type": "server_tool_use", "id": "srv_1", "name": "web_search", "input": {}}
SYSTEM = {"role": "system", "content": "Be brief."}
FALLBACK = {"type": "fallback", "from": {"model": "a"}, "to": {"model": "b"}}


def marked(**more):
    return {**text("a"), "cache_control": {"type": "ephemeral", **more}}


@pytest.mark.parametrize(
    ("messages", "why"),
    [
        ([assistant("a"), user("b")], "first message"),
        ([user("a"), assistant("b")], "prefill"),
        ([user(" ")], "non-whitespace"),
        ([user()], "non-empty"),
        ([user("a"), assistant(USE), user("b")], "ids differ"),
        ([user(result(USE, "x"))], "ids differ"),
        ([user("a"), assistant(USE), user("b", result(USE, "x"))], "must be first"),
        ([user("a"), *[assistant(USE), user(result(USE, "x"))] * 2], "unique"),
        ([user("a"), assistant(SEARCH), user("b")], "without a corresponding"),
        ([user("a"), assistant("b", thinking()), user("c")], "final block"),
        ([user("a"), assistant(thinking(), "b"), user("c")], "signature"),
        ([user("a"), assistant(SEARCH, USE), user(result(USE, "x"), "b")], "corresponding"),
        ([user("a"), SYSTEM, user("b")], "system message"),
        ([user("a"), assistant("b"), SYSTEM], "system message"),
        ([user("a"), assistant(USE, FALLBACK, "b"), user(result(USE, "x"))], "fallback"),
        ([user("a"), assistant(USE), user({**result(USE, "x"), "status": "running"})], "wait tool"),
        ([user("a"), assistant(USE), *[user(result(USE, "x")), assistant("b")] * 2], "ids differ"),
        ([user(*[marked()] * 5)], "At most 4"),
        ([user(marked(), marked(ttl="1h"))], "must not come after"),
    ],
)
def test_it_refuses(api, client, messages, why):
    with pytest.raises(anthropic.BadRequestError, match=why):
        client.messages.create(model="claude-opus-5-5", max_tokens=10, messages=messages)
    api.invalid.clear()


def test_a_signature_holds_only_after_its_own_history(api, client):
    api.script([fresh_thinking(), "b"])
    reply = client.messages.create(
        model="claude-opus-5-5", max_tokens=10, messages=[user("a")]
    ).to_param()
    client.messages.create(
        model="claude-opus-5-5", max_tokens=10, messages=[user("a"), reply, user("c")]
    )
    with pytest.raises(anthropic.BadRequestError, match="signature"):
        client.messages.create(
            model="claude-opus-5-5", max_tokens=10, messages=[user("A"), reply, user("c")]
        )
    api.invalid.clear()


def test_an_older_model_takes_a_prefill_and_wants_its_open_rounds_thinking(api, client):
    ask = {"model": "claude-haiku-4-5", "max_tokens": 10}
    client.messages.create(**ask, messages=[user("a"), assistant("{")])
    api.script([fresh_thinking(), USE])
    reply = client.messages.create(**ask, messages=[user("a")]).to_param()
    client.messages.create(**ask, messages=[user("edited"), reply, user(result(USE, "x"))])
    with pytest.raises(anthropic.BadRequestError, match="lost its thinking"):
        client.messages.create(**ask, messages=[user("a"), assistant(USE), user(result(USE, "x"))])
    api.invalid.clear()
