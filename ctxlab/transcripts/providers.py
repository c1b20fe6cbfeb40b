"""Turns other providers' spelling of content and usage into the Messages API's."""

import json
import re
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct

from ctxlab.core.blocks import text_block, text_of
from ctxlab.core.frozen import Json, freeze
from ctxlab.core.usage import ApiUsage, CacheWrite, Count
from ctxlab.transcripts.files import BadRecord, check_depth

_DATA_URL = re.compile(r"data:([\w/+.-]+)(?:;[\w=.-]+)*;base64,")

# ---- Usage


class _InputDetails(Struct):
    cached_tokens: Count | None = None
    cache_write_tokens: Count | None = None


class AnyUsage(ApiUsage):
    """Usage as Anthropic, Chat Completions, the Responses API or Codex reports it."""

    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    prompt_tokens_details: _InputDetails | None = None
    input_tokens_details: _InputDetails | None = None
    cached_input_tokens: Count | None = None
    cache_write_input_tokens: Count | None = None


def any_usage(reported: object) -> ApiUsage | None:
    """Usage in any of those spellings, in Anthropic's. None if there is none."""
    if not reported:
        return None
    try:
        usage = msgspec.convert(reported, AnyUsage, strict=False)
    except msgspec.ValidationError:
        raise BadRecord("its usage is malformed") from None
    details = usage.prompt_tokens_details or usage.input_tokens_details or _InputDetails()
    read = usage.cached_input_tokens or details.cached_tokens
    written = usage.cache_write_input_tokens or details.cache_write_tokens
    if usage.prompt_tokens is None and not (read or written):
        return usage
    return inclusive_usage(
        usage.prompt_tokens or usage.input_tokens or 0,
        usage.completion_tokens or usage.output_tokens or 0,
        read or usage.cache_read_input_tokens or 0,
        written or usage.cache_creation_input_tokens or 0,
    )


def inclusive_usage(
    context: int, output: int, read: int = 0, written: int = 0, hourly: int = 0
) -> ApiUsage:
    """Usage from an input count that includes what was cached. Anthropic's leaves that out."""
    read = min(context, read)
    written = min(context - read, written)
    return ApiUsage(context - read - written, read, written, output, CacheWrite(hourly))


# ---- Content


def content_blocks(content: Any) -> list[Any]:
    """A message's content as content blocks. Those that already are pass through."""
    if not isinstance(content, list):
        content = [content] if content else []
    return [_block(part) for part in content]


def _block(part: Any) -> Any:
    if not isinstance(part, dict):
        return text_block(str(part))
    match part.get("type"):
        case "input_text" | "output_text" | "summary_text" | "reasoning_text":
            return text_block(str(part.get("text") or ""))
        case "refusal":
            return text_block(str(part.get("refusal") or ""))
        case "image_url" | "input_image":
            url = part.get("image_url") or part.get("file_id")
            return media("image", url.get("url") if isinstance(url, dict) else url)
        case "file" | "input_file":
            file = part["file"] if isinstance(part.get("file"), dict) else part
            if (data := file.get("file_data")) and not _DATA_URL.match(str(data)):
                return media("document", data=data)
            return media("document", data or file.get("file_url") or file.get("file_id"))
        case "input_audio":
            return media("document", "audio")
        case "encrypted_content":
            return text_block("")
    return part


def media(type_: str, url: object = "", data: object = None, media_type: object = "") -> Json:
    """An image or a document block, from its base64 `data` or from a URL, which may hold it."""
    if inline := _DATA_URL.match(str(url)):
        data, media_type = str(url)[inline.end() :], inline[1]
    if not data:
        return {"type": type_, "source": {"type": "url", "url": str(url or "")}}
    source = {"type": "base64", "media_type": str(media_type or ""), "data": str(data)}
    return {"type": type_, "source": source}


def tool_use(call_id: Any, name: Any, arguments: Any) -> Json:
    """A call. Its arguments may be a dict, JSON inside a string, or free text."""
    if isinstance(arguments, str):
        try:
            parsed = json.loads(arguments)
            check_depth([parsed], room=50)
            arguments = freeze(parsed) if isinstance(parsed, dict) else arguments
        except (ValueError, RecursionError):
            pass
    if not isinstance(arguments, dict):
        arguments = {"input": arguments} if arguments else {}
    return {"type": "tool_use", "id": str(call_id), "name": str(name), "input": arguments}


def tool_result(call_id: Any, output: Any, failed: bool = False) -> Json:
    """A result. Its output may be text, content blocks, or any other JSON."""
    if isinstance(output, list) and all(_is_block(part) for part in output):
        output = content_blocks(output)
    elif not isinstance(output, str):
        output = "" if output is None else json.dumps(output, ensure_ascii=False)
    result = {"type": "tool_result", "tool_use_id": str(call_id), "content": output}
    return result | {"is_error": True} if failed else result


def _is_block(part: Any) -> bool:
    return isinstance(part, dict) and isinstance(part.get("type"), str)


def thinking(text: object, signature: object = "") -> Json:
    return {"type": "thinking", "thinking": str(text or ""), "signature": str(signature or "")}


# ---- The Responses API's items, which Codex's rollouts hold too


class ItemContent(NamedTuple):
    role: str  # as the item spells it
    blocks: list[Any]
    origin: str = ""  # whose text it is, if the item says that it is not the user's


def item_content(item: Json) -> ItemContent:
    """The role and content blocks of one item. Raises `BadRecord` if its type is unknown."""
    type_, call_id = str(item.get("type") or "message"), item.get("call_id")
    if type_ == "message":
        return ItemContent(str(item.get("role")), content_blocks(item.get("content")))
    if type_ == "agent_message":
        return ItemContent("user", content_blocks(item.get("content")), "agent")
    if type_ == "reasoning":
        parts = content_blocks(item.get("summary"))
        return ItemContent("assistant", [thinking("\n".join(map(text_of, parts)))])
    if type_ in ("compaction", "compaction_summary", "context_compaction"):
        return ItemContent("assistant", [{"type": "compaction", "content": ""}])  # it is encrypted
    if type_.endswith("_output"):
        return ItemContent("user", [tool_result(call_id, item.get("output", item.get("tools")))])
    if type_.endswith("_call"):
        arguments = item.get("arguments") or item.get("input") or item.get("action")
        call = tool_use(call_id, item.get("name") or type_.removesuffix("_call"), arguments)
        ran_on_server = call_id is None  # so no output follows
        return ItemContent(
            "assistant", [call | {"type": "server_tool_use"} if ran_on_server else call]
        )
    raise BadRecord("its item type is unknown")
