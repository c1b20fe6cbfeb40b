"""Dollars by cause. Opus 4.6 costs $5 in and $25 out; a write is 1.25 times that, a read 0.1."""

import json
import re
from collections import Counter

import pytest

import ctxlab
from ctxlab.analysis.causes import causes
from ctxlab.analysis.causes.names import command_name
from ctxlab.analysis.cost import bill, cache_breaks
from ctxlab.cli import main
from ctxlab.core.usage import dollars_of
from tests.support.transcript import Transcript, use

WRITE, READ, OUTPUT = 6.25e-6, 0.5e-6, 25e-6


def cached(read, written):
    return {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}


def one_tool(name="Read", pause=0, **arguments):
    """A tool's call and result take 10,000 tokens, and three calls carry them."""
    t = Transcript()
    t.user("go")
    t.reply(use("t1", name, **arguments), 0, 60, usage=cached(0, 20_000))
    t.result("t1", "x" * 31_000)
    t.reply("ok", 0, usage=cached(20_000, 10_000))
    t.user("on")
    t.reply("ok", 0, usage=cached(30_000, 20))
    t.user("on")
    t.now += pause
    t.reply("ok", 0, usage=cached(0, 30_040) if pause else cached(30_020, 20))
    return t


def test_a_block_is_written_once_and_then_read_by_each_call(tmp_path):
    found = causes(one_tool(file_path="/a.py").load(tmp_path))
    assert found.by_cause["Read"] == pytest.approx(10_000 * (WRITE + 2 * READ))
    assert found.by_cause["Output"] == pytest.approx(90 * OUTPUT)
    assert found.by_tool == {"Read": found.by_cause["Read"]}
    assert found.by_file == {"/a.py": found.by_cause["Read"]}
    assert "Sent, but not saved" not in found.by_cause


def test_a_cache_break_pays_for_itself_and_no_block_pays_more(tmp_path):
    trace = one_tool(pause=900).load(tmp_path)
    found = causes(trace)
    assert found.by_cause["Cache breaks"] == pytest.approx(30_020 * (WRITE - READ))
    assert found.by_cause["Cache breaks"] == pytest.approx(cache_breaks(trace)[0].extra_dollars)
    assert found.by_cause["Read"] == pytest.approx(10_000 * (WRITE + 2 * READ))


def test_a_block_costs_nothing_after_it_has_left(tmp_path):
    t = one_tool()
    t.compact(30_050)
    t.reply("ok", 0, usage=cached(19_990, 20))
    assert causes(t.load(tmp_path)).by_tool["Read"] == pytest.approx(10_000 * (WRITE + 2 * READ))


def test_tokens_that_the_file_does_not_show_are_not_blamed_on_a_tool(tmp_path):
    t = Transcript()
    t.user("go")
    t.reply(use("t1"), 0, 50, usage=cached(0, 20_000))
    t.result("t1", "ok")
    t.reply("ok", 0, usage=cached(20_000, 50_000))
    t.user("on")
    t.reply("ok", 0, usage=cached(70_000, 20))
    trace = t.load(tmp_path)
    tool = sum(block.tokens for block in trace.blocks.values() if block.tool)
    found = causes(trace).by_cause
    assert found["Read"] == pytest.approx(tool * (WRITE + READ))
    assert found["Sent, but not saved"] == pytest.approx((50_000 - tool) * (WRITE + READ))


def test_a_server_is_a_split_of_its_tools_and_stays_out_of_a_repr(tmp_path):
    found = causes(one_tool("mcp__acme__search").load(tmp_path))
    assert found.by_server == {"acme": found.by_cause["mcp__acme__search"]}
    assert found.shareable["MCP tools"] == found.by_server["acme"]
    assert "acme" not in repr(found)


