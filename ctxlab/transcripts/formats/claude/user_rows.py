"""Rows in the user's role, and attachments.

`ctxlab.speakers` judges a text by what it holds. A transcript knows more: a row's flags can say
that the client or another agent wrote a text that bears no mark.
"""

from typing import Any

from ctxlab.claude_code import CLIENT_COMMANDS, MCP_PREFIX, QUESTION_TOOL
from ctxlab.core.blocks import text_of
from ctxlab.core.frozen import Json
from ctxlab.speakers import command_in, words_in_result
from ctxlab.transcripts.drafts import DraftBlock, drafts_of, text_draft
from ctxlab.transcripts.files import check_depth
from ctxlab.transcripts.formats.claude.records import ClaudeRecord, ToolOutcome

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


def user_drafts(record: ClaudeRecord, content: Any) -> list[DraftBlock]:
    """The drafts of a row in the user's role."""
    drafts = drafts_of("user", content)
    for draft in drafts:
        if draft.kind != "prompt":
            continue
        if record.is_compact_summary:
            draft.kind, draft.user_words = "summary", ""
        elif origin := _origin_by_flags(record, draft.data["text"]):
            draft.credit_to(origin)
    return drafts


def _origin_by_flags(record: ClaudeRecord, text: str) -> str:
    """Whose text this is, if the row says that it is not the user's."""
    if record.plan_content:
        return "plan"
    if record.prompt_source == "system" or not _is_human(record.origin):
        return "agent"
    if record.is_meta:
        return "skill" if record.source_tool_use_id else "command"
    if record.is_sidechain:  # a sub-agent's task comes from the agent that started it
        return "agent"
    if record.type == "system" and not command_in(text):
        return "command"
    # Some clients also store a command as it was typed, with no tags.
    typed = text[:40].split(maxsplit=1)[0] if text.startswith("/") else ""
    return "command" if typed[1:] in CLIENT_COMMANDS else ""


def _is_human(origin: Any) -> bool:
    return not isinstance(origin, dict) or origin.get("kind") in ("human", None)


def words_in_outcome(result: DraftBlock, outcome: object) -> str:
    """What the user said in a result, going by the client's own copy of it."""
    if isinstance(outcome, str) and outcome.startswith("Error"):
        return words_in_result(result.data | {"is_error": True}, result.tool)
    if not (isinstance(outcome, ToolOutcome) and isinstance(outcome.answers, dict)):
        return ""
    if result.tool.startswith(MCP_PREFIX) and not result.tool.endswith(QUESTION_TOOL):
        return ""  # any server's output may have a field of that name
    notes = outcome.annotations.values() if isinstance(outcome.annotations, dict) else ()
    said = [*outcome.answers.values(), *(n.get("notes") for n in notes if isinstance(n, dict))]
    return "\n".join(dict.fromkeys(words.strip() for words in said if isinstance(words, str)))


def attachment_drafts(record: ClaudeRecord, attachment: Json) -> list[DraftBlock]:
    """What an attachment put into the context, which for many of them is nothing."""
    type_ = str(attachment.get("type"))
    origin, field = _ATTACHMENTS.get(type_, ("reminder", ""))
    if isinstance(record.rendered, list):
        role = "system" if record.rendered_role == "system" else "user"
        parts = [part.get("content") for part in record.rendered if isinstance(part, dict)]
        drafts = [draft for part in parts for draft in drafts_of(role, part, origin)]
    elif not attachment.get(field) or (
        type_ == "hook_success" and attachment.get("hookEvent") not in _HOOKS_THAT_SPEAK
    ):
        return []
    else:
        drafts = _unrendered(type_, attachment[field], origin)
    path = attachment.get("filename") or attachment.get("path") or attachment.get("planFilePath")
    # What is not about a file is named by its hook or its type, so that advice can point at it.
    name = None if path or type_ == "queued_command" else attachment.get("hookName") or type_
    if type_ == "invoked_skills" and isinstance(skills := attachment.get("skills"), list):
        path = ", ".join(str(skill.get("name")) for skill in skills if isinstance(skill, dict))
    for draft in drafts:
        if draft.kind == "injected":
            draft.path = path if isinstance(path, str) else ""
            draft.tool = name if isinstance(name, str) else ""
    if type_ == "queued_command" and not (record.is_meta or record.is_sidechain):
        _credit_queued_prompt(drafts, attachment)
    return drafts


def _unrendered(type_: str, value: Any, origin: str) -> list[DraftBlock]:
    """An attachment whose wording was not stored, from the field that is nearest to it."""
    if type_ == "queued_command":
        return drafts_of("user", value, origin)
    check_depth([value])
    return [text_draft("user", "injected", text_of({"input": value}), origin)]


def _credit_queued_prompt(drafts: list[DraftBlock], attachment: Json) -> None:
    """What the user types while the agent is working arrives as an attachment."""
    typed = attachment.get("commandMode") in ("prompt", None) and not attachment.get("isMeta")
    parts = drafts_of("user", attachment.get("prompt"))
    words = "\n".join(p.user_words or text_of(p.data) for p in parts if p.kind == "prompt")
    sent = next((draft for draft in drafts if draft.kind == "injected"), None)
    if sent and words and typed and _is_human(attachment.get("origin")):
        sent.kind, sent.origin = "prompt", ""
        if sent.data["text"] != words:  # the client wrapped it in words of its own
            sent.user_words = words.strip()
