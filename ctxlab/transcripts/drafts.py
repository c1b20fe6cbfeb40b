"""A draft is a block whose size is not known yet: only the next call's usage will tell."""

from typing import Any

from msgspec import Struct

from ctxlab.core.blocks import (
    Block,
    Kind,
    content_of,
    is_media,
    kind_of,
    path_of,
    text_block,
    text_of,
)
from ctxlab.core.frozen import Json
from ctxlab.transcripts.files import BadRecord, check_depth

UNSIZED = -1


class Draft(Struct, eq=False, gc=False):
    role: str
    kind: Kind
    data: Json
    chars: int
    tool: str = ""
    path: str = ""
    origin: str = ""
    user_words: str = ""
    has_media: bool = False
    opaque: bool = False  # the file does not show its text: hidden thinking, an encrypted summary
    replaces: "Draft | None" = None
    placed: bool = False  # some context has held it
    tokens: int = UNSIZED
    block: Block | None = None


def text_draft(role: str, kind: Kind, text: str, origin: str = "", path: str = "") -> Draft:
    return Draft(role, kind, text_block(text), len(text), "", path, origin)


def drafts_of(role: str, content: Any) -> list[Draft]:
    """The drafts of a message's content, as the Messages API spells it."""
    if not isinstance(content, list):
        return [] if content is None else [_draft(role, content)]
    return [_draft(role, data) for data in content]


def _draft(role: str, data: Json | str) -> Draft:
    if isinstance(data, str):
        data = text_block(data)
    elif isinstance(data, dict):
        check_depth(data.values())
    else:
        raise BadRecord("its content is neither text nor content blocks")
    type_ = _string(data, "type")
    if type_ == "tool_result":
        _string(data, "tool_use_id")
        return _result(role, data)
    if type_ == "tool_use":
        _string(data, "id")
        if not isinstance(data.get("input"), dict):
            data = {**data, "input": {}}  # a reply that was cut off in mid-call
        return Draft(
            role, "call", data, _chars(data["input"]), _string(data, "name"), path_of(data)
        )
    if type_ == "text":
        return Draft(role, kind_of(role, data), data, len(_string(data, "text")))
    kind, chars = kind_of(role, data), len(text_of(data))
    tool = str(data.get("name", "")) if kind == "call" else ""
    opaque = kind == "thinking" and not chars
    return Draft(role, kind, data, chars, tool, has_media=is_media(data), opaque=opaque)


def _result(role: str, data: Json) -> Draft:
    content = data.get("content")
    if isinstance(content, str):
        return Draft(role, "result", data, len(content))
    parts = [part if isinstance(part, dict) else text_block(str(part)) for part in content_of(data)]
    data = {**data, "content": parts}
    return Draft(role, "result", data, len(text_of(data)), has_media=any(map(is_media, parts)))


def _string(data: Json, key: str) -> str:
    value = data.get(key)
    if not isinstance(value, str):
        raise BadRecord(f"one of its content blocks has no {key}")
    return value


def _chars(value: Any) -> int:
    """About the length of a value as JSON, without writing it out."""
    if isinstance(value, dict):
        return sum(
            [len(k) + (len(v) if type(v) is str else _chars(v)) + 6 for k, v in value.items()]
        )
    if isinstance(value, list):
        return sum([_chars(item) + 3 for item in value])
    return len(value) if isinstance(value, str) else 4


def answer(result: Draft, call: Draft) -> None:
    """A result is about whatever its call was about."""
    result.tool, result.path = call.tool, call.path


def name_results(drafts: list[Draft], calls: dict[str, Draft]) -> None:
    """For formats in which a call comes before its result. `calls` collects the calls by id."""
    for draft in drafts:
        if draft.kind == "call":
            calls[str(draft.data.get("id"))] = draft
        elif draft.kind == "result" and (call := calls.get(str(draft.data.get("tool_use_id")))):
            answer(draft, call)
