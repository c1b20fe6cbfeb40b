"""A conversation saved as JSON: Anthropic's Messages, or an OpenAI-style chat trajectory.

It may be a bare array of messages, one message to a line, a request, or a request logged with its
response. Every assistant message counts as a call; one without usage has an estimated size.
"""

import json
from typing import Any

import msgspec
from msgspec import Struct

from ctxlab.core.blocks import text_of
from ctxlab.core.errors import TranscriptError
from ctxlab.core.trace import About, Trace
from ctxlab.transcripts import openai
from ctxlab.transcripts.builder import LogBuilder
from ctxlab.transcripts.claude.records import Count
from ctxlab.transcripts.drafts import Draft, drafts_of, name_results, text_draft
from ctxlab.transcripts.files import BadRecord, Source, seconds

ESTIMATED = "{:,} of its {:,} calls have no usage in the file, so their sizes are estimated."
WHOLE_HISTORY = "Each call is taken to have been sent every message before it."
_ROLES = {
    "human": "user",
    "ai": "assistant",
    "model": "assistant",
    "function": "tool",
    "developer": "system",
}


class Function(Struct):
    name: Any = None
    arguments: Any = None


class ToolCall(Struct):
    id: Any = None
    function: Function | None = None


class Choice(Struct):
    message: Any = None


class Response(Struct):
    """What an API says about one response, wherever a trajectory keeps it."""

    id: Any = None
    model: Any = None
    created: Any = None
    usage: openai.AnyUsage | None = None
    choices: list[Choice] | None = None
    role: Any = None
    content: Any = None


class Extra(Struct):
    response: Response | str | None = None


class Message(Response, kw_only=True):
    role: str
    tool_calls: list[ToolCall] | None = None
    function_call: Function | None = None
    tool_call_id: Any = None
    tool_call_ids: list[Any] | None = None
    name: Any = None
    message_type: Any = None
    extra: Extra | None = None


class Document(Response):
    messages: list[Any] | None = None
    history: list[Any] | None = None
    system: Any = None
    tools: Any = None
    context_window: Count | None = None
    response: Response | str | None = None
    request: "Document | None" = None
    trajectory_format: Any = None


def read(source: Source, values: list[tuple[int, Any]]) -> Trace:
    document, messages = _parse(source, values)
    responses = (_response_of(message) for _, message in messages)
    model = str(next((r.model for r in responses if r.model), document.model or ""))
    head = _head(document)
    while messages and messages[0][1].role == "system":
        head += _system(messages.pop(0)[1].content)
    chat = _Chat(LogBuilder(model, head), "mini-swe" in str(document.trajectory_format))
    for line, message in messages:
        try:
            chat.take(message)
        except BadRecord as error:
            source.skip(line, error)
    if not chat.log.context:
        raise source.no_messages()
    chat.answer_calls()
    caveats = [ESTIMATED.format(chat.unmetered, chat.responses)] if chat.unmetered else []
    about = About(
        title=next((text_of(d.data) for d in chat.log.context if d.kind == "prompt"), ""),
        client="Messages as JSON",
        window_inferred=not document.context_window,
        caveats=(WHOLE_HISTORY, *caveats),
    )
    return source.trace(chat.log.finish("none", document.context_window or 0), about)


def _parse(
    source: Source, values: list[tuple[int, Any]]
) -> tuple[Document, list[tuple[int, Message]]]:
    """The document, and its messages. Inside an array, a message's number stands for its line."""
    document, listed = Document(), values
    line, first = values[0]
    if isinstance(first, list) or (isinstance(first, dict) and "role" not in first):
        whole = {"messages": first} if isinstance(first, list) else first
        outer = next((found for _, found in source.typed([(line, whole)], Document)), None)
        if outer is None:
            raise source.no_messages()
        document = outer.request or outer
        listed = list(
            enumerate([*(document.messages or document.history or ()), *_last_reply(outer)], 1)
        )
        for line, _ in values[1:]:
            source.skip(line, "it follows the end of the conversation")
    if not any(isinstance(value, dict) and "role" in value for _, value in listed):
        raise TranscriptError(
            f"{source.path} holds no conversation: ctxlab reads Claude Code transcripts, "
            "Codex rollouts and JSON with an array of messages."
        )
    messages = list(source.typed(listed, Message))
    for _, message in messages:
        role = message.role.strip().lower()
        message.role = _ROLES.get(role, role)
    return document, messages


