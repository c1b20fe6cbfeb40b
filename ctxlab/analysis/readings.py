"""Asking the blocks of a trace whether they say something. `text/evidence.py` gives the answer."""

from collections.abc import Iterable
from functools import cached_property
from weakref import WeakKeyDictionary

from ctxlab.core.blocks import Block
from ctxlab.core.trace import Trace
from ctxlab.text.evidence import ABSENT, Claim, Evidence, Reading
from ctxlab.text.statement import meanings

# Someone who searches a trace once is likely to search it again.
_READINGS: WeakKeyDictionary[Trace, dict[int, Reading]] = WeakKeyDictionary()


def is_prose(block: Block) -> bool:
    """Whether a block can say a thing in other words. Files and logs share words by chance."""
    is_instructions = block.origin in ("claude-md", "memory", "hook", "plan")
    is_talk = block.kind in ("prompt", "reply", "summary", "system") or bool(block.user_words)
    return is_instructions or is_talk


def reading_of(block: Block) -> Reading:
    return Reading(block.text, is_prose(block))


def evidence_in(trace: Trace, claim: Claim) -> dict[int, Evidence]:
    """What each block makes of the claim, by the block's id. "Absent" is left out."""
    if trace not in _READINGS:
        _READINGS[trace] = {id_: reading_of(block) for id_, block in trace.blocks.items()}
    judged = ((id_, reading.says(claim)) for id_, reading in _READINGS[trace].items())
    return {id_: evidence for id_, evidence in judged if evidence is not ABSENT}


class Context:
    """The blocks that are in the context at one moment, asked together."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self.readings = {block.id: reading_of(block) for block in blocks}

    def says(self, claim: Claim) -> Evidence:
        """The strongest answer that any of the blocks gives."""
        answers = (reading.says(claim) for reading in self.readings.values())
        return max(answers, key=lambda evidence: evidence.rank, default=ABSENT)

    @cached_property
    def terms(self) -> frozenset[str]:
        """All that its prose speaks of."""
        return meanings("\n".join(each.text for each in self.readings.values() if each.is_prose))
