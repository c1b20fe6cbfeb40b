"""Codex's rollouts: `~/.codex/sessions/<date>/rollout-*.jsonl`, or the same as `.jsonl.zst`.

The file is a straight list of the Responses API's items. A `token_count` event gives the usage of
the response before it; depending on the version, that response's tool outputs come before or after
the event. So items wait until their usage has come, and are then split into what the model was
sent, what it answered, and what followed.
"""

import json
import re
from contextlib import suppress
from itertools import groupby, islice
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ctxlab.core.blocks import text_of
from ctxlab.core.errors import InvalidMessage
from ctxlab.core.frozen import Json, well_formed
from ctxlab.core.trace import About, Trace
from ctxlab.core.usage import Metered, read_usage
from ctxlab.speakers import role_of
from ctxlab.transcripts.builder import LogBuilder, call_event
from ctxlab.transcripts.drafts import DraftBlock, drafts_of, join_results, text_draft
from ctxlab.transcripts.files import BadRecord, Source, seconds, version_of
from ctxlab.transcripts.naming import made_up_id, title_from
from ctxlab.transcripts.providers import any_usage, item_content

SHELL_TOOLS = ("exec_command", "shell", "shell_command", "local_shell")
QUESTION_TOOL = "request_user_input"
# Records that are understood, and hold nothing that a model is sent.
BOOKKEEPING = (
    *("inter_agent_communication_metadata", "realtime_item", "retained_context"),
    *("security_risk_score", "world_state"),
)
EVENTS = ("task_started", "token_count", "thread_rolled_back")  # the others are for the screen
HIDDEN_TOOLS = (
    "A rollout does not hold the tools' schemas, so they are sized as the first call's remainder."
)
ENCRYPTED = "A compaction's summary is encrypted or left out, so what it kept cannot be known."
FORKED = "This session is a fork. Any responses that it copied count here, and in the original too."

# Codex keeps inventing tags for its own text. One that fills a whole block is taken for such a tag.
_ENVELOPE = re.compile(r"\s*(?:<([a-z_]+)(?: [^<>]*)?>.*</\1>|</?image\b[^<>]*>)\s*", re.DOTALL)
_GOAL = re.compile(r"<(?:untrusted_)?objective>(.*?)</(?:untrusted_)?objective>", re.DOTALL)
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_EXIT_CODE_IN_JSON = re.compile(r'"metadata": ?\{"exit_code": ?(-?\d+)[^{}]*\}\}$')
_TIME_ORDERED_ID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-7")  # a UUID of version 7


class _RolloutLine(Struct):
    type: str
    payload: Json
    timestamp: Any = None


def recognises(record: Json) -> bool:
    return "payload" in record and "role" not in record and isinstance(record.get("type"), str)


def read(source: Source) -> Trace:
    records = list(source.records(_RolloutLine))
    rollout = _Rollout([record for _, record in records])
    for line, record in records:
        try:
            if not rollout.take(record.type, record.payload, record.timestamp):
                source.skip_unknown(line, record.type)
        except BadRecord as error:
            source.skip(line, error)
    rollout.settle()
    if not rollout.said:
        raise source.no_messages()
    caveats = [HIDDEN_TOOLS, rollout.encrypted and ENCRYPTED, rollout.forked and FORKED]
    about = About(
        title=title_from(rollout.said),
        client=f"Codex {version_of(rollout.meta.get('cli_version'))}".strip(),
        window_inferred=not rollout.window,
        caveats=tuple(caveat for caveat in caveats if isinstance(caveat, str)),
    )
    return source.trace(rollout.log.finish(window=rollout.window), about, rollout.meta.get("cwd"))


