"""Reading the previous summary back into the record, so that a rule outlives many compactions."""

import re
from collections.abc import Iterator

from ctxlab.summary.details import OLD
from ctxlab.summary.layout import LAYOUTS
from ctxlab.summary.record import (
    CONCEPTS,
    CURRENT,
    ERRORS,
    FILES,
    INTENT,
    MESSAGES,
    NEXT,
    PENDING,
    SOLVING,
    Entry,
    Failure,
    Record,
)
from ctxlab.summary.steer import WHOLE
from ctxlab.summary.user import FOLLOW_UP, FOR_LATER
from ctxlab.summary.work import STALE

TITLE = re.compile("^(?:{})$".format("|".join(layout.title for layout in LAYOUTS)), re.MULTILINE)

_OPENING = re.compile(r"\s*(?:<system-reminder>\s*)?(?:This session is being continued|<summary>)")
_SECTIONS = {f"## {name}": key for layout in LAYOUTS for key, name in layout.headings.items()}
_HEAD = re.compile(
    r"- (?:\[(?P<turn>\d{1,9})\] )?(?P<who>[A-Z][a-z]+(?: [a-z]+){0,2})(?: (?P<key>#?\d{1,9}))?"
    r"(?: \((?P<remark>(?:[^`)]|`[^`]*`)*)\))?: ?(?P<text>.*)",
    re.DOTALL,
)
_BULLET = re.compile(r"^## .*|^- .*(?:\n(~{3,})\n(?s:.*?)\n\1$|(?:\n(?:  |> ).*)*)", re.MULTILINE)
# Remarks that are worked out afresh each time.
_PASSING = {FOLLOW_UP, FOR_LATER, WHOLE, "in progress", "answered", "interrupted"} | {
    "an earlier turn",
    "the latest message",
}
# The headings of a model's summary, by a word that each has.
_THEIR_HEADING = re.compile(r"(?:#+ |\*\*|(?=\d\. ))(?:\d\. )?\**([A-Za-z ]{5,40})[:*]*(?: (.*))?")
_THEIR_SECTIONS = {
    "primary request": INTENT,
    "key technical": CONCEPTS,
    "files and code": FILES,
    "errors and": ERRORS,
    "problem solving": SOLVING,
    "all user messages": MESSAGES,
    "pending tasks": PENDING,
    "current work": CURRENT,
    "next step": NEXT,
}
_CLIENT_LINE = re.compile(
    r"This session is being continued|If you need specific details|Please continue the conv"
    r"|Continue the conversation from|</?(?:summary|analysis|system-reminder)>|```"
)


def is_summary(text: str) -> bool:
    return bool(_OPENING.match(text) or TITLE.search(text))


def carry_over(text: str, record: Record) -> None:
    """Our own items return under their speakers. A model's text stays second-hand."""
    theirs, *ours = TITLE.split(text.replace("\r\n", "\n"), maxsplit=1)
    if not ours or theirs.count("\n") > 4 or not _OPENING.match(theirs):
        record.entries += _their_entries(theirs)
    section, carried = SOLVING, Record()
    for match in _BULLET.finditer("".join(ours)):
        if match[0].startswith("## "):
            section = _SECTIONS.get(match[0], SOLVING)
        elif head := _HEAD.match(match[0]):
            _restore(head, section, record, carried.entries)
    record.entries += _merged(carried.entries)


def _restore(head: re.Match[str], section: int, record: Record, entries: list[Entry]) -> None:
    who, remark, text = head["who"], head["remark"] or "", head["text"]
    turn = int(head["turn"] or 0)
    record.turn = max(record.turn, turn)
    first, _, listed = text.replace("\n> ", "\n").partition("\n")
    if who in ("User", "Agent"):
        fenced = text.startswith("\n~~~")
        text = listed.rpartition("\n")[0] if fenced else text.replace("\n  ", "\n")
        source = "; ".join([part for part in remark.split("; ") if part not in _PASSING])
        entries.append(Entry("user" if who == "User" else "agent", text, turn, source, section))
    elif who in ("Changed", "Read"):
        (record.changed if who == "Changed" else record.read)[first] = None
        entries.append(Entry("file", listed, 0, first))
    elif who == "Tool data":
        entries.append(Entry("brief" if section == INTENT else "tool", listed, turn, remark))
    elif who == OLD:
        entries.append(Entry("earlier", listed, 0, remark, section))
    else:
        _restore_state(who, head["key"], remark, text, turn, record)


def _restore_state(who: str, key: str, remark: str, text: str, turn: int, record: Record) -> None:
    if who == "Task":
        record.tasks[key or f"~{len(record.tasks)}"] = (remark, text)
    elif who == "Tool":
        call, _, rest = text.partition(" failed. Output: ")
        line, _, sequel = rest.partition(" — ")
        record.failures.append(Failure(call, line, turn, sequel))
    elif who == "Last test run":
        record.last_test, record.edited_since_test = text.removesuffix(STALE), text.endswith(STALE)
    elif who == "Turn" and key and key.isdigit():
        record.turn = max(record.turn, int(key))
        record.state = "answered" if remark == "answered" else "in progress"


def _merged(entries: list[Entry]) -> list[Entry]:
    """In the order of the conversation, without the copies that stood in a second section."""
    said: dict[tuple[str, int], str] = {}
    merged = []
    for entry in sorted(entries, key=lambda e: (e.turn, e.voice != "user", e.section == PENDING)):
        key = (entry.voice, entry.turn)
        if entry.voice == "user" and entry.turn and key in said:
            if entry.text.split("\n")[0][:60] not in said[key]:
                at = next(at for at in reversed(range(len(merged))) if merged[at].voice == "user")
                merged[at] = merged[at]._replace(text=f"{merged[at].text}\n{entry.text}")
        elif entry.text.strip():
            said[key] = entry.text
            merged.append(entry)
    return merged


def _their_entries(text: str) -> Iterator[Entry]:
    lines: dict[int, list[str]] = {}
    section = SOLVING
    for line in text.splitlines():
        if heading := _THEIR_HEADING.fullmatch(line.strip()):
            found = [key for word, key in _THEIR_SECTIONS.items() if word in heading[1].lower()]
            section, line = (found[0], heading[2] or "") if found else (section, line)
        if not _CLIENT_LINE.match(line.strip()):
            lines.setdefault(section, []).append(line.strip().removeprefix("- "))
    for section, own in lines.items():
        if section == PENDING:
            yield Entry("earlier", "\n".join(own), 0, "pending then, perhaps done since", section)
        elif section != NEXT:  # that step has been taken by now
            yield Entry(
                "earlier", "\n".join(own), 0, "", SOLVING if section == CURRENT else section
            )
