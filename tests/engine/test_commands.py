"""What each command does to the next request."""

import json

import pytest

import ctxlab
from ctxlab.core.events import Added, Failed
from ctxlab.core.view import View
from tests.support.api_rules import assert_valid
from tests.support.conversations import assistant, chat, events, prose, tool_round, user


@pytest.fixture
def session():
    session = ctxlab.Session(window=100_000, clock=ctxlab.Clock())
    chat(session, 6, words=1_000)
    return session


def sent(session):
    messages = session.request()["messages"]
    assert_valid(messages)
    return json.dumps(messages)


def replies(session):
    return [n for n in range(6) if prose(1_000, n) in [b.text for b in session.view.blocks]]


def test_compact_hands_its_instructions_to_the_summariser(session):
    session.summarizer = lambda messages, budget, instructions: f"Told to: {instructions}"
    assert session.compact("keep the schema").trigger == "manual"
    assert "Told to: keep the schema" in sent(session)
    assert replies(session) == [5]


def test_compacting_nothing_says_so():
    session = ctxlab.Session()
    with pytest.raises(ctxlab.CompactionFailed, match="nothing new to summarise"):
        session.compact()
    assert events(session, Failed) == []


def test_clear_starts_afresh_and_resume_goes_back_and_forth(session):
    before, tokens = sent(session), session.tokens
    session.clear()
    session.append(user("A new task."))
    assert "Question" not in sent(session)
    session.resume()
    assert (sent(session), session.tokens) == (before, tokens)
    session.resume()
    assert [block.text for block in session.prompts] == ["A new task."]


def test_rewind_restores_the_state_before_a_prompt(session):
    assert session.rewind(2).startswith("Question 2")
    assert replies(session) == [0, 1]
    assert len(session.trace.calls) == 6, "the abandoned branch was paid for"


@pytest.mark.parametrize(
    ("how", "kept"), [("summarize-from", [0, 1]), ("summarize-up-to", [2, 3, 4, 5])]
)
def test_rewind_summarises_one_side_of_a_prompt(session, how, kept):
    session.rewind(2, how)
    assert replies(session) == kept
    assert session.trace.compactions[0].summary in [block.text for block in session.view.blocks]
    assert sent(session)


def test_a_fork_goes_its_own_way_and_reads_the_same_cache(session):
    fork = session.fork()
    fork.append(user("Try the other design."))
    fork.record(assistant("Fine."))
    assert replies(fork) == replies(session)
    assert "other design" not in sent(session)
    assert (
        fork.trace.calls[-1].usage.cache_read_input_tokens == session.trace.calls[-1].context_tokens
    )


def test_only_a_subagents_log_reaches_the_parent(session):
    before = sent(session)
    child = session.subagent("You research.", window=20_000, policy="claude-code")
    chat(child, 40)
    session.adopt(child, "research")
    assert sent(session) == before
    assert session.trace.subagents[0].compactions
    assert (len(session.trace.calls), session.trace.compactions) == (6, [])


@pytest.mark.parametrize(
    ("cache", "tokens", "minutes", "triggers"),
    [
        ("1h", 250_000, 90, ["idle"]),
        ("1h", 250_000, 50, []),
        ("1h", 150_000, 90, []),
        ("5m", 250_000, 90, []),
    ],
)
def test_idle_compaction(cache, tokens, minutes, triggers):
    session = ctxlab.Session(cache=cache, clock=ctxlab.Clock())
    chat(session, 6)
    session.record({**assistant("Done."), "usage": {"input_tokens": tokens}})
    for _ in range(minutes):
        session.wait(60)
    assert [compaction.trigger for compaction in session.trace.compactions] == triggers
    assert session.clock() == minutes * 60


def test_what_is_gone_can_be_recalled(session):
    output = f"{prose(900)}\nthe courier depot is in Wrocław 仓库地址\n{prose(900)}"
    tool_round(session, output)
    assert session.recall("courier depot") == []
    session.summarizer = lambda messages, **_: "Nothing much."
    chat(session, 1)
    session.compact()
    assert "Recall" not in sent(session), "the request offers no such tool"
    for query in ("where is the Courier depot?", "WROCŁAW", "仓库"):
        hit = session.recall(query)[0]
        assert (hit.line_number, hit.tool) == (76, "Bash")
    assert session.read_back(hit.block_id) == output


def test_an_interrupt_leaves_the_session_whole(session, monkeypatch):
    before = sent(session)

    def interrupted(messages, **_):
        raise KeyboardInterrupt

    session.summarizer = interrupted
    with pytest.raises(KeyboardInterrupt):
        session.compact()
    assert sent(session) == before


def test_a_later_compaction_keeps_what_a_partial_summary_held(session):
    session.append(user("Always run the linter before you commit."))
    chat(session, 3)
    session.rewind(6, "summarize-from")
    chat(session, 3)
    assert "Always run the linter before you commit." in session.compact().summary


@pytest.mark.parametrize("turns", [4, 10])
def test_a_short_history_compacts_and_keeps_its_prompts(turns):
    session = ctxlab.Session()
    for n in range(turns):
        session.append(user(f"Use the table orders_{n}."))
        session.append(assistant("Done."))
    summary = session.compact().summary
    assert all(f"orders_{n}" in summary for n in range(turns))


def test_an_interrupt_between_two_events_of_one_step_undoes_both(session, monkeypatch):
    session.append(user("And?"))
    before, apply, added = session.trace, View.apply, []

    def interrupted_once(view, event):
        if isinstance(event, Added) and not added:
            added.append(event)
            raise KeyboardInterrupt
        apply(view, event)

    monkeypatch.setattr(View, "apply", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        session.record({**assistant("So."), "usage": {"input_tokens": 90_000}})
    assert session.trace == before
    assert session.tokens == View(before.events).tokens


def test_recall_leaves_out_weak_matches_beside_a_strong_one(session):
    tool_round(session, "The staging locker code is 7731.\nDiscount codes expire.")
    session.clear()
    assert [hit.line_number for hit in session.recall("staging locker code")] == [1]


def test_a_summariser_with_other_parameters_is_refused_at_once():
    with pytest.raises(ctxlab.CtxlabError, match="give its parameters those names"):
        ctxlab.Session(summarizer=lambda m, b, i: "A summary.")


def test_a_call_with_no_result_is_not_said_to_have_been_skipped():
    session = ctxlab.Session()
    session.append(user("Order the treatment."))
    order = {"type": "tool_use", "id": "t1", "name": "order", "input": {}}
    session.ask(lambda request: {"role": "assistant", "content": [order]})
    assert "may or may not have run" in str(session.request()["messages"][-1])


def test_recall_does_not_match_the_digit_of_a_name_alone(session):
    tool_round(session, "6\tdef f():\n7\t    return entry")
    session.clear()
    assert session.recall("otter-7") == []
    assert [hit.line_number for hit in session.recall("7")] == [2]
