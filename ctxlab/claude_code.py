"""What ctxlab knows about the Claude Code client: its tags, its tools' names and its constants.

Each fact is marked with where it comes from:

- documented: code.claude.com/docs.
- observed: client 2.1.358 against a scripted server, and public transcripts of 1.0.24 to 2.1.220.
- described: only articles about the client say so.
"""

from ctxlab.core.limits import Limits, scaled

# ---- When it compacts

# Observed. The client keeps room for a reply, compacts a margin below that, and refuses to send
# a smaller margin below it. `limits` has the formula.
OUTPUT_RESERVE = 20_000
COMPACT_MARGIN = 13_000
BLOCK_MARGIN = 3_000
# Observed. A 1M window is compacted as if it were this small. The documented default is 1M.
AUTO_COMPACT_WINDOW = 400_000
SMALLEST_COMPACT_WINDOW = 100_000  # observed: a smaller setting is raised to this
MAX_FAILURES = 3  # observed: so many failed compactions, or immediate refills, stop auto-compaction
REFILL_CALLS = 3  # a refill is immediate within so many, says its error (claude-code#85668)
# Described. The same two lines as shares of the window, which is where they fall at 200K.
COMPACT_SHARE, BLOCK_SHARE = 0.835, 0.885


def limits(
    window: int, max_output: int = OUTPUT_RESERVE, compact_window: int = AUTO_COMPACT_WINDOW
) -> Limits:
    """The sizes at which the client compacts, and at which it refuses to send (observed).

    At 200K they are 167,000 and 177,000. Below 100K, in a lesson, the margins shrink to suit.

    Args:
        window: The window at which the client runs the model.
        max_output: The most that a reply may take (`CLAUDE_CODE_MAX_OUTPUT_TOKENS`).
        compact_window: The value of `CLAUDE_CODE_AUTO_COMPACT_WINDOW`.
    """
    reserve = min(max_output, scaled(OUTPUT_RESERVE, window))
    compact_window = min(window, max(compact_window, SMALLEST_COMPACT_WINDOW))
    return Limits(
        window=window,
        compact_at=compact_window - reserve - scaled(COMPACT_MARGIN, window),
        block_at=window - reserve - scaled(BLOCK_MARGIN, window),
    )


# ---- Sizes

# Observed. Longer output goes to disk and leaves a preview; Read returns a page at a time.
BASH_OUTPUT_CHARS, GREP_OUTPUT_CHARS, PREVIEW_CHARS = 30_000, 20_000, 2_000
READ_TOKENS = 25_000
# Observed. Of a hook's output over this many UTF-16 units, only a path and a preview arrive.
HOOK_OUTPUT_UNITS = 10_000
# Observed. The system prompt and tools, which a transcript does not show, take 15K to 48K tokens.
USUAL_HEAD, LARGEST_HEAD = 34_000, 48_000
RESTORED_FILES = 5  # observed: how many recent files are named again after a compaction
SKILL_TOKENS, ALL_SKILLS_TOKENS = 5_000, 25_000  # documented: what returns after a compaction
MEMORY_LINES, MEMORY_BYTES = 200, 25_000  # documented: how much of MEMORY.md is loaded

# ---- Tools' names (documented; Task and MultiEdit are older clients', observed)

SHELL_TOOLS = ("Bash", "PowerShell")
READ_TOOLS = ("Read",)
SEARCH_TOOLS = ("Grep", "Glob")
EDIT_TOOLS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
AGENT_TOOLS = ("Agent", "Task")
TODO_TOOLS = ("TodoWrite", "TaskCreate", "TaskUpdate")
PLAN_TOOL, SKILL_TOOL, QUESTION_TOOL = "ExitPlanMode", "Skill", "AskUserQuestion"
MCP_PREFIX = "mcp__"  # an MCP server's tool is named mcp__<server>__<tool>

# ---- Text that the client writes in the user's role (observed)

REMINDER_TAG = "system-reminder"
# The tags around it, each with the `origin` that its block gets.
TAGS = {
    REMINDER_TAG: "reminder",
    "ide_opened_file": "reminder",
    "ide_selection": "reminder",
    "ide_diagnostics": "reminder",
    "command-name": "command",
    "command-message": "command",
    "command-args": "command",
    "command-contents": "command",
    "local-command-caveat": "command",
    "local-command-stdout": "command",
    "local-command-stderr": "command",
    "bash-input": "command",
    "bash-stdout": "command",
    "bash-stderr": "command",
    "bash-notification": "agent",
    "task-notification": "agent",
    "agent-notification": "agent",
    "teammate-message": "agent",
    "agent-message": "agent",
    "cross-session-message": "agent",
    "user-prompt-submit-hook": "hook",
    "session-start-hook": "hook",
    "post-tool-use-hook": "hook",
}
SKILL_OPENING = "Base directory for this skill: "  # then its folder, whose name is the skill's
SUMMARY_OPENING = "This session is being continued from a previous conversation"
# A plan that the agent wrote, handed to a fresh context, begins with one and holds the other.
PLAN_OPENING, PLAN_ENDING = "Implement the following plan:", "from before exiting plan mode"
TOOL_LOADED = "Tool loaded."  # follows the result of a search for tools
# Described. What the user types while the agent works is sent in a reminder, between these.
QUEUED_OPENINGS = (
    "The user sent a new message while you were working:",
    "The user sent the following message:",
)
QUEUED_ENDINGS = ("IMPORTANT: After completing", "Please address this", "This is how Claude Code")
INTERRUPTED = "[Request interrupted by user"
# How a text with no tag begins, when all of it is the client's.
OPENINGS = {
    "Stop hook feedback:": "hook",
    "Another Claude session sent a message": "agent",
    "[SYSTEM NOTIFICATION": "agent",
}
# How a single line of the client's begins. The user's words may follow on the next line.
LINE_OPENINGS = {
    INTERRUPTED: "reminder",
    "[Image: source: ": "reminder",
    "[Image: original ": "reminder",
    "Caveat: The messages below were generated by the user": "command",
}

# ---- Text that the client writes as a tool's result (observed)

REJECTION_OPENING = "The user doesn't want to "
REJECTION_REASON = "the user said:"  # the user's own words follow
REJECTION_NOTE = "\n\nNote: The user's next message"  # the client's words resume
CLARIFY_OPENING = "The user wants to clarify these questions."  # stands where a reason would
ANSWER_OPENINGS = (
    "User has answered your question",
    "Your questions have been answered",
    "The user answered",
)
SKILL_LAUNCHED = "Launching skill: "  # the skill's text follows, as a block of its own
CLEARED_RESULT = "[Old tool result content cleared]"

# ---- Slash commands (documented)

# These steer the client, and give the model no task. Any other command's arguments are the
# user's words to the model: those of /goal, /plan and /review, and of every custom command.
CLIENT_COMMANDS = frozenset(
    """add-dir advisor agents autocompact background branch btw bug cd chrome clear color compact
    config context copy cost desktop diff doctor effort exit export extra-usage fast feedback focus
    fork help hooks ide install-github-app install-slack-app keybindings login logout mcp memory
    mobile model new output-style passes permissions plugin plugins privacy-settings quit recap
    release-notes reload-plugins reload-skills remote-control remote-env rename reset resume rewind
    sandbox settings skills stats status statusline tasks teleport terminal-setup theme todos tui
    upgrade usage vim voice""".split()  # noqa: SIM905 (a list would take 70 lines)
)
GOAL_ENDINGS = ("clear", "stop", "off", "reset", "none", "cancel")  # `/goal clear` sets no goal
