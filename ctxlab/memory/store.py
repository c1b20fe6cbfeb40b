"""Memory: one Markdown file per topic, and MEMORY.md, an index with a line for each."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from ctxlab.claude_code import MEMORY_BYTES, MEMORY_LINES
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Remembered
from ctxlab.core.frozen import well_formed
from ctxlab.memory.files import warning_about
from ctxlab.memory.front_matter import front_matter
from ctxlab.memory.shelf import DiskShelf, Shelf

MemoryType = Literal["user", "feedback", "project", "reference"]
MEMORY_TYPES: tuple[MemoryType, ...] = get_args(MemoryType)
INDEX = "MEMORY.md"
MAX_TEXT, MAX_DESCRIPTION = 100_000, 300  # characters

_NAME = re.compile(r"\w[\w .-]{0,59}(?<![ .])")
_RESERVED = re.compile(r"memory|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_ENTRY = re.compile(r"\s*[-*+]\s+\[[^\]]*\]\(<?(?:\./)?([^)>]+)\.md>?\)")


class Memory(NamedTuple):
    name: str  # the file's name, without ".md"
    type: str  # one of MEMORY_TYPES; empty for a file with no front matter
    description: str
    text: str


class MemoryStore:
    """Notes that outlive a session.

    Args:
        folder: Where the files are. With none, they stay in this process and off the disk.
    """

    def __init__(self, folder: str | Path | None = None) -> None:
        self._shelf = Shelf() if folder is None else DiskShelf(folder)

    @classmethod
    def from_files(cls, files: Mapping[str, str]) -> "MemoryStore":
        """A store in this process that holds what `files()` returned."""
        store = cls()
        store._shelf.save(dict(files))
        return store

    @property
    def folder(self) -> Path | None:
        """Where the files are, or None if they are only in this process."""
        return self._shelf.folder if isinstance(self._shelf, DiskShelf) else None

    def files(self) -> dict[str, str]:
        """The whole text of each file, the index included, by the file's name."""
        found = {}
        for file in [INDEX, *(f"{name}.md" for name in self.names())]:
            with warning_about(file):
                if (text := self._shelf.read(file)) is not None:
                    found[file] = text
        return found

    def names(self) -> list[str]:
        files = (file for file in self._shelf.names() if not file.startswith("."))
        return [file.removesuffix(".md") for file in files if file.lower() != INDEX.lower()]

    def memories(self) -> list[Memory]:
        """Every memory that can be read. Any other is skipped with a warning."""
        found = []
        for name in self.names():
            with warning_about(f"{name}.md"):
                if memory := self._parse(name):
                    found.append(memory)
        return found

    def read(self, name: str) -> Memory:
        memory = self._parse(self._existing(name))
        if memory is None:
            raise CtxlabError(f"The memory {name!r} is not a file in the memory folder.")
        return memory

    def index(self) -> str:
        """As much of MEMORY.md as a session loads, and a warning if that is not all of it."""
        whole = (self._shelf.read(INDEX) or "").strip()
        head = "\n".join(whole.split("\n")[:MEMORY_LINES])
        head = head.encode()[:MEMORY_BYTES].decode(errors="ignore")
        if head == whole:
            return whole
        note = f"[Only the first {MEMORY_LINES} lines or {MEMORY_BYTES:,} bytes are loaded.]"
        return f"{head}\n{note}"

    def write(self, name: str, type: str, description: str, text: str) -> Remembered:
        """Save a memory, in place of any of that name. Returns the event for a session's log.

        Args:
            name: Its file's name, without ".md".
            type: "user", "feedback", "project" or "reference".
            description: Its line in the index, from which a model decides whether to read it.
            text: What is to be remembered.
        """
        import yaml

        memory = _checked(name, type, description, text)
        with self._shelf.locked():
            old = self._find(memory.name)
            name = old or memory.name
            fields = {"name": name, "description": memory.description, "type": type}
            head = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10_000)
            link = f"<{name}.md>" if " " in name else f"{name}.md"
            index = self._index_with(name, f"- [{name}]({link}): {memory.description}")
            # The index comes second: a kill between the two leaves it no line that leads nowhere.
            self._shelf.save({f"{name}.md": f"---\n{head}---\n\n{memory.text}\n", INDEX: index})
        return Remembered(
            action="updated" if old else "written", name=name, memory_type=type, text=memory.text
        )

    def delete(self, name: str) -> Remembered:
        with self._shelf.locked():
            name = self._existing(name)
            self._shelf.save({INDEX: self._index_with(name, None), f"{name}.md": None})
        return Remembered(action="deleted", name=name)

    def _find(self, name: str) -> str | None:
        """Names match whatever their case, as files do on Windows and macOS."""
        name, names = name.removesuffix(".md"), self.names()
        if name in names:
            return name
        return next((each for each in names if each.casefold() == name.casefold()), None)

    def _existing(self, name: str) -> str:
        found = self._find(name)
        if found is None:
            raise CtxlabError(f"There is no memory named {name!r}.")
        return found

    def _parse(self, name: str) -> Memory | None:
        source = self._shelf.read(f"{name}.md")
        if source is None:
            return None
        fields, text = front_matter(source)
        # Claude Code itself writes the type under `metadata:` (observed).
        type_ = fields.word("type") or fields.inside("metadata").word("type")
        return Memory(name, type_, fields.text("description"), text)

    def _index_with(self, name: str, entry: str | None) -> str:
        """The index with one entry put in or taken out. Whatever else a person wrote stays."""
        source = (self._shelf.read(INDEX) or "").rstrip()
        lines = source.split("\n") if source else []
        own = [n for n, line in enumerate(lines) if (m := _ENTRY.match(line)) and m[1] == name]
        at = own[0] if own else len(lines)
        lines[at : at + 1] = [entry] if entry else []
        return "".join(f"{line}\n" for line in lines)

    def __repr__(self) -> str:
        return f"<MemoryStore of {len(self.names())} memories>"


def index_entries(text: str) -> dict[str, str]:
    """What an index says of each memory, by the memory's name."""
    entries = filter(None, map(_ENTRY.match, text.split("\n")))
    return {entry[1]: entry.string[entry.end() :].strip().lstrip(":-–— \xa0") for entry in entries}


def _checked(name: str, type_: str, description: str, text: str) -> Memory:
    name, description = name.removesuffix(".md"), " ".join(description.split())
    if not _NAME.fullmatch(name) or _RESERVED.fullmatch(name):
        raise CtxlabError(
            f"{name[:80]!r} cannot name a memory: use up to 60 letters, digits, - and _, "
            "and neither MEMORY nor a name that Windows reserves."
        )
    if type_ not in MEMORY_TYPES:
        raise CtxlabError(f"A memory's type is one of {', '.join(MEMORY_TYPES)}, not {type_!r}.")
    if not 0 < len(description) <= MAX_DESCRIPTION:
        raise CtxlabError(f"A memory's description takes 1 to {MAX_DESCRIPTION} characters.")
    if not 0 < len(text.strip()) <= MAX_TEXT:
        raise CtxlabError(f"A memory's text takes 1 to {MAX_TEXT:,} characters.")
    return Memory(name, type_, well_formed(description), well_formed(text.strip()))
