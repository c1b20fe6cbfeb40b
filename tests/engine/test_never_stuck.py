"""A session makes progress or stops with the reason, and no failure is silent."""

import inspect
import logging

import pytest

import ctxlab
from ctxlab.api.options import KNOWN
from ctxlab.api.refusals import overflow_in
from tests.support.conversations import assistant, call, chat, prose, result, tool_round, user

LIMIT = "This model's maximum context length is 8192 tokens"
MANAGED = ["flood", "claude-code", "clear-results", "sliding"]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("summariser", "summarizer"),
        ("windows", "window"),
        ("context_window", "window"),
        ("system_prompt", "system"),
        ("thinkng", "thinking"),
        ("Policy", "policy"),
    ],
)
def test_a_misspelt_setting_is_refused_with_the_nearest_name(wrong, right):
    with pytest.raises(ctxlab.CtxlabError, match=f"did you mean '{right}'"):
        ctxlab.Session(**{wrong: 1})


def test_so_is_one_anywhere_else():
    session, flood = ctxlab.Session(temperature=0, top_k=1), ctxlab.Policy.preset("flood")
    for attempt, right in [
        (lambda: session.configure(windw=1), "window"),
        (lambda: session.send(None, strem=True), "stream"),
        (lambda: session.fork(polcy="none"), "policy"),
        (lambda: flood.replace(compactat=0.5), "compact_at"),
        (lambda: flood.configure(keep_tool=()), "keep_tools"),
    ]:
        with pytest.raises(ctxlab.CtxlabError, match=f"did you mean '{right}'"):
            attempt()


def test_every_option_of_the_sdk_is_taken():
    from anthropic.resources.beta.messages import Messages

    assert set(inspect.signature(Messages.create).parameters) - {"self"} <= KNOWN


@pytest.mark.parametrize(
    "options",
    [
        {"thinking": "adaptive"},
        {"thinking": True},
        {"thinking": {"type": "enabled", "budget_tokens": "2000"}},
        {"context_management": ["clear_tool_uses_20250919"]},
        {"context_management": {"edits": ["clear"]}},
        {"context_management": {"edits": [{}]}},
        {"tool_choice": "auto"},
        {"extra_body": "x"},
        {"extra_body": {"thinking": 5}},
    ],
)
def test_a_malformed_option_is_named(options):
    with pytest.raises(
        ctxlab.CtxlabError, match=r"thinking|context_management|tool_choice|extra_body"
    ):
        ctxlab.Session(**options)


@pytest.mark.parametrize("usage", [{"server_tool_use": 3}, {"iterations": [1]}, "lots"])
def test_malformed_usage_is_named_and_records_nothing(usage):
    session = ctxlab.Session()
    session.append(user("Hi"))
    before = session.trace
    with pytest.raises(ctxlab.InvalidMessage, match="usage"):
        session.record({**assistant("Hello."), "usage": usage})
    assert session.trace == before


@pytest.mark.parametrize(
    ("message", "tokens"),
    [
        (f"{LIMIT}. However, your prompt has 9000 input tokens.", 9_000),
        (f"{LIMIT}. However, you requested 9100 tokens (8100 in the messages, 1000 in the", 8_100),
        (f"'max_tokens' is too large: 900. {LIMIT} and your request has 8000 input tokens", 8_000),
        (f"{LIMIT}. You requested 900 and your prompt contains at least 7293 input tokens.", 7_293),
        (f"{LIMIT}. However, you requested about 9900 tokens (8000 of text input, 900 of", None),
        ("The decoder prompt (length 9000) is longer than the maximum model length of 8192", 9_000),
    ],
)
def test_other_servers_overflows_are_understood(message, tokens):
    assert overflow_in(RuntimeError(message)) == (tokens, 8_192)


def run(session, calls, words):
    session.append(user("Check every module."))
    for turn in range(calls):
        tool_round(session, prose(words, turn))


@pytest.mark.parametrize("free", [300, 1_000, 2_500])
@pytest.mark.parametrize("pinned", [False, True])
def test_a_fixed_part_just_under_the_line_gives_no_spiral(free, pinned):
    fixed = prose(40_000)
    fixed = fixed[: len(fixed) * (41_750 - free) // ctxlab.count_tokens(fixed, "claude-opus-4-6")]
    session = ctxlab.Session(window=50_000, system="" if pinned else fixed)
    if pinned:
        session.append(user(fixed), pin=True)
    run(session, calls=60, words=200)
    assert 1 <= len(session.trace.compactions) <= 20


@pytest.mark.parametrize("policy", MANAGED)
def test_a_round_too_large_for_the_window_costs_at_most_one_request(policy):
    session, uses = ctxlab.Session(policy=policy, window=20_000), [call() for _ in range(12)]
    session.append(user("Read the sources."))
    session.record(assistant(*uses))
    session.append(user(*(result(use, prose(2_000)) for use in uses)))
    if policy == "clear-results":
        with pytest.raises(ctxlab.ContextFull, match="left out from now on"):
            session.request()
    assert "Read the sources." in str(session.request())


@pytest.mark.parametrize("policy", MANAGED)
@pytest.mark.parametrize("answered", [False, True])
def test_pins_too_large_for_the_window_are_named_and_never_dropped(policy, answered):
    session = ctxlab.Session(policy=policy, window=20_000)
    for turn in range(4):
        session.append(user(prose(4_000, turn)), pin=True)
        if answered:
            session.append(assistant("Noted."))
    session.append(user("Go."))
    with pytest.raises(ctxlab.ContextFull, match="pinned messages take"):
        session.request()
    assert sum(block.pinned for block in session.view.blocks) == 4


def test_a_summariser_that_raises_is_logged_and_named_as_the_cause(caplog):
    def summarizer(messages, **_):
        raise ConnectionError("quota exhausted")

    with pytest.raises(ctxlab.ContextFull, match=r"raised ConnectionError.*quota exhausted"):
        chat(ctxlab.Session(window=20_000, summarizer=summarizer), 80)
    assert caplog.records[0].levelname == "WARNING"
    assert "ConnectionError" in caplog.text and "quota exhausted" in caplog.text


def test_each_stage_that_fires_is_one_record_with_numbers_and_no_text(caplog):
    def quoting(messages, **_):
        raise KeyError(messages[0]["content"][0]["text"])

    caplog.set_level(logging.INFO, "ctxlab")
    session = ctxlab.Session(window=20_000)
    run(session, calls=40, words=900)
    fired = [gate.stage for each in session.trace.calls for gate in each.event.gates if gate.fired]
    assert [record.stage for record in caplog.records] == fired != []
    assert all(record.numbers["tokens"] > 0 for record in caplog.records)
    session.summarizer = quoting
    with pytest.raises(ctxlab.CompactionFailed):
        session.compact()
    assert "KeyError" in caplog.text and "every module" not in caplog.text
