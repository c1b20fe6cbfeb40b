"""Reading messages into a record. Only a text block of the user's own is ever "user"."""

import re
from collections.abc import Iterable

from ctxlab.core.blocks import Kind, content_of, kind_of, text_of
from ctxlab.core.errors import InvalidMessage
from ctxlab.core.frozen import Json
from ctxlab.summary.carry import TITLE, carry_over, is_summary, take_note
from ctxlab.summary.record import Record
from ctxlab.summary.tools import Tools, without_reminders
from ctxlab.text.display import one_line
from ctxlab.text.prose import names, sentences

# How Claude Code begins the text that it writes in the user's role.
_CLIENT_TEXT = re.compile(
    r"\s*(?:<(?:system-reminder|local-command-|command-|bash-|ide_|task-notification"
    r"|user-prompt-submit-hook)|\[Request interrupted|Caveat: The messages below"
    r"|Stop hook feedback:)"
)
_SKILL_TEXT = "Base directory for this skill:"
_TYPED_COMMAND = re.compile(r"<command-(?:name|args)>([^<]*)</command-")


def read_messages(messages: Iterable[Json]) -> Record:
    """Plain messages do not say who wrote a text, so the client's own markers have to."""
    reader = Reader()
    first = True
    for message in messages:
        if not isinstance(message, dict):
            raise InvalidMessage('A summary is of a list of messages, as [{"role": ..., ...}].')
        expands = False  # a command's or a skill's text comes straight after its call
        for data in content_of(message):
            kind = kind_of(str(message.get("role")), data)
            text = text_of(data) if data.get("type") == "text" else ""
            if first and message.get("role") == "user" and is_summary(text):
                kind = "summary"
            elif kind == "prompt" and _CLIENT_TEXT.match(text):
                kind = "injected"
            if kind == "prompt" and (expands or text.startswith(_SKILL_TEXT)):
                reader.record.add("tool", text, "a skill")
            else:
                reader.add(kind, data)
            first = False
            expands = text.startswith("<command-message>") or reader.tools.launched_skill(data)
    return reader.record


class Reader:
    def __init__(self) -> None:
        self.record = Record()
        self.tools = Tools(self.record)

    def add(self, kind: Kind, data: Json) -> None:
        match kind:
            case "prompt":
                self.user(without_reminders(text_of(data)))
            case "reply":
                self._reply(text_of(data))
            case "thinking":
                self.record.add("thought", text_of(data))
            case "call":
                self.tools.call(data)
            case "result":
                self.tools.result(data)
            case "summary":
                carry_over(text_of(data), self.record)
            case "injected":
                self._injected(text_of(data))
            case "media":
                self._attachment(data)

    def user(self, text: str) -> None:
        record = self.record
        if TITLE.search(text):  # a pasted note, which is news only at the start of a session
            text = take_note(text, Record() if record.turn else record)
        if not text.strip():
            return
        record.close_turn()
        record.turn += 1
        self.tools.named.update(names(text[:2000]))
        record.state, record.actions = "in progress", {}
        record.add("user", text, self.tools.occasion_of(text))

    def _reply(self, text: str) -> None:
        if not text.strip():
            return
        record = self.record
        failure = record.failures[-1] if record.failures else None
        if failure and not failure.sequel and failure.call == next(reversed(record.actions), None):
            said = "".join(sentences(text[:1000])[:2])
            failure.sequel = f"The agent then said: {one_line(said, 200)}"
        record.state = "answered"  # until a call shows that it was only a remark
        record.calls_since_reply = 0
        record.add("agent", text)

    def _injected(self, text: str) -> None:
        text = text.removeprefix("<system-reminder>").lstrip()
        if text.startswith("[Request interrupted"):
            self.record.state = "interrupted"
        elif text.startswith("<command-message>"):  # a command that the user typed as a prompt
            self.user(" ".join(_TYPED_COMMAND.findall(text)))
        elif text.startswith("<task-notification>"):
            self.record.add("tool", text, "a background task")

    def _attachment(self, data: Json) -> None:
        if text := text_of(data):
            self.record.add("brief", text, "an attached document")
        else:
            self.record.attachments += 1
