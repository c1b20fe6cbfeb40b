"""One bad message, or one odd refusal, may cost a turn. It never costs the session."""

import json

import pytest

import ctxlab
from tests.support.api_rules import assert_valid
from tests.support.conversations import assistant, call, chat, image, prose, result, too_long, user

pytestmark = pytest.mark.parametrize("policy", ["flood", "claude-code"])


def api(limit, tokens_per_char=0.25, error=too_long):
    def answer(request):
        assert_valid(request["messages"])
        tokens = int(len(json.dumps(request["messages"])) * tokens_per_char)
        if tokens > limit:
            raise error(tokens, limit)
        return assistant("Fine.")

    return answer


def too_many_bytes(tokens, limit):
    error = RuntimeError("request_too_large")
    error.status_code = 413
    return error


def goes_on(session, model):
    session.append(user("Never mind that."))
    session.ask(model)
    return json.dumps(session.trace.calls[-1].messages)


@pytest.mark.parametrize("error", [too_long, too_many_bytes])
@pytest.mark.parametrize("from_tool", [False, True])
def test_an_attachment_that_the_api_never_takes_is_set_aside(policy, error, from_tool):
    session, model = ctxlab.Session(policy=policy, window=20_000), api(20_000, error=error)
    chat(session, 6)
    picture = image()
    picture["source"]["data"] = picture["source"]["data"].rstrip("=") + "A" * 400_000
    session.append(user("Look at the invoice."))
    if from_tool:
        session.record(assistant(use := call()))
    session.append(user(sent := result(use, [picture]) if from_tool else picture))
    block = session.view.blocks[-1]
    with pytest.raises(ctxlab.ContextFull, match="left out from now on"):
        session.ask(model)
    later = goes_on(session, model)
    assert "Look at the invoice." in later and f"block {block.id}." in later
    assert session.recall_block(block.id).data == sent


def test_so_is_a_text_that_only_the_apis_count_makes_too_large(policy):
    session, model = ctxlab.Session(policy=policy, window=20_000), api(20_000, 0.8)
    session.append(user(prose(5_000)))
    with pytest.raises(ctxlab.ContextFull):
        session.ask(model)
    assert "Never mind that." in goes_on(session, model)


def test_a_refusal_that_nothing_explains_does_not_block_for_good(policy):
    session = ctxlab.Session(policy=policy)
    session.append(user("Hello."))
    assert not session.recover(too_long(210_000, 200_000))
    assert "Hello." in goes_on(session, api(200_000))


@pytest.mark.parametrize("window", [20_000, 200_000])
def test_a_huge_call_that_was_cancelled_can_be_compacted(policy, window):
    session = ctxlab.Session(policy=policy, window=window)
    session.append(user("Write the report."))
    session.record(assistant(call("Write", content=prose(20_000))))
    assert "Write the report." in goes_on(session, api(20_000))


def test_a_late_result_still_takes_the_place_of_its_closer(policy):
    session = ctxlab.Session(policy=policy, window=20_000)
    chat(session, 20)
    usage = {"input_tokens": 17_000, "output_tokens": 10}
    session.record({**assistant(use := call()), "usage": usage})
    session.request()
    session.append(user(result(use, "It ran.")))
    sent = session.request()["messages"]
    assert_valid(sent)
    assert "It ran." in json.dumps(sent) and "not run" not in json.dumps(sent[-1])


def test_nothing_speaks_for_a_users_own_summariser_that_failed(policy):
    session = ctxlab.Session(policy=policy, summarizer=lambda *_, **__: "")
    chat(session, 12)
    session.append(user("Next."))
    with pytest.raises(ctxlab.ContextFull):
        session.ask(api(10, error=too_many_bytes))
    assert not session.trace.compactions
