"""A draft is a block whose size is not known yet: only the next call's usage will tell."""

from typing import Any

from msgspec import Struct

from ctxlab.core.blocks import (
    Block,
    Kind,
    content_of,
    is_media,
    path_of,
    text_block,
    text_of,
)
from ctxlab.core.frozen import Json
from ctxlab.speakers import speaker_of, words_in_result
from ctxlab.transcripts.files import BadRecord, check_depth

UNSIZED = -1


class DraftBlock(Struct, eq=False, gc=False):
    """The fields that it shares with `Block` mean the same."""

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
    replaces: "DraftBlock | None" = None
    placed: bool = False  # some context has held it
    tokens: int = UNSIZED
    block: Block | None = None  # set once it is in the log

    def credit_to(self, origin: str) -> None:
        """Mark a text as not the user's, where the file says so and the text itself does not."""
        self.kind, self.origin, self.user_words = "injected", origin, ""


def text_draft(role: str, kind: Kind, text: str, origin: str = "", path: str = "") -> DraftBlock:
    return DraftBlock(role, kind, text_block(text), len(text), "", path, origin)


def drafts_of(role: str, content: Any, origin: str = "") -> list[DraftBlock]:
    """The drafts of a message's content, each with who spoke. Raises `BadRecord` if malformed.

    Args:
        role: "user", "assistant" or "system".
        content: A string, or content blocks as the Messages API spells them.
        origin: Whose text it is, if the file says that it is not the user's.
    """
    if not isinstance(content, list):
        return [] if content is None else [_draft(role, content, origin, None)]
    if len(content) == 1:  # as in nearly every row of a transcript
        return [_draft(role, content[0], origin, None)]
    drafts: list[DraftBlock] = []
    for data in content:
        drafts.append(_draft(role, data, origin, drafts[-1].data if drafts else None))
    return drafts


def _draft(role: str, data: Json | str, origin: str, before: Json | None) -> DraftBlock:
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
        return _call(role, data)
    if type_ == "text" and role == "assistant":
        return DraftBlock(role, "reply", data, len(_string(data, "text")))
    if type_ == "text" and origin:
        return DraftBlock(role, "injected", data, len(_string(data, "text")), origin=origin)
    chars = len(_string(data, "text") if type_ == "text" else text_of(data))
    kind, origin, user_words, path = speaker_of(role, data, before=before)
    tool = str(data.get("name", "")) if kind == "call" else ""
    opaque = kind == "thinking" and not chars
    return DraftBlock(
        role, kind, data, chars, tool, path, origin, user_words, is_media(data), opaque
    )


def _call(role: str, data: Json) -> DraftBlock:
    _string(data, "id")
    if not isinstance(data.get("input"), dict):
        data = {**data, "input": {}}  # a reply that was cut off in mid-call
    chars = _chars(data["input"])
    return DraftBlock(role, "call", data, chars, _string(data, "name"), path_of(data))


def _result(role: str, data: Json) -> DraftBlock:
    content = data.get("content")
    if isinstance(content, str):
        return DraftBlock(role, "result", data, len(content))
    parts = [part if isinstance(part, dict) else text_block(str(part)) for part in content_of(data)]
    data = {**data, "content": parts}
    return DraftBlock(role, "result", data, len(text_of(data)), has_media=any(map(is_media, parts)))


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


def join_result(result: DraftBlock, call: DraftBlock | None) -> None:
    """Give a result its call's tool and file. Only the tool tells if the user speaks in it."""
    if call is not None:
        result.tool, result.path = call.tool, call.path
    result.user_words = result.user_words or words_in_result(result.data, result.tool)


def join_results(drafts: list[DraftBlock], calls: dict[str, DraftBlock]) -> None:
    """For formats in which a call comes before its result. `calls` collects the calls by id."""
    for draft in drafts:
        if draft.kind == "call":
            calls[str(draft.data.get("id"))] = draft
        elif draft.kind == "result":
            join_result(draft, calls.get(str(draft.data.get("tool_use_id"))))
