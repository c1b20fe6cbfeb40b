import errno
import json
import subprocess
import sys
from pathlib import Path

import pytest

import ctxlab
from tests.support.conversations import assistant, chat, image, user

zstd = pytest.importorskip("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")


@pytest.fixture
def session():
    tool = {"name": "Bash", "input_schema": {"type": "object"}}
    session = ctxlab.Session(
        system="Be brief.", tools=[tool], window=20_000, cache="1h", metadata={"user_id": "u"}
    )
    session.append(user("Zażółć 你好", image()))
    chat(session, 45)
    child = session.subagent("Research.")
    chat(child, 2)
    session.adopt(child, "research")
    session.append(user("And then?"))
    return session


def test_a_saved_session_goes_on_where_it_stopped(session, tmp_path):
    session.save(tmp_path / "s.jsonl")
    again = ctxlab.Session.open(tmp_path / "s.jsonl")
    assert again.request() == session.request()
    assert (again.tokens, again.limits, again.notes) == (
        session.tokens,
        session.limits,
        session.notes,
    )
    assert again.recall("Question 3") == session.recall("Question 3")


def test_a_saved_trace_loads(session, tmp_path):
    session.trace.save(tmp_path / "t.jsonl")
    assert ctxlab.load(tmp_path / "t.jsonl") == session.trace


def test_a_file_saved_again_on_windows_reads_the_same(session, tmp_path):
    path = tmp_path / "s.jsonl"
    session.save(path)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n") + b"\r\n")
    assert ctxlab.load(path) == session.trace


def test_a_torn_last_line_loses_only_that_event(session, tmp_path):
    path = tmp_path / "s.jsonl"
    session.save(path)
    path.write_bytes(path.read_bytes()[:-20])
    trace = ctxlab.load(path)
    assert trace.events == session.trace.events[:-1]
    assert [skipped.line for skipped in trace.skipped] == [len(trace.events) + 2]
    with pytest.warns(UserWarning, match=f"line {len(trace.events) + 2}: .* not written in full"):
        assert ctxlab.Session.open(path).tokens == trace.view_at(-1).tokens


def as_rows(data):
    return [json.loads(line) for line in data.splitlines()]


RESAVED = {
    "windows": lambda data: data.replace(b"\n", b"\r\n"),
    "old mac": lambda data: data.replace(b"\n", b"\r"),
    "powershell": lambda data: data.decode().encode("utf-16"),
    "zstd": zstd.compress,
    "indented": lambda data: "\n".join(json.dumps(row, indent=2) for row in as_rows(data)).encode(),
    "an array": lambda data: json.dumps(as_rows(data), indent=2).encode(),
}


@pytest.mark.parametrize("how", RESAVED)
def test_a_file_that_another_program_saved_again_loads_whole(session, tmp_path, how):
    path = tmp_path / "s.jsonl"
    session.save(path)
    path.write_bytes(RESAVED[how](path.read_bytes()))
    assert ctxlab.load(path) == session.trace


def test_a_damaged_line_in_a_compressed_file_is_not_passed_over(session, tmp_path):
    path = tmp_path / "s.jsonl"
    session.save(path)
    path.write_bytes(zstd.compress(path.read_bytes().replace(b'"Added"', b'"Add', 1)))
    with pytest.raises(ctxlab.TranscriptError, match="Line 3"):
        ctxlab.load(path)


def test_a_name_that_starts_with_a_tilde_is_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    session = ctxlab.Session(save_to="~draft.jsonl")
    session.append({"role": "user", "content": "Hello"})
    assert (tmp_path / "~draft.jsonl").is_file()
    assert ctxlab.Session.open("~draft.jsonl").view.messages() == session.view.messages()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [(b'"ctxlab_format":2', b'"ctxlab_format":3', "upgrade"), (b'"Added"', b'"Add', "Line 3")],
)
def test_a_newer_or_damaged_file_is_refused(session, tmp_path, old, new, cause):
    path = tmp_path / "s.jsonl"
    session.save(path)
    path.write_bytes(path.read_bytes().replace(old, new, 1))
    with pytest.raises(ctxlab.TranscriptError, match=cause):
        ctxlab.Session.open(path)


def test_other_files_are_never_overwritten(session, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ctxlab.CtxlabError, match="left as it is"):
        session.save(tmp_path / "notes.txt")
    session.save(tmp_path / "s.jsonl")
    with pytest.raises(ctxlab.CtxlabError, match="exists"):
        ctxlab.Session(save_to=tmp_path / "s.jsonl")
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_headers_are_not_saved(tmp_path):
    ctxlab.Session(extra_headers={"x-api-key": "hunter2"}, save_to=tmp_path / "s.jsonl")
    assert b"hunter2" not in (tmp_path / "s.jsonl").read_bytes()


def test_stages_of_ones_own_must_be_passed_again(tmp_path):
    policy = ctxlab.Policy.preset("flood").replace(stages=[lambda turn: []])
    ctxlab.Session(policy=policy, save_to=tmp_path / "s.jsonl")
    with pytest.raises(ctxlab.CtxlabError, match="pass policy="):
        ctxlab.Session.open(tmp_path / "s.jsonl")
    assert ctxlab.Session.open(tmp_path / "s.jsonl", policy=policy).policy == policy


def test_a_full_disk_loses_nothing(session, tmp_path, monkeypatch):
    path = tmp_path / "s.jsonl"
    session.save(path, keep_saving=True)
    saved = session.trace

    def full(*args, **kwargs):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", full)
        with pytest.raises(ctxlab.CtxlabError, match="No space left"):
            session.append(assistant("One."))
        with pytest.raises(ctxlab.CtxlabError, match="No space left"):
            session.save(path)
    assert ctxlab.load(path) == saved
    session.append(user("Two."))
    assert ctxlab.load(path) == session.trace


WRITER = """
import sys, ctxlab
session = ctxlab.Session(policy="none", save_to=sys.argv[1])
for n in range(100_000):
    session.append({"role": "user", "content": f"{n} " + "word " * 5_000})
    if sys.argv[2] == "whole":
        session.save(sys.argv[1])
    print(n, flush=True)
"""


@pytest.mark.parametrize("how", ["journal", "whole"])
def test_a_kill_while_saving_loses_at_most_the_last_event(tmp_path, how):
    path = tmp_path / "s.jsonl"
    with subprocess.Popen(
        [sys.executable, "-c", WRITER, path, how], stdout=subprocess.PIPE
    ) as writer:
        done = [writer.stdout.readline() for _ in range(40)]
        writer.kill()
        done += writer.stdout.readlines()
    numbers = [int(block.text.split()[0]) for block in ctxlab.Session.open(path).prompts]
    assert numbers[: len(done)] == list(range(len(done)))


def test_a_saved_file_cannot_choose_where_a_session_writes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ctxlab.Session(metadata="elsewhere", save_to="s.jsonl")
    Path("s.jsonl").write_bytes(Path("s.jsonl").read_bytes().replace(b'"metadata"', b'"save_to"'))
    ctxlab.Session.open("s.jsonl")
    assert [path.name for path in tmp_path.iterdir()] == ["s.jsonl"]


def test_a_session_is_opened_and_saved_on_in_one_step(tmp_path):
    path = tmp_path / "agent.jsonl"
    ctxlab.Session(save_to=path).append({"role": "user", "content": "one"})
    ctxlab.Session.open(path, save_to=path).append({"role": "user", "content": "two"})
    assert [block.text for block in ctxlab.Session.open(path).prompts] == ["one", "two"]
