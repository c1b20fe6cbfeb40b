"""Step 1, read: turn a conversation into typed items.

Each block goes to the code for its speaker: `passages` for what was said, `tools` for what was
done, `earlier` for a previous summary. Then two things are added that need the whole picture: which
sentences would mislead without another, and where the work stands.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ctxlab import claude_code
from ctxlab.core.blocks import Block, content_of, text_of
from ctxlab.core.errors import InvalidMessage
from ctxlab.core.frozen import Json
from ctxlab.speakers import Speaker, speaker_of, without_reminders
from ctxlab.summary import earlier
from ctxlab.summary.calls import Call, relative, root_of
from ctxlab.summary.items import Item, Record
from ctxlab.summary.ledger import write_ledger
from ctxlab.summary.passages import agents_items, quoted_items, users_items
from ctxlab.summary.tools import Tools
from ctxlab.text import cues
from ctxlab.text.display import one_line
from ctxlab.text.names import names
from ctxlab.text.sentences import is_question
from ctxlab.text.words import word_count

Part = tuple[Speaker, Json]  # a content block, and who wrote it

SHORT_ANSWER = 15  # words; a message this short seldom makes sense without what it answers
LAST_CALLS = 4
LAST_LINES = 8
LONG_AGO = 1500  # blocks; thinking and documents from before that are not read

_CLIENTS_REPLY = "No response requested."  # Claude Code writes it in the agent's name
_NOT_MESSAGES = 'A summary is of a list of messages, as [{"role": ..., ...}].'
_OPTION = re.compile(r"\W*(?:option )?(\d{1,2}|[A-D])[.):]", re.IGNORECASE)
_TAG = re.compile(r"</?[a-z][\w-]*(?: [^<>\n]*)?>")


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
            before = data
    return Reader(parts).read()


def read_blocks(blocks: Sequence[Block], clean: Callable[[str], str] = str) -> Record:
    """The items of a trace's blocks, which know who wrote them.

    Args:
        blocks: In the order of the conversation. An item's `source` is a position among these.
        clean: Rewrites each whole text before any part of it is quoted, as to mask secrets.
    """
    parts = [(Speaker(b.kind, b.origin, b.user_words), b.data) for b in blocks]
    return Reader(parts, clean).read()


class Reader:
    def __init__(self, parts: list[Part], clean: Callable[[str], str] = str) -> None:
        self.parts, self.clean = parts, clean
        self.record = Record()
        self.tools = Tools(self.record, clean)
        self.calls: dict[str, Call] = {}  # by id
        self.calls_in_hand: list[Call] = []  # since anybody last spoke
        self.report: list[Item] = []  # the reply that the user's next message answers
        self.heard = ""  # the user's last words inside a result

    def read(self) -> Record:
        record = self.record
        calls = [_call_in(data) for speaker, data in self.parts if speaker.kind == "call"]
        first = text_of(self.parts[0][1]) if self.parts else ""
        record.root = earlier.root_in(first) or root_of(calls)
        for record.source, (speaker, data) in enumerate(self.parts):
            self._read_block(speaker, data)
        self.tools.finish()
        unanswered = [call for call in self.calls.values() if call.mishap == "no result yet"]
        write_ledger(self.tools.for_ledger + unanswered, record)
        _link_corrections(record.story)
        _link_requests(record.story)
        self._stress_the_latest()
        self._describe_state()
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
                last = [item for item in record.story if item.exchange == record.exchange]
                self.report = [item for item in last if item.who == "Agent" and item.carried]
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
        if not text.strip() or text.strip() == self.heard:
            return
        record.exchange += 1
        record.status, self.calls_in_hand, self.heard = "asked", [], ""
        self.tools.start_exchange()
        self.tools.named.update(names(text[:2000]))
        items = users_items(text)
        record.tell(items)
        record.last_messages["User"] = record.source, text
        if items and word_count(text) <= SHORT_ANSWER:
            items[0].needs += _what_was_answered(self.report, text)
        self.report = []

    def _reply(self, text: str) -> None:
        record = self.record
        following = (self.parts[at][0].kind for at in range(record.source + 1, len(self.parts)))
        hands_back = next((k for k in following if k not in ("reply", "thinking")), "") != "call"
        if text.strip() == _CLIENTS_REPLY:
            return
        if items := agents_items(text, "report" if hands_back else "remark"):
            record.tell(items)
            if hands_back:  # how an exchange ended matters, however plainly it is put
                next((item for item in items if item.boost), items[0]).boost *= 2
            record.last_messages = {"Agent": (record.source, text)}
            self.report, self.calls_in_hand = items, []
            record.status = "answered" if hands_back else "working"

    def _call(self, data: Json) -> None:
        call = _call_in(data)
        call.exchange, call.source = self.record.exchange, self.record.source
        if self.clean is not str:
            call.arguments = _cleaned(call.arguments, self.clean)
        self.calls[str(data.get("id"))] = call
        self.calls_in_hand.append(call)
        self.record.calls[call.tool] += 1
        self.record.status, self.heard = "working", ""

    def _result(self, data: Json, user_words: str) -> None:
        record = self.record
        call = self.calls.get(str(data.get("tool_use_id"))) or Call("a tool", {})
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
            self.record.status = "interrupted"
            self.record.tell([Item("deed", "Did", "was interrupted by the user")])
        elif origin == "reminder" and len(text) < 1000:  # it may name a file that the user attached
            self.tools.named.update(names(text))
        elif origin in ("agent", "plan", "tool"):
            kind, note = "data", f"from another {origin}"
            if origin == "plan":
                kind, note = "brief", "the saved plan"
            elif origin == "agent" and not self.record.status:  # so this is a sub-agent's session
                kind, note = "goal", earlier.AGENTS_TASK
            bare = _TAG.sub("\n", self.clean(text))
            items = quoted_items(bare, kind, "Tool data", note)
            for item in items[:6] if origin == "plan" else []:
                item.boost *= 3  # it opens with the goal
            self.record.tell(items)

    def _describe_state(self) -> None:
        """Say how the last exchange stands."""
        record = self.record
        if not record.status:
            return
        status = {
            "asked": "The user has just spoken. The agent has not answered yet.",
            "working": "The agent is still working on the latest message.",
            "answered": "The agent has replied, and the user speaks next.",
            "interrupted": "The user interrupted the agent, and speaks next.",
        }.get(record.status, record.status)
        said = [item for item in record.story[-40:] if item.who == "Agent" and not item.carried]
        if record.status == "working" and said and said[-1].exchange == record.exchange:
            last = [item.text for item in said[-3:] if item.source == said[-1].source]
            while len(last) > 1 and len(" ".join(last)) > 240:
                del last[0]
            status += f" It last wrote: “{' '.join(last)}”"
        record.current["status", ""] = record.item("state", "Status", status)
        if calls := self.calls_in_hand[-LAST_CALLS:]:
            told = [c.label(record.root) + (f" ({c.mishap})" if c.mishap else "") for c in calls]
            record.current["calls", ""] = record.item("state", "Last calls", "; ".join(told))
        if calls and record.outputs and record.outputs[-1].source > calls[-1].source:
            self._quote_last_output(calls[-1])

    def _quote_last_output(self, call: Call) -> None:
        """The agent has not yet acted on it. A file that was read can simply be read again."""
        record, output = self.record, self.record.outputs[-1]
        is_told = any(item.source == output.source for item in record.story[-1:])
        if (
            not is_told
            and output.call == call.label(record.root)
            and "file_path" not in call.arguments
        ):
            lines = relative(self.clean(output.text)[:3000], record.root).splitlines()
            quoted = [one_line(line, 160) for line in lines if line.strip()][:LAST_LINES]
            record.tell(
                [Item("error", "Tool data", line, "how the last output begins") for line in quoted]
            )

    def _stress_the_latest(self) -> None:
        """Some items matter more, or less, for where they stand in the conversation."""
        record = self.record
        thought = next((i.source for i in reversed(record.story) if i.note == "thinking"), -1)
        for item in self.report:
            item.boost *= 1 if item.carried else 3
        for item in record.story:
            is_latest = item.exchange == record.exchange
            if item.kind == "request" and (is_latest or item.exchange == 1):
                item.kind = "goal"
            elif is_latest and (item.kind == "brief" or item.source == thought):
                item.boost *= 1.5
            elif item.kind == "guess" and not is_latest:
                item.boost = 0  # its exchange has reached a conclusion since
            elif item.kind == "step" and item.source < record.source - 8 and not names(item.text):
                item.boost = 0  # "Now let me run the tests."


def _call_in(data: Json) -> Call:
    given = data.get("input")
    tool = re.sub(r"[^\w.:-]", "_", str(data.get("name") or "tool")[:80])
    return Call(tool, given if isinstance(given, dict) else {})


def _cleaned(value: Any, clean: Callable[[str], str], key: str = "") -> Any:
    """A call's arguments, each cleaned beside its name, which may show that it is a secret."""
    if isinstance(value, dict):
        return {name: _cleaned(part, clean, str(name)) for name, part in value.items()}
    if isinstance(value, list):
        if key in ("command", "cmd"):
            return clean(Call("", {key: value}).command)
        return [_cleaned(part, clean, key) for part in value]
    text = clean(value) if isinstance(value, str) else value
    named = f'{key}="{text}"'
    return text if len(named) > 300 or clean(named) == named else "[masked]"


