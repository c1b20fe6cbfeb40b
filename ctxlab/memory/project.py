"""A project: the instructions that are read from files, and so come back after a compaction."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from ctxlab.core.errors import CtxlabError
from ctxlab.core.protocols import Files
from ctxlab.memory.files import folders_above, matches, paths_under, resolve
from ctxlab.memory.hooks import Hooks
from ctxlab.memory.markdown import front_matter, imports, plain, text_field
from ctxlab.memory.store import INDEX, MemoryStore

MANAGED = "/etc/claude-code/CLAUDE.md"
IN_EACH_FOLDER = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
MAX_HOPS = 4


class Injection(NamedTuple):
    origin: Literal["claude-md", "memory"]
    text: str  # ready to show to a model, headed by its source
    path: str


class Skill(NamedTuple):
    name: str
    description: str  # all that a model sees of a skill until it invokes it
    text: str
    path: str


class Project:
    """Every call reads the files afresh. It is the session that decides when to ask."""

    def __init__(
        self,
        files: Files | None = None,
        cwd: str | None = None,
        home: str = "/home/user",
        memory: MemoryStore | str | Path | None = None,
        hooks: Hooks | None = None,
    ) -> None:
        if isinstance(files, (str, Path, dict)):
            raise CtxlabError("Give a project its files as Folder(path) or Workspace({...}).")
        if not isinstance(hooks, Hooks | None):
            raise CtxlabError("Give a project its hooks as Hooks(pre_compact=[my_hook], ...).")
        self.files = files
        self.cwd = resolve(cwd or ".", getattr(files, "cwd", "/"))
        self.home = resolve(home, "/")  # a path among `files`, never the real home by itself
        self.memory = memory if isinstance(memory, MemoryStore) else MemoryStore(memory)
        self.hooks = hooks or Hooks()

    def instructions(self, topic_files: bool = False) -> list[Injection]:
        """What a session starts with, from the most general to the most particular."""
        found = self._load(self._standing())
        if index := self.memory.index():
            found.append(_injection("memory", INDEX, index))
        if topic_files:
            memories = self.memory.memories()
            found += [_injection("memory", f"{m.name}.md", m.text) for m in memories if m.text]
        return found

    def nested(self, path: str) -> list[Injection]:
        """What reading `path` brings in: CLAUDE.md from the folders above it, and its rules."""
        path, inside = resolve(path, self.cwd), posixpath.join(self.cwd, "")
        if not path.startswith(inside):
            return []
        below = [folder for folder in folders_above(path) if len(folder) > len(inside)]
        sources = [folder + name for folder in below for name in IN_EACH_FOLDER]
        for rule, globs in (self._rules(self.home) | self._rules(self.cwd)).items():
            if globs and matches(path.removeprefix(inside), globs):
                sources.append(rule)
        return self._load(sources)

    def skills(self) -> dict[str, Skill]:
        """The project's skills and the user's, by name. Of two with one name, the user's wins."""
        found = {}
        for base in (self.cwd, self.home):
            for path in self._under(base, ".claude/skills"):
                if path.endswith("/SKILL.md"):
                    fields, text = front_matter(self._read(path), path)
                    name = text_field(fields, "name", path) or path.split("/")[-2]
                    found[name] = Skill(name, text_field(fields, "description", path), text, path)
        return found

    def _standing(self) -> Iterator[str]:
        yield MANAGED
        yield posixpath.join(self.home, ".claude/CLAUDE.md")
        yield from (rule for rule, globs in self._rules(self.home).items() if not globs)
        for folder in folders_above(posixpath.join(self.cwd, "")):
            yield from (folder + name for name in IN_EACH_FOLDER)
        yield from (rule for rule, globs in self._rules(self.cwd).items() if not globs)

    def _load(self, sources: Iterable[str]) -> list[Injection]:
        """Each file, followed by those that it imports. No file comes twice."""
        texts: dict[str, str] = {}
        hops: dict[str, int] = {}

        def visit(path: str, chain: tuple[str, ...]) -> None:
            if path in chain:
                cycle = " -> ".join((*chain[chain.index(path) :], path))
                raise CtxlabError(f"These files import each other in a cycle: {cycle}.")
            if len(chain) >= hops.get(path, MAX_HOPS + 1):  # too far, or seen by a shorter way
                return
            hops[path], texts[path] = len(chain), self._body(path)
            for target in imports(texts[path]):
                target = self.home + target[1:] if target.startswith("~/") else target
                visit(resolve(target, posixpath.dirname(path)), (*chain, path))

        for source in sources:
            visit(source, ())
        return [_injection("claude-md", path, text) for path, text in texts.items() if text]

    def _rules(self, base: str) -> dict[str, list[str]]:
        """Each rule's file, with the paths that it is limited to."""
        return {
            path: _globs(front_matter(self._read(path), path)[0], path)
            for path in self._under(base, ".claude/rules")
            if path.endswith(".md")
        }

    def _body(self, path: str) -> str:
        text = self._read(path)
        return front_matter(text, path)[1] if "/.claude/rules/" in path else plain(text).strip()

    def _read(self, path: str) -> str:
        return (self.files.read(path) if self.files is not None else None) or ""

    def _under(self, base: str, folder: str) -> list[str]:
        return [] if self.files is None else paths_under(self.files, posixpath.join(base, folder))


def _injection(origin: Literal["claude-md", "memory"], path: str, text: str) -> Injection:
    # A top-level heading, so that one file's last section never runs on into the next file.
    title = "Instructions from" if origin == "claude-md" else "Your memory:"
    return Injection(origin, f"# {title} {path}\n\n{text}", path)


def _globs(fields: dict[str, Any], path: str) -> list[str]:
    globs = fields.get("paths") or []
    if isinstance(globs, str):
        globs = re.findall(r"(?:\{[^{}]*\}|[^,])+", globs)  # commas part them, except in {a,b}
    if not isinstance(globs, list) or not all(isinstance(glob, str) for glob in globs):
        raise CtxlabError(f"In the front matter of {path}, `paths` must be a list of patterns.")
    return [glob.strip() for glob in globs]
