"""A stand-in for Claude Code's summary, for lessons that show what users meet today.

It does what the articles describe: it keeps the explicit requests and the latest work. So it loses
what was said in passing, and most of what only the previous summary held. It is never a default.
"""

from dataclasses import replace

from ctxlab.core.frozen import Json
from ctxlab.summary.extract import chooser_for
from ctxlab.summary.layout import STAND_IN
from ctxlab.summary.reader import read_messages
from ctxlab.summary.record import INTENT, Entry
from ctxlab.text import cues
from ctxlab.text.prose import is_question, sentences

LATEST = 12  # entries that count as the latest work: about four calls with their results


def stand_in(messages: list[Json], budget: int = 3000, instructions: str = "") -> str:
    """The explicit requests since the last compaction, the files changed and the latest work."""
    record = read_messages(messages)
    older, latest = record.entries[:-LATEST], record.entries[-LATEST:]
    requests = [_request_in(entry) for entry in older if entry.voice == "user"]
    kept = [entry for entry in requests + latest if entry.section in (None, INTENT)]
    return chooser_for(replace(record, entries=kept, deeds={}), STAND_IN, instructions).write(
        budget
    )


def _request_in(entry: Entry) -> Entry:
    """A message's request is taken to be its opening and its questions, but no plan for later."""
    said = [text for text in sentences(entry.text) if not cues.LATER.search(text)]
    asked = [text for at, text in enumerate(said) if at < 2 or is_question(text)]
    return entry._replace(text="".join(asked))
