"""A session or a trace that ctxlab saved. core/store.py writes and reads these."""

from ctxlab.core.frozen import Json
from ctxlab.core.trace import Trace
from ctxlab.transcripts.files import Source


def recognises(record: Json) -> bool:
    return "ctxlab_format" in record


def read(source: Source) -> Trace:
    from ctxlab.core.store import (
        read_trace,
    )  # it is slow to import, and other formats never need it

    return read_trace(source.path)