class _Rollout:
    def __init__(self, records: list[_RolloutLine]) -> None:
        payloads = [record.payload for record in records if record.type != "response_item"]
        # A fork repeats its parent's `session_meta` after its own.
        self.meta = next((r.payload for r in records if r.type == "session_meta"), {})
        self.forked = bool(self.meta.get("forked_from_id"))
        self.model = next((str(p["model"]) for p in payloads if p.get("model")), "")
        self.log = LogBuilder(self.model, _head(self.meta))
        self.said: list[DraftBlock] = []  # every item's drafts, in the file's order
        self.window = 0
        self.encrypted = False
        self._typed = {text for payload in payloads for text in _typed_texts(payload)}
        self._has_counts = any(_info(payload).get("last_token_usage") for payload in payloads)
        self._waiting: list[tuple[DraftBlock, float]] = []  # the items since the last usage
        self._calls: dict[str, DraftBlock] = {}
        self._usage_records: dict[str, Metered | None] = {}  # by response id
        self._last_usage: Metered | None = None
        self._total: object = None
        self._turn = self._prompt = ""  # the current turn's id, and how its prompt begins
        self._goals: set[str] = set()

    def take(self, type_: str, payload: Json, stamp: object) -> bool:
        """Take in one record. Returns False if its type is unknown."""
        if type_ == "event_msg" and payload.get("type") not in EVENTS:
            return True
        time = seconds(stamp)
        if type_ == "response_item":
            self._take_item(payload, time)
        elif type_ == "inter_agent_communication":
            self._take_item({"type": "agent_message", "content": payload.get("content")}, time)
        elif type_ == "compacted":
            self._compact(payload, time)
        elif type_ == "token_usage_record":
            self._take_usage_record(payload, time)
        elif type_ == "turn_context":
            self.model = str(payload.get("model") or self.model)
            self._turn = str(payload.get("turn_id") or self._turn)
        elif type_ == "event_msg":
            self._take_event(payload, time)
        else:
            return type_ == "session_meta" or type_ in BOOKKEEPING
        return True

    def settle(self) -> None:
        """Add the items that no usage has come for."""
        self._add(self._waiting)
        self._waiting = []

    def _add(self, items: list[tuple[DraftBlock, float]]) -> None:
        for _, group in groupby(items, key=lambda item: item[0].role):
            drafts, times = zip(*group, strict=True)
            self.log.add(list(drafts), times[-1])

    def _take_event(self, event: Json, time: float) -> None:
        window = _info(event).get("model_context_window") or event.get("model_context_window")
        self.window = window if type(window) is int and window > 0 else self.window
        if event.get("type") == "task_started":
            self._turn = str(event.get("turn_id") or "")
        elif event.get("type") == "thread_rolled_back":
            self._roll_back(event.get("num_turns"), time)
        elif info := _info(event):
            self._take_count(info, time)

    def _take_count(self, info: Json, time: float) -> None:
        """A `token_count` gives the last response's usage, and the session's running total."""
        total, metered = info.get("total_token_usage"), _metered(info.get("last_token_usage"))
        is_repeat = total is not None and total == self._total
        self._total = total
        if metered is None or is_repeat:
            return
        # The response has no id. A fork copies all of these unchanged, but not the time.
        so_far = read_usage(any_usage(total)).usage
        place = (so_far.context_tokens, so_far.output_tokens) if total else len(self.said)
        id_ = made_up_id(self._turn, self._prompt, place, metered.usage.context_tokens)
        self._respond(id_, metered, time)

    def _take_usage_record(self, record: Json, time: float) -> None:
        """Newer versions also write each response's usage with its id, a compaction's included."""
        id_, metered = str(record.get("response_id")), _metered(record.get("usage"))
        is_answered = any(draft.role == "assistant" for draft, _ in self._waiting)
        if metered and is_answered and not self._has_counts:
            self._respond(id_, metered, time)
        self._usage_records[id_] = metered

    def _respond(self, id_: str, metered: Metered, time: float) -> None:
        """Log the waiting items: those before the response, the call, and then its reply."""
        start = _start_of_response([draft for draft, _ in self._waiting])
        before, after = self._waiting[:start], self._waiting[start:]
        reply = [item for item in after if item[0].role == "assistant"]
        self._add(before)
        called = call_event(id_, self.model, metered, reply[0][1] if reply else time, "end")
        self.log.call(called, [draft for draft, _ in reply])
        self._waiting = [item for item in after if item[0].role != "assistant"]
        self._last_usage = metered

    def _take_item(self, item: Json, time: float) -> None:
        drafts = self._drafts(item)
        join_results(drafts, self._calls)
        for draft in drafts:
            if draft.kind == "result":
                _read_output(draft)
            elif draft.kind == "prompt":
                self._prompt = draft.data["text"][:500]
                if self._is_parents_turn():
                    draft.credit_to("agent")
            elif draft.origin == "reminder":
                self._credit_goal(draft)
        self._waiting += [(draft, time) for draft in drafts]
        self.said += drafts

    def _drafts(self, item: Json) -> list[DraftBlock]:
        if item.get("type") == "ghost_snapshot":
            return []
        spelt, blocks, origin = item_content(item)
        try:
            role = role_of(spelt)
        except InvalidMessage:
            raise BadRecord("its role is unknown") from None
        if role == "assistant":
            return [_as_sent(draft) for draft in drafts_of("assistant", blocks)]
        drafts = drafts_of("user", blocks, origin if role == "user" else "reminder")
        for draft in drafts:
            text = draft.data["text"] if draft.kind == "prompt" else ""
            if (envelope := _ENVELOPE.fullmatch(text)) and text.strip() not in self._typed:
                draft.credit_to("skill" if envelope[1] == "skill" else "reminder")
        return drafts

    def _is_parents_turn(self) -> bool:
        """Whether the agent that started this sub-agent speaks in the user's role in this turn.

        A forked sub-agent begins with copies of the user's real turns, whose ids are the older.
        """
        source, own_id = self.meta.get("source"), str(self.meta.get("id"))
        if not (isinstance(source, dict) and "subagent" in source):
            return False
        comparable = _TIME_ORDERED_ID.match(own_id) and _TIME_ORDERED_ID.match(self._turn)
        return not self.forked or bool(comparable and self._turn >= own_id)

    def _credit_goal(self, draft: DraftBlock) -> None:
        """Codex repeats the text after /goal at each turn. The first time, it is the user's."""
        text = draft.data["text"]
        goal = _GOAL.search(text) if text.startswith("<codex_internal_context") else None
        if goal and (words := goal[1].strip()) not in self._goals and words not in self._prompt:
            self._goals.add(words)
            draft.kind, draft.origin, draft.user_words = "prompt", "", words

    def _compact(self, record: Json, time: float) -> None:
        summary, history = record.get("message"), record.get("replacement_history")
        summary = summary if isinstance(summary, str) else ""
        items = (
            [item for item in history if isinstance(item, dict)] if type(history) is list else []
        )
        listed = [draft for item in items for draft in self._drafts(item)]
        self.settle()
        id_ = str(record.get("compaction_response_id"))
        paid = self._usage_records.pop(id_, None)
        if paid and paid != self._last_usage:  # or a `token_count` has told of it already
            self.log.note(replace(call_event(id_, self.model, paid, time), purpose="summary"))
        # What the context held before stays the same block. Of the rest, one may hold the summary.
        earlier = {(d.role, text_of(d.data)): d for d in self.log.context if d.kind != "summary"}
        drafts = []
        for draft in listed:
            text = text_of(draft.data)
            if text and (draft.role, text) in earlier:
                draft = earlier.pop((draft.role, text))
            elif summary and summary in text:
                draft.kind, draft.origin, draft.user_words = "summary", "", ""
            drafts.append(draft)
        if history is None:  # older versions keep the user's messages
            drafts = [draft for draft in self.log.context if draft.kind == "prompt"]
        if summary and not any(draft.kind == "summary" for draft in drafts):
            drafts.append(text_draft("user", "summary", summary))
        self.encrypted |= not summary
        self.log.compact(drafts, time)

    def _roll_back(self, turns: object, time: float) -> None:
        self.settle()
        context = self.log.context
        latest_first = (at for at in reversed(range(len(context))) if context[at].kind == "prompt")
        if type(turns) is int and (
            undone := list(islice(latest_first, max(0, min(turns, len(context)))))
        ):
            rule = f"The conversation was rolled back by {turns:,} of the user's turns."
            self.log.rewind(undone[-1], [], rule, time)


