"""Goes through a thread in the order it was written, and works out what each call was sent.

A call's context is the path from its first line back to the root, with three amendments: a
response brings all its lines and all its tool results; a compaction brings the rows that it
preserved; and the client's own error messages are left out. Usually that path only extends the
last one, so only its new end is walked.
"""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, islice, takewhile

from msgspec import Struct

from ctxlab.core.blocks import text_of
from ctxlab.core.events import Blocked, Event, Logged, Refused
from ctxlab.transcripts.builder import LogBuilder
from ctxlab.transcripts.claude.records import Boundary, Record
from ctxlab.transcripts.claude.speakers import between
from ctxlab.transcripts.claude.thread import CLEARING, COMPACTION, Response, Row, Thread
from ctxlab.transcripts.drafts import Draft

CLEARED = "[Old tool result content cleared]"
REWOUND = "The next call continued from another point of the conversation: a rewind or a branch."
RESET = "The conversation started again from nothing: /clear, or a rewind to its first prompt."


class Aside(Struct):
    """An event from another file: a sub-agent's run, or a summarising call."""

    event: Event
    # Where it belongs. With neither, its time places it.
    tool_use_id: str = ""  # after the response that made this tool call
    uuid: str = ""  # before the first compaction after this row


class Walk:
    def __init__(self, thread: Thread, asides: list[Aside], counted: set[str]) -> None:
        """`counted` holds the responses that belong to another thread, and are copies here."""
        self.thread, self.counted = thread, counted
        self.log = LogBuilder(thread.model)
        self.tip: Row | None = None  # the context is the path that ends here
        self.reached = -1  # the index of the last row that has been dealt with
        self.present: set[Row | Response] = set()
        self.cleared: dict[Draft, Draft] = {}
        self.anchored: dict[Response | Row, list[Event]] = {}
        self.timed: list[Event] = []
        boundaries = [row.index for row in thread.rows if row.mark == COMPACTION] if asides else []
        for aside in asides:
            row = thread.by_uuid.get(aside.uuid)
            if call := thread.calls.get(aside.tool_use_id):
                self.anchored.setdefault(call[1], []).append(aside.event)
            elif row and (at := bisect(boundaries, row.index)) < len(boundaries):
                self.anchored.setdefault(thread.rows[boundaries[at]], []).append(aside.event)
            else:
                self.timed.append(aside.event)
        self.timed.sort(key=lambda event: -event.time)

    def events(self, window: int = 0) -> tuple[Logged, ...]:
        rows = self.thread.rows
        for row in rows:
            if row.response is not None and row.response.first is row:
                self._respond(row, row.response)
            elif row.record is not None:
                self._mark(row, row.record)
            elif row.parent is None and row.index:  # keep the old conversation's last words
                self._move_past(row.index)
        self._move_past(len(rows))
        self._catch_up(float("inf"))
        return self.log.finish("claude-code", window)

    def _respond(self, row: Row, response: Response) -> None:
        self._move_to(row.parent)
        if self.thread.system_turns:
            self._notices_last(row.time)
        called = None if response.id in self.counted else response.called()
        if self.timed:
            self._catch_up(row.time)
        if called:
            self.log.call(called, response.reply)
        else:
            self.log.add(response.reply, row.time)
        for event in self.anchored.get(response, ()):
            self.log.note(event)
        if response.results:
            self.log.add(_results(response.results), response.results[-1].time)
        self.present.add(response)
        self.tip, self.reached = row, row.index

    def _notices_last(self, time: float) -> None:
        """`system` messages left by a /compact are sent after the prompt that follows it."""
        context = self.log.context
        unread = [*takewhile(lambda draft: draft.role != "assistant", reversed(context))][::-1]
        ordered = sorted(unread, key=lambda draft: draft.role == "system")
        if ordered != unread:
            rule = "The client sends its system messages after the user's."
            self.log.edit([*context[: -len(unread)], *ordered], "mended", rule, time)

    def _mark(self, row: Row, record: Record) -> None:
        self._move_past(row.index)
        if row.mark == COMPACTION:
            self._compact(row, record)
        elif row.mark == CLEARING:
            self._clear(row, record.microcompact_metadata or Boundary())
        elif record.api_error_status:
            self.log.note(Refused(time=row.time, rule="The API refused the request as too long."))
        else:
            self.log.note(Blocked(time=row.time, rule="The client said: prompt is too long."))

    def _compact(self, row: Row, record: Record) -> None:
        self._catch_up(row.time)
        for event in self.anchored.get(row, ()):
            self.log.note(event)
        written = self._written_with(row)
        self.tip, self.present = written[-1], set()
        drafts = [draft for draft, _ in self._expand(self._with_preserved(written), self.present)]
        about = record.compact_metadata or Boundary()
        trigger = about.trigger if about.trigger in ("manual", "idle", "reactive") else "auto"
        instructions = self._instructions(written[-1]) if trigger == "manual" else ""
        self.log.compact(drafts, trigger, about.pre_tokens or 0, row.time, instructions)

    def _written_with(self, boundary: Row) -> list[Row]:
        """The boundary, the summary, and what the client attached before anyone spoke again."""
        rows, last = {boundary}, boundary
        for row in self._after(boundary):
            if row.response or row.mark or any(draft.kind == "prompt" for draft in row.drafts):
                break
            if row.parent in rows:
                rows.add(last := row)
        return _stretch(boundary, last)

    def _after(self, row: Row) -> Iterator[Row]:
        return map(self.thread.rows.__getitem__, range(row.index + 1, len(self.thread.rows)))

    def _instructions(self, last: Row) -> str:
        """The row of the /compact command is written after the summary that it asked for."""
        texts = [
            text_of(draft.data) for row in islice(self._after(last), 1) for draft in row.drafts
        ]
        commands = [text for text in texts if between("command-name", text) == "/compact"]
        return between("command-args", commands[0]) if commands else ""

    def _clear(self, row: Row, about: Boundary) -> None:
        ids = set(about.compacted_tool_ids)
        results = [
            draft
            for draft in self.log.context
            if draft.data["type"] == "tool_result"
            and draft.data["tool_use_id"] in ids
            and not draft.replaces
        ]
        for old in results:
            data = old.data | {"content": CLEARED}
            new = Draft(old.role, old.kind, data, len(CLEARED), old.tool, old.path, replaces=old)
            self.cleared[old] = new
        if ids:  # some may be older than the file
            drafts = [self.cleared.get(draft, draft) for draft in self.log.context]
            rule = f"The client cleared {len(ids):,} old tool results (micro-compaction)."
            self.log.edit(drafts, "cleared", rule, row.time)

    def _catch_up(self, time: float) -> None:
        while self.timed and self.timed[-1].time <= time:
            self.log.note(self.timed.pop())

    def _move_past(self, index: int) -> None:
        """Take in the last words before row `index`, which no call may ever have been sent."""
        rows = (self.thread.rows[at] for at in range(index - 1, self.reached, -1))
        if last := next((row for row in rows if row.drafts or row.response), None):
            self._move_to(last, sure=False)
        self.reached = index - 1

    def _move_to(self, row: Row | None, sure: bool = True) -> None:
        """Make the context the path that ends at `row`. Only a call's own path is `sure`."""
        path: list[Row] = []
        at, stop = row, self.tip
        while at is not None and at is not stop:
            path.append(at)
            if at.rival:
                stop = None
            at = at.parent
        path.reverse()
        if at is not None:
            if new := [
                r for r in path if (r.drafts or r.response) and r.response not in self.present
            ]:
                self._add(self._expand(new, self.present))
        elif not self._switch(path, sure):
            return
        self.tip = row

    def _switch(self, path: list[Row], sure: bool) -> bool:
        """Go over to a path that may have left the last one anywhere."""
        present: set[Row | Response] = set()
        new = self._expand(self._with_preserved(path), present)
        old = set(self.log.context)
        if old <= {draft for draft, _ in new}:
            new = [item for item in new if item[0] not in old]
        else:
            # What no context has held before is new speech, not part of the going back.
            known = max((i + 1 for i, (draft, _) in enumerate(new) if draft.placed), default=0)
            drafts, new = [draft for draft, _ in new[:known]], new[known:]
            if not (sure or any(draft.kind == "prompt" for draft, _ in new)):
                return False  # a stray row, written late
            time = new[0][1].time if new else 0.0
            self.log.edit(drafts, *(("rewound", REWOUND) if drafts else ("reset", RESET)), time)
        self.present = present
        self._add(new)
        return True

    def _add(self, items: list[tuple[Draft, Row]]) -> None:
        for _, group in groupby(items, key=lambda item: item[0].role):
            drafts, rows = zip(*group, strict=True)
            self.log.add(list(drafts), rows[-1].time)

    def _with_preserved(self, path: list[Row]) -> list[Row]:
        about = path[0].record.compact_metadata if path and path[0].record else None
        kept = about and (about.preserved_messages or about.preserved_segment)
        if not kept:
            return path
        by_uuid = self.thread.by_uuid
        rows = [by_uuid[uuid] for uuid in kept.uuids if uuid in by_uuid]
        if not rows:
            rows = _stretch(by_uuid.get(kept.head_uuid or ""), by_uuid.get(kept.tail_uuid or ""))
        anchor = by_uuid.get(kept.anchor_uuid or "")
        cut = path.index(anchor) + 1 if anchor in path else len(path)
        return [*path[:cut], *rows, *path[cut:]]

    def _expand(self, path: list[Row], present: set[Row | Response]) -> list[tuple[Draft, Row]]:
        """The drafts that these rows add to the context, in the order that the API is sent them."""
        items: list[tuple[Draft, Row]] = []
        notices: list[tuple[Draft, Row]] = []  # `system` messages wait for the end of the user's
        rivals = {row.rival: row for row in path if row.rival}
        for row in path:
            if (row.response or row) in present:
                continue
            if row.response:
                if row.response.first.index > self.reached:
                    continue  # it has not been given yet, whatever the links say
                present.add(row.response)
                results = [rivals.get(result, result) for result in row.response.results]
                items += notices
                items += [(draft, row) for draft in row.response.reply]
                items += [(self.cleared.get(d, d), row) for d in _results(results)]
                notices = []
            elif row.drafts:
                present.add(row)
                for draft in row.drafts:
                    (notices if draft.role == "system" else items).append((draft, row))
        return items + notices


def _results(rows: list[Row]) -> list[Draft]:
    """The API wants a message's results before any text in it."""
    if len(rows) == 1:
        return rows[0].drafts
    drafts = [draft for row in rows for draft in row.drafts]
    return sorted(drafts, key=lambda draft: draft.kind != "result")


def _stretch(head: Row | None, tail: Row | None) -> list[Row]:
    rows = []
    while tail is not None:
        rows.append(tail)
        if tail is head:
            return rows[::-1]
        tail = tail.parent
    return []
