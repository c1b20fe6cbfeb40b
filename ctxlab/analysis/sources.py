"""Where each line of a summary came from.

Each block is asked whether it says the line, or a part of it. That needs no help from the
summariser, so it works on a model's summaries too. A free paraphrase gets no link: a wrong link
would mislead more than a missing one.
"""

import re
from collections.abc import Iterable
from posixpath import basename
from typing import NamedTuple

from ctxlab.analysis.readings import reading_of
from ctxlab.claude_code import EDIT_TOOLS
from ctxlab.core.blocks import Block
from ctxlab.summary.calls import CallMade
from ctxlab.text.evidence import Claim, Reading
from ctxlab.text.names import names
from ctxlab.text.passage import Passage
from ctxlab.text.sentences import sentences
from ctxlab.text.words import word_count, words

# A summary puts its own words around a quotation: `User: ...`, `said "..."`, `a → b`.
_BETWEEN_PARTS = re.compile(r": |：| that |[\"“”]| → | \[?…\]? ?")
# On a tie, whoever said it beats an older summary that only repeats it.
_SECOND_HAND = ("summary", "injected", "thinking")
_LISTS_CALLS = re.compile(r"- (?:Last calls|Calls \(.*?\)|Did|Read|Changed): ")
_LISTS_EDITS = re.compile(r"- (?:Changed: |Did: .*\bedited )")
SUBJECT_CHARS = 40  # a summary cuts a long command short
LONGEST_LABEL = 30  # characters, as in "The user said: yes"


class Link(NamedTuple):
    line: str
    source: int | None  # a block's id


def link_lines(summary: str, blocks: Iterable[Block]) -> list[Link]:
    """Each of `summary.splitlines()`, with the block that says it, if any does."""
    others = [b for b in blocks if not (b.kind == "summary" and summary.strip() in b.text)]
    others.sort(key=lambda block: block.kind in _SECOND_HAND)
    readings = {block.id: reading_of(block) for block in others}
    return [Link(line, _source_of(line, readings)) for line in summary.splitlines()]


def calls_named(line: str, blocks: Iterable[Block]) -> list[Block]:
    """The tool calls that a line of ctxlab's own summary lists, by their tool and their subject."""
    if not _LISTS_CALLS.match(line):
        return []
    edits = EDIT_TOOLS if _LISTS_EDITS.match(line) else ()
    named = []
    for block in blocks:
        arguments = block.data.get("input")
        is_listed = block.tool in edits or f"{block.tool} " in line or f"{block.tool}:" in line
        if block.kind == "call" and is_listed and isinstance(arguments, dict):
            call = CallMade(block.tool, arguments)
            subject = call.subject("")[:SUBJECT_CHARS]
            subject = basename(call.path) if call.path.startswith(subject) else subject
            if subject and re.search(rf"(?<![\w.]){re.escape(subject)}", line):
                named.append(block)
    return named


def passage_behind(line: str, block: Block) -> Passage:
    """The passage of `block` that a linked line rests on."""
    reading = reading_of(block)
    found = (reading.says(claim) for claim in _claims_in(line))
    return next((evidence.passage for evidence in found if evidence.kept), Passage())


def _source_of(line: str, readings: dict[int, Reading]) -> int | None:
    for claim in _claims_in(line):
        if word_count(claim.text) < 3 and not names(claim.text):
            # A word or two, such as "yes", is everywhere. It must be all that the block says.
            own = words(claim.text)
            short = ((id_, each.text) for id_, each in readings.items() if len(each.text) < 80)
            found = [id_ for id_, text in short if words(text) == own]
        else:
            judged = {id_: reading.says(claim) for id_, reading in readings.items()}
            kept = [id_ for id_, evidence in judged.items() if evidence.kept]
            found = sorted(kept, key=lambda id_: judged[id_].rank, reverse=True)
        if found:
            return found[0]
    return None


def _claims_in(line: str) -> list[Claim]:
    """The line, then those of its parts that make up a good share of it, longest first."""
    if line.startswith("#") or not words(line):
        return []
    label, _, rest = line.partition(": ")
    unlabelled = rest if len(label) <= max(LONGEST_LABEL, len(rest)) else ""
    parts = [part for piece in _BETWEEN_PARTS.split(line) for part in (piece, *sentences(piece))]
    parts = [part for part in parts if len(part) >= min(40, len(line) / 3)]
    found = dict.fromkeys(text.strip("-> ") for text in (line, unlabelled, *parts))
    return [Claim(text) for text in sorted(found, key=len, reverse=True) if words(text)]