def _head(meta: Json) -> list[DraftBlock]:
    tools = text_draft("head", "tools", "")
    tools.opaque = True
    given = meta.get("base_instructions")
    instructions = given.get("text") if isinstance(given, dict) else given
    if not (instructions and isinstance(instructions, str)):
        return [tools]
    return [tools, text_draft("head", "system", instructions)]


def _info(event: Json) -> Json:
    """What a `token_count` event says; for any other, nothing."""
    info = event.get("info") if event.get("type") == "token_count" else None
    return info if isinstance(info, dict) else {}


def _metered(reported: object) -> Metered | None:
    metered = read_usage(any_usage(reported))
    return metered if metered.usage.context_tokens else None


def _typed_texts(event: Json) -> list[str]:
    """Codex also logs what the user typed as an event, in an older and a newer form."""
    if event.get("type") == "user_message" and isinstance(event.get("message"), str):
        return [event["message"].strip()]
    item = event.get("item")
    parts = (
        item.get("content") if isinstance(item, dict) and item.get("type") == "UserMessage" else 0
    )
    texts = [p.get("text") for p in parts if isinstance(p, dict)] if isinstance(parts, list) else []
    return [text.strip() for text in texts if isinstance(text, str)]


def _as_sent(draft: DraftBlock) -> DraftBlock:
    """Reasoning and a compaction's summary are sent encrypted, so their text is not their size."""
    if draft.data["type"] == "compaction":
        draft = text_draft("user", "summary", "")
    draft.opaque = draft.kind in ("thinking", "summary")
    return draft


def _read_output(result: DraftBlock) -> None:
    """Take from a tool's output whether it failed, and the user's answers to questions."""
    text = text_of(result.data)
    header = text[:2_000].partition("Output:\n")
    exit_code = (header[1] and _EXIT_CODE.search(header[0])) or _EXIT_CODE_IN_JSON.search(
        text[-200:]
    )
    if (exit_code and exit_code[1] != "0") or text.startswith("apply_patch verification failed"):
        result.data["is_error"] = True
    if result.tool == QUESTION_TOOL:
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            questions = json.loads(text)["answers"].values()
            result.user_words = well_formed("\n".join(a for q in questions for a in q["answers"]))


def _start_of_response(drafts: list[DraftBlock]) -> int:
    """Where the last response begins. One that was interrupted before it has no usage."""
    start = len(drafts)
    for index in reversed(range(len(drafts))):
        if drafts[index].role == "assistant":
            start = index
        elif drafts[index].kind != "result" and start < len(drafts):
            break
    return start
