"""Reads a response of the API: its content, why it stopped, and its usage."""

from typing import Any, Literal, NamedTuple

from msgspec.structs import replace

from ctxlab.api.messages import checked
from ctxlab.core.blocks import Block, total
from ctxlab.core.errors import InvalidMessage
from ctxlab.core.events import Called
from ctxlab.core.frozen import Json, freeze
from ctxlab.core.usage import Metered, read_usage

# A reply that stops so can hold a tool call that looks whole, and lacks arguments.
CUT_OFF = (
    "max_tokens",
    "model_context_window_exceeded",
    "refusal",
    "schema_enforcement_failed",
    "server_timeout",
    None,  # a stream that broke, or was cancelled
)


class Response(NamedTuple):
    id: str
    model: str
    content: list[Json]
    stop_reason: str
    cut_off: bool
    metered: Metered

    def as_event(self, purpose: Literal["turn", "summary", "notes"], estimate: int) -> Called:
        """The call, for the log. `estimate` is the context's size, if the usage does not tell."""
        usage, iterations, last = self.metered
        return Called(
            id=self.id,
            model=self.model,
            usage=usage,
            context_tokens=last.context_tokens if last else estimate,
            recorded=last is not None,
            purpose=purpose,
            stop_reason=self.stop_reason,
            iterations=iterations,
        )


def read_response(message: Any, model: str) -> Response:
    """`message` is a Message of the SDK, or its dict. `model` is the one that was asked."""
    data = freeze(message)
    if not isinstance(data, dict) or "content" not in data:
        raise InvalidMessage(
            "record takes the API's Message, or its dict; of a stream, get_final_message()."
        )
    _, content = checked({"role": "assistant", "content": data["content"]})
    stop_reason = getattr(message, "stop_reason", data.get("stop_reason", ""))
    ran_server_tools = any(block["type"].endswith("_tool_result") for block in content)
    return Response(
        id=str(data.get("id") or ""),
        model=str(data.get("model") or model),
        content=content,
        stop_reason=str(stop_reason or ""),
        cut_off=stop_reason in CUT_OFF,
        metered=read_usage(data.get("usage"), ran_server_tools),
    )


def sized_by_usage(reply: list[Block], output_tokens: int) -> list[Block]:
    """The reply, with the tokens that its text does not explain added to its thinking.

    Thinking fills the window even when the API withholds its text.
    """
    missing = output_tokens - total(reply)
    if missing <= 0 or not reply:
        return reply
    taker = next((block for block in reply if block.kind == "thinking"), reply[-1])
    return [replace(b, tokens=b.tokens + missing) if b is taker else b for b in reply]
