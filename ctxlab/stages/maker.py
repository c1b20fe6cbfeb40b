"""Makes blocks. Each gets its id and its size here, once."""

from collections.abc import Iterable

from msgspec.structs import replace

from ctxlab.core.blocks import Block, Kind, path_of, text_block
from ctxlab.core.frozen import Json, freeze
from ctxlab.core.models import tokenizer_of
from ctxlab.core.tokens import block_tokens, count_tokens
from ctxlab.speakers import as_reminder, speaker_of
from ctxlab.stages.history import History


class Maker:
    """`turn.make`. A block that it returns is not in the context until an event puts it there."""

    def __init__(self, model: str, history: History) -> None:
        self.model = model
        self.history = history
        self.last_id = -1
        self.count_tokens = count_tokens

    def next_id(self) -> int:
        self.last_id = max(self.last_id, self.history.last_id) + 1
        return self.last_id

    def message(self, role: str, content: Iterable[Json]) -> list[Block]:
        """The blocks of one message. Its first block carries the message's own overhead."""
        blocks: list[Block] = []
        for data in content:
            blocks.append(self.block(role, data, before=blocks[-1].data if blocks else None))
        if blocks:
            overhead = tokenizer_of(self.model).per_message
            blocks[0] = replace(blocks[0], tokens=blocks[0].tokens + overhead)
        return blocks

    def block(self, role: str, data: Json, before: Json | None = None) -> Block:
        """The block for one item of a message's content. `before` is the item ahead of it."""
        data = freeze(data)
        call = self.history.tool_calls.get(str(data.get("tool_use_id")))
        tool, path = (call.tool, call.path) if call else ("", "")
        kind, origin, user_words, skill = speaker_of(role, data, tool, before)
        if kind == "call":
            tool, path = str(data.get("name", "")), path_of(data)
        tokens = self._tokens_of(data)
        return Block(
            self.next_id(), role, kind, data, tokens, tool, path or skill, origin, user_words
        )

    def text(self, text: str, kind: Kind, origin: str = "", path: str = "") -> Block:
        """A text block in the user's role."""
        data = freeze(text_block(text))
        tokens = self._tokens_of(data)
        return Block(self.next_id(), "user", kind, data, tokens, path=path, origin=origin)

    def injected(self, text: str, origin: str, path: str = "") -> Block:
        """Text that the user did not write, marked so that no model takes it for theirs."""
        return self.text(as_reminder(text), "injected", origin, path)

    def shortened(self, result: Block, text: str) -> Block:
        """A copy of a tool result that says only `text`."""
        return self.with_content(result, text)

    def with_content(self, result: Block, content: str | list[Json]) -> Block:
        """A copy of a tool result with other content, and sized anew."""
        data = freeze({**result.data, "content": content})
        return replace(self.changed(result, data), tokens=self._tokens_of(data))

    def changed(self, block: Block, data: Json) -> Block:
        """A copy of a block with other data, of the same size."""
        return replace(block, id=self.next_id(), data=freeze(data), replaces=block.whole_id)

    def as_text(self, result: Block) -> Block:
        """What a tool result said, as plain text, for when its call is not in the context."""
        copy = self.changed(
            result, text_block(as_reminder(f"An earlier tool's output:\n{result.text}"))
        )
        return replace(copy, kind="injected", origin="reminder")

    def _tokens_of(self, data: Json) -> int:
        return block_tokens(data, self.model, self.count_tokens)
