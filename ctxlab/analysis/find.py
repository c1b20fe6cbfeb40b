"""Where did it go? The life of a phrase: where it entered, who saw it, what removed it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from ctxlab.analysis.lookup import lookup
from ctxlab.analysis.sheet import Line, Readable, Record
from ctxlab.analysis.traffic import (
    Traffic,
    calls_by,
    drops,
    name_of,
    require_trace,
    speaker_of,
    traffic,
    when,
)
from ctxlab.analysis.user_words import user_text
from ctxlab.analysis.wording import Phrase, Text, closest_line
from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Called, Compacted, Remembered
from ctxlab.core.trace import Trace
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted

MAX_PHRASE = 2_000  # characters
AROUND = 90  # characters quoted on each side of the phrase

Happening = Literal["entered", "said", "kept", "removed", "reworded", "came back", "remembered"]


class Moment(NamedTuple):
    step: int
    what: Happening
    how: str  # quotes nothing
    block: Block | None = None
    quote: str = ""

    def __repr__(self) -> str:
        return f"<Step {self.step}: {self.what} {self.how}>"


@dataclass(frozen=True, repr=False)
class Found(Readable):
    moments: tuple[Moment, ...]
    calls: tuple[int, ...]  # each call that was sent the phrase, counted from 1
    in_context: bool  # at the end
    subagents: tuple[int, ...]  # each sub-agent whose own context had it, counted from 1
    nearest: str = ""  # if it is nowhere: the line that is most like it

    @property
    def verdict(self) -> str:
        removals = [moment for moment in self.moments if moment.what == "removed"]
        if self.in_context:
            return "It left the context, but came back." if removals else "It was still in context."
        if removals:
            return f"It is gone: removed {removals[-1].how} {when(self.trace, removals[-1].step)}."
        if self.subagents:
            return "It was never in the main context: only a sub-agent saw it."
        return "It was never in the context, as far as this trace shows."

    def _parts(self) -> Iterator[Line]:
        yield Line("heading", self.verdict)
        for moment in self.moments:
            text = f"{moment.how}, {when(self.trace, moment.step)}."
            yield Line("item", text, lead=moment.what.capitalize())
            if moment.quote:
                yield Line("quote", moment.quote)
        if self.moments:
            which = f": {_ranges(self.calls)}" if self.calls else ""
            whole = counted(len(self.trace.calls), "call")
            yield Line("text", f"Sent with {len(self.calls):,} of {whole}{which}.")
        if self.subagents:
            yield Line("text", f"Seen by sub-agent {_ranges(self.subagents)}, in its own context.")
        if self.nearest:
            yield from (Line("text", "The line most like it:"), Line("quote", self.nearest))
        yield from self._notes()

    def _notes(self) -> Iterator[Line]:
        if self.in_context:
            yield Line("note", "A model is sent all of its context, but may not heed all of it.")
            if dropped := sum(drops(self.trace.events[self.moments[0].step :])):
                unknown = f"Since it entered, {dropped:,} tokens left with no record of which."
                yield Line("note", f"{unknown} It may have been among them.")
        elif any(block.kind == "unseen" for block in self.trace.blocks.values()):
            yield Line(
                "note",
                "The file does not show all that was sent, such as the system prompt and often "
                "CLAUDE.md. That part could not be searched.",
            )

    def rows(self) -> Iterator[Record]:
        for step, what, how, block, quote in self.moments:
            place = {"step": step, "after_call": calls_by(self.trace, step)}
            yield place | {"what": what, "how": how, "block": block and block.id, "quote": quote}


def find(trace: Trace, phrase: str) -> Found:
    """Follow `phrase` through the trace. Case, line breaks and Markdown's marks do not matter."""
    require_trace(trace)
    search = _Search(phrase)
    quotes = search.quotes(trace)
    moments: list[Moment] = []
    calls: list[int] = []
    holders: dict[int, Block] = {}
    for item in traffic(trace):
        had_it = bool(holders)
        lost = [holders.pop(block.id) for block in item.left if block.id in holders]
        holders.update((block.id, block) for block in item.came if block.id in quotes)
        holder = next(iter(holders.values()), None)
        if holder and not had_it:
            seen = any(moment.what == "entered" for moment in moments)
            what: Happening = "came back" if seen else "entered"
            moments.append(
                Moment(item.step, what, _arrival(item, holder), holder, quotes[holder.id])
            )
        elif had_it and not holder:
            moments.append(
                Moment(item.step, "removed", f"by {name_of(trace, item.event)}", lost[0])
            )
            moments += _rewording(item, phrase)
        elif holder and isinstance(item.event, Compacted):
            how = f"by {name_of(trace, item.event)}, in {speaker_of(holder)}"
            moments.append(
                Moment(item.step, "kept", how, holder, quotes[holder.id] if lost else "")
            )
        elif own := _first_own_words(item, search, moments):
            moments.append(own)
        elif isinstance(item.event, Remembered) and (quote := search.quote(item.event.text)):
            moments.append(Moment(item.step, "remembered", "in the memory store", None, quote))
        elif holder and isinstance(item.event, Called) and item.event.purpose == "turn":
            calls.append(calls_by(trace, item.step))
    subagents = tuple(n for n, child in enumerate(trace.subagents, 1) if search.is_under(child))
    nearest = "" if moments or subagents else one_line(lookup(trace, phrase).line, 2 * AROUND)
    return Found(trace, tuple(moments), tuple(calls), bool(holders), subagents, nearest)


