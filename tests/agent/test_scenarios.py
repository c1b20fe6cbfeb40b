from functools import cache

import pytest

import ctxlab
from ctxlab import ContextFull, CtxlabError
from ctxlab.agent import SCENARIOS, start
from ctxlab.analysis.facts import IN_CONTEXT, fates, states_at
from ctxlab.core.events import Blocked, Edited, Failed, Refused, Remembered
from ctxlab.core.rules import broken_rules
from ctxlab.memory import HookBlocked, Hooks, MemoryStore

run = cache(ctxlab.run)


def events(trace, kind):
    return [event for event in trace.events if isinstance(event, kind)]


def actions(trace):
    return [event.action for event in events(trace, Edited)]


def results(trace, tool=None):
    whole = [b for b in trace.blocks.values() if b.kind == "result" and b.replaces is None]
    return [block for block in whole if tool in (None, block.tool)]


def sent(call):
    return "\n".join(block.text for block in call.blocks)


@pytest.mark.parametrize("policy", ["flood", "claude-code", "sliding", "none"])
@pytest.mark.parametrize("name", SCENARIOS)
def test_every_request_is_valid_and_every_tool_call_works(name, policy):
    whole = run(name, policy)
    assert whole.about.source == "scenario"
    assert len(whole.calls) == {"shop": 160, "research": 10, "memory": 18}[name]
    for trace in (whole, *whole.subagents):
        assert [block.text for block in results(trace) if block.data.get("is_error")] == []
        for call in trace.calls:
            assert list(broken_rules(trace.view_at(call.step).blocks)) == []
            assert policy == "none" or call.context_tokens < trace.limits.block_at


@pytest.mark.parametrize("name", SCENARIOS)
def test_the_same_input_gives_the_same_trace(name):
    assert ctxlab.run(name) == run(name)


def test_shop_fills_its_window_and_keeps_one_fact_and_loses_another():
    trace = run("shop")
    assert actions(trace).count("thinned") >= 2
    assert len(trace.compactions) >= 2
    assert {(c.trigger, c.method) for c in trace.compactions} == {("auto", "notes")}
    history = {fate.fact.name: fate.changes for fate in fates(trace)}
    assert all(changes[0].state == "word for word" for changes in history.values())
    assert history["gateway rule"][-1].state in IN_CONTEXT
    arrived, *_, lost = history["refund fee"]
    assert (trace.blocks[arrived.block].tool, lost.state) == ("Read", "only recallable")


def test_the_scripts_words_agree_with_what_its_tests_print():
    counts = [block.text.split("\n")[-1] for block in results(run("shop"), "RunTests")]
    failures = [int(count.split()[0]) if "failed" in count else 0 for count in counts]
    by_task = [0], [2, 1, 1, 0], [4, 0, 5, 0], [1, 0, 3, 0], [2, 0, 0], [3, 1, 0, 0]
    by_task += [1, 0, 0, 1, 0], [3, 0], [0], [0]
    assert failures == [count for task in by_task for count in task]
    assert (counts[0], counts[-1]) == ("31 passed", "53 passed")


def test_a_changed_workspace_changes_what_the_tests_print():
    extra = {"tests/test_mine.py": "def test_mine():\n    assert 1 + 1 == 3\n"}
    first = results(ctxlab.run("research", files=extra), "RunTests")[-1]
    assert first.text.endswith("1 failed, 31 passed")


def test_when_the_notes_fail_a_summary_is_written():
    trace = run("shop", notes_fail=True)
    assert "note-taker raised" in events(trace, Failed)[0].rule
    assert {c.method for c in trace.compactions} == {"summary"}


def test_when_the_summariser_fails_the_request_is_blocked():
    trace = run("shop", summarizer_fails=True)
    [blocked] = events(trace, Blocked)
    assert trace.compactions == []
    assert "summariser raised" in events(trace, Failed)[0].rule
    assert blocked.numbers["tokens"] >= trace.limits.block_at


@pytest.mark.parametrize(
    ("limit", "stage"), [(16_000, "Context Collapse"), (4_000, "Reactive Compact")]
)
def test_when_the_api_refuses_the_session_recovers(limit, stage):
    trace = run("shop", api_limit=limit)
    [refused] = events(trace, Refused)
    assert refused.numbers["tokens"] > limit
    assert stage in [event.stage for event in events(trace, Edited)]
    assert len(trace.calls) == 160
    assert max(call.context_tokens for call in trace.calls) <= limit
    retry = next(call for call in trace.calls if call.step > trace.events.index(refused))
    recovery = [gate for gate in retry.event.gates if gate.level == 4]
    assert [gate.stage for gate in recovery if gate.fired] == [stage]
    assert len(recovery) == 2 and not any("not refused" in gate.rule for gate in recovery)


def test_a_blocked_play_goes_on_once_there_is_room():
    play = start("shop", summarizer_fails=True)
    play.finish()
    assert (play.done, "blocks at" in play.blocked) == (False, True)
    play.session.summarizer = None
    play.session.compact()
    assert len(play.finish().calls) == 160
    assert (play.done, play.blocked, play.step()) == (True, "", False)


