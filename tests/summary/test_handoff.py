import io
import json

import pytest

import ctxlab
from ctxlab.analysis.handoff import handoff, hook_note
from ctxlab.cli import main
from ctxlab.text.secrets import mask
from tests.support.talk import agent, busywork, speaker_of, tool, user

RULE = "Never round a price before the tax is added."


def session_of(messages):
    session = ctxlab.Session(policy="none")
    for message in messages:
        session.append(message)
    return session


def transcript(path, messages):
    rows = [
        {"type": m["role"], "uuid": str(n), "parentUuid": str(n - 1) if n else None, "message": m}
        for n, m in enumerate(messages)
    ]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return str(path)


@pytest.fixture
def hook(monkeypatch, capsys):
    def run(given):
        data = given if isinstance(given, bytes) else json.dumps(given).encode()
        monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
        assert main(["handoff", "--hook"]) == 0
        return capsys.readouterr()

    return run


def test_the_users_words_come_from_before_a_compaction_too():
    session = ctxlab.Session(summarizer=lambda *_, **__: "The agent tidied some modules.")
    for message in user(RULE) + agent("Ok.") + busywork(6):
        session.append(message)
    session.compact()
    note = handoff(session.trace)
    assert f"[1] User: {RULE}" in note
    assert speaker_of(note, "tidied some modules") == "- Earlier summary:"
    assert "Left out: 0 of the user's 7 sentences" in note


def test_clear_ends_the_conversation_once_something_new_is_said():
    session = session_of(user(RULE) + agent("Ok."))
    session.clear()
    assert RULE in handoff(session.trace)
    session.append(user("Write the release notes.")[0])
    assert RULE not in handoff(session.trace)


def test_a_rewound_branch_is_left_out(tmp_path):
    path = tmp_path / "s.jsonl"
    transcript(path, user(RULE) + agent("Ok.") + user("Use MongoDB.") + agent("Using it."))
    again = {"type": "user", "uuid": "9", "parentUuid": "1", "message": user("Use Postgres.")[0]}
    path.write_text(path.read_text() + json.dumps(again) + "\n")
    note = handoff(ctxlab.load(path))
    assert RULE in note and "Postgres" in note and "MongoDB" not in note


def test_it_does_not_pad_and_keeps_to_its_budget():
    assert ctxlab.count_tokens(handoff(session_of(user(RULE) + agent("Ok.")).trace)) < 200
    trace = session_of(busywork(60)).trace
    for budget in (120, 300, 1000):
        note = handoff(trace, budget)
        assert ctxlab.count_tokens(note) <= budget
        assert f"Left out: {60 - note.count('Look at how')} of the user's 60 sentences" in note
    with pytest.raises(ctxlab.CtxlabError, match="too small"):
        handoff(trace, 20)


def test_a_pasted_note_is_read_back_and_the_words_around_it_are_the_users():
    first = user(RULE) + tool("Read", "def add_tax(price, rate):", file_path="/a.py") + agent("Ok.")
    note = handoff(session_of(first).trace)
    again = handoff(session_of(user(f"{note}\n\nNow do the refunds.")).trace)
    assert f"- [1] User: {RULE}" in again
    assert "- [2] User: Now do the refunds.\n" in again
    assert "Left out" not in again.rpartition("Left out")[0]


def test_earlier_notes_are_never_quoted():
    old = handoff(session_of(user("Call the flag use_legacy_totals for now.")).trace)
    session = session_of(user(RULE) + tool("Bash", old, command="ctxlab handoff old.jsonl"))
    session.inject(old, "hook")
    assert "use_legacy_totals" not in hook_note(session.trace)


@pytest.mark.parametrize(
    ("before", "secret"),
    [
        ("use ", "sk-" + "ant-api03-" + "aB3" * 12),
        ("token ", "ghp" + "_" + "x7Y" * 12),
        ("", "AKIA" + "ABCDEFGH12345678"),
        ("postgres://app:", "s3cr3t@db"),
        ("DB_PASSWORD=", "correcthorse"),
        ('"api_key": "', 'plain words"'),
        ("the password is ", "hunter22"),
        ("hasło to ", "tajne123"),
        ("Authorization: Bearer ", "abc123def456"),
        ("curl -u me:", "opensesame"),
        ("", "eyJ" + "hbGciOiJIUzI1.eyJzdWIiOiIx.c2ln"),
        ("", "-----BEGIN " + "PRIVATE KEY-----\nMIIE\nabcd"),
        ("", "wJalrXUtnFEMI/K7MDENG/bPxRfiCY9zEXAMPLE1"),
    ],
)
def test_credentials_are_masked_wherever_they_were(before, secret):
    said = f"Deploy with {before}{secret}"
    messages = user(said) + tool("Bash", f"set_up failed: {said}", error=True, command=said)
    note = handoff(session_of(messages + agent(said)).trace)
    assert "[masked]" in note
    assert secret.split("@")[0][-6:] not in note


