"""The user's own Claude Code sessions. Their folder is read only when asked, and never written."""

import mmap
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import msgspec

from ctxlab.core.errors import TranscriptError
from ctxlab.transcripts.claude.records import TITLE_TYPES, Record, title_of
from ctxlab.transcripts.claude.thread import COMPACTION, Thread
from ctxlab.transcripts.files import BadRecord, Source, short_title

OPENING_RECORDS = 200  # the first prompt is looked for among these
TAIL_BYTES = 1 << 18  # clients keep writing the title again, so the latest is near the end


class _Located(Record):
    cwd: str = ""


@dataclass(frozen=True)
class SessionFile:
    """Its project, title and compactions are read on first use, so listing thousands is quick."""

    path: Path
    modified: float  # seconds since the epoch
    size: int  # bytes

    @property
    def project(self) -> str:
        """The folder that the session ran in."""
        return self._opening[0] or self.path.parent.name

    @cached_property
    def title(self) -> str:
        """The name that the user or the client gave it, or else its first prompt."""
        for type_ in TITLE_TYPES:
            titles = [title_of(record) for record in self._records_with(type_, TAIL_BYTES)]
            if any(titles):
                return short_title(next(filter(None, reversed(titles))))
        return short_title(self._opening[1])

    @property
    def has_messages(self) -> bool:
        """The client also leaves files that hold only its own bookkeeping."""
        return self._opening[2]

    @cached_property
    def compactions(self) -> int:
        found = self._records_with(COMPACTION, self.size)
        return len({r.uuid for r in found if r.subtype == COMPACTION and not r.is_sidechain})

    @cached_property
    def _opening(self) -> tuple[str, str, bool]:
        cwd, thread = "", Thread()
        with suppress(TranscriptError, OSError):
            for _, record in islice(Source(self.path).records(_Located), OPENING_RECORDS):
                cwd = cwd or record.cwd
                if record.type in ("user", "assistant") and not record.is_sidechain:
                    with suppress(BadRecord):
                        thread.take(record)
                    if any(
                        draft.kind == "prompt" for row in thread.rows[-1:] for draft in row.drafts
                    ):
                        break
        return cwd, thread.first_prompt, thread.has_messages

    def _records_with(self, word: str, last_bytes: int) -> Iterator[Record]:
        """Parse only the lines that hold `"word"`. Searching bytes is far quicker than parsing."""
        with (
            suppress(OSError, ValueError),  # it was deleted, or emptied, since it was listed
            self.path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        ):
            end = max(0, len(data) - last_bytes)
            while (at := data.find(f'"{word}"'.encode(), end)) >= 0:
                end = data.find(b"\n", at) % (len(data) + 1)
                with suppress(ValueError, msgspec.DecodeError, RecursionError):
                    yield msgspec.json.decode(data[data.rfind(b"\n", 0, at) + 1 : end], type=Record)

    def __repr__(self) -> str:  # with no title or path, because a repr ends up in saved notebooks
        return f"<Session file of {self.size:,} bytes>"

    def __fspath__(self) -> str:
        return str(self.path)


def projects_folder() -> Path:
    config = os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"
    return Path(config).expanduser() / "projects"


def list_sessions(folder: str | os.PathLike[str] | None = None) -> list[SessionFile]:
    """The sessions in Claude Code's folder, or in `folder`, newest first. `load` takes any of them.

    `folder` may be a configuration folder, its `projects` folder, or one project's folder.
    """
    root = projects_folder() if folder is None else Path(folder).expanduser()
    if os.path.isdir(root / "projects"):  # noqa: PTH112 (Path.is_dir can raise)
        root /= "projects"
    found = []
    for entry in _transcripts_in(root, levels=2):
        with suppress(OSError):
            if entry.is_file() and (stat := entry.stat()).st_size:
                found.append(SessionFile(Path(entry.path), stat.st_mtime, stat.st_size))
    return sorted(found, key=lambda session: (-session.modified, session.path.name))


def _transcripts_in(folder: Path | str, levels: int) -> Iterator[os.DirEntry[str]]:
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.endswith(".jsonl"):
                if not entry.name.startswith(("agent-", ".")):
                    yield entry
            elif levels > 1:
                yield from _transcripts_in(entry.path, levels - 1)
