"""Codex rollouts, Anthropic's Messages and OpenAI-style chats all become the same kind of trace."""

import json

import pytest

import ctxlab
from ctxlab.analysis.breakdown import breakdown, tool_totals
from ctxlab.core.usage import Usage
from tests.support.transcript import texts, use

ANTHROPIC = [
    {"role": "user", "content": "Fix it"},
    {"role": "assistant", "content": [use("a", file_path="a.py")]},
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": "x = 1"}]},
    {"role": "assistant", "content": "Done"},
]
CALL = {"id": "a", "function": {"name": "Read", "arguments": '{"file_path": "a.py"}'}}
OPENAI = [
    {"role": "user", "content": "Fix it"},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "a", "content": "x = 1"},
    {"role": "assistant", "content": "Done"},
]


def load(tmp_path, *values):
    path = tmp_path / "file"
    path.write_text("\n".join(map(json.dumps, values)), "utf-8")
    return ctxlab.load(path)


@pytest.mark.parametrize("messages", [ANTHROPIC, OPENAI])
@pytest.mark.parametrize("shape", ["array", "request", "lines"])
def test_messages_without_usage_have_estimated_calls(tmp_path, messages, shape):
    values = {"array": [messages], "request": [{"messages": messages}], "lines": messages}
    trace = load(tmp_path, *values[shape])
    assert [call.event.recorded for call in trace.calls] == [False, False]
    assert trace.calls[1].messages[1:] == ANTHROPIC[1:3]
    assert (list(tool_totals(trace)), breakdown(trace).recorded) == (["Read"], False)


def test_a_requests_tools_and_system_prompt_are_its_head(tmp_path):
    request = {"model": "claude-opus-4-6", "system": "Be brief", "tools": [{"name": "Read"}]}
    trace = load(tmp_path, request | {"messages": ANTHROPIC[:1]})
    assert [(block.kind, block.text) for block in trace.setup.head] == [
        ("tools", '[{"name":"Read"}]'),
        ("system", "Be brief"),
    ]
    assert (trace.calls, trace.setup.model) == ([], "claude-opus-4-6")


def test_a_logged_response_anchors_the_sizes(tmp_path):
    usage = {"prompt_tokens": 120, "completion_tokens": 5}
    usage["prompt_tokens_details"] = {"cached_tokens": 100}
    response = {"id": "r", "usage": usage, "choices": [{"message": OPENAI[3]}]}
    trace = load(tmp_path, {"messages": OPENAI[:3], "response": response})
    assert (trace.calls[1].id, trace.calls[1].usage) == ("r", Usage(20, 100, 0, 5))
    assert sum(block.tokens for block in trace.calls[1].blocks) == 120


def test_a_bad_message_is_listed_by_its_number(tmp_path):
    trace = load(tmp_path, [*OPENAI[:2], None, *OPENAI[2:], {"role": "usr", "content": "x"}])
    assert ([s.line for s in trace.skipped], len(trace.calls)) == ([3, 6], 2)


def item(type_, **fields):
    return {"type": "response_item", "payload": {"type": type_, **fields}}


def said(role, text):
    return item("message", role=role, content=[{"type": "input_text", "text": text}])


def counted(tokens, total):
    last = {"input_tokens": tokens, "cached_input_tokens": 1_000, "output_tokens": 50}
    info = {"last_token_usage": last, "total_token_usage": {"input_tokens": total}}
    info["model_context_window"] = 258_400
    return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}


@pytest.mark.parametrize("usage_first", [True, False])
def test_a_codex_rollout(tmp_path, usage_first):
    round_ = [counted(5_000, 5_000), item("function_call_output", call_id="a", output="a.py")]
    kept = [said("user", "Fix it")["payload"], {"type": "compaction", "encrypted_content": "x"}]
    trace = load(
        tmp_path,
        {"type": "session_meta", "payload": {"base_instructions": {"text": "Be brief"}}},
        said("user", "<environment_context>zsh</environment_context>"),
        {"type": "turn_context", "payload": {"model": "gpt-5"}},
        said("user", "Fix it"),
        item("function_call", call_id="a", name="shell", arguments='{"cmd": "ls"}'),
        *(round_ if usage_first else round_[::-1]),
        counted(5_000, 5_000),  # the same usage, told again
        said("assistant", "Done"),
        counted(5_090, 10_090),
        {"type": "compacted", "payload": {"message": "", "replacement_history": kept}},
        said("user", "Taken back"),
        {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}},
        said("assistant", "Again"),
        counted(5_500, 15_590),
    )
    first, second, third = trace.calls
    assert (first.usage, first.cost) == (Usage(4_000, 1_000, 0, 50), pytest.approx(0.005625))
    assert (trace.limits.window, trace.about.window_inferred) == (258_400, False)
    assert [block.kind for block in first.blocks] == ["tools", "system", "injected", "prompt"]
    assert texts(second)[1:] == ["Fix it", "ls", "a.py"]
    assert (texts(third), third.blocks[2]) == (["Fix it", ""], first.blocks[3])
    assert [event.tokens_after for event in trace.compactions] == [5_500]
