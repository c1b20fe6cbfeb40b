"""Codex's rollouts: `~/.codex/sessions/<date>/rollout-*.jsonl`.

The file is a straight list of items. A `token_count` event gives the usage of the response
before it; depending on the version, that response's tool outputs come before or after the event.
"""

import re
from collections.abc import Iterable
from itertools import groupby
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ctxlab.core.blocks import text_of
from ctxlab.core.trace import About, Trace
from ctxlab.transcripts import openai
from ctxlab.transcripts.builder import LogBuilder
from ctxlab.transcripts.claude.records import Count
from ctxlab.transcripts.drafts import Draft, drafts_of, name_results, text_draft
from ctxlab.transcripts.files import BadRecord, Source, check_depth, seconds, version_of

RECORD_TYPES = {"session_meta", "turn_context", "event_msg", "response_item", "compacted"}
# How Codex's own text in the user's role begins, by origin.
_OPENINGS = re.compile(
    r"\s*(?:(?P<instructions># AGENTS\.md instructions|<user_instructions>)"
    r"|(?P<agent><subagent_notification>)|(?P<skill><skill>)|(?P<command><user_shell_command>)"
    r"|(?P<reminder><environment_context>|<turn_aborted>|<user_action>|</?image\b))"
)
HIDDEN_TOOLS = (
    "A rollout does not hold the tools' schemas, so they are sized as the first call's remainder."
)
ENCRYPTED = "A compaction's summary is encrypted or left out, so what it kept cannot be known."


class TokenInfo(Struct):
    total_token_usage: openai.AnyUsage | None = None
    last_token_usage: openai.AnyUsage | None = None
    model_context_window: Count | None = None


class Item(Struct):
    """The fields of every kind of payload."""

    type: str = ""
    role: str = ""
    content: Any = None
    summary: Any = None
    name: Any = None
    call_id: Any = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Any = None
    info: TokenInfo | None = None
    num_turns: Count = 0
    model: Any = None
    cli_version: Any = None
    base_instructions: Any = None
    message: Any = None
    replacement_history: "list[Item] | None" = None


class Record(Struct):
    type: str
    payload: Item
    timestamp: Any = None


def read(source: Source, records: Iterable[tuple[int, Record]]) -> Trace:
    rollout = _Rollout()
    for line, record in records:
        try:
            if record.type in RECORD_TYPES:
                rollout.take(record.type, record.payload, seconds(record.timestamp))
            else:
                source.skip_unknown(line, record.type)
        except BadRecord as error:
            source.skip(line, error)
    rollout.settle()
    if not rollout.log.context:
        raise source.no_messages()
    about = About(
        title=rollout.title,
        client=f"Codex {version_of(rollout.version)}".strip(),
        window_inferred=not rollout.window,
        caveats=(HIDDEN_TOOLS, *([ENCRYPTED] if rollout.encrypted else [])),
    )
    return source.trace(rollout.log.finish("none", rollout.window), about)


