"""Reading an earlier summary back into items, so that a rule outlives many compactions.

This is the only code that depends on how a summary is worded. Ours, in any layout and version, is
a list of bullets such as "- [3] User (note): text", and each returns under its speaker. A model's
text stays second-hand, as "Earlier summary".
"""

import re

from ctxlab import claude_code
from ctxlab.summary import ledger
from ctxlab.summary.calls import relative
from ctxlab.summary.items import Item, Record
from ctxlab.summary.passages import GAP, PASTED, agents_items, quoted_items, users_items
from ctxlab.summary.render import ADDENDUM, LAYOUTS, ROOT, WHOLE
from ctxlab.summary.tools import set_task

AGENTS_TASK = "the task, from the agent that started this one"
TITLE = re.compile("^(?:{})$".format("|".join(layout.title for layout in LAYOUTS)), re.MULTILINE)

_BULLET = re.compile(
    r"^- (?:\[(?P<exchange>\d{1,9})\] )?(?P<who>[A-Z][a-z]+(?: [a-z]+){0,3})"
    r"(?: (?P<key>#?\d{1,9}))?(?: `[^\n`]*`)?(?: \((?P<note>(?:[^`)\n]|`[^`\n]*`)*)\))?: ?"
    r"(?P<text>.*(?:\n(?P<fence>~{3,})\n(?s:.*?)\n(?P=fence)$|(?:\n(?:  |> ).*)*))",
    re.MULTILINE,
)
_FRAME = re.compile(r"^(?:## |None\.$|Quot(?:ations|ed by ctxlab)|Left out: ).*", re.MULTILINE)
_ROOT = re.compile(f"^- {ROOT}: (.+)", re.MULTILINE)
_COUNT = re.compile(r"(?:^|, )([^,]+?) ×(\d{1,9})")
_LASTING_NOTES = ("answering", "refusing", PASTED)  # others, such as "in progress", are out of date

# The sections of Claude Code's summaries, and what we call them.
_SECTIONS = {
    "primary request": "the goal then",
    "key technical": "concepts",
    "files and code": "files",
    "errors and": "errors and fixes",
    "problem solving": "findings",
    "all user messages": "the user's messages",
    "pending tasks": "pending then, and perhaps done since",
    "current work": "in hand then",
    "next step": "next then",
}
# How much of each still matters a window later.
_BOOSTS = {"the goal then": 3, "concepts": 0.7, "files": 0.5, "in hand then": 0.7, "next then": 0}
_HEADING = re.compile(
    rf"^[#* ]*(?:\d\. )?\**(?:optional )?({'|'.join(_SECTIONS)})[a-z ]{{0,20}}(?:[:*]+|$)",
    re.MULTILINE | re.IGNORECASE,
)
_CLIENTS_PART = re.compile(
    rf"^(?:{claude_code.SUMMARY_OPENING}|If you need specific details|Please continue the conv"
    r"|Continue the conversation from).*|</?(?:summary|analysis|system-reminder)>",
    re.MULTILINE,
)


def is_summary(text: str) -> bool:
    """Whether the first text of a conversation was written by a summariser."""
    bare = text.lstrip().removeprefix(f"<{claude_code.REMINDER_TAG}>").lstrip()
    opens = bare.startswith((claude_code.SUMMARY_OPENING, "<summary>"))
    return opens or f"\n{ADDENDUM.title}\n" in text


def root_in(text: str) -> str:
    """The folder that the paths of one of our summaries are relative to."""
    found = _ROOT.search(text)
    return found[1].strip() if found else ""


def read_summary(text: str, record: Record) -> None:
    """Add the items of any summary to the record."""
    story, exchange = len(record.story), record.exchange
    items = models_items(take_ours(text, record))
    for item in items:
        item.exchange, item.source = exchange, record.source
    record.story[story:story] = items


