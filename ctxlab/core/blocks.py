"""The block: one item of a message's content, and the unit that ctxlab counts and follows."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any, Literal

from msgspec import Struct

from ctxlab.core.frozen import FrozenDict, FrozenList, Json, freeze

Kind = Literal[
    "system",  # the system prompt
    "tools",  # the tools' schemas
    "prompt",  # the user's own words
    "reply",  # the assistant's text
    "thinking",
    "call",  # a tool call
    "result",  # a tool's output
    "media",  # an image or a document
    "summary",  # what a compaction wrote
    "injected",  # text in the user's role that the user did not write; `origin` says whose it is
    "unseen",  # tokens that were paid for, but that the transcript does not show
]


class Block(Struct, frozen=True, omit_defaults=True, gc=False):
    id: int  # unique within a trace
    role: str  # "user", "assistant" or "system"; "head" for the system prompt and the tools
    kind: Kind
    data: Json  # the content block, as the API takes it
    tokens: int
    tool: str = ""  # of a call or its result
    path: str = ""  # the file that a call, result or injected block is about
    # Of an injected block: "boundary", "claude-md", "memory", "skill", "plan", "file", "hook",
    # "command", "agent" (another agent), "tool", "filler", or "reminder" for any other program.
    origin: str = ""
    user_words: str = ""  # if only a part is the user's, as in a rejection's reason or an answer
    replaces: int | None = None  # the id of the whole block, if this is a shortened copy
    pinned: bool = False

    @property
    def text(self) -> str:
        return text_of(self.data)

    @property
    def whole_id(self) -> int:
        """The id under which the log holds this block in full."""
        return self.id if self.replaces is None else self.replaces

    def __repr__(self) -> str:
        # No text: a repr ends up in saved notebooks, and transcripts hold secrets.
        return f"<Block {self.id}: {self.role} {self.kind}, {self.tokens:,} tokens>"


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def content_of(message: Json) -> list[Json]:
    """A message's or a tool result's content, which the API allows as a string or a list."""
    content = message.get("content") or []
    return content if isinstance(content, list) else [text_block(str(content))]


def text_of(data: Json) -> str:
    """What a reader would see in a content block. Images and signatures have no text."""
    match data.get("type"):
        case "text":
            return str(data.get("text") or "")
        case "thinking":
            return str(data.get("thinking") or "")
        case "tool_result":
            return "\n".join(text_of(part) for part in content_of(data) if isinstance(part, dict))
        case "redacted_thinking":
            return ""
    if "input" in data:  # the model wrote all of it, whatever it looks like
        return "\n".join(_leaves(data["input"], with_media=True))
    return "\n".join(_leaves(data, with_media=False))


def is_media(data: Json) -> bool:
    return data.get("type") == "image" or (data.get("type") == "document" and is_binary(data))


def is_binary(data: Json) -> bool:
    source = data.get("source")
    return not isinstance(source, dict) or source.get("type") not in ("text", "content")


def _leaves(value: Any, with_media: bool) -> Iterator[str]:
    if isinstance(value, dict):
        if not with_media and is_media(value):
            return
        value = [item for key, item in value.items() if not key.startswith("encrypted_")]
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item, with_media)
    elif value is not None:
        yield str(value)


def path_of(call: Json) -> str:
    """The file that a tool call names, if it names one in the usual way."""
    arguments = call.get("input")
    if not isinstance(arguments, dict):
        return ""
    path = arguments.get("file_path") or arguments.get("notebook_path")
    return path if isinstance(path, str) else ""


def total(blocks: Iterable[Block]) -> int:
    return sum([block.tokens for block in blocks])


def to_messages(blocks: Iterable[Block]) -> list[Json]:
    """The Messages array of these blocks. Neighbours of one role share a message."""
    return [
        FrozenDict(role=role, content=FrozenList([freeze(block.data) for block in group]))
        for role, group in groupby(blocks, key=lambda block: block.role)
    ]
