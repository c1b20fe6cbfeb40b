"""Fuzzes the transcript readers, then inspect and replay. Only a CtxlabError may come out.

pip install atheris; python -m tests.fuzz.fuzz_transcripts -max_total_time=120
"""

import copy
import gc
import io
import json
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ctxlab.transcripts", "ctxlab.analysis"]):
    import ctxlab.analysis.replay
    import ctxlab.transcripts

from ctxlab.cli import main
from ctxlab.core.view import View
from tests.support.transcript import short_session, text, use
from tests.transcripts.test_frameworks import DATA
from tests.transcripts.test_other_formats import ANTHROPIC, OPENAI, counted, item, said
from tests.transcripts.test_stream import Stream, result
from tests.transcripts.test_subagents import child

ODD = [
    *(
        None,
        True,
        -1,
        0,
        3,
        10**12,
        10**30,
        1e308,
        "",
        " ",
        "x",
        "\ud83d",
        "\x1b[2J",
        [],
        [1],
        [[]],
    ),
    *({}, {"type": 1}, {"type": "text"}, [{"type": "image"}], "0001-01-01", "9999-12-31T23:59"),
]
FOLDER = tempfile.TemporaryDirectory()
PATH = Path(FOLDER.name, "session.jsonl")


def claude_rows():
    t = short_session()
    image = {"type": "image", "source": {"type": "base64", "data": "AAAA"}}
    fork = t.user([text("<command-name>/x</command-name><command-args>y</command-args>"), image])
    t.reply({"type": "thinking", "thinking": "", "signature": "s"}, 21_300, id="m")
    kept = t.reply(use("t2", "Task", prompt="Where is tax?"), 21_300, id="m")
    t.rows += child().rows
    t.result("t2", [text("ok"), image], toolUseResult={"agentId": "a", "answers": {"q": "a"}})
    t.row(
        "system", subtype="microcompact_boundary", microcompactMetadata={"compactedToolIds": ["t1"]}
    )
    t.compact(30_000, trigger="manual", preservedMessages={"anchorUuid": "row-11", "uuids": [kept]})
    rendered = {"rendered": [{"content": "x"}], "renderedRole": "system"}
    t.row("attachment", attachment={"type": "date", "systemTurns": True}, **rendered)
    t.row("attachment", attachment={"type": "queued_command", "prompt": "also"})
    t.cached_reply(9_000, 12_000, usage={"iterations": [{"input_tokens": 5}] * 2})
    t.reply("Prompt is too long", 0, model="<synthetic>")
    t.user("again", parent=fork)
    t.cached_reply(0, 12_000)
    t.user("<command-name>/clear</command-name>")
    return [*t.rows, {"type": "ai-title", "aiTitle": "x"}]


def codex_rows():
    kept = [said("user", "Fix it")["payload"], {"type": "compaction"}]
    return [
        {"type": "session_meta", "payload": {"base_instructions": {"text": "x"}}},
        *(said("developer", "x"), said("user", "Fix it"), item("reasoning", summary=[text("x")])),
        item("function_call", call_id="a", name="shell", arguments='{"cmd": "ls"}'),
        *(counted(5_000, 1), item("function_call_output", call_id="a", output="a.py")),
        *(item("web_search_call", action={"q": "x"}), said("assistant", "x"), counted(5_100, 2)),
        {"type": "compacted", "payload": {"message": "x", "replacement_history": kept}},
        {"type": "event_msg", "payload": {"type": "thread_rolled_back", "num_turns": 1}},
        *(
            said("assistant", "x"),
            counted(5_100, 3),
            {"type": "event_msg", "payload": {"type": "user_message", "message": "x"}},
        ),
        {
            "type": "token_usage_record",
            "payload": {"response_id": "r", "usage": {"input_tokens": 9}},
        },
        {"type": "compacted", "payload": {"compaction_response_id": "r"}},
        item("agent_message", content=[{"type": "input_text", "text": "x"}]),
    ]


