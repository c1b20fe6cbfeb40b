"""The real SDK against the strict local server: whole loops, and every kind of fault."""

import asyncio
import json
import subprocess
import sys

import anthropic
import pytest

import ctxlab
from ctxlab.core.events import Edited, Refused
from tests.support.api_server import Broken, Hang, Status, thinking, tool_use
from tests.support.api_strict import unmarked
from tests.support.builder import RULE, TOOLS, keep_querying, rows, work
from tests.support.conversations import chat, events, image, prose, result, user

THINKING = {"type": "adaptive"}


def started(**settings):
    session = ctxlab.Session(system="You run queries.", tools=TOOLS, **settings)
    session.append(user(RULE))
    return session


@pytest.mark.parametrize("policy", ["flood", "claude-code", "sliding"])
@pytest.mark.parametrize("stream", [False, True])
def test_a_long_loop_with_thinking_is_never_refused(api, client, policy, stream):
    api.limit = 8_000
    keep_querying(api, think=True)
    session = started(policy=policy, window=8_000, thinking=THINKING)
    work(session, client, 30, stream=stream)
    assert api.overflows == 0
    assert events(session, Edited)
    assert all(bool(body.get("stream")) == stream for body in api.requests)
    for call, body in zip(session.trace.calls, api.requests, strict=True):
        assert unmarked(call.messages) == unmarked(body["messages"])
        assert call.context_tokens == api.count(body)
        assert call.event.recorded
    assert any("signature" in json.dumps(body) for body in api.requests[-3:])
    assert RULE in json.dumps(api.requests[-1])


def test_send_returns_the_message_and_streams_its_text(api, client):
    session, pieces = started(), []
    api.script("Hello there.")
    message = session.send(client, on_text=pieces.append)
    assert isinstance(message, anthropic.types.Message)
    assert pieces == ["Hello ", "there."]
    assert session.view.messages()[-1]["content"] == [{"type": "text", "text": "Hello there."}]


@pytest.mark.filterwarnings("ignore:The model .* is deprecated")
@pytest.mark.parametrize(
    ("model", "max_tokens", "streams"),
    [
        ("claude-opus-4-6", 21_333, False),
        ("claude-opus-4-6", 21_334, True),
        ("claude-opus-4-0", 8_193, True),
    ],
)
def test_it_streams_where_the_sdk_requires_it(api, client, model, max_tokens, streams):
    session = started(model=model, max_tokens=max_tokens)
    if streams:
        with pytest.raises(ValueError, match="Streaming is required"):
            client.messages.create(**session.request())
    session.send(client)
    assert bool(api.requests[-1].get("stream")) == streams


def test_options_are_for_one_call_and_betas_use_the_beta_endpoint(api, client):
    session = started(betas=["some-beta"])
    session.send(client, tool_choice={"type": "none"})
    session.send(client)
    assert [body.get("tool_choice") for body in api.requests] == [{"type": "none"}, None]
    assert api.headers[0]["anthropic-beta"] == "some-beta"
    with pytest.raises(ctxlab.CtxlabError, match="set it on the session"):
        session.send(client, model="claude-haiku-4-5")


def test_the_async_streaming_loop(api):
    api.limit = 6_000
    keep_querying(api, think=True)
    session = started(thinking=THINKING)

    async def loop():
        async with api.client(asynchronous=True) as client:
            while len(api.replies) < 20:
                request = await asyncio.to_thread(session.request)
                try:
                    async with client.messages.stream(**request) as stream:
                        session.record(await stream.get_final_message())
                except anthropic.APIStatusError as error:
                    assert await asyncio.to_thread(session.recover, error)
                    continue
                session.append(user(result(session.open_calls[0], rows())))

    asyncio.run(loop())
    assert (api.overflows, len(session.trace.calls)) == (1, 20)


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("policy", ["flood", "claude-code", "sliding"])
def test_one_refusal_teaches_the_real_limit(api, client, policy, stream):
    api.limit, api.chars_per_token = 9_000, 2.5
    keep_querying(api, think=True)
    session = started(policy=policy, thinking=THINKING)
    work(session, client, 25, stream=stream)
    assert (api.overflows, session.limits.window) == (1, 9_000)


def test_no_room_for_the_reply_costs_no_history(api, client):
    api.limit, api.reply_must_fit = 10_000, True
    session = started(
        model="claude-haiku-4-5", thinking={"type": "enabled", "budget_tokens": 16_000}
    )
    session.send(client)
    refused, sent = api.requests
    assert sent["max_tokens"] == 10_000 - api.count(sent)
    assert (refused["thinking"]["budget_tokens"], sent["thinking"]["budget_tokens"]) == (
        16_000,
        4_000,
    )
    assert not events(session, Edited)


def test_llama_cpps_refusal_is_understood(api, client):
    session = started()
    chat(session, 5)
    words = "request (2300 tokens) exceeds the available context size (2048 tokens), try more"
    api.script(Status(400, words))
    session.send(client)
    assert events(session, Refused)[0].numbers == {"tokens": 2300, "line": 2048}
    assert session.limits.window == 2048


@pytest.mark.parametrize(
    "words",
    [
        "Input is too long for requested model.",
        "Too much media: 0 document pages + 101 images > 100",
    ],
)
def test_a_refusal_that_names_no_tokens_makes_room_and_keeps_the_window(api, client, words):
    session = started()
    chat(session, 12)
    before = session.tokens
    api.script(Status(400, words))
    session.send(client)
    assert session.tokens < before * 0.7
    assert session.limits.window == 1_000_000