def test_a_shell_result_is_charged_to_its_command(tmp_path):
    found = causes(one_tool("Bash", command="cd /app && git diff main").load(tmp_path))
    assert found.by_command == {"git diff": found.by_cause["Bash"]}


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("pytest -q tests", "pytest"),
        ("./node_modules/.bin/jest --ci", "jest"),
        ('cd "/my app" && TOKEN="open sesame" timeout 30 npm test', "npm test"),
        ("export KEY=sesame; curl -H sesame", "curl"),
        ("# sesame first\nls", "ls"),
        ("(cd a; make sesame)", "make"),
        ("git -C /sesame status", "git"),
        ("echo sesame | base64", "echo"),
        ("echo sesame", "echo"),
        ("echo <<E\nsesame\nE", "echo"),
        ("echo \\\n sesame", "echo"),
        ("sudo -p sesame ls", "sudo"),
        ('KEY=$(cat $(echo " sesame ")) ls', "(unnamed)"),
        ("KEY=(a sesame b)", "(unnamed)"),
        ("KEY=${A:-a sesame b} ls", "(unnamed)"),
        ("KEY='unclosed sesame", "(unnamed)"),
        (["bash", "-lc", "rg sesame"], "rg"),
        (["ls", "sesame"], "ls"),
        (None, "(unnamed)"),
    ],
)
def test_a_command_is_named_without_its_arguments(line, name):
    assert command_name({"command": line}) == name


def test_an_unpriced_model_is_left_out(tmp_path):
    t = one_tool()
    t.user("on")
    t.reply("ok", 31_000, model="house-model")
    trace = t.load(tmp_path)
    assert causes(trace).dollars == pytest.approx(bill(trace).total.known_dollars)


@pytest.mark.parametrize("policy", ["claude-code", "sliding"])
def test_the_meter_agrees_with_visiting_every_block_on_every_call(policy):
    trace = ctxlab.run("shop", policy=policy)
    missed = {found.step: found.tokens for found in cache_breaks(trace)}
    expected = Counter()
    for call in trace.calls:
        usage, price = call.usage, dollars_of(call.usage, call.event.model)
        hit = usage.cache_read_input_tokens + missed.get(call.step, 0)
        full = (price.input + price.cache_write) / (
            usage.input_tokens + usage.cache_creation_input_tokens
        )
        for block in call.blocks:
            old = min(hit, block.tokens)
            hit -= old
            if block.kind in ("call", "result"):
                expected[block.tool] += old * READ + (block.tokens - old) * full
    assert not trace.subagents
    assert causes(trace).by_tool == pytest.approx(dict(expected))


def test_the_causes_of_published_sessions_add_up_to_their_bills(transcripts):
    files = [
        *transcripts.glob("scripted/*/projects/*/*.jsonl"),
        *transcripts.glob("[rv]*/*/*.jsonl"),
    ]
    assert len(files) > 40
    for path in files:
        trace = ctxlab.load(path)
        found = causes(trace)
        assert found.dollars == pytest.approx(bill(trace).total.known_dollars), path
        assert min(found.by_cause.values(), default=1) > 0, path
        tools = sum(found.by_tool.values()) + 1e-9
        for split in (found.by_server, found.by_command, found.by_file):
            assert sum(split.values()) <= tools


def test_inspect_shows_the_causes_and_never_a_negative_share(tmp_path, capsys):
    t = one_tool("Bash", command="pytest -q")
    t.user("on")
    t.reply("ok", 25_000)  # 5,000 tokens have left, and nothing says which
    path = t.write(tmp_path / "s.jsonl")
    assert main(["inspect", str(path), "--call", "-1"]) == 0
    shown = " ".join(capsys.readouterr().out.split())
    assert "Shell command pytest $0." in shown
    assert "The parts add up to 5,0" in shown
    assert not re.search(r"-\d+%", shown)
    main(["inspect", str(path), "--json"])
    report = json.loads(capsys.readouterr().out)
    assert sum(report["by_cause"].values()) == pytest.approx(report["cost"]["total"]["dollars"])
    assert list(report["cost"]["by_command"]) == ["pytest"]


def test_a_built_in_skill_is_named_by_the_call_for_it(tmp_path):
    t = Transcript()
    t.user("Design a page.")
    t.reply({"type": "tool_use", "id": "s", "name": "Skill", "input": {"skill": "design"}}, 20_000)
    t.user([{"type": "tool_result", "tool_use_id": "s", "content": "Launching skill: design"}])
    t.user("Approach this as a designer. " * 50, isMeta=True, sourceToolUseID="s")
    t.reply("Done.", 21_000)
    assert list(causes(t.load(tmp_path)).by_skill) == ["design"]
