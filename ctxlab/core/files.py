"""The one way in which ctxlab writes a file, so that no write can lose what was there.

1. Follow symbolic links to the real file.
2. Lock its folder, so that no other ctxlab process writes between the check and the replacement.
3. Check that what is there may be replaced.
4. Write a draft beside it, and rename the draft over it. A kill or a full disk then leaves the old
   file or the new one, never a part. The next write in that folder removes a killed writer's draft.

The rename gives the name a new file, so another hard link to the old one (a backup, usually) keeps
the old content.
"""

import os
import stat
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ctxlab.core.errors import CtxlabError
from ctxlab.core.paths import user_path

DRAFT = ".ctxlab-draft-"
LOCK_SECONDS = 30
_held: set[tuple[int, int, Path]] = set()  # the process, thread and folder of each lock now held


def write_file(
    path: str | os.PathLike[str],
    data: bytes,
    *,
    may_replace: Callable[[Path], bool] | None = None,
    overwrite: bool = False,
    private: bool = False,
) -> None:
    """Write `data` to `path`, whole or not at all. Raises CtxlabError if it cannot.

    Args:
        path: Where to write. Its folder must exist. A pipe or terminal is simply written to.
        data: The file's whole content.
        may_replace: Given an existing file that is not empty, says whether it may be replaced.
            It runs under the lock, and may raise a CtxlabError that gives a better reason.
        overwrite: Replace an existing file whatever it holds. A read-only file is still refused.
        private: Let only the owner read a new file. An existing file keeps its permissions.
    """
    try:
        given = user_path(path)
        if given.is_fifo() or given.is_char_device():
            _write_to_stream(given, data)
            return
        target = Path(os.path.realpath(given))
        if target.is_symlink():
            raise CtxlabError(f"Could not write {path}: its links go round in a circle.")
        if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
            raise CtxlabError(f"Could not write {path}: that names a folder, not a file.")
        with locked(target.parent):
            has_content = target.is_file() and target.stat().st_size > 0
            if has_content and not overwrite and not (may_replace and may_replace(target)):
                raise CtxlabError(
                    f"{path} holds something else, so it was left as it is. Choose another name, "
                    "or replace it with --overwrite (in Python, overwrite=True)."
                )
            replace_files(target.parent, {target.name: data}, private=private)
    except (OSError, ValueError) as error:  # ValueError: a name that no file can have
        reason = getattr(error, "strerror", None) or error
        raise CtxlabError(f"Could not write {path}: {reason}.") from error


def replace_files(folder: Path, files: Mapping[str, bytes], *, private: bool = False) -> None:
    """Step 4 for several files of one folder: a full disk changes none of them.

    The caller decides that they may be replaced, and words any OSError for the user. A name
    that is a symbolic link is not followed here: the new file takes the link's place.
    """
    drafts = {name: folder / f"{DRAFT}{number}" for number, name in enumerate(files)}
    with locked(folder):
        for abandoned in folder.glob(f"{DRAFT}*"):
            abandoned.unlink()
        try:
            for name, data in files.items():
                _write_draft(drafts[name], data, folder / name, private)
            for name, draft in drafts.items():
                draft.replace(folder / name)
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Keep other ctxlab writers out of `folder`. The thread that holds it may take it again."""
    holder = (os.getpid(), threading.get_ident(), folder.resolve())
    if holder in _held:
        yield
        return
    with _system_lock(folder):
        _held.add(holder)
        try:
            yield
        finally:
            _held.remove(holder)


@contextmanager
def _system_lock(folder: Path) -> Iterator[None]:
    """A lock that leaves no file behind, and ends with its process."""
    if sys.platform == "win32":  # it cannot lock a folder, but there filelock removes its file
        from filelock import FileLock

        with FileLock(folder / ".ctxlab-lock", timeout=LOCK_SECONDS):
            yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        deadline = time.monotonic() + LOCK_SECONDS
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            if time.monotonic() > deadline:
                raise CtxlabError(
                    f"Another process has held {folder} for over {LOCK_SECONDS} seconds."
                )
            time.sleep(0.005)
        yield
    finally:
        fcntl.flock(handle, fcntl.LOCK_UN)  # closing is not enough if a fork has copied the handle
        os.close(handle)


def _write_draft(draft: Path, data: bytes, target: Path, private: bool) -> None:
    """Write the draft to disk, with the owner and permissions of the file that it will replace."""
    old = target.stat() if target.exists() and not target.is_symlink() else None
    if old and not stat.S_ISREG(old.st_mode):
        raise CtxlabError(f"Could not write {target}: it is not an ordinary file.")
    if old and not (old.st_mode & 0o222 and os.access(target, os.W_OK)):
        raise CtxlabError(f"Could not write {target}: it is read-only.")  # a rename would not ask
    mode = 0o600 if private or old else 0o666
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    if old:
        if sys.platform != "win32":
            with suppress(OSError):  # only some users may give a file away
                os.chown(draft, old.st_uid, old.st_gid)
        draft.chmod(stat.S_IMODE(old.st_mode))


def _write_to_stream(path: Path, data: bytes) -> None:
    """Write to a pipe or device, such as /dev/stdout. A pipe that nobody reads is an error."""
    dont_wait = getattr(os, "O_NONBLOCK", 0)  # Windows has no such flag
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags | dont_wait)) as stream:
        if dont_wait:
            os.set_blocking(stream.fileno(), True)
        stream.write(data)
