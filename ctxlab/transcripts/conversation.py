"""Reads any format that is a list of messages, once its reader has made a `SavedMessage` of each.

Every assistant message is a call, which was sent all the messages before it. One without usage
has an estimated size. The system messages at the start are the system prompt.
"""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from msgspec import Struct

from ctxlab.core.blocks import text_of
from ctxlab.core.errors import InvalidMessage
from ctxlab.core.prices import api_window
from ctxlab.core.trace import About, Trace
from ctxlab.core.usage import ApiUsage, read_usage
from ctxlab.speakers import role_of
from ctxlab.transcripts.builder import LogBuilder, call_event
from ctxlab.transcripts.drafts import DraftBlock, drafts_of, join_results, text_draft
from ctxlab.transcripts.files import BadRecord, Source
from ctxlab.transcripts.naming import made_up_id, title_from

ESTIMATED = "{:,} of its {:,} calls have no usage in the file, so their sizes are estimated."
GUESSED_WINDOW = (
    "The file states no window, and ctxlab knows none for its model, so that is a guess."
)
WHOLE_HISTORY = "Each call is taken to have been sent every message before it."

Record = TypeVar("Record")


class SavedMessage(Struct):
    """One message, in the Messages API's terms. providers.py has helpers that make its blocks."""

    role: str  # in any spelling that `speakers.role_of` knows
    blocks: list[Any]  # its content blocks. A tool's output is a `tool_result` block
    origin: str = ""  # whose text it is, if the file says that it is not the user's; see `Block`
    time: float = 0.0  # seconds since the epoch; `files.seconds` reads a timestamp
    # Of a response, as far as the file gives them:
    id: str = ""
    model: str = ""
    usage: ApiUsage | None = None  # from `providers.any_usage` or `providers.inclusive_usage`
    continues: bool = False  # it is a part of the same response as the message before it


def read_conversation(
    source: Source,
    records: Iterable[tuple[int, Record]],
    convert: Callable[[Record], Iterable[SavedMessage]],
    client: str,
    *,
    model: str = "",
    tools: object = None,
    window: int = 0,
    folder: str = "",
) -> Trace:
    """The trace of a list of messages.

    Args:
        source: The file.
        records: Its records with their lines, as `source.records` gives them.
        convert: Gives the messages that one record holds. If it raises `BadRecord`, that record is
            listed as skipped and the rest are read.
        client: The format's name, as `trace.about.client` will show it.
        model: The model, for responses that do not name theirs.
        tools: The tools' schemas, if the file holds them.
        window: The window, if the file states it.
        folder: The folder in which the session ran, if the file says. It is `about.project`.
    """
    parts = _drafted(source, records, convert)
    head = [text_draft("head", "tools", _compact_json(tools))] if tools else []
    while parts and parts[0][0].role == "system":
        text = "\n".join(text_of(draft.data) for draft in parts.pop(0)[1])
        head += [text_draft("head", "system", text)] if text else []
    if not any(drafts for _, drafts in parts):
        raise source.no_messages()
    log = LogBuilder(next((message.model for message, _ in parts if message.model), model), head)
    ids = iter(_response_ids(parts))
    for message, drafts in parts:
        if message.role == "assistant":
            _respond(log, message, drafts, next(ids))
        else:
            log.add(drafts, message.time)
    responses = [message for message, _ in parts if message.role == "assistant"]
    unmetered = sum(message.usage is None for message in responses)
    caveats = [WHOLE_HISTORY]
    if unmetered:
        caveats.append(ESTIMATED.format(unmetered, len(responses)))
    if not window and not any(map(api_window, {log.model, *(each.model for each in responses)})):
        caveats.append(GUESSED_WINDOW)
    about = About(
        title=title_from(draft for _, drafts in parts for draft in drafts),
        client=client,
        window_inferred=not window,
        caveats=tuple(caveats),
    )
    return source.trace(log.finish(window=window), about, folder)


def _drafted(
    source: Source,
    records: Iterable[tuple[int, Record]],
    convert: Callable[[Record], Iterable[SavedMessage]],
) -> list[tuple[SavedMessage, list[DraftBlock]]]:
    """Each message with its drafts. Messages that the API would take as one are joined."""
    parts: list[tuple[SavedMessage, list[DraftBlock]]] = []
    calls: dict[str, DraftBlock] = {}
    for line, record in records:
        try:
            found = [(message, _drafts_of(message)) for message in convert(record)]
        except BadRecord as error:
            source.skip(line, error)
            continue
        for message, drafts in found:
            join_results(drafts, calls)
            same_role = parts and parts[-1][0].role == message.role
            if same_role and (message.continues or message.role == "tool"):
                parts[-1][1].extend(drafts)
            else:
                parts.append((message, drafts))
    return parts


def _drafts_of(message: SavedMessage) -> list[DraftBlock]:
    try:
        message.role = role_of(message.role)
    except InvalidMessage:
        raise BadRecord("its role is unknown") from None
    if message.role == "assistant":
        return drafts_of("assistant", message.blocks)
    origin = message.origin or {"system": "reminder", "tool": "tool"}.get(message.role, "")
    return drafts_of("user", message.blocks, origin)


def _respond(log: LogBuilder, message: SavedMessage, reply: list[DraftBlock], id_: str) -> None:
    # A `compaction` block is a summary that the server wrote in place of all that came before.
    compactions = [at for at, draft in enumerate(reply) if draft.data["type"] == "compaction"]
    if compactions and isinstance(summary := reply[compactions[-1]].data.get("content"), str):
        draft = text_draft("user", "summary", summary)
        draft.opaque = not summary
        log.compact([draft], message.time)
        reply = reply[compactions[-1] + 1 :]
    if reply or message.usage or not compactions:
        ran_server_tools = any(draft.kind == "result" for draft in reply)
        metered = read_usage(message.usage, ran_server_tools)
        log.call(call_event(id_, message.model or log.model, metered, message.time), reply)


def _response_ids(parts: list[tuple[SavedMessage, list[DraftBlock]]]) -> list[str]:
    """An id for each response. One that is missing or reused is made of the conversation so far."""
    given = [message.id for message, _ in parts if message.role == "assistant"]
    if all(given) and len(set(given)) == len(given):
        return given
    uses = Counter(given)
    ids, so_far = [], ""
    for message, drafts in parts:
        so_far = made_up_id(so_far, [text_of(draft.data) for draft in drafts], message.usage)
        if message.role == "assistant":
            ids.append(message.id if message.id and uses[message.id] == 1 else so_far)
    return ids


def _compact_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
