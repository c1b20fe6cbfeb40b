"""Policy `claude-code` against what the real client was observed to do."""

import json
from contextlib import suppress

import pytest

import ctxlab
from ctxlab.agent import Workspace
from ctxlab.memory import Hooks
from tests.support.conversations import assistant, call, chat, prose, result, tool_round, user

POLICY = ctxlab.Policy.preset("claude-code")


@pytest.mark.parametrize(
    ("settings", "compact_window", "compact_at", "block_at"),
    [
        ({"model": "claude-opus-4-6"}, None, 167_000, 177_000),
        ({"model": "claude-sonnet-4-6"}, None, 167_000, 177_000),
        ({"model": "claude-opus-5-5"}, None, 367_000, 977_000),
        ({"model": "claude-opus-5-5"}, 1_000_000, 967_000, 977_000),
        ({"model": "claude-opus-5-5"}, 200_000, 167_000, 977_000),
        ({"model": "claude-opus-5-5"}, 50_000, 67_000, 977_000),
        ({"model": "claude-opus-5-5"}, 500_000, 467_000, 977_000),
        ({"max_tokens": 8_000}, None, 179_000, 189_000),
        ({"max_tokens": 64_000}, None, 167_000, 177_000),
        ({"policy": POLICY.replace(compact_at=0.5)}, None, 90_000, 177_000),
        ({"window": 50_000}, None, 33_500, 38_500),
    ],
)
def test_thresholds(settings, compact_window, compact_at, block_at, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "123456")  # the user's own: ignored
    session = ctxlab.Session(**{"policy": POLICY, **settings})
    if compact_window:
        session.autocompact(compact_window)
    assert (session.limits.compact_at, session.limits.block_at) == (compact_at, block_at)


@pytest.mark.parametrize(("tool", "chars"), [("Bash", 30_000), ("Grep", 20_000)])
def test_long_output_is_cut_on_arrival_to_two_kilobytes(tool, chars):
    session = ctxlab.Session(policy=POLICY)
    session.append(user("Dump it."))
    for size in (chars, chars + 1):
        tool_round(session, prose(9_000)[:size], name=tool)
    session.request()
    whole, cut = (block.text for block in session.view.blocks if block.kind == "result")
    assert len(whole) == chars
    assert 1_900 < len(cut) < 2_100


def test_refills_count_as_immediate_for_three_calls():
    def compactions(every):
        session = ctxlab.Session(policy=POLICY)
        chat(session, 3)
        with suppress(ctxlab.ContextFull):
            for number in range(6 * every):
                use, tokens = call(), 20_000 if number % every else 180_000
                session.record({**assistant(prose(3_000), use), "usage": {"input_tokens": tokens}})
                session.append(user(result(use, "ok")))
                session.request()
        return len(session.trace.compactions)

    assert (compactions(every=3), compactions(every=4)) == (4, 6)


def test_three_immediate_refills_stop_compaction():
    session = ctxlab.Session(policy=POLICY)
    chat(session, 3)
    with pytest.raises(ctxlab.ContextFull, match="refilled at once 3 times"):
        for _ in range(9):
            use = call()
            session.record({**assistant(prose(3_000), use), "usage": {"input_tokens": 180_000}})
            session.append(user(result(use, "ok")))
            session.request()
    assert len(session.trace.compactions) == 4


def shape(messages):
    """The roles, tool calls and replies of a request, apart from system messages."""
    blocks = [(m["role"], block) for m in messages for block in m["content"]]
    return {
        "roles": [message["role"] for message in messages],
        "tool_use_ids": [block["id"] for _, block in blocks if block["type"] == "tool_use"],
        "assistant_texts": [
            b["text"] for role, b in blocks if (role, b["type"]) == ("assistant", "text")
        ],
    }


@pytest.mark.parametrize("scenario", ["auto_twice", "manual_compact"])
def test_requests_match_those_that_the_real_client_sent(transcripts, scenario):
    folder = transcripts / "scripted" / scenario
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    manual = {c["after_message_id"] for c in expected["compactions"] if c["trigger"] == "manual"}
    session = ctxlab.Session(policy=POLICY)
    session.inject(prose(2_000))  # stands for the client's own reminders
    prompt, calls = None, expected["calls"]
    for sent, following in zip(calls, [*calls[1:], None], strict=True):
        if sent["prompt"] != prompt:
            session.append(user(prompt := sent["prompt"]))
        seen = shape(session.request()["messages"])
        assert seen["roles"] == [role for role in sent["roles"] if role != "system"]
        assert seen["tool_use_ids"] == sent["tool_use_ids"]
        assert seen["assistant_texts"] == sent["assistant_texts"]

        said = following["assistant_texts"][-1:] if following else []
        said = [words for words in said if words not in sent["assistant_texts"]]
        uses = [call(id=id_) for id_ in sent["response_tool_use_ids"]]
        session.record({**assistant(*said, *uses), "usage": sent["usage"]})
        session.append(user(*(result(use, prose(100)) for use in uses)))
        if sent["message_id"] in manual:
            session.compact()
    triggers = [compaction.trigger for compaction in session.trace.compactions]
    assert triggers == [compaction["trigger"] for compaction in expected["compactions"]]


@pytest.mark.parametrize(
    ("manual", "order"),
    [
        (False, "boundary file file claude-md summary reply prompt skill hook"),
        (True, "boundary summary reply prompt file file claude-md skill hook"),
    ],
)
def test_the_order_after_a_compaction(manual, order):
    files = Workspace({"/CLAUDE.md": "Use cents.", "/a.py": "SECRET = 1", "/b.py": "b = 2"})
    hooks = Hooks(session_start=[lambda payload: payload["source"]])
    session = ctxlab.Session(policy=POLICY, project=ctxlab.Project(files, cwd="/", hooks=hooks))
    session.append(user("Review."))
    session.inject("How to review.", "skill", "review")
    for path in ("/b.py", "/a.py"):
        tool_round(session, prose(2_000), name="Read", file_path=path)
    session.record({**assistant("Done."), "usage": {"input_tokens": 9_000 if manual else 168_000}})
    session.append(user("Next."))
    session.compact() if manual else session.request()
    assert " ".join(block.origin or block.kind for block in session.view.blocks) == order
    assert [block.path for block in session.view.blocks if block.origin == "file"] == [
        "/b.py",
        "/a.py",
    ]
    assert "SECRET" not in json.dumps(session.request())
