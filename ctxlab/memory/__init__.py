"""What lives outside the context and so outlives a compaction: CLAUDE.md, memory, skills, hooks."""

from ctxlab.memory.files import Folder
from ctxlab.memory.hooks import HookBlocked, HookResult, Hooks
from ctxlab.memory.markdown import compact_instructions
from ctxlab.memory.project import Injection, Project, Skill
from ctxlab.memory.store import MEMORY_TYPES, Memory, MemoryStore

__all__ = [
    "MEMORY_TYPES",
    "Folder",
    "HookBlocked",
    "HookResult",
    "Hooks",
    "Injection",
    "Memory",
    "MemoryStore",
    "Project",
    "Skill",
    "compact_instructions",
]
