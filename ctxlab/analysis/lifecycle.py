"""The life of each block: entered, used, aged, then thinned, summarised, overwritten or gone.

At any step each token is on one route, such as result → entered → aged → summarised. A `Move` puts
tokens on a route or takes them off it, so the Sankey at a step is the sum of the moves up to it.
"""

from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from ctxlab.analysis.repeats import Repeats
from ctxlab.analysis.traffic import Traffic, traffic
from ctxlab.core.blocks import Block
from ctxlab.core.events import Called, Compacted, Edited, Event, Remembered
from ctxlab.core.models import tokenizer_of
from ctxlab.core.progress import tracked
from ctxlab.core.trace import Trace

AGE = 10  # a block has aged once this many calls have gone by without a use of it
ENDS = ("in context", "thinned", "summarised", "overwritten", "gone", "memory")
AGELESS = ("system", "tools", "unseen")  # their use leaves no trace in the text

# A block's kind, the stages that it passed ("entered", "used", "aged"), and how it ended.
Route = tuple[str, ...]


class Move(NamedTuple):
    step: int
    block: int
    route: int  # an index into `Lifecycle.routes`
    tokens: int  # negative when they leave the route


@dataclass(repr=False)
class Lifecycle:
    """Sizes, kinds and ids only. A shortened copy lives on under the id of the whole block."""

    routes: list[Route] = field(default_factory=list)
    moves: list[Move] = field(default_factory=list)  # in order of step
    lives: dict[int, list[tuple[int, str]]] = field(default_factory=dict)  # (step, what happened)

    def totals(self, step: int) -> dict[Route, int]:
        """The tokens on each route after `step`."""
        totals: Counter[Route] = Counter()
        for move in takewhile(lambda move: move.step <= step, self.moves):
            totals[self.routes[move.route]] += move.tokens
        return dict(+totals)

    def __repr__(self) -> str:
        return f"<Lifecycle of {len(self.lives):,} blocks>"


def lifecycle(trace: Trace, age: int = AGE) -> Lifecycle:
    follower = _Follower(trace, age)
    for item in tracked(traffic(trace), "Following each block", len(trace.events)):
        follower.follow(item)
    return follower.result


@dataclass(eq=False, slots=True)
class _Part:
    """Tokens of one block that travel together."""

    block: int
    kind: str
    tokens: int
    used: bool = False
    aged: bool = False
    end: Route = ("in context",)
    touched: int = 0  # the number of calls at its arrival or last use
    booked: tuple[int, int] | None = None  # the route and tokens that the moves have for it

    @property
    def route(self) -> Route:
        return (self.kind, "entered", *["used"] * self.used, *["aged"] * self.aged, *self.end)


