"""The Agent SDK's stream-json."""

import json

import ctxlab
from tests.support.transcript import text, use


class Stream:
    def __init__(self):
        self.frames = []
        self.frame("system", subtype="init", cwd="/shop", claude_code_version="2.1.300")

    def frame(self, type_, parent=None, **fields):
        link = {"session_id": "s", "uuid": f"u{len(self.frames)}", "parent_tool_use_id": parent}
        self.frames.append({"type": type_, **link, **fields})

    def user(self, block, parent=None, **fields):
        self.frame("user", parent, message={"role": "user", "content": [block]}, **fields)

    def reply(self, block, tokens, parent=None, id=None):
        usage = {"input_tokens": tokens, "output_tokens": 1}
        message = {"id": id or f"m{tokens}", "model": "claude-opus-4-6", "usage": usage}
        self.frame("assistant", parent, message=message | {"content": [block]})

    def load(self, folder):
        (folder / "run.jsonl").write_text("\n".join(map(json.dumps, self.frames)))
        return ctxlab.load(folder / "run.jsonl")


def result(id_):
    return {"type": "tool_result", "tool_use_id": id_, "content": "Two."}


def test_parallel_sub_agents_have_contexts_of_their_own(tmp_path):
    s = Stream()
    s.reply(use("a", "Agent", description="Count", prompt="Go"), 20_000)
    s.reply(use("b", "Agent", description="Weigh", prompt="Go"), 20_000)
    s.user(text("Go"), "b")
    s.user(text("Go"), "a")
    s.reply(text("Two kilos."), 8_000, "b")
    s.reply(text("Two."), 9_000, "a")
    s.user(result("a"))
    s.user(result("b"))
    s.reply(text("Two files."), 20_200)
    s.frame("result", modelUsage={"claude-opus-4-6[1m]": {"contextWindow": 1_000_000}})
    trace = s.load(tmp_path)
    assert [call.context_tokens for call in trace.calls] == [20_000, 20_200]
    sizes = {agent.about.title: agent.calls[0].context_tokens for agent in trace.subagents}
    assert sizes == {"Count": 9_000, "Weigh": 8_000}
    kinds = {b.kind for each in (trace, *trace.subagents) for b in each.blocks.values()}
    assert "prompt" not in kinds
    assert (trace.limits.window, trace.about.client) == (1_000_000, "Claude Code 2.1.300")
    assert trace.skipped == []


def test_a_compaction_and_a_reset(tmp_path):
    s = Stream()
    s.user(text("Fix the bill"))
    s.reply(text("Fixed."), 160_000)
    about = {"trigger": "manual", "pre_tokens": 160_050}
    s.frame("system", subtype="compact_boundary", compact_metadata=about)
    summary = "This session is being continued from a previous conversation. The bill."
    s.user(text(summary), isSynthetic=True)
    s.reply(text("On."), 30_000)
    s.frame("conversation_reset")
    s.user(text("Anew"))
    s.reply(text("Yes."), 29_000)
    trace = s.load(tmp_path)
    (event,) = trace.compactions
    assert (event.trigger, event.tokens_before, event.summary) == ("manual", 160_050, summary)
    assert [len(call.messages) for call in trace.calls] == [1, 1, 1]


def test_partial_messages_give_the_true_output_count(tmp_path):
    s = Stream()
    s.frame("stream_event", event={"type": "message_start", "message": {"id": "m"}})
    s.reply(text("word " * 300), 20_000, id="m")
    ending = {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 400}}
    s.frame("stream_event", event={"type": "message_delta", **ending})
    assert s.load(tmp_path).calls[0].usage.output_tokens == 400
