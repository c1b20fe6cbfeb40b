import os
import threading
import time

import pytest

import ctxlab
from ctxlab.present.status import status_of
from ctxlab.widgets import following
from ctxlab.widgets.following import Follower
from tests.support.transcript import Transcript

HOURLY = {"cache_creation": {"ephemeral_1h_input_tokens": 10_000}}


def growing(**last):
    t = Transcript()
    t.user("go")
    t.cached_reply(0, 90_000)
    t.user("on")
    t.cached_reply(90_000, 10_000, **last)
    return t


def written(t, path, when):
    os.utime(t.write(path), (when, when))
    return path


def test_the_status_tells_the_room_and_the_caches_end(tmp_path):
    t = growing()
    trace = t.load(tmp_path)
    status = status_of(trace, t.now + 70)
    assert "comes at 167K: about 67K tokens away, or 7 calls at the recent pace" in status
    assert "expires in 4 minutes" in status
    assert "expired, so the next call costs about $0.5" in status_of(trace, t.now + 301)
    hourly = growing(usage=HOURLY).load(tmp_path)
    assert "expires in 55 minutes" in status_of(hourly, t.now + 301)
    assert "about $0.95 more" in status_of(hourly, t.now + 301)


def test_a_torn_line_and_a_removed_file_lose_nothing(tmp_path):
    path = growing().write(tmp_path / "s.jsonl")
    follower = Follower(path)
    assert follower.look()
    assert not follower.look()
    with path.open("a") as file:
        file.write('{"type":"assistant","mess')
    follower.look()
    path.unlink()
    follower.look()
    assert len(follower.trace.calls) == 2
    assert "cannot be read" in follower.status()


def test_it_waits_then_goes_over_to_a_new_session_but_not_to_an_old_one(folder):
    follower = Follower(folder)
    assert (follower.look(), follower.status()) == (False, "Waiting for a session to start.")
    old = written(growing(), folder / "shop" / "old.jsonl", 100)
    running = written(growing(), folder / "shop" / "running.jsonl", 200)
    follower.look()
    written(growing(), old, 300)
    written(growing(), folder / "blog" / "other.jsonl", 300)
    follower.look()
    assert follower.path == running
    cleared = written(growing(), folder / "shop" / "cleared.jsonl", 400)
    assert follower.look()
    assert follower.path == cleared


def eventually(check):
    deadline = time.monotonic() + 30
    while not check():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_the_lab_grows_with_the_file_and_its_thread_ends_with_it(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "SHORTEST_WAIT", 0.02)
    t, before = growing(), set(threading.enumerate())
    lab = ctxlab.follow(t.write(tmp_path / "s.jsonl"))
    (thread,) = set(threading.enumerate()) - before
    t.user("more")
    t.cached_reply(100_000, 10_000)
    t.write(tmp_path / "s.jsonl")
    eventually(lambda: "57K tokens away" in lab.status)
    assert (len(lab.trace.calls), lab.step) == (3, len(lab.trace.events) - 1)
    lab.close()
    eventually(lambda: not thread.is_alive())


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(ctxlab.CtxlabError, match="does not exist"):
        ctxlab.follow(tmp_path / "missing.jsonl")
