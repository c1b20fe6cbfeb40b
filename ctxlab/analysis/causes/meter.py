"""What each block of a context has cost so far.

The cache holds the start of a request, so a call pays the cached price for its first tokens and
the full price for the rest. Visiting every block on every call would take quadratic time. Instead,
a call only notes "the first N tokens cost so much each". When the context is edited, or the log
ends, one pass over the blocks adds up the notes that reach each of them.
"""

import math
from collections.abc import Sequence
from itertools import accumulate

from ctxlab.core.blocks import Block
from ctxlab.core.usage import Dollars, Usage


class Meter:
    def __init__(self) -> None:
        self.head: Sequence[Block] = ()  # the tools and the system prompt
        self.messages: list[Block] = []
        self._ends = [0]  # where each block ends, in tokens, after a leading 0
        self._notes: list[tuple[float, float]] = []  # the first so many tokens cost so much each
        self._unseen = 0  # tokens that the last call held beyond its blocks
        self._blocks: dict[int, Block] = {}  # by id, with those that have left the context
        self._dollars: dict[int, float] = {}  # by id

    def add(self, blocks: Sequence[Block]) -> None:
        """Blocks joined the end of the context."""
        self.messages += blocks
        for block in blocks:
            self._ends.append(self._ends[-1] + block.tokens)

    def replace(self, head: Sequence[Block], messages: list[Block]) -> None:
        """The context was edited, and now holds these blocks."""
        self._settle()
        self.head, self.messages = head, messages
        self._ends = [0, *accumulate([block.tokens for block in (*head, *messages)])]

    def note_size(self, context_tokens: int) -> None:
        """Remember how much the latest call held that no block accounts for."""
        self._unseen = max(0, context_tokens - self._ends[-1])

    def charge(self, usage: Usage, price: Dollars) -> float:
        """Charge one call's input to the blocks. Returns the dollars that no block explains."""
        cached = usage.cache_read_input_tokens
        new = usage.input_tokens + usage.cache_creation_input_tokens
        new_dollars = price.input + price.cache_write
        sent, size = cached + new, self._ends[-1]
        if not (sent and size):
            return price.cache_read + new_dollars
        cached_rate = price.cache_read / cached if cached else 0.0
        new_rate = new_dollars / new if new else 0.0
        if sent <= size:  # sizes are estimates: if they add up to too much, all shrink alike
            scale = sent / size
            old = cached / scale
        else:  # some tokens belong to no block, and their growth since the last call is new too
            scale, new_unseen = 1.0, max(0, sent - size - self._unseen)
            old = min(cached, max(0, size - max(0, new - new_unseen)))
        self._notes += (size, new_rate * scale), (old, (cached_rate - new_rate) * scale)
        charged = (old * cached_rate + (size - old) * new_rate) * scale
        return price.cache_read + new_dollars - charged

    def finish(self) -> list[tuple[Block, float]]:
        """Every block that was ever in the context, in order of arrival, with what it cost."""
        self._settle()
        return list(zip(self._blocks.values(), self._dollars.values(), strict=True))

    def _settle(self) -> None:
        """Turn the notes into dollars for each block."""
        notes, self._notes = sorted(self._notes, reverse=True), []
        rate = math.fsum([each for _, each in notes])  # of the notes that reach past this block
        for block, end in zip((*self.head, *self.messages), self._ends[1:], strict=True):
            dollars = rate * block.tokens
            while notes and notes[-1][0] <= end:  # this note stops within the block
                tokens, each = notes.pop()
                dollars -= each * (end - tokens)
                rate = rate - each if notes else 0.0
            self._blocks[block.id] = block
            self._dollars[block.id] = self._dollars.get(block.id, 0.0) + dollars
