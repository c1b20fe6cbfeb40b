"""The fields of a Claude Code transcript that ctxlab reads. The parser skips all the others.

Three quarters of a file's bytes are copies for the client's own screen, so naming only these
fields is what makes loading quick.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct, field

from ctxlab.core.events import Called
from ctxlab.core.usage import Usage

Count = Annotated[int, Meta(ge=0, le=10**12)]

MESSAGE_TYPES = {"user", "assistant", "system", "attachment"}
SAMPLE = "ctxlab-sample"  # the one record type that is ctxlab's own: it gives the sample's window
TITLE_TYPES = ("custom-title", "ai-title")  # the user's own comes first
# Records that are understood, and hold nothing that a model is sent.
BOOKKEEPING = {
    *("agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob"),
    *("api-request-route", "api-request-shape", "atis-latch", "attribution-snapshot"),
    *("bridge-session", "call-started", "cost-state", "custom-title", "file-history-delta"),
    *("file-history-snapshot", "last-prompt", "mode", "permission-mode", "pr-link", "progress"),
    *("queue-operation", "summary", "tag", "tools-used", "worktree-state", SAMPLE),
}


class CacheWrite(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class ApiUsage(Struct, gc=False):
    """The `usage` of a Messages API response."""

    input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_creation: CacheWrite | None = None
    iterations: "list[ApiUsage] | None" = None

    def usage(self) -> Usage:
        written = self.cache_creation_input_tokens or 0
        hourly = self.cache_creation.ephemeral_1h_input_tokens if self.cache_creation else 0
        return Usage(
            self.input_tokens or 0,
            self.cache_read_input_tokens or 0,
            written,
            self.output_tokens or 0,
            min(hourly, written) if hourly else 0,
        )

    def called(self, call_id: str, model: str, time: float, stop_reason: str) -> Called | None:
        """None if the usage is zeroed, as it is in a fork's copy of a response."""
        usage = self.usage()
        several = self.iterations if self.iterations and len(self.iterations) > 1 else None
        iterations = tuple([part.usage() for part in several]) if several else ()
        context_tokens = (iterations[-1] if iterations else usage).context_tokens
        if not (usage.output_tokens or usage.context_tokens):
            return None
        return Called(
            time=time,
            id=call_id,
            model=model,
            usage=usage,
            context_tokens=context_tokens,
            recorded=True,
            stop_reason=stop_reason,
            iterations=iterations,
        )


class Message(Struct, gc=False):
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


class Outcome(Struct, rename="camel", gc=False):
    """The client's own copy of a tool's result."""

    agent_id: Any = None
    answers: Any = None


class Record(Struct, rename="camel", gc=False):
    type: str
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = ""  # null starts a conversation; absent means "after the last row"
    timestamp: Any = None
    session_id: str | None = None
    request_session_id: str | None = None
    request_id: str | None = None
    version: Any = None
    is_sidechain: bool | None = False
    agent_id: str | None = None
    message: Message | str | None = None
    content: Any = None
    is_meta: bool | None = False
    is_compact_summary: bool | None = False
    is_api_error_message: bool | None = False
    api_error_status: Any = None
    origin: Any = None
    prompt_source: Any = None
    plan_content: Any = None
    source_tool_use_id: Any = field(default=None, name="sourceToolUseID")
    tool_use_result: Outcome | list[Any] | str | float | bool | None = None
    attachment: dict[str, Any] | None = None
    rendered: Any = None
    rendered_role: Any = None
    compact_metadata: Boundary | None = None
    microcompact_metadata: Boundary | None = None
    custom_title: Any = None
    ai_title: Any = None
    window: Any = None


def title_of(record: Record) -> str:
    title = record.custom_title or record.ai_title
    return title if isinstance(title, str) else ""
