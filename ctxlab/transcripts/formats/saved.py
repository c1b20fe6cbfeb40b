"""A session or a trace that ctxlab saved. core/saved.py describes the file."""

from ctxlab.core.frozen import Json
from ctxlab.core.trace import Trace, read_trace
from ctxlab.transcripts.files import Source


def recognises(record: Json) -> bool:
    return "ctxlab_format" in record


def read(source: Source) -> Trace:
    return read_trace(source.path)
