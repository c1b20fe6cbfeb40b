"""Checks the messages that callers hand in."""

from collections.abc import Mapping
from typing import Any

from ctxlab.api.options import SERVER_COMPACTION
from ctxlab.core.blocks import text_block
from ctxlab.core.errors import InvalidMessage
from ctxlab.core.frozen import Json, freeze
from ctxlab.core.rules import is_blank, voided_by_fallback, without_blanks

ROLES = ("user", "assistant", "system")
REQUIRED: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "tool_use": {"id": str, "name": str, "input": dict},
    "tool_result": {"tool_use_id": str},
    "image": {"source": dict},
    "document": {"source": dict},
}
ONLY_FROM = {
    **dict.fromkeys(("tool_use", "server_tool_use", "thinking", "redacted_thinking"), "assistant"),
    "tool_result": "user",
}


def checked(message: Any) -> tuple[str, list[Json]]:
    """A message's role and a frozen copy of its blocks. Raises InvalidMessage if it is malformed.

    What the API would refuse and nobody would miss is left out: blank text, and blocks that a
    fallback has voided.
    """
    try:
        message = freeze(dict(message) if isinstance(message, Mapping) else message)
    except RecursionError:
        raise InvalidMessage("A message is nested too deeply, or holds itself.") from None
    if not isinstance(message, dict):
        raise InvalidMessage('A message is a dict, such as {"role": "user", "content": "Hi"}.')
    role = message.get("role")
    if role not in ROLES:
        hint = "; send a tool's output as a tool_result block of the user's" * (role == "tool")
        raise InvalidMessage(f"A message's role is user, assistant or system, not {role!r}{hint}.")
    if unkept := [key for key in ("clear_at", "output_config") if message.get(key)]:
        raise InvalidMessage(f"The log keeps a message's role and content, not its {unkept[0]}.")
    content = _checked_content(message.get("content"), role)
    void = voided_by_fallback(content)
    return role, [block for at, block in enumerate(content) if at not in void]


def _checked_content(content: Any, role: str) -> list[Json]:
    if isinstance(content, str):
        content = [text_block(content)]
    if not isinstance(content, list):
        raise InvalidMessage("A message's content is a string or a list of blocks.")
    for block in content:
        _check_block(block, role)
    return [_without_nulls(without_blanks(block)) for block in content if not is_blank(block)]


def _check_block(block: Any, role: str) -> None:
    if not isinstance(block, dict) or not isinstance(block.get("type"), str):
        raise InvalidMessage('Each content block is a dict with a "type".')
    type_ = block["type"]
    if type_ == "compaction":
        raise InvalidMessage(SERVER_COMPACTION)
    for field, expected in REQUIRED.get(type_, {}).items():
        if not isinstance(block.get(field), expected):
            raise InvalidMessage(f"A {type_} block needs {field!r}, as a {expected.__name__}.")
    if ONLY_FROM.get(type_, role) != role:
        raise InvalidMessage(f"A {type_} block belongs in a message of the {ONLY_FROM[type_]}.")
    if role == "system" and type_ in ("image", "document"):
        raise InvalidMessage(f"A system message cannot hold a block of type {type_}.")
    if type_ == "tool_result" and block.get("status") and block.get("is_error") is not None:
        raise InvalidMessage("A tool_result has either a status or is_error, not both.")
    if type_ == "tool_result" and block.get("content") is not None:
        if not isinstance(block["content"], (str, list)):
            raise InvalidMessage("A tool_result's content is a string or a list; use json.dumps.")
        _checked_content(block["content"], role)


def _without_nulls(data: Json) -> Json:
    """A reply's `model_dump()` has fields, such as "caller", that a request cannot have as null."""
    if None in data.values() and data["type"] in (*REQUIRED, "server_tool_use"):
        return {key: value for key, value in data.items() if value is not None}
    return data
