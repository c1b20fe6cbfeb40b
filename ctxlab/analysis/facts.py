"""The fate of facts: at each step, is a fact in the context, and in what form?

It is judged from text alone. No stage says what it kept; we look at what is there.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

from ctxlab.analysis.traffic import require_trace, step_of, traffic
from ctxlab.analysis.user_words import said_in
from ctxlab.analysis.wording import Phrase, Text
from ctxlab.core.blocks import Block, text_block
from ctxlab.core.events import Event, Remembered
from ctxlab.core.trace import Fact, Trace, as_facts

State = Literal[
    "word for word",  # its words are in the context, in order
    "summarised",  # a rewording is: all of its keys, or most of its words, in one passage
    "in memory",  # not in the context, but in a file of the memory store
    "only recallable",  # the context shows a way back: a recall tool, the transcript, its file
    "gone",  # nothing in the context leads to it
]
STATES: tuple[State, ...] = get_args(State)  # best first
IN_CONTEXT = STATES[:2]
DEFAULT_FACTS = 30

_RECALL_TOOL = re.compile(r'^recall$|"recall"', re.IGNORECASE | re.MULTILINE)
_TRANSCRIPT = re.compile(r"transcript[^\n]{0,300}\.jsonl")


class Change(NamedTuple):
    step: int
    state: State
    event: Event  # what did it
    block: int | None  # the block that now holds the fact, or shows the way to it


@dataclass(frozen=True, repr=False)
class Fate:
    """One fact's history. It has no changes if the fact never came up."""

    fact: Fact
    changes: tuple[Change, ...]

    def at(self, step: int) -> State | None:
        """The state after `step`, or None if the fact has not come up yet."""
        count = bisect_right(self.changes, step, key=lambda change: change.step)
        return self.changes[count - 1].state if count else None

    def __repr__(self) -> str:
        history = ", ".join(f"{change.state} at step {change.step}" for change in self.changes)
        return f"<{self.fact.name}: {history or 'never came up'}>"


def fates(trace: Trace, facts: Iterable[Fact | str] | None = None) -> list[Fate]:
    """The history of each fact: those given, or else those of `facts_of(trace)`."""
    chosen = facts_of(trace, facts)
    blocks = [*trace.blocks.values(), *_memory_files(trace)]
    evidence = _evidence(blocks, chosen)
    holders: list[dict[State, dict[int, None]]] = [defaultdict(dict) for _ in chosen]
    changes: list[list[Change]] = [[] for _ in chosen]
    stored: dict[str, list[int]] = {}  # the memory store: each file's latest version
    for step, event, left_blocks, came_blocks in traffic(trace):
        left, came = [b.id for b in left_blocks], [b.id for b in came_blocks]
        if isinstance(event, Remembered):
            left = stored.get(event.name, [])
            came = stored[event.name] = [] if event.action == "deleted" else [_file_id(step)]
        touched = set()
        for holder in left:
            for index, state in evidence.get(holder, ()):
                del holders[index][state][holder]
                touched.add(index)
        for holder in came:
            for index, state in evidence.get(holder, ()):
                holders[index][state][holder] = None
                touched.add(index)
        for index in touched:
            _note(changes[index], holders[index], step, event)
    return [Fate(fact, tuple(history)) for fact, history in zip(chosen, changes, strict=True)]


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
    found: dict[str, tuple[float, int, Fact]] = {}
    spoken = filter(None, (said_in(block) for block in trace.blocks.values()))
    for turn, sentences in enumerate(spoken, 1):
        for number, said in enumerate(sentences, 1):
            fact = Fact(f"prompt {turn}, sentence {number}", said.text, said.kind)
            found.setdefault(said.text, (said.weight, len(found), fact))
    weightiest = sorted(found.values(), key=lambda item: -item[0])[:DEFAULT_FACTS]
    return [fact for _, _, fact in sorted(weightiest, key=lambda item: item[1])]


def _note(
    changes: list[Change], holders: dict[State, dict[int, None]], step: int, event: Event
) -> None:
    state = next((state for state in STATES if holders[state]), STATES[-1])
    is_news = state != changes[-1].state if changes else state in STATES[:3]
    if is_news:
        block = None if state == "in memory" else next(iter(holders[state]), None)
        changes.append(Change(step, state, event, block))


def _file_id(step: int) -> int:
    return -1_000_000 - step  # far from any block's id


def _memory_files(trace: Trace) -> list[Block]:
    """Each version of a memory file, as a block that lives outside the context."""
    return [
        Block(_file_id(step), "memory", "injected", text_block(event.text), 0)
        for step, event in enumerate(trace.events)
        if isinstance(event, Remembered)
    ]


def _evidence(blocks: Sequence[Block], facts: Sequence[Fact]) -> dict[int, list[tuple[int, State]]]:
    """For each block, the state that it would give to each fact, by the fact's index."""
    phrases = [Phrase(fact.text) for fact in facts]
    evidence: dict[int, list[tuple[int, State]]] = defaultdict(list)
    files: dict[int, str] = {}  # the file that a fact was first read from, or ""
    for block in blocks:
        text = Text(block.text)
        for index, (fact, phrase) in enumerate(zip(facts, phrases, strict=True)):
            if text.has(phrase):
                state: State = "word for word"
            elif _rewords(block, text, fact, phrase, has_come_up=index in files):
                state = "summarised"
            else:
                continue
            evidence[block.id].append((index, "in memory" if block.role == "memory" else state))
            files.setdefault(index, block.path)
    for block in blocks:
        evidence[block.id] += [(index, "only recallable") for index in _leads_to(block, files)]
    return evidence


def _rewords(block: Block, text: Text, fact: Fact, phrase: Phrase, has_come_up: bool) -> bool:
    if fact.keys:
        return text.has_keys(fact.keys)
    # With no keys to go by, only prose that retells counts: files share words by chance.
    is_prose = block.kind in ("summary", "reply") or block.role == "memory"
    return has_come_up and is_prose and text.retells(phrase)


def _leads_to(block: Block, files: dict[int, str]) -> list[int]:
    """The facts that this block shows a way back to."""
    if block.kind == "tools":
        return list(files) if _RECALL_TOOL.search(block.text) else []
    if block.kind == "summary" or block.origin == "boundary":
        text = block.text
        if _TRANSCRIPT.search(text):
            return list(files)
        return [index for index, path in files.items() if path and path in text]
    return [index for index, path in files.items() if path == block.path] if block.path else []