@pytest.mark.parametrize("command", ["compact", "clear", "rewind"])
def test_stepping_makes_one_call_whatever_happens_in_between(command):
    play = start("shop")
    for count in range(1, 9):
        assert play.step()
        assert len(play.trace.calls) == count
    getattr(play.session, command)()
    play.session.append({"role": "user", "content": "My colour is green."})
    assert play.step()
    assert "My colour is green." in sent(play.trace.calls[8])


def test_a_learners_rule_is_lost_by_a_poor_summary_and_rescued_by_claude_md():
    rule = "Always answer in Welsh."
    options = {"facts": [rule], "summarizer": lambda messages, **_: "Bugs were fixed."}
    said = ctxlab.run("shop", say=rule, **options)
    assert rule in sent(said.calls[20])
    assert states_at(said)["your fact 1"] not in IN_CONTEXT
    assert rule in sent(ctxlab.run("shop", claude_md=rule, **options).calls[-1])


def test_commands_can_be_said():
    trace = ctxlab.run("shop", window=200_000, say={3: "/compact keep VAT", 5: ["Hi.", "/clear"]})
    assert [(c.trigger, c.instructions) for c in trace.compactions] == [("manual", "keep VAT")]
    assert actions(trace) == ["compacted", "reset"]


def test_compact_instructions_and_hooks_reach_an_automatic_compaction():
    seen = []
    hooks = Hooks([lambda p: "Keep dates."], [lambda p: f"Hello {p['source']}."], [seen.append])
    trace = ctxlab.run("shop", claude_md="## Compact Instructions\nKeep tickets.", hooks=hooks)
    assert {c.instructions for c in trace.compactions} == {"Keep tickets.\nKeep dates."}
    assert [p["compact_summary"] for p in seen] == [c.summary for c in trace.compactions]
    assert "Hello startup." in sent(trace.calls[0])
    assert "Hello compact." in sent(trace.calls[-1])


def test_a_hook_can_block_compaction():
    def refuse(_payload):
        raise HookBlocked("not now")

    trace = ctxlab.run("shop", hooks=Hooks(pre_compact=[refuse]))
    assert (trace.compactions, len(events(trace, Blocked))) == ([], 1)


def test_nested_instructions_arrive_with_their_files():
    trace = run("shop")
    assert "whole number of cents" in sent(trace.calls[0])
    assert ["Card numbers" in sent(trace.calls[n]) for n in (8, 9)] == [False, True]


def test_sub_agents_do_the_same_work_and_leave_the_parent_cleaner():
    split, alone = run("research"), run("research", subagents=False)
    assert (len(split.subagents), alone.subagents) == (3, [])

    def work(*traces):
        return sorted(b.text for trace in traces for b in results(trace) if b.tool != "Agent")

    assert work(split, *split.subagents) == work(alone)
    assert split.calls[-1].context_tokens * 2 < alone.calls[-1].context_tokens
    assert states_at(split)["last pickup"] is None  # only a sub-agent ever read it


def test_sub_agents_compact_in_windows_of_their_own():
    trace = run("research", subagent_window=6_000, subagent_policy="claude-code")
    assert (trace.limits.window, trace.compactions) == (24_000, [])
    assert {(t.limits.window, t.setup.policy) for t in trace.subagents} == {(6_000, "claude-code")}
    assert [len(t.calls) for t in trace.subagents] == [9, 9, 9]
    assert trace.subagents[0].compactions


def test_memory_is_written_corrected_deleted_and_loaded(tmp_path):
    trace = ctxlab.run("memory", memory=tmp_path)
    assert [(event.action, event.memory_type) for event in events(trace, Remembered)] == [
        *[("written", type_) for type_ in ("user", "feedback", "project", "reference")],
        ("updated", "project"),
        ("deleted", ""),
    ]
    assert len(MemoryStore(tmp_path).memories()) == 3
    for call in (trace.calls[-1], ctxlab.run("research", memory=tmp_path).calls[0]):
        found = [words in sent(call) for words in ("19 March", "12 March", "Teapot", "for now")]
        assert found == [True, False, False, False]


def test_nothing_is_written_to_disk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert events(ctxlab.run("memory"), Remembered)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("options", "error", "cause"),
    [
        ({"name": "shoop"}, CtxlabError, "no scenario 'shoop'; there are: shop"),
        ({"policy": "flod"}, CtxlabError, "flod"),
        ({"window": 1_200}, ContextFull, "cannot hold a request"),
        ({"summariser_fails": True}, CtxlabError, "no option 'summariser_fails'"),
        ({"api_limit": True}, CtxlabError, "number of tokens"),
        ({"say": {99: "x"}}, CtxlabError, "from 0 to 11"),
        ({"say": [" "]}, CtxlabError, "not blank"),
        ({"facts": [5]}, CtxlabError, "sentence or a ctxlab.Fact"),
        ({"hooks": [print]}, CtxlabError, "Hooks"),
    ],
)
def test_bad_options_get_one_sentence(options, error, cause):
    with pytest.raises(error, match=cause):
        ctxlab.run(**{"name": "shop", **options})
