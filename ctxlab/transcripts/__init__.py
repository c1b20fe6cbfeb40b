"""Transcripts: one reader for each format, and one `Trace` from all of them.

formats.py, files.py      which format a file has, and its records
claude/, codex.py, chat.py  what happened, according to each format
drafts.py, sizing.py      blocks, and their sizes from recorded usage
builder.py                the log's events
"""

from ctxlab.transcripts.example import sample, write_sample
from ctxlab.transcripts.formats import load
from ctxlab.transcripts.listing import SessionFile, list_sessions

__all__ = ["SessionFile", "list_sessions", "load", "sample", "write_sample"]
