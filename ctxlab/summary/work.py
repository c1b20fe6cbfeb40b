"""The agent's side: where the work stands, what it said, and what went wrong."""

from ctxlab.summary import cues
from ctxlab.summary.outline import outline
from ctxlab.summary.quotes import GAP, Item, Purpose, Quote, speaker
from ctxlab.summary.record import CURRENT, ERRORS, NEXT, PENDING, SOLVING, Entry, Record
from ctxlab.summary.text import is_prose, is_question, length, names, one_line, sentences, stems
from ctxlab.summary.user import WORTH, emphasis, terms_of

LAST = float("inf")  # an order that comes after every entry
STALE = "files were changed after it"
THINKING = "thinking"
THOUGHTS = 40  # older thinking has been overtaken by what was then said and done
PARAGRAPH = 240  # characters; a line of a report this short is quoted whole or not at all


def state_quotes(record: Record) -> list[Quote]:
    quotes: list[Quote] = []

    def add(section: int, head: str, text: str, purpose: Purpose, bonus: float = 1.0) -> None:
        item = Item(section, (LAST, len(quotes)), head)
        quotes.append(Quote(item, text, purpose, bonus=bonus, names=frozenset(names(text))))

    for age, failure in enumerate(reversed(record.failures[-4:])):
        text = f"{failure.call} failed. Output: {failure.line} — {failure.sequel}".strip("— ")
        add(ERRORS, speaker("Tool", failure.turn), text, "error", 0.2 / (1 + age))
        quotes[-1].item.order = (-age,)
    doubts = _doubts_about_tasks(record)
    for key, (status, subject) in record.tasks.items():
        doubted = next((doubts[stem] for stem in stems(subject) if stem in doubts), "")
        who, closed = f"Task {key}" if key.startswith("#") else "Task", status == "completed"
        head = speaker(who, record.tasks_turn, one_line(status, 20), "" if closed else doubted)
        if closed or doubted:
            add(SOLVING, head, one_line(subject), "outcome", 0.08)
        elif status != "deleted":
            add(PENDING, head, one_line(subject), "task")
    if calls := list(record.actions.items())[-3:] if record.state != "answered" else []:
        told = [f"{call} ({mishap})" if mishap else call for call, mishap in calls]
        add(CURRENT, "Last calls:", "; ".join(told), "round", 5)
    if record.last_test:
        stale = STALE if record.edited_since_test else ""
        add(CURRENT, speaker("Last test run", 0, stale), record.last_test, "state")
    if record.attachments:
        add(CURRENT, "Not quoted:", f"{record.attachments} image(s) or attachment(s).", "state")
    if record.turn or record.actions:
        add(NEXT, f"Turn {record.turn} ({record.state}):", _next_step(record), "state")
    return quotes


def _doubts_about_tasks(record: Record) -> dict[str, str]:
    """The subjects on which the user has changed their mind since the task list was written."""
    since = [e for e in record.entries if e.voice == "user" and e.turn > record.tasks_turn]
    return {
        stem: f"but see turn {entry.turn}"
        for entry in (since if record.tasks else ())
        if len(entry.text) < PARAGRAPH and cues.CORRECTION.search(entry.text)
        for stem in filter(cues.is_telling, stems(entry.text))
    }


def _next_step(record: Record) -> str:
    """A description and not an order, because a hook's note can arrive as a system message."""
    if record.state == "interrupted":
        return "the user stopped the work, so the next step is the user's."
    if record.state == "answered":
        reply = record.last("agent")
        asked = reply and any(map(is_question, sentences(reply.text[-600:])[-2:]))
        return "the agent's question awaits an answer." if asked else "the user speaks next."
    for wanted in ("in_progress", "pending") if record.tasks_turn == record.turn else ():
        for status, subject in record.tasks.values():
            if status == wanted:
                return f"next is the task “{one_line(subject, 160)}”."
    step = "finish it, from the last calls on" if record.actions else "answer it"
    return f"next is to {step}, unless a later message does."


def agent_quotes(record: Record) -> list[Quote]:
    replies = [(at, e) for at, e in enumerate(record.entries) if e.voice == "agent"]
    closing = {entry.turn: at for at, entry in replies}  # each turn's last reply
    worth = _chat_worth(record) if record.is_chat else 0.0
    quotes: list[Quote] = []
    for age, (at, entry) in enumerate(reversed(replies)):
        current = entry.turn == record.turn and age < (1 if record.state == "answered" else 2)
        item = Item(CURRENT if current else SOLVING, (at,), speaker("Agent", entry.turn))
        own = _pieces(entry, item, chat=worth > 0)
        if current:
            _as_last_reply(own)
        elif worth:
            for quote in own:
                quote.worth *= worth
        elif closing[entry.turn] == at:
            _as_outcome(own, record.turn - entry.turn)
        quotes += own if current else _settled(own, chat=worth > 0)
    thoughts = [(at, e) for at, e in enumerate(record.entries) if e.voice == "thought"]
    for at, entry in thoughts[-THOUGHTS:]:
        item = Item(SOLVING, (at,), speaker("Agent", entry.turn, THINKING))
        for quote in _settled(_pieces(entry, item, chat=True), chat=False):
            quote.worth, quote.clarity, quote.needs = quote.worth / 4, quote.clarity * 0.7, []
            quotes += [quote] if quote.names else []
    return quotes


def _settled(quotes: list[Quote], chat: bool) -> list[Quote]:
    """Out of its place, an old question would read as open, and an old intention nearly so."""
    for quote in quotes:
        if not chat and cues.INTENTION.search(quote.text):
            quote.purpose, quote.worth, quote.bonus, quote.clarity = "detail", 0, 0, 0.6
    return [quote for quote in quotes if not is_question(quote.text)]


def _chat_worth(record: Record) -> float:
    """A partner who says as little as the user counts as much; a wordy one counts less."""
    return WORTH * max(0.15, min(1.0, record.volume("user") / (record.volume("agent") or 1)))


def _pieces(entry: Entry, item: Item, chat: bool) -> list[Quote]:
    pieces: list[str] = []
    for line in entry.text.replace(f"{GAP} ", "\n").splitlines():
        parts = sentences(line)
        report = not chat and len(line) <= PARAGRAPH and not line.rstrip().endswith((":", "?"))
        pieces += ["".join(parts)] if report and parts else parts
    quotes = [
        Quote(item, text, "detail", place, _worth(text, chat), 0, *terms_of(text))
        for place, text in enumerate(pieces)
    ]
    return outline(quotes) if len(quotes) > 1 else quotes


def _worth(text: str, chat: bool) -> float:
    return min(emphasis(text, chat), 2) if is_prose(text) else 0.5


def _as_last_reply(quotes: list[Quote]) -> None:
    """If it does not all fit, its opening and its close say most."""
    for at, quote in enumerate(quotes):
        from_an_end = min(at, len(quotes) - 1 - at)
        if length(quote.text) > 3:  # "Sure, done." must not push out any of the user's words
            quote.purpose, quote.bonus = "round", 1 / (1 + from_an_end) ** 2


def _as_outcome(quotes: list[Quote], age: int) -> None:
    """A turn's last reply reports on it, usually in its first full sentences."""
    full = [quote for quote in quotes if quote.worth >= 0.5 and length(quote.text) > 3]
    for rank, quote in enumerate(full[:4]):
        quote.purpose = "outcome"
        quote.bonus = 0.004 * min(length(quote.text), 30) / (1 + rank) * (1 + 1 / (1 + age))
    if len(full) > 1 and length(full[0].text) < 8:  # "There are two causes." does not say much
        full[0].needs.append(full[1])
