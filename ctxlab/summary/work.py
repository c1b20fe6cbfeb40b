"""The agent's side: where the work stands, what it said, and what went wrong."""

import re

from ctxlab.summary.quotes import GAP, Item, Purpose, Quote, speaker
from ctxlab.summary.record import CURRENT, ERRORS, NEXT, PENDING, SOLVING, Entry, Record
from ctxlab.summary.text import is_prose, is_question, length, names, one_line, sentences
from ctxlab.summary.user import WORTH, emphasis, terms_of

LAST = float("inf")  # an order that comes after every entry
STALE = " Files were changed after it."
PARAGRAPH = 240  # characters; a line of a report this short is quoted whole or not at all

_MARKUP = re.compile(r"```|#{1,6} |\|[-:| ]+\|")  # fences, headings and the rules of tables


def state_quotes(record: Record) -> list[Quote]:
    quotes: list[Quote] = []

    def add(section: int, head: str, text: str, purpose: Purpose, bonus: float = 1.0) -> None:
        item = Item(section, (LAST, len(quotes)), head)
        quotes.append(Quote(item, text, purpose, bonus=bonus, names=frozenset(names(text))))

    for age, failure in enumerate(reversed(record.failures[-6:])):
        text = f"{failure.call} failed. Output: {failure.line} — {failure.sequel}".strip("— ")
        add(ERRORS, speaker("Tool", failure.turn), text, "error", 2 / (1 + age))
        quotes[-1].item.order = (-age,)
    for key, (status, subject) in record.tasks.items():
        head = f"Task {key}" if key.startswith("#") else "Task"
        if status == "completed":
            add(SOLVING, f"{head} (completed):", one_line(subject), "outcome", 0.1)
        elif status != "deleted":
            add(PENDING, f"{head} ({one_line(str(status), 20)}):", one_line(subject), "task")
    if calls := list(record.actions.items())[-3:] if record.state != "answered" else []:
        told = [f"{call} ({mishap})" if mishap else call for call, mishap in calls]
        add(CURRENT, "Last calls:", "; ".join(told), "round", 5)
    if record.last_test:
        stale = STALE if record.edited_since_test else ""
        add(CURRENT, "Last test run:", record.last_test + stale, "state")
    if record.attachments:
        add(CURRENT, "Not quoted:", f"{record.attachments} image(s) or attachment(s).", "state")
    if record.turn or record.actions:
        add(NEXT, f"Turn {record.turn} ({record.state}):", _next_step(record), "state", 0.5)
    return quotes


def _next_step(record: Record) -> str:
    if record.state == "interrupted":
        return "the user stopped the work. Ask before going on with it."
    if record.state == "answered":
        reply = record.last("agent")
        asked = reply and any(map(is_question, sentences(reply.text[-600:])[-2:]))
        return "wait for the user's answer." if asked else "wait for the user's next message."
    active = [subject for status, subject in record.tasks.values() if status == "in_progress"]
    if active:
        return f"go on with the task “{one_line(active[0], 160)}”."
    return "go on from the last calls." if record.actions else "answer the user's message."


def agent_quotes(record: Record) -> list[Quote]:
    replies = [(at, e) for at, e in enumerate(record.entries) if e.voice == "agent"]
    closing = {entry.turn: at for at, entry in replies}  # each turn's last reply
    worth = _chat_worth(record) if record.is_chat else 0.0
    quotes: list[Quote] = []
    for age, (at, entry) in enumerate(reversed(replies)):
        current = entry.turn == record.turn and age < (1 if record.state == "answered" else 2)
        item = Item(CURRENT if current else SOLVING, (at,), speaker("Agent", entry.turn))
        own = _pieces(entry, item, whole_lines=not worth)
        if current:
            _as_last_reply(own)
        elif worth:
            for quote in own:
                quote.worth *= worth
        elif closing[entry.turn] == at:
            _as_outcome(own, record.turn - entry.turn)
        elif own and entry.section is None:
            own[-1].worth *= 0.2  # a remark between calls ends by announcing the next one
        # Out of its place, an old question would read as one that is still open.
        quotes += [quote for quote in own if current or not is_question(quote.text)]
    return quotes


def _chat_worth(record: Record) -> float:
    """A partner who says as little as the user counts as much; a wordy one counts less."""
    user, agent = (
        sum([len(e.text) for e in record.entries if e.voice == voice])
        for voice in ("user", "agent")
    )
    return WORTH * max(0.15, min(1.0, user / (agent or 1)))


def _pieces(entry: Entry, item: Item, whole_lines: bool) -> list[Quote]:
    pieces: list[str] = []
    for line in entry.text.replace(f"{GAP} ", "\n").splitlines():
        parts = sentences(line)
        report = whole_lines and len(line) <= PARAGRAPH and not line.rstrip().endswith((":", "?"))
        pieces += ["".join(parts)] if report and parts else parts
    return [
        Quote(item, text, "detail", place, _worth(text), 0.0, *terms_of(text))
        for place, text in enumerate(pieces)
        if not _MARKUP.match(text) and (length(text) > 2 or len(pieces) == 1)
    ]


def _worth(text: str) -> float:
    if text.rstrip("\n *").endswith(":"):  # it leads up to something that may not be quoted
        return 0.2
    return min(emphasis(text), 2) if is_prose(text) else 0.5


def _as_last_reply(quotes: list[Quote]) -> None:
    """If it does not all fit, its opening and its close say most."""
    for at, quote in enumerate(quotes):
        from_an_end = min(at, len(quotes) - 1 - at)
        quote.purpose, quote.bonus = "round", 1 / (1 + from_an_end) ** 2


def _as_outcome(quotes: list[Quote], age: int) -> None:
    """A turn's last reply reports on it, usually in its first full sentences."""
    for quote in [quote for quote in quotes if quote.worth >= 1][:3]:
        quote.purpose, quote.worth = "outcome", quote.worth * (1 + 1 / (1 + age))
