"""Filling a budget: always take the quote that adds the most news per token."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from itertools import islice

from ctxlab.summary.layout import Layout, render
from ctxlab.summary.quotes import Item, Quote
from ctxlab.summary.user import terms_of
from ctxlab.summary.weights import word_weights

Measure = Callable[[str], int]

REPEAT = 0.3  # what is left of a word's weight each time it is quoted; of a name's, nothing
TIES = 8  # how far ties are followed; a long chain of corrections would never fit whole
SHARED = 0.25  # of a listing's head counts against its first line, as later lines share it
SCRAP = 8  # tokens; no quote fits into less
PATIENCE = 30  # quotes in a row that may fail to fit before a share counts as full


class Chooser:
    def __init__(
        self, quotes: list[Quote], names: dict[str, float], layout: Layout, measure: Measure
    ) -> None:
        self.quotes, self.layout, self.measure = quotes, layout, cache(measure)
        self.names = defaultdict(float, names)
        self.words = defaultdict(float, word_weights(quote.words for quote in quotes))
        self.chosen: dict[Quote, int] = {}  # -> the step at which it was taken
        self._open: set[Item | int] = set()  # items and sections whose heads are paid for
        self._done: set[Quote] = set()  # chosen, or replaced by one that is
        self._said: dict[str, Quote] = {}

    def write(self, budget: int) -> str:
        """Serve each purpose of the layout in turn, then make sure that the whole fits."""
        layout = self.layout.sized(budget)
        left = budget - self.measure(render([], layout))
        self._open.update(range(9) if layout.shows_empty else ())
        for purpose, share, floor in layout.plan:
            if purpose == "detail":
                self._level()
            wanted = [q for q in self.quotes if purpose in (q.purpose, "detail")]
            left -= self._fill(wanted, min(left, int(share * budget)), floor)
        self._prune()
        left = budget - self.measure(render(self.chosen, layout))
        if left > budget / 50:  # ranking every quote again is not worth a few tokens
            self._fill(self.quotes, left, layout.plan[-1].floor)
        # Costs were counted piece by piece, so the whole can be off by a little.
        while self.chosen:
            if self.measure(text := render(self.chosen, layout)) <= budget:
                return text
            last = max(self.chosen.values())
            self.chosen = {quote: step for quote, step in self.chosen.items() if step < last}
        return ""

    def is_left_out(self, quote: Quote) -> bool:
        return quote not in self.chosen and not self._is_repeat(quote)

    def already_said(self, text: str) -> None:
        """Leave out what `text`, which the reader will also have, says word for word."""
        flat = " ".join(text.split())
        for quote in self.quotes:
            if not quote.needs and len(quote.text) > 12 and " ".join(quote.text.split()) in flat:
                self._done.add(quote)
        self._cover(*terms_of(text))

    def _cover(self, words: Iterable[str], names: Iterable[str]) -> None:
        """These are now known to the reader, so other quotes gain less from them."""
        for word in words:
            self.words[word] *= REPEAT
        self.names.update(dict.fromkeys(names, 0))

    def _fill(self, quotes: list[Quote], room: int, floor: float) -> int:
        """Gains only fall as quotes are taken, so only the best one has to be valued afresh."""
        if room < SCRAP:
            return 0
        heap = [(-self._gain(q) / _size(q.text), at) for at, q in enumerate(quotes)]
        heapq.heapify(heap)
        spent = misses = 0
        while heap and misses < PATIENCE:
            _, at = heapq.heappop(heap)
            quote = quotes[at]
            if quote in self._done or self._is_repeat(quote):
                continue
            bundle = self._bundle(quote)
            own, heads = self._cost(bundle)
            share = SHARED if quote.item.listing else 1
            value, cost = sum(map(self._gain, bundle)) / (own + share * heads), own + heads
            if heap and value < -heap[0][0]:
                heapq.heappush(heap, (-value, at))
            elif value <= floor:
                break
            elif spent + cost <= room:
                self._take(bundle)
                spent, misses = spent + cost, 0
            else:
                misses += 1
        return spent

    def _level(self) -> None:
        """The turns' outcomes have had their share. What is left of them competes on its terms."""
        for quote in self.quotes:
            if quote.purpose == "outcome":
                quote.bonus /= 4

    def _prune(self) -> None:
        """Give back the lines of code whose names later choices turned out to hold too."""
        held = Counter(name for quote in self.chosen for name in quote.names)
        needed = Counter(other for quote in self.chosen for other in quote.needs)
        for quote in sorted(self.chosen, key=lambda quote: (not quote.names, quote.clarity)):
            bare = quote.purpose == "detail" and not quote.words and not needed[quote]
            bare = bare and not any(needed[other] for other in quote.replaces)
            if bare and all(held[name] > 1 for name in quote.names):
                held.subtract(quote.names)
                needed.subtract(quote.needs)
                self._done.difference_update([quote, *quote.replaces])
                del self.chosen[quote]

    def _gain(self, quote: Quote) -> float:
        words = sum(map(self.words.__getitem__, quote.words))
        names = sum(map(self.names.__getitem__, quote.names)) if quote.names else 0
        # Sets are summed in no fixed order; rounding keeps that from breaking a tie.
        return round(quote.clarity * (quote.bonus + quote.worth * words + names) * 1e9) / 1e9

    def _is_repeat(self, quote: Quote) -> bool:
        """A second "yes" answers another question, but a long sentence only says the same again."""
        if quote.purpose in ("task", "state", "deed", "edit") or len(quote.text) <= 30:
            return False
        first = self._said.get(quote.text.strip())
        if first and quote.item.is_users:  # unless they said it again after a correction
            return first.item.is_users and not first.needs
        return first is not None

    def _bundle(self, quote: Quote) -> list[Quote]:
        bundle = [quote]
        for member in islice(bundle, TIES):
            bundle += [
                q for q in dict.fromkeys(member.needs) if q not in self._done and q not in bundle
            ]
        return bundle

    def _cost(self, bundle: list[Quote]) -> tuple[int, int]:
        """The tokens of the quotes themselves, and of the heads that they would be first under."""
        items = {quote.item for quote in bundle} - self._open
        sections = {item.section for item in items} - self._open
        heads = [f"- {item.head}" + "\n~~~" * 2 * item.fenced for item in items]
        heads += [f"\n## {self.layout.headings[section]}\n" for section in sections]
        return sum(map(self.measure, map(_as_written, bundle))), sum(map(self.measure, heads))

    def _take(self, bundle: list[Quote]) -> None:
        step = next(reversed(self.chosen.values()), 0) + 1
        for quote in bundle:
            self.chosen[quote] = step
            self._open |= {quote.item, quote.item.section}
            self._done.update([quote, *quote.replaces])
            for replaced in quote.replaces:
                self.chosen.pop(replaced, None)
            self._said[quote.text.strip()] = quote
            self._cover(quote.words, quote.names)


def _as_written(quote: Quote) -> str:
    if quote.item.fenced:
        return f"{quote.text}\n"
    return f"> {quote.text}\n" if quote.item.listing else f" {quote.text.strip()}\n"


def _size(text: str) -> int:
    """A low guess at tokens, so that only the quotes with a chance have to be counted."""
    return len(text.encode()) // 5 + 1
