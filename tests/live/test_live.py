"""The live agent, its summariser and its spending cap."""

import json

import pytest

import ctxlab
from ctxlab.core.events import Called, Failed
from tests.support.api_server import Broken, Reply, Status, tool_use
from tests.support.builder import RULE, TOOLS, keep_querying, work
from tests.support.conversations import assistant, chat, prose, user

HAIKU = "claude-haiku-4-5"
NARRATIVE = "The user and the agent have been working on the task."


def paid(trace, purpose):
    return [e for e in trace.events if isinstance(e, Called) and e.purpose == purpose]


@pytest.fixture
def working(api, client):
    """Eight rounds into a builder's loop, with thinking."""
    keep_querying(api, think=True)
    session = ctxlab.Session(
        HAIKU,
        tools=TOOLS,
        summarizer=ctxlab.ModelSummarizer(client),
        thinking={"type": "enabled", "budget_tokens": 2_000},
    )
    session.append(user(RULE))
    work(session, client, 8)
    return session


def test_the_summariser_reads_the_cached_prefix(api, client, working):
    compacted = working.compact("keep the schema")
    (call,) = paid(working.trace, "summary")
    assert call.usage.cache_read_input_tokens == working.trace.calls[-1].context_tokens
    assert call.usage.cache_creation_input_tokens == 0
    assert "keep the schema" in api.requests[-1]["messages"][-1]["content"][-1]["text"]
    assert compacted.summary.startswith(NARRATIVE)
    assert RULE in compacted.summary  # the model dropped it
    work(working, client, 2)


def test_so_does_the_note_taker_and_its_notes_are_the_compaction(api, client):
    keep_querying(api, think=True)
    notes = ctxlab.ModelSummarizer(client, notes=True)
    session = ctxlab.Session(system=prose(1_000), tools=TOOLS, window=12_000, note_taker=notes)
    session.append(user(RULE))
    work(session, client, 40)
    assert session.trace.compactions
    for compacted in session.trace.compactions:
        assert compacted.method == "notes"
        assert compacted.summary.startswith(NARRATIVE) and RULE in compacted.summary
    calls = paid(session.trace, "notes")
    cached = [call for call in calls if not call.usage.cache_creation_input_tokens]
    assert len(cached) > len(calls) / 2  # the others follow an edit


@pytest.mark.parametrize(
    "answer",
    [Reply(["Half a summ"], "max_tokens"), Reply([], "refusal"), Reply([" "]), Status(401)],
)
def test_a_bad_summary_changes_nothing_but_the_bill(api, working, answer):
    before = working.request()
    api.script(answer)
    with pytest.raises(ctxlab.CompactionFailed):
        working.compact()
    assert working.request() == before
    assert len(paid(working.trace, "summary")) == isinstance(answer, Reply)


def test_a_summariser_that_calls_a_tool_is_asked_again_without(api, working):
    api.script(tool_use("query"))
    working.compact()
    assert [body.get("tool_choice") for body in api.requests[-2:]] == [None, {"type": "none"}]


def test_what_shapes_the_agents_replies_does_not_shape_a_summary(api, client):
    session = ctxlab.Session(
        summarizer=ctxlab.ModelSummarizer(client),
        tool_choice={"type": "any"},
        stop_sequences=["2."],
        output_config={"effort": "low", "format": {"type": "json_schema", "schema": {}}},
    )
    chat(session, 6)
    session.compact()
    assert not {"tool_choice", "stop_sequences"} & api.requests[-1].keys()
    assert api.requests[-1]["output_config"] == {"effort": "low"}
    assert "format" in session.request()["output_config"]


@pytest.mark.parametrize("knows_limit", [False, True])
def test_a_context_that_overflows_is_summarised_in_parts(api, working, knows_limit):
    api.limit = 4_000
    if knows_limit:
        working.configure(window=4_000)
    assert RULE in working.compact().summary
    assert len(paid(working.trace, "summary")) > 1
    assert (api.overflows == 0) == knows_limit
    assert NARRATIVE in json.dumps(api.requests[-1]["messages"][0])


