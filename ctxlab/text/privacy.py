"""Names that are safe in saved output: a repr, a notebook, a chart or an HTML report.

A tool's name can tell what a company works on, and a model's id can hold an account number. So a
name is shown only as far as it is known to be public. Everything else gets a general word.
"""

import re

from ctxlab import claude_code

_PUBLIC_TOOLS = {
    *claude_code.SHELL_TOOLS,
    *claude_code.READ_TOOLS,
    *claude_code.SEARCH_TOOLS,
    *claude_code.EDIT_TOOLS,
    *claude_code.AGENT_TOOLS,
    *claude_code.TODO_TOOLS,
    claude_code.PLAN_TOOL,
    claude_code.SKILL_TOOL,
    claude_code.QUESTION_TOOL,
    # Claude Code's other tools.
    *("BashOutput", "KillBash", "KillShell", "Monitor", "LS", "LSP", "NotebookRead", "TodoRead"),
    *("TaskGet", "TaskList", "TaskOutput", "TaskStop", "EnterPlanMode", "SlashCommand"),
    *("WebFetch", "WebSearch", "ToolSearch", "ListMcpResourcesTool", "ReadMcpResourceTool"),
    *("SendMessage", "TeamCreate", "TeamDelete", "EnterWorktree", "ExitWorktree"),
    *("CronCreate", "CronDelete", "CronList", "ScheduleWakeup"),
    # The API's own tools.
    *("bash", "computer", "memory", "str_replace_based_edit_tool", "str_replace_editor"),
    *("web_search", "web_fetch", "code_execution", "bash_code_execution", "advisor"),
    # Codex's.
    *("shell", "shell_command", "exec_command", "write_stdin", "apply_patch", "update_plan"),
    *("view_image", "spawn_agent"),
    # Those of ctxlab's agent.
    *("RunTests", "Plan", "Recall", "SaveMemory", "ReadMemory", "DeleteMemory"),
}
MCP_TOOL, OTHER_TOOL, OTHER_MODEL = "MCP tool", "custom tool", "custom model"

# A model's family, then only short version numbers and words that makers use.
_PUBLIC_MODEL = re.compile(
    r"(?<![a-z\d])(?:claude|gpt|o[134]|codex|gemini|gemma|llama|qwen|deepseek|mistral|devstral"
    r"|glm|kimi|grok|minimax)(?:\d(?:\.\d)?)?"
    r"(?:[-.](?:[kmrv]?\d{1,2}o?|\d{1,3}b|opus|sonnet|haiku|fable|mythos|mini|nano|pro|max|flash"
    r"|lite|turbo|codex|coder|chat|oss|large|medium|small|instruct)(?![a-z\d]))*(?![a-z\d])",
    re.IGNORECASE,
)


def public_tool(name: str) -> str:
    """A built-in tool's name; for any other, "MCP tool" or "custom tool"."""
    if not name or name in _PUBLIC_TOOLS or name == MCP_TOOL:
        return name
    return MCP_TOOL if name.startswith(claude_code.MCP_PREFIX) else OTHER_TOOL


def public_model(model: str) -> str:
    """The model's own name, without a provider's account, project, region or deployment."""
    name = _PUBLIC_MODEL.search(model.rpartition("/")[2])
    return name[0] if name else model and OTHER_MODEL
