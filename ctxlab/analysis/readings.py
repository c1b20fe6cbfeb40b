"""Asking the blocks of a trace whether they say something. `text/evidence.py` gives the answer."""

from collections.abc import Iterable
from functools import cached_property
from weakref import WeakKeyDictionary, WeakValueDictionary

from ctxlab.analysis.traffic import traffic
from ctxlab.core.blocks import Block
from ctxlab.core.progress import tracked
from ctxlab.core.trace import Trace
from ctxlab.text.evidence import ABSENT, Claim, Evidence, Reading

# Someone who searches a trace once is likely to search it again. So each trace keeps a reading
# of each block, and the ids of the blocks that leave its context.
_READINGS: WeakKeyDictionary[Trace, tuple[dict[int, Reading], set[int]]] = WeakKeyDictionary()
# A trace and its replays hold nearly the same texts, and so they share the readings of those.
_BY_TEXT: WeakValueDictionary[tuple[str, bool], Reading] = WeakValueDictionary()


def is_prose(block: Block) -> bool:
    """Whether a block can say a thing in other words. Files and logs share words by chance."""
    is_instructions = block.origin in ("claude-md", "memory", "hook", "plan")
    is_talk = block.kind in ("prompt", "reply", "summary", "system") or bool(block.user_words)
    return is_instructions or is_talk


def reading_of(block: Block) -> Reading:
    key = block.text, is_prose(block)
    return _BY_TEXT.get(key) or _BY_TEXT.setdefault(key, Reading(*key))


def evidence_in(trace: Trace, claim: Claim) -> dict[int, Evidence]:
    """What each block makes of the claim, by the block's id. "Absent" is left out.

    Once a block that never leaves has it word for word, no rewording can change the claim's fate.
    So later blocks are asked only for its exact words.
    """
    if trace not in _READINGS:
        readings = {id_: reading_of(block) for id_, block in trace.blocks.items()}
        _READINGS[trace] = readings, {block.id for item in traffic(trace) for block in item.left}
    readings, leaving = _READINGS[trace]
    judged: dict[int, Evidence] = {}
    is_settled = False
    for id_, reading in tracked(readings.items(), "Searching"):
        evidence = reading.quotes(claim) if is_settled else reading.says(claim)
        if evidence is not ABSENT:
            judged[id_] = evidence
            is_settled |= evidence.state == "word for word" and id_ not in leaving
    return judged


class Context:
    """The blocks that are in the context at one moment, asked together."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        blocks = list(blocks)
        self.readings = {block.id: reading_of(block) for block in blocks}
        self.summaries = [self.readings[block.id] for block in blocks if block.kind == "summary"]

    def says(self, claim: Claim) -> Evidence:
        """The strongest answer that any of the blocks gives."""
        answers = (reading.says(claim) for reading in self.readings.values())
        found = (evidence for evidence in answers if evidence is not ABSENT)
        return max(found, key=lambda evidence: evidence.rank, default=ABSENT)

    @cached_property
    def terms(self) -> frozenset[str]:
        """All that its prose speaks of."""
        return frozenset().union(*(each.terms for each in self.readings.values() if each.is_prose))
