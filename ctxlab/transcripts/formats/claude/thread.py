"""One agent's rows, linked into a tree. A path from a row to its root is a context."""

from collections import Counter
from collections.abc import Iterable, Iterator

from msgspec import Struct

from ctxlab.claude_code import AGENT_TOOLS
from ctxlab.core.blocks import text_of
from ctxlab.core.events import Called
from ctxlab.core.frozen import Json
from ctxlab.core.usage import ApiUsage, read_usage
from ctxlab.speakers import command_in
from ctxlab.transcripts.builder import call_event
from ctxlab.transcripts.drafts import DraftBlock, drafts_of, join_result
from ctxlab.transcripts.files import BadRecord, seconds
from ctxlab.transcripts.formats.claude.records import ClaudeMessage, ClaudeRecord, ToolOutcome
from ctxlab.transcripts.formats.claude.user_rows import (
    attachment_drafts,
    user_drafts,
    words_in_outcome,
)
from ctxlab.transcripts.naming import made_up_id

COMPACTION, CLEARING, TOO_LONG = "compact_boundary", "microcompact_boundary", "too long"
RESET = "conversation_reset"  # how a stream tells of /clear
SYNTHETIC = "<synthetic>"  # the model named in the client's own error messages


class ThreadRow(Struct, eq=False):
    index: int  # its place among the thread's rows
    stamp: object
    uuid: str
    parent: "ThreadRow | None"
    drafts: list[DraftBlock]
    response: "ThreadResponse | None" = None  # the one that it is a line of, or a tool result for
    rival: "ThreadRow | None" = None  # an earlier result of the same tool call, on another branch
    mark: str = ""  # COMPACTION, CLEARING or TOO_LONG
    record: ClaudeRecord | None = None  # kept only for marked rows

    @property
    def time(self) -> float:
        return seconds(self.stamp)


class ThreadResponse(Struct, eq=False):
    """One API response. The file has a line for each of its blocks, with the usage repeated."""

    id: str
    model: str
    first: ThreadRow
    reply: list[DraftBlock]
    results: list[ThreadRow]
    usage: ApiUsage | None = None
    stop_reason: str = ""
    request_id: str | None = None
    ran_server_tools: bool = False
    copied: bool = False  # a fork took it over from another session

    def called(self) -> Called | None:
        """None if it has no usage, or only zeros, as a fork's copy of a response may."""
        if self.usage is None:
            return None
        metered = read_usage(self.usage, self.ran_server_tools)
        if not (metered.usage.output_tokens or metered.usage.context_tokens):
            return None
        return call_event(self.id, self.model, metered, self.first.time, self.stop_reason)


