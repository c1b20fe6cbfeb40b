"""Rebuilds a project from a session's log, for a session that came without one.

The log holds CLAUDE.md and the memory files as the model was last shown them, and every call that
has changed memory. That is enough for them to come back after a compaction or a /clear.
"""

import posixpath
import re
from contextlib import suppress

from ctxlab.agent import Workspace
from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import blocks_of
from ctxlab.core.trace import Trace
from ctxlab.memory import MemoryStore, Project
from ctxlab.memory.project import AGENTS_FILES, CLAUDE_FILES
from ctxlab.session import Session

NEW_FOLDER = "/project"
# How `Project.instructions` and the session wrap a file's text.
WRAPPED = re.compile(r"<[\w-]+>\n# (?:Instructions from|Your memory:) .*?\n\n(.*)\n</[\w-]+>", re.S)


def recorded_project(session: Session, files: Workspace | None = None) -> Project:
    """A project in memory with the session's recorded instructions, among `files` if given."""
    trace = session.trace
    files = files or Workspace(cwd=_folder_of(trace))
    for path, text in _recorded(list(trace.blocks.values()), "claude-md").items():
        files.write(path, text)
    in_context = [*session.view.setup.head, *session.view.blocks]
    memory = MemoryStore.from_files(_recorded(in_context, "memory"))
    for call in (block for block in trace.blocks.values() if block.kind == "call"):
        with suppress(CtxlabError, TypeError, AttributeError):  # a model's arguments may be wrong
            if call.tool == "SaveMemory":
                memory.write(**call.data["input"])
            elif call.tool == "DeleteMemory":
                memory.delete(**call.data["input"])
    return Project(files, memory=memory)


def give_project(session: Session, project: Project) -> None:
    """Hand a project to a session that has none, and leave its context exactly as it is.

    The files are next read when they would have been anyway: at a compaction or a /clear.
    """
    conversation = session.conversation
    conversation.project, conversation.files = project, conversation.files or project.files
    loads = {file.path for file in project.instructions()}
    conversation.own_head = [
        block
        for block in conversation.own_head
        if block.path not in loads and block.origin != "memory"
    ]


def _recorded(blocks: list[Block], origin: str) -> dict[str, str]:
    """The latest text of each file of this origin, by its path."""
    found = ((block, WRAPPED.fullmatch(block.text)) for block in blocks if block.origin == origin)
    return {block.path: text[1] for block, text in found if text}


def _folder_of(trace: Trace) -> str:
    """The project's folder. Of the CLAUDE.md files that a session starts with, its own is last."""
    for event in trace.events:
        paths = [block.path for block in blocks_of(event) if block.origin == "claude-md"]
        for path in reversed(paths):
            if posixpath.basename(path) in (*CLAUDE_FILES, *AGENTS_FILES):
                return posixpath.dirname(path).removesuffix("/.claude") or "/"
    return NEW_FOLDER
