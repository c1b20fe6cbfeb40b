"""Sub-agents and summarising calls, which have contexts of their own.

Clients have kept them in three places: inline, marked `isSidechain`; in `agent-*.jsonl` beside
the session; and under `<session>/subagents/`.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from ctxlab.core.errors import TranscriptError
from ctxlab.core.events import Called, Delegated
from ctxlab.core.usage import ApiUsage, read_usage
from ctxlab.transcripts.builder import call_event
from ctxlab.transcripts.files import Source, seconds
from ctxlab.transcripts.formats.claude.records import ClaudeRecord
from ctxlab.transcripts.formats.claude.thread import Thread
from ctxlab.transcripts.formats.claude.walk import Aside, Walk
from ctxlab.transcripts.naming import short_title

SUMMARISER = "acompact"  # how the id of the agent that writes a summary begins
MAX_NESTING = 8  # the client stops at three


class Sidecar(Struct, rename="camel"):
    """`agent-*.meta.json`"""

    description: str = ""
    tool_use_id: str = ""


def agent_files(session: Path, session_ids: set[str]) -> list[Path]:
    """The sub-agents' files of a session: those in its own folder, and those beside it."""
    nested = sorted((session.parent / session.stem / "subagents").rglob("agent-*.jsonl"))
    folder = session.parent.absolute()
    changed_at = folder.stat().st_mtime
    # A folder's time is coarse, so one that changed a moment ago may change again unseen.
    is_settled = time.time() - changed_at > 2
    by_session = (_agents_in if is_settled else _agents_in.__wrapped__)(folder, changed_at)
    beside = [path for id_ in session_ids for path in by_session.get(id_, ())]
    # A file that named no session may only just have been created.
    beside += [path for path in by_session.get(None, ()) if _session_of(path) in session_ids]
    return nested + sorted(path for path in beside if path.name != session.name)


@lru_cache(maxsize=8)
def _agents_in(folder: Path, changed_at: float) -> dict[str | None, list[Path]]:
    """A folder's agent files by session, found once for all its sessions until it changes."""
    by_session: dict[str | None, list[Path]] = {}
    for path in folder.glob("agent-*.jsonl"):
        by_session.setdefault(_session_of(path), []).append(path)
    return by_session


def _session_of(path: Path) -> str | None:
    with suppress(TranscriptError, OSError):
        records = Source(path).records(ClaudeRecord)
        return next((record.session_id for _, record in records if record.session_id), None)
    return None


def sidecar_of(path: Path) -> Sidecar:
    with suppress(TranscriptError, OSError):
        source = Source(path.with_suffix(".meta.json"))
        return next((sidecar for _, sidecar in source.records(Sidecar)), Sidecar())
    return Sidecar()