class _Follower:
    def __init__(self, trace: Trace, age: int) -> None:
        self.result = Lifecycle()
        self.age, self.step, self.calls = age, 0, 0
        self.chars_per_token = tokenizer_of(trace.setup.model).chars_per_token
        self.route_ids: dict[Route, int] = {}
        self.parts: dict[int, _Part] = {}  # by the id of the block, or of any copy of it
        self.shed: dict[int, list[_Part]] = {}  # what shortening took from each block
        self.covered: dict[int, list[_Part]] = {}  # what each summary stands for
        self.stored: dict[str, _Part] = {}  # the memory store's files
        self.ageing: deque[tuple[int, _Part]] = deque()
        self.repeats = Repeats()

    def follow(self, item: Traffic) -> None:
        self.step, event, left, came = item
        self.repeats.forget(left)
        returning = {self._part(block).block for block in came} if left else set()
        summary = next((block.id for block in came if block.kind == "summary"), None)
        for block in left:
            if self._part(block).block not in returning:
                self._leave(block, event, summary)
        for block in came:
            self._enter(block, event)
        if isinstance(event, Called) and event.purpose == "turn":
            self._grow_older()
        elif isinstance(event, Remembered):
            self._remember(event)

    def _part(self, block: Block) -> _Part:
        if block.id not in self.parts:
            whole = self.parts.get(block.replaces) if block.replaces is not None else None
            self.parts[block.id] = whole or _Part(block.id, block.kind, block.tokens)
        return self.parts[block.id]

    def _enter(self, block: Block, event: Event) -> None:
        part = self._part(block)
        for source in sorted(self.repeats.add(block)):
            self._use(self.parts[source])
        if part.booked is None or part.end != ("in context",):
            part.end, part.aged = ("in context",), False
            self._book(part, "entered")
            self._touch(part)
            self._settle(self.covered.get(part.block, ()), ("summarised",))
        if block.tokens != part.tokens:
            self._resize(part, block.tokens, event)

    def _resize(self, part: _Part, tokens: int, event: Event) -> None:
        """A shortened copy took the block's place, or a rewind brought back the whole."""
        shed = self.shed.setdefault(part.block, [])
        if tokens < part.tokens:
            end = "gone" if isinstance(event, Edited) and event.action == "cleared" else "thinned"
            lost = part.tokens - tokens
            shed.append(_Part(part.block, part.kind, lost, part.used, part.aged, (end,)))
            self._book(shed[-1], end)
        else:
            regained = tokens - part.tokens
            for piece in reversed(shed):
                back = min(piece.tokens, regained)
                piece.tokens, regained = piece.tokens - back, regained - back
                self._book(piece)
        part.tokens = tokens
        self._book(part)

    def _leave(self, block: Block, event: Event, summary: int | None) -> None:
        part, compacted = self._part(block), isinstance(event, Compacted)
        if block.kind == "summary":
            part.end = ("overwritten" if compacted else "gone",)
            self._settle(self.covered.get(part.block, ()), ("summarised", *part.end))
        elif compacted and block.kind not in ("thinking", "media"):  # no summary retells these
            part.end = ("summarised",)
            if summary is not None:
                self.covered.setdefault(summary, []).append(part)
        else:
            part.end = ("gone",)
        self._book(part, part.end[-1])

    def _settle(self, covered: Iterable[_Part], end: Route) -> None:
        """Blocks share the fate of the summary that stands for them."""
        for part in covered:
            if part.end[0] == "summarised" and part.end != end:
                part.end = end
                self._book(part, end[-1])

    def _use(self, part: _Part) -> None:
        if part.aged or not part.used:
            part.used, part.aged = True, False
            self._book(part, "used")
        self._touch(part)

    def _touch(self, part: _Part) -> None:
        if part.kind not in AGELESS:
            part.touched = self.calls
            self.ageing.append((self.calls, part))

    def _grow_older(self) -> None:
        self.calls += 1
        while self.ageing and self.ageing[0][0] + self.age < self.calls:
            touched, part = self.ageing.popleft()
            if part.touched == touched and part.end == ("in context",) and not part.aged:
                part.aged = True
                self._book(part, "aged")

    def _remember(self, event: Remembered) -> None:
        if old := self.stored.pop(event.name, None):
            old.tokens = 0
            self._book(old)
        source = self.repeats.source_of(event.text)
        if event.action != "deleted" and source is not None:
            origin = self.parts[source]
            tokens = max(1, round(len(event.text) / self.chars_per_token))
            copy = _Part(origin.block, origin.kind, tokens, used=True, end=("memory",))
            self.stored[event.name] = copy
            self._book(copy, "memory")

    def _book(self, part: _Part, happened: str = "") -> None:
        """Move the part's tokens from the route that they were on to the one they are on now."""
        if part.route not in self.route_ids:
            self.route_ids[part.route] = len(self.result.routes)
            self.result.routes.append(part.route)
        now = (self.route_ids[part.route], part.tokens)
        if now != part.booked:
            if part.booked:
                self.result.moves.append(
                    Move(self.step, part.block, part.booked[0], -part.booked[1])
                )
            self.result.moves.append(Move(self.step, part.block, *now))
            part.booked = now
        if happened:
            self.result.lives.setdefault(part.block, []).append((self.step, happened))
