"""Where did it go? The life of a phrase: where it entered, who saw it, what removed it.

Every block is asked whether it says the phrase, exactly as `fates` asks. Then the log is followed,
and a moment is noted whenever the best answer among the blocks in context changes.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from ctxlab.analysis.readings import evidence_in
from ctxlab.analysis.sheet import Line, Readable, Record
from ctxlab.analysis.traffic import (
    Traffic,
    calls_by,
    drops,
    name_of,
    require_trace,
    source_name,
    traffic,
    when,
)
from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Called, Compacted, Edited, Remembered
from ctxlab.core.trace import Trace
from ctxlab.speakers import own_words
from ctxlab.text.evidence import ABSENT, Claim, Evidence, Reading, Strength
from ctxlab.text.numbers import counted
from ctxlab.text.passage import Passage
from ctxlab.text.search import search
from ctxlab.text.words import word_count

MAX_PHRASE = 2_000  # characters
EXACT = "word for word"
FEW_TERMS = 3

Happening = Literal[
    "entered", "said", "kept", "removed", "reworded", "cannot tell", "came back", "remembered"
]


class Moment(NamedTuple):
    step: int
    what: Happening
    how: str  # quotes nothing
    block: Block | None = None
    passage: Passage = Passage()

    @property
    def quote(self) -> str:
        return str(self.passage)

    def __repr__(self) -> str:
        return f"<Step {self.step}: {self.what} {self.how}>"


@dataclass(frozen=True, repr=False)
class Found(Readable):
    moments: tuple[Moment, ...]
    calls: tuple[int, ...]  # each call that was sent the phrase word for word, counted from 1
    state: Strength  # what the context makes of it at the end
    subagents: tuple[int, ...]  # each sub-agent whose own context had it, counted from 1
    nearest: str = ""  # if it is nowhere: the passage that is most like it
    is_one_word: bool = False

    @property
    def in_context(self) -> bool:
        """Whether the context says it at the end, word for word or in other words."""
        return self.state in (EXACT, "summarised")

    @property
    def verdict(self) -> str:
        removals = [moment for moment in self.moments if moment.what == "removed"]
        if self.state == EXACT:
            came_back = "It left the context, but came back."
            return came_back if removals else "It was still in context at the end."
        if self.state == "summarised":
            return "It was still in context at the end, but in other words."
        if removals:
            removed = f"removed {removals[-1].how} {when(self.trace, removals[-1].step)}"
            if self.state == "cannot tell":
                return f"It was {removed}. Text alone cannot tell whether its sense is still there."
            return f"It is gone: {removed}."
        if self.subagents:
            return "It was never in the main context: only a sub-agent saw it."
        if self.state == "cannot tell":
            return "These words were never in the context, but a passage comes close."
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
            reworded = any(moment.what == "reworded" for moment in self.moments)
            sent = "Sent word for word" if reworded else "Sent"
            yield Line("text", f"{sent} with {len(self.calls):,} of {whole}{which}.")
        if self.subagents:
            yield Line("text", f"Seen by sub-agent {_ranges(self.subagents)}, in its own context.")
        if self.nearest:
            yield from (Line("text", "The passage most like it:"), Line("quote", self.nearest))
        yield from self._notes()

    def _notes(self) -> Iterator[Line]:
        passages = {moment.quote for moment in self.moments if moment.quote}
        if self.is_one_word and len(passages) > 1:
            yield Line(
                "note",
                "One word can stand in unrelated passages. To follow one thing, give a phrase.",
            )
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
        for step, what, how, block, passage in self.moments:
            place = {"step": step, "after_call": calls_by(self.trace, step)}
            found = {"block": block and block.id, "quote": str(passage)}
            yield place | {"what": what, "how": how} | found


def find(trace: Trace, phrase: str) -> Found:
    """Follow `phrase` through the trace. Case, line breaks and Markdown's marks do not matter."""
    require_trace(trace)
    if not isinstance(phrase, str) or not phrase.strip():
        raise CtxlabError("Give a word or a phrase to look for.")
    if len(phrase) > MAX_PHRASE:
        raise CtxlabError(f"A phrase to look for can have at most {MAX_PHRASE:,} characters.")
    claim = Claim(phrase)
    if not any(evidence.kept for evidence in evidence_in(trace, claim).values()):
        claim = Claim(phrase, cut_off=True)  # it may have been copied from the middle of a word

    trail = _Trail(trace, claim)
    for item in traffic(trace):
        trail.follow(item)
    subagents = tuple(n for n, child in enumerate(trace.subagents, 1) if _saw(child, claim))
    nearest = "" if trail.moments or subagents else str(_nearest(trace, claim, trail.judged))
    moments, calls = tuple(trail.moments), tuple(trail.calls)
    is_one_word = word_count(phrase) == 1
    return Found(trace, moments, calls, trail.best.state, subagents, nearest, is_one_word)


