"""Each stage of `flood` fires for its reason, and does what it says."""

import json

import pytest

import ctxlab
from ctxlab.agent import Workspace
from ctxlab.core.blocks import total
from ctxlab.core.events import Blocked, Edited, Failed, Noted
from ctxlab.stages import BlockRequest
from ctxlab.stages.key_lines import key_lines
from tests.support.api_rules import assert_valid
from tests.support.conversations import (
    assistant,
    call,
    chat,
    events,
    image,
    prose,
    result,
    too_long,
    tool_round,
    user,
)


def broken(messages, **_):
    raise OSError("down")


def test_search_output_keeps_every_file():
    lines = [f"src/{name}.py:{n}:total = {n}" for name in ("cart", "tax") for n in range(1, 200)]
    kept = key_lines("\n".join(lines), 100).split("\n")
    assert kept == [
        "src/cart.py:1:total = 1",
        "[… 198 more]",
        "src/tax.py:1:total = 1",
        "[… 198 more]",
    ]


def test_a_file_keeps_its_outline():
    lines = ["    x = x + 1"] * 300
    lines[99], lines[199] = "def refund(order):", "MAX_ITEMS = 40"
    kept = key_lines("\n".join(f"{n:>6}\t{line}" for n, line in enumerate(lines, 1)), 90)
    assert "100\tdef refund(order):\n[… 99 more]\n200\tMAX_ITEMS = 40" in kept


def test_a_log_keeps_its_errors_and_its_end():
    lines = [f"INFO row {n} imported" for n in range(500)] + ["3 rows rejected"]
    lines[249] = "ERROR row 249 has no price"
    kept = key_lines("\n".join(lines), 200)
    assert "250: ERROR row 249 has no price" in kept
    assert kept.endswith("501: 3 rows rejected")


def test_json_keeps_its_keys():
    rows = [{"sku": f"A{n}", "price": n} for n in range(300)]
    kept = key_lines(json.dumps({"rows": rows, "next_page": 2}), 160)
    assert all(key in kept for key in ('"rows"', '"sku": "A0"', '"price": 0', '"next_page": 2'))


def test_a_result_is_thinned_only_after_the_model_has_read_it():
    session = ctxlab.Session(window=20_000)
    session.append(user("Read the logs."))
    for turn in range(12):
        tool_round(session, prose(1_500, turn))
        assert session.request()["messages"][-1]["content"][0]["content"] == prose(1_500, turn)
    assert {edit.action for edit in events(session, Edited)} == {"thinned"}
    assert "Shortened from 125 lines" in session.view.blocks[2].text


def test_results_are_kept_or_thinned_per_tool():
    policy = ctxlab.Policy.preset("flood").configure(
        keep_tools=("Ticket",), thinners={"Query": lambda text, chars: "only the header"}
    )
    session = ctxlab.Session(window=20_000, policy=policy)
    session.append(user("Look it up."))
    for name in ["Ticket", *["Query"] * 8]:
        tool_round(session, prose(1_500), name=name)
    assert session.view.blocks[2].text == prose(1_500)
    assert session.view.blocks[4].text.endswith("\nonly the header")


def test_flood_compacts_at_83_5_percent_from_its_notes():
    session = ctxlab.Session(window=40_000)
    chat(session, 60, words=500)
    compaction = session.trace.compactions[0]
    assert (session.limits.compact_at, session.limits.block_at) == (33_400, 35_400)
    assert 33_400 <= compaction.tokens_before < 34_400
    assert (compaction.trigger, compaction.method) == ("auto", "notes")
    assert compaction.tokens_after <= 33_400 // 2
    after = session.trace.view_at(session.trace.events.index(compaction)).blocks
    assert [after[0].origin, after[1].kind] == ["boundary", "summary"]
    assert sum(block.kind == "reply" for block in after) > 3, "recent rounds stay"


def test_the_notes_grow_as_the_work_goes():
    session = ctxlab.Session(window=40_000)
    chat(session, 3)
    assert session.notes == ""
    session.append(user("Keep the VAT rate at 23 percent."))
    chat(session, 20)
    assert len(events(session, Noted)) == 2
    assert "Keep the VAT rate at 23 percent." in session.notes


def test_a_note_taker_builds_on_its_own_notes():
    firsts = []

    def note_taker(messages, budget, instructions):
        firsts.append(messages[0]["content"][0]["text"])
        return f"notes {len(firsts)}"

    session = ctxlab.Session(window=20_000, note_taker=note_taker)
    chat(session, 40)
    assert "notes 1" in firsts[1]
    assert session.trace.compactions[0].summary.startswith("notes ")


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"note_taker": broken}, "no session notes"),
        ({"policy": ctxlab.Policy.preset("flood").configure(every=0.46)}, "free too little"),
    ],
)
def test_a_summary_is_written_when_the_notes_will_not_do(settings, reason):
    session = ctxlab.Session(window=20_000, **settings)
    chat(session, 40)
    assert session.trace.compactions[0].method == "summary"
    assert reason in " ".join(event.rule for event in events(session, Failed))


def test_the_last_reply_and_five_latest_files_come_back():
    files = Workspace({f"/f{n}.py": prose(6_000 if n == 5 else 200, n) for n in range(7)})
    session = ctxlab.Session(window=200_000, files=files)
    session.append(user("Review these."))
    for n in range(7):
        tool_round(session, files.read(f"/f{n}.py"), name="Read", file_path=f"/f{n}.py")
    session.append(assistant("All seven are fine."))
    session.compact()
    _, _, reply, *back = session.view.blocks
    assert reply.text == "All seven are fine."
    assert [block.path for block in back] == ["/f6.py", "/f5.py", "/f4.py", "/f3.py", "/f2.py"]
    assert [files.read(block.path) in block.text for block in back] == [
        True,
        False,
        True,
        True,
        True,
    ]


