"""A sample transcript, for someone who has none: the shop scenario, in Claude Code's format."""

import json
import os
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Added, Called, Compacted
from ctxlab.core.files import write_file
from ctxlab.core.frozen import Json
from ctxlab.core.paths import user_path
from ctxlab.core.trace import Trace
from ctxlab.core.view import View
from ctxlab.transcripts.formats.claude.records import SAMPLE
from ctxlab.transcripts.loading import load

WINDOW = 40_000
START = datetime(2026, 11, 2, 9, tzinfo=UTC).timestamp()
SESSION_ID = "00000000-0000-4000-8000-000000000000"
_COUNTS = (
    "input_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "output_tokens",
)
_ATTACHMENTS = {
    "claude-md": "instructions",
    "file": "compact_file_reference",
    "hook": "hook_success",
    "memory": "relevant_memories",
    "plan": "plan_file_reference",
    "skill": "invoked_skills",
}


def sample() -> Trace:
    """The sample, loaded as any transcript is. Its text is ctxlab's own, so it is not private."""
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        trace = load(write_sample(Path(folder, "sample.jsonl")))
    return Trace(trace.events, replace(trace.about, path="", private=False))


def write_sample(path: str | os.PathLike[str]) -> Path:
    """Write a session with two compactions to `path`, which may hold only an earlier sample."""
    from ctxlab.agent import run  # these load the tokenizer, which reading never needs
    from ctxlab.summary import stand_in

    path = user_path(path)
    trace = run("shop", policy="claude-code", window=WINDOW, summarizer=stand_in)
    text = "".join(json.dumps(record, separators=(",", ":")) + "\n" for record in _records(trace))
    write_file(path, text.encode(), may_replace=_may_replace)
    return path


def _may_replace(path: Path) -> bool:
    with path.open("rb") as file:
        if SAMPLE.encode() not in file.readline(100):
            raise CtxlabError(f"{path} exists and is not a sample, so it was not overwritten.")
    return True


def _records(trace: Trace) -> Iterator[Json]:
    yield {"type": SAMPLE, "window": WINDOW}
    yield {"type": "custom-title", "customTitle": "Sample: a day of bug fixes in a tea shop"}
    rows = _SampleRows()
    for _, event, view in trace.walk():
        rows.time = START + event.time
        if isinstance(event, Called) and event.purpose == "turn":
            rows.call = event
        elif isinstance(event, Compacted):
            yield from rows.compaction(event, view)
        elif isinstance(event, Added):
            yield from map(rows.of_block, event.blocks)


class _SampleRows:
    """Writes as the client does: a row for each block, each naming the row before it."""

    def __init__(self) -> None:
        self.time = START
        self.call: Called | None = None
        self.parent: str | None = None

    def compaction(self, event: Compacted, view: View) -> Iterator[Json]:
        new = [block for _, block in event.shown]
        summary = next(block for block in new if block.kind == "summary")
        kept = [_uuid(block.id) for block in view.blocks if block not in new]
        metadata = {
            "trigger": event.trigger,
            "preTokens": event.tokens_before,
            "preservedMessages": {"anchorUuid": _uuid(summary.id), "uuids": kept},
        }
        fields = {"subtype": "compact_boundary", "logicalParentUuid": self.parent}
        self.parent = None
        marker = next(block for block in new if block.origin == "boundary")
        yield self._row("system", marker.id, fields | {"compactMetadata": metadata})
        yield from (self.of_block(block) for block in new if block is not marker)

    def of_block(self, block: Block) -> Json:
        message: Json = {"role": block.role, "content": [block.data]}
        if block.role == "assistant" and self.call:
            usage = {name: getattr(self.call.usage, name) for name in _COUNTS}
            usage["cache_creation"] = {"ephemeral_1h_input_tokens": self.call.usage.hour_tokens}
            message |= {"id": self.call.id, "model": self.call.model, "usage": usage}
            message["stop_reason"] = self.call.stop_reason
        if block.kind == "injected":
            attachment = {"type": _ATTACHMENTS.get(block.origin, "reminder"), "path": block.path}
            fields = {"attachment": attachment, "rendered": [{"content": [block.data]}]}
            return self._row("attachment", block.id, fields)
        flags = {"isCompactSummary": True} if block.kind == "summary" else {}
        return self._row(block.role, block.id, {"message": message, **flags})

    def _row(self, type_: str, number: int, fields: Json) -> Json:
        stamp = datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds")
        row = {"parentUuid": self.parent, "isSidechain": False, "type": type_, **fields}
        self.parent = _uuid(number)
        return row | {
            "uuid": self.parent,
            "timestamp": stamp.replace("+00:00", "Z"),
            "sessionId": SESSION_ID,
            "cwd": "/teashop",
        }


def _uuid(number: int) -> str:
    return f"{SESSION_ID[:-12]}{number + 1:012x}"
