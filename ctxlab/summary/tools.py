"""What the tool calls did: files changed, tasks, failures, the last test run, briefs fetched."""

import re

from ctxlab.core.blocks import path_of, text_of
from ctxlab.core.frozen import Json
from ctxlab.summary.record import Failure, Record
from ctxlab.summary.text import base_name, is_document, lines_of, names, one_line

_WRITES = re.compile(r"write|edit|create|replace|patch|insert", re.IGNORECASE)
_NEW_TEXT = ("content", "new_string", "new_source", "new_str", "file_text")
_SUBJECT = ("command", "cmd", "url", "pattern", "query", "description", "skill", "id", "path")
_TICKET = re.compile(r"^[^`]*(?:issue|ticket|jira)|\bissue view|\bbd show", re.IGNORECASE)
_FETCH = re.compile(r"(?:cat|curl|wget|type) ")  # of the commands, those that only show a document
_TEST = re.compile(
    r"(?:^|[;&|(]\s*)(?:\w+=\S* +|timeout \S+ +)*+"  # the start of a command, not a word in one
    r"(?!git |gh |grep |rg |cat |ls |echo |find |cd |rm |mkdir |sed |head |tail |wc |test |which )"
    r"(?!\w+ (?:install|add) )(?:[\w./-]+ +){0,3}?(?:[\w./-]*/(?=[a-z]+(?<!tests)(?<!test) ))?"
    r"(?:pytest|unittest|tests?(?::[\w-]+)?|jest|vitest|rspec|phpunit|ctest|tox|nextest)(?=\s|$)",
    re.MULTILINE,
)
_FAILED = re.compile(r"\bFAIL(?:ED)?\b|\b[1-9]\d* (?:failed|failing|failures?|errors?)\b")
_PASSED = re.compile(r"\bPASS\b|\b\d+ (?:passed|passing)\b|\b0 failures\b|(?:^|\] )(?:ok\s|OK\b)")
_TELLING = re.compile(r"error\b|fail|fatal|panic|denied|conflict|not found|\w:\d+:", re.IGNORECASE)
_LINE_NUMBER = re.compile(r"^ *\d+(?:→|\t)", re.MULTILINE)
_JSON_BREAK = re.compile(r'\\n|(?<=["\]}]),(?= ?["{])')
_REFUSAL = "The user doesn't want to"
_REASON = "the user said:"


def without_reminders(text: str) -> str:
    kept, *reminded = text.split("<system-reminder>")
    return kept + "".join([part.rpartition("</system-reminder>")[2] for part in reminded])