def _link_requests(story: list[Item]) -> None:
    """Nothing of an exchange is told without the opening of the request that began it."""
    openings: dict[int, Item] = {}
    for item in story:
        if item.who == "User":
            openings.setdefault(item.exchange, item)
        elif item.exchange in openings:
            item.request = openings[item.exchange]


def _what_was_answered(reply: list[Item], answer: str) -> list[Item]:
    """The parts of a reply that give a "yes" or a "2 and 3" its meaning."""
    picked = set(re.findall(r"\b(?:\d{1,2}|[A-D])\b", answer[:100]))
    options = {found[1]: item for item in reply if (found := _OPTION.match(item.text))}
    chosen = [item for number, item in options.items() if number in picked]
    questions = [item for item in reply[-6:] if is_question(item.text)][-2:]
    if chosen or word_count(answer) > 4:
        return chosen + questions
    # "Shall I do that?" needs what came just before it.
    end = reply.index(questions[-1]) + 1 if questions else len(reply)
    return reply[max(0, end - 2) : end]


def _link_corrections(story: list[Item]) -> None:
    """A sentence of the user's is never quoted without a later one that may correct it."""
    latest: dict[str, Item] = {}  # for each term, the last possible correction that has it
    needed: dict[Item, float] = {}  # the share of its terms that a correction must have in common
    for item in reversed(story):
        if item.kind not in ("rule", "later", "request"):
            continue
        for other in {latest[term]: None for term in sorted(item.terms & latest.keys())}:
            share = len(item.terms & other.terms) / min(len(item.terms), len(other.terms))
            if other.exchange > item.exchange and share >= needed[other]:
                item.needs.append(other)
                break
        if cues.CORRECTION.among(item.words):
            needed[item] = 0.3
        elif any(term[0].isdigit() for term in item.terms):  # perhaps the same, with a new number
            needed[item] = 0.6
        if item in needed:
            for term in item.terms:
                latest.setdefault(term, item)
