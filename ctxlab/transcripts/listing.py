"""The sessions in a folder. Claude Code's own folder is read only when asked, and never written."""

import mmap
import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import NamedTuple

import msgspec

from ctxlab.core.errors import CtxlabError
from ctxlab.core.paths import user_path
from ctxlab.transcripts.drafts import DraftBlock
from ctxlab.transcripts.files import BadRecord, Source
from ctxlab.transcripts.formats.claude import reader as claude
from ctxlab.transcripts.formats.claude.records import TITLE_TYPES, ClaudeRecord, title_of
from ctxlab.transcripts.formats.claude.thread import COMPACTION, Thread
from ctxlab.transcripts.loading import format_of
from ctxlab.transcripts.naming import project_from, title_from, untitled

TAIL_BYTES = 1 << 18  # most clients keep writing the title again, so look near the end first
SESSION_ENDINGS = (".jsonl", ".jsonl.zst", ".ndjson", ".traj")
# Most .json files are something else, so one is listed only if it holds one of these.
MESSAGE_MARKS = (b'"role"', b'"part_kind"', b'"human"', b'"HumanMessage"', b"\0r\0o\0l\0e\0")
# A client's own folder holds much else. It is known by one of these, and its sessions are in these.
CLIENT_FILES = {"history.jsonl", "settings.json", "config.toml", "shell-snapshots", "statsig"}
SESSION_FOLDERS = {"projects", "sessions", "archived_sessions"}
CLIENT_FOLDERS = (".claude", ".codex")
NO_SESSIONS = ("subagents", "tool-results", "node_modules", "site-packages")


class _Outline(NamedTuple):
    """What a list shows of a session."""

    project: str
    title: str
    has_messages: bool
    compactions: int | None  # None if they are not counted yet


@dataclass(frozen=True)
class SessionFile:
    """Its project, title and compactions are read on first use, so listing thousands is quick."""

    path: Path
    modified: float  # seconds since the epoch
    size: int  # bytes
    agent_files_beside: tuple[Path, ...] = field(default=(), compare=False)

    @property
    def project(self) -> str:
        """The folder that the session ran in, or else the one that holds its file."""
        return self._outline.project

    @property
    def title(self) -> str:
        """The name that the user or the client gave it, or else its first request."""
        return self._outline.title

    @property
    def has_messages(self) -> bool:
        """False for a file that is damaged, or that holds only a client's bookkeeping."""
        return self._outline.has_messages

    @cached_property
    def compactions(self) -> int:
        if self._outline.compactions is not None:
            return self._outline.compactions
        found = self._records_with(COMPACTION, self.size)
        return len({r.uuid for r in found if r.subtype == COMPACTION and not r.is_sidechain})

    @property
    def files(self) -> list[Path]:
        """Every file that `load` may read for it: its own, and its sub-agents'. None is opened."""
        folders = os.walk(self.path.parent / self.path.stem / "subagents")
        nested = sorted(Path(folder, name) for folder, _, names in folders for name in names)
        return [self.path, *nested, *self.agent_files_beside]

    @cached_property
    def _outline(self) -> _Outline:
        try:
            source = Source(self.path)
            format_ = format_of(source)
            is_plain = source.is_json_lines and source.encoding == "utf-8" and not source.compressed
            if format_ is claude and is_plain:
                return self._skim(source)
            trace = format_.read(source)
        except (CtxlabError, OSError):
            return _Outline(project_from(None, self.path), untitled(self.path), False, 0)
        title = trace.about.title or title_from(trace.blocks.values()) or untitled(self.path)
        project = project_from(trace.about.project, self.path)
        return _Outline(project, title, bool(trace.blocks), len(trace.compactions))

    def _skim(self, source: Source) -> _Outline:
        """Outline a Claude Code transcript, of which there can be thousands, from its two ends."""
        thread, folders = Thread(), []

        def drafts() -> Iterator[DraftBlock]:
            for _, record in source.records(ClaudeRecord):
                rows = len(thread.rows)
                folders.append(record.cwd)
                if not record.is_sidechain:
                    with suppress(BadRecord):
                        thread.take(record)
                yield from (draft for row in thread.rows[rows:] for draft in row.drafts)

        request = title_from(drafts())  # it reads no further than the first request
        project = project_from(next(filter(None, folders), None), self.path)
        title = self._given_title() or request or untitled(self.path)
        return _Outline(project, title, thread.has_messages, None)

    def _given_title(self) -> str:
        for type_, last_bytes in product(TITLE_TYPES, (TAIL_BYTES, self.size)):
            titles = [title_of(record) for record in self._records_with(type_, last_bytes)]
            if any(titles):
                return next(filter(None, reversed(titles)))
        return ""

    def _records_with(self, word: str, last_bytes: int) -> Iterator[ClaudeRecord]:
        """Parse only the lines that hold `"word"`. Searching bytes is far quicker than parsing."""
        with suppress(OSError, ValueError), _mapped(self.path) as data:  # it may be gone by now
            end = max(0, len(data) - last_bytes)
            while (at := data.find(f'"{word}"'.encode(), end)) >= 0:
                end = data.find(b"\n", at) % (len(data) + 1)
                line = data[data.rfind(b"\n", 0, at) + 1 : end]
                with suppress(ValueError, msgspec.DecodeError, RecursionError):
                    yield msgspec.json.decode(line, type=ClaudeRecord)

    def __repr__(self) -> str:  # with no title or path, because a repr ends up in saved notebooks
        return f"<Session file of {self.size:,} bytes>"

    def __fspath__(self) -> str:
        return str(self.path)


