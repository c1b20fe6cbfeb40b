"""A project: the instructions that are read from files, and so come back after a compaction.

Which files load, and when, follows Claude Code's documentation:

- At the start: the managed and the user's CLAUDE.md, that of each folder down to the project, the
  rules that have no `paths`, and the index of memory. AGENTS.md stands in if there is no CLAUDE.md.
- When a tool uses a file: CLAUDE.md and rules of the folders above it, and rules that match it.

A file that cannot be read is skipped with a warning.
"""

import copy
import posixpath
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from ctxlab.core.errors import CtxlabError
from ctxlab.core.protocols import Files
from ctxlab.memory.files import folders_above, matches, paths_under, resolve, warning_about
from ctxlab.memory.front_matter import front_matter
from ctxlab.memory.hooks import Hooks
from ctxlab.memory.markdown import first_paragraph, imports, plain, without_comments
from ctxlab.memory.store import INDEX, MemoryStore

MANAGED = "/etc/claude-code/CLAUDE.md"
CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
AGENTS_FILES = ("AGENTS.md", ".claude/AGENTS.md")
MAX_HOPS = 4
MAX_SKILL_DESCRIPTION = 1_536  # characters


class Injection(NamedTuple):
    origin: Literal["claude-md", "memory"]
    text: str  # ready to show to a model, headed by its source
    path: str


class Skill(NamedTuple):
    name: str
    description: str  # all that a model sees of a skill until it invokes it
    text: str
    path: str
    user_only: bool = False  # `disable-model-invocation`: the model is not told of it


