"""The fate of facts: at each step, is a fact in the context, and in what form?

1. Ask every block, and every version of a memory file, whether it says the fact.
2. Note which other blocks show a way back to it.
3. Go through the log. At each step, the best of those that are present gives the state.

All is judged from text. No stage says what it kept; we look at what is there.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple, get_args

from ctxlab.analysis.losses.said import is_typed
from ctxlab.analysis.readings import evidence_in
from ctxlab.analysis.traffic import require_trace, step_of, traffic
from ctxlab.core.blocks import Block
from ctxlab.core.events import Event, Remembered
from ctxlab.core.progress import tracked
from ctxlab.core.trace import Fact, Trace, as_facts
from ctxlab.speakers import own_words
from ctxlab.summary.items import WEIGHTS, Item
from ctxlab.summary.passages import users_items
from ctxlab.text.evidence import ABSENT, Claim, Evidence, Reading
from ctxlab.text.names import names
from ctxlab.text.passage import Passage
from ctxlab.text.sentences import is_question

State = Literal[
    "word for word",  # its words are in the context, in order
    "summarised",  # a passage of the context says it in other words
    "in memory",  # not in the context, but in a file of the memory store
    "cannot tell",  # a passage comes close, but text alone does not show that it says the same
    "only recallable",  # the context shows a way back: a recall tool, the transcript, its file
    "gone",  # nothing in the context leads to it
]
STATES: tuple[State, ...] = get_args(State)  # best first
IN_CONTEXT = STATES[:2]  # the states that count as kept
DEFAULT_FACTS = 30

_CODE_BLOCK = re.compile(r"^[ \t]*```.*?(?:^[ \t]*```|\Z)", re.MULTILINE | re.DOTALL)
_RECALL_TOOL = re.compile(r'^recall$|"recall"', re.IGNORECASE | re.MULTILINE)
_TRANSCRIPT = re.compile(r"transcript[^\n]{0,300}\.jsonl")

Holder = int | tuple[str, int]  # a block's id, or a memory file's name and the step that wrote it


class Shift(NamedTuple):
    """A step at which a fact's state changed, or the block that holds it did."""

    step: int
    state: State
    event: Event  # what did it
    block: int | None  # the block that now holds the fact, or shows the way to it
    passage: Passage  # what the state rests on; empty for "only recallable" and "gone"
    why: str  # for "cannot tell", what is in doubt


@dataclass(frozen=True, repr=False)
class Fate:
    """One fact's history. It has no changes if the fact never came up."""

    fact: Fact
    shifts: tuple[Shift, ...]
    steps: int  # of the trace

    @property
    def changes(self) -> tuple[Shift, ...]:
        """The shifts that changed the state."""
        return tuple(next(run) for _, run in groupby(self.shifts, key=lambda shift: shift.state))

    def at(self, step: int) -> State | None:
        """The state after `step`, or None if the fact has not come up yet. -1 is the last step."""
        shift = self.shift_at(step)
        return shift.state if shift else None

    def shift_at(self, step: int) -> Shift | None:
        """The latest shift up to `step`, which has the passage that the state rests on."""
        step = step if step >= 0 else self.steps + step
        count = bisect_right(self.shifts, step, key=lambda shift: shift.step)
        return self.shifts[count - 1] if count else None

    def __repr__(self) -> str:
        history = ", ".join(f"{change.state} at step {change.step}" for change in self.changes)
        return f"<{self.fact.name}: {history or 'never came up'}>"


class _Support(NamedTuple):
    """What one holder does for one fact."""

    state: State
    evidence: Evidence = ABSENT


def fates(trace: Trace, facts: Iterable[Fact | str] | None = None) -> list[Fate]:
    """The history of each fact: those given, or else those of `facts_of(trace)`."""
    chosen = facts_of(trace, facts)
    signposts = [block for block in trace.blocks.values() if _may_lead_back(block)]
    supports: dict[Holder, list[tuple[int, _Support]]] = defaultdict(list)
    for index, fact in enumerate(tracked(chosen, "Following each fact")):
        for holder, support in _supports(trace, Claim(fact.text, fact.keys), signposts).items():
            supports[holder].append((index, support))

    present: list[dict[Holder, _Support]] = [{} for _ in chosen]
    histories: list[list[Shift]] = [[] for _ in chosen]
    for step, left, came in _holders_by_step(trace):
        touched = set()
        for holder in left:
            for index, _ in supports.get(holder, ()):
                del present[index][holder]
                touched.add(index)
        for holder in came:
            for index, support in supports.get(holder, ()):
                present[index][holder] = support
                state = histories[index][-1].state if histories[index] else "gone"
                if STATES.index(support.state) < STATES.index(state):
                    touched.add(index)
        for index in touched:
            _record(histories[index], present[index], step, trace.events[step])
    pairs = zip(chosen, histories, strict=True)
    are_quotes = facts is None and not trace.facts  # of the user, who said each at a known step
    return [
        Fate(fact, _from_first_sight(history, are_quotes), len(trace.events))
        for fact, history in pairs
    ]


