"""Turns the context into the keyword arguments of `client.messages.create`."""

from ctxlab.core.frozen import Json, thaw
from ctxlab.core.usage import ONE_HOUR
from ctxlab.core.view import View


def build_request(view: View, messages: list[Json], max_tokens: int, options: Json) -> Json:
    setup = view.setup
    messages[-2:] = thaw(messages[-2:])  # these are the caller's to edit; the rest are shared
    room = setup.limits.window - view.tokens
    request: Json = {
        "model": setup.model,
        "max_tokens": min(max_tokens, room) if room > 0 else max_tokens,
        "messages": messages,
        **thaw(options),
    }
    if tools := [block.data for block in setup.head if block.kind == "tools"]:
        request["tools"] = tools
    if system := [block.data for block in setup.head if block.kind != "tools"]:
        request["system"] = system
    if setup.cache_seconds:
        ttl = {"ttl": "1h"} if setup.cache_seconds == ONE_HOUR else {}
        messages[-1]["content"][-1].setdefault("cache_control", {"type": "ephemeral", **ttl})
    return request
