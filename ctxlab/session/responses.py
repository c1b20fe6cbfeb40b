"""Reads what the API sends back: a response's usage, or a refusal's numbers."""

import re
from typing import NamedTuple

from msgspec.structs import replace

from ctxlab.core.blocks import Block, total
from ctxlab.core.errors import InvalidMessage
from ctxlab.core.frozen import Json
from ctxlab.core.usage import Usage

TOO_LONG = re.compile(r"prompt is too long(?:: (\d+) tokens > (\d+))?", re.IGNORECASE)


class Refusal(NamedTuple):
    tokens: int | None = None  # the request's size, as the API counted it
    limit: int | None = None


def refusal_in(error: BaseException) -> Refusal | None:
    """None unless the error says that the request was too large."""
    if found := TOO_LONG.search(str(error)):
        return Refusal(*(int(number) for number in found.groups() if number))
    return Refusal() if getattr(error, "status_code", None) == 413 else None


def usage_of(usage: Json) -> Usage:
    try:
        return Usage(
            int(usage.get("input_tokens") or 0),
            int(usage.get("cache_read_input_tokens") or 0),
            int(usage.get("cache_creation_input_tokens") or 0),
            int(usage.get("output_tokens") or 0),
            int((usage.get("cache_creation") or {}).get("ephemeral_1h_input_tokens") or 0),
        )
    except (AttributeError, TypeError, ValueError):
        raise InvalidMessage("A response's usage is a dict of token counts.") from None


def sized_by_usage(reply: list[Block], output_tokens: int) -> list[Block]:
    """Thinking fills the window even when its text is withheld, so it gets what is left over."""
    missing = output_tokens - total(reply)
    if missing <= 0 or not reply:
        return reply
    taker = next((block for block in reply if block.kind == "thinking"), reply[-1])
    return [replace(b, tokens=b.tokens + missing) if b is taker else b for b in reply]
