"""One agent's rows, linked into a tree. A path from a row to its root is a context."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from ctxlab.core.blocks import text_of
from ctxlab.core.events import Called
from ctxlab.core.frozen import Json
from ctxlab.transcripts.claude.records import ApiUsage, Message, Outcome, Record
from ctxlab.transcripts.claude.speakers import attachment_drafts, between, user_drafts
from ctxlab.transcripts.drafts import Draft, answer, drafts_of
from ctxlab.transcripts.files import BadRecord, seconds

COMPACTION, CLEARING, TOO_LONG = "compact_boundary", "microcompact_boundary", "too long"
SYNTHETIC = "<synthetic>"  # the model named in the client's own error messages
AGENT_TOOLS = ("Task", "Agent")


class Row(Struct, eq=False):
    index: int  # its place among the thread's rows
    stamp: object
    parent: "Row | None"
    drafts: list[Draft]
    response: "Response | None" = None  # the one that it is a line of, or a tool result for
    rival: "Row | None" = None  # an earlier result of the same tool call, on another branch
    mark: str = ""  # COMPACTION, CLEARING or TOO_LONG
    record: Record | None = None  # kept only for marked rows

    @property
    def time(self) -> float:
        return seconds(self.stamp)


class Response(Struct, eq=False):
    """One API response. The file has a line for each of its blocks, with the usage repeated."""

    id: str
    model: str
    first: Row
    reply: list[Draft]
    results: list[Row]
    usage: ApiUsage | None = None
    stop_reason: str = ""

    def called(self) -> Called | None:
        if self.usage is None:
            return None
        return self.usage.called(self.id, self.model, self.first.time, self.stop_reason)


class Thread:
    def __init__(self, agent_id: str = "", branched_from: str = "") -> None:
        self.agent_id = agent_id
        self.branched_from = branched_from  # the row of another thread that its first follows
        self.rows: list[Row] = []
        self.by_uuid: dict[str, Row] = {}
        self.responses: dict[str, Response] = {}
        self.calls: dict[str, tuple[Draft, Response]] = {}  # by tool_use id
        self.launched: dict[str, str] = {}  # a sub-agent's id -> the tool_use that started it
        self.inherited: set[str] = set()  # responses that a fork copied from another session
        self.system_turns = False  # whether the model was sent `system` messages
        self._unanswered: dict[str, list[tuple[Draft, Response]]] = {}
        self._latest: Row | None = None  # progress rows come late, with old parents, so not those
        self._answers: dict[str, Row] = {}
        self._early_results: list[tuple[Row, Draft]] = []
        self._unborn_parents: list[tuple[Row, str]] = []

    def take(self, record: Record) -> None:
        """Add the file's next record. One that is malformed still links its neighbours."""
        if record.uuid in self.by_uuid and self._is_repeat(record):
            return
        row = Row(len(self.rows), record.timestamp, None, [])
        if record.parent_uuid is not None and record.subtype != COMPACTION:
            row.parent = self.by_uuid.get(record.parent_uuid)
            if row.parent is None:  # it is later in the file, or nowhere: go by the file's order
                row.parent = self._latest
                self._unborn_parents.append((row, record.parent_uuid))
        self.rows.append(row)
        if record.uuid:
            self.by_uuid[record.uuid] = row
        self._fill(row, record)
        if row.drafts or row.response or row.mark or not self._latest:
            self._latest = row

    def _is_repeat(self, record: Record) -> bool:
        """A client may write its rows again on resuming, by then with their final usage."""
        message = record.message
        if record.type != "assistant" or not isinstance(message, Message) or not message.id:
            return True
        if response := self.responses.get(message.id):
            _keep_final_usage(response, message)
        return response is not None or message.model == SYNTHETIC

    def _fill(self, row: Row, record: Record) -> None:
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
            self._match(row, draft)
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
        models = Counter([response.model for response in self.responses.values()])
        return max(models, key=models.__getitem__, default="")

    @property
    def first_prompt(self) -> str:
        prompts = (draft for row in self.rows for draft in row.drafts if draft.kind == "prompt")
        return next((draft.user_words or text_of(draft.data) for draft in prompts), "")

    def agent_calls(self) -> Iterable[tuple[str, Draft]]:
        return ((id_, call) for id_, (call, _) in self.calls.items() if call.tool in AGENT_TOOLS)

    def _take_reply(self, row: Row, record: Record, message: Message) -> None:
        if message.model == SYNTHETIC or record.is_api_error_message:
            if "prompt is too long" in str(message.content)[:200].lower():
                row.mark, row.record = TOO_LONG, record
            return
        id_ = message.id or record.request_id or record.uuid or f"row-{row.index}"
        response = self.responses.get(id_)
        if response is None:
            response = self.responses[id_] = Response(id_, message.model or "", row, [], [])
            if record.request_session_id not in (None, record.session_id):
                self.inherited.add(id_)
        row.response = response
        _keep_final_usage(response, message)
        recent = [draft.data for draft in response.reply[-8:]] if response.reply else ()
        for draft in drafts_of("assistant", message.content):
            if draft.data in recent:  # a line may repeat the blocks of the one before
                continue
            response.reply.append(draft)
            if draft.data["type"] == "tool_use":
                self.calls[draft.data["id"]] = call = (draft, response)
                self._unanswered.setdefault(draft.data["id"], []).append(call)

    def _take_user(self, row: Row, record: Record, message: Message) -> None:
        row.drafts = user_drafts(record, message.content)
        for draft in row.drafts:
            if draft.data["type"] == "tool_result":
                if not self._match(row, draft):
                    self._early_results.append((row, draft))
                outcome = record.tool_use_result
                if isinstance(outcome, Outcome) and isinstance(outcome.agent_id, str):
                    self.launched.setdefault(outcome.agent_id, draft.data["tool_use_id"])
            elif draft.origin == "command" and self.responses and _is_clear(draft):
                row.parent = None  # some clients carry on in the same file, on the same chain

    def _take_attachment(self, row: Row, record: Record, attachment: Json) -> None:
        row.drafts = attachment_drafts(record, attachment)
        if attachment.get("systemTurns"):
            self.system_turns = True

    def _match(self, row: Row, result: Draft) -> bool:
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
        answer(result, call)
        return True

    def _link_forward(self) -> None:
        """Follow links to rows later in the file. Where they loop, go by the file's order."""
        forward = [(row, uuid) for row, uuid in self._unborn_parents if uuid in self.by_uuid]
        for row, uuid in forward:
            row.parent = self.by_uuid[uuid]
        rooted: set[Row] = set()
        for start, _ in forward:  # in order, so every row before `start` already leads to a root
            trail: set[Row] = set()
            at = start
            while at.index >= start.index and at not in rooted and at.parent:
                trail.add(at)
                if at.parent in trail:
                    at.parent.parent = self.rows[start.index - 1] if start.index else None
                    break
                at = at.parent
            rooted |= trail


def _is_clear(command: Draft) -> bool:
    return between("command-name", command.data["text"]) == "/clear"


def _message(record: Record) -> Message:
    if record.message is None:
        raise BadRecord("it has no message")
    return Message(record.message) if isinstance(record.message, str) else record.message


def _keep_final_usage(response: Response, message: Message) -> None:
    """The line that was written last has the largest output count."""
    old, new = response.usage, message.usage
    if new and (old is None or (new.output_tokens or 0) > (old.output_tokens or 0)):
        response.usage = new
    response.stop_reason = message.stop_reason or response.stop_reason
