"""Reads a Claude Code transcript: sort its rows into threads, add the sub-agents, and walk them."""

import gc
from collections.abc import Iterable

from ctxlab.core.errors import TranscriptError
from ctxlab.core.frozen import Json
from ctxlab.core.trace import About, Trace
from ctxlab.transcripts.files import BadRecord, Source, version_of
from ctxlab.transcripts.formats.claude.agents import Family, Sidecar, agent_files, sidecar_of
from ctxlab.transcripts.formats.claude.records import (
    BOOKKEEPING,
    MESSAGE_TYPES,
    SAMPLE,
    TITLE_TYPES,
    ClaudeRecord,
    title_of,
)
from ctxlab.transcripts.formats.claude.thread import Thread
from ctxlab.transcripts.formats.claude.walk import Walk
from ctxlab.transcripts.naming import title_from

HIDDEN_HEAD = (
    "The file does not hold the system prompt and tools. Their size is taken to be the first "
    "call's, less its messages."
)
MADE_UP = (
    "This is ctxlab's sample: a scripted agent in a small window. Its recorded usage is "
    "simulated, and rules that stand in for a model wrote its summaries."
)
OTHER_FORMATS = {"role", "session_id", "parent_tool_use_id", "payload", "data", "response_metadata"}
NO_USAGE = "No response in this file has usage, so every size is estimated."


def recognises(record: Json) -> bool:
    type_ = str(record.get("type"))
    if type_ not in MESSAGE_TYPES and type_ not in BOOKKEEPING:
        return False
    # Other formats have the same types, so a row is known by its links or by what it lacks.
    return "sessionId" in record or "parentUuid" in record or OTHER_FORMATS.isdisjoint(record)


def read(source: Source) -> Trace:
    # Reading makes many objects and frees few, so the garbage collector would only cost time.
    # It is paused, and `_read` breaks the rows' cycles so that they are freed without it.
    collecting = gc.isenabled()
    gc.disable()
    try:
        return _read(source, free_rows=collecting)
    finally:
        if collecting:
            gc.enable()


def _read(source: Source, free_rows: bool) -> Trace:
    file = SessionRows(source, source.records(ClaudeRecord))
    family = file.family()
    if family.main is file.main:  # it is not a sub-agent's own file
        _read_other_files(source, family, (file.session_ids - {""}) | {source.path.stem})
    trace = file.trace(family, [MADE_UP] if file.window else [])
    if free_rows:  # a command that is about to exit has turned the collector off, and need not
        for row in family.main.rows:
            row.response = None
    return trace


class SessionRows:
    """One file's records, sorted into the main thread and inline sub-agents."""

    def __init__(self, source: Source, records: Iterable[tuple[int, ClaudeRecord]]) -> None:
        self.source = source
        self.main = Thread()
        self.sidechains: list[Thread] = []
        self.titles: dict[str, str] = {}
        self.session_ids: set[str] = set()
        self.version = self.cwd = ""
        self.window = 0  # only the sample and a stream state it
        self._by_key: dict[str | None, Thread] = {}  # by agent id, and by each row's uuid
        for line, record in records:
            if record.type in MESSAGE_TYPES:
                self.version = record.version or self.version
                self.cwd = self.cwd or record.cwd
                self.session_ids.add(record.session_id or "")
            else:
                self._note(record, source, line)
                if not record.uuid:  # with one, even an unknown record can be a link in the chain
                    continue
            try:
                (self._sidechain(record) if record.is_sidechain else self.main).take(record)
            except BadRecord as error:
                source.skip(line, error)
        for thread in (self.main, *self.sidechains):
            thread.close()

    def _note(self, record: ClaudeRecord, source: Source, line: int) -> None:
        if record.type not in BOOKKEEPING:
            source.skip_unknown(line, record.type)
        elif record.type in TITLE_TYPES and (title := title_of(record)):
            self.titles[record.type] = title
        elif record.type == SAMPLE and type(record.window) is int and 1_000 < record.window < 1e7:
            self.window = record.window

    def _sidechain(self, record: ClaudeRecord) -> Thread:
        """The sub-agent that this row belongs to. The oldest clients give it no id."""
        thread = self._by_key.get(record.agent_id or record.parent_uuid or "")
        if thread is None:
            continues = record.parent_uuid is not None or record.type != "user"
            if not (continues and self.sidechains and not record.agent_id):
                self.sidechains.append(Thread(record.agent_id or "", record.parent_uuid or ""))
            thread = self.sidechains[-1]
        self._by_key[record.agent_id or record.uuid] = thread
        return thread

    def threads(self) -> list[Thread]:
        """Those that hold anything. In a sub-agent's own file, the sub-agent comes first."""
        return [thread for thread in (self.main, *self.sidechains) if thread.has_messages]

    def family(self) -> Family:
        """The main thread, with the sub-agents that are in the same file."""
        threads = self.threads()
        if not threads:
            raise self.source.no_messages()
        family = Family(threads[0])
        for thread in threads[1:]:
            family.add(thread, Sidecar())
        return family

    def trace(self, family: Family, caveats: list[str]) -> Trace:
        walk = family.walk()
        events = walk.events(self.window)
        given = next(filter(None, map(self.titles.get, TITLE_TYPES)), "")
        about = About(
            title=given or title_from(family.main.drafts),
            client=f"Claude Code {version_of(self.version)}".strip(),
            window_inferred=not self.window,
            caveats=(*_caveats(walk, family), *caveats),
        )
        return self.source.trace(events, about, self.cwd)


def _caveats(walk: Walk, family: Family) -> list[str]:
    caveats = list(walk.log.caveats)
    if not walk.log.starts_midway:  # its own caveat says how the head is sized then
        caveats.insert(0, HIDDEN_HEAD if walk.log.metered else NO_USAGE)
    if walk.log.short_outputs > 1:
        caveats.append(
            f"For {walk.log.short_outputs:,} calls the client stored the output count before the "
            "reply had ended, so output tokens and cost are too low."
        )
    if family.missing:
        caveats.append(
            f"No transcript was found for {family.missing:,} of the sub-agents that were started, "
            "so their calls are not counted."
        )
    if copied := sum(response.copied for response in family.main.responses):
        caveats.append(
            f"This session is a fork: {copied:,} of its responses were copied from "
            "the original, and were paid for there."
        )
    return caveats


def _read_other_files(source: Source, family: Family, session_ids: set[str]) -> None:
    calls = source.path.parent / source.path.stem / "subagents/model-calls/calls.jsonl.record"
    for path in [*agent_files(source.path, session_ids), *filter(type(calls).exists, [calls])]:
        try:
            other = Source(path, source.skipped)
            if path is calls:
                family.add_model_calls(other.records(ClaudeRecord))
                continue
            for thread in SessionRows(other, other.records(ClaudeRecord)).threads():
                thread.agent_id = thread.agent_id or path.stem.removeprefix("agent-")
                family.add(thread, sidecar_of(path))
        except (TranscriptError, OSError):
            source.skip_file(path)
