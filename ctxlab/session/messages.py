"""Checks the messages that callers hand in, and supplies what the API needs around them."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from msgspec.structs import replace

from ctxlab.core.blocks import Block, text_block
from ctxlab.core.errors import CtxlabError, InvalidMessage
from ctxlab.core.frozen import Json, freeze
from ctxlab.core.maker import Maker
from ctxlab.core.rules import call_id, is_answer, last_reply, open_calls

ROLES = ("user", "assistant", "system")
REQUIRED: dict[str, dict[str, type]] = {
    "text": {"text": str},
    "tool_use": {"id": str, "name": str, "input": dict},
    "tool_result": {"tool_use_id": str},
    "image": {"source": dict},
    "document": {"source": dict},
}
ONLY_FROM = {"tool_use": "assistant", "thinking": "assistant", "tool_result": "user"}
NOT_RUN = "This call was cut off or cancelled, so it was not run."
SERVER_COMPACTION = (
    "Server-side compaction hides the history that ctxlab manages, so use one or the other."
)


def checked(message: Any) -> tuple[str, list[Json]]:
    """A message's role and a frozen copy of its blocks. Blank text is dropped."""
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
    return role, _checked_content(message.get("content"), role)


def check_options(options: Json) -> None:
    """Refuse the request options under which the model would not see what the log says."""
    options = {**options, **(options.get("extra_body") or {})}
    edits = (options.get("context_management") or {}).get("edits") or ()
    if options.get("thread"):
        raise CtxlabError(
            "A server-held thread hides the history that ctxlab manages, so leave `thread` out, "
            "or give the tool runner thread=False."
        )
    if options.get("compaction") or any(edit["type"].startswith("compact") for edit in edits):
        raise CtxlabError(SERVER_COMPACTION)
    if "messages" in options:
        raise CtxlabError("A session sends its own messages; add each with session.append.")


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
    if type_ == "tool_result" and block.get("content") is not None:
        if not isinstance(block["content"], (str, list)):
            raise InvalidMessage("A tool_result's content is a string or a list; use json.dumps.")
        _checked_content(block["content"], role)


def _without_nulls(data: Json) -> Json:
    """A reply's `model_dump()` has fields, such as "caller", that a request cannot have as null."""
    if None in data.values() and data["type"] in (*REQUIRED, "server_tool_use"):
        return {key: value for key, value in data.items() if value is not None}
    return data


def is_blank(data: Any) -> bool:
    if not isinstance(data, dict) or data.get("type") != "text":
        return False
    text = str(data.get("text") or "")
    return not text or text.isspace()


def without_blanks(data: Json) -> Json:
    """A tool result may hold blank text blocks too."""
    parts = data.get("content")
    if data.get("type") != "tool_result" or not isinstance(parts, list):
        return data
    kept = [part for part in parts if not is_blank(part)]
    return data if len(kept) == len(parts) else {**data, "content": kept}


def closers(make: Maker, blocks: Sequence[Block]) -> list[Block]:
    """An error result for each tool call that has none."""
    closed = {"type": "tool_result", "content": NOT_RUN, "is_error": True}
    return [
        replace(make.block("user", {**closed, "tool_use_id": call_id(call)}), origin="filler")
        for call in open_calls(blocks)
    ]


def loose_ends(blocks: Sequence[Block]) -> list[Block]:
    """What the API refuses in a last reply that will not be continued.

    That is a server tool's call with no result, and thinking that leads to nothing.
    """
    start, end = last_reply(blocks)
    reply = blocks[start:end]
    if any(block.data.get("type") == "tool_use" for block in reply):
        answered = {call_id(block) for block in reply}  # the server waits for the client's results
    else:
        answered = {call_id(block) for block in reply if block.kind == "result"}
    loose = [block for block in reply if block.kind == "call" and call_id(block) not in answered]
    others = (block for block in reversed(reply) if block not in loose)
    return [*loose, *takewhile(lambda block: block.kind == "thinking", others)]


def with_results_first(blocks: Sequence[Block], new: Sequence[Block]) -> list[Block]:
    """What follows the last reply once `new` has joined it. The API wants the results first."""
    start, end = last_reply(blocks)
    calls = {call_id(block) for block in blocks[start:end] if block.data.get("type") == "tool_use"}
    results = {call_id(block): block for block in blocks[end:] if is_answer(block)}
    for block in filter(is_answer, new):
        if call_id(block) not in calls:
            raise InvalidMessage(
                f"The tool_result for {call_id(block)!r} answers no call of the last reply."
            )
        if call_id(block) in results and results[call_id(block)].origin != "filler":
            raise InvalidMessage(f"The tool call {call_id(block)!r} has a result already.")
        results[call_id(block)] = block
    return [*results.values(), *(block for block in (*blocks[end:], *new) if not is_answer(block))]
