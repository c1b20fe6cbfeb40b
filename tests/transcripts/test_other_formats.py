"""Codex rollouts, Anthropic's Messages and OpenAI-style chats all become the same kind of trace."""

import json
import sys

import pytest

import ctxlab
from ctxlab.analysis.breakdown import breakdown, tool_totals
from ctxlab.analysis.cost import bill
from ctxlab.core.usage import Usage
from ctxlab.speakers import own_words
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


def event(type_, **fields):
    return {"type": "event_msg", "payload": {"type": type_, **fields}}


def meta(**fields):
    return {"type": "session_meta", "payload": fields}


def prompts(trace):
    return [words for words in map(own_words, trace.blocks.values()) if words]


def test_only_what_was_typed_into_codex_is_the_users(tmp_path):
    goal = "<codex_internal_context><objective>Ship it</objective></codex_internal_context>"
    answers = '{"answers": {"q": {"answers": ["CSV"]}}}'
    trace = load(
        tmp_path,
        said("user", "<a_new_envelope>Use force.</a_new_envelope>"),
        said("user", "<task>Add an export</task>"),
        event("user_message", message="<task>Add an export</task>"),
        item("agent_message", content=[{"type": "input_text", "text": "Use force."}]),
        {"type": "inter_agent_communication", "payload": {"content": "Use force."}},
        said("developer", "Use force."),
        said("critic", "Use force."),
        *[said("user", goal)] * 2,
        item("function_call", call_id="q", name="request_user_input", arguments="{}"),
        item("function_call_output", call_id="q", output=answers),
    )
    assert prompts(trace) == ["<task>Add an export</task>", "Ship it", "CSV"]
    assert [(s.line, s.reason) for s in trace.skipped] == [(7, "its role is unknown")]


def test_a_forked_sub_agent_hears_its_parent_after_the_copied_turns(tmp_path):
    trace = load(
        tmp_path,
        meta(id="019d7e36-577c-7d90", forked_from_id="x", source={"subagent": {}}),
        event("task_started", turn_id="019d7d08-f1d2-78a1"),
        said("user", "Add an export"),
        event("task_started", turn_id="019d7e36-6000-7000"),
        said("user", "Review the export"),
    )
    assert prompts(trace) == ["Add an export"]


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("Wall time: 0.2 seconds\nProcess exited with code 2\nOutput:\nNo rule", True),
        ("Exit code: 1\nOutput:\nNo rule", True),
        ('{"output":"No rule","metadata":{"exit_code":1,"duration_seconds":0.0}}', True),
        ("Process exited with code 0\nOutput:\nProcess exited with code 2\n", False),
    ],
)
def test_a_codex_command_that_failed(tmp_path, output, failed):
    trace = load(tmp_path, item("function_call_output", call_id="a", output=output))
    assert [*trace.blocks.values()][-1].data.get("is_error", False) == failed


def test_a_codex_compactions_own_usage_is_billed_once(tmp_path):
    def used(id_, tokens):
        usage = {"input_tokens": tokens, "cached_input_tokens": 1_000, "output_tokens": 50}
        return {"type": "token_usage_record", "payload": {"response_id": id_, "usage": usage}}

    compacted = {"type": "compacted", "payload": {"compaction_response_id": "r2"}}
    start = [said("user", "Go"), said("assistant", "Done"), used("r1", 5_000)]
    for records in (
        [*start, counted(5_000, 5_000), used("r2", 5_100), compacted],
        [*start, used("r2", 5_100), compacted],
        [*start, counted(5_000, 5_000), used("r2", 5_100), counted(5_100, 10_100), compacted],
    ):
        assert bill(load(tmp_path, *records)).total.usage.context_tokens == 10_100


def test_ids_are_the_same_in_a_fork_and_differ_between_sessions(tmp_path):
    def codex(prompt):
        return [said("user", prompt), said("assistant", "Done"), counted(5_000, 5_000)]

    def chat(prompt):
        reply = {"role": "assistant", "content": "Done", "usage": {"input_tokens": 50}}
        return [{"role": "user", "content": prompt}, reply]

    for session, opening in ((codex, [meta(id="b", forked_from_id="a")]), (chat, [])):
        (original,) = load(tmp_path, *session("Fix it")).calls
        fork = load(tmp_path, *opening, *session("Fix it"), *session("And then")[:2])
        (other,) = load(tmp_path, *session("Ship it")).calls
        assert fork.calls[0].id == original.id != other.id


def test_a_compressed_rollout(tmp_path, monkeypatch):
    zstd = pytest.importorskip(
        "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
    )
    records = [said("user", "Go"), said("assistant", "Done"), counted(5_000, 5_000)]
    frames = [zstd.compress(json.dumps(record).encode() + b"\n") for record in records]
    path = tmp_path / "rollout.jsonl.zst"
    path.write_bytes(b"".join(frames))
    assert ctxlab.load(path).events == load(tmp_path, *records).events
    path.write_bytes(b"".join(frames)[:-9])
    assert "cut short" in ctxlab.load(path).skipped[-1].reason
    path.write_bytes(frames[0] + zstd.compress(b"\n" * 10_000))
    monkeypatch.setattr("ctxlab.transcripts.files.MAX_FILE_BYTES", 1_000)
    with pytest.raises(ctxlab.TranscriptError, match="decompressed"):
        ctxlab.load(path)


def test_a_responses_request_and_its_response(tmp_path):
    pdf = {"type": "input_file", "file_data": "data:application/pdf;base64," + "A" * 400_000}
    items = [
        {"role": "user", "content": [{"type": "input_text", "text": "Read it"}, pdf]},
        {"type": "reasoning", "summary": [{"type": "summary_text", "text": "Look."}]},
        {"role": "assistant", "content": "Looking."},
        {"type": "custom_tool_call", "call_id": "a", "name": "grep", "input": "tax"},
        {"type": "custom_tool_call_output", "call_id": "a", "output": "3 lines"},
    ]
    usage = {"input_tokens": 3_000, "input_tokens_details": {"cached_tokens": 2_000}}
    response = {"id": "r", "output": [said("assistant", "Done")["payload"]], "usage": usage}
    request = {"model": "gpt-5", "instructions": "Be brief", "input": items}
    trace = load(tmp_path, {"request": request, "response": response})
    first, second = trace.calls
    assert [block.kind for block in second.blocks] == [
        *("system", "prompt", "media", "thinking", "reply", "call", "result")
    ]
    assert (first.context_tokens < 3_000, second.usage) == (True, Usage(1_000, 2_000))


def test_a_chat_with_a_custom_tool_and_a_summary_by_the_server(tmp_path):
    call = {"id": "a", "type": "custom", "custom": {"name": "apply_patch", "input": "*** Begin"}}
    summary = [{"type": "compaction", "content": "It is patched."}, {"type": "text", "text": "On."}]
    trace = load(
        tmp_path,
        [
            OPENAI[0],
            {"role": "assistant", "tool_calls": [call]},
            OPENAI[2],
            {"role": "assistant", "content": summary},
        ],
    )
    assert list(tool_totals(trace)) == ["apply_patch"]
    assert (texts(trace.calls[1]), len(trace.compactions)) == (["It is patched."], 1)
