"""What a summary is made of: typed items, and the one table that says what each is worth."""

from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from ctxlab.text.words import terms_of, words


class Weight(NamedTuple):
    """How much a successor needs one kind of item."""

    new: float  # when it has just been said
    old: float  # long afterwards
    share: float = 1.0  # the most of the budget that this kind gets while others still want room


WEIGHTS = {
    # What the user said
    "rule": Weight(30, 30, share=0.25),
    "later": Weight(20, 20, share=0.15),  # a plan for later
    "goal": Weight(30, 20, share=0.5),  # the first message, and the latest
    "request": Weight(20, 10, share=0.3),  # any other sentence
    "paste": Weight(2, 0.3),  # the middle of a long log
    # What the agent said
    "finding": Weight(8, 5),  # a cause or a decision
    "open": Weight(8, 4),  # work that is left
    "report": Weight(6, 4),  # the rest of a reply that hands back to the user
    "remark": Weight(5, 2.5),  # said between two calls
    "step": Weight(3, 0.7),  # "Let me look at the parser."
    "guess": Weight(2, 0.5),
    "thought": Weight(3, 0.7, share=0.2),
    # What came from elsewhere
    "brief": Weight(4, 2.5, share=0.25),  # a plan or a ticket
    "earlier": Weight(3.5, 3.5, share=0.35),  # a line of a model's summary
    "data": Weight(2, 0.7, share=0.15),  # a document, a sub-agent's report, a short result
    # What the calls did
    "state": Weight(40, 40, share=0.3),  # where the work stands
    "task": Weight(15, 6, share=0.15),
    "deed": Weight(8, 5, share=0.12),  # edits, test runs and commits, as part of the story
    "error": Weight(6, 0.7, share=0.05),
    "output": Weight(9, 7, share=0.07),  # how the last edits and the very last output begin
    "file": Weight(30, 20, share=0.08),
    "read": Weight(5, 0.5, share=0.04),  # a file that was only read
    "code": Weight(8, 8, share=0.09),  # a line of the last reads and edits
    "action": Weight(15, 15, share=0.5),  # a call that changed something outside the files
    "command": Weight(4, 3, share=0.25),  # any other shell command that does more than look
    "lookup": Weight(1.5, 0.5, share=0.06),  # a call that only looked
}


@dataclass(eq=False, slots=True)
class Item:
    """A sentence or a short paragraph that somebody said, or one fact about the calls."""

    kind: str  # a key of WEIGHTS
    who: str  # how the summary labels it: "User", "Agent", "Did", "Task", ...
    text: str
    note: str = ""  # shown in brackets after `who`
    exchange: int = 0  # the number of the user's message that it is part of, or follows
    source: int = 0  # the position of its block in the conversation
    boost: float = 1.0  # scales its kind's weight
    same_line: bool = False  # it continues the line of the item before it
    lead: "Item | None" = None  # the heading or introduction that it stands under
    needs: list["Item"] = field(default_factory=list)  # without these it would mislead
    request: "Item | None" = None  # the opening of the message that began its exchange
    carried: bool = False  # it was read back from an earlier summary
    words: list[str] = field(init=False)
    terms: frozenset[str] = field(init=False)  # what it is about

    def __post_init__(self) -> None:
        self.words, self.terms = _words_and_terms(self.text)

    @property
    def alone(self) -> str:
        """The text, after what a reader needs in order to understand it out of its place."""
        before = [item for item in self.needs if item.source < self.source]
        return " ".join(item.text for item in [*before, self.lead, self] if item)


@lru_cache(maxsize=1 << 14)  # each summary of a long session reads the older messages again
def _words_and_terms(text: str) -> tuple[list[str], frozenset[str]]:
    said = words(text)
    return said, frozenset(chain.from_iterable(map(terms_of, said)))


class Output(NamedTuple):
    """A tool's output. It is searched only if the instructions ask for a topic."""

    call: str
    text: str
    exchange: int
    source: int


@dataclass
class Record:
    """A conversation as items."""

    story: list[Item] = field(default_factory=list)  # in the order in which it happened
    # What a later call can outdate: the last test run, each task and each file, by a key.
    current: dict[tuple[str, str], Item] = field(default_factory=dict)
    ledger: list[Item] = field(default_factory=list)  # calls; `who` is "Calls"
    calls: Counter[str] = field(default_factory=Counter)  # how often each tool was called
    outputs: list[Output] = field(default_factory=list)
    last_messages: dict[str, tuple[int, str]] = field(default_factory=dict)  # who: source, text
    status: str = ""  # how the last exchange stands
    root: str = ""  # the folder that paths are relative to
    exchange: int = 0  # these two say how far the reader has come
    source: int = 0

    @property
    def items(self) -> list[Item]:
        return [*self.story, *self.current.values(), *self.ledger]

    def item(self, kind: str, who: str, text: str, note: str = "") -> Item:
        """A new item at the place that is being read."""
        return Item(kind, who, text, note, self.exchange, self.source)

    def tell(self, items: list[Item]) -> None:
        """Add items to the story, at the place that is being read."""
        for item in items:
            item.exchange, item.source = self.exchange, self.source
        self.story += items
