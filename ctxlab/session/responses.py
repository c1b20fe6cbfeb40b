"""Reads what the API sends back: a response's content and usage, or a refusal's numbers."""

import re
from typing import Any, NamedTuple

from msgspec.structs import replace

from ctxlab.core.blocks import Block, total
from ctxlab.core.errors import InvalidMessage
from ctxlab.core.frozen import Json, freeze
from ctxlab.core.usage import Usage
from ctxlab.session.messages import checked

# A reply that stops so can hold a tool call that looks whole, and lacks arguments.
CUT_OFF = (
    "max_tokens",
    "model_context_window_exceeded",
    "refusal",
    "schema_enforcement_failed",
    "server_timeout",
    None,  # a stream that broke, or was cancelled
)
# Each captures the request's size and the limit, if the error names them.
TOO_LONG = (
    re.compile(r"prompt is too long(?:: (\d+) tokens > (\d+))?", re.IGNORECASE),
    re.compile(r"\((\d+) tokens\) exceeds the available context size \((\d+) tokens"),  # llama.cpp
)
# These name no tokens. The first is Bedrock's; the second counts images and pages.
TOO_LARGE = re.compile("Input is too long for requested model|Too much media: ")
NO_ROOM_FOR_REPLY = re.compile(r"exceed context limit: (\d+) \+ \d+ > (\d+)")  # older models
STALE_THINKING = re.compile(r"Invalid `(signature|data)` in `(redacted_)?thinking` block")


class Response(NamedTuple):
    id: str
    model: str
    content: list[Json]
    stop_reason: str
    cut_off: bool
    usage: Usage
    iterations: tuple[Usage, ...]
    # The model's last reading of the context. None if `usage` is only a sum over several.
    last: Usage | None


class Refusal(NamedTuple):
    tokens: int | None = None  # the request's size, as the API counted it
    limit: int | None = None
    fits: bool = False  # it is only with `max_tokens` added that the request is too large


def read_response(message: Any) -> Response:
    """`message` is a Message of the SDK, or its dict."""
    data = freeze(message)
    if not isinstance(data, dict) or "content" not in data:
        raise InvalidMessage(
            "record takes the API's Message, or its dict; of a stream, get_final_message()."
        )
    _, content = checked({"role": "assistant", "content": data["content"]})
    stop_reason = getattr(message, "stop_reason", data.get("stop_reason", ""))
    reported = data.get("usage") or {}
    usage = _usage_of(reported)
    listed = reported.get("iterations") or ()
    iterations = tuple(map(_usage_of, listed))
    # An advisor's or a compaction's iteration has a context of its own.
    own = [each for each in listed if each.get("type") not in ("advisor_message", "compaction")]
    # After each server tool the model reads the context again, and every reading is added up.
    ran_tools = any(block["type"].endswith("_tool_result") for block in content)
    summed = iterations or ran_tools or any((reported.get("server_tool_use") or {}).values())
    return Response(
        str(data.get("id") or ""),
        str(data.get("model") or ""),
        content,
        str(stop_reason or ""),
        stop_reason in CUT_OFF,
        usage,
        iterations,
        _usage_of(own[-1]) if own else None if summed else usage,
    )


def refusal_in(error: BaseException) -> Refusal | None:
    """None unless the error says that the request was too large."""
    if found := NO_ROOM_FOR_REPLY.search(str(error)):
        tokens, limit = map(int, found.groups())
        return Refusal(tokens, limit, fits=tokens < limit)
    for pattern in TOO_LONG:
        if found := pattern.search(str(error)):
            return Refusal(int(found[1]), int(found[2])) if found[1] else Refusal()
    too_large = getattr(error, "status_code", None) == 413 or TOO_LARGE.search(str(error))
    return Refusal() if too_large else None


def is_about_stale_thinking(error: BaseException) -> bool:
    return bool(STALE_THINKING.search(str(error)))


def sized_by_usage(reply: list[Block], output_tokens: int) -> list[Block]:
    """Thinking fills the window even when its text is withheld, so it gets what is left over."""
    missing = output_tokens - total(reply)
    if missing <= 0 or not reply:
        return reply
    taker = next((block for block in reply if block.kind == "thinking"), reply[-1])
    return [replace(b, tokens=b.tokens + missing) if b is taker else b for b in reply]


def _usage_of(usage: Json) -> Usage:
    try:
        return Usage(
            int(usage.get("input_tokens") or 0),
            int(usage.get("cache_read_input_tokens") or 0),
            int(usage.get("cache_creation_input_tokens") or 0),
            int(usage.get("output_tokens") or 0),
            int((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0),
        )
    except (AttributeError, OverflowError, TypeError, ValueError):
        raise InvalidMessage("A response's usage is a dict of token counts.") from None
