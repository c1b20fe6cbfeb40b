"""Which earlier blocks a message of the agent repeats: the only sign of use that text gives."""

from collections import Counter
from collections.abc import Iterable

from ctxlab.core.blocks import Block
from ctxlab.text.names import names
from ctxlab.text.words import terms

RUN = 3  # so many content words in a row make a quotation


def _runs_in(text: str) -> set[str]:
    found = terms(text)
    return set(map(" ".join, zip(*(found[start:] for start in range(RUN)), strict=False)))


def _marks_of(block: Block) -> set[str]:
    """Its names, and its runs of words unless it is a tool's output."""
    is_said = block.kind != "result" or block.user_words
    return {*names(block.text), *(_runs_in(block.user_words or block.text) if is_said else ())}


class Repeats:
    """A name or a run of words belongs to the block that brought it into the context."""

    def __init__(self) -> None:
        self._owners: dict[str, int] = {}
        self._present: dict[int, set[str]] = {}  # in order of arrival, each with what it owns

    def add(self, block: Block) -> set[int]:
        """Take in a block, and return the ids of those that it repeats, if the agent wrote it."""
        marks = set() if block.kind in ("system", "tools", "unseen") else _marks_of(block)
        new = self._present[block.id] = marks.difference(self._owners)
        self._owners.update(dict.fromkeys(new, block.id))
        return set(map(self._owners.__getitem__, marks - new) if block.role == "assistant" else ())

    def forget(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            for mark in self._present.pop(block.id):
                del self._owners[mark]

    def source_of(self, text: str) -> int | None:
        """The block in context that `text` repeats most; failing that, the newest."""
        owners = (self._owners.get(term) for term in sorted({*names(text), *_runs_in(text)}))
        counts = Counter(owner for owner in owners if owner is not None)
        return counts.most_common(1)[0][0] if counts else next(reversed(self._present), None)
