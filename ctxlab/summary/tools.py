"""What the tool calls did: files changed, tasks, test runs, commits, errors and documents read."""

import posixpath
import re
from collections.abc import Callable
from fnmatch import fnmatchcase

from ctxlab import claude_code
from ctxlab.summary import shell
from ctxlab.summary.calls import CallMade, relative
from ctxlab.summary.code import LINE_NUMBER, Code, Excerpt
from ctxlab.summary.items import Item, Output, Record
from ctxlab.summary.passages import is_prose, quoted_items
from ctxlab.text.display import one_line
from ctxlab.text.names import names

STALE = "files were changed after it"
AS_SEEN = "as far as the calls show"
DOCUMENT_CHARS = 6000  # so much is read of a document that is no plan or ticket
SHORT_RESULT = 300  # characters; a result of this size can be quoted whole

_WRITES = re.compile(r"write|edit|create|replace|insert", re.IGNORECASE)
_NEW_TEXT = ("content", "new_string", "new_source", "new_str", "file_text")
_PATCHED = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)", re.MULTILINE)
_TICKET = re.compile(  # a tool such as get_issue, but not issue_refund; or a command that shows one
    r"^(?=\S*(?:get|read|view|fetch))\S*(?:issue|ticket|jira)|\b(?:issue|pr) view|\bbd show",
    re.IGNORECASE,
)
_DOCUMENT = re.compile(r"\.(?:md|txt|rst)\b|https?://")
_BOOKKEEPING = re.compile(r'^\W*"(?:id|\w+(?:Id|At|_id|_at))":')  # a ticket's ids and times
_JSON_BREAK = re.compile(r'\\n|(?<=["\]}]),(?= ?["{])')
_REPORTED_ERROR = re.compile(r'\{\s*"(?:(?:ok|success)": ?false|error": ?["{])|Error:')


