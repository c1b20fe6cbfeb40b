"""pydantic-ai's histories, as `result.all_messages_json()` writes them.

The file is an array of requests and responses. Each has `parts`, told apart by `part_kind`.
"""

import json
from typing import Any

from msgspec import Struct

from ctxlab.core.blocks import text_block
from ctxlab.core.frozen import Json
from ctxlab.core.trace import Trace
from ctxlab.core.usage import Count
from ctxlab.transcripts.conversation import SavedMessage, read_conversation
from ctxlab.transcripts.files import Source, seconds
from ctxlab.transcripts.providers import inclusive_usage, media, thinking, tool_result, tool_use


class _MessagePart(Struct):
    part_kind: str
    content: Any = None
    signature: Any = None
    tool_name: Any = None
    tool_call_id: Any = None
    args: Any = None
    outcome: Any = None


class _RequestUsage(Struct):
    input_tokens: Count = 0  # with the cached ones
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    cache_write_1h_tokens: Count = 0


class _ModelMessage(Struct):
    kind: str  # "request" or "response"
    parts: list[_MessagePart]
    timestamp: Any = None
    instructions: str | None = None
    model_name: str | None = None
    provider_response_id: str | None = None
    usage: _RequestUsage | None = None


def recognises(record: Json) -> bool:
    return record.get("kind") in ("request", "response") and "parts" in record


def read(source: Source) -> Trace:
    records = list(source.records(_ModelMessage))
    # Every request repeats the instructions, and the model is sent them once.
    for _, later in records[1:]:
        later.instructions = None
    return read_conversation(source, records, _convert, "pydantic-ai")


def _convert(message: _ModelMessage) -> list[SavedMessage]:
    if message.kind == "response":
        return [_response(message)]
    parts = [_MessagePart("system-prompt", message.instructions), *message.parts]
    found = [said for part in parts if (said := _request_part(part))]
    for said in found:
        said.time = seconds(message.timestamp)
    return found


def _request_part(part: _MessagePart) -> SavedMessage | None:
    match part.part_kind:
        case "user-prompt":
            items = part.content if isinstance(part.content, list) else [part.content]
            return SavedMessage("user", [block for item in items if (block := _user_block(item))])
        case "tool-return":
            failed = part.outcome in ("failed", "denied", "retried")
            return SavedMessage("tool", [tool_result(part.tool_call_id, part.content, failed)])
        case "retry-prompt" if part.tool_name:
            return SavedMessage("tool", [tool_result(part.tool_call_id, part.content, failed=True)])
        case "compaction":
            return SavedMessage("assistant", [_compaction(part)])
    # All other text is the application's: a system prompt, or feedback on a reply.
    return SavedMessage("system", [_text(part.content)]) if part.content else None


def _user_block(item: Any) -> Json | None:
    if not isinstance(item, dict):
        return _text(item) if item else None
    if "content" in item:
        return _text(item["content"])
    if item.get("kind") == "cache-point":
        return None
    is_image = "image" in f"{item.get('media_type')} {item.get('kind')}"
    data = str(item.get("data") or "").replace("-", "+").replace("_", "/")  # it is URL-safe base64
    return media("image" if is_image else "document", item.get("url"), data, item.get("media_type"))


def _response(message: _ModelMessage) -> SavedMessage:
    blocks = [block for part in message.parts if (block := _response_block(part))]
    response = SavedMessage("assistant", blocks, time=seconds(message.timestamp))
    response.id, response.model = message.provider_response_id or "", message.model_name or ""
    if (used := message.usage) and used.input_tokens:
        response.usage = inclusive_usage(
            used.input_tokens,
            used.output_tokens,
            used.cache_read_tokens,
            used.cache_write_tokens,
            used.cache_write_1h_tokens,
        )
    return response


def _response_block(part: _MessagePart) -> Json | None:
    match part.part_kind:
        case "text":
            return _text(part.content)
        case "thinking":
            return thinking(part.content, part.signature)
        case "tool-call":
            return tool_use(part.tool_call_id, part.tool_name, part.args)
        case "builtin-tool-call":
            call = tool_use(part.tool_call_id, part.tool_name, part.args)
            return call | {"type": "server_tool_use"}
        case "builtin-tool-return":
            return tool_result(part.tool_call_id, part.content) | {"type": "server_tool_result"}
        case "compaction":
            return _compaction(part)
        case "file":
            return _user_block(part.content)
    return None


def _compaction(part: _MessagePart) -> Json:
    return {"type": "compaction", "content": str(part.content or "")}


def _text(content: Any) -> Json:
    is_text = isinstance(content, str)
    return text_block(content if is_text else json.dumps(content, ensure_ascii=False))
