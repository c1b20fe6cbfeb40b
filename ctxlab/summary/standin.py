"""A stand-in for Claude Code's summary, for lessons that show what users meet today.

It does what the articles describe: it keeps the explicit requests and the latest work. So it loses
what was said in passing, and most of what only the previous summary held. It is never a default.
"""

from itertools import groupby

from ctxlab.core.frozen import Json
from ctxlab.summary.choose import write
from ctxlab.summary.instructions import follow
from ctxlab.summary.items import Item
from ctxlab.summary.read import read_messages
from ctxlab.summary.render import STAND_IN
from ctxlab.text.sentences import is_question

LATEST = 12  # blocks that count as the latest work: about four calls with their results


def stand_in(messages: list[Json], budget: int = 3000, instructions: str = "") -> str:
    """The explicit requests since the last compaction, the files changed and the latest work."""
    record = read_messages(messages)
    recent = record.source - LATEST
    # Of the previous summary, only the session's first request is left.
    story = [item for item in record.story if not item.carried or item.exchange == 1]
    older = [
        item for item in story if item.who == "User" and (item.carried or item.source <= recent)
    ]
    by_message = groupby(older, lambda item: item.exchange)
    requests = [item for _, sentences in by_message for item in _request_in(list(sentences))]
    record.story = requests + [item for item in story if item.source > recent and not item.carried]
    record.outputs = [output for output in record.outputs if output.source > recent]
    record.ledger.clear()
    record.calls.clear()
    follow(instructions, record)
    return write(record, STAND_IN, budget)


def _request_in(sentences: list[Item]) -> list[Item]:
    """A message's request is taken to be its opening and its questions, but no plan for later."""
    said = [sentence for sentence in sentences if sentence.kind != "later"]
    return [sentence for at, sentence in enumerate(said) if at < 2 or is_question(sentence.text)]
