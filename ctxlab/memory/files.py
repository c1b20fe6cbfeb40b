"""Paths, patterns, and a read-only view of a real folder."""

import os
import posixpath
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ctxlab.core.errors import CtxlabError
from ctxlab.core.paths import user_path
from ctxlab.core.protocols import Files

MAX_FILE_BYTES = 4 * 1024 * 1024  # documented: Claude Code skips a larger CLAUDE.md
NOT_LISTED = {".git", ".venv", "node_modules", "__pycache__"}


@contextmanager
def warning_about(path: str, outcome: str = "was skipped") -> Iterator[None]:
    """Turn a problem with one file into a warning, so that it cannot stop a session."""
    try:
        yield
    except CtxlabError as error:
        warnings.warn(f"{path} {outcome}. {str(error).replace(path, 'It')}", stacklevel=3)


def resolve(path: str, cwd: str) -> str:
    """`path` as an absolute POSIX path. One from Windows keeps its drive: C:/shop/cart.py."""
    path = path.replace("\\", "/")
    has_drive = re.match(r"[A-Za-z]:/", path)
    return posixpath.normpath(path if has_drive else posixpath.join(cwd, path))


def folders_above(path: str) -> list[str]:
    """The folders that hold `path`, outermost first, each ending in a slash."""
    return [path[: slash.end()] for slash in re.finditer("/", path)]


def matches(path: str, patterns: list[str]) -> bool:
    """Whether a relative path fits any of these globs, which may use `**` and `{a,b}`."""
    from wcmatch import glob

    flags = glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB | glob.FORCEUNIX
    try:
        return glob.globmatch(path, [each.removeprefix("./") for each in patterns], flags=flags)
    except Exception as error:  # wcmatch has no public base class for its errors
        raise CtxlabError(f"The pattern {patterns} cannot be used: {error}.") from error


def read_text(path: Path) -> str | None:
    """A real file's text, or None if there is no such file."""
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        return None
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise CtxlabError(f"{path} is over the limit of {MAX_FILE_BYTES:,} bytes.")
        return path.read_text(encoding="utf-8-sig")
    except FileNotFoundError:  # another process has just deleted it
        return None
    except UnicodeDecodeError as error:
        raise CtxlabError(f"{path} is not UTF-8 text; save it as UTF-8.") from error
    except OSError as error:
        raise CtxlabError(f"{path} cannot be read: {error.strerror}.") from error


class Folder:
    """A real folder as `Files`. Nothing outside it is read, not even through a link."""

    def __init__(self, root: str | Path) -> None:
        self.cwd = resolve(user_path(root).absolute().as_posix(), "/")
        self._root = Path(os.path.realpath(self.cwd))
        if not self._root.is_dir():
            raise CtxlabError(f"{root} is not a folder.")

    def read(self, path: str) -> str | None:
        path = resolve(path, self.cwd)
        return read_text(Path(path)) if self._holds(path) else None

    def paths(self, under: str = ".") -> list[str]:
        start = resolve(under, self.cwd)
        modified: dict[str, float] = {}
        for path in self._walk(start, set()) if self._holds(start) else ():
            with suppress(OSError):  # it was deleted a moment ago
                modified[Path(path).as_posix()] = path.stat().st_mtime
        return sorted(modified, key=lambda path: (modified[path], path))

    def _walk(self, folder: str, followed: set[int]) -> Iterator[os.DirEntry[str]]:
        """Links are followed, as skills are often linked in; each once, as they can loop."""
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in sorted(entries, key=lambda entry: entry.name):
                if entry.is_symlink():
                    if entry.inode() in followed or not self._holds(entry.path):
                        continue
                    followed.add(entry.inode())
                if os.path.isfile(entry):  # noqa: PTH113
                    yield entry
                elif entry.name not in NOT_LISTED:
                    yield from self._walk(entry.path, followed)

    def _holds(self, path: str) -> bool:
        try:
            return Path(os.path.realpath(path)).is_relative_to(self._root)
        except ValueError:  # no file can have this name
            return False

    def __repr__(self) -> str:
        return f"Folder({self.cwd!r})"


def paths_under(files: Files, folder: str) -> list[str]:
    """The files below `folder`, by name. A real project is too large to list for this."""
    if isinstance(files, Folder):
        return sorted(files.paths(folder))
    return sorted(path for path in files.paths() if path.startswith(f"{folder}/"))