class _Trail:
    """The moments of one phrase, gathered step by step."""

    def __init__(self, trace: Trace, claim: Claim) -> None:
        self.trace, self.claim = trace, claim
        self.judged = _from_first_use(evidence_in(trace, claim), trace, claim)
        self.present: dict[int, Evidence] = {}  # of the judged blocks, those now in context
        self.best = ABSENT  # the strongest of them, and its block
        self.holder: Block | None = None
        self.moments: list[Moment] = []
        self.calls: list[int] = []
        self.user_said_it = False

    def follow(self, item: Traffic) -> None:
        step, event = item.step, item.event
        before, old_holder = self.best, self.holder
        self._update(item)
        if before.kept and before.rank[:2] > self.best.rank[:2]:
            self.moments.append(Moment(step, "removed", self._by(item), old_holder))
            if self.best is not ABSENT:  # something less than it was is left
                self._note(step, "reworded" if self.best.kept else "cannot tell")
        elif self.best.kept and before.rank[:2] < self.best.rank[:2]:
            has_left = any(moment.what == "removed" for moment in self.moments)
            what: Happening = "came back" if has_left else "entered"
            rewound = isinstance(event, Edited) and event.action == "rewound"
            self._note(step, what if self.best.state == EXACT else "reworded", rewound)
        elif self.best.kept and self.holder and isinstance(event, Compacted):
            how = f"{self._by(item)}, {self._in(self.holder)}"
            if self.holder.origin in ("claude-md", "memory"):
                how += ", so no summary had to carry it"
            passage = Passage() if self.holder is old_holder else self.best.passage
            self.moments.append(Moment(step, "kept", how, self.holder, passage))
        elif isinstance(event, Remembered) and (saved := Reading(event.text).says(self.claim)).kept:
            self.moments.append(
                Moment(step, "remembered", "in the memory store", None, saved.passage)
            )
        elif self.best.state == EXACT and isinstance(event, Called) and event.purpose == "turn":
            self.calls.append(calls_by(self.trace, step))
        self._note_own_words(item)

    def _update(self, item: Traffic) -> None:
        left = [self.present.pop(block.id) for block in item.left if block.id in self.present]
        came = {block.id: self.judged[block.id] for block in item.came if block.id in self.judged}
        self.present |= came
        if left or any(evidence.rank > self.best.rank for evidence in came.values()):
            id_ = max(self.present, key=lambda id_: self.present[id_].rank, default=None)
            self.best = ABSENT if id_ is None else self.present[id_]
            self.holder = None if id_ is None else self.trace.blocks[id_]

    def _note(self, step: int, what: Happening, rewound: bool = False) -> None:
        assert self.holder is not None
        how = f"{self._in(self.holder)}{', by a rewind' if rewound else ''}"
        how = f"whether a passage {how} says the same" if what == "cannot tell" else how
        self.moments.append(Moment(step, what, how, self.holder, self.best.passage))

    def _note_own_words(self, item: Traffic) -> None:
        """If a tool's output had the phrase first, the user still wants to see their first use."""
        for block in item.came:
            if self.user_said_it or block.id not in self.judged:
                continue
            evidence = Reading(own_words(block), is_prose=False).says(self.claim)
            self.user_said_it = evidence.kept
            if evidence.kept and self.moments and self.moments[-1].block is not block:
                self.moments.append(
                    Moment(item.step, "said", self._in(block), block, evidence.passage)
                )

    def _in(self, block: Block) -> str:
        return f"in {source_name(block, self.trace.about.private)}"

    def _by(self, item: Traffic) -> str:
        return f"by {name_of(self.trace, item.event)}"


def _from_first_use(judged: dict[int, Evidence], trace: Trace, claim: Claim) -> dict[int, Evidence]:
    """A few words meet by chance, so what came before such a phrase is no rewording of it."""
    ids = [id_ for id_ in trace.blocks if id_ in judged]
    first = next((at for at, id_ in enumerate(ids) if judged[id_].state == EXACT), 0)
    return {id_: judged[id_] for id_ in ids[first:]} if len(claim.terms) <= FEW_TERMS else judged


def _saw(trace: Trace, claim: Claim) -> bool:
    """Whether this sub-agent, or one that it started, had the phrase word for word."""
    if any(evidence.state == EXACT for evidence in evidence_in(trace, claim).values()):
        return True
    return any(_saw(child, claim) for child in trace.subagents)


def _nearest(trace: Trace, claim: Claim, judged: dict[int, Evidence]) -> Passage:
    if judged:
        return max(judged.values(), key=lambda evidence: evidence.rank).passage
    texts = (block.text for block in trace.blocks.values() if block.kind != "tools")
    return next((match.passage for match in search(texts, claim.text, limit=1)), Passage())


def _ranges(numbers: tuple[int, ...]) -> str:
    """(1, 2, 3, 7) as "1–3, 7"."""
    runs = ([n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]}–{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
