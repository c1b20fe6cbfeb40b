"""Where the work stands at the end of the conversation. It says only what the blocks show."""

from collections.abc import Callable
from itertools import pairwise

from ctxlab.summary.calls import CallMade, relative
from ctxlab.summary.items import Item, Record
from ctxlab.text.display import one_line
from ctxlab.text.names import names

ASKED = "The user has just spoken. The agent has not answered yet."
WORKING = "The agent is still working on the latest message."
ANSWERED = "The agent has replied, and the user speaks next."
INTERRUPTED = "The user interrupted the agent, and speaks next."

LAST_CALLS = 4
LAST_LINES = 6  # of the last output
JUST_NOW = 8  # blocks
_TELLING = ("brief", "finding", "open", "report", "remark")


def stress_the_latest(record: Record) -> None:
    """Some items matter more, or less, for where they stand in the conversation."""
    said = [item for item in record.story if item.who == "Agent" and not item.carried]
    last = {item.note: item.source for item in said}  # of the last reply, and the last thinking
    for item in record.story:
        is_latest = item.exchange == record.exchange
        if item.kind == "request" and (is_latest or item.exchange == 1):
            item.kind = "goal"
        elif is_latest and item.source == last.get(""):
            item.boost *= 3
        elif is_latest and (item.kind in _TELLING or item.source == last.get("thinking")):
            item.boost *= 1 if item.carried else 1.5
        elif item.kind == "guess" and not is_latest:
            item.boost = 0  # its exchange has reached a conclusion since
        elif item.kind == "step" and item.source < record.source - JUST_NOW:
            # "Now let me run the tests" says nothing later.
            item.boost *= len(item.terms) > 6 or bool(names(item.text))


def describe_state(record: Record, calls: list[CallMade], clean: Callable[[str], str]) -> None:
    """Add the status, and the `calls` that were made since anybody last spoke."""
    if record.status:
        status = record.status + (_last_words(record) if record.status == WORKING else "")
        record.current["status", ""] = record.item("state", "Status", status)
    _point_at_request(record)
    for task in record.current.values():
        if task.who == "Task" and task.exchange < record.exchange:
            task.boost *= 0.5 if task.note == "completed" else 1
            task.note += "" if task.note == "completed" else "; not updated since that message"
    if not calls:
        return
    told = [c.label(record.root) + (f" ({c.mishap})" if c.mishap else "") for c in calls]
    record.current["calls", ""] = record.item("state", "Last calls", "; ".join(told[-LAST_CALLS:]))
    # The agent has not acted on the last output yet. But a file can simply be read again.
    if record.outputs and "file_path" not in calls[-1].arguments:
        output = record.outputs[-1]
        is_told = any(item.source == output.source for item in record.story[-1:])
        if output.source > calls[-1].source and not is_told:
            lines = relative(clean(output.text)[:3000], record.root).splitlines()
            quoted = [one_line(line, 160) for line in lines if line.strip()][:LAST_LINES]
            note = "how the last output begins"
            items = [Item("output", "Tool data", line, note) for line in quoted]
            for before, item in pairwise(items):
                item.lead = before
            record.tell(items)


def _point_at_request(record: Record) -> None:
    """In a long story, the reader should not have to look for the request in hand."""
    latest = [item for item in record.story if item.exchange == record.exchange]
    request = [item for item in latest if item.who == "User" and not item.note]
    if request and record.exchange > 2 and record.status != ANSWERED:
        text = f"“{one_line(' '.join(item.text for item in request), 240)}”"
        if asked := [item.text for item in request[0].needs if item.who == "Agent"]:
            text += f", in answer to “{one_line(' '.join(asked[-2:]), 240)}”"
        record.current["request", ""] = record.item("task", "Latest request", text)


def _last_words(record: Record) -> str:
    said = [item for item in record.story[-40:] if item.who == "Agent" and not item.carried]
    if not said or said[-1].exchange != record.exchange:
        return ""
    # "Let me fix this" says little, so it comes with what went before it.
    last = [item.text for item in said[-3:] if item.exchange == record.exchange]
    while len(last) > 1 and len(" ".join(last)) > (240 if len(last[-1]) > 60 else 400):
        del last[0]
    return f" It last wrote: “{' '.join(last)}”"
