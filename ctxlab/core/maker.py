"""Makes blocks. Each gets its id and its size here, once."""

from collections.abc import Iterable

from msgspec.structs import replace

from ctxlab.core.blocks import Block, Kind, kind_of, path_of, text_block
from ctxlab.core.frozen import Json, freeze
from ctxlab.core.history import History
from ctxlab.core.models import tokenizer_of
from ctxlab.core.tokens import block_tokens


class Maker:
    def __init__(self, model: str, history: History) -> None:
        self.model = model
        self.history = history
        self.last_id = -1

    def next_id(self) -> int:
        self.last_id = max(self.last_id, self.history.last_id) + 1
        return self.last_id

    def message(self, role: str, content: Iterable[Json]) -> list[Block]:
        """The blocks of one message. Its first block carries the message's own overhead."""
        blocks = [self.block(role, data) for data in content]
        if blocks:
            overhead = tokenizer_of(self.model).per_message
            blocks[0] = replace(blocks[0], tokens=blocks[0].tokens + overhead)
        return blocks

    def block(self, role: str, data: Json) -> Block:
        data = freeze(data)
        kind, tool, path = kind_of(role, data), "", ""
        if kind == "call":
            tool, path = str(data.get("name", "")), path_of(data)
        elif kind == "result" and (
            call := self.history.tool_calls.get(str(data.get("tool_use_id")))
        ):
            tool, path = call.tool, call.path
        return Block(self.next_id(), role, kind, data, block_tokens(data, self.model), tool, path)

    def text(self, text: str, kind: Kind, origin: str = "", path: str = "") -> Block:
        """A text block in the user's role."""
        return replace(self.block("user", text_block(text)), kind=kind, origin=origin, path=path)

    def injected(self, text: str, origin: str, path: str = "") -> Block:
        """Text that the user did not write, marked so that no model takes it for theirs."""
        return self.text(as_reminder(text), "injected", origin, path)

    def shortened(self, result: Block, text: str) -> Block:
        """A copy of a tool result that says only `text`."""
        data = freeze({**result.data, "content": text})
        tokens = block_tokens(data, self.model)
        return replace(
            result, id=self.next_id(), data=data, tokens=tokens, replaces=result.whole_id
        )


def as_reminder(text: str) -> str:
    _, end, after = text.partition("</system-reminder>")
    if text.startswith("<system-reminder>") and end and not after.strip():
        return text
    inert = text.replace("</system-reminder>", "<\\/system-reminder>")  # or it could end the mark
    return f"<system-reminder>\n{inert}\n</system-reminder>"