def test_what_comes_back_takes_half_the_room_and_files_become_paths_first():
    files = Workspace({f"/f{n}.py": prose(3_000, n) for n in range(5)})
    session = ctxlab.Session(system=prose(36_000), window=100_000, files=files)
    session.append(user("Review these."))
    for n in range(5):
        tool_round(session, files.read(f"/f{n}.py"), name="Read", file_path=f"/f{n}.py")
    session.append(assistant(prose(5_000)))
    session.compact()
    back = [block for block in session.view.blocks if block.origin == "file"]
    assert total(session.view.blocks) <= (83_500 - session.view.head_tokens) / 2
    assert len(back) == 5
    assert 0 < sum(block.tokens < 100 for block in back) < 5
    assert prose(5_000) in [block.text for block in session.view.blocks]


def test_a_pinned_message_stays_with_its_tool_call():
    session, use = ctxlab.Session(window=20_000), call()
    session.append(user("Fetch the contract."))
    session.append(assistant(use))
    session.append(user(result(use, prose(400))), pin=True)
    chat(session, 100)
    session.append(user("And?"))
    assert len(session.trace.compactions) > 1
    assert_valid(session.request()["messages"])
    assert prose(400) in [block.text for block in session.view.blocks]


def test_nothing_is_sent_past_88_5_percent():
    session, sent = ctxlab.Session(window=20_000, summarizer=broken), []

    def model(request):
        sent.append(session.tokens)
        return assistant(prose(300))

    with pytest.raises(ctxlab.ContextFull, match="blocks at 17,700"):
        for _ in range(100):
            session.append(user("More."))
            session.ask(model)
    assert 16_700 < max(sent) < 17_700
    assert [gate.stage for gate in events(session, Blocked)[0].gates if gate.level == 3] == [
        "blocking"
    ]


def test_recovery_collapses_then_compacts_then_gives_up():
    session = ctxlab.Session(window=100_000)
    session.append(user("Here is the mock-up.", image()))
    chat(session, 60, words=500)
    session.append(user("And finally?"))
    prompts = [block.text for block in session.prompts]

    assert session.recover(too_long(session.tokens, 30_000))
    assert events(session, Edited)[-1].stage == "Context Collapse"
    assert [block.text for block in session.prompts] == prompts
    assert "Images and documents among them: block 1." in json.dumps(session.request())
    assert session.limits.window == 30_000
    assert session.tokens < session.limits.compact_at

    assert session.recover(too_long(session.tokens, 30_000))
    assert session.trace.compactions[-1].trigger == "reactive"
    assert_valid(session.request()["messages"])
    assert not session.recover(too_long(session.tokens, 30_000))
    assert not session.recover(ValueError("something else"))


def test_a_function_is_a_stage_and_cannot_break_a_request():
    def drops_calls(turn):
        return turn.edit(
            "dropped", [b for b in turn.blocks if b.kind != "call"], "Calls are noise."
        )

    policy = ctxlab.Policy.preset("flood").replace(stages=[drops_calls, BlockRequest()])
    session = ctxlab.Session(policy=policy)
    session.append(user("Go."))
    tool_round(session, "output")
    assert_valid(session.request()["messages"])
    assert "a tool result has lost its call" in events(session, Failed)[-1].rule


def test_each_call_records_its_gates_and_a_repeated_request_adds_nothing():
    session = ctxlab.Session()
    session.append(user("Hello."))
    before = session.trace
    assert session.request() == session.request()
    assert session.trace == before
    session.record(assistant("Hello."))
    gates = session.trace.calls[0].event.gates
    assert [(gate.level, gate.fired) for gate in gates] == [
        (n, False) for n in (1, 1, 2, 2, 3, 4, 4)
    ]
    assert gates[3].numbers["line"] == 835_000


def test_a_log_that_was_read_as_a_file_is_still_a_log():
    lines = [f"12:00:{n % 60:02} INFO row {n} imported" for n in range(300)]
    lines[149] = "12:02:29 ERROR no price"
    kept = key_lines("\n".join(f"{n:>6}\t{line}" for n, line in enumerate(lines, 1)), 250)
    assert "150\t12:02:29 ERROR no price" in kept


@pytest.mark.parametrize("policy", ["flood", "claude-code"])
def test_a_claude_md_broken_in_mid_session_keeps_its_old_text(policy):
    files = Workspace({"/CLAUDE.md": "Use cents."})
    session = ctxlab.Session(policy=policy, project=ctxlab.Project(files, cwd="/"))
    chat(session, 6)

    def broken(topic_files):
        raise ctxlab.CtxlabError("CLAUDE.md cannot be read.")

    session.project.instructions = broken
    session.compact()
    assert json.dumps(session.request()).count("Use cents.") == 1
    assert "CLAUDE.md" in events(session, Failed)[0].detail


@pytest.mark.parametrize("window", [2_048, 4_096, 8_192])
def test_a_local_models_small_window_still_keeps_the_first_rule(window):
    session = ctxlab.Session("local", window=window, max_tokens=200)
    session.append(user("Never write to the ledger_archive table."))
    chat(session, 60, words=150)
    assert session.trace.compactions
    assert "Never write to the ledger_archive table." in session.trace.compactions[-1].summary