def test_a_round_that_no_model_can_read_is_left_to_the_extractor(api, client):
    api.limit = 2_000
    session = ctxlab.Session(summarizer=ctxlab.ModelSummarizer(client))
    for message in (user(RULE), assistant(prose(5_000)), user("Next."), assistant("Yes.")):
        session.append(message)
    assert RULE in session.compact().summary


def test_the_end_alone_can_be_summarised(api, client, working):
    working.append(user("Now something else."))
    work(working, client, 6)
    working.rewind(-1, "summarize-from")
    work(working, client, 1)
    assert RULE not in json.dumps(api.requests[-2])


def test_a_fork_pays_for_its_own_summary(working):
    fork = working.fork()
    fork.compact()
    assert (len(paid(fork.trace, "summary")), paid(working.trace, "summary")) == (1, [])


def test_the_agent_works_delegates_and_shows_its_cost(api):
    lines = []
    live = ctxlab.Live(HAIKU, base_url=api.url, on_cost=lines.append)
    agent = live.agent()
    api.script(
        tool_use("Agent", description="Read the rules", prompt="What does CLAUDE.md say?"),
        tool_use("Read", file_path="CLAUDE.md"),
        "It says to run the tests.",
        "Run the tests.",
    )
    assert agent.run("What are the rules?") == "Run the tests."
    assert {"Agent", "Recall", "SaveMemory"} <= {tool["name"] for tool in api.requests[0]["tools"]}
    trace = agent.session.trace
    assert (len(trace.calls), len(trace.subagents[0].calls)) == (2, 2)
    cost = sum(call.cost for call in (*trace.calls, *trace.subagents[0].calls))
    assert live.budget.spent == pytest.approx(cost)
    assert lines[-1] == f"{HAIKU}: 4 calls, ${cost:.4f} of the $1.00 cap (estimated)"


@pytest.mark.parametrize("name", [HAIKU, "claude-opus-9"])
def test_the_cap_is_never_passed_and_can_be_raised(api, name):
    live = ctxlab.Live(name, cap=0.05 if name == HAIKU else 0.5, base_url=api.url, on_cost=None)
    api.answer = lambda body: [prose(300), tool_use("Read", file_path="CLAUDE.md")]
    agent = live.agent(window=20_000)
    with pytest.raises(ctxlab.OverBudget, match="so it was not sent"):
        agent.run("Keep going.")
    assert live.budget.cap / 3 < live.budget.spent <= live.budget.cap
    assert live.budget.calls == len(api.requests)
    assert api.requests[-1]["max_tokens"] < api.requests[0]["max_tokens"]
    assert ("price unknown" in str(live.budget)) == (name != HAIKU)
    live.budget.cap, api.answer = 5, lambda body: "Done."
    assert agent.run("Finish.") == "Done."


def test_a_builder_can_set_a_cap_and_a_broken_stream_counts(api, client):
    session, budget = ctxlab.Session(), ctxlab.Budget(1)
    session.append(user(prose(500)))
    with pytest.raises(ctxlab.OverBudget):
        session.send(client, budget=ctxlab.Budget(0.001))
    api.script(Broken("ended"))
    with pytest.raises(ctxlab.CtxlabError, match="broke off"):
        session.send(client, budget=budget, stream=True)
    assert budget.spent == pytest.approx((api.count(api.requests[0]) * 5 + 25) / 1e6)


@pytest.mark.parametrize("cap", [-1, float("nan"), "5", True])
def test_a_cap_is_a_number(cap):
    with pytest.raises(ctxlab.CtxlabError, match="number of dollars"):
        ctxlab.Budget(cap)


def test_attach_and_detach(api):
    session = ctxlab.Session(window=30_000)
    chat(session, 6)
    live = ctxlab.Live(HAIKU, base_url=api.url, on_cost=None)
    live.attach(session)
    assert (session.model, session.limits.window) == (HAIKU, 30_000)
    assert live.count_tokens(session) == api.count(session.request())
    assert session.compact().summary.startswith(NARRATIVE)
    live.detach(session)
    assert (session.model, session.summarizer, session.note_taker) == (
        "claude-opus-4-6",
        None,
        None,
    )


