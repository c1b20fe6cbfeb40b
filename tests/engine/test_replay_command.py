import json

import pytest

import ctxlab
from ctxlab.cli import main
from tests.support.conversations import chat, prose


@pytest.fixture
def saved(tmp_path):
    session = ctxlab.Session(system=prose(2_000), policy="none", save_to=tmp_path / "s.jsonl")
    chat(session, 45)
    return str(tmp_path / "s.jsonl")


@pytest.mark.parametrize("window", ["20000", "20,000", "20k", "0.02M"])
def test_json(saved, window, capsys):
    assert main(["replay", saved, "--policy", "flood", "--window", window, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["window"], len(report["calls"])) == (20_000, 45)
    assert report["source"]["peak_tokens"] > 17_700 > report["replay"]["peak_tokens"]
    assert [event["stage"] for event in report["events"]] == ["auto-compaction"]


def test_the_text_says_what_a_replay_cannot_know(saved, capsys):
    main(["replay", saved, "--window", "20k"])
    out = " ".join(capsys.readouterr().out.split())
    assert "auto-compaction ×1" in out
    assert "would have acted differently" in out


def test_a_policy_that_runs_out_of_room_has_no_price(saved, capsys):
    main(["replay", saved, "--policy", "clear-results", "--window", "20k", "--json"])
    replayed = json.loads(capsys.readouterr().out)["replay"]
    assert replayed["cost"] is None
    assert replayed["failed"].startswith("No room for")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--policy", "fast"], "no policy 'fast'"),
        (["--window", "1000"], "project files) alone takes"),
        (["--window", "0"], "above 0"),
        (["--window", "big"], "not a number of tokens"),
    ],
)
def test_a_bad_option_gets_one_sentence(saved, arguments, cause, capsys):
    assert main(["replay", saved, *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize("content", [None, "Dear diary,\n"])
def test_a_missing_file_or_one_that_is_no_transcript_gets_one_sentence(tmp_path, content, capsys):
    path = tmp_path / "diary.txt"
    if content:
        path.write_text(content)
    assert main(["replay", str(path)]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "diary.txt" in line
