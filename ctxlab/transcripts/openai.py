"""OpenAI's spelling of content, tool calls and usage, turned into the Messages API's."""

import json
import re
from typing import Any

from msgspec import Struct

from ctxlab.core.blocks import text_block
from ctxlab.core.frozen import Json, freeze
from ctxlab.transcripts.claude.records import ApiUsage, Count
from ctxlab.transcripts.files import check_depth

_DATA_URL = re.compile(r"data:([\w/+.-]+);base64,")


class Details(Struct):
    cached_tokens: Count | None = None


class AnyUsage(ApiUsage):
    """Usage as Anthropic, Chat Completions, the Responses API or Codex reports it."""

    prompt_tokens: Count | None = None
    completion_tokens: Count | None = None
    prompt_tokens_details: Details | None = None
    input_tokens_details: Details | None = None
    cached_input_tokens: Count | None = None

    def as_anthropic(self) -> ApiUsage:
        """OpenAI's input count includes what was cached; Anthropic's leaves it out."""
        details = self.prompt_tokens_details or self.input_tokens_details
        cached = self.cached_input_tokens or (details and details.cached_tokens) or 0
        if self.prompt_tokens is None and not cached:
            return self
        context = self.prompt_tokens or self.input_tokens or 0
        read = min(context, cached or self.cache_read_input_tokens or 0)
        written = min(context - read, self.cache_creation_input_tokens or 0)
        output = self.completion_tokens or self.output_tokens
        return ApiUsage(context - read - written, read, written, output)


def blocks(content: Any) -> list[Any]:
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
            url = part.get("image_url")
            return _image(str(url.get("url") if isinstance(url, dict) else url))
    return part


def _image(url: str) -> Json:
    inline = _DATA_URL.match(url)
    if not inline:
        return {"type": "image", "source": {"type": "url", "url": url}}
    source = {"type": "base64", "media_type": inline[1], "data": url[inline.end() :]}
    return {"type": "image", "source": source}


def tool_use(call_id: Any, name: Any, arguments: Any) -> Json:
    """Arguments are JSON inside a string, unless the tool takes free text or the model erred."""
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


def tool_result(call_id: Any, output: Any) -> Json:
    if isinstance(output, dict):
        output = json.dumps(output, ensure_ascii=False)
    content = output if isinstance(output, str) else blocks(output)
    return {"type": "tool_result", "tool_use_id": str(call_id), "content": content}


def thinking(text: str) -> Json:
    return {"type": "thinking", "thinking": text, "signature": ""}
