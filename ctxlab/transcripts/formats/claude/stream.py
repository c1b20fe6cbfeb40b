"""What the Agent SDK and `claude -p --output-format stream-json` print.

The rows are a transcript's under other names, so each is translated and then read as one. They
follow each other with no links, and a sub-agent's rows name the tool call that started it.
"""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct, field

from ctxlab.core.frozen import Json
from ctxlab.core.trace import Trace
from ctxlab.core.usage import ApiUsage, Count
from ctxlab.transcripts.files import Source
from ctxlab.transcripts.formats.claude.reader import SessionRows
from ctxlab.transcripts.formats.claude.records import (
    Boundary,
    ClaudeMessage,
    ClaudeRecord,
    ToolOutcome,
)
from ctxlab.transcripts.formats.claude.thread import RESET

ROW_TYPES = ("user", "assistant", "system")
# Frames that are understood, and hold nothing that a model is sent.
OTHER_TYPES = (
    *("auth_status", "control_cancel_request", "control_request", "control_response"),
    *(RESET, "keep_alive", "prompt_suggestion", "rate_limit_event", "result"),
    *("stream_event", "tool_progress", "tool_use_summary"),
)
NO_PROMPTS = (
    "A stream holds the prompts only if it was run with --replay-user-messages, and never the "
    "client's reminders."
)


class _StreamedBoundary(Struct):
    trigger: str | None = None
    pre_tokens: Count | None = None


class _ModelTotals(Struct, rename="camel"):
    context_window: Count = 0


class _ApiEvent(Struct):
    """One of the API's own stream events, which are printed with --include-partial-messages."""

    type: str = ""
    message: ClaudeMessage | None = None
    usage: ApiUsage | None = None
    delta: dict[str, Any] = {}


class _Frame(Struct):
    type: str
    subtype: str | None = None
    uuid: str | None = None
    timestamp: Any = None
    parent_tool_use_id: str | None = None
    message: ClaudeMessage | str | None = None
    is_synthetic: bool | None = field(default=None, name="isSynthetic")
    origin: Any = None
    tool_use_result: ToolOutcome | list[Any] | str | float | bool | None = None
    compact_metadata: _StreamedBoundary | None = None
    claude_code_version: Any = None
    cwd: Any = None
    model: Any = None
    event: _ApiEvent | str | None = None
    model_usage: dict[str, _ModelTotals] = field(default_factory=dict, name="modelUsage")


def recognises(record: Json) -> bool:
    is_frame = "session_id" in record or "parent_tool_use_id" in record
    return is_frame and "role" not in record and record.get("type") in (*ROW_TYPES, *OTHER_TYPES)


def read(source: Source) -> Trace:
    frames = list(source.records(_Frame))
    file = SessionRows(source, _rows(frames))
    file.version = next((f.claude_code_version for _, f in frames if f.claude_code_version), "")
    family = file.family()
    file.window = _stated_window([frame for _, frame in frames], family.main.model)
    return file.trace(family, [NO_PROMPTS])


def _rows(frames: list[tuple[int, _Frame]]) -> Iterator[tuple[int, ClaudeRecord]]:
    endings = _endings([frame for _, frame in frames])
    for line, frame in frames:
        if frame.type == RESET:  # a row with no parent starts again from nothing
            yield line, ClaudeRecord("system", subtype=RESET, parent_uuid=None)
        elif frame.type not in OTHER_TYPES:
            message = frame.message
            if isinstance(message, ClaudeMessage) and (ending := endings.get(message.id)):
                _complete(message, ending)
            yield line, _row(frame)


def _row(frame: _Frame) -> ClaudeRecord:
    boundary = frame.compact_metadata
    return ClaudeRecord(
        frame.type,
        subtype=frame.subtype,
        uuid=frame.uuid,
        timestamp=frame.timestamp,
        cwd=frame.cwd,
        is_sidechain=bool(frame.parent_tool_use_id),
        agent_id=frame.parent_tool_use_id,
        message=frame.message,
        is_meta=frame.is_synthetic,
        origin=frame.origin,
        tool_use_result=frame.tool_use_result,
        compact_metadata=Boundary(boundary.trigger, boundary.pre_tokens) if boundary else None,
    )


def _endings(frames: list[_Frame]) -> dict[str | None, _ApiEvent]:
    """The event that ends each response, by its id. Only that one has the true output count."""
    streaming: dict[str | None, str] = {}  # each agent's current response
    endings: dict[str | None, _ApiEvent] = {}
    for frame in frames:
        event, agent = frame.event, frame.parent_tool_use_id
        if not isinstance(event, _ApiEvent):
            continue
        if event.type == "message_start" and event.message and event.message.id:
            streaming[agent] = event.message.id
        elif event.type == "message_delta" and agent in streaming:
            endings[streaming[agent]] = event
    return endings


def _complete(message: ClaudeMessage, ending: _ApiEvent) -> None:
    if message.usage and ending.usage:
        message.usage.output_tokens = ending.usage.output_tokens
        message.usage.iterations = ending.usage.iterations or message.usage.iterations
        message.stop_reason = str(ending.delta.get("stop_reason") or "")


def _stated_window(frames: list[_Frame], model: str) -> int:
    """The window that a result gives for this model, or that its name at the start implies."""
    totals = (item for frame in frames for item in frame.model_usage.items())
    windows = [total.context_window for name, total in totals if name.startswith(model)]
    starts = [frame for frame in frames if frame.subtype == "init"]
    named_1m = any("[1m]" in str(frame.model) for frame in starts)
    return max(windows, default=0) or (1_000_000 if named_1m else 0)