def stream_rows():
    s = Stream()
    s.frame("stream_event", event={"type": "message_start", "message": {"id": "m"}})
    s.reply(use("a", "Agent", prompt="Go"), 20_000, id="m")
    s.frame("stream_event", event={"type": "message_delta", "usage": {"output_tokens": 9}})
    s.user(text("Go"), "a")
    s.reply(text("Two."), 9_000, "a")
    s.user(result("a"))
    s.frame("system", subtype="compact_boundary", compact_metadata={"pre_tokens": 20_100})
    s.reply(text("On."), 20_000)
    s.frame("result", modelUsage={"claude-opus-4-6": {"contextWindow": 200_000}})
    return s.frames


RESPONSE = {"usage": {"prompt_tokens": 200}, "choices": [{"message": OPENAI[1]}], "created": 1}
SEEDS = [
    claude_rows(),
    codex_rows(),
    stream_rows(),
    *([json.loads(path.read_bytes())] for path in sorted(DATA.glob("*.json"))),
    [{"model": "m", "input": [row["payload"] for row in codex_rows()[1:5]], "output": []}],
    [{"system": [text("x")], "tools": [{"name": "x"}], "messages": ANTHROPIC, "model": "m"}],
    [
        {
            "messages": [{"role": "system", "content": "x"}, *OPENAI],
            "response": RESPONSE,
            "context_window": 9_000,
        }
    ],
]


def places(value):
    keys = list(value) if isinstance(value, dict) else range(len(value))
    for key in keys:
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


def damage(rows, dice):
    """Take a value out, or put in its place an odd one, or one from elsewhere in the file."""
    found = list(places(rows))
    if not found:
        return
    (holder, key), (other, other_key) = dice.PickValueInList(found), dice.PickValueInList(found)
    alike = [h[k] for h, k in found if k == key or {k, key} == {"uuid", "parentUuid"}]
    match dice.ConsumeIntInRange(0, 5):
        case 0:
            del holder[key]
        case 1:
            holder[key] = copy.deepcopy(other[other_key])
        case 2:
            holder[key] = copy.deepcopy(dice.PickValueInList(alike))
        case 3:
            rows.insert(
                dice.ConsumeIntInRange(0, len(rows)),
                rows.pop(dice.ConsumeIntInRange(0, len(rows) - 1)),
            )
        case _:
            holder[key] = copy.deepcopy(dice.PickValueInList(ODD))


def one_input(data):
    gc.unfreeze()  # the command freezes what it loaded, since it expects to exit
    dice = atheris.FuzzedDataProvider(data)
    rows = json.loads(json.dumps(dice.PickValueInList(SEEDS)))
    slow_too = dice.ConsumeIntInRange(0, 9)
    for _ in range(dice.ConsumeIntInRange(0, 8)):
        damage(rows, dice)
    raw = "\n".join(map(json.dumps, rows)).encode()
    at = dice.ConsumeIntInRange(0, len(raw) * 4)  # in a quarter of the files, damage bytes too
    PATH.write_bytes(raw[:at] + dice.ConsumeBytes(4) + raw[at + 2 :] if at < len(raw) else raw)
    with (
        suppress(ctxlab.CtxlabError),
        redirect_stdout(io.StringIO()),
        redirect_stderr(io.StringIO()),
    ):
        trace = ctxlab.load(PATH)
        check(trace)
        main(["inspect", str(PATH), "--json"])
        if slow_too == 1:
            main(["inspect", str(PATH)])
            main(["inspect", str(PATH), "--losses", "--find", "x", "--html", f"{PATH}.html"])
        ctxlab.replay(trace, dice.PickValueInList(["flood", "claude-code", "none"]))


def check(trace):
    view = View()
    for event in trace.events:
        view.apply(event)
        assert len({block.id for block in view.blocks}) == len(view.blocks), (
            "a block is there twice"
        )
    assert all(block.tokens >= 0 for block in trace.blocks.values())
    json.dumps([call.messages for call in trace.calls], ensure_ascii=False).encode()


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
