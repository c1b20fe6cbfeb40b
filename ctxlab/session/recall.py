"""Reads what has left the context: for a program, and as a tool for the model."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, NamedTuple, Protocol

from ctxlab.core.blocks import Block, content_of, is_media, text_block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Added, Compacted, blocks_of
from ctxlab.core.frozen import Json, freeze, thaw
from ctxlab.core.rules import call_id
from ctxlab.session.conversation import Conversation
from ctxlab.stages.turn import RECALL
from ctxlab.text.display import one_line
from ctxlab.text.search import search
from ctxlab.text.words import terms

PAGE_CHARS = 24_000  # of one answer, in a large window; a longer one would be cut on arrival
BLOCKS_PER_SEARCH = 5_000  # a longer log is searched a stretch at a time, to keep memory flat


class Hit(NamedTuple):
    """A line that matches, and the block that holds it."""

    block_id: int
    line_number: int
    line: str  # the text around the match
    kind: str
    tool: str

    def __str__(self) -> str:
        source = f"block {self.block_id} ({self.tool or self.kind})"
        return f"{source}, line {self.line_number}: {self.line}"


def search_log(conversation: Conversation, query: str, limit: int) -> list[Hit]:
    """The lines that best match `query`, among the blocks that are no longer in the context."""
    if not isinstance(query, str):
        raise CtxlabError("A query is text.")
    here = {block.id for block in conversation.view.blocks}

    def gone(is_repeat: bool) -> Iterator[Block]:
        for block in _arrivals(conversation):
            is_wanted = block.tool != RECALL and block.origin not in ("boundary", "filler")
            if is_wanted and block.id not in here and _repeats(conversation, block) == is_repeat:
                yield block

    def shared(hit: Hit) -> int:
        return len(set(terms(query)) & set(terms(hit.line)))

    # Summaries would crowd out what they repeat. One counts only where its own words fit better.
    hits, retold = _search(gone(False), query, limit), _search(gone(True), query, 1)
    better = [hit for hit in retold if shared(hit) > max(map(shared, hits), default=0)]
    return [*better, *hits][:limit]


def _search(blocks: Iterable[Block], query: str, limit: int) -> list[Hit]:
    best: list[Block] = []  # each stretch's best blocks compete again with the next stretch
    for block in blocks:
        best.append(block)
        if len(best) >= BLOCKS_PER_SEARCH:
            matches = search(map(_searchable, best), query, limit)
            best = [best[at] for at in sorted({match.source for match in matches})]
    return [
        Hit(block.id, match.line_number, str(match.passage), block.kind, block.tool)
        for match in search(map(_searchable, best), query, limit)
        for block in [best[match.source]]
    ]


def whole_block(conversation: Conversation, block_id: int) -> Block:
    history = conversation.history
    if type(block_id) is not int or block_id not in history.arrivals:
        raise CtxlabError(f"The log has no block {block_id!r}.")
    return history.whole(history.blocks([block_id])[0])


class HasConversation(Protocol):
    conversation: Conversation


class Recall:
    """A ready tool with which the model reads what was cut or compacted out of its context.

    Put `Recall.schema` among the request's tools, and answer its calls with `answer`. For the
    SDK's tool runner, pass `tool()` or `async_tool()`.
    """

    name = RECALL
    schema: ClassVar[Json] = {
        "name": RECALL,
        "description": (
            "Read what was cut or summarised out of this conversation. Use it instead of guessing, "
            "and before you repeat an action that you may have taken already. Give one of query, "
            "block and calls_of."
        ),
        "input_schema": {
            "type": "object",
            "properties": {
                "query": {"type": "string", "description": "Words to search for."},
                "block": {"type": "integer", "description": "The number of a block to read whole."},
                "calls_of": {
                    "type": "string",
                    "description": "A tool's name, to list every call of it with its outcome.",
                },
                "page": {"type": "integer", "description": "Which page of a long answer, from 1."},
            },
        },
    }

    def __init__(self, session: HasConversation) -> None:
        self._conversation = session.conversation

    def answer(self, call: Any) -> Json:
        """The `tool_result` block for one call of this tool. A bad call gets an error result."""
        call = freeze(call)
        result = {"type": "tool_result", "tool_use_id": call["id"]}
        try:
            return {**result, "content": self._read(**call["input"])}
        except (CtxlabError, TypeError) as error:  # the model reads it, and can try again
            return {**result, "content": str(error), "is_error": True}

    def read(
        self, query: str = "", block: int | None = None, calls_of: str = "", page: int = 1
    ) -> str | list[Json]:
        """What the tool answers: text, or blocks if there are images. A bad call is told why."""
        try:
            return self._read(query, block, calls_of, page)
        except CtxlabError as error:  # some frameworks end the run when a tool raises
            return str(error)

    def _read(
        self, query: str = "", block: int | None = None, calls_of: str = "", page: int = 1
    ) -> str | list[Json]:
        if block is not None:
            found = whole_block(self._conversation, block)
            parts = content_of(found.data) if found.kind == "result" else [found.data]
            media = [thaw(part) for part in parts if isinstance(part, dict) and is_media(part)]
            text = self._page(_searchable(found), page)
            return [text_block(text), *media] if media and page == 1 else text
        if calls_of:
            return self._page("\n".join(self._calls(str(calls_of))), page)
        if not query:
            raise CtxlabError("Give one of query, block and calls_of.")
        return self._page("\n".join(map(str, search_log(self._conversation, query, 8))), page)

    def tool(self) -> Any:
        """The tool, for the tool runner of a synchronous client."""
        import anthropic

        return anthropic.beta_tool(self.read, **self.schema)

    def async_tool(self) -> Any:
        """The tool, for the tool runner of an async client."""
        import anthropic

        async def read(
            query: str = "", block: int | None = None, calls_of: str = "", page: int = 1
        ) -> Any:
            return self.read(query, block, calls_of, page)

        return anthropic.beta_async_tool(read, **self.schema)

    def _calls(self, tool: str) -> list[str]:
        """A line for each call of `tool`, oldest first, with the start of its result."""
        lines: dict[str, str] = {}
        done: list[str] = []
        names: set[str] = set()
        for block in _arrivals(self._conversation):
            names.add(block.tool if block.kind == "call" else "")
            if block.tool.casefold() != tool.casefold():
                continue
            if block.kind == "call":
                done += [lines.pop(call_id(block))] if call_id(block) in lines else []
                lines[call_id(block)] = f"block {block.id}: {one_line(_searchable(block), 200)}"
            elif block.kind == "result" and call_id(block) in lines:
                failed = "failed: " if block.data.get("is_error") else ""
                lines[call_id(block)] += f" -> block {block.id}: {failed}{one_line(block.text, 80)}"
        done += lines.values()
        if not done:  # a misspelt name must not read as "never done"
            called = ", ".join(sorted(names - {""})) or "none"
            return [f"No tool named {tool} has been called. These have: {called}."]
        return [f"Calls of {tool}: {len(done):,}.", *done]

    def _page(self, text: str, page: int) -> str:
        size = max(500, self._conversation.view.setup.limits.scaled(PAGE_CHARS))
        # A page ends with a line where it can, so that no record is cut in two.
        pages = re.findall(rf"(?s).{{1,{size}}}\Z|.{{{size // 2},{size}}}\n|.{{{size}}}", text) or [
            ""
        ]
        if type(page) is not int or not 1 <= page <= len(pages):
            raise CtxlabError(f"There is no page {page!r}; the answer has {len(pages)}.")
        shown = pages[page - 1].strip() or "Nothing was found."
        return shown if len(pages) == 1 else f"{shown}\n[Page {page} of {len(pages)}.]"


def _arrivals(conversation: Conversation) -> Iterator[Block]:
    """Every block of the messages, once and whole, in the order of arrival."""
    first_shown = conversation.history.arrivals
    for step, event in enumerate(conversation.log.events):
        if isinstance(event, (Added, Compacted)):
            yield from (
                b for b in blocks_of(event) if b.replaces is None and first_shown[b.id] == step
            )


def _repeats(conversation: Conversation, block: Block) -> bool:
    """Whether it is a summary of blocks that the log has too."""
    replaced = conversation.history.replaced_by(block) if block.kind == "summary" else ()
    return any(each.kind != "unseen" for each in replaced)


def _searchable(block: Block) -> str:
    """A block's text. A call is written with its tool's name, so that both can be found."""
    if block.kind == "call":
        return f"{block.tool} {json.dumps(block.data.get('input'), ensure_ascii=False)}"
    return block.text