class Thread:
    def __init__(self, agent_id: str = "", branched_from: str = "") -> None:
        self.agent_id = agent_id
        self.branched_from = branched_from  # the row of another thread that its first follows
        self.rows: list[ThreadRow] = []
        self.by_uuid: dict[str, ThreadRow] = {}
        self.responses: list[ThreadResponse] = []
        self.calls: dict[str, tuple[DraftBlock, ThreadResponse]] = {}  # by tool_use id
        self.launched: dict[str, str] = {}  # a sub-agent's id -> the tool_use that started it
        self.system_turns = False  # whether the model was sent `system` messages
        self._by_id: dict[str, ThreadResponse] = {}  # the latest with each message id
        self._last_user_row = self._last_prompt_row = -1
        self._unanswered: dict[str, list[tuple[DraftBlock, ThreadResponse]]] = {}
        self._latest: ThreadRow | None = None  # the last row with content; progress rows come late
        self._answers: dict[str, ThreadRow] = {}
        self._early_results: list[tuple[ThreadRow, DraftBlock]] = []
        self._unborn_parents: list[tuple[ThreadRow, str]] = []

    def take(self, record: ClaudeRecord) -> None:
        """Add the file's next record. One that is malformed still links its neighbours."""
        if record.uuid in self.by_uuid and self._is_repeat(record):
            return
        row = ThreadRow(len(self.rows), record.timestamp, record.uuid or "", None, [])
        if record.parent_uuid is not None and record.subtype != COMPACTION:
            row.parent = self.by_uuid.get(record.parent_uuid)
            if row.parent is None:  # it is later in the file, or nowhere: go by the file's order
                row.parent = self._latest
                self._unborn_parents.append((row, record.parent_uuid))
        self.rows.append(row)
        if record.uuid:
            self.by_uuid[record.uuid] = row
        self._fill(row, record)
        if row.drafts or row.response or row.mark or not self._latest or record.subtype == RESET:
            self._latest = row

    def _is_repeat(self, record: ClaudeRecord) -> bool:
        """A client may write its rows again on resuming, by then with their final usage."""
        message = record.message
        if record.type != "assistant" or not isinstance(message, ClaudeMessage) or not message.id:
            return True
        response = self._by_id.get(message.id)
        if response is None:
            return message.model == SYNTHETIC
        _keep_final_usage(self.by_uuid[record.uuid or ""].response or response, message)
        return True

    def _fill(self, row: ThreadRow, record: ClaudeRecord) -> None:
        if record.type == "assistant":
            self._take_reply(row, record, _message(record))
        elif record.type == "user":
            self._take_user(row, record, _message(record))
        elif record.type == "attachment" and record.attachment:
            self._take_attachment(row, record, record.attachment)
        elif record.subtype in (COMPACTION, CLEARING):
            row.mark, row.record = record.subtype, record
        elif record.subtype == "local_command":
            row.drafts = user_drafts(record, record.content)

    def close(self) -> None:
        """Settle what was written out of order."""
        for row, draft in self._early_results:
            if not self._match(row, draft):
                join_result(draft, None)
        for response in {row.response for row, _ in self._early_results if row.response}:
            response.results.sort(key=lambda row: row.index)
        self._link_forward()
        if not self.system_turns:  # older models get the same text in the user's role
            for draft in [d for row in self.rows for d in row.drafts if d.role == "system"]:
                draft.role = "user"

    @property
    def has_messages(self) -> bool:
        return any(row.drafts or row.response for row in self.rows)

    @property
    def model(self) -> str:
        """The model that answered most often."""
        models = Counter([response.model for response in self.responses])
        return max(models, key=models.__getitem__, default="")

    @property
    def drafts(self) -> Iterator[DraftBlock]:
        """Those of every row but the replies, in the file's order."""
        return (draft for row in self.rows for draft in row.drafts)

    @property
    def task(self) -> str:
        """What a sub-agent was first told."""
        return next((text_of(draft.data) for draft in self.drafts if draft.origin == "agent"), "")

    def agent_calls(self) -> Iterable[tuple[str, DraftBlock]]:
        return ((id_, call) for id_, (call, _) in self.calls.items() if call.tool in AGENT_TOOLS)

    def _take_reply(self, row: ThreadRow, record: ClaudeRecord, message: ClaudeMessage) -> None:
        if message.model == SYNTHETIC or record.is_api_error_message:
            if "prompt is too long" in str(message.content)[:200].lower():
                row.mark, row.record = TOO_LONG, record
            return
        response = row.response = self._response_of(row, record, message)
        _keep_final_usage(response, message)
        recent = [draft.data for draft in response.reply[-8:]] if response.reply else ()
        for draft in drafts_of("assistant", message.content):
            if draft.data in recent:  # a line may repeat the blocks of the one before
                continue
            response.reply.append(draft)
            if draft.kind == "result":
                response.ran_server_tools = True
            elif draft.data["type"] == "tool_use":
                self.calls[draft.data["id"]] = call = (draft, response)
                self._unanswered.setdefault(draft.data["id"], []).append(call)

    def _response_of(
        self, row: ThreadRow, record: ClaudeRecord, message: ClaudeMessage
    ) -> ThreadResponse:
        """The response that this row is a line of: an earlier one with its id, or a new one."""
        id_ = message.id or record.request_id or record.uuid
        id_ = id_ or made_up_id(row.index, row.stamp, message.content, message.usage)
        earlier = self._by_id.get(id_)
        if earlier and not self._reuses_id(earlier, record, message):
            return earlier
        response = self._by_id[id_] = ThreadResponse(id_, message.model or "", row, [], [])
        response.request_id = record.request_id
        response.copied = bool(record.forked_from) or (
            record.request_session_id not in (None, record.session_id)
        )
        self.responses.append(response)
        if earlier:  # a fork copies the rows' uuids, so ids that are made of them stay the same
            for each in (earlier, response):
                each.id = f"{id_}-{each.first.uuid or each.first.index}"
        return response

    def _reuses_id(
        self, earlier: ThreadResponse, record: ClaudeRecord, message: ClaudeMessage
    ) -> bool:
        """Whether this is a new response, from a gateway that gives them all the same id."""
        if earlier.request_id and record.request_id:
            return earlier.request_id != record.request_id
        if self._last_user_row < earlier.first.index:
            return False
        # A parallel call's result can come between two lines of one response, so ask the usage.
        before, now = _first_reading(earlier.usage), _first_reading(message.usage)
        return before != now if before and now else self._last_prompt_row > earlier.first.index

    def _take_user(self, row: ThreadRow, record: ClaudeRecord, message: ClaudeMessage) -> None:
        row.drafts = user_drafts(record, message.content)
        self._last_user_row = row.index
        for draft in row.drafts:
            if draft.data["type"] == "tool_result":
                if not self._match(row, draft):
                    self._early_results.append((row, draft))
                outcome = record.tool_use_result
                draft.user_words = words_in_outcome(draft, outcome) or draft.user_words
                if isinstance(outcome, ToolOutcome) and isinstance(outcome.agent_id, str):
                    self.launched.setdefault(outcome.agent_id, draft.data["tool_use_id"])
            elif draft.kind == "prompt":
                self._last_prompt_row = row.index
            elif draft.origin == "command" and self.responses and _is_clear(draft):
                row.parent = None  # some clients carry on in the same file, on the same chain

    def _take_attachment(self, row: ThreadRow, record: ClaudeRecord, attachment: Json) -> None:
        row.drafts = attachment_drafts(record, attachment)
        if attachment.get("systemTurns"):
            self.system_turns = True

    def _match(self, row: ThreadRow, result: DraftBlock) -> bool:
        """Join a result to its call. Parallel results branch off the chain, so links won't do."""
        tool_id = result.data["tool_use_id"]
        if waiting := self._unanswered.get(tool_id):
            call, response = waiting.pop()
            self._answers[tool_id] = row
            if row.response is None:
                row.response = response
                response.results.append(row)
        elif tool_id in self.calls:
            call, response = self.calls[tool_id]
            if row.response is None:
                row.response, row.rival = response, self._answers[tool_id]
        else:
            return False
        join_result(result, call)
        return True

    def _link_forward(self) -> None:
        """Follow links to rows later in the file. Where they loop, go by the file's order."""
        forward = [(row, uuid) for row, uuid in self._unborn_parents if uuid in self.by_uuid]
        for row, uuid in forward:
            row.parent = self.by_uuid[uuid]
        rooted: set[ThreadRow] = set()
        for start, _ in forward:  # in order, so every row before `start` already leads to a root
            trail: set[ThreadRow] = set()
            at = start
            while at.index >= start.index and at not in rooted and at.parent:
                trail.add(at)
                if at.parent in trail:
                    at.parent.parent = self.rows[start.index - 1] if start.index else None
                    break
                at = at.parent
            rooted |= trail


def _is_clear(draft: DraftBlock) -> bool:
    command = command_in(draft.data["text"])
    return command is not None and command.name == "clear"


def _first_reading(usage: ApiUsage | None) -> int:
    """The size of the context as a response began, or 0 if its usage does not say."""
    _, iterations, last = read_usage(usage)
    first = iterations[0] if iterations else last
    return first.context_tokens if first else 0


def _message(record: ClaudeRecord) -> ClaudeMessage:
    if record.message is None:
        raise BadRecord("it has no message")
    return ClaudeMessage(record.message) if isinstance(record.message, str) else record.message


def _keep_final_usage(response: ThreadResponse, message: ClaudeMessage) -> None:
    """Keep the usage with the largest output count, which is that of the line written last."""
    old, new = response.usage, message.usage
    if new and (old is None or (new.output_tokens or 0) > (old.output_tokens or 0)):
        response.usage = new
    response.stop_reason = message.stop_reason or response.stop_reason
