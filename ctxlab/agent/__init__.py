"""A small coding agent, and the scenarios in which a script stands in for its model."""

from ctxlab.agent.judge import MemoryJudge
from ctxlab.agent.loop import Agent, open_session
from ctxlab.agent.play import Play
from ctxlab.agent.scenarios import SCENARIOS, run, start, tea_shop
from ctxlab.agent.scripted import Reply, ScriptedModel
from ctxlab.agent.tools import FILE_TOOLS, TOOLS, Tool, Use
from ctxlab.agent.workspace import Workspace

__all__ = [
    "FILE_TOOLS",
    "SCENARIOS",
    "TOOLS",
    "Agent",
    "MemoryJudge",
    "Play",
    "Reply",
    "ScriptedModel",
    "Tool",
    "Use",
    "Workspace",
    "open_session",
    "run",
    "start",
    "tea_shop",
]
