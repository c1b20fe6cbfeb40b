"""The agent's tools. None of them has a shell, the network or the real disk to write on."""

from ctxlab.agent.tools.base import Tool, Use
from ctxlab.agent.tools.context import (
    delete_memory,
    plan,
    read_memory,
    recall,
    save_memory,
    skill,
    with_skills,
)
from ctxlab.agent.tools.delegate import agent
from ctxlab.agent.tools.files import edit, glob, grep, read, run_tests, write

FILE_TOOLS = (read, grep, glob, edit, write, run_tests)
TOOLS = (*FILE_TOOLS, plan, skill, recall, save_memory, read_memory, delete_memory, agent)

__all__ = ["FILE_TOOLS", "TOOLS", "Tool", "Use", "with_skills"]
