"""The readers against published transcripts, and against what a server really received."""

import json

import pytest

import ctxlab
from ctxlab.analysis.breakdown import breakdown
from ctxlab.analysis.cost import bill
from ctxlab.core.events import Called
from ctxlab.speakers import own_words

SCENARIOS = (
    *("auto_twice", "big_output", "clear", "failures", "fork", "manual_compact"),
    *("parallel_tools", "reactive", "rewind", "subagent"),
)
FIELDS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")


def scenario(transcripts, name):
    folder = transcripts / "scripted" / name
    traces = {path.stem: ctxlab.load(path) for path in folder.glob("projects/*/*.jsonl")}
    return json.loads((folder / "expected.json").read_text("utf-8")), traces


def found(messages, role, type_, key):
    blocks = [b for m in messages if m["role"] == role for b in m["content"]]
    return [block[key] for block in blocks if block["type"] == type_]


def usage_of(usage):
    return {field: getattr(usage, field) for field in FIELDS}


@pytest.mark.parametrize("name", SCENARIOS)
def test_each_call_is_what_the_server_received(transcripts, name):
    expected, traces = scenario(transcripts, name)
    for wanted in expected["calls"] + expected["subagent_calls"]:
        trace = traces[wanted["session_id"]]
        owners = trace.subagents if wanted["agent_id"] else [trace]
        (call,) = [c for owner in owners for c in owner.calls if c.id == wanted["message_id"]]
        sent = call.messages
        assert usage_of(call.usage) == wanted["usage"]
        assert found(sent, "assistant", "tool_use", "id") == wanted["tool_use_ids"]
        assert found(sent, "user", "tool_result", "tool_use_id") == wanted["tool_result_ids"]
        assert found(sent, "assistant", "text", "text") == wanted["assistant_texts"]
        roles = [message["role"] for message in sent]
        if name == "manual_compact" and wanted["summaries_in_context"]:
            roles.insert(1, "system")  # the client sent an empty one there, and no row records it
        assert roles == wanted["roles"]
        summaries = [block.text for block in call.blocks if block.kind == "summary"]
        assert len(summaries) == len(wanted["summaries_in_context"])
        assert all(map(str.__contains__, summaries, wanted["summaries_in_context"]))


@pytest.mark.parametrize("name", SCENARIOS)
def test_compactions_and_their_summarising_calls(transcripts, name):
    expected, traces = scenario(transcripts, name)
    for wanted in expected["compactions"]:
        trace = traces[wanted["session_id"]]
        owners = trace.subagents if wanted["agent_id"] else [trace]
        ((owner, event),) = [
            (owner, event)
            for owner in owners
            for event in owner.compactions
            if wanted["summary_marker"] in event.summary
        ]
        assert (event.trigger, event.instructions) == (
            wanted["trigger"],
            wanted["instructions"] or "",
        )
        hidden = [owner.blocks[id_] for id_ in event.hidden]
        calls = [block.data["id"] for block in hidden if block.kind == "call"]
        assert calls == wanted["summarised_tool_use_ids"]
        paid = owner.events[owner.events.index(event) - 1]
        assert isinstance(paid, Called)
        assert (paid.purpose, usage_of(paid.usage)) == ("summary", wanted["summary_usage"])


def test_real_sessions_have_exact_calls_usage_and_compactions(transcripts):
    expected = json.loads((transcripts / "real" / "expected.json").read_text("utf-8"))
    for name, wanted in expected.items():
        trace = ctxlab.load(transcripts / "real" / name)
        got = {field: sum(getattr(c.usage, field) for c in trace.calls) for field in FIELDS}
        got["calls"] = len(trace.calls)
        got["compactions"] = [event.tokens_before for event in trace.compactions]
        assert got == wanted, name
        assert trace.skipped == [], name


def test_at_every_real_call_the_parts_add_up(transcripts):
    for path in [*transcripts.glob("[rv]*/*/*.jsonl"), *transcripts.glob("other/*/*.*")]:
        if path.name.startswith("LICENSE"):
            continue
        trace = ctxlab.load(path)
        assert trace.calls and not trace.skipped, path.name
        assert all(block.tokens >= 0 for block in trace.blocks.values()), path.name
        for call in trace.calls[::7]:
            assert sum(breakdown(trace, call.step).by_kind.values()) == call.context_tokens


def test_codex_usage_adds_up_to_the_rollouts_own_total(transcripts):
    for path in transcripts.glob("other/*/codex-*.jsonl"):
        payloads = (json.loads(line)["payload"] for line in path.read_bytes().splitlines())
        *_, total = (p["info"]["total_token_usage"] for p in payloads if p.get("info"))
        calls = ctxlab.load(path).calls
        assert sum(call.context_tokens for call in calls) == total["input_tokens"]
        assert sum(call.usage.output_tokens for call in calls) == total["output_tokens"]


def test_the_bill_is_the_clients_own(transcripts):
    for name in ("auto_twice", "subagent", "reactive"):
        (path,) = (transcripts / "scripted" / name).glob("projects/*/*.jsonl")
        records = map(json.loads, path.read_bytes().splitlines())
        *_, state = (record for record in records if record["type"] == "cost-state")
        assert bill(ctxlab.load(path)).total.dollars == pytest.approx(state["totalCostUSD"])


def test_other_teams_sessions_have_the_calls_and_compactions_of_their_files(transcripts):
    sessions = ctxlab.list_sessions(transcripts / "varied")
    assert len(sessions) == 21
    for session in sessions:
        rows = [json.loads(line) for line in session.path.read_bytes().splitlines()]
        outputs = {}
        for message in (row["message"] for row in rows if row["type"] == "assistant"):
            if message["model"] != "<synthetic>":
                tokens = message["usage"]["output_tokens"]
                outputs[message["id"]] = max(tokens, outputs.get(message["id"], 0))
        before = [row["compactMetadata"]["preTokens"] for row in rows if "compactMetadata" in row]
        trace = ctxlab.load(session)
        assert {call.id: call.usage.output_tokens for call in trace.calls} == outputs, session.path
        assert [event.tokens_before for event in trace.compactions] == before
        assert (session.title, session.compactions) == (trace.about.title, len(before))
        assert trace.skipped == []
        for words in map(own_words, trace.blocks.values()):
            assert not words.startswith(("<", "Tool loaded", "The user wants", "/compact"))
            assert "selected markdown" not in words
