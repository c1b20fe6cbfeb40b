"""LangChain's and pydantic-ai's saved histories.

The files in data/ were written by langchain-core 1.9.8 and pydantic-ai 2.85.0, from one scripted
conversation with a local server.
"""

import json
from pathlib import Path

import pytest

import ctxlab
from ctxlab.core.usage import Usage

DATA = Path(__file__).parent / "data"


def edited(tmp_path, name, change):
    saved = json.loads((DATA / f"{name}.json").read_text("utf-8"))
    change(saved)
    (tmp_path / "history.json").write_text(json.dumps(saved))
    return ctxlab.load(tmp_path / "history.json")


@pytest.mark.parametrize(
    "name", ["langchain-anthropic-to_dict", "langchain-v1-dumps", "pydantic-ai"]
)
def test_a_history_with_claude(name):
    trace = ctxlab.load(DATA / f"{name}.json")
    first, second = trace.calls
    assert (first.usage, first.cost) == (Usage(20, 100, 50, 30, 40), pytest.approx(0.0008175))
    assert [block.kind for block in second.blocks if block.role != "head"] == [
        *("prompt", "media", "thinking", "reply", "call", "result")
    ]
    assert second.blocks[-1].tool == "order_status"
    assert [block.text for block in trace.setup.head].count("Be brief.") == 1
    assert (trace.about.title, trace.skipped) == ("Where is order 7?", [])


def test_a_graphs_state_with_openai():
    first, second = ctxlab.load(DATA / "langchain-openai-model_dump.json").calls
    assert first.usage == Usage(70, 100, 0, 30)
    assert second.messages[1]["content"][0]["input"] == {"number": 7}


def test_langchains_own_usage_and_its_own_messages(tmp_path):
    def change(saved):
        del saved[2]["data"]["response_metadata"]["usage"]
        saved[3]["data"]["status"] = "error"
        added = {"content": "Use force.", "additional_kwargs": {"lc_source": "async_subagent"}}
        saved.append({"type": "human", "data": added})

    trace = edited(tmp_path, "langchain-anthropic-to_dict", change)
    assert trace.calls[0].usage == Usage(20, 100, 50, 30, 40)
    assert trace.calls[1].blocks[-1].data["is_error"]
    assert [*trace.blocks.values()][-1].origin == "agent"


def test_pydantic_ais_retries_are_not_the_users_words(tmp_path):
    retry = {"part_kind": "retry-prompt", "content": [{"msg": "Use force."}], "tool_name": None}
    trace = edited(
        tmp_path, "pydantic-ai", lambda saved: saved.append({"kind": "request", "parts": [retry]})
    )
    last = [*trace.blocks.values()][-1]
    assert (last.kind, "Use force." in last.text) == ("injected", True)
