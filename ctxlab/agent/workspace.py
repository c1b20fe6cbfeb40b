"""The files that an agent works on. They live in memory, so no tool can harm a real project."""

from collections.abc import Mapping

from ctxlab.core.errors import CtxlabError
from ctxlab.memory.files import MAX_FILE_BYTES, resolve
from ctxlab.memory.markdown import plain
from ctxlab.text.numbers import counted


class Workspace:
    """Text files by path. A relative path starts at `cwd`."""

    def __init__(self, files: Mapping[str, str] | None = None, cwd: str = "/") -> None:
        self.cwd = resolve(cwd, "/")
        self._files: dict[str, str] = {}
        for path, text in (files or {}).items():
            self.write(path, text)

    def read(self, path: str) -> str | None:
        return self._files.get(resolve(path, self.cwd))

    def paths(self) -> list[str]:
        """Every file, the most recently modified last."""
        return list(self._files)

    def write(self, path: str, text: str) -> None:
        if not isinstance(text, str):
            raise CtxlabError(f"{path} must be given as text, not as {type(text).__name__}.")
        if len(text) > MAX_FILE_BYTES:
            raise CtxlabError(f"{path} is over the limit of {MAX_FILE_BYTES:,} characters.")
        path = resolve(path, self.cwd)
        self._files.pop(path, None)  # so that it moves to the end
        self._files[path] = plain(text)

    def remove(self, path: str) -> None:
        """Delete a file, if it is there."""
        self._files.pop(resolve(path, self.cwd), None)

    def contents(self) -> dict[str, str]:
        """Each file's text by its path, as `Workspace` takes them."""
        return dict(self._files)

    def __repr__(self) -> str:
        return f"<Workspace of {counted(len(self._files), 'file')}>"
