import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from ctxlab.core import files
from ctxlab.core.errors import CtxlabError
from ctxlab.core.files import write_file


@pytest.fixture
def path(tmp_path):
    (tmp_path / "out").mkdir()
    return tmp_path / "out" / "file"


def test_a_file_with_content_is_replaced_only_when_allowed(path):
    path.touch()
    write_file(path, b"one")
    for options in ({}, {"may_replace": lambda _: False}):
        with pytest.raises(CtxlabError, match="overwrite"):
            write_file(path, b"two", **options)
    write_file(path, b"one two", may_replace=lambda old: old.read_bytes() == b"one")
    assert path.read_bytes() == b"one two"
    write_file(path, b"three", overwrite=True)
    assert path.read_bytes() == b"three"
    assert os.listdir(path.parent) == ["file"]  # noqa: PTH208


def test_a_link_stays_a_link_and_its_target_is_checked_and_written(path, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(path)
    write_file(link, b"one")  # it dangles
    with pytest.raises(CtxlabError, match="overwrite"):
        write_file(link, b"two")
    write_file(link, b"two", overwrite=True)
    assert link.is_symlink() and path.read_bytes() == b"two"


def test_a_hard_linked_backup_keeps_the_old_content(path, tmp_path):
    path.write_bytes(b"old")
    (tmp_path / "backup").hardlink_to(path)
    write_file(path, b"new", overwrite=True)
    assert (path.read_bytes(), (tmp_path / "backup").read_bytes()) == (b"new", b"old")


def test_permissions(path):
    write_file(path, b"one", private=True)
    assert path.stat().st_mode & 0o777 == 0o600
    path.chmod(0o640)
    write_file(path, b"two", overwrite=True, private=True)
    assert path.stat().st_mode & 0o777 == 0o640
    path.chmod(0o440)
    with pytest.raises(CtxlabError, match="read-only"):
        write_file(path, b"three", overwrite=True)
    assert path.read_bytes() == b"two"


@pytest.mark.parametrize("name", [".", "new/", "missing/file", "loop", "a\0b", "x" * 300])
def test_a_bad_path_is_refused_and_leaves_nothing(path, name):
    (path.parent / "loop").symlink_to("loop")
    with pytest.raises(CtxlabError, match="Could not write"):
        write_file(f"{path.parent}/{name}", b"one", overwrite=True)
    assert [each.name for each in path.parent.iterdir()] == ["loop"]


def test_a_pipe_is_written_to_and_never_replaced(path):
    os.mkfifo(path)
    with pytest.raises(CtxlabError):
        write_file(path, b"nobody reads this")
    reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
    write_file(path, b"one")
    assert os.read(reader, 9) == b"one" and path.is_fifo()
    os.close(reader)


def test_a_full_disk_leaves_the_old_file(path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path.write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(CtxlabError, match="No space"):
        write_file(path, b"new", overwrite=True)
    assert [each.read_bytes() for each in path.parent.iterdir()] == [b"old"]


def test_the_next_write_removes_a_killed_writers_draft(path):
    code = (
        "import os, sys; from ctxlab.core.files import write_file;"
        "os.fsync = lambda _: os.kill(os.getpid(), 9); write_file(sys.argv[1], b'secret')"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL
    assert len(list(path.parent.iterdir())) == 1 and not path.exists()
    write_file(path.with_name("other"), b"one")
    assert [each.name for each in path.parent.iterdir()] == ["other"]


def test_of_many_writers_of_a_new_file_one_wins(path):
    start = threading.Barrier(8)

    def write(number):
        start.wait()
        write_file(path, b"%d" % number)

    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(write, number) for number in range(8)]
    winners = [number for number, each in enumerate(tries) if not each.exception()]
    assert winners == [int(path.read_bytes())]


def test_a_writer_gives_up_on_a_lock_that_is_never_freed(path, monkeypatch):
    monkeypatch.setattr(files, "LOCK_SECONDS", 0)
    with files.locked(path.parent), ThreadPoolExecutor(1) as pool:
        assert "Another process" in str(pool.submit(write_file, path, b"one").exception())
