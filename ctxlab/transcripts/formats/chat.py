"""A conversation saved as JSON: Anthropic's Messages, or OpenAI's chat messages or Responses items.

It may be a bare array of messages, one message to a line, a request, or a request logged with its
response. That covers the trajectories of mini-swe-agent, SWE-agent and OpenHands.
"""

from typing import Any

from msgspec import Struct

from ctxlab.core.frozen import Json
from ctxlab.core.trace import Trace
from ctxlab.core.usage import Count
from ctxlab.transcripts.conversation import SavedMessage, read_conversation
from ctxlab.transcripts.files import BadRecord, Source, seconds
from ctxlab.transcripts.providers import (
    any_usage,
    content_blocks,
    item_content,
    tool_result,
    tool_use,
)


class _Request(Struct):
    """The object around the messages, if there is one."""

    messages: list[Any] | None = None
    history: list[Any] | None = None
    input: list[Any] | str | None = None
    system: Any = None
    instructions: Any = None
    tools: Any = None
    model: Any = None
    context_window: Count | None = None
    trajectory_format: Any = None


def recognises(record: Json) -> bool:
    request = _object(record.get("request")) or record
    listed = request.get("messages") or request.get("history") or request.get("input")
    if isinstance(listed, list):
        return any(isinstance(message, dict) and "role" in message for message in listed)
    return "role" in record or (isinstance(listed, str) and "model" in request)


def read(source: Source) -> Trace:
    request, records = _request_and_messages(source)
    reader = _ChatReader(output_comes_as_user="mini-swe" in str(request.trajectory_format))
    return read_conversation(
        source,
        records,
        reader.convert,
        "Messages as JSON",
        model=str(request.model or ""),
        tools=request.tools,
        window=request.context_window or 0,
    )


def _request_and_messages(source: Source) -> tuple[_Request, list[tuple[int, Any]]]:
    """The request, and its numbered messages, from the system prompt to the logged reply."""
    values = list(source.values())
    line, first = values[0]
    if not isinstance(first, dict) or "role" in first or not recognises(first):
        return _Request(), values
    for later, _ in values[1:]:
        source.skip(later, "it follows the end of the conversation")
    for _, request in source.typed([(line, _object(first.get("request")) or first)], _Request):
        listed = request.messages or request.history or request.input or []
        messages = [{"role": "user", "content": listed}] if isinstance(listed, str) else listed
        system = {"role": "system", "content": request.system or request.instructions}
        return request, list(enumerate([system, *messages, *_logged_reply(first)]))
    raise source.no_messages()


def _logged_reply(document: Json) -> list[Json]:
    """The response that was logged with a request, as one more message."""
    response = _object(document.get("response")) or document
    choices = response.get("choices")
    if (
        isinstance(choices, list)
        and choices
        and (reply := _object(_object(choices[0]).get("message")))
    ):
        return [{**reply, "role": "assistant", "extra": {"response": response}}]
    is_reply = response.get("role") == "assistant" or isinstance(response.get("output"), list)
    return [response] if is_reply else []


class _ChatReader:
    def __init__(self, output_comes_as_user: bool) -> None:
        self.output_comes_as_user = output_comes_as_user  # as in an agent that has no tools
        self.answered = False  # whether the model has spoken yet
        self.after_item = False  # whether the last record was a Responses item of the model's

    def convert(self, record: Any) -> list[SavedMessage]:
        if not isinstance(record, dict):
            raise BadRecord("it is not a record")
        is_whole_response = isinstance(record.get("output"), list) and "call_id" not in record
        if is_whole_response:
            items = [item_content(item) for item in record["output"] if isinstance(item, dict)]
            message = SavedMessage("assistant", [block for item in items for block in item.blocks])
        elif "role" in record:
            message = self._message(record)
        else:
            message = SavedMessage(*item_content(record))
        # The Responses API lists one response's thinking, text and calls as separate items.
        is_item = "role" not in record and not is_whole_response
        message.continues = (is_item or self.after_item) and not is_whole_response
        self.after_item = is_item and message.role == "assistant"
        response = _object(_object(record.get("extra")).get("response")) or record
        message.id = "" if is_item else str(response.get("id") or "")
        message.model = str(response.get("model") or "")
        message.time = seconds(response.get("created") or response.get("created_at"))
        message.usage = any_usage(response.get("usage"))
        self.answered |= message.role == "assistant"
        return [message]

    def _message(self, record: Json) -> SavedMessage:
        role, content = str(record["role"]).strip().lower(), record.get("content")
        if role in ("tool", "function"):
            ids = record.get("tool_call_ids")
            call_id = record.get("tool_call_id") or (isinstance(ids, list) and ids and ids[0])
            return SavedMessage(role, [tool_result(call_id or record.get("name"), content)])
        is_output = self.output_comes_as_user or record.get("message_type") == "observation"
        origin = "command" if is_output and self.answered else ""
        return SavedMessage(role, content_blocks(content) + _tool_uses(record), origin)


def _tool_uses(message: Json) -> list[Json]:
    """A chat message's calls: of functions, of custom tools, or an old `function_call`."""
    listed = message.get("tool_calls")
    uses = []
    for call in map(_object, listed if isinstance(listed, list) else ()):
        if tool := _object(call.get("function") or call.get("custom")):
            arguments = tool.get("arguments", tool.get("input"))
            uses.append(tool_use(call.get("id"), tool.get("name"), arguments))
    if old := _object(message.get("function_call")):
        uses.append(tool_use(old.get("name"), old.get("name"), old.get("arguments")))
    return uses


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}
