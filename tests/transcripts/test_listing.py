"""A folder may hold any format, and every session has a project and a title."""

import json
import os

import pytest

import ctxlab
from ctxlab.transcripts import NotATranscript
from tests.support.transcript import Transcript, short_session

CHAT = json.dumps([{"role": "user", "content": "Plan a trip"}])
ROLLOUT = [
    {"type": "session_meta", "payload": {"cwd": "/srv/api"}},
    {"type": "response_item", "payload": {"role": "user", "content": "Add an export"}},
]


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_an_archive_of_several_people_and_formats(tmp_path):
    project = tmp_path / "ana/.claude/projects/-srv-shop"
    short_session().write(project / "a.jsonl")
    agents = [project / "a/subagents/agent-1.jsonl", project / "agent-2.jsonl"]
    for path in agents:
        short_session().write(path)
    write(project / "sessions-index.json", '{"entries": []}')
    write(tmp_path / "ana/.claude/history.jsonl", '{"display": "hi"}')
    write(tmp_path / "bo/sessions/2026/09/01/rollout.jsonl", "\n".join(map(json.dumps, ROLLOUT)))
    write(tmp_path / "runs/1/chat.json", CHAT)
    write(tmp_path / "runs/package.json", '{"name": "left-pad"}')
    (tmp_path / "runs/loop").symlink_to(tmp_path)
    found = {session.title: session for session in ctxlab.list_sessions(tmp_path)}
    assert {title: session.project for title, session in found.items()} == {
        "Fix the café's bill": "-srv-shop",
        "Add an export": "/srv/api",
        "Plan a trip": "runs",
    }
    assert found["Fix the café's bill"].files == [project / "a.jsonl", *agents]


def test_agent_files_beside_a_session_are_found_as_they_appear_and_fill(tmp_path):
    def agent(number):
        t = Transcript(f"a{number}-", isSidechain=True, agentId=str(number))
        t.user("Count")
        t.reply("Two", 9_000)
        t.write(tmp_path / f"agent-{number}.jsonl")

    path = short_session().write(tmp_path / "session.jsonl")
    (tmp_path / "agent-1.jsonl").touch()
    os.utime(tmp_path, (1, 1))
    assert len(ctxlab.load(path).subagents) == 0
    agent(1)
    assert len(ctxlab.load(path).subagents) == 1
    agent(2)
    assert len(ctxlab.load(path).subagents) == 2


def slash(name, arguments):
    return f"<command-name>/{name}</command-name><command-args>{arguments}</command-args>"


@pytest.mark.parametrize(
    ("said", "title"),
    [
        ([slash("model", "sonnet"), "/compact", "Add an export"], "Add an export"),
        (["1", "ok", "Add an export"], "Add an export"),
        ([slash("fix", "1")], "/fix 1"),
        (["<system-reminder>x</system-reminder>\nAdd an export"], "Add an export"),
        ([slash("context", "")] * 300 + ["Add an export"], "Add an export"),
        ([slash("model", "sonnet")], "Untitled (session.jsonl)"),
    ],
)
def test_a_title_says_something_and_is_the_same_when_loaded(tmp_path, said, title):
    t = Transcript()
    for words in said:
        t.user(words)
    assert t.load(tmp_path).about.title == ctxlab.list_sessions(tmp_path)[0].title == title


def test_a_file_that_is_no_transcript_is_told_from_a_damaged_one(tmp_path):
    for text, damaged in (
        ('{"type": "summary"}', False),
        ('{"a": 1}', False),
        ('{"type": "us', True),
    ):
        write(tmp_path / "a.jsonl", text)
        with pytest.raises(ctxlab.TranscriptError) as error:
            ctxlab.load(tmp_path / "a.jsonl")
        assert isinstance(error.value, NotATranscript) != damaged
        assert not ctxlab.list_sessions(tmp_path)[0].has_messages