class Tools:
    def __init__(self, record: Record) -> None:
        self.record = record
        self._calls: dict[str, Json] = {}
        self._heard: list[tuple[str, str]] = []  # this round's results that may hold user words
        self._unfixed: dict[str, Failure] = {}
        self._named: set[str] = set()  # what the user has pointed at, such as a file or a ticket
        self._named_upto = 0

    def call(self, data: Json) -> None:
        self._calls[str(data.get("id"))] = data
        self._heard = []
        self.record.state = "in progress"
        self.record.actions.pop(label := label_of(data), None)
        self.record.actions[label] = "no result yet"
        self.record.add("call", text_of(data))

    def result(self, data: Json) -> None:
        call = self._calls.get(str(data.get("tool_use_id")), {})
        label, text = label_of(call), without_reminders(text_of(data))
        failed = bool(data.get("is_error"))
        if failed and text.startswith(_REFUSAL):
            self._refused(label, text)
            self.record.add(
                "tool", _new_text(_arguments(call)), f"{label}, refused, so not applied"
            )
            return
        if command := _arguments(call).get("command"):
            self.record.add("tool", str(command), "commands that the agent ran")
        if _is_test(call):
            failed = self._tested(label, text, failed)
        self.record.actions[label] = "failed" if failed else ""
        if failed:
            self._failed(label, text)
        elif failure := self._unfixed.pop(label, None):
            failure.sequel = "The same call succeeded later."
        if failed or not self._took_effect(call, text):
            self._output(call, label, text, failed)

    def launched_skill(self, data: Json) -> bool:
        call = self._calls.get(str(data.get("tool_use_id")), {})
        return call.get("name") == "Skill" and not data.get("is_error")

    def occasion_of(self, words: str) -> str:
        """What the user was reacting to, if these words came with a result."""
        occasion = next((why for why, text in self._heard if words.strip() in text), "")
        if occasion:  # now that the user is known to have said it, the tool's copy can go
            entries = self.record.entries
            entries[-9:] = [e for e in entries[-9:] if e[:2] != ("brief", words.strip())]
        return occasion

    def _refused(self, label: str, text: str) -> None:
        self.record.actions[label] = "refused"
        self._heard.append((f"refusing {label}", text))
        # Any tool could print this, so on its own it stays a tool's text.
        self.record.add("brief", text.partition(_REASON)[2].strip(), f"the refusal of {label}")

    def _failed(self, label: str, text: str) -> None:
        if text.startswith("<tool_use_error>"):  # a slip in using a tool, not a fault in the work
            return
        lines = [line for line in text.splitlines() if line.strip()] or ["no output"]
        telling = [line for line in lines if _TELLING.search(line)] or lines[-1:]
        line = max(telling[:8], key=lambda line: min(len(line.split()), 8))
        if earlier := self._unfixed.get(label):
            earlier.sequel = earlier.sequel or "It failed again."
        self._unfixed[label] = Failure(label, one_line(line, 200), self.record.turn)
        self.record.failures.append(self._unfixed[label])

    def _tested(self, label: str, text: str, failed: bool) -> bool:
        """Note how a test run ended. A pipe can hide the exit code, so read the output too."""
        lines = [line for line in text[-20_000:].splitlines() if line.strip()]
        bad = [line for line in lines if _FAILED.search(line)]
        good = [line for line in lines if _PASSED.search(line)]
        failed = failed or bool(bad)
        verdict = "failed" if failed else "passed" if good else "gave no verdict"
        shown = bad[:1] + bad[1:][-1:] or ([] if failed else good[-1:]) or lines[-1:]
        output = " … ".join(one_line(line, 140) for line in shown)
        self.record.last_test = f"{label} {verdict}." + (f" Output: {output}" if output else "")
        self.record.edited_since_test = False
        return failed

    def _took_effect(self, call: Json, text: str) -> bool:
        """Note what a call changed. False if it changed nothing, so that its output matters."""
        record, name, given = self.record, str(call.get("name")), _arguments(call)
        if name == "TodoWrite":
            todos = enumerate(_dicts(given.get("todos")))
            record.tasks = {
                f"~{n}": (str(t.get("status")), str(t.get("content"))) for n, t in todos
            }
        elif name == "TaskCreate" and (number := re.search(r"#\d+", text)):
            record.tasks[number.group()] = ("pending", str(given.get("subject")))
        elif name == "TaskUpdate" and (key := f"#{given.get('taskId')}") in record.tasks:
            status, subject = record.tasks[key]
            record.tasks[key] = (given.get("status") or status, given.get("subject") or subject)
        elif name == "ExitPlanMode":
            record.add("brief", str(given.get("plan") or text), "the agent's approved plan")
        elif name == "AskUserQuestion":
            asked = [str(item.get("question")) for item in _dicts(given.get("questions"))]
            record.add("agent", "\n".join(asked))
            self._heard.append(("answering", text))
            record.add("tool", text, name)
        elif (path := _path(call)) and _WRITES.search(f"{name} {given.get('command')}"):
            self._changed(path, given)
        else:
            return False
        return True

    def _changed(self, path: str, given: Json) -> None:
        record = self.record
        record.changed.pop(path, None)
        record.changed[path] = None
        record.edited_since_test = True
        for edit in [given, *_dicts(given.get("edits"))]:
            record.removed.update(lines_of(str(edit.get("old_string", ""))))
            record.removed.difference_update(lines_of(_new_text(edit)))
            record.add("file", _new_text(edit), path)

    def _output(self, call: Json, label: str, text: str, failed: bool) -> None:
        path = "" if failed else path_of(call)
        if text.startswith(("{", "[{")):  # a service's answer, with its prose on one long line
            text = _JSON_BREAK.sub("\n", text)
        text = _LINE_NUMBER.sub("", text)
        ticket = not path and _TICKET.search(label)
        fetched = _FETCH.match(str(_arguments(call).get("command", "cat ")))
        asked_for = fetched and not self._user_named().isdisjoint(names(label))
        if not failed and (ticket or (asked_for and is_document(text))):
            self.record.add("brief", text, label)
        else:
            self.record.add("file" if path else "tool", text, path or label)

    def _user_named(self) -> set[str]:
        for entry in self.record.entries[self._named_upto :]:
            if entry.voice == "user":
                self._named.update(names(entry.text[:2000]))
        self._named_upto = len(self.record.entries)
        return self._named


def label_of(call: Json) -> str:
    """A call in a few words, such as "Bash `pytest -q`"."""
    given, name = _arguments(call), one_line(str(call.get("name") or "a tool"), 60)
    subject = path_of(call) or next((str(given[key]) for key in _SUBJECT if given.get(key)), "")
    subject = subject or next((value for value in given.values() if isinstance(value, str)), "")
    if name == "ExitPlanMode" or not subject:
        return name
    subject = base_name(subject) if path_of(call) else subject
    subject = re.sub(r"^cd \S+ && ", "", subject).replace("`", "'")
    return f"{name} `{one_line(subject, 90)}`"


def _is_test(call: Json) -> bool:
    command = _arguments(call).get("command")
    if isinstance(command, str):
        return _TEST.search(command[:1000].partition("<<")[0]) is not None
    return re.search(r"(?:^|_|[Rr]un)[Tt]ests?$", str(call.get("name"))) is not None


def _new_text(edit: Json) -> str:
    return "\n".join([str(edit[key]) for key in _NEW_TEXT if key in edit])


def _path(call: Json) -> str:
    return path_of(call) or str(_arguments(call).get("path") or "")


def _arguments(call: Json) -> Json:
    given = call.get("input")
    return given if isinstance(given, dict) else {}


def _dicts(items: object) -> list[Json]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
