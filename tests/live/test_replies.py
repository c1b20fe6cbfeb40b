"""What real replies hold, and the ways in which they stop."""

import json
from typing import get_args

import pytest
from anthropic.types.beta import BetaStopReason

import ctxlab
from ctxlab.api.responses import CUT_OFF
from tests.support.api_server import Broken, Reply, thinking, tool_use
from tests.support.api_strict import unmarked
from tests.support.builder import TOOLS, keep_querying, work
from tests.support.conversations import assistant, image, prose, result, user


@pytest.fixture
def session():
    session = ctxlab.Session(tools=TOOLS, window=20_000)
    session.append(user("Look it up."))
    return session


def search(number=1):
    use = {"type": "server_tool_use", "id": f"srv_{number}", "name": "web_search", "input": {}}
    page = {"type": "web_search_result", "url": "u", "title": "t", "encrypted_content": "x" * 2_000}
    return use, {"type": "web_search_tool_result", "tool_use_id": use["id"], "content": [page]}


def test_every_stop_reason_of_the_sdk_is_classified():
    whole = {"end_turn", "stop_sequence", "tool_use", "pause_turn", "compaction"}
    assert set(get_args(BetaStopReason)) == whole | set(CUT_OFF) - {None}


@pytest.mark.parametrize("stop", [reason for reason in CUT_OFF if reason])
def test_a_call_that_was_cut_off_is_closed_and_never_offered(api, client, session, stop):
    api.script(Reply([thinking(), tool_use("query")], stop))
    session.send(client)
    assert session.open_calls == []
    session.send(client)
    (closed,) = api.requests[-1]["messages"][-1]["content"]
    assert closed["is_error"] and "not run" in closed["content"]


def test_so_is_a_call_in_the_snapshot_of_a_broken_stream(api, client, session):
    api.script(Broken("ended", [tool_use("query", sql="delete from orders where id = 7")]))
    with client.messages.stream(**session.request()) as stream:
        session.record(stream.get_final_message())
    assert session.open_calls == []
    session.send(client)
    assert api.requests[-1]["messages"][-1]["content"][0]["is_error"]


def test_a_cancelled_call_is_closed_and_its_neighbour_keeps_its_result(api, client, session):
    done, cancelled = tool_use("query"), tool_use("query")
    api.script([done, cancelled])
    session.send(client)
    session.append(user(result(done, "1 row")))
    session.append(user("Stop, do something else."))
    session.send(client)
    sent = api.requests[-1]["messages"][-1]["content"]
    assert [block.get("is_error") for block in sent] == [None, True, None]


@pytest.mark.parametrize(
    ("content", "stop", "kept"),
    [
        ([], "refusal", []),
        ([], "end_turn", []),
        (["\n\n"], "end_turn", []),
        ([{**thinking(), "signature": ""}], "max_tokens", []),
        (["Searching.", thinking(), search()[0]], "max_tokens", ["text"]),
        (["Searching.", search()[0]], "pause_turn", ["text"]),
    ],
)
def test_the_user_can_speak_after_any_reply(api, client, session, content, stop, kept):
    api.script(Reply(content, stop))
    session.send(client)
    session.append(user("Never mind."))
    session.send(client)
    replies = [m for m in api.requests[-1]["messages"] if m["role"] == "assistant"]
    assert [block["type"] for message in replies for block in message["content"]] == kept


@pytest.mark.parametrize("stream", [False, True])
def test_a_paused_reply_goes_back_as_it_is(api, client, session, stream):
    use, found = search()
    api.script(Reply([thinking(), "Searching.", use], "pause_turn"), [found, thinking(), "Found."])
    session.send(client, stream=stream)
    session.send(client, stream=stream)
    assert unmarked(api.requests[1]["messages"][-1]["content"]) == api.replies[0]["content"]
    session.append(user("Thanks."))
    session.send(client)
    assert len(api.requests[2]["messages"][1]["content"]) == 6


def test_server_tools_stay_with_their_results_through_compactions(api, client, session):
    api.limit = 20_000
    for number in range(25):
        use, found = search(number)
        own = tool_use("query")
        api.script([use, own], [found, prose(700, number)])  # the server waits for the client
        session.send(client)
        session.append(user(result(own, prose(200))))
        session.send(client)
        session.append(user(f"And number {number}?"))
    assert len(session.trace.compactions) >= 2
    assert api.overflows == 0


def test_usage_summed_over_server_tools_is_billed_but_does_not_anchor(api, client, session):
    before = session.tokens
    api.script(Reply([*search(), "Found."], usage={"input_tokens": 90_000}))
    session.send(client)
    (call,) = session.trace.calls
    assert (call.usage.input_tokens, call.context_tokens) == (90_000, before)
    assert session.tokens < 2_000


def test_the_last_iteration_of_the_models_own_anchors(session):
    def iteration(type_, read, wrote):
        return {"type": type_, "input_tokens": read, "output_tokens": wrote}

    iterations = [
        iteration("message", 1_000, 50),
        iteration("message", 7_000, 200),
        iteration("advisor_message", 300, 900),
    ]
    usage = {"input_tokens": 8_000, "output_tokens": 250, "iterations": iterations}
    session.record({**assistant(prose(300), *search(), "Found."), "usage": usage})
    assert session.trace.calls[0].context_tokens == 7_000
    assert session.tokens == 7_200


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("dump", ["to_param", "model_dump", "to_dict"])
def test_sdk_blocks_and_unknown_blocks_go_back_unchanged(api, client, session, dump, stream):
    citation = {"type": "web_search_result_location", "url": "u", "title": None}
    cited = {"type": "text", "text": "So it says.", "citations": [citation]}
    use = tool_use("query", sql=None)
    api.script([thinking(), {"type": "hologram", "depth": 3}, cited, use])
    if stream:
        with client.messages.stream(**session.request()) as events:
            message = events.get_final_message()
    else:
        message = client.messages.create(**session.request())
    options = {"warnings": False} if dump != "to_param" else {}
    session.append(getattr(message, dump)(**options))
    session.append(user(result(use, [image()])))
    session.send(client)
    sent = api.requests[-1]["messages"][1]["content"]
    assert unmarked(sent) == unmarked(api.replies[0]["content"])
    assert sent[-1]["input"] == {"sql": None}
    json.dumps(session.request())


def test_a_reply_recorded_twice_is_refused(api, client, session):
    api.script(tool_use("query"))
    message = session.send(client)
    with pytest.raises(ctxlab.InvalidMessage, match="id of its own"):
        session.record(message)
    assert len(session.trace.calls) == 1


def test_what_the_log_cannot_hold_is_refused(session):
    with pytest.raises(ctxlab.InvalidMessage, match="Server-side compaction"):
        session.record(assistant({"type": "compaction", "content": "A summary."}))
    with pytest.raises(ctxlab.InvalidMessage, match="clear_at"):
        session.append({"role": "system", "content": "Be brief.", "clear_at": "next_user_message"})


def test_pins_and_kept_tools_hold_and_no_file_comes_back(api, client):
    policy = ctxlab.Policy.preset("flood").configure(keep_tools=("query",))
    session = ctxlab.Session(tools=TOOLS, window=8_000, policy=policy)
    contract = prose(120, seed=-1)
    session.append(user(contract), pin=True)
    keep_querying(api)
    work(session, client, 25)
    assert len(session.trace.compactions) >= 2
    assert all(json.dumps(contract) in json.dumps(body) for body in api.requests)
    assert "Shortened from" not in json.dumps(api.requests)
    assert not any(block.origin == "file" for block in session.trace.blocks.values())