class Project:
    """CLAUDE.md, memory, skills and hooks for a session. Each method reads the files afresh.

    Args:
        files: A `Workspace` in memory, or a `Folder` on disk, which is only read.
        cwd: The project's folder among those files. By default, that of `files`.
        home: The user's folder among those files. The real home is never read by default.
        memory: A `MemoryStore`, or the folder for one. By default, memory stays in this process.
        hooks: Functions to run around a compaction and when a session starts.
    """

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
        self.home = resolve(home, "/")
        self.memory = memory if isinstance(memory, MemoryStore) else MemoryStore(memory)
        self.hooks = hooks or Hooks()

    def copy(self) -> "Project":
        """An equal project whose changes never reach this one or the disk."""
        memory = MemoryStore.from_files(self.memory.files())
        return Project(copy.deepcopy(self.files), self.cwd, self.home, memory, replace(self.hooks))

    def instructions(self, topic_files: bool = False) -> list[Injection]:
        """What a session starts with, from the most general to the most particular.

        Args:
            topic_files: Load each memory's own file too, and not only the index.
        """
        found = self._load(self._starting_files())
        with warning_about(INDEX):
            if index := self.memory.index():
                found.append(_injection("memory", INDEX, index))
        if topic_files:
            memories = self.memory.memories()
            found += [_injection("memory", f"{m.name}.md", m.text) for m in memories if m.text]
        return found

    def nested(self, path: str) -> list[Injection]:
        """What using `path` brings in: CLAUDE.md from the folders above it, and its rules."""
        path, project = resolve(path, self.cwd), posixpath.join(self.cwd, "")
        if not path.startswith(project):
            return []
        below = [folder for folder in folders_above(path) if len(folder) > len(project)]
        uses_agents = self._uses_agents_md()
        sources = []
        for folder in below:
            stands_in = uses_agents and not self._has_claude_md(folder)
            sources += [folder + name for name in (AGENTS_FILES if stands_in else CLAUDE_FILES)]
        for rule, globs in (self._rules(self.home) | self._rules(self.cwd)).items():
            if _fits(path.removeprefix(project), rule, globs):
                sources.append(rule)
        for folder in below:  # a nested rule's patterns start at its own folder
            for rule, globs in self._rules(folder).items():
                if not globs or _fits(path.removeprefix(folder), rule, globs):
                    sources.append(rule)
        return self._load(sources)

    def skills(self) -> dict[str, Skill]:
        """Every skill by name: those of the project, the folders above it, and the user.

        A file in `.claude/commands` counts as one. Of two with one name, a skill wins over such a
        file, the user's wins over the project's, and a nearer folder's over a higher one's.
        """
        bases = [*self._folders(), self.home]
        paths = {}
        for base in bases:
            for name, path in self._markdown_in(base, ".claude/commands").items():
                paths[posixpath.basename(name).removesuffix(".md")] = path
        for base in bases:
            for name, path in self._markdown_in(base, ".claude/skills").items():
                folder, _, file = name.partition("/")
                if file == "SKILL.md":
                    paths[folder] = path
        found = {}
        for name, path in paths.items():
            with warning_about(path):
                found[name] = _skill(name, path, self._read(path) or "")
        return found

    def model_skills(self) -> dict[str, Skill]:
        """The skills that the model is told of and may load."""
        return {name: skill for name, skill in self.skills().items() if not skill.user_only}

    def _starting_files(self) -> Iterator[str]:
        yield MANAGED
        yield self._users_claude_md()
        yield from (rule for rule, globs in self._rules(self.home).items() if not globs)
        names = AGENTS_FILES if self._uses_agents_md() else CLAUDE_FILES
        yield from (folder + name for folder in self._folders() for name in names)
        yield from (rule for rule, globs in self._rules(self.cwd).items() if not globs)

    def _load(self, sources: Iterable[str]) -> list[Injection]:
        """Each file, followed by those that it imports. No file comes twice."""
        texts: dict[str, str] = {}
        fewest_hops: dict[str, int] = {}

        def visit(path: str, hops: int) -> None:
            if hops >= fewest_hops.get(path, MAX_HOPS + 1):  # too far, or seen by a shorter way
                return
            fewest_hops[path], texts[path] = hops, self._body(path)
            for target in imports(texts[path]):
                target = self.home + target[1:] if target.startswith("~/") else target
                visit(resolve(target, posixpath.dirname(path)), hops + 1)

        for source in sources:
            visit(source, 0)
        return [_injection("claude-md", path, text) for path, text in texts.items() if text]

    def _body(self, path: str) -> str:
        """The part of a file that the model is sent."""
        text = ""
        with warning_about(path):
            text = plain(self._read(path) or "").strip()
        if "/.claude/rules/" in path:
            with suppress(CtxlabError):  # `_rules` has warned of it
                text = front_matter(text)[1]
        return without_comments(text)

    def _rules(self, base: str) -> dict[str, list[str]]:
        """Each rule's file in a folder's `.claude/rules`, with the paths that it is limited to."""
        rules: dict[str, list[str]] = {}
        for path in self._markdown_in(base, ".claude/rules").values():
            with warning_about(path):
                text = self._read(path) or ""
                rules[path] = []
                with warning_about(path, "applies to every file"):  # as it does in Claude Code
                    rules[path] = front_matter(text)[0].items("paths")
        return rules

    def _uses_agents_md(self) -> bool:
        return not any(map(self._has_claude_md, self._folders()))

    def _has_claude_md(self, folder: str) -> bool:
        """The user's own CLAUDE.md does not count, though a project may lie below it."""
        paths = {folder + name for name in CLAUDE_FILES} - {self._users_claude_md()}
        try:
            return any(self._read(path) is not None for path in paths)
        except CtxlabError:  # it is there, though it cannot be read
            return True

    def _users_claude_md(self) -> str:
        return posixpath.join(self.home, ".claude/CLAUDE.md")

    def _folders(self) -> list[str]:
        """Each folder from the root down to the project, ending in a slash."""
        return folders_above(posixpath.join(self.cwd, ""))

    def _markdown_in(self, base: str, folder: str) -> dict[str, str]:
        """The full path of each .md file, by its path inside `folder`."""
        folder = posixpath.join(base, folder)
        paths = [] if self.files is None else paths_under(self.files, folder)
        return {
            path.removeprefix(f"{folder}/"): path
            for path in paths
            if path.endswith(".md") and "/._" not in path  # macOS leaves those beside a copy
        }

    def _read(self, path: str) -> str | None:
        return None if self.files is None else self.files.read(path)


def _injection(origin: Literal["claude-md", "memory"], path: str, text: str) -> Injection:
    # A top-level heading, so that one file's last section never runs on into the next file.
    title = "Instructions from" if origin == "claude-md" else "Your memory:"
    return Injection(origin, f"# {title} {path}\n\n{text}", path)


def _skill(name: str, path: str, source: str) -> Skill:
    fields, text = front_matter(source)
    what = fields.text("description") or first_paragraph(without_comments(text))
    description = f"{what} {fields.text('when_to_use')}".strip()[:MAX_SKILL_DESCRIPTION]
    return Skill(name, description, text, path, fields.flag("disable-model-invocation"))


def _fits(path: str, rule: str, globs: list[str]) -> bool:
    """Whether `path` fits one of a rule's patterns. A broken pattern leaves the others working."""
    for glob in globs:
        with warning_about(rule, "has a pattern that matches nothing"):
            if matches(path, [glob]):
                return True
    return False