def test_a_scenario_and_a_replay_pay_for_a_live_summary_once(api):
    live = ctxlab.Live(HAIKU, base_url=api.url, on_cost=None)
    trace = ctxlab.run("shop", "claude-code", summarizer=live.summarizer)
    again = ctxlab.replay(trace, "claude-code", trace.limits.window, live.summarizer)
    calls = paid(trace, "summary") + paid(again, "summary")
    assert trace.compactions and again.compactions
    assert len(calls) == len(api.replies)
    assert all(call.recorded and call.model == HAIKU for call in calls)


def test_a_local_model_has_no_cap_never_sees_the_key_and_tells_its_window(api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy-from-the-environment")
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "dummy-from-the-environment")
    api.limit = 6_000
    live = ctxlab.Live("local", base_url=f"{api.url}/v1/", on_cost=None)
    agent = live.agent()
    for turn in range(10):
        agent.run(prose(500, turn))
    assert (api.overflows, agent.session.limits.window, live.budget.cap) == (1, 6_000, None)
    assert "from-the-environment" not in json.dumps(api.headers)
    assert str(live.budget).endswith("calls, price unknown")


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"name": HAIKU}, "There is no API key"),
        ({"name": "claude-hiaku"}, "is unknown"),
        ({"name": ""}, "Name the live model"),
        ({"name": "local", "base_url": "localhost:8080"}, "base_url is an address"),
        ({"name": "local", "base_url": "http://127.0.0.1:port"}, "base_url is an address"),
    ],
)
def test_a_wrong_start_gets_one_sentence(arguments, why):
    with pytest.raises(ctxlab.CtxlabError, match=why):
        ctxlab.Live(**arguments)


@pytest.mark.parametrize(
    ("fault", "why"),
    [
        (
            [Status(401, "invalid x-api-key")],
            "^The call failed with status 401: invalid x-api-key.$",
        ),
        ([Status(529, "Overloaded")] * 3, "status 529: Overloaded"),
        ([Broken("cut")], "No whole answer came from 127.0.0.1"),
        ([Broken("error")], "Overloaded"),
    ],
)
def test_a_fault_gets_one_sentence_and_the_agent_goes_on(api, fault, why):
    agent = ctxlab.Live(HAIKU, base_url=api.url, on_text=len, on_cost=None).agent()
    api.script(*fault, "Here I am.")
    with pytest.raises(ctxlab.CtxlabError, match=why):
        agent.run("Hello?")
    assert agent.run("Hello again?") == "Here I am."


def test_in_recovery_rules_write_the_summary_that_the_model_could_not(api, client):
    session = ctxlab.Session(summarizer=ctxlab.ModelSummarizer(client))
    session.append(user(RULE))
    chat(session, 12)
    refusal = Status(400, "prompt is too long")
    api.script(refusal, refusal, Reply(["Half a summ"], "max_tokens"))
    session.send(client)
    (compacted,) = session.trace.compactions
    assert compacted.trigger == "reactive" and RULE in compacted.summary
    assert [event.detail for event in session.trace.events if isinstance(event, Failed)] == [
        "the model stopped with max_tokens"
    ]


def test_a_recovery_that_the_summariser_fails_says_so(api, client):
    session = ctxlab.Session(policy="claude-code", summarizer=ctxlab.ModelSummarizer(client))
    chat(session, 6)
    api.script(Status(400, "prompt is too long"), Reply(["Half a summ"], "max_tokens"))
    with pytest.raises(ctxlab.ContextFull, match="the model stopped with max_tokens"):
        session.send(client)


def test_a_context_that_fits_by_the_apis_count_is_summarised_in_one_call():
    sent = []

    def model(request):
        sent.append(request)
        usage = {"input_tokens": 40 * len(request["messages"]), "output_tokens": 5}
        return {"role": "assistant", "content": NARRATIVE, "usage": usage}

    session = ctxlab.Session(window=10_000, summarizer="model")
    for number in range(80):
        session.append(user(f"Look at hive {number}. {prose(40)}"))
        session.ask(model)
    assert session.view.block_tokens > 10_000 > session.tokens
    session.compact()
    assert len(sent) == 81