def _last_reply(document: Document) -> list[Any]:
    """The response that was logged with a request, as one more message."""
    response = document.response if isinstance(document.response, Response) else document
    reply = response.choices[0].message if response.choices else None
    if response.role == "assistant":
        reply = {"content": response.content}
    if not isinstance(reply, dict):
        return []
    facts = {"id": response.id, "model": response.model, "created": response.created}
    return [{**reply, **facts, "role": "assistant", "usage": msgspec.to_builtins(response.usage)}]


def _response_of(message: Message) -> Response:
    response = message.extra.response if message.extra else None
    return response if isinstance(response, Response) else message


def _head(document: Document) -> list[Draft]:
    tools = json.dumps(document.tools, ensure_ascii=False, separators=(",", ":"))
    return ([text_draft("head", "tools", tools)] if document.tools else []) + _system(
        document.system
    )


def _system(content: Any) -> list[Draft]:
    text = "\n".join(text_of(block) for block in openai.blocks(content))
    return [text_draft("head", "system", text)] if text else []


class _Chat:
    def __init__(self, log: LogBuilder, observes_as_user: bool) -> None:
        self.log = log
        self.observes_as_user = observes_as_user  # an agent without tools gets output as the user
        self.responses = self.unmetered = 0
        self._calls: dict[str, Draft] = {}
        self._results: list[Draft] = []  # OpenAI gives each a message; Anthropic gives them one

    def take(self, message: Message) -> None:
        if message.role not in ("system", "user", "assistant", "tool"):
            raise BadRecord("its role is unknown")
        if message.role == "tool":
            call_id = message.tool_call_id or next(iter(message.tool_call_ids or ()), message.name)
            drafts = drafts_of("user", openai.tool_result(call_id, message.content))
            name_results(drafts, self._calls)
            self._results += drafts
            return
        self.answer_calls()
        if message.role == "assistant":
            self._respond(message)
        else:
            self.log.add(self._user_drafts(message))

    def answer_calls(self) -> None:
        self.log.add(self._results)
        self._results = []

    def _user_drafts(self, message: Message) -> list[Draft]:
        drafts = drafts_of("user", openai.blocks(message.content))
        name_results(drafts, self._calls)
        observed = self.responses and (
            self.observes_as_user or message.message_type == "observation"
        )
        for draft in drafts:
            if draft.kind == "injected" or (draft.kind == "prompt" and message.role != "user"):
                draft.kind, draft.origin = "injected", "reminder"
            elif draft.kind == "prompt" and observed:
                draft.kind, draft.origin = "injected", "command"
        return drafts

    def _respond(self, message: Message) -> None:
        calls = [(call.id, call.function) for call in message.tool_calls or () if call.function]
        if message.function_call:
            calls.append((message.function_call.name, message.function_call))
        uses = [openai.tool_use(id_, call.name, call.arguments) for id_, call in calls]
        reply = drafts_of("assistant", openai.blocks(message.content) + uses)
        name_results(reply, self._calls)
        self.responses += 1
        response = _response_of(message)
        call_id, time = str(response.id or f"response-{self.responses}"), seconds(response.created)
        model = str(response.model or self.log.model)
        usage = response.usage.as_anthropic() if response.usage else None
        if called := usage and usage.called(call_id, model, time, ""):
            self.log.call(called, reply)
        else:
            self.unmetered += 1
            self.log.unmetered_call(call_id, reply, time)
