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


class Repeats:
    """A name or a run of words belongs to the block that brought it into the context."""

    def __init__(self) -> None:
        self._owners: dict[str, int] = {}
        self._present: dict[int, None] = {}  # in order of arrival

    def add(self, block: Block) -> set[int]:
        """Take in a block, and return the ids of those that it repeats, if the agent wrote it."""
        self._present[block.id] = None
        if block.kind in ("system", "tools", "unseen"):
            return set()
        marks = set(names(block.text))
        if block.kind != "result" or block.user_words:
            marks |= _runs_in(block.user_words or block.text)
        repeated = set()
        for term in marks:
            owner = self._owners.get(term)
            if owner in self._present:
                repeated.add(owner)
            else:
                self._owners[term] = block.id
        return repeated - {block.id} if block.role == "assistant" else set()

    def forget(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            del self._present[block.id]

    def source_of(self, text: str) -> int | None:
        """The block in context that `text` repeats most; failing that, the newest."""
        owners = (self._owners.get(term) for term in sorted({*names(text), *_runs_in(text)}))
        counts = Counter(owner for owner in owners if owner in self._present)
        return counts.most_common(1)[0][0] if counts else next(reversed(self._present), None)
