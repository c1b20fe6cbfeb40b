"""How often a policy had removed something that the agent went on to use.

The agent's messages are recorded, so they show what it needed: the files, symbols and numbers
that it wrote. Under another policy, some of those would have been out of its sight.
"""

from collections import Counter
from functools import cache

from ctxlab.analysis.traffic import traffic
from ctxlab.core.events import Added
from ctxlab.core.progress import tracked
from ctxlab.core.trace import Trace
from ctxlab.text.names import names


class Misses:
    """Replays share nearly all of their text, so each text is searched once for all of them."""

    def __init__(self, trace: Trace) -> None:
        own = (block for block in trace.blocks.values() if block.kind in ("call", "reply"))
        needed = {name for block in own for name in names(block.text)}
        self._names = cache(lambda text: needed.intersection(names(text)))

    def count(self, trace: Trace) -> int:
        """The times that the agent wrote a name which had been in the context, and had left it."""
        holders: Counter[str] = Counter()
        misses = 0
        for _, event, left, came in tracked(traffic(trace), "Counting", len(trace.events)):
            for block in left:
                holders.subtract(self._names(block.text))
            for block in came:
                found = self._names(block.text)
                if isinstance(event, Added) and block.kind in ("call", "reply"):
                    misses += sum(holders.get(name) == 0 for name in found)
                holders.update(found)
        return misses
