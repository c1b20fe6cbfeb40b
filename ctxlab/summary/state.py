"""Where the work stands: tasks, failures, the last test run and commit, and the next step."""

from collections.abc import Iterator

from ctxlab.summary.quotes import Item, Purpose, Quote, speaker
from ctxlab.summary.record import CURRENT, ERRORS, NEXT, PENDING, SOLVING, STATE, Record
from ctxlab.summary.work import PARAGRAPH, last_intent
from ctxlab.text import cues
from ctxlab.text.display import one_line
from ctxlab.text.prose import is_question, names, sentences, stems

LAST = float("inf")  # an order that comes after every entry
STALE = "files were changed after it"


def state_quotes(record: Record) -> list[Quote]:
    quotes = [*_standing_quotes(record), *_failures(record), *_tasks(record), *_next_quotes(record)]
    for at, quote in enumerate(quotes):
        quote.item.order = (LAST, at)
    return quotes


def _line(section: int, head: str, text: str, purpose: Purpose, bonus: float = 1.0) -> Quote:
    return Quote(Item(section, (), head), text, purpose, bonus=bonus, names=frozenset(names(text)))


def _standing_quotes(record: Record) -> Iterator[Quote]:
    if record.turn or record.actions:
        yield _line(STATE, f"Turn {record.turn} ({record.state}):", _standing(record), "state")
    if record.last_test:
        head = speaker("Last test run", 0, STALE if record.edited_since_test else "")
        yield _line(STATE, head, record.last_test, "state")
    if record.last_commit:
        head = speaker("Last commit", 0, STALE if record.edited_since_commit else "")
        yield _line(STATE, head, record.last_commit, "round", 3)
    if record.attachments:
        text = f"{record.attachments} image(s) or attachment(s)."
        yield _line(CURRENT, "Not quoted:", text, "state")


def _failures(record: Record) -> Iterator[Quote]:
    for failure in record.failures[-4:]:
        text = f"{failure.call} failed. Output: {failure.line} — {failure.sequel}".strip("— ")
        last = failure is record.failures[-1]
        recent = last or record.turn - failure.turn <= 1  # an old slip is seldom worth its line
        head = speaker("Tool", failure.turn)
        yield _line(ERRORS, head, text, "error" if recent else "detail", 0.2 if last else 0.1)


def _tasks(record: Record) -> Iterator[Quote]:
    doubts = _doubts_about_tasks(record)
    for key, (status, subject) in record.tasks.items():
        doubted = next((doubts[stem] for stem in stems(subject) if stem in doubts), "")
        who, closed = f"Task {key}" if key.startswith("#") else "Task", status == "completed"
        head = speaker(who, record.tasks_turn, one_line(status, 20), "" if closed else doubted)
        if closed or doubted:
            yield _line(SOLVING, head, one_line(subject), "outcome", 0.08)
        elif status != "deleted":
            yield _line(PENDING, head, one_line(subject), "task")


def _next_quotes(record: Record) -> Iterator[Quote]:
    if record.actions and record.state != "answered":
        since = record.calls_since_reply if last_intent(record) else 0
        calls = list(record.actions.items())[-min(since or 3, 3) :]
        told = "; ".join(f"{call} ({mishap})" if mishap else call for call, mishap in calls)
        head = speaker("Last calls", 0, "made since" if since else "")
        yield _line(NEXT if since else CURRENT, head, told, "round", 5)
    if record.turn or record.actions:
        purpose: Purpose = "round" if record.state == "in progress" else "detail"
        yield _line(NEXT, "Next:", _next_step(record), purpose, 1.3 if purpose == "round" else 0.3)


def _doubts_about_tasks(record: Record) -> dict[str, str]:
    """The subjects on which the user has changed their mind since the task list was written."""
    since = [e for e in record.entries if e.voice == "user" and e.turn > record.tasks_turn]
    return {
        stem: f"but see turn {entry.turn}"
        for entry in (since if record.tasks else ())
        if len(entry.text) < PARAGRAPH and cues.CORRECTION.search(entry.text)
        for stem in filter(cues.is_telling, stems(entry.text))
    }


def _open_task(record: Record) -> str:
    """The task in hand, or else the first one waiting. A list from an older turn may be stale."""
    tasks = record.tasks.values() if record.tasks_turn == record.turn else ()
    found = [text for wanted in ("in_progress", "pending") for at, text in tasks if at == wanted]
    return f"the task “{one_line(found[0], 160)}”" if found else ""


def _standing(record: Record) -> str:
    """A description and not an order, because a hook's note can arrive as a system message."""
    if record.state == "interrupted":
        return "the user stopped the work, so the next step is the user's."
    if record.state == "answered":
        reply = record.last("agent")
        asked = reply and any(map(is_question, sentences(reply.text[-600:])[-2:]))
        return "the agent's question awaits an answer." if asked else "the user speaks next."
    if task := _open_task(record):
        return f"the work is at {task}."
    if intent := last_intent(record):
        return f"the agent's last stated step is “{one_line(intent, 240).rstrip(':.')}”."
    step = "finish" if record.actions else "answer"
    return f"next is to {step} the user's latest message, unless a later message does."


def _next_step(record: Record) -> str:
    """What the record shows to be left, in the order in which it would be done."""
    working = record.state == "in progress"
    steps = [] if working else ["the user's reply"]
    if task := _open_task(record):
        steps.append(task)
    elif working:
        request = f"the user's message [{record.turn}]"
        steps += ["what is left of the step that the agent stated"] if last_intent(record) else []
        steps.append(f"{'the rest of' if record.actions else 'an answer to'} {request}")
    if working and record.last_test and record.edited_since_test:
        steps.append("a test run, as the latest edits are untested")
    elif working and " failed. Output: " in record.last_test:
        steps.append("a fix for the failed test run")
    return "; then ".join(steps) + "."
