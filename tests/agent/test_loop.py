import pytest

from ctxlab import CtxlabError
from ctxlab.agent import Agent, Reply, ScriptedModel, Tool, Workspace, open_session
from ctxlab.memory import Project

WRITE = Reply("Writing.", [("Write", {"file_path": "/new", "content": "half"})])


def session_on(files=None, **settings):
    return open_session(Project(Workspace(files)), **settings)


def in_turn(*responses):
    """A model that gives these responses, and keeps the requests."""

    def model(request):
        model.requests.append(request)
        return responses[len(model.requests) - 1]

    model.requests = []
    return model


def delegate(name, prompt="Look."):
    return Reply(calls=[("Agent", {"description": name, "prompt": prompt})])


def texts(blocks, kind):
    return [block.text for block in blocks if block.kind == kind]


@pytest.mark.parametrize(("stop", "calls"), [("max_tokens", 2), ("refusal", 1)])
def test_a_call_that_was_cut_off_never_runs(stop, calls):
    session = session_on()
    model = in_turn(WRITE.message("1") | {"stop_reason": stop}, Reply("Sorry.").message("2"))
    Agent(session, model).run("Go.")
    assert session.files.paths() == []
    assert len(model.requests) == calls
    assert [b.data["is_error"] for b in session.view.blocks if b.kind == "result"] == [True]


def test_a_paused_reply_is_sent_back_as_it_is():
    paused = Reply("Searching.").message("1") | {"stop_reason": "pause_turn"}
    model = in_turn(paused, Reply("Found.").message("2"))
    assert Agent(session_on(), model).run("Go.") == "Found."
    last = model.requests[1]["messages"][-1]
    assert (last["role"], last["content"][0]["text"]) == ("assistant", "Searching.")


def test_an_interrupt_leaves_every_call_answered():
    @Tool
    def stop(use) -> str:
        raise KeyboardInterrupt

    session = session_on()
    agent = Agent(session, ScriptedModel([Reply(calls=[*WRITE.calls, ("Stop", {})]), "Fine."]))
    agent.tools = [*agent.tools, stop]
    with pytest.raises(KeyboardInterrupt):
        agent.run("Go.")
    results = texts(session.view.blocks, "result")
    assert results == ["Wrote 1 line to /new.", "The tool was interrupted."]
    assert agent.run("Carry on.") == "Fine."


def test_a_model_that_never_stops_is_stopped():
    session = session_on()
    with pytest.raises(CtxlabError, match="after 5 calls"):
        Agent(session, ScriptedModel([WRITE] * 9), max_calls=5).run("Go.")
    assert len(session.trace.calls) == 5


def test_a_sub_agent_sees_its_task_and_claude_md_and_returns_only_its_report():
    session = session_on({"CLAUDE.md": "Be brief.", "a": "long findings"})
    script = [delegate("look"), Reply(calls=[("Read", {"file_path": "/a"})]), "Report.", "Done."]
    assert Agent(session, ScriptedModel(script)).run("A private remark.") == "Done."
    [child] = session.trace.subagents
    seen = " ".join(block.text for block in child.calls[-1].blocks)
    assert ["Be brief." in seen, "long findings" in seen] == [True, True]
    assert ["private remark" in seen, "SaveMemory" in seen] == [False, False]
    assert texts(session.view.blocks, "result") == ["Report."]
    assert (child.about.title, len(session.trace.calls)) == ("look", 2)


def test_sub_agents_nest_three_deep():
    session = session_on()
    Agent(session, ScriptedModel([*map(delegate, "abcd"), *"4321"])).run("Go.")
    third = session.trace.subagents[0].subagents[0].subagents[0]
    assert third.subagents == []
    assert texts(third.blocks.values(), "result") == ["There is no tool named Agent."]


def test_a_sub_agent_that_fails_is_an_error_and_is_still_on_the_record():
    session = session_on()
    script = [delegate("big", "word " * 9_000), "It failed."]
    assert Agent(session, ScriptedModel(script), subagent_window=5_000).run("Go.") == "It failed."
    assert "blocks at" in texts(session.view.blocks, "result")[0]
    assert session.trace.subagents[0].limits.window == 5_000


def test_the_plan_and_a_skill_return_after_a_compaction_and_recall_finds_the_rest():
    skill = "---\ndescription: For releases\n---\nTag it twice."
    notes = "filler\n" * 300 + "The kettle is green.\n" + "filler\n" * 300
    files = {".claude/skills/ship/SKILL.md": skill, "notes": notes}
    session = session_on(files, summarizer=lambda messages, **_: "Work was done.")
    assert "- ship: For releases" in session.view.setup.head[-1].text
    calls = [("Skill", {"name": "ship"}), ("Plan", {"steps": "1. Boil."})]
    calls += [("Read", {"file_path": "/notes"})]
    recall = Reply(calls=[("Recall", {"query": "kettle"})])
    agent = Agent(session, ScriptedModel([Reply(calls=calls), "Done.", recall, "Green."]))
    agent.run("Go.")
    session.compact()
    back = {block.origin: block.text for block in session.view.blocks}
    assert "Tag it twice." in back["skill"]
    assert "1. Boil." in back["plan"]
    agent.run("What colour?")
    assert "The kettle is green." in texts(session.view.blocks, "result")[-1]
