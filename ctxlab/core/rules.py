"""The API's rules for a Messages array, and where it can be cut without breaking one.

`broken_rules` checks them all, one function for each. stages/mend.py has the repairs.
Pages are under platform.claude.com/docs/en.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from ctxlab.core.blocks import Block
from ctxlab.core.frozen import Json
from ctxlab.core.view import common_prefix

MANY_IMAGES = 20  # in a request with more, none may pass 2,000 pixels (build-with-claude/vision)

_VERSION = re.compile(r"claude-(?:[a-z]+-)?(\d)(?:[-.](\d)(?!\d))?")


# Calls and results


def call_id(block: Block) -> str:
    """What ties a tool call to its result; empty for other blocks."""
    if block.kind == "call":
        return str(block.data.get("id"))
    return str(block.data.get("tool_use_id")) if block.kind == "result" else ""


def is_client_call(block: Block) -> bool:
    """A call that the agent's own code must run. Any other is a server tool's."""
    return block.data.get("type") == "tool_use"


def is_answer(block: Block) -> bool:
    """A result that the client supplies. A server tool's result is in the assistant's message."""
    return block.kind == "result" and block.role == "user"


def is_running(result: Block) -> bool:
    """Such a result keeps its call open: later messages may bring more results for it."""
    return result.data.get("status") == "running"


def running_calls(blocks: Sequence[Block]) -> set[str]:
    """The ids of the calls whose latest result says that they are still running."""
    latest = {call_id(block): block for block in blocks if is_answer(block)}
    return {id_ for id_, result in latest.items() if is_running(result)}


def open_calls(blocks: Sequence[Block]) -> list[Block]:
    """The last reply's client calls that have no result yet."""
    start, end = last_reply(blocks)
    answered = {call_id(block) for block in blocks[end:] if is_answer(block)}
    return [b for b in blocks[start:end] if is_client_call(b) and call_id(b) not in answered]


def started_by(call: Block) -> str:
    """The id of the server tool whose code made this call; empty if the model made it itself."""
    caller = call.data.get("caller")
    return str(caller.get("tool_id") or "") if isinstance(caller, dict) else ""


def server_tools_waiting(reply: Sequence[Block]) -> set[str]:
    """The ids of the server tools that will go on once the client has answered this reply.

    Until then the user's message may hold nothing but results (tool-use/server-tools).
    """
    client_calls = [block for block in reply if is_client_call(block)]
    if not client_calls:
        return set()
    started = {call_id(b) for b in reply if b.kind == "call" and not is_client_call(b)}
    started |= set(map(started_by, client_calls))
    return started - {call_id(block) for block in reply if block.kind == "result"} - {""}


def voided_by_fallback(reply: Sequence[Json]) -> set[int]:
    """The positions in a reply of the blocks that must not be sent back.

    A `fallback` block says that another model took over. The thinking and the unfinished calls
    before the last one are void (build-with-claude/refusals-and-fallback).
    """
    types = [str(block.get("type")) for block in reply]
    if "fallback" not in types:
        return set()
    last = len(types) - 1 - types[::-1].index("fallback")
    finished = {block.get("tool_use_id") for block in reply} - {None}
    return {
        at
        for at in range(last)
        if types[at].endswith(("thinking", "tool_use")) and reply[at].get("id") not in finished
    }


def is_blank(data: object) -> bool:
    """Whether this is a text block with no text, which the API refuses."""
    if not isinstance(data, dict) or data.get("type") != "text":
        return False
    text = str(data.get("text") or "")
    return not text or text.isspace()


def without_blanks(data: Json) -> Json:
    """A tool result without the blank text inside it. Any other block is returned as it is."""
    parts = data.get("content")
    if data.get("type") != "tool_result" or not isinstance(parts, list):
        return data
    kept = [part for part in parts if not is_blank(part)]
    return data if len(kept) == len(parts) else {**data, "content": kept}


# Rounds


def last_reply(blocks: Sequence[Block]) -> tuple[int, int]:
    """Where the last assistant message starts and ends. The model has not read what follows."""
    end = len(blocks)
    while end and blocks[end - 1].role != "assistant":
        end -= 1
    start = end
    while start and blocks[start - 1].role == "assistant":
        start -= 1
    return start, end


def round_starts(blocks: Sequence[Block]) -> list[int]:
    """Where each round begins. A round is a reply and all that follows it, up to the next reply.

    Cutting there never parts a call from its result. A server tool can go on over several
    replies, and then they are one round.
    """
    last_mention = {started_by(b): at for at, b in enumerate(blocks) if b.kind == "call"}
    last_mention |= {call_id(b): at for at, b in enumerate(blocks) if b.kind == "result"}
    starts, tied_until, role = [], -1, ""
    for at, block in enumerate(blocks):
        if block.role == "assistant" and role != "assistant" and at > tied_until:
            starts.append(at)
        if block.kind == "call" and not is_client_call(block):
            tied_until = max(tied_until, last_mention.get(call_id(block), -1))
        role = block.role
    return starts


