"""Where memory files are kept: in this process, or in a real folder."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from ctxlab.core.errors import CtxlabError
from ctxlab.core.files import locked, replace_files
from ctxlab.core.paths import user_path
from ctxlab.memory.files import Folder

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
        self.folder = user_path(folder).resolve()
        if self.folder.exists() and not self.folder.is_dir():
            raise CtxlabError(f"Memory needs a folder, but {folder} is a file.")

    def names(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("*.md"))

    def read(self, name: str) -> str | None:
        return Folder(self.folder).read(name) if self.folder.is_dir() else None

    @contextmanager
    def locked(self) -> Iterator[None]:
        """One writer at a time, or two would each add a line to the same old index."""
        self._refuse_claude_folder()
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            with locked(self.folder):
                yield
        except OSError as error:
            raise CtxlabError(
                f"Memory could not be saved in {self.folder}: {error.strerror or error}."
            ) from error

    def save(self, changes: Changes) -> None:
        """Write the new texts, all or none. Then delete, so the index never leads nowhere."""
        texts = {name: text.encode() for name, text in changes.items() if text is not None}
        replace_files(self.folder, texts)
        for name in changes.keys() - texts.keys():
            (self.folder / name).unlink()

    def _refuse_claude_folder(self) -> None:
        for config in filter(None, ("~/.claude", os.environ.get("CLAUDE_CONFIG_DIR"))):
            if self.folder.is_relative_to(user_path(config).resolve()):
                raise CtxlabError(
                    f"ctxlab never writes in Claude Code's folder; use a copy of {self.folder}."
                )