class _Search:
    def __init__(self, phrase: str) -> None:
        if not isinstance(phrase, str) or not phrase.strip():
            raise CtxlabError("Give a word or a phrase to look for.")
        if len(phrase) > MAX_PHRASE:
            raise CtxlabError(f"A phrase to look for can have at most {MAX_PHRASE:,} characters.")
        pieces = re.findall(r"[^\s*`]+", phrase) or phrase.split()
        # Keyboards, editors and models disagree on the shape of quotation marks.
        escaped = (re.sub("['‘’\"“”]", "['‘’\"“”]", re.escape(piece)) for piece in pieces)
        self._pattern = re.compile(r"[\s*`]+".join(escaped), re.IGNORECASE)

    def quote(self, text: str) -> str:
        """The phrase with the text around it, or "" if it is not there."""
        hit = self._pattern.search(text)
        if hit is None:
            return ""
        before = text[max(0, hit.start() - AROUND - 1) : hit.start()].rpartition("\n")[2]
        after = text[hit.end() : hit.end() + AROUND + 1].partition("\n")[0]
        before = "…" + before.split(" ", 1)[-1] if len(before) > AROUND else before
        after = after.rsplit(" ", 1)[0] + "…" if len(after) > AROUND else after
        return " ".join(f"{before}{hit.group()}{after}".split())

    def quotes(self, trace: Trace) -> dict[int, str]:
        return {id_: q for id_, block in trace.blocks.items() if (q := self.quote(block.text))}

    def is_under(self, trace: Trace) -> bool:
        return bool(self.quotes(trace)) or any(map(self.is_under, trace.subagents))


def _arrival(item: Traffic, block: Block) -> str:
    rewound = getattr(item.event, "action", "") == "rewound"
    return f"in {speaker_of(block)}{', by a rewind' if rewound else ''}"


def _first_own_words(item: Traffic, search: _Search, moments: list[Moment]) -> Moment | None:
    """If a tool's output had the phrase first, the user still wants to see their own use of it."""
    for block in item.came:
        quote = search.quote(user_text(block))
        if quote and not any(m.block and search.quote(user_text(m.block)) for m in moments):
            return Moment(item.step, "said", f"in {speaker_of(block)}", block, quote)
    return None


def _rewording(item: Traffic, phrase: str) -> list[Moment]:
    """The summary may have kept the sense of a phrase, and not its words."""
    sought = Phrase(phrase)
    if not isinstance(item.event, Compacted) or len(sought.stems) < 2:
        return []
    if not Text(item.event.summary).retells(sought):
        return []
    quote = one_line(closest_line(item.event.summary, sought), 2 * AROUND)
    return [
        Moment(item.step, "reworded", "perhaps: the summary has most of its words", None, quote)
    ]


def _ranges(numbers: tuple[int, ...]) -> str:
    """(1, 2, 3, 7) as "1–3, 7"."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