# What differs between models


@lru_cache(maxsize=256)
def _version(model: str) -> tuple[int, int]:
    """(4, 6) for Claude Opus 4.6. Other makers' models have none of these rules, like old ones."""
    found = _VERSION.search(model)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0)


def takes_prefill(model: str) -> bool:
    """Whether a request may end with the start of a reply. From 4.6 on it may not (api/errors)."""
    return _version(model) < (4, 6)


def binds_thinking(model: str) -> bool:
    """Whether an edit voids all thinking after it (build-with-claude/preserved-thinking)."""
    return _version(model) >= (5, 1)


def without_stale_thinking(old: Sequence[Block], new: Sequence[Block], model: str) -> list[Block]:
    """`new`, less the thinking that the edit from `old` has voided.

    On other models all of it stays, since an open tool round's thinking must be passed back.
    """
    unchanged = common_prefix(old, new) if binds_thinking(model) else len(new)
    return [*new[:unchanged], *(block for block in new[unchanged:] if block.kind != "thinking")]


# The checks

Messages = list[list[Block]]


def broken_rules(blocks: Sequence[Block], paused: bool = False) -> Iterator[str]:
    """Why the API would refuse these blocks.

    The end may be incomplete, with calls that have no result or no turn of the user's yet: a
    request fills those in. `paused` says that the server will continue the last reply.
    """
    messages = [list(group) for _, group in groupby(blocks, key=lambda block: block.role)]
    yield from unpaired_calls(blocks)
    yield from _results_come_first(messages)
    yield from _server_tools_finish(messages, paused)
    yield from _system_messages_are_placed(messages)
    yield from _replies_are_whole(messages)
    if any(is_blank(b.data) or without_blanks(b.data) is not b.data for b in blocks):
        yield "a text block is empty"


def unpaired_calls(blocks: Sequence[Block]) -> Iterator[str]:
    """Each client call has its result before the next reply, and each result has its call."""
    waiting: set[str] = set()
    running: set[str] = set()
    role = ""
    for block in blocks:
        if block.role == "assistant" and role != "assistant" and waiting:
            yield "a tool call has lost its result"
            waiting.clear()
        if is_client_call(block):
            waiting.add(call_id(block))
        elif is_answer(block):
            id_ = call_id(block)
            if id_ not in waiting and id_ not in running:
                yield "a tool result has lost its call"
            waiting.discard(id_)
            running = running | {id_} if is_running(block) else running - {id_}
        role = block.role


def _results_come_first(messages: Messages) -> Iterator[str]:
    for before, message in zip([None, *messages], messages, strict=False):
        results = sum(map(is_answer, message))
        follows_reply = before is not None and before[0].role == "assistant"
        if results and not (follows_reply and all(map(is_answer, message[:results]))):
            yield "a tool result is not first in its message"


def _server_tools_finish(messages: Messages, paused: bool) -> Iterator[str]:
    """An unfinished server tool is followed only by results, until a reply finishes it."""
    unfinished: set[str] = set()
    for message in messages:
        if message[0].role != "assistant":
            if unfinished and not all(map(is_answer, message)):
                yield "something other than results follows an unfinished server tool"
            continue
        for block in message:
            if block.kind == "call" and not is_client_call(block):
                unfinished.add(call_id(block))
            elif block.kind == "result" and call_id(block) not in unfinished:
                yield "a server tool's result has lost its call"
            elif block.kind == "result":
                unfinished.remove(call_id(block))
        if unfinished - server_tools_waiting(message) and not (paused and message is messages[-1]):
            yield "a server tool has no result"


def _system_messages_are_placed(messages: Messages) -> Iterator[str]:
    """One follows a user's turn, and precedes a reply or ends the array.

    See build-with-claude/mid-conversation-system-messages.
    """
    roles = [message[0].role for message in messages]
    if roles[:1] == ["assistant"]:
        yield "the first message is not the user's"
    for at, role in enumerate(roles[:-1]):
        if role == "system" and (not at or roles[at - 1] != "user" or roles[at + 1] == "user"):
            yield "a system message does not stand between a user's turn and a reply"


def _replies_are_whole(messages: Messages) -> Iterator[str]:
    for reply in (message for message in messages if message[0].role == "assistant"):
        if reply[-1].kind == "thinking":
            yield "a reply ends in thinking"
        if voided_by_fallback([block.data for block in reply]):
            yield "a reply holds blocks that a fallback has voided"
