"""Step 2, choose: take the items that a successor needs most, until the budget is spent.

    priority = importance × news

Importance comes from the table of weights: an item's kind, and its age. News is how much it says
for its length, where a word counts for less each time that a chosen item has it. So a repeat sinks.
"""

import heapq
import math
from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator

from ctxlab.core.tokens import count_tokens
from ctxlab.summary.items import WEIGHTS, Item, Record
from ctxlab.summary.render import Layout, head_of, render

Measure = Callable[[str], int]

HALF_LIFE = 30  # blocks; by then a weight is halfway from `new` to `old`
RECENT = 120  # blocks; in a long log, what is older may not crowd out the latest work
REPEAT = 0.7  # what a word is still worth each time that it has been said
FOR_RULES = 400  # tokens; however small the budget, so much of it may go to the user's rules
MISSES = 40  # once so many items have not fitted, the budget counts as spent
_PLAIN_FACTS = ("state", "task", "deed", "code", "output")
_LISTED = ("file", "read", "action", "command", "lookup")


def importance(item: Item, record: Record) -> float:
    """How much an item is needed, going by its kind and its age."""
    weight = WEIGHTS[item.kind]
    freshness = HALF_LIFE / (HALF_LIFE + _age(item, record))
    return item.boost * (weight.old + (weight.new - weight.old) * freshness)


def _age(item: Item, record: Record) -> float:
    """In blocks. A new message of the user's ages all that came before it a little more."""
    if item.carried:
        return math.inf
    return record.source - item.source + 4 * (record.exchange - item.exchange)


def ranked(
    record: Record, said: Iterable[str] = (), is_wanted: Callable[[Item], bool] = bool
) -> Iterator[Item]:
    """The record's items, the most needed first.

    Args:
        record: What `read_messages` or `read_blocks` returned.
        said: Terms that the reader has been told already.
        is_wanted: Asked when an item's turn comes. One that is refused is passed over.
    """
    items = [item for item in record.items if item.boost]
    spread = Counter(term for item in items for term in item.terms)
    # From 1 for a word that only one item has, down towards 0 for one that all have.
    worth = {term: math.log(1 + len(items) / n, 1 + len(items)) for term, n in spread.items()}
    for term in worth.keys() & said:
        worth[term] *= REPEAT

    def priority(item: Item) -> float:
        if item.kind in _PLAIN_FACTS:
            return importance(item, record) * 0.5
        if item.kind in _LISTED:  # a list is meant to be compact, so short entries go first
            return importance(item, record) * 20 / (30 + len(item.text))
        told = math.fsum([worth[term] for term in item.terms])
        news = told / math.pow(len(item.terms) + 2, 0.9)
        return importance(item, record) * (news + (0.2 if item.who == "User" else 0))

    # A priority can only fall, so it is enough to work out the best item's again.
    queue = [(-priority(item), -at, item) for at, item in enumerate(items)]
    heapq.heapify(queue)
    while queue:
        _, at, item = heapq.heappop(queue)
        if not is_wanted(item):
            continue
        if queue and (now := priority(item)) < -queue[0][0]:
            heapq.heappush(queue, (-now, at, item))
            continue
        yield item
        for term in () if item.kind in _PLAIN_FACTS + _LISTED else item.terms:
            worth[term] *= REPEAT


def write(
    record: Record,
    layout: Layout,
    budget: int,
    measure: Measure = count_tokens,
    said: Iterable[str] = (),
    old_share: float = 0.55,
) -> str:
    """The text of the best items that fit in `budget`, or "" if none does.

    Args:
        record: What `read_messages` or `read_blocks` returned.
        layout: The title, and the order of the sections.
        budget: The most that `measure` may give for the text.
        measure: The size of a text.
        said: Terms that the reader has been told already.
        old_share: The most of the budget for older items, while recent ones still want room.
    """
    layout = layout.sized(budget)
    groups = _choose(record, budget - measure(render([], record, layout)), measure, said, old_share)
    # The costs were estimates. Give back the least needed items until the real text fits.
    while groups:
        text = render([item for group in groups for item in group], record, layout)
        excess = measure(text) - budget
        if excess <= 0:
            return text
        while groups and excess > 0:
            excess -= sum(measure(item.text) + 3 for item in groups.pop())
    return ""


def _choose(
    record: Record, room: int, measure: Measure, said: Iterable[str], old_share: float
) -> list[list[Item]]:
    """The items that about fill `room`, best first, each with those that must go with it."""
    groups: list[list[Item]] = []
    chosen: set[Item] = set()
    heads: set[tuple[int, str]] = set()  # paid for once in each exchange
    spent: Counter[str] = Counter()  # by kind
    waiting: list[Item] = []  # their kind has had its share; they get what is left at the end

    spent_on_old = 0

    def is_old(item: Item) -> bool:
        return _age(item, record) > RECENT and item.kind not in ("state", "goal", "rule", "action")

    def within_share(item: Item) -> bool:
        least = FOR_RULES if item.kind == "rule" else 0
        has_room = spent[item.kind] <= max(least, WEIGHTS[item.kind].share * room)
        if has_room and (spent_on_old <= old_share * room or not is_old(item)):
            return True
        waiting.append(item)
        return False

    for candidates in (ranked(record, said, within_share), waiting):
        misses = 0
        for item in (item for item in candidates if item not in chosen):
            group = _with_context(item, chosen)
            new_heads = {(member.exchange, head_of(member)) for member in group} - heads
            texts = [head for _, head in sorted(new_heads)] + [member.text for member in group]
            cost = measure(" | ".join(texts)) + 1
            if spent.total() + cost <= room:
                groups.append(group)
                chosen.update(group)
                heads |= new_heads
                spent[item.kind] += cost
                spent_on_old += cost * is_old(item)
            elif (misses := misses + 1) > MISSES:
                break
    return groups


def _with_context(item: Item, chosen: Container[Item]) -> list[Item]:
    """An item, and all that must be quoted with it."""
    group, answers = [item], {item: 0}  # how many short answers lead to each member
    for member in group:
        for other in (member.lead, member.request, *member.needs):
            if other is None or other in answers or other in chosen:
                continue
            # "Yes" needs the question that it answers. That question's own request may be another
            # "yes", and so on back to the start, so only one such step is taken.
            count = answers[member] + (member.who == "User" and other.who == "Agent")
            if count <= 1:
                group.append(other)
                answers[other] = count
    return group