class _Rollout:
    def __init__(self) -> None:
        self.head = [text_draft("head", "tools", "")]
        self.head[0].opaque = True
        self.model = self.title = ""
        self.version: object = None
        self.window = 0
        self.encrypted = False
        self._log: LogBuilder | None = None
        self._waiting: list[tuple[Draft, float]] = []  # the items since the last usage
        self._calls: dict[str, Draft] = {}
        self._total: object = None
        self._responses = 0

    @property
    def log(self) -> LogBuilder:
        """Started late, because the model's name and the head come in several records."""
        self._log = self._log or LogBuilder(self.model, self.head)
        return self._log

    def take(self, type_: str, item: Item, time: float) -> None:
        if type_ == "response_item":
            self._take_item(item, time)
        elif type_ == "compacted":
            self._compact(item, time)
        elif type_ == "turn_context":
            self.model = str(item.model or self.model)
        elif type_ == "session_meta" and len(self.head) == 1 and not self._log:
            self.version = item.cli_version
            if instructions := text_of({"input": _shallow(item.base_instructions)}):
                self.head.append(text_draft("head", "system", instructions))
        elif item.type == "token_count" and item.info:
            self._count(item.info, time)
        elif item.type == "thread_rolled_back":
            self._roll_back(item.num_turns, time)

    def settle(self) -> None:
        """Add the items that no usage has come for."""
        self._add(self._waiting)
        self._waiting = []

    def _add(self, items: list[tuple[Draft, float]]) -> None:
        for _, group in groupby(items, key=lambda item: item[0].role):
            drafts, times = zip(*group, strict=True)
            self.log.add(list(drafts), times[-1])

    def _take_item(self, item: Item, time: float) -> None:
        drafts = _drafts(item)
        name_results(drafts, self._calls)
        self._waiting += [(draft, time) for draft in drafts]
        if not self.title:
            self.title = next((text_of(d.data) for d in drafts if d.kind == "prompt"), "")

    def _count(self, info: TokenInfo, time: float) -> None:
        self.window = info.model_context_window or self.window
        repeated = self._total is not None and info.total_token_usage == self._total
        self._total = info.total_token_usage
        if repeated or not info.last_token_usage:
            return
        call_id = f"response-{self._responses + 1}"
        called = info.last_token_usage.as_anthropic().called(call_id, self.model, time, "end")
        if called is None:
            return
        self._responses += 1
        start = _start_of_response([draft for draft, _ in self._waiting])
        before, after = self._waiting[:start], self._waiting[start:]
        reply = [item for item in after if item[0].role == "assistant"]
        self._add(before)
        self.log.call(replace(called, time=reply[0][1] if reply else time), [d for d, _ in reply])
        self._waiting = [item for item in after if item[0].role != "assistant"]

    def _compact(self, item: Item, time: float) -> None:
        self.settle()
        summary = item.message if isinstance(item.message, str) else ""
        earlier = {(d.role, text_of(d.data)): d for d in self.log.context if d.kind != "summary"}
        drafts = []
        for draft in (d for kept in item.replacement_history or () for d in _drafts(kept)):
            text = text_of(draft.data)
            if summary and summary in text:
                draft.kind = "summary"
            drafts.append(earlier.pop((draft.role, text), draft) if text else draft)
        if item.replacement_history is None:  # older versions keep the user's messages
            drafts = [draft for draft in self.log.context if draft.kind == "prompt"]
        if summary and not any(draft.kind == "summary" for draft in drafts):
            drafts.append(text_draft("user", "summary", summary))
        self.encrypted |= not summary
        self.log.compact(drafts, "auto", 0, time)

    def _roll_back(self, turns: int, time: float) -> None:
        self.settle()
        context = self.log.context
        prompts = [index for index, draft in enumerate(context) if draft.kind == "prompt"]
        if turns and prompts:
            rule = f"The conversation was rolled back by {turns:,} of the user's turns."
            self.log.edit(context[: prompts[-turns:][0]], "rewound", rule, time)


def _start_of_response(drafts: list[Draft]) -> int:
    """Where the last response begins. One that was interrupted before it has no usage."""
    start = len(drafts)
    for index in reversed(range(len(drafts))):
        if drafts[index].role == "assistant":
            start = index
        elif drafts[index].kind != "result" and start < len(drafts):
            break
    return start


def _drafts(item: Item) -> list[Draft]:
    if item.type == "message":
        return _message_drafts(item)
    if item.type == "reasoning":
        parts = drafts_of("assistant", openai.blocks(item.summary))
        drafts = drafts_of("assistant", openai.thinking("\n".join(text_of(p.data) for p in parts)))
    elif item.type in ("compaction", "compaction_summary"):
        drafts = [text_draft("user", "summary", "")]
    elif item.type.endswith("_output"):
        return drafts_of("user", openai.tool_result(item.call_id, _shallow(item.output)))
    elif item.type.endswith("_call"):
        arguments = item.arguments or item.input or item.action
        call = openai.tool_use(
            item.call_id, item.name or item.type.removesuffix("_call"), arguments
        )
        if item.call_id is None:  # the server ran it, and no output follows
            call["type"] = "server_tool_use"
        return drafts_of("assistant", call)
    elif item.type == "ghost_snapshot":
        return []
    else:
        raise BadRecord("its item type is unknown")
    drafts[0].opaque = True  # what the model is sent is encrypted
    return drafts


def _message_drafts(item: Item) -> list[Draft]:
    drafts = drafts_of(
        "assistant" if item.role == "assistant" else "user", openai.blocks(item.content)
    )
    for draft in drafts:
        if draft.kind == "prompt":
            opening = _OPENINGS.match(draft.data["text"])
            if opening or item.role != "user":
                origin = str(opening.lastgroup) if opening else "reminder"
                draft.kind, draft.origin = "injected", origin.replace("instructions", "claude-md")
    return drafts


def _shallow(value: Any) -> Any:
    check_depth([value])
    return value
