"""Reading the previous summary back into the record, so that a rule outlives many compactions."""

import re
from collections.abc import Iterator
from typing import get_args

from ctxlab.summary.briefs import OLD
from ctxlab.summary.code import OTHERS
from ctxlab.summary.edits import ADDS
from ctxlab.summary.layout import ADDENDUM, LAYOUTS, LEFT_OUT
from ctxlab.summary.quotes import GAP
from ctxlab.summary.record import (
    APPENDIX,
    CONCEPTS,
    CURRENT,
    ERRORS,
    INTENT,
    MESSAGES,
    NEXT,
    PENDING,
    SOLVING,
    Entry,
    Failure,
    Record,
    State,
    Voice,
)
from ctxlab.summary.state import STALE
from ctxlab.summary.steer import WHOLE
from ctxlab.summary.user import FOLLOW_UP, FOR_LATER
from ctxlab.summary.work import THINKING
from ctxlab.text.prose import is_document, sentences

TITLE = re.compile("^(?:{})$".format("|".join(layout.title for layout in LAYOUTS)), re.MULTILINE)

_OPENING = re.compile(r"\s*(?:<system-reminder>\s*)?(?:This session is being continued|<summary>)")
_SECTIONS = {f"## {name}": key for layout in LAYOUTS for key, name in layout.headings.items()}
_HEAD = re.compile(
    r"- (?:\[(?P<turn>\d{1,9})\] )?(?P<who>User|Agent|Tool(?: data)?|Changed|In|Task|Turn|Did|Next"
    rf"|Not quoted|Last (?:calls|test run|commit)|{OLD}|{OTHERS})(?: (?P<key>#?\d{{1,9}}))?"
    r"(?: `(?P<file>[^\n]*?)`)?(?: \((?P<remark>(?:[^`)]|`[^`]*`)*)\))?: ?(?P<text>.*)",
    re.DOTALL,
)
_BULLET = re.compile(r"^## .*|^- .*(?:\n(~{3,})\n(?s:.*?)\n\1$|(?:\n(?:  |> ).*)*)", re.MULTILINE)
_LEGENDS = "|".join(re.escape(layout.legend) for layout in LAYOUTS)
_FRAME = re.compile(rf"^(?:None\.|{_LEGENDS}|{LEFT_OUT}.*)$", re.MULTILINE)
# Remarks that are worked out afresh each time.
_PASSING = {FOLLOW_UP, FOR_LATER, WHOLE, "in progress"}
# The headings of a model's summary, by a word that each has.
_THEIR_HEADING = re.compile(r"(?:#+ |\*\*|(?=\d\. ))(?:\d\. )?\**([A-Za-z ]{5,40})[:*]*(?: (.*))?")
_THEIR_SECTIONS = {
    "primary request": INTENT,
    "key technical": CONCEPTS,
    "files and code": APPENDIX,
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
    """Whether the first block of a conversation was written by a summariser, not by the user."""
    return bool(_OPENING.match(text)) or f"\n{ADDENDUM.title}\n" in text


def carry_over(text: str, record: Record) -> None:
    """Our own items return under their speakers. A model's text stays second-hand."""
    record.entries[:0] = _their_entries(take_note(text, record))


def take_note(text: str, record: Record) -> str:
    """Move the items of a note of ours into the record. Returns the text that was around them."""
    before, *note = TITLE.split(text.replace("\r\n", "\n"), maxsplit=1)
    section = SOLVING
    carried: list[Entry] = []

    def take(match: re.Match[str]) -> str:
        nonlocal section
        section = _SECTIONS.get(match[0], section)
        if head := _HEAD.match(match[0]):
            _restore(head, section, record, carried)
        return "" if head or match[0] in _SECTIONS else match[0]

    after = _BULLET.sub(take, "".join(note))
    record.entries += _merged(carried, record.turn)
    return before + _FRAME.sub("", after)


def _restore(head: re.Match[str], section: int, record: Record, entries: list[Entry]) -> None:
    who, remark, text = head["who"], head["remark"] or "", head["text"]
    turn = int(head["turn"] or 0)
    record.turn = max(record.turn, turn)
    fenced = text.startswith("\n~~~")
    inside = "\n".join(text.split("\n")[2:-1])
    listed = inside if fenced else text.replace("\n> ", "\n").partition("\n")[2]
    if who in ("User", "Agent"):
        text = inside if fenced else text.replace("\n  ", "\n")
        remarks = [part for part in remark.split("; ") if part not in _PASSING]
        ended = remarks.pop() if remarks[-1:] in (["answered"], ["interrupted"]) else ""
        voice: Voice = "user" if who == "User" else "thought" if remark == THINKING else "agent"
        entries.append(Entry(voice, text, turn, "; ".join(remarks), section, ended))
    elif who == "Changed":
        path, _, added = text.partition(f" {ADDS}")
        record.changed[path] = re.findall("`([^`]+)`", added)
    elif who == "In" and not remark.startswith("removed"):
        entries.append(Entry("file", listed, 0, head["file"] or ""))
    elif who == OTHERS:
        entries.append(Entry("call", text, 0))
    elif who == "Tool data":
        voice = "brief" if section == INTENT else "document" if is_document(listed) else "tool"
        entries.append(Entry(voice, listed, turn, remark, section))
    elif who == OLD:
        entries.append(Entry("earlier", listed, 0, remark, section))
    else:
        _restore_state(who, head["key"], remark, text, turn, record)


def _restore_state(who: str, key: str, remark: str, text: str, turn: int, record: Record) -> None:
    if who == "Task":
        record.tasks[key or f"~{len(record.tasks)}"] = (remark.partition(";")[0], text)
        record.tasks_turn = turn
    elif who == "Last calls":
        record.actions = dict.fromkeys(text.split("; "), "")
    elif who == "Tool":
        call, _, rest = text.partition(" failed. Output: ")
        line, _, sequel = rest.partition(" — ")
        record.failures.append(Failure(call, line, turn, sequel))
    elif who == "Last test run":
        record.last_test, record.edited_since_test = text, remark == STALE
    elif who == "Last commit":
        record.last_commit, record.edited_since_commit = text, remark == STALE
    elif who == "Did":
        record.deeds[turn].shipped.append(text)
    elif who == "Turn" and key and key.isdigit():
        record.turn = max(record.turn, int(key))
        record.state = next((state for state in get_args(State) if state == remark), record.state)


def _merged(entries: list[Entry], last_turn: int) -> list[Entry]:
    """In the order of the conversation, with each message's parts together again.

    A plan for later was set apart from its message, and a question from its reply.
    """

    def is_apart(entry: Entry) -> bool:
        if entry.voice == "agent":
            return entry.section == NEXT or (entry.section != SOLVING and entry.turn < last_turn)
        return entry.voice == "user" and entry.section == PENDING

    merged: list[Entry] = []
    places: dict[tuple[Voice, int], int] = {}
    for entry in sorted(entries, key=lambda e: (e.turn, e.voice != "user", is_apart(e))):
        at = places.get((entry.voice, entry.turn))
        if at is not None and is_apart(entry):
            said = merged[at].text
            new = [text for text in sentences(entry.text) if text.strip(f"{GAP} \n") not in said]
            merged[at] = merged[at]._replace(text=f"{said}\n{''.join(new)}".strip())
        elif entry.text.strip():
            places[entry.voice, entry.turn] = len(merged)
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
        if any(own) and section != NEXT:  # that step has been taken by now
            caveat = "pending then, perhaps done since" if section == PENDING else ""
            home = SOLVING if section == CURRENT else section
            yield Entry("earlier", "\n".join(own), 0, caveat, home)
