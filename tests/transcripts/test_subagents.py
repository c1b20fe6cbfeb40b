"""Sub-agents in each of the three layouts."""

import json

import pytest

import ctxlab
from ctxlab.analysis.cost import bill
from ctxlab.core.events import Delegated
from tests.support.transcript import Transcript, use


def parent():
    t = Transcript()
    t.user("go")
    t.reply(use("task", "Task", description="Find the tax", prompt="Where is tax?"), 20_000)
    t.result("task", "In tax.py")
    t.reply("ok", 20_100)
    return t


def child(prefix="a-", prompt="Where is tax?", **common):
    t = Transcript(prefix, isSidechain=True, **common)
    t.user(prompt)
    t.reply("In tax.py", 9_000, output=7)
    return t


@pytest.mark.parametrize("layout", ["inline", "agent-a.jsonl", "session/subagents/agent-a.jsonl"])
def test_a_sub_agent_has_its_own_trace_and_its_own_bill(tmp_path, layout):
    t = parent()
    if layout == "inline":
        t.rows[2:2] = child().rows
    else:
        child(agentId="a").write(tmp_path / layout)
    child("b-", agentId="b", sessionId="another").write(tmp_path / "agent-b.jsonl")
    trace = t.load(tmp_path)
    (agent,) = trace.subagents
    assert [call.context_tokens for call in trace.calls] == [20_000, 20_100]
    assert [call.context_tokens for call in agent.calls] == [9_000]
    assert [e.tool_use_id for e in trace.events if isinstance(e, Delegated)] == ["task"]
    (row,) = ctxlab.records(trace, "subagents")
    assert (row["name"], row["after_call"], row["output_tokens"]) == ("Find the tax", 1, 7)
    assert bill(trace).total.usage.input_tokens == 49_100


def test_inline_sub_agents_that_run_at_once_are_told_apart(tmp_path):
    t, one, two = parent(), child(), child("b-", "And the rest?")
    t.rows[2:2] = [one.rows[0], two.rows[0], one.rows[1], two.rows[1]]
    sent = [agent.calls[0].blocks[1].text for agent in t.load(tmp_path).subagents]
    assert sorted(sent) == ["And the rest?", "Where is tax?"]


def test_a_sub_agents_own_sub_agent(tmp_path):
    folder, outer = tmp_path / "session/subagents", child(agentId="z")
    outer.reply(use("deeper", "Agent", prompt="reworded"), 9_100)
    outer.write(folder / "agent-z.jsonl")
    inner = child("b-", agentId="b")
    inner.rows[0]["timestamp"] = outer.rows[-1]["timestamp"]
    inner.write(folder / "agent-b.jsonl")
    (folder / "agent-b.meta.json").write_text(json.dumps({"toolUseId": "deeper"}))
    trace = parent().load(tmp_path)
    assert [len(agent.subagents) for agent in trace.subagents] == [1]
    assert bill(trace).subagents.calls == 3


def test_responses_copied_from_the_parent_are_paid_once(tmp_path):
    t, fork = parent(), child(agentId="a")
    fork.rows[:0] = [row | {"isSidechain": True, "agentId": "a"} for row in t.rows[:2]]
    fork.write(tmp_path / "session/subagents/agent-a.jsonl")
    assert bill(t.load(tmp_path)).total.calls == 3


def test_the_summarising_agent_is_a_cost_and_not_a_sub_agent(tmp_path):
    t = parent()
    t.compact(20_200)
    assert bill(t.load(tmp_path)).uncounted_summaries == 1
    child(agentId="acompact-1").write(tmp_path / "session/subagents/agent-acompact-1.jsonl")
    trace = t.load(tmp_path)
    costs = bill(trace)
    assert (trace.subagents, costs.summaries.calls, costs.uncounted_summaries) == ([], 1, 0)


def test_a_missing_or_damaged_sub_agent_is_said(tmp_path):
    assert any("sub-agents" in caveat for caveat in parent().load(tmp_path).about.caveats)
    path = child(agentId="a").write(tmp_path / "session/subagents/agent-a.jsonl")
    path.write_bytes(path.read_bytes() + b'{"torn')
    assert [(s.file, s.line) for s in parent().load(tmp_path).skipped] == [("agent-a.jsonl", 3)]


def test_a_sub_agents_file_opens_by_itself(tmp_path):
    trace = ctxlab.load(child(agentId="a").write(tmp_path / "agent-a.jsonl"))
    assert (len(trace.calls), trace.subagents) == (1, [])