@pytest.mark.parametrize(
    "text",
    [
        "max_tokens = 20000",
        "token = lexer.next(1)",
        "password: str",
        "the token is expired",
        "commit 9a4894a7c05fc75fc99ce2f24afd4e47b5e924cd",
        "TestManualCommitStrategyUsesPackageFunctions2",
        "/Users/sam/Code/Project2/cmd/server/api/handlers",
        "http://localhost:8080/a",
    ],
)
def test_ordinary_text_is_not_masked(text):
    assert mask(text) == text


def test_the_command_prints_the_note_and_where_the_rest_is(tmp_path, capsys):
    path = transcript(tmp_path / "s.jsonl", user(f"{RULE} \x1b[2J\u202eŽ") + agent("Ok."))
    assert main(["handoff", path]) == 0
    out = capsys.readouterr().out
    assert f"{RULE} Ž" in out and out.rstrip().endswith(path)


def test_the_hook_counts_utf16_units(tmp_path, hook):
    said = [user(f"Rule {n} is 😀😀😀😀😀😀 about part {n}.") + agent("Ok.") for n in range(400)]
    path = transcript(tmp_path / "s.jsonl", [message for turn in said for message in turn])
    out, err = hook({"transcript_path": path, "source": "compact", "session_id": "x"})
    assert 9_000 < len(out.encode("utf-16-le")) // 2 <= 10_000
    assert not err


def test_the_hook_is_silent_for_a_sub_agent(tmp_path, hook):
    path = transcript(tmp_path / "s.jsonl", user(RULE))
    assert hook({"transcript_path": path, "agent_id": "a1"}) == ("", "")


@pytest.mark.parametrize(
    ("given", "why"),
    [
        (b"", "not a hook's JSON"),
        (b"\xff[", "not a hook's JSON"),
        ({}, "transcript_path"),
        ({"transcript_path": "missing.jsonl"}, "does not exist"),
        ({"transcript_path": "s.jsonl", "source": "startup"}, "matcher"),
    ],
)
def test_on_a_fault_the_hook_only_says_why(hook, given, why):
    out, err = hook(given)
    assert not out and why in err


def test_masking_reads_a_huge_blank_or_repetitive_text_in_one_pass():
    for text in ("\n" * 100_000, "sk-" * 30_000):  # each once took minutes
        assert mask(text) == text


def test_only_the_latest_saved_plan_is_the_brief():
    session = session_of(user("Fix the shop."))
    session.inject("First stop the stock leak.", "plan")
    session.inject("Now repair the refunds.", "plan")
    note = handoff(session.trace)
    assert "(the saved plan):\n> Now repair the refunds.\n" in note and "leak" not in note


def test_a_sub_agents_task_is_kept_but_is_not_the_users():
    session = ctxlab.Session(policy="none")
    session.inject("Find every caller of the tax function.", "agent")
    for message in [m for n in range(40) for m in agent(f"File {n} has no caller.") + tool("Grep")]:
        session.append(message)
    assert "the task, from the agent" in speaker_of(handoff(session.trace, 300), "every caller")


def test_a_secret_argument_stays_out_of_the_ledger():
    note = handoff(session_of(user("Go.") + tool("log_in", who="ana", password="hunter22")).trace)
    assert "(log_in by who, password): ana, [masked]" in note and "hunter22" not in note


def test_a_small_note_keeps_the_rules_before_any_request():
    rules = [
        RULE,
        "Always name the ticket in a commit's subject.",
        "Do not touch the vendor folder.",
    ]
    rules += ["Never log a customer's address.", "Always run the migrations on a copy first."]
    requests = [f"Rename the {name} module and its imports." for name in "abcdefghijklmnopqrst"]
    messages = [m for text in rules + requests for m in user(text) + agent("That is noted.")]
    note = handoff(session_of(messages).trace, budget=300)
    assert [rule for rule in rules if rule not in note] == []
