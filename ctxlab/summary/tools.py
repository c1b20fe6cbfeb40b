"""What the tool calls did: files changed, tasks, failures, the last test run, briefs fetched."""

import re

from ctxlab.core.blocks import path_of, text_of
from ctxlab.core.frozen import Json
from ctxlab.summary import calls
from ctxlab.summary.record import Edit, Failure, Record
from ctxlab.text.display import one_line
from ctxlab.text.prose import base_name, defined_in, is_document, lines_of, names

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
        self.named: set[str] = set()  # what the user has pointed at, such as a file or a ticket
        self.briefs_only = False  # set while reading output that is too old to be quoted
        self._calls: dict[str, tuple[Json, str]] = {}  # by id, each with its label
        self._heard: list[tuple[str, str]] = []  # this round's results that may hold user words
        self._unfixed: dict[str, Failure] = {}

    def call(self, data: Json) -> None:
        record, label = self.record, calls.label_of(data)
        self._calls[str(data.get("id"))] = (data, label)
        self._heard = []
        record.state = "in progress"
        record.calls_since_reply += 1
        record.actions.pop(label, None)
        record.actions[label] = "no result yet"
        record.add("call", text_of(data))

    def result(self, data: Json) -> None:
        call, label = self._call_of(data)
        text = without_reminders(text_of(data))
        failed = bool(data.get("is_error"))
        if failed and text.startswith(_REFUSAL):
            self._refused(call, label, text)
            return
        self.record.add("tool", calls.command_of(call), "commands that the agent ran")
        if calls.is_test(call):  # an old "FAILED" would read as still true: keep only the verdict
            failed = self._tested(label, text, failed)
        elif failed or not self._took_effect(call, text):
            self._output(call, label, text, failed)
        self._shipped([] if failed else calls.shipped_by(call, text))
        self.record.actions[label] = "failed" if failed else ""
        if failed:
            self._failed(label, text)
        elif failure := self._unfixed.pop(label, None):
            failure.sequel = "The same call succeeded later."

    def launched_skill(self, data: Json) -> bool:
        return self._call_of(data)[0].get("name") == "Skill" and not data.get("is_error")

    def occasion_of(self, words: str) -> str:
        """What the user was reacting to, if these words came with a result."""
        first = words.strip().partition("\n")[0]
        occasion = next((why for why, text in self._heard if first in text), "")
        if occasion:  # now that the user is known to have said it, the tool's copy can go
            entries = self.record.entries
            entries[-20:] = [e for e in entries[-20:] if e.voice != "brief" or first not in e.text]
        return occasion

    def _call_of(self, result: Json) -> tuple[Json, str]:
        return self._calls.get(str(result.get("tool_use_id")), ({}, "a tool"))

    def _refused(self, call: Json, label: str, text: str) -> None:
        record = self.record
        record.actions[label] = "refused"
        self._heard.append((f"refusing {label}", text))
        record.add("tool", calls.new_text_of(calls.arguments_of(call)), f"{label}, not applied")
        # Any tool could print this, so on its own it stays a tool's text.
        record.add("brief", text.partition(_REASON)[2], f"the refusal of {label}")

    def _failed(self, label: str, text: str) -> None:
        if text.startswith("<tool_use_error>"):  # a slip in using a tool, not a fault in the work
            return
        lines = [line for line in text.splitlines() if line.strip()] or ["none"]
        telling = [line for line in lines if _TELLING.search(line)] or lines[-1:]
        line = max(telling[:8], key=lambda line: min(len(line.split()), 8))
        if earlier := self._unfixed.get(label):  # one item for a call that keeps failing
            earlier.line, earlier.turn, earlier.sequel = one_line(line, 200), self.record.turn, ""
        else:
            self._unfixed[label] = Failure(label, one_line(line, 200), self.record.turn)
            self.record.failures.append(self._unfixed[label])

    def _tested(self, label: str, text: str, failed: bool) -> bool:
        """Note how a test run ended. A pipe can hide the exit code, so read the output too."""
        lines = [line for line in text[-20_000:].splitlines() if line.strip()]
        bad = [line for line in lines if _FAILED.search(line)]
        good = [] if failed or bad else [line for line in lines if _PASSED.search(line)]
        verdict = "failed" if failed or bad else "passed" if good else "gave no verdict"
        shown = bad[:2] + bad[2:][-1:] or good[-1:] or lines[-1:]
        output = " … ".join(one_line(line, 140) for line in shown)
        self.record.last_test = f"{label} {verdict}." + (f" Output: {output}" if output else "")
        self.record.edited_since_test = False
        self.record.deeds[self.record.turn].tests = verdict
        return verdict == "failed"

    def _shipped(self, steps: list[str]) -> None:
        record = self.record
        for step in steps:
            record.deeds[record.turn].shipped.append(step)
            if step.startswith("committed "):
                record.last_commit = step.removeprefix("committed ")
                record.edited_since_commit = False
            elif record.last_commit and step not in record.last_commit:
                record.last_commit += f"; then {step}"

    def _took_effect(self, call: Json, text: str) -> bool:
        """Note what a call changed. False if it changed nothing, so that its output matters."""
        record, name, given = self.record, str(call.get("name")), calls.arguments_of(call)
        if name in ("TodoWrite", "TaskCreate", "TaskUpdate"):
            self._planned(name, given, text)
        elif name == "ExitPlanMode":
            record.add("brief", str(given.get("plan") or text), "the agent's approved plan")
        elif name == "AskUserQuestion":
            asked = [str(item.get("question")) for item in calls.dicts_in(given.get("questions"))]
            record.add("agent", "\n".join(asked))
            record.add("brief", text, name)
            self._heard.append(("answering", text))
        elif paths := calls.changed_by(call):
            self._changed(paths, given)
        else:
            return False
        return True

    def _planned(self, name: str, given: Json, text: str) -> None:
        tasks = self.record.tasks
        self.record.tasks_turn = self.record.turn
        if name == "TodoWrite":
            tasks.clear()
            for at, todo in enumerate(calls.dicts_in(given.get("todos"))):
                tasks[f"~{at}"] = (str(todo.get("status")), str(todo.get("content")))
        elif name == "TaskCreate":
            number = re.search(r"#\d+", text)
            tasks[number[0] if number else f"~{len(tasks)}"] = (
                "pending",
                str(given.get("subject")),
            )
        elif (key := f"#{given.get('taskId')}") in tasks:
            status, subject = tasks[key]
            tasks[key] = (str(given.get("status", status)), str(given.get("subject", subject)))

    def _changed(self, paths: list[str], given: Json) -> None:
        record = self.record
        record.edited_since_test = record.edited_since_commit = True
        for path in paths:
            record.changed[path] = record.changed.pop(path, [])  # the latest goes last
            record.deeds[record.turn].edited[base_name(path)] = None
        for edit in [] if self.briefs_only else [given, *calls.dicts_in(given.get("edits"))]:
            old, new = str(edit.get("old_string", "")), calls.new_text_of(edit)
            record.removed.update(lines_of(old))
            record.removed.difference_update(lines_of(new))
            before, after, own = defined_in(old), defined_in(new), record.changed[paths[0]]
            own[:] = [name for name in own if name in after or name not in before]
            own += [name for name in after if name not in before and name not in own]
            record.edits += [Edit(paths[0], old, new, record.turn)] if old or new else []
            record.add("file", new, paths[0])

    def _output(self, call: Json, label: str, text: str, failed: bool) -> None:
        ticket = not failed and calls.is_ticket(label)
        pointed_at = calls.only_shows(call) and not self.named.isdisjoint(names(label))
        if self.briefs_only and not (ticket or pointed_at):
            return
        path = "" if failed else path_of(call)
        if text.startswith(("{", "[{")):  # a service's answer, with its prose on one long line
            text = _JSON_BREAK.sub("\n", text)
        text = _LINE_NUMBER.sub("", text)
        document = not failed and is_document(text)
        if ticket or (pointed_at and document):
            self.record.add("brief", text, label)
        elif document:
            self.record.add("document", text, label)
        else:
            self.record.add("file" if path else "tool", text, path or label)
