"""LangChain's and LangGraph's messages, saved as JSON.

A message is saved in one of three ways: by `messages_to_dict` (as the chat histories do), by
`dumps`, or by its `model_dump`. The list stands alone, or under "messages" as in a graph's state.
"""

from typing import Any

from msgspec import Struct

from ctxlab.core.frozen import Json
from ctxlab.core.trace import Trace
from ctxlab.core.usage import ApiUsage, Count
from ctxlab.transcripts.conversation import SavedMessage, read_conversation
from ctxlab.transcripts.files import Source
from ctxlab.transcripts.providers import (
    any_usage,
    content_blocks,
    inclusive_usage,
    media,
    thinking,
    tool_result,
    tool_use,
)

TYPES = ("human", "ai", "system", "tool", "function", "chat", "remove")


class _InputTokens(Struct):
    cache_read: Count | None = None
    cache_creation: Count | None = None
    ephemeral_5m_input_tokens: Count | None = None
    ephemeral_1h_input_tokens: Count | None = None


class _UsageMetadata(Struct):
    input_tokens: Count = 0  # with the cached ones
    output_tokens: Count = 0
    input_token_details: _InputTokens | None = None


class _BaseMessage(Struct):
    type: str
    content: Any = None
    role: Any = None  # of a message of type "chat"
    id: Any = None
    name: Any = None
    tool_call_id: Any = None
    status: Any = None
    tool_calls: list[Json] | None = None
    invalid_tool_calls: list[Json] | None = None
    additional_kwargs: Json = {}
    response_metadata: Json = {}
    usage_metadata: _UsageMetadata | None = None


def recognises(record: Json) -> bool:
    listed = record.get("messages")
    first = listed[0] if isinstance(listed, list) and listed else record
    fields = _fields(first)
    if not isinstance(fields, dict) or "content" not in fields or fields["type"] not in TYPES:
        return False
    # Other formats have a type "system" or "tool" too.
    is_wrapped = "data" in first or "kwargs" in first
    return is_wrapped or "additional_kwargs" in fields or fields["type"] in ("human", "ai")


def read(source: Source) -> Trace:
    values = list(source.values())
    if isinstance(state := values[0][1], dict) and isinstance(state.get("messages"), list):
        for later, _ in values[1:]:
            source.skip(later, "it follows the end of the conversation")
        values = list(enumerate(state["messages"], 1))
    records = source.typed(((line, _fields(value)) for line, value in values), _BaseMessage)
    return read_conversation(source, records, _convert, "LangChain")


def _fields(saved: Any) -> Any:
    """A message's own fields, whichever way it was saved."""
    if not isinstance(saved, dict):
        return saved
    type_, fields = saved.get("type"), saved.get("data", saved)
    if "lc" in saved and isinstance(path := saved.get("id"), list) and path:
        type_, fields = path[-1], saved.get("kwargs")  # its class, such as "AIMessageChunk"
    type_ = str(type_).removesuffix("Chunk").removesuffix("Message").lower()
    return fields | {"type": type_} if isinstance(fields, dict) else None


def _convert(message: _BaseMessage) -> list[SavedMessage]:
    blocks = [_standard_block(block) for block in content_blocks(message.content)]
    if message.type == "ai":
        return [_response(message, blocks)]
    if message.type in ("tool", "function"):
        output = blocks if isinstance(message.content, list) else message.content
        result = tool_result(
            message.tool_call_id or message.name, output, message.status == "error"
        )
        return [SavedMessage("tool", [result])]
    if message.type == "remove":  # an instruction to a graph, which no model is sent
        return []
    role = str(message.role) if message.type == "chat" else message.type
    # LangChain marks the messages that it adds in the user's role, such as a summary.
    added_by = str(message.additional_kwargs.get("lc_source") or "")
    return [
        SavedMessage(role, blocks, added_by and ("agent" if "agent" in added_by else "reminder"))
    ]


def _response(message: _BaseMessage, blocks: list[Json]) -> SavedMessage:
    # The calls are listed by themselves. With some providers they are in the content as well.
    present = [block.get("id") for block in blocks]
    for call in [*(message.tool_calls or ()), *(message.invalid_tool_calls or ())]:
        if call.get("id") not in present or call.get("id") is None:
            blocks.append(tool_use(call.get("id"), call.get("name"), call.get("args")))
    about = message.response_metadata
    return SavedMessage(
        "assistant",
        blocks,
        id=str(about.get("id") or message.id or ""),
        model=str(about.get("model_name") or about.get("model") or ""),
        usage=_usage(message),
    )


def _usage(message: _BaseMessage) -> ApiUsage | None:
    """The provider's own record if it was kept, since it says more; else LangChain's."""
    about, used = message.response_metadata, message.usage_metadata
    own = any_usage(about.get("usage") or about.get("token_usage"))
    if own and own.input_tokens is not None:
        return own
    if used is None:
        return None
    details = used.input_token_details or _InputTokens()
    hourly = details.ephemeral_1h_input_tokens or 0
    written = details.cache_creation or hourly + (details.ephemeral_5m_input_tokens or 0)
    read = details.cache_read or 0
    return inclusive_usage(used.input_tokens, used.output_tokens, read, written, hourly)


def _standard_block(block: Json) -> Json:
    """One of LangChain's provider-neutral blocks, as the Messages API spells it."""
    match block.get("type"):
        case "reasoning":
            extras = block.get("extras")
            signature = extras.get("signature") if isinstance(extras, dict) else ""
            return thinking(block.get("reasoning"), signature)
        case "tool_call" | "invalid_tool_call":
            return tool_use(block.get("id"), block.get("name"), block.get("args"))
        case "function_call":  # the Responses API's item, as it came
            return tool_use(block.get("call_id"), block.get("name"), block.get("arguments"))
        case "tool_use" if block.get("partial_json"):  # put together from a stream
            return tool_use(block.get("id"), block.get("name"), block["partial_json"])
        case "text-plain":
            source = {"type": "text", "media_type": "text/plain", "data": str(block.get("text"))}
            return {"type": "document", "source": source}
        case "image" | "file" | "audio" | "video" if "source" not in block:
            type_ = "image" if block["type"] == "image" else "document"
            data = block.get("base64") or block.get("data")
            return media(type_, block.get("url"), data, block.get("mime_type"))
    return block
