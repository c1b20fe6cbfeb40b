"""The causes' names, and which of them each block belongs to.

These names are shown as they are in every view and command, and are the keys of the JSON.
"""

import re

from ctxlab.analysis.breakdown import UNKNOWN_TOOL
from ctxlab.claude_code import MCP_PREFIX, SHELL_TOOLS, SKILL_TOOL
from ctxlab.core.blocks import Block
from ctxlab.text.privacy import MCP_TOOL, OTHER_TOOL, public_tool

OUTPUT = "Output"
CACHE_BREAKS = "Cache breaks"
SUMMARISING = "Summarising calls"
SERVER_WORK = "Server-side work"
UNATTRIBUTED = "Sent, but not saved"
HEAD = "System prompt and tools"
SKILLS, HOOKS, REMINDERS = "Skills", "Hooks", "Reminders"
MCP_TOOLS, OTHER_TOOLS = "MCP tools", "Other tools"
UNNAMED = "(unnamed)"

_OF_KINDS = {
    "system": HEAD,
    "tools": HEAD,
    "prompt": "Your messages",
    "reply": "Earlier replies",
    "thinking": "Earlier thinking",
    "media": "Images",
    "summary": "Summaries",
}
_OF_ORIGINS = {
    "claude-md": "CLAUDE.md",
    "memory": "Memory",
    "skill": SKILLS,
    "hook": HOOKS,
    "plan": "Plans",
    "file": "Attached files",
    "command": "Commands and their output",
    "agent": "Agents' messages",
}
_MEANINGS = {
    OUTPUT: "writing replies, thinking and tool calls",
    CACHE_BREAKS: "history that missed the cache",
    SUMMARISING: "writing summaries at compactions",
    SERVER_WORK: "web searches, advisors and the like",
    UNATTRIBUTED: "tokens that the transcript does not show",
    HEAD: "sent with every call",
    "Your messages": "and the tasks given to sub-agents",
    "Earlier replies": "sent back with later calls",
    "Earlier thinking": "sent back with later calls",
    "Summaries": "sending them again after a compaction",
    "Agents' messages": "reports from background work",
    REMINDERS: "notes that the client adds for the model",
}
_CODEX_SHELLS = ("shell", "shell_command", "exec_command", "local_shell")
_MERGED = {MCP_TOOL: MCP_TOOLS, OTHER_TOOL: OTHER_TOOLS}


def meaning(cause: str) -> str:
    """A few words that explain a cause which is not a tool, or "" if its name is enough."""
    return _MEANINGS.get(cause, "")


def public_name(tool: str) -> str:
    """The name of a client's own tool. Any other may name a private service, so it is hidden."""
    return tool if public_tool(tool) == tool else _MERGED[public_tool(tool)]


def add_by_name(costs: list[tuple[Block, float]], splits: dict[str, dict[str, float]]) -> None:
    """Add each block's dollars under its name, in each field of `Causes` that it counts in."""
    commands: dict[object, str] = {}  # by the id of the tool call; its result shares the name
    skill = UNNAMED  # the last that was called for; a built-in skill's text does not name it
    for block, dollars in costs:
        if block.kind not in ("call", "result"):
            cause = _cause_of(block)
            splits["by_cause"][cause] += dollars
            if cause == SKILLS:
                splits["by_skill"][block.path or skill] += dollars
            elif cause == HOOKS:
                splits["by_hook"][block.tool or UNNAMED] += dollars
            continue
        tool = block.tool or UNKNOWN_TOOL
        splits["by_cause"][tool] += dollars
        splits["by_tool"][tool] += dollars
        if block.path:
            splits["by_file"][block.path] += dollars
        if tool == SKILL_TOOL and block.kind == "call":
            given = block.data.get("input")
            skill = str((isinstance(given, dict) and given.get("skill")) or UNNAMED)
        elif tool.startswith(MCP_PREFIX):
            splits["by_server"][tool.split("__")[1]] += dollars
        elif tool in SHELL_TOOLS or tool in _CODEX_SHELLS or tool == "bash":
            call_id = block.data.get("id") or block.data.get("tool_use_id")
            if block.kind == "call":
                commands[call_id] = command_name(block.data.get("input"))
            splits["by_command"][commands.get(call_id, UNNAMED)] += dollars


def _cause_of(block: Block) -> str:
    if block.kind == "injected":
        return _OF_ORIGINS.get(block.origin, REMINDERS)
    return _OF_KINDS.get(block.kind, UNATTRIBUTED)


# A command line's arguments can hold secrets, so only the program's name is taken from it. Where
# this pattern cannot tell which word that is, it does not match, and the command stays unnamed.
_WORD = r"""(?: "(?:\\.|[^"\\])*+" | '[^']*+' | \$\([^()'"]*+\) | \\. | [^\s;&|<"'(){\\`] )++"""
_COMMAND = re.compile(
    rf"""
    (?: [\s;&(]                                           # space and punctuation
      | \\\n
      | \#[^\n]*+                                         # a comment
      | \w++=(?:{_WORD})?+(?=[\s;&])                      # NAME=value
      | (?:sudo|time|env|nohup|timeout\ +\d+\w?)\ (?!\ *-)  # a program that runs the next one
      | (?:cd|export|source|set|sleep|echo)(?:[ \t]++{_WORD})*+[ \t]*+(?:&&|;|\n)(?=\s*\S)
    )*+
    (?:[\w.~$-]*+/)*+ (?P<program>\w[\w.+-]{{0,39}}+) (?=[\s;&|)]|$)
    (?:\ +(?P<verb>[a-z][a-z-]{{1,19}}+)(?=[\s;&|)]|$))?
    """,
    re.VERBOSE | re.DOTALL,
)
# For these, the next word is one of the program's own, and `git diff` is not like `git add`.
_WITH_VERBS = frozenset(
    ("cargo", "docker", "dotnet", "gh", "git", "go", "kubectl", "mix", "npm", "pip", "uv")
)


def command_name(arguments: object) -> str:
    """What a shell tool's call ran, such as "pytest" or "git diff", without its arguments."""
    line = arguments.get("command") or arguments.get("cmd") if isinstance(arguments, dict) else ""
    if isinstance(line, list) and line:  # Codex: ["bash", "-lc", "the line"], or a program's argv
        line = line[2] if len(line) == 3 and line[1] in ("-c", "-lc") else line[0]
    found = _COMMAND.match(line) if isinstance(line, str) else None
    if not found:
        return UNNAMED
    program, verb = found.group("program", "verb")
    return f"{program} {verb}" if verb and program in _WITH_VERBS else program
