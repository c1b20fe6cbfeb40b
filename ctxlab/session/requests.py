"""Turns the context into the keyword arguments of `client.messages.create`."""

from collections.abc import Iterable

from ctxlab.core.blocks import Block
from ctxlab.core.frozen import Json, thaw
from ctxlab.core.view import View
from ctxlab.session.markers import Markers
from ctxlab.session.settings import Settings, system_as_given

SMALLEST_THINKING_BUDGET = 1_024


def build_request(
    view: View, settings: Settings, messages: list[Json], markers: Markers, unsent: int
) -> Json:
    """The last `unsent` blocks of `messages` were not in the previous request."""
    request: Json = {
        "model": settings.model,
        "max_tokens": settings.max_tokens,
        "messages": messages,
        **thaw(settings.options),
        **_head(view.setup.head),
    }
    markers.place(request, view, unsent)
    messages[-2:] = thaw(messages[-2:])  # these are the caller's to edit; the rest are shared
    if "system" in request:
        request["system"] = system_as_given(request["system"], settings.system_is_text)
    return request


def with_reply_within(request: Json, tokens: int) -> Json:
    """The request with `max_tokens` at most `tokens`, and a thinking budget that is under it."""
    max_tokens = min(request["max_tokens"], tokens) if tokens > 0 else request["max_tokens"]
    request = {**request, "max_tokens": max_tokens}
    thinking = request.get("thinking")
    if not isinstance(thinking, dict) or (budget := thinking.get("budget_tokens", 0)) < max_tokens:
        return request
    # A new budget makes the cache rewrite the messages. Halving it keeps the changes few.
    while budget > max_tokens * 3 // 4:
        budget //= 2
    budget = max(budget, SMALLEST_THINKING_BUDGET)
    fitted = {**thinking, "budget_tokens": budget} if budget < max_tokens else {"type": "disabled"}
    return {**request, "thinking": fitted}


def _head(head: Iterable[Block]) -> Json:
    parts: Json = {}
    for block in head:
        parts.setdefault("tools" if block.kind == "tools" else "system", []).append(block.data)
    return parts