class Family:
    """A session's threads. Each sub-agent's log is placed inside that of whoever started it."""

    def __init__(self, main: Thread) -> None:
        self.main = main
        self.agents: list[tuple[Thread, Sidecar]] = []
        self.asides: dict[Thread, list[Aside]] = {main: []}
        self.missing = 0  # sub-agents that were started, and whose rows were not found
        self._summaries: list[tuple[Called, str]] = []  # each with the id of a row that it read

    def add(self, thread: Thread, sidecar: Sidecar) -> None:
        if not thread.agent_id.startswith(SUMMARISER):
            self.agents.append((thread, sidecar))
            self.asides[thread] = []
        elif thread.responses:  # any before the last are copies of the parent's
            called = thread.responses[-1].called()
            if called and called.id not in _response_ids(self.main):
                summary = msgspec.structs.replace(called, purpose="summary")
                self._summaries.append((summary, thread.branched_from))

    def add_model_calls(self, records: Iterator[tuple[int, ClaudeRecord]]) -> None:
        """The newest clients log each summarising call as one record sent and one received."""
        sent = _Sent()
        for _, record in records:
            with suppress(msgspec.ValidationError):
                call = msgspec.convert(record.attachment, _ModelCall)
                sent = call.sent or sent
                if call.source == "compact" and call.came and call.came.usage:
                    came, at = call.came, seconds(record.timestamp)
                    called = call_event(came.request_id, sent.model, read_usage(came.usage), at)
                    if called.recorded:
                        summary = msgspec.structs.replace(called, purpose="summary")
                        self._summaries.append((summary, sent.first_row))

    def walk(self) -> Walk:
        """The main thread's walk, with everything else ready to be placed in it."""
        threads = [self.main, *(thread for thread, _ in self.agents)]
        for called, uuid in self._summaries:
            owner = next((thread for thread in threads if uuid in thread.by_uuid), self.main)
            self.asides[owner].append(Aside(called, uuid=uuid))
        self._delegate(threads)
        return Walk(self.main, self.asides[self.main], set())

    def _delegate(self, threads: list[Thread]) -> None:
        """Walk each sub-agent, and hand its log to the thread that started it."""
        launches = _Launches(threads)
        self.agents.sort(key=lambda agent: agent[0].rows[0].time)
        starts = [launches.find(thread, sidecar) for thread, sidecar in self.agents]
        self.missing = len(launches.unclaimed)
        counted, depths = _response_ids(self.main), {self.main: 0}
        plans = []
        for (thread, sidecar), tool_id in zip(self.agents, starts, strict=True):
            owner = launches.owners.get(tool_id, self.main)
            if depths.get(owner, MAX_NESTING) >= MAX_NESTING:
                owner = self.main
            depths[thread] = depths[owner] + 1
            name = sidecar.description or launches.description(tool_id) or thread.task
            plans.append((thread, owner, tool_id, name, counted & _response_ids(thread)))
            counted |= _response_ids(thread)  # an agent that is a fork starts with copies
        for thread, owner, tool_id, name, copies in reversed(plans):  # children before parents
            event = Delegated(
                time=thread.rows[-1].time,
                name=short_title(name) or "Sub-agent",
                events=Walk(thread, self.asides[thread], copies).events(),
                tool_use_id=tool_id,
            )
            self.asides[owner].insert(0, Aside(event, tool_id))


def _response_ids(thread: Thread) -> set[str]:
    return {response.id for response in thread.responses}


class _Launches:
    """The tool calls that started sub-agents."""

    def __init__(self, threads: list[Thread]) -> None:
        self.owners: dict[str, Thread] = {}
        self.by_agent: dict[str, str] = {}
        self.by_prompt: dict[str, list[str]] = {}
        for thread in threads:
            self.by_agent |= thread.launched
            for tool_id, call in thread.agent_calls():
                if self.owners.setdefault(tool_id, thread) is thread:
                    prompt = str(call.data["input"].get("prompt"))
                    self.by_prompt.setdefault(prompt, []).append(tool_id)
        self.unclaimed = set(self.owners)

    def find(self, thread: Thread, sidecar: Sidecar) -> str:
        """The id of the call that started this sub-agent, or "" if none is found."""
        same_task = (id_ for id_ in self.by_prompt.get(thread.task, []) if id_ in self.unclaimed)
        tool_id = sidecar.tool_use_id or self.by_agent.get(thread.agent_id) or next(same_task, "")
        if thread.agent_id in self.owners:  # a stream knows a sub-agent only by that call
            tool_id = thread.agent_id
        self.unclaimed.discard(tool_id)
        return tool_id

    def description(self, tool_id: str) -> str:
        if tool_id not in self.owners:
            return ""
        return str(self.owners[tool_id].calls[tool_id][0].data["input"].get("description", ""))


# The fields of calls.jsonl.record that are read.


class _Run(Struct):
    first: str = ""


class _Runs(Struct):
    runs: list[_Run] = []


class _Sent(Struct):
    model: str = ""
    from_: _Runs | None = msgspec.field(default=None, name="from")

    @property
    def first_row(self) -> str:
        return self.from_.runs[0].first if self.from_ and self.from_.runs else ""


class _Came(Struct):
    request_id: str = msgspec.field(default="", name="requestId")
    usage: ApiUsage | None = None


class _ModelCall(Struct):
    source: Any = None
    sent: _Sent | None = None
    came: _Came | None = None
