"""Goes through a thread in the order it was written, and works out what each call was sent.

A call's context is the path from its first line back to the root, with three amendments: a
response brings all its lines and all its tool results; a compaction brings the rows that it
preserved; and the client's own error messages are left out. Usually that path only extends the
last one, so only its new end is walked. After a rewind, it is walked back as far as the last
response that both paths share.
"""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, takewhile

from msgspec import Struct

from ctxlab.claude_code import CLEARED_RESULT
from ctxlab.core.events import Blocked, Event, Logged, Refused
from ctxlab.speakers import command_in
from ctxlab.transcripts.builder import LogBuilder
from ctxlab.transcripts.drafts import DraftBlock
from ctxlab.transcripts.formats.claude.records import Boundary, ClaudeRecord
from ctxlab.transcripts.formats.claude.thread import (
    CLEARING,
    COMPACTION,
    Thread,
    ThreadResponse,
    ThreadRow,
)

NO_PLACE = -1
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
        self.tip: ThreadRow | None = None  # the context is the path that ends here
        self.reached = -1  # the index of the last row that has been dealt with
        # What the context holds, in order. A response that is on the path itself has the index
        # of its first block, since a rewind can start again from there; all else has NO_PLACE.
        self.present: dict[ThreadRow | ThreadResponse, int] = {}
        self.root = -1  # the index of the row at which the path starts, if it is a compaction's
        self.cleared: dict[DraftBlock, DraftBlock] = {}
        self.anchored: dict[ThreadResponse | ThreadRow, list[Event]] = {}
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

    def _respond(self, row: ThreadRow, response: ThreadResponse) -> None:
        self._move_to(row.parent)
        if self.thread.system_turns:
            self._notices_last(row.time)
        called = None if response.id in self.counted else response.called()
        if self.timed:
            self._catch_up(row.time)
        self.present.pop(response, None)
        self.present[response] = len(self.log.context)
        if called:
            self.log.call(called, response.reply)
        else:
            self.log.add(response.reply, row.time)
        for event in self.anchored.get(response, ()):
            self.log.note(event)
        if response.results:
            self.log.add(_results(response.results), response.results[-1].time)
        self.tip, self.reached = row, row.index

    def _notices_last(self, time: float) -> None:
        """Move the `system` messages that a /compact left to after the prompt that follows it."""
        context = self.log.context
        unread = [*takewhile(lambda draft: draft.role != "assistant", reversed(context))][::-1]
        ordered = sorted(unread, key=lambda draft: draft.role == "system")
        if ordered != unread:
            rule = "The client sends its system messages after the user's."
            self.log.edit([*context[: -len(unread)], *ordered], "mended", rule, time)

    def _mark(self, row: ThreadRow, record: ClaudeRecord) -> None:
        """Log a compaction, a clearing of old results, or a request that was too long."""
        self._move_past(row.index)
        if row.mark == COMPACTION:
            self._compact(row, record)
        elif row.mark == CLEARING:
            self._clear(row, record.microcompact_metadata or Boundary())
        elif record.api_error_status:
            self.log.note(Refused(time=row.time, rule="The API refused the request as too long."))
        else:
            self.log.note(Blocked(time=row.time, rule="The client said: prompt is too long."))

    def _compact(self, row: ThreadRow, record: ClaudeRecord) -> None:
        self._catch_up(row.time)
        for event in self.anchored.get(row, ()):
            self.log.note(event)
        written = self._written_with(row)
        self.tip, self.present, self.root = written[-1], {}, row.index
        drafts = [draft for draft, _ in self._expand(self._with_preserved(written), 0)]
        about = record.compact_metadata or Boundary()
        trigger = about.trigger if about.trigger in ("manual", "idle", "reactive") else "auto"
        instructions = _instructions(written) if trigger == "manual" else ""
        summaries = [r for r in written if any(draft.kind == "summary" for draft in r.drafts)]
        self.log.compact(
            drafts,
            row.time,
            trigger,
            tokens_before=about.pre_tokens or 0,
            instructions=instructions,
            id=summaries[0].uuid if summaries else "",
        )

    def _written_with(self, boundary: ThreadRow) -> list[ThreadRow]:
        """The boundary, the summary, and what the client attached before anyone spoke again."""
        rows, last = {boundary}, boundary
        for row in self._after(boundary):
            if row.response or row.mark or any(draft.kind == "prompt" for draft in row.drafts):
                break
            if row.parent in rows:
                rows.add(last := row)
        return _stretch(boundary, last)

    def _after(self, row: ThreadRow) -> Iterator[ThreadRow]:
        return map(self.thread.rows.__getitem__, range(row.index + 1, len(self.thread.rows)))

    def _clear(self, row: ThreadRow, about: Boundary) -> None:
        ids = set(about.compacted_tool_ids)
        results = [
            draft
            for draft in self.log.context
            if draft.data["type"] == "tool_result"
            and draft.data["tool_use_id"] in ids
            and not draft.replaces
        ]
        for old in results:
            data = old.data | {"content": CLEARED_RESULT}
            new = DraftBlock(
                old.role, old.kind, data, len(CLEARED_RESULT), old.tool, old.path, replaces=old
            )
            self.cleared[old] = new
        if ids:  # some may be older than the file
            drafts = [self.cleared.get(draft, draft) for draft in self.log.context]
            rule = f"The client cleared {len(ids):,} old tool results (micro-compaction)."
            self.log.edit(drafts, "cleared", rule, row.time)

    def _catch_up(self, time: float) -> None:
        """Log the events from other files that happened by this time."""
        while self.timed and self.timed[-1].time <= time:
            self.log.note(self.timed.pop())

    def _move_past(self, index: int) -> None:
        """Take in the last words before row `index`, which no call may ever have been sent."""
        rows = (self.thread.rows[at] for at in range(index - 1, self.reached, -1))
        if last := next((row for row in rows if row.drafts or row.response), None):
            self._move_to(last, sure=False)
        self.reached = index - 1

    def _move_to(self, row: ThreadRow | None, sure: bool = True) -> None:
        """Make the context the path that ends at `row`. Only a call's own path is `sure`."""
        path: list[ThreadRow] = []
        at, latest = row, len(self.thread.rows)
        while at is not None and (at is not self.tip or at.index >= latest):
            path.append(at)
            if at.rival and at.response:  # another result of a call: its response must be redone
                latest = min(latest, at.response.first.index)
            begun = at.response if at.response and at.response.first is at else None
            if begun and at.index <= latest and self.present.get(begun, NO_PLACE) != NO_PLACE:
                break  # the current path goes through this response too
            at = at.parent
        extends_tip = at is not None and not (path and at is path[-1])
        path.reverse()
        if extends_tip:
            if new := self._expand(path, len(self.log.context)):
                self._add(new)
        elif not self._switch(path, at.response if at else None, sure):
            return
        self.tip = row

    def _switch(self, path: list[ThreadRow], shared: ThreadResponse | None, sure: bool) -> bool:
        """Go over to another branch. Returns False if the path is only a stray row, written late.

        `path` starts at `shared`, the last response of both branches, or at a root if none is.
        """
        keep, root = self.present[shared] if shared else 0, self.root
        undone = self._forget_from(shared)
        if shared is None:
            self.root = path[0].index if path and path[0].mark == COMPACTION else -1
        kept = len(self.present)
        new = self._expand(path if shared else self._with_preserved(path), keep)
        drafts, old = [draft for draft, _ in new], self.log.context[keep:]
        if (held := set(old)) <= set(drafts):  # nothing left, so this is no rewind
            if drafts[: len(old)] != old:  # but the blocks do not stand where the path puts them
                self.present |= dict.fromkeys(self._forget_after(kept), NO_PLACE)
            self._add([item for item in new if item[0] not in held])
            return True
        # What no context has held before is new speech, not part of the going back.
        known = max((at + 1 for at, draft in enumerate(drafts) if draft.placed), default=0)
        if not (sure or any(draft.kind == "prompt" for draft in drafts[known:])):
            self._forget_after(kept)
            self.present |= undone
            self.root = root
            return False
        self._go_back(keep, drafts[:known], new[known][1].time if new[known:] else 0.0)
        self._add(new[known:])
        return True

    def _go_back(self, keep: int, drafts: list[DraftBlock], time: float) -> None:
        """Log that the context is now its first `keep` blocks, and then `drafts`."""
        old = self.log.context[keep:]
        same = len([*takewhile(lambda pair: pair[0] is pair[1], zip(old, drafts, strict=False))])
        if not (keep or drafts):
            self.log.edit([], "reset", RESET, time)
        elif set(old[same:]).isdisjoint(drafts[same:]):
            self.log.rewind(keep + same, drafts[same:], REWOUND, time)
        else:  # some blocks stay, behind others that leave
            self.log.edit([*self.log.context[:keep], *drafts], "rewound", REWOUND, time)

    def _forget_from(
        self, response: ThreadResponse | None
    ) -> dict[ThreadRow | ThreadResponse, int]:
        """Take this response and all after it out of `present`, or everything. Returns those."""
        taken = []
        while self.present and (response is None or response in self.present):
            taken.append(self.present.popitem())
        return dict(reversed(taken))

    def _forget_after(self, count: int) -> list[ThreadRow | ThreadResponse]:
        """Leave only the first `count` entries in `present`. Returns the others, in order."""
        return [self.present.popitem()[0] for _ in range(len(self.present) - count)][::-1]

    def _add(self, items: list[tuple[DraftBlock, ThreadRow]]) -> None:
        for _, group in groupby(items, key=lambda item: item[0].role):
            drafts, rows = zip(*group, strict=True)
            self.log.add(list(drafts), rows[-1].time)

    def _with_preserved(self, path: list[ThreadRow]) -> list[ThreadRow]:
        """A path that starts at a compaction, with the rows that it kept put in their place."""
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

    def _expand(self, path: list[ThreadRow], start: int) -> list[tuple[DraftBlock, ThreadRow]]:
        """The drafts that these rows add to the context, in the order that the API is sent them.

        The rows are entered in `present`. `start` is the index that the first draft will have.
        """
        present = self.present
        rows = [row for row in path if (row.drafts or row.response) and row.response not in present]
        if not rows:
            return []
        items: list[tuple[DraftBlock, ThreadRow]] = []
        notices: list[tuple[DraftBlock, ThreadRow]] = []  # `system` messages follow the user's
        rivals = {row.rival: row for row in rows if row.rival}
        for row in rows:
            if (row.response or row) in present:
                continue
            if not (response := row.response):
                present[row] = NO_PLACE
                for draft in row.drafts:
                    (notices if draft.role == "system" else items).append((draft, row))
            elif response.first.index <= self.reached:  # or it is yet to come, whatever links say
                items += notices
                notices = []
                on_path = row is response.first and row.index > self.root  # not just preserved
                present[response] = start + len(items) if on_path else NO_PLACE
                results = _results([rivals.get(result, result) for result in response.results])
                items += [(draft, row) for draft in response.reply]
                items += [(self.cleared.get(draft, draft), row) for draft in results]
        return items + notices


def _instructions(written: list[ThreadRow]) -> str:
    """What the user typed after /compact, whose row is among those written with the summary."""
    drafts = [draft for row in written for draft in row.drafts if draft.origin == "command"]
    commands = filter(None, [command_in(draft.data["text"]) for draft in drafts])
    return next((command.arguments for command in commands if command.name == "compact"), "")


def _results(rows: list[ThreadRow]) -> list[DraftBlock]:
    """The drafts of these rows, with results before any text, as the API requires."""
    if len(rows) == 1:
        return rows[0].drafts
    drafts = [draft for row in rows for draft in row.drafts]
    return sorted(drafts, key=lambda draft: draft.kind != "result")


def _stretch(head: ThreadRow | None, tail: ThreadRow | None) -> list[ThreadRow]:
    """The path from `head` to `tail`, or nothing if there is none."""
    rows = []
    while tail is not None:
        rows.append(tail)
        if tail is head:
            return rows[::-1]
        tail = tail.parent
    return []