class Tools:
    """Turns each call and its result into items of a record."""

    def __init__(self, record: Record, clean: Callable[[str], str]) -> None:
        self.record = record
        self.clean = clean  # for a whole text, before any of it is quoted
        self.named: set[str] = set()  # the files and addresses that the user has pointed at
        self.reads_documents = True
        self.for_ledger: list[CallMade] = []  # the calls that no other item tells of
        self._code = Code()
        self._edited: dict[str, None] = {}  # the files that the story's next "edited" names
        self._uncommitted: dict[str, None] = {}  # paths
        self._told: dict[str, Item] = {}  # this exchange's items that a later call replaces
        self._outdated: set[Item] = set()
        self._failures: dict[str, Item] = {}  # by the call's label, until that call succeeds

    def start_exchange(self) -> None:
        self._edited, self._told = {}, {}

    def finish(self) -> None:
        record = self.record
        self._code.quote_last_edits(record)
        self._code.quote(record, self.clean)
        left = [path for path in reversed(self._uncommitted) if ("file", path) in record.current]
        left = [posixpath.basename(p) for p in left if record.current["file", p].who == "Changed"]
        if left and record.calls.keys() & claude_code.SHELL_TOOLS:  # without a shell, none can be
            told = one_line(f"edits to {', '.join(left)}", 160)
            record.current["committed", ""] = record.item("state", "Not committed", told, AS_SEEN)
        self.record.story = [item for item in self.record.story if item not in self._outdated]

    def result(self, call: CallMade, output: str, is_error: bool) -> None:
        """Note what one call came to."""
        failed = is_error or (not call.path and bool(_REPORTED_ERROR.match(output)))
        call.mishap = "failed" if failed else ""
        label = call.label(self.record.root)
        if self._changed_files(call):
            return
        if call.tool in claude_code.TODO_TOOLS:
            self._tasks(call, output)
        elif call.tool == claude_code.PLAN_TOOL:
            self._plan(call.text("plan"), "the plan that the user approved")
        elif call.command:
            self._command(call, label, self.clean(output))
        elif not call.tool.endswith(claude_code.QUESTION_TOOL):
            if call.tool in claude_code.READ_TOOLS and not failed:
                self._read(one_line(relative(call.path, self.record.root)), output)
            elif call.tool not in (*claude_code.READ_TOOLS, *claude_code.SEARCH_TOOLS):
                self.for_ledger.append(call)
            if failed:
                self._failure(label, self.clean(output))
            else:
                self._document(call, label, output)
        if not call.mishap and (failure := self._failures.pop(label, None)):
            self._outdated.add(failure)
        self.record.outputs.append(Output(label, output, self.record.exchange, self.record.source))

    def _tell(self, key: str, items: list[Item]) -> None:
        """Add to the story, in place of what this exchange told under the same key."""
        if earlier := self._told.get(key):
            self._outdated.add(earlier)
        self._told[key] = items[0]
        self.record.tell(items)

    # ---- Files

    def _changed_files(self, call: CallMade) -> bool:
        """Note the files that an editing tool changed. False for any other tool."""
        if call.path and _WRITES.search(call.text("command") or call.tool):
            changes = [("Update", call.path)]
        elif "patch" in call.tool or call.command.startswith("apply_patch"):
            changes = _PATCHED.findall(
                "\n".join(map(str, [call.command, *call.arguments.values()]))
            )
        else:
            return False
        for verb, path in [] if call.mishap else changes:
            path = one_line(relative(path, self.record.root))
            if verb == "Delete":
                self._removed(path, "")
            else:
                self._edit(call, path)
        return bool(changes)

    def _read(self, path: str, text: str) -> None:
        self._code.excerpts.append(Excerpt(path, text, self.record.source, is_written=False))
        known = self.record.current.get(("file", path))
        if path and (known is None or known.who != "Changed"):
            self.record.current["file", path] = self.record.item("read", "Read", path)

    def _edit(self, call: CallMade, path: str) -> None:
        record = self.record
        edits = [call.arguments, *call.listed("edits")]
        new = "\n".join(str(edit[key]) for edit in edits for key in _NEW_TEXT if key in edit)
        old = "\n".join(str(edit.get("old_string", "")) for edit in edits)
        if "/.claude/plans/" in call.path:
            self._plan(call.text("content"), f"the agent's plan, in {posixpath.basename(path)}")
            return
        record.current["file", path] = record.item("file", "Changed", path)
        for key in ("test", "commit"):
            if last := record.current.get((key, "")):
                last.note = STALE
        self._edited[posixpath.basename(path)] = None
        self._tell(
            "edits", [Item("deed", "Did", one_line(f"edited {', '.join(self._edited)}", 300))]
        )
        self._uncommitted[path] = None
        if "content" in call.arguments:
            self._code.forget(path)
        self._code.excerpts.append(Excerpt(path, new, record.source, is_written=True, replaced=old))

    def _removed(self, pattern: str, target: str) -> None:
        """A deleted or moved file is no longer a changed one. A command's paths may be shorter."""
        record = self.record
        pattern = posixpath.normpath(relative(pattern, record.root))
        shapes = (pattern, f"{pattern}/*", f"*/{pattern}", f"*/{pattern}/*")
        for key, item in list(record.current.items()):
            # A bare name is taken to be in the project's top folder.
            path = posixpath.join(record.root, item.text) if "/" in pattern else item.text
            fits = shapes if "/" in pattern else shapes[:2]
            if item.who in ("Changed", "Read") and any(fnmatchcase(path, shape) for shape in fits):
                del record.current[key]
                self._code.forget(item.text)
        told = one_line(f"{pattern} to {relative(target, record.root)}" if target else pattern)
        record.current["file", pattern] = record.item(
            "file", "Moved" if target else "Deleted", told
        )
        record.tell([Item("deed", "Did", f"{'moved' if target else 'deleted'} {told}", boost=0.5)])

    # ---- Shell commands

    def _command(self, call: CallMade, label: str, output: str) -> None:
        record, steps = self.record, shell.steps_of(call.command)
        deeds = list(shell.shipped(call.command, output))
        if shell.runs_tests(steps):
            verdict, shown = shell.verdict_of(output, bool(call.mishap))
            call.mishap = "failed" if verdict == "failed" else call.mishap
            text = f"{label} {verdict}." + (f" Output: {shown}" if shown else "")
            record.current["test", ""] = record.item("state", "Last test run", text)
            self._tell("tests", [Item("deed", "Did", f"tests {verdict}")])
        elif call.mishap:
            self._failure(label, output)
        elif not deeds:
            self._document(call, label, output)
        removed = [] if call.mishap else list(shell.removed(steps))
        if re.search(r"\bgit .*commit", call.command) and not call.mishap:
            record.current.pop(("committed", ""), None)
            self._uncommitted = {}
        if branch := shell.branch_in(call.command, output):
            record.current["branch", ""] = record.item("state", "Branch", branch, "when last seen")
        for path, target in removed:
            self._removed(path, target)
        for deed in deeds:
            self._shipped(deed)
        if not deeds and len(removed) < len(steps):
            self.for_ledger.append(call)

    def _shipped(self, deed: str) -> None:
        """Note a commit, a push or a pull request."""
        record = self.record
        record.tell([Item("deed", "Did", deed)])
        if deed.startswith("committed "):
            text = deed.removeprefix("committed ")
            record.current["commit", ""] = record.item("state", "Last commit", text)
            self.start_exchange()  # later edits and test runs are told after the commit
        elif (last := record.current.get(("commit", ""))) and deed not in last.text:
            last.text += f"; then {deed}"

    def _failure(self, label: str, output: str) -> None:
        if output.startswith("<tool_use_error>"):  # a slip in using a tool, not in the work
            return
        if earlier := self._failures.get(label):
            self._outdated.add(earlier)
        self._failures[label] = Item(
            "error", "Tool data", shell.telling_line(output), f"{label} failed"
        )
        self.record.tell([self._failures[label]])

    # ---- Tasks, plans and documents

    def _tasks(self, call: CallMade, output: str) -> None:
        current = self.record.current
        if call.mishap:
            return
        if call.tool == "TodoWrite":  # it replaces the whole list
            for old in [old for old in current if old[0] == "task"]:
                del current[old]
            for at, todo in enumerate(call.listed("todos")):
                set_task(self.record, f"~{at}", str(todo.get("status")), str(todo.get("content")))
        elif call.tool == "TaskCreate":
            number = re.search(r"#\d+", output)
            key = number[0] if number else f"~{len(current)}"
            set_task(self.record, key, "pending", f"{key if number else ''} {call.text('subject')}")
        elif task := current.get(("task", key := f"#{call.arguments.get('taskId')}")):
            subject = f"{key} {call.text('subject')}" if call.text("subject") else task.text
            set_task(self.record, key, call.text("status") or task.note, subject)

    def _plan(self, text: str, note: str) -> None:
        """A new version of a plan replaces the last one of this exchange."""
        if items := quoted_items(text, "brief", "Tool data", note):
            if earlier := self._told.get("plan"):
                self._outdated.update(i for i in self.record.story if i.source == earlier.source)
            self._tell("plan", items)

    def _document(self, call: CallMade, label: str, output: str) -> None:
        """Quote output that cannot simply be read again from the project's files."""
        is_ticket = _TICKET.search(label) is not None
        is_named = bool(_DOCUMENT.search(label)) and not self.named.isdisjoint(names(label))
        on_disk = call.command or call.path or call.tool in claude_code.SEARCH_TOOLS
        if (on_disk or not self.reads_documents) and not (is_ticket or is_named):
            return
        text = LINE_NUMBER.sub("", self.clean(output)[: DOCUMENT_CHARS * 2])
        if len(text) > SHORT_RESULT and text.startswith(("{", "[")):  # prose inside JSON
            text = _JSON_BREAK.sub("\n", text)
        if is_ticket or (is_named and is_prose(text)):
            items = quoted_items(text, "brief", "Tool data", label)
            self.record.tell([item for item in items if not _BOOKKEEPING.search(item.text)])
        elif not on_disk and (len(text) <= SHORT_RESULT or is_prose(text)):
            items = quoted_items(text[:DOCUMENT_CHARS], "data", "Tool data", label)
            if len(items) > 1 or any(len(item.terms) > 2 for item in items):  # more than "ok"
                self.record.tell(items)


def set_task(record: Record, key: str, status: str, subject: str) -> None:
    """Note an entry of the agent's task list."""
    task = record.item("task", "Task", one_line(subject, 240), one_line(status, 20))
    task.boost = 0.4 if status == "completed" else 1
    record.current["task", key] = task
    if status == "deleted":
        del record.current["task", key]
