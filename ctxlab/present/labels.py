"""The names by which every view and command calls the parts of a context."""

import re

from ctxlab.claude_code import REMINDER_TAG
from ctxlab.core.blocks import Block
from ctxlab.core.trace import Trace
from ctxlab.text.display import one_line

PREVIEW_CHARS = 110
# Many blocks begin alike: a reminder with its tag, and a result in Codex with a run's details.
_WRAPPING = re.compile(
    rf"\s*<{REMINDER_TAG}>|(?:Command|Chunk ID|Exit code|Wall time)\b.*\n(?:.*\n){{,5}}?Output:\n"
)

# In the order of a stack, bottom first: what stays put lies under what comes and goes.
KINDS = {
    "tools": "Tool schemas",
    "system": "System prompt",
    "unseen": "Sent, but not saved",
    "summary": "Summary",
    "injected": "Injected text",
    "prompt": "User's words",
    "reply": "Replies",
    "thinking": "Thinking",
    "call": "Tool calls",
    "result": "Tool results",
    "media": "Images",
}
ORIGINS = {  # of injected text
    "boundary": "Compaction marker",
    "claude-md": "CLAUDE.md",
    "memory": "Memory",
    "skill": "Skill",
    "plan": "Plan",
    "file": "Attached file",
    "hook": "Hook's output",
    "command": "Command or output",
    "agent": "Agent's or task's message",
    "reminder": "Client's reminder",
    "filler": "Filler",
}
_NOUNS = {  # for one block, where the kind's label would not do
    "tools": "Schema",
    "prompt": "Prompt",
    "reply": "Reply",
    "call": "Tool call",
    "result": "Result",
    "media": "Image",
}


def is_recording(trace: Trace) -> bool:
    """Whether the trace's blocks were read from a file, which may not hold all that was sent."""
    about = trace.about
    return about.source == "transcript" or (about.source == "replay" and bool(about.client))


def kind_labels(trace: Trace) -> dict[str, str]:
    """The label of each kind of block in this trace, in the order of a stack."""
    if not is_recording(trace):
        return KINDS | {"unseen": "Not itemised"}  # with no file, it is only a counting error
    labels = dict(KINDS)
    if not any(block.kind == "tools" for block in trace.setup.head):
        labels["system"] = "System + tools"
    if _gets_output_as_text(trace):
        labels["injected"] = "Command output"
    return labels


def _gets_output_as_text(trace: Trace) -> bool:
    """Whether it is an agent with no tools, whose commands' output comes in the user's role."""
    origins = {block.origin for block in trace.blocks.values() if block.kind == "injected"}
    return origins == {"command"} and trace.setup.policy != "claude-code"


def origin_label(origin: str) -> str:
    """The label of injected text, by `Block.origin`."""
    return ORIGINS.get(origin or "reminder", origin.capitalize())


def excess_label(trace: Trace) -> str:
    """What to call the tokens by which the blocks add up to more than the call held."""
    return "Dropped, no record" if is_recording(trace) else "Overestimated"


def excess_note(trace: Trace, tokens: int) -> str:
    """Why the blocks add up to `tokens` more than the call held."""
    if is_recording(trace):
        why = "something left the context, and the file does not say what"
    else:
        why = "their sizes are estimates"
    return f"The parts add up to {tokens:,} more than the total: {why}."


def noun_of(block: Block, kinds: dict[str, str], tool: str = "") -> str:
    """What to call one block, such as "Prompt". Given its `tool`'s name, "Read result".

    `kinds` are the trace's own labels.
    """
    if block.origin == "claude-md" and "AGENTS.md" in (block.path or block.text[:20]):
        return "AGENTS.md"
    if block.kind == "injected":
        return origin_label(block.origin)
    noun = _NOUNS.get(block.kind) or kinds[block.kind]
    if not tool:
        return noun
    return f"Tool: {tool}" if block.kind == "call" else f"{tool} {noun.lower()}"


def preview_of(block: Block) -> str:
    """The last folder and the name of a block's file, or else the start of its text."""
    if block.path:
        return "/".join(block.path.replace("\\", "/").split("/")[-2:])
    wrapping = _WRAPPING.match(block.text)
    inside = block.text[wrapping.end() :].removesuffix(f"</{REMINDER_TAG}>") if wrapping else ""
    return one_line(inside, PREVIEW_CHARS) or one_line(block.text, PREVIEW_CHARS)