def test_a_413_drops_old_images_which_can_be_recalled(api, client):
    session = started()
    pictures = [image(800 + n, 600) for n in range(12)]
    for picture in pictures:
        picture["source"]["data"] = picture["source"]["data"].rstrip("=") + "A" * 20_000
        session.append(user("What is wrong here?", picture))
        api.max_bytes = 150_000
        session.send(client)
    assert 1 <= api.overflows <= 3
    assert json.dumps(api.requests[-1]).count('"image"') < 8
    first = next(block for block in session.trace.blocks.values() if block.kind == "media")
    assert f"{first.id}" in json.dumps(api.requests[-1]["messages"][0])
    assert session.recall_block(first.id).data == pictures[0]


def test_recovery_is_bounded_and_the_next_prompt_gets_new_tries(api, client):
    keep_querying(api)
    session = started()
    work(session, client, 12)
    before = len(api.requests)
    api.script(*[Status(400, "prompt is too long")] * 3)
    with pytest.raises(ctxlab.ContextFull):
        session.send(client)
    assert len(api.requests) - before == 3
    session.append(user("Try again."))
    assert session.send(client).stop_reason == "tool_use"


@pytest.mark.parametrize("code", [429, 500, 529])
def test_the_sdks_own_retries_record_one_call(api, client, code):
    session = started()
    api.script(Status(code), Status(code), "At last.")
    assert session.send(client).content[0].text == "At last."
    assert len(session.trace.calls) == 1
    assert api.requests[0] == api.requests[2]


HALF_A_CALL = ["Deleting.", tool_use("query", sql="delete from orders where id = 7")]


@pytest.mark.parametrize(
    ("fault", "stream", "raised"),
    [
        (Status(429), False, anthropic.RateLimitError),
        (Status(529), True, anthropic.APIStatusError),
        (Status(401), False, anthropic.AuthenticationError),
        (
            Status(400, "tools.0.name: String should match pattern"),
            False,
            anthropic.BadRequestError,
        ),
        (Hang(), False, anthropic.APITimeoutError),
        (Hang(), True, anthropic.APITimeoutError),
        (Broken("cut", HALF_A_CALL), False, anthropic.APIConnectionError),
        (Broken("cut", HALF_A_CALL), True, anthropic.APIConnectionError),
        (Broken("error", HALF_A_CALL), True, anthropic.APIStatusError),
        (Broken("ended", HALF_A_CALL), True, ctxlab.CtxlabError),
    ],
)
def test_after_a_fault_the_session_is_whole_and_goes_on(api, client, fault, stream, raised):
    keep_querying(api, think=True)
    session = started(thinking=THINKING)
    work(session, client, 2)
    trace, request = session.trace, session.request()
    api.script(fault)
    timeout = 0.2 if isinstance(fault, Hang) else 60
    with pytest.raises(raised):
        session.send(client.with_options(max_retries=0, timeout=timeout), stream=stream)
    assert (session.trace, session.request(), session.open_calls) == (trace, request, [])
    work(session, client, 2, stream=stream)
    assert len(session.trace.calls) == 4


def test_ctrl_c_in_a_stream_records_nothing(api, client):
    def interrupt(_text):
        raise KeyboardInterrupt

    session = started()
    with pytest.raises(KeyboardInterrupt):
        session.send(client, on_text=interrupt)
    assert session.trace.calls == []
    assert session.send(client).stop_reason == "end_turn"


def test_thinking_signed_over_an_edited_request_is_dropped(api, client):
    session = started(model="claude-opus-5-5", thinking=THINKING)
    request = session.request()
    request["messages"][-1]["content"].append({"type": "text", "text": "It is Tuesday."})
    api.script([thinking(), "Noted."])
    session.record(client.messages.create(**request))
    session.append(user("Go on."))
    session.send(client)
    assert len(api.invalid) == 1
    assert "signature" not in json.dumps(api.requests[-1])
    api.invalid.clear()


def test_a_missing_key_gets_one_sentence(api, http):
    keyless = anthropic.Anthropic(base_url=api.url, http_client=http)
    for call in (started().send, started().count_tokens):
        with pytest.raises(
            ctxlab.CtxlabError, match=r"^There is no API key: set ANTHROPIC_API_KEY"
        ):
            call(keyless)
    assert api.requests == []


def test_a_wrong_client_gets_one_sentence(api):
    with pytest.raises(ctxlab.CtxlabError, match='summarizer="model"'):
        ctxlab.ModelSummarizer(api.client(asynchronous=True))
    with pytest.raises(ctxlab.CtxlabError, match=r"anthropic\.Anthropic"):
        started().send("sk-ant-key")


@pytest.mark.parametrize(
    ("options", "why"),
    [
        ({"thread": {"type": "create"}}, "server-held thread"),
        ({"extra_body": {"thread": {"type": "create"}}}, "server-held thread"),
        ({"compaction": {"type": "summarize"}}, "Server-side compaction"),
        ({"context_management": {"edits": [{"type": "compact_20260112"}]}}, "Server-side comp"),
        ({"messages": []}, "session.append"),
    ],
)
def test_what_hides_the_history_is_refused(client, options, why):
    with pytest.raises(ctxlab.CtxlabError, match=why):
        ctxlab.Session(**options)
    with pytest.raises(ctxlab.CtxlabError, match=why):
        started().send(client, **options)


def test_count_tokens_asks_the_api_and_changes_nothing(api, client):
    session = started(metadata={"user_id": "u"})
    session.append(user(prose(500)))
    trace = session.trace
    assert session.count_tokens(client) == api.count(session.request())
    assert session.trace == trace


def test_a_session_that_never_sends_does_not_import_the_sdk():
    code = (
        "import sys, ctxlab; s = ctxlab.Session(); s.append({'role': 'user', 'content': 'Hi'});"
        "s.request(); ctxlab.Live, ctxlab.ModelSummarizer; assert 'anthropic' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
