"""Where memory files are kept: in this process, or in a real folder."""

import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from ctxlab.core.errors import CtxlabError
from ctxlab.memory.files import Folder

LOCK_SECONDS = 10
Changes = dict[str, str | None]  # each file's new text, or None to delete it


class Shelf:
    """Files that last as long as this object. Nothing touches the disk."""

    _lock = threading.Lock()

    def __init__(self) -> None:
        self._files: dict[str, str] = {}

    def names(self) -> list[str]:
        return sorted(self._files)

    def read(self, name: str) -> str | None:
        return self._files.get(name)

    def locked(self) -> AbstractContextManager[object]:
        return self._lock

    def save(self, changes: Changes) -> None:
        files = self._files | changes
        self._files = {name: text for name, text in files.items() if text is not None}


class DiskShelf:
    """Files in a folder that other processes may share. Reading creates nothing."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).expanduser().resolve()
        if self.folder.exists() and not self.folder.is_dir():
            raise CtxlabError(f"Memory needs a folder, but {folder} is a file.")

    def names(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("*.md"))

    def read(self, name: str) -> str | None:
        return Folder(self.folder).read(name) if self.folder.is_dir() else None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time, or two would each add a line to the same old index."""
        from filelock import FileLock, Timeout

        self._refuse_claude_folder()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock", timeout=LOCK_SECONDS):
                yield
        except Timeout as error:
            raise CtxlabError(
                f"Another process has held {self.folder} for over {LOCK_SECONDS} seconds."
            ) from error
        except OSError as error:
            raise CtxlabError(
                f"Memory could not be saved in {self.folder}: {error.strerror or error}."
            ) from error

    def save(self, changes: Changes) -> None:
        """Write every draft before any takes its place, so that a full disk changes nothing."""
        drafts = {name: self.folder / f".draft-{n}" for n, name in enumerate(changes)}
        try:
            for name, text in changes.items():
                if text is not None:
                    _write_draft(drafts[name], text, like=self.folder / name)
            for name, text in changes.items():
                if text is None:
                    (self.folder / name).unlink()
                else:
                    drafts[name].replace(self.folder / name)  # all of the new text, or none
        finally:
            for draft in drafts.values():
                draft.unlink(missing_ok=True)

    def _refuse_claude_folder(self) -> None:
        for config in filter(None, ("~/.claude", os.environ.get("CLAUDE_CONFIG_DIR"))):
            if self.folder.is_relative_to(Path(config).expanduser().resolve()):
                raise CtxlabError(
                    f"ctxlab never writes in Claude Code's folder; use a copy of {self.folder}."
                )


def _write_draft(draft: Path, text: str, like: Path) -> None:
    draft.unlink(missing_ok=True)  # left by a writer that was killed
    with draft.open("x", encoding="utf-8", newline="\n") as file:
        if like.is_file():
            shutil.copymode(like, draft)  # a private file stays private
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
