"""Step 1, read: turn a conversation into typed items.

Each block goes to the code for its speaker: `passages` for what was said, `tools` for what was
done, `earlier` for a previous summary. Then come the parts that need the whole picture: the
`ledger` of calls, the `links` between items, and the `state` of the work.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ctxlab import claude_code
from ctxlab.core.blocks import Block, content_of, text_of
from ctxlab.core.errors import InvalidMessage
from ctxlab.core.frozen import Json
from ctxlab.core.progress import tracked
from ctxlab.speakers import Speaker, speaker_of, without_reminders
from ctxlab.summary import earlier, state
from ctxlab.summary.calls import CallMade, root_of
from ctxlab.summary.items import Item, Record
from ctxlab.summary.ledger import write_ledger
from ctxlab.summary.links import link_corrections, link_requests
from ctxlab.summary.passages import agents_items, quoted_items, users_items
from ctxlab.summary.tools import Tools
from ctxlab.text.display import one_line
from ctxlab.text.names import names

Part = tuple[Speaker, Json]  # a content block, and who wrote it

LONG_AGO = 1500  # blocks; thinking and documents from before that are not read

_CLIENTS_REPLY = "No response requested."  # Claude Code writes it in the agent's name
_NOT_MESSAGES = 'A summary is of a list of messages, as [{"role": ..., ...}].'
_CLIENTS_MARKS = re.compile(
    rf"</?[a-z][\w-]*(?: [^<>\n]*)?>|^.{{0,60}}{claude_code.PLAN_ENDING}.*", re.MULTILINE
)


def read_messages(messages: Iterable[Json]) -> Record:
    """The items of a list of Messages."""
    if not isinstance(messages, Iterable):
        raise InvalidMessage(_NOT_MESSAGES)
    parts: list[Part] = []
    tools: dict[object, str] = {}
    for message in messages:
        if not isinstance(message, dict):
            raise InvalidMessage(_NOT_MESSAGES)
        before = None
        for data in content_of(message):
            if not isinstance(data, dict):
                raise InvalidMessage('A message\'s content is a text, or blocks as {"type": ...}.')
            tool = tools.get(str(data.get("tool_use_id")), "")
            speaker = speaker_of(message.get("role", ""), data, tool, before)
            if speaker.kind == "call":
                tools[str(data.get("id"))] = str(data.get("name"))
            elif not parts and speaker.kind != "reply" and earlier.is_summary(text_of(data)):
                speaker = Speaker("summary")
            parts.append((speaker, data))
            before = before if speaker.kind == "media" else data
    return Reader(parts).read()


def read_blocks(blocks: Sequence[Block], clean: Callable[[str], str] = str) -> Record:
    """The items of a trace's blocks, which know who wrote them.

    Args:
        blocks: In the order of the conversation. An item's `source` is a position among these.
        clean: Rewrites each whole text before any part of it is quoted, as to mask secrets.
    """
    parts = [(Speaker(b.kind, b.origin, b.user_words), b.data) for b in blocks]
    return Reader(parts, clean).read("Reading the conversation")


class Reader:
    """Reads one conversation, block by block."""

    def __init__(self, parts: list[Part], clean: Callable[[str], str] = str) -> None:
        self.parts, self.clean = parts, clean
        self.record = Record()
        self.tools = Tools(self.record, clean)
        self.calls: dict[str, CallMade] = {}  # by id
        self.calls_in_hand: list[CallMade] = []  # since anybody last spoke
        self.heard = ""  # the user's last words inside a result

    def read(self, progress: str = "") -> Record:
        """`progress` labels a progress bar. A summary has none: it runs in someone's agent."""
        record = self.record
        calls = [_call_in(data) for speaker, data in self.parts if speaker.kind == "call"]
        first = text_of(self.parts[0][1]) if self.parts else ""
        record.root = earlier.root_in(first) or root_of(calls)
        for record.source, (speaker, data) in enumerate(tracked(self.parts, progress)):
            self._read_block(speaker, data)
        self.tools.finish()
        unanswered = [call for call in self.calls.values() if call.mishap == "no result yet"]
        write_ledger(self.tools.for_ledger + unanswered, record)
        link_requests(record.story)
        link_corrections(record.story)
        state.stress_the_latest(record)
        state.describe_state(record, self.calls_in_hand, self.clean)
        return record

    def _read_block(self, speaker: Speaker, data: Json) -> None:
        record = self.record
        is_recent = record.source > len(self.parts) - LONG_AGO
        match speaker.kind:
            case "prompt":
                self._prompt(self.clean(speaker.user_words or text_of(data)))
            case "reply":
                self._reply(self.clean(text_of(data)))
            case "thinking" if is_recent:
                record.tell(agents_items(self.clean(text_of(data)), "thought", "thinking"))
            case "call":
                self._call(data)
            case "result":
                self.tools.reads_documents = is_recent
                self._result(data, self.clean(speaker.user_words))
            case "summary":
                earlier.read_summary(self.clean(text_of(data)), record)
            case "injected":
                self._injected(text_of(data), speaker.origin)
            case "media" if text := text_of(data):
                record.tell(quoted_items(self.clean(text), "brief", "Tool data", "an attachment"))
            case "media":
                record.tell([Item("deed", "Not quoted", "an image or another attachment")])

    def _prompt(self, text: str) -> None:
        record = self.record
        if earlier.TITLE.search(text):  # a pasted note, which is news only at a session's start
            text = earlier.take_ours(text, Record() if record.exchange else record)
        steers_client = text[:1] == "/" and text.split()[0][1:] in claude_code.CLIENT_COMMANDS
        if steers_client or text.strip() in ("", self.heard):
            return
        record.exchange += 1
        record.status, self.calls_in_hand, self.heard = state.ASKED, [], ""
        self.tools.start_exchange()
        self.tools.named.update(names(text[:2000]))
        record.tell(users_items(text))
        record.last_messages["User"] = record.source, text

    def _reply(self, text: str) -> None:
        record = self.record
        # A reply that no call follows hands back to the user, and so reports on the work.
        following = (self.parts[at][0].kind for at in range(record.source + 1, len(self.parts)))
        hands_back = next((k for k in following if k not in ("reply", "thinking")), "") != "call"
        if text.strip() == _CLIENTS_REPLY:
            return
        if items := agents_items(text, "report" if hands_back else "remark"):
            record.tell(items)
            if hands_back:  # how an exchange ended matters, however plainly it is put
                next((item for item in items if item.boost), items[0]).boost *= 2
            record.last_messages = {"Agent": (record.source, text)}
            self.calls_in_hand = []
            record.status = state.ANSWERED if hands_back else state.WORKING

    def _call(self, data: Json) -> None:
        call = _call_in(data)
        call.exchange, call.source = self.record.exchange, self.record.source
        if self.clean is not str:
            call.arguments = _cleaned(call.arguments, self.clean)
        self.calls[str(data.get("id"))] = call
        self.calls_in_hand.append(call)
        self.record.calls[call.tool] += 1
        self.record.status, self.heard = state.WORKING, ""

    def _result(self, data: Json, user_words: str) -> None:
        record = self.record
        call = self.calls.get(str(data.get("tool_use_id"))) or CallMade("a tool", {})
        output, is_error = without_reminders(text_of(data)), bool(data.get("is_error"))
        if is_error and output.startswith(claude_code.REJECTION_OPENING):
            call.mishap = "refused"
            label = call.tool if call.text("plan") else call.label(record.root)
            refusal = users_items(user_words, f"refusing {label}")
            record.tell(
                refusal or [Item("deed", "Did", f"the user rejected {one_line(label, 70)}")]
            )
        elif user_words:
            call.mishap = ""
            self._answers(call.listed("questions"), self.clean(output), user_words)
        elif not earlier.TITLE.search(output[:200]):  # a tool may print an old note of ours
            self.tools.result(call, output, is_error)
        else:
            call.mishap = ""
        self.heard = user_words.strip() or self.heard  # a Session repeats them as a text block

    def _answers(self, questions: list[Json], output: str, user_words: str) -> None:
        """Tell the answers to a form, each after its question."""
        asked = [str(question.get("question")) for question in questions]
        if named := [question for question in asked if question in output]:
            asked = sorted(named, key=output.index)  # the result may have them in any order
        answers = user_words.split("\n")
        if len(asked) != len(answers):
            asked, answers = [" ".join(asked)], [user_words]
        for question, answer in zip(asked, answers, strict=True):
            offer = [Item("report", "Agent", one_line(question), boost=0)] if question else []
            items = users_items(answer, "answering the question")
            for item in items:
                item.needs += offer
            self.record.tell(offer + items)

    def _injected(self, text: str, origin: str) -> None:
        if claude_code.INTERRUPTED in text[:60]:
            self.record.status = state.INTERRUPTED
            self.record.tell([Item("deed", "Did", "was interrupted by the user")])
        elif origin == "reminder" and len(text) < 1000:  # it may name a file that the user attached
            self.tools.named.update(names(text))
        elif origin in ("agent", "plan", "tool"):
            kind, note = "data", f"from another {origin}"
            if origin == "plan":
                kind, note = "brief", "the saved plan"
            elif origin == "agent" and not self.record.status:  # so this is a sub-agent's session
                kind, note = "goal", earlier.AGENTS_TASK
            bare = _CLIENTS_MARKS.sub("\n", self.clean(text))
            items = quoted_items(bare, kind, "Tool data", note)
            for item in items[:6] if origin == "plan" else []:
                item.boost *= 3  # it opens with the goal
            self.record.tell(items)


def _call_in(data: Json) -> CallMade:
    given = data.get("input")
    tool = re.sub(r"[^\w.:-]", "_", str(data.get("name") or "tool")[:80])
    return CallMade(tool, given if isinstance(given, dict) else {})


def _cleaned(value: Any, clean: Callable[[str], str], key: str = "") -> Any:
    """A call's arguments, each cleaned beside its name, which may show that it is a secret."""
    if isinstance(value, dict):
        return {name: _cleaned(part, clean, str(name)) for name, part in value.items()}
    if isinstance(value, list):
        if key in ("command", "cmd"):
            return clean(CallMade("", {key: value}).command)
        return [_cleaned(part, clean, key) for part in value]
    text = clean(value) if isinstance(value, str) else value
    named = f'{key}="{text}"'
    return text if len(named) > 300 or clean(named) == named else "[masked]"
