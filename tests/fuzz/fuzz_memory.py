"""Fuzzes front matter, imports and the memory store. No file may stop a project from loading.

pip install atheris; python tests/fuzz/fuzz_memory.py -max_total_time=60
"""

import sys
import warnings
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["ctxlab.memory", "yaml"]):
    import yaml  # noqa: F401

    from ctxlab.memory import MemoryStore, Project, compact_instructions

from ctxlab import CtxlabError
from ctxlab.agent import Workspace

PIECES = (
    *("---\n", "paths: ", "name: ", "description: ", "\n  - ", "&a ", "*a", "!!int ", '"\\U', "? "),
    *("@a.md", "@CLAUDE.md", "@~/", "```", "## Compact Instructions\n", "**/", "{a,b}", "{1..99}"),
    *("\n", "\r", "\ufeff", "[", "]", "{", "}", "'", '"', ": ", "\\", " ", "\t", "\x85", "\ud800"),
)
FILES = ("CLAUDE.md", "a.md", ".claude/rules/r.md", ".claude/skills/s/SKILL.md")


def text_from(data: bytes) -> str:
    """High bytes stand for whole pieces of syntax, which chance alone would rarely spell."""
    return "".join(chr(byte) if byte < 128 else PIECES[byte % len(PIECES)] for byte in data)


def check(data: bytes) -> None:
    text = text_from(data)
    compact_instructions(text)
    for content in (text, f"---\npaths: {text}\n---\nx"):
        project = Project(Workspace(dict.fromkeys(FILES, content)))
        for read in (project.instructions, project.skills, lambda p=project: p.nested("a/b.py")):
            read()
    store = MemoryStore()
    with suppress(CtxlabError):
        store.write("note", "user", text, text)
    if store.names() and "\ud800" not in text:  # what was accepted must read back, with no error
        assert store.read("note").description == " ".join(text.split())
        assert store.index().count("\n") == 0


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
