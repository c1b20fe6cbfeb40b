"""What one call used, and what that costs.

`read_usage` is the one reader of the API's `usage`, for live responses and for transcripts. It
answers two questions, which differ when the server sampled more than once: what is billed (every
iteration), and how large the context was (the model's last reading of it).
"""

import math
from collections.abc import Iterable
from functools import lru_cache
from typing import Annotated, NamedTuple

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from ctxlab.core.errors import InvalidMessage
from ctxlab.core.models import Price
from ctxlab.core.prices import price_of

FIVE_MINUTES, ONE_HOUR = 300, 3_600  # the cache's two lifetimes, in seconds
BATCH_SHARE, US_ONLY_MULTIPLE = 0.5, 1.1  # of every token's price
WEB_SEARCH_DOLLARS = 0.01
_OTHER_CONTEXTS = ("advisor_message", "compaction")  # iterations that read a context of their own

Count = Annotated[int, Meta(ge=0, le=10**12)]


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    input_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    output_tokens: int = 0
    hour_tokens: int = 0  # the part of the cache write that lives for an hour
    web_searches: int = 0  # that the server ran; each has a fee
    fast: bool = False  # it ran in fast mode
    batch: bool = False  # it went through the Batch API
    us_only: bool = False  # inference was kept in the United States
    model: str = ""  # of an iteration that names its own, such as an advisor's

    @property
    def context_tokens(self) -> int:
        """Cached tokens are cheap, but they fill the window like any others."""
        return self.input_tokens + self.cache_read_input_tokens + self.cache_creation_input_tokens


class Metered(NamedTuple):
    """What a response's usage record says."""

    usage: Usage  # its top-level counts
    iterations: tuple[Usage, ...]  # if there are any, they are billed in place of `usage`
    # The model's last reading, whose `context_tokens` is the size of the context. None if the
    # record has only a sum over several readings.
    last: Usage | None


class Dollars(NamedTuple):
    """A call's cost, in the parts that add up to it."""

    input: float
    cache_read: float
    cache_write: float
    output: float
    fees: float  # for the server's tools


class CacheWrite(Struct, gc=False):
    ephemeral_1h_input_tokens: Count | None = None


class _ServerTools(Struct, gc=False):
    web_search_requests: Count | None = None
    web_fetch_requests: Count | None = None


class ApiUsage(Struct, gc=False):
    """The `usage` of a Messages API response, or one of its iterations, as the API spells it."""

    input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    output_tokens: Count | None = None
    cache_creation: CacheWrite | None = None
    server_tool_use: _ServerTools | None = None
    speed: str | None = None
    service_tier: str | None = None
    inference_geo: str | None = None
    iterations: "list[ApiUsage] | None" = None
    type: str | None = None  # of an iteration
    model: str | None = None  # of an iteration


def read_usage(reported: object, ran_server_tools: bool = False) -> Metered:
    """Read a response's `usage`. Raises `InvalidMessage` if it is malformed.

    Args:
        reported: The usage, as a dict or an `ApiUsage`. None counts as no tokens.
        ran_server_tools: Whether the reply holds a server tool's result. After each one the model
            reads the context again, and the top-level counts add up every reading.
    """
    record = reported if isinstance(reported, ApiUsage) else _parse(reported)
    tools = record.server_tool_use
    searches = (tools and tools.web_search_requests) or 0
    usage = _counts(record, record, searches)
    listed = record.iterations
    if not listed:
        summed = ran_server_tools or searches or (tools and tools.web_fetch_requests)
        return Metered(usage, (), None if summed else usage)
    if len(listed) == 1 and listed[0].type not in _OTHER_CONTEXTS:
        return Metered(usage, (), usage)  # it only repeats the top-level counts
    iterations = [_counts(each, record) for each in listed]
    iterations[-1] = replace(iterations[-1], web_searches=searches)
    pairs = zip(iterations, listed, strict=True)
    own = [counts for counts, each in pairs if each.type not in _OTHER_CONTEXTS]
    return Metered(usage, tuple(iterations), own[-1] if own else None)


def _parse(reported: object) -> ApiUsage:
    try:
        return msgspec.convert({} if reported is None else reported, ApiUsage, strict=False)
    except (msgspec.ValidationError, RecursionError) as error:
        raise InvalidMessage(f"A response's usage is a dict of token counts ({error}).") from None


def _counts(part: ApiUsage, whole: ApiUsage, web_searches: int = 0) -> Usage:
    """The counts of `part`, at the terms of the response that it belongs to."""
    written = part.cache_creation_input_tokens or 0
    hourly = (part.cache_creation and part.cache_creation.ephemeral_1h_input_tokens) or 0
    return Usage(
        part.input_tokens or 0,
        part.cache_read_input_tokens or 0,
        written,
        part.output_tokens or 0,
        min(hourly, written),
        web_searches,
        fast=whole.speed == "fast" and part.type != "advisor_message",
        batch=whole.service_tier == "batch",
        us_only=whole.inference_geo == "us",
        model=part.model or "",
    )


def sum_usage(usages: Iterable[Usage]) -> Usage:
    """The counts added up. A sum has no one model or speed, so price the parts and not the sum."""
    parts = list(usages)
    return Usage(
        sum([part.input_tokens for part in parts]),
        sum([part.cache_read_input_tokens for part in parts]),
        sum([part.cache_creation_input_tokens for part in parts]),
        sum([part.output_tokens for part in parts]),
        sum([part.hour_tokens for part in parts]),
        sum([part.web_searches for part in parts]),
    )


def dollars_of(usage: Usage, model: str) -> Dollars | None:
    """What a call to `model` cost, in parts. None if the price is unknown.

    An iteration that names a model of its own is priced as that one.
    """
    price = price_of(usage.model or model)
    if price is None or (usage.fast and price.fast is None):
        return None
    return _dollars_at(price, usage)


@lru_cache(maxsize=1 << 13)  # a report asks for each call's cost several times
def _dollars_at(price: Price, usage: Usage) -> Dollars:
    terms = (price.fast or 1) if usage.fast else 1
    terms *= (BATCH_SHARE if usage.batch else 1) * (US_ONLY_MULTIPLE if usage.us_only else 1)
    per_input, per_output = price.input * terms / 1e6, price.output * terms / 1e6
    if price.long_context and usage.context_tokens > price.long_context.over:
        per_input *= price.long_context.input
        per_output *= price.long_context.output
    short_lived = usage.cache_creation_input_tokens - usage.hour_tokens
    return Dollars(
        usage.input_tokens * per_input,
        usage.cache_read_input_tokens * price.cache_read * per_input,
        (short_lived * price.cache_write + usage.hour_tokens * price.hour_write) * per_input,
        usage.output_tokens * per_output,
        usage.web_searches * WEB_SEARCH_DOLLARS,
    )


def cost_of(usage: Usage, model: str) -> float | None:
    """What a call to `model` cost, in dollars. None if the price is unknown."""
    parts = dollars_of(usage, model)
    return None if parts is None else math.fsum(parts)
