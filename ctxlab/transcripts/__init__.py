"""Transcripts: one reader for each format, and one `Trace` from all of them."""

import os
from pathlib import Path

from ctxlab.core.errors import TranscriptError
from ctxlab.core.trace import Trace
from ctxlab.transcripts import claude
from ctxlab.transcripts.claude.records import Record
from ctxlab.transcripts.files import Source

__all__ = ["load"]


def load(path: str | os.PathLike[str]) -> Trace:
    """Read a Claude Code transcript."""
    try:
        source = Source(Path(path).expanduser())
        return claude.read(source, source.records(Record))
    except OSError as error:
        raise TranscriptError(f"{path} cannot be read: {error.strerror}.") from error
