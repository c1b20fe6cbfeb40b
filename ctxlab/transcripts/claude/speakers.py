"""Who wrote each block in the user's role. Most of that text was never typed by the user."""

import re
from typing import Any

from ctxlab.core.blocks import text_of
from ctxlab.core.frozen import Json
from ctxlab.transcripts.claude.records import Outcome, Record
from ctxlab.transcripts.drafts import Draft, drafts_of, text_draft
from ctxlab.transcripts.files import check_depth

# How the client's own text begins, by origin.
_OPENINGS = re.compile(
    r"\s*(?:(?P<command><(?:local-command|command|bash)-[a-z]+>|Caveat: The messages below)"
    r"|(?P<agent><(?:task-notification|teammate-message|agent-notification)\b)"
    r"|(?P<hook><[a-z-]+-hook>|Stop hook feedback:|<system-reminder>\s*\S+ hook )"
    r"|(?P<skill>Base directory for this skill: )"
    r"|(?P<reminder><system-reminder>|<ide_[a-z_]+>|\[Request interrupted by user))"
)
_REJECTION = re.compile(r"The user doesn't want to .{0,400}?the user said:\s*", re.DOTALL)
_ANSWERS = re.compile(r"User has answered your questions?: |Your questions have been answered: ")
_ANSWER = re.compile(r'"="(.{0,5000}?)"(?=, "|\. |\.?$)', re.DOTALL)

# Each attachment's origin, and the field that holds its text. Newer clients store the text as it
# was sent, under `rendered`; for older ones the field is the nearest thing to it.
_ATTACHMENTS = {
    "agent_listing_delta": ("reminder", "addedLines"),
    "compact_file_reference": ("file", "filename"),
    "critical_system_reminder": ("reminder", "content"),
    "deferred_tools_delta": ("reminder", "addedLines"),
    "diagnostics": ("reminder", "files"),
    "edited_text_file": ("file", "snippet"),
    "file": ("file", "content"),
    "hook_additional_context": ("hook", "content"),
    "hook_success": ("hook", "content"),
    "instructions": ("claude-md", "files"),
    "invoked_skills": ("skill", "skills"),
    "mcp_instructions_delta": ("reminder", "addedBlocks"),
    "nested_memory": ("claude-md", "content"),
    "plan_file_reference": ("plan", "planContent"),
    "queued_command": ("agent", "prompt"),
    "relevant_memories": ("memory", "memories"),
    "skill_listing": ("reminder", "content"),
    "task_reminder": ("reminder", "content"),
    "todo_reminder": ("reminder", "content"),
}
_HOOKS_THAT_SPEAK = ("SessionStart", "UserPromptSubmit")  # other hooks' output is only displayed


def user_drafts(record: Record, content: Any) -> list[Draft]:
    drafts = drafts_of("user", content)
    for draft in drafts:
        if draft.kind == "result":
            draft.user_words = _words_in_result(draft.data, record.tool_use_result)
        elif draft.data["type"] == "text":
            _attribute(draft, record)
    return drafts


def _attribute(draft: Draft, record: Record) -> None:
    text = draft.data["text"]
    opening = _OPENINGS.match(text)
    origin = str(opening.lastgroup) if opening else ""
    if record.is_compact_summary and not origin:
        draft.kind = "summary"
    elif origin == "command" and not record.is_meta and (words := between("command-args", text)):
        draft.kind, draft.user_words = "prompt", words
    elif origin := origin or _origin_by_flags(record):
        draft.kind, draft.origin = "injected", origin
        if origin == "skill" and opening:  # its first line ends with its folder, which is its name
            draft.path = re.split(r"[/\\]", text[opening.end() :].partition("\n")[0].strip())[-1]


def _origin_by_flags(record: Record) -> str:
    if record.plan_content:
        return "plan"
    if record.prompt_source == "system" or not _is_human(record.origin):
        return "agent"
    if record.is_meta:
        return "skill" if record.source_tool_use_id else "command"
    return "command" if record.type == "system" else ""


def _is_human(origin: Any) -> bool:
    return not isinstance(origin, dict) or origin.get("kind") in ("human", None)


def between(tag: str, text: str) -> str:
    """What stands inside `<tag>` in a slash command's row."""
    return text.partition(f"<{tag}>")[2].rpartition(f"</{tag}>")[0].strip()


def _words_in_result(data: Json, outcome: object) -> str:
    """The user also speaks through tools: to reject a call, and to answer a question."""
    if isinstance(outcome, Outcome) and isinstance(outcome.answers, dict):
        return "\n".join(answer for answer in outcome.answers.values() if isinstance(answer, str))
    content = data["content"]
    text = content if isinstance(content, str) else text_of(data)
    if not text.startswith(("The user", "User has", "Your questions")):
        return ""
    text = text.partition("<system-reminder>")[0]
    if rejection := _REJECTION.match(text):
        return text[rejection.end() :].partition("\n\nNote: The user's next message")[0].strip()
    return "\n".join(_ANSWER.findall(text[:20_000])) if _ANSWERS.match(text) else ""


def attachment_drafts(record: Record, attachment: Json) -> list[Draft]:
    """What an attachment put into the context, which for many of them is nothing."""
    type_ = str(attachment.get("type"))
    origin, field = _ATTACHMENTS.get(type_, ("reminder", ""))
    if isinstance(record.rendered, list):
        role = "system" if record.rendered_role == "system" else "user"
        parts = [part.get("content") for part in record.rendered if isinstance(part, dict)]
        drafts = [draft for part in parts for draft in drafts_of(role, part)]
    elif not attachment.get(field) or (
        type_ == "hook_success" and attachment.get("hookEvent") not in _HOOKS_THAT_SPEAK
    ):
        return []
    else:
        drafts = _unrendered(type_, attachment[field])
    path = attachment.get("filename") or attachment.get("path") or attachment.get("planFilePath")
    for draft in drafts:
        if draft.data["type"] == "text":
            draft.kind, draft.origin = "injected", origin
            draft.path = path if isinstance(path, str) else ""
    if type_ == "queued_command" and not record.is_meta:
        _credit_queued_prompt(drafts, attachment)
    return drafts


def _unrendered(type_: str, value: Any) -> list[Draft]:
    if type_ == "queued_command":
        return drafts_of("user", value)
    check_depth([value])
    return [text_draft("user", "injected", text_of({"input": value}))]


def _credit_queued_prompt(drafts: list[Draft], attachment: Json) -> None:
    """What the user types while the agent is working arrives as an attachment."""
    typed = attachment.get("commandMode") in ("prompt", None) and not attachment.get("isMeta")
    words = "\n".join(text_of(part.data) for part in drafts_of("user", attachment.get("prompt")))
    if typed and _is_human(attachment.get("origin")) and not _OPENINGS.match(words):
        for draft in drafts:
            if draft.kind == "injected":
                draft.kind, draft.origin = "prompt", ""
                if draft.data["text"] != words:  # the client wrapped it in words of its own
                    draft.user_words = words.strip()
                break
