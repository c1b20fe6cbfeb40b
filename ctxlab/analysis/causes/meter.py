"""What each block of a context has cost so far.

The cache holds the start of a request, so a call pays the cached price for its first tokens and
the full price for the rest. Visiting every block on every call would take quadratic time. Instead,
a call only notes "the first N tokens cost so much each" at the block where token N falls. When
the context is edited, or the log ends, one pass from the last block to the first adds the notes up.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ctxlab.core.blocks import Block


class Meter:
    def __init__(self) -> None:
        self.head: Sequence[Block] = ()  # the tools and the system prompt
        self.messages: list[Block] = []
        self._ends = [0]  # where each block ends, in tokens, after a leading 0
        # The notes, by a block's index: a price per token for every block before that one, and
        # the dollars for the part of that block itself.
        self._rate_before: dict[int, float] = defaultdict(float)
        self._dollars_within: dict[int, float] = defaultdict(float)
        self._unseen = 0  # tokens that the last call held beyond its blocks
        self._blocks: dict[int, Block] = {}  # by id, with those that have left the context
        self._dollars: dict[int, float] = defaultdict(float)  # by id

    def add(self, blocks: Sequence[Block]) -> None:
        """Blocks joined the end of the context."""
        self.messages += blocks
        self._measure(blocks)

    def replace(self, head: Sequence[Block], messages: list[Block]) -> None:
        """The context was edited, and now holds these blocks."""
        self._settle()
        self.head, self.messages, self._ends = head, messages, [0]
        self._measure([*head, *messages])

    def note_size(self, context_tokens: int) -> None:
        """Remember how much the latest call held that no block accounts for."""
        self._unseen = max(0, context_tokens - self._ends[-1])

    def charge(
        self, cached_tokens: int, cached_dollars: float, new_tokens: int, new_dollars: float
    ) -> float:
        """Charge one call's input to the blocks. Returns the dollars that no block explains."""
        sent, size = cached_tokens + new_tokens, self._ends[-1]
        if not (sent and size):
            return cached_dollars + new_dollars
        cached_rate = cached_dollars / cached_tokens if cached_tokens else 0.0
        new_rate = new_dollars / new_tokens if new_tokens else 0.0
        # Sizes are estimates. If the blocks add up to more than was sent, all shrink alike.
        scale = min(1.0, sent / size)
        # If they add up to less, the growth in that gap since the last call is new too.
        new_unseen = max(0, sent - size - self._unseen)
        old = max(size - max(0, new_tokens - new_unseen) / scale, 0)
        old = min(old, cached_tokens / scale)
        self._charge_first(size, new_rate * scale)
        self._charge_first(old, (cached_rate - new_rate) * scale)
        charged = (old * cached_rate + (size - old) * new_rate) * scale
        return cached_dollars + new_dollars - charged

    def finish(self) -> list[tuple[Block, float]]:
        """Every block that was ever in the context, in order of arrival, with what it cost."""
        self._settle()
        return [(block, self._dollars[id_]) for id_, block in self._blocks.items()]

    def _measure(self, blocks: Iterable[Block]) -> None:
        for block in blocks:
            self._ends.append(self._ends[-1] + block.tokens)
            self._blocks[block.id] = block

    def _charge_first(self, tokens: float, rate: float) -> None:
        """Note that each of the context's first `tokens` tokens cost `rate` dollars."""
        if tokens > 0:
            index = bisect_left(self._ends, tokens) - 1
            self._rate_before[index] += rate
            self._dollars_within[index] += rate * (tokens - self._ends[index])

    def _settle(self) -> None:
        """Turn the notes into dollars for each block."""
        if not self._rate_before:
            return
        rate = 0.0
        for index, block in reversed(list(enumerate([*self.head, *self.messages]))):
            self._dollars[block.id] += rate * block.tokens + self._dollars_within.pop(index, 0.0)
            rate += self._rate_before.pop(index, 0.0)
