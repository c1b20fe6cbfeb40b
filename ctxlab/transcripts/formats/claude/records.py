"""The fields of a Claude Code transcript that ctxlab reads. The parser skips all the others.

Three quarters of a file's bytes are copies for the client's own screen, so naming only these
fields is what makes loading quick.
"""

from typing import Any

from msgspec import Struct, field

from ctxlab.core.usage import ApiUsage, Count
from ctxlab.transcripts.naming import is_telling, short_title

MESSAGE_TYPES = {"user", "assistant", "system", "attachment"}
SAMPLE = "ctxlab-sample"  # the one record type that is ctxlab's own: it gives the sample's window
TITLE_TYPES = ("custom-title", "ai-title")  # the user's own comes first
# Records that are understood, and hold nothing that a model is sent.
BOOKKEEPING = {
    *("agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob"),
    *("api-request-route", "api-request-shape", "atis-latch", "attribution-snapshot"),
    *("bridge-session", "call-started", "cost-state", "custom-title", "file-history-delta"),
    *("file-history-snapshot", "frame-link", "last-prompt", "mode", "permission-mode", "pr-link"),
    *("progress", "queue-operation", "summary", "tag", "tools-used", "worktree-state", SAMPLE),
}


class ClaudeMessage(Struct, gc=False):
    content: Any = None
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: ApiUsage | None = None


class Preserved(Struct, rename="camel"):
    """The rows that a compaction kept: a list, or in older clients a stretch of the chain."""

    anchor_uuid: str | None = None
    uuids: list[str] = []
    head_uuid: str | None = None
    tail_uuid: str | None = None


class Boundary(Struct, rename="camel"):
    trigger: str | None = None
    pre_tokens: Count | None = None
    preserved_messages: Preserved | None = None
    preserved_segment: Preserved | None = None
    compacted_tool_ids: list[str] = []


class ToolOutcome(Struct, rename="camel", gc=False):
    """The client's own copy of a tool's result."""

    agent_id: Any = None
    answers: Any = None
    annotations: Any = None  # may hold the notes that the user added to an answer


class ClaudeRecord(Struct, rename="camel", gc=False):
    type: str
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = ""  # null starts a conversation; absent means "after the last row"
    timestamp: Any = None
    session_id: str | None = None
    request_session_id: str | None = None
    request_id: str | None = None
    forked_from: Any = None  # on the rows that /branch copied
    version: Any = None
    cwd: Any = None
    is_sidechain: bool | None = False
    agent_id: str | None = None
    message: ClaudeMessage | str | None = None
    content: Any = None
    is_meta: bool | None = False
    is_compact_summary: bool | None = False
    is_api_error_message: bool | None = False
    api_error_status: Any = None
    origin: Any = None
    prompt_source: Any = None
    plan_content: Any = None
    source_tool_use_id: Any = field(default=None, name="sourceToolUseID")
    tool_use_result: ToolOutcome | list[Any] | str | float | bool | None = None
    attachment: dict[str, Any] | None = None
    rendered: Any = None
    rendered_role: Any = None
    compact_metadata: Boundary | None = None
    microcompact_metadata: Boundary | None = None
    custom_title: Any = None
    ai_title: Any = None
    window: Any = None


def title_of(record: ClaudeRecord) -> str:
    """The title that the user or the client gave the session, if this record holds one."""
    given = record.custom_title or record.ai_title
    title = short_title(given) if isinstance(given, str) else ""
    return title if is_telling(title) else ""