def states_at(
    trace: Trace, step: int = -1, facts: Iterable[Fact | str] | None = None
) -> dict[str, State | None]:
    """Each fact's state after one step, by the fact's name."""
    return {fate.fact.name: fate.at(step_of(trace, step)) for fate in fates(trace, facts)}


def facts_of(trace: Trace, facts: Iterable[Fact | str] | None = None) -> list[Fact]:
    """The facts given, or the trace's own, or else the weightiest of the user's sentences."""
    require_trace(trace)
    if facts is None:
        return list(trace.facts) or _user_facts(trace)
    return as_facts(facts, "fact")


def _user_facts(trace: Trace) -> list[Fact]:
    """Their names quote nothing, so they are safe to show for a private trace."""
    weights: dict[Fact, float] = {}
    seen: set[str] = set()
    spoken = filter(None, (typed_sentences(own_words(b)) for b in trace.blocks.values()))
    for message, items in enumerate(spoken, 1):
        for number, item in enumerate(items, 1):
            if item.text not in seen:
                seen.add(item.text)
                kind = "plan" if item.kind == "later" else item.kind
                fact = Fact(f"prompt {message}, sentence {number}", item.text, kind)
                detail = min(10, len(item.terms) + 3 * len(names(item.text)))
                weights[fact] = WEIGHTS[item.kind].old + detail - 10 * is_question(item.text)
    weightiest = set(sorted(weights, key=lambda fact: -weights[fact])[:DEFAULT_FACTS])
    return [fact for fact in weights if fact in weightiest]


def typed_sentences(text: str) -> list[Item]:
    """The user's sentences that carry something: not "ok, go on", code or a pasted log."""
    items = users_items(_CODE_BLOCK.sub("", text))
    return [item for item in items if is_typed(item)]


def _supports(trace: Trace, claim: Claim, signposts: list[Block]) -> dict[Holder, _Support]:
    """Everything that says the claim, comes close to it, or shows a way back to it."""
    judged = evidence_in(trace, claim)
    supports: dict[Holder, _Support] = {}
    if kept := [id_ for id_, evidence in judged.items() if evidence.kept]:
        source = trace.blocks[kept[0]].path
        supports |= {b.id: _Support("only recallable") for b in signposts if _leads_back(b, source)}
    for id_, evidence in judged.items():
        if evidence.state != "absent":
            supports[id_] = _Support(evidence.state, evidence)
    for step, event in enumerate(trace.events):
        if isinstance(event, Remembered) and (evidence := Reading(event.text).says(claim)).kept:
            supports[event.name, step] = _Support("in memory", evidence)
    return supports


def _may_lead_back(block: Block) -> bool:
    return bool(block.path) or block.kind in ("tools", "summary") or block.origin == "boundary"


def _leads_back(block: Block, source: str) -> bool:
    """Whether the block shows a way back to a fact. `source` is the file that it was read from."""
    if block.kind == "tools":
        return _RECALL_TOOL.search(block.text) is not None
    if block.kind == "summary" or block.origin == "boundary":
        return bool(_TRANSCRIPT.search(block.text) or (source and source in block.text))
    return block.path == source


def _holders_by_step(trace: Trace) -> Iterator[tuple[int, list[Holder], list[Holder]]]:
    """Each step, with the blocks or the memory file that left and that came."""
    stored: dict[str, list[Holder]] = {}  # each memory file's latest version
    for step, event, left, came in traffic(trace):
        if isinstance(event, Remembered):
            old = stored.get(event.name, [])
            stored[event.name] = [] if event.action == "deleted" else [(event.name, step)]
            yield step, old, stored[event.name]
        else:
            yield step, [block.id for block in left], [block.id for block in came]


def _record(history: list[Shift], present: dict[Holder, _Support], step: int, event: Event) -> None:
    """Add a shift if the best support that is present gives a new state, or the old one left."""
    holder, (state, evidence) = min(
        present.items(),
        key=lambda item: (STATES.index(item[1].state), -item[1].evidence.share),
        default=(None, _Support("gone")),
    )
    has_moved = bool(history) and history[-1].block is not None and history[-1].block not in present
    if not history or state != history[-1].state or has_moved:
        block = holder if isinstance(holder, int) else None
        history.append(Shift(step, state, event, block, evidence.passage, evidence.why))


def _from_first_sight(history: list[Shift], is_quote: bool) -> tuple[Shift, ...]:
    """A history starts when the fact is first there; if it never is, when it first may be.

    A quotation is first there when it is said. An earlier text that is like it is no rewording.
    """
    for states in (STATES[: 1 if is_quote else 3], STATES[:3], STATES[3:4]):
        for number, shift in enumerate(history):
            if shift.state in states:
                return tuple(history[number:])
    return ()
