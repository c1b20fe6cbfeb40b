"""How much each name and each word is worth keeping, from rarity, recency and reuse."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

from ctxlab.summary.record import Entry
from ctxlab.text.prose import names

HALF_AGE = 8  # a mention this many entries ago counts half
WORD = 0.01  # a word that was said only once, on the scale of a name's chance of being needed


def name_weights(entries: list[Entry]) -> dict[str, float]:
    """Each name's chance of being needed again.

    The form and the constants are a logistic fit on real sessions, rounded (docs/summariser.md).
    """
    focus: dict[str, float] = defaultdict(float)  # high if it had a recent entry almost to itself
    use: dict[str, float] = defaultdict(float)  # high if it was repeated recently
    authored: set[str] = set()  # the user or the agent wrote it, and did not just see it
    for age, entry in enumerate(reversed(entries)):
        counts = _count_names(entry.text)
        recency = 1 / (1 + age / HALF_AGE)
        share = recency / math.sqrt(len(counts) or 1)
        for name, count in counts.items():
            focus[name] += share
            use[name] += recency * math.sqrt(count)
        if entry.voice in ("user", "agent", "thought", "call", "earlier"):
            authored.update(counts)
    weights = {}
    for name in focus:
        odds = 0.27 * math.sqrt((focus[name] + 0.003) * (use[name] + 0.03))
        odds *= (2 if name in authored else 1) * (0.5 if name[0].isdigit() else 1)
        weights[name] = odds / (1 + odds)
    return weights


def word_weights(sentences: Iterable[frozenset[str]]) -> dict[str, float]:
    """Rare words carry a sentence's news, and small numbers are the first thing to get lost."""
    spread = Counter(chain.from_iterable(sentences))
    most = math.log(max(spread.values(), default=0) + 3)
    return {
        word: WORD * (1 - math.log(count) / most) ** 2 * (2 if word[0].isdigit() else 1)
        for word, count in spread.items()
    }


@lru_cache(maxsize=2048)  # a replay summarises the same blocks again at each move of a slider
def _count_names(text: str) -> Counter[str]:
    return Counter(names(text))