def take_ours(text: str, record: Record) -> str:
    """Move the bullets of a text of ours into the record. Returns the text that was around them."""
    before, *rest = TITLE.split(text.replace("\r\n", "\n"), maxsplit=1)
    ours, start, known = "".join(rest), record.exchange, len(record.story)

    placed = []
    for section in ours.split("\n## "):
        number = 0  # only the first bullet of an exchange need have one
        for bullet in _BULLET.finditer(section):
            number = int(bullet["exchange"] or number)
            asks = bullet["who"] == "User" and not (bullet["note"] or "").startswith(_LASTING_NOTES)
            placed.append((number, not asks, bullet))
    last, root = start, root_in(ours)
    for number, _, bullet in sorted(placed, key=lambda place: place[:2]):
        record.exchange = start + number
        record.tell(_story_items(bullet["who"], bullet["note"] or "", _text_of(bullet)))
        _restore_state(bullet, root, record)
        last = max(last, record.exchange)
    record.exchange = last
    for item in record.story[known:]:
        item.carried = True
        item.boost *= 1.5  # it has been chosen once already
    return before + _FRAME.sub("", _BULLET.sub("", ours))


def _text_of(bullet: re.Match[str]) -> str:
    """What a bullet quotes, without the marks that were added to it."""
    if bullet["fence"]:
        return "\n".join(bullet["text"].split("\n")[2:-1])
    return re.sub(r"\n(?:  |> )", "\n", bullet["text"]).replace(f" {GAP}", "").strip()


def _story_items(who: str, note: str, text: str) -> list[Item]:
    match who:
        case "User" if note == PASTED:
            return quoted_items(text, "brief", who, note)
        case "User":
            lasting = re.sub(r"; [a-z ]+$", "", note) if note.startswith(_LASTING_NOTES) else ""
            return users_items(text, lasting, all_typed=True)
        case "Agent":
            kind = "thought" if note == "thinking" else "report"
            return agents_items(text, kind, "" if note == WHOLE else note)
        case "Earlier summary":
            return _second_hand(text, note)
        case "Tool data":
            kind = "error" if note.endswith(" failed") else "brief" if "plan" in note else "data"
            return quoted_items(text, "goal" if note == AGENTS_TASK else kind, who, note)
        case "Did":
            return [Item("deed", who, deed) for deed in text.split("; ")]
    return []


def _restore_state(bullet: re.Match[str], root: str, record: Record) -> None:
    who, note, text = bullet["who"], bullet["note"] or "", _text_of(bullet)
    match who:
        case "Status":
            record.status = text
        case "Task":
            for subject in f"{bullet['key'] or ''} {text}".strip().splitlines():
                key = subject.split()[0] if subject.startswith("#") else f"~{len(record.current)}"
                set_task(record, key, note.partition(";")[0], subject)
        case "Last test run" | "Last commit" | "Not committed" | "Branch":
            record.current[who.lower().split()[:2][-1], ""] = record.item("state", who, text, note)
        case "Changed" | "Deleted" | "Moved":
            for path in text.partition(" — adds")[0].split(", "):
                whole = path if not root or re.match(r"/|\w:/|~", path) else f"{root}/{path}"
                path = relative(whole, record.root)
                record.current["file", path] = record.item("file", who, path)
        case "Calls":
            tool, _, arguments = note.partition(" by ")
            kind = ledger.kind_of(tool, is_command=not arguments and not text.startswith("(no "))
            for entry in bullet["text"].split(ledger.SEPARATOR):
                record.ledger.append(record.item(kind, who, entry, note))
                record.calls[tool] += ledger.times_of(entry)[1]
        case "Not listed":
            record.calls.update({tool: int(times) for tool, times in _COUNT.findall(text)})


def models_items(text: str) -> list[Item]:
    """The lines of a model's summary. What precedes its numbered sections only drafts them."""
    before, *parts = _HEADING.split(_CLIENTS_PART.sub("", text))
    sections = {name.lower(): body for name, body in zip(parts[::2], parts[1::2], strict=True)}
    if "primary request" not in sections:
        sections = {"": before} | sections
    notes = {_SECTIONS.get(name, ""): body for name, body in sections.items()}
    return [item for note, body in notes.items() for item in _second_hand(body, note)]


def _second_hand(text: str, note: str) -> list[Item]:
    items = quoted_items(text, "earlier", "Earlier summary", note)
    for item in items:
        item.boost *= _BOOSTS.get(note, 1.2)
        item.carried = True
    return items
