"""Transcripts: one reader for each format, and one `Trace` from all of them.

A file goes through these, in order:

    loading.py       `load` finds the format that recognises the file
    files.py         its bytes become records
    formats/         that format's reader says what happened. To add a format, start there
    drafts.py        each content block becomes a draft: a block with no size yet
    builder.py       drafts are sized from recorded usage (sizing.py), and written as events

listing.py finds the sessions in a folder, and example.py writes the sample.
"""

from ctxlab.transcripts.example import sample, write_sample
from ctxlab.transcripts.files import NotATranscript
from ctxlab.transcripts.listing import SessionFile, list_sessions
from ctxlab.transcripts.loading import load

__all__ = ["NotATranscript", "SessionFile", "list_sessions", "load", "sample", "write_sample"]