def projects_folder() -> Path:
    """Where Claude Code keeps its transcripts."""
    config = os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude"
    return user_path(config) / "projects"


def list_sessions(folder: str | os.PathLike[str] | None = None) -> list[SessionFile]:
    """The sessions of any format in a folder, at any depth, newest first. `load` takes each.

    A sub-agent's file is not listed, because it is read with its session.

    Args:
        folder: Where to look. By default, Claude Code's own folder.
    """
    root = projects_folder() if folder is None else user_path(folder)
    found = _sessions_in(root, set())
    return sorted(found, key=lambda session: (-session.modified, session.path.name))


def _sessions_in(folder: Path, visited: set[str]) -> Iterator[SessionFile]:
    real = os.path.realpath(folder)
    if real in visited:  # a link can lead back
        return
    visited.add(real)
    entries = _entries_to_search(folder)
    agent_files = tuple(sorted(Path(entry.path) for entry in entries if _is_agents(entry.name)))
    for entry in entries:
        with suppress(OSError, ValueError):
            if entry.is_dir():
                yield from _sessions_in(Path(entry.path), visited)
            elif entry.is_file() and (stat := entry.stat()).st_size and _may_be_session(entry):
                yield SessionFile(Path(entry.path), stat.st_mtime, stat.st_size, agent_files)


def _entries_to_search(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as listed:
            entries = list(listed)
    except (OSError, ValueError):
        return []
    names = {entry.name for entry in entries}
    if names & SESSION_FOLDERS and (names & CLIENT_FILES or folder.name in CLIENT_FOLDERS):
        return [entry for entry in entries if entry.name in SESSION_FOLDERS]
    return [
        entry
        for entry in entries
        if entry.name in CLIENT_FOLDERS or not (entry.name[0] == "." or entry.name in NO_SESSIONS)
    ]


def _is_agents(name: str) -> bool:
    return name.startswith("agent-") and name.endswith((".jsonl", ".meta.json"))


def _may_be_session(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    if _is_agents(name) or not name.endswith((*SESSION_ENDINGS, ".json")):
        return False
    if not name.endswith(".json"):
        return True
    with _mapped(Path(entry.path)) as data:
        return any(data.find(mark) >= 0 for mark in MESSAGE_MARKS)


def _mapped(path: Path) -> mmap.mmap:
    with path.open("rb") as file:
        return mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
