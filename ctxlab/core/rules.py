"""The API's rules for a Messages array, and the places where it can be cut without breaking one."""

from collections.abc import Iterator, Sequence

from ctxlab.core.blocks import Block
from ctxlab.core.view import common_prefix


def call_id(block: Block) -> str:
    """What ties a tool call to its result; empty for other blocks."""
    if block.kind == "call":
        return str(block.data.get("id"))
    return str(block.data.get("tool_use_id")) if block.kind == "result" else ""


def is_answer(block: Block) -> bool:
    """A result that the client supplies. A server tool's result is in the assistant's message."""
    return block.kind == "result" and block.role == "user"


def round_starts(blocks: Sequence[Block]) -> list[int]:
    """Where each round begins. A round is an assistant message and all that follows it.

    Cutting there never parts a call from its result. A server tool can finish a message later
    than it was called, and then the two messages are one round.
    """
    answered_at = {call_id(b): at for at, b in enumerate(blocks) if b.kind == "result"}
    starts, tied_until, role = [], -1, ""
    for at, block in enumerate(blocks):
        if block.role == "assistant" and role != "assistant" and at > tied_until:
            starts.append(at)
        if block.kind == "call" and block.data.get("type") != "tool_use":
            tied_until = max(tied_until, answered_at.get(call_id(block), -1))
        role = block.role
    return starts


def last_reply(blocks: Sequence[Block]) -> tuple[int, int]:
    """Where the last assistant message starts and ends. The model has not read what follows."""
    end = len(blocks)
    while end and blocks[end - 1].role != "assistant":
        end -= 1
    start = end
    while start and blocks[start - 1].role == "assistant":
        start -= 1
    return start, end


def open_calls(blocks: Sequence[Block]) -> list[Block]:
    """The last reply's tool calls that still wait for a result."""
    start, end = last_reply(blocks)
    answered = {call_id(block) for block in blocks[end:] if is_answer(block)}
    calls = (block for block in blocks[start:end] if block.data.get("type") == "tool_use")
    return [call for call in calls if call_id(call) not in answered]


def without_stale_thinking(old: Sequence[Block], new: Sequence[Block]) -> list[Block]:
    """A thinking block is signed over all that came before it, so an edit voids those after it."""
    unchanged = common_prefix(old, new)
    return [*new[:unchanged], *(block for block in new[unchanged:] if block.kind != "thinking")]


def broken_rules(blocks: Sequence[Block]) -> Iterator[str]:
    """Why the API would refuse these blocks. The last reply's calls may still be open."""
    if blocks and blocks[0].role != "user":
        yield "the first message is not the user's"
    waiting: set[str] = set()
    previous = None
    for block in blocks:
        if block.role == "assistant" and waiting and previous and previous.role != "assistant":
            yield "a tool call has lost its result"
        if block.data.get("type") == "tool_use":
            waiting.add(call_id(block))
        elif is_answer(block):
            if call_id(block) not in waiting:
                yield "a tool result has lost its call"
            elif previous and previous.role != "assistant" and not is_answer(previous):
                yield "a tool result is not first in its message"
            waiting.discard(call_id(block))
        elif block.data.get("type") == "text" and not block.text.strip():
            yield "a text block is empty"
        previous = block
