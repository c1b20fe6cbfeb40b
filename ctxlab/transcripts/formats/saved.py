"""A session or a trace that ctxlab saved. core/saved.py describes the file."""

import msgspec

from ctxlab.core.errors import TranscriptError
from ctxlab.core.frozen import Json
from ctxlab.core.trace import Trace, read_trace
from ctxlab.transcripts.files import Source


def recognises(record: Json) -> bool:
    return "ctxlab_format" in record


def read(source: Source) -> Trace:
    if source.is_json_lines and source.encoding.startswith("utf-8") and not source.compressed:
        return read_trace(source.path)
    # Another program has compressed, indented or re-encoded it, so put it back as it was saved.
    content = msgspec.json.Encoder().encode_lines(value for _, value in source.values())
    if source.skipped:  # each event builds on those before it, so none can be left out
        line, reason = source.skipped[0].line, source.skipped[0].reason
        raise TranscriptError(f"Line {line} of {source.path} is damaged: {reason}.")
    return read_trace(source.path, content)
