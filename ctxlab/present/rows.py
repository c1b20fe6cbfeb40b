"""The rows of the Messages array, for all steps at once.

A row is one stay of a block in the context. All rows stand in one list, in an order that every
step's context agrees with. So the context at a step is the rows that are alive at it, and a hidden
row keeps its place, where a picture can show that it was.
"""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from ctxlab.core.blocks import Block
from ctxlab.core.events import Added, Called, Compacted, Configured, Edited, Event
from ctxlab.core.trace import Trace
from ctxlab.core.view import View
from ctxlab.present.labels import kind_labels, noun_of
from ctxlab.session.conversation import MOVED_TO_HEAD

# How a block left, where the action's own word will not do. A held block soon comes back.
_FATES = {"compacted": "compacted away", "reset": "cleared", "set-aside": "set aside", "held": ""}
_MOVES = ("compacted", "rewound", "mended")  # they may bring in a copy that another stage made


class BlockRow(Struct, omit_defaults=True):
    """A block in the context from step `born`, up to but not including `died`."""

    id: int
    role: str
    kind: str
    noun: str  # it names no tool
    tokens: int
    born: int
    died: int | None = None
    origin: str = ""
    how: str = ""  # "re-injected", or the action that shortened it, such as "thinned"
    whole: int | None = None  # the id of the block that this is a shortened copy of
    was: int = 0  # and that block's tokens
    fate: str = ""  # how it left, such as "compacted away"; empty if it lives on in another row
    back: int | None = None  # the step at which an undo or /resume brought it back, in a new row
    came_back: bool = False  # this is such a new row

    @property
    def whole_id(self) -> int:
        return self.id if self.whole is None else self.whole


class RowKeeper:
    """Follows a trace event by event, and keeps its rows and the tokens of each kind."""

    END = -1

    def __init__(self, trace: Trace) -> None:
        self._kinds = kind_labels(trace)
        self.sizes: Counter[str] = Counter()
        self._blocks = trace.blocks
        self._rows: list[BlockRow] = []
        self._live: dict[int, int] = {}  # a block's id: the index of its row
        self._left: dict[int, BlockRow] = {}  # a block's id: its last row that has ended
        self._previous: dict[int, int | None] = {self.END: None}  # a linked list of indexes
        self._just_compacted = False

    def follow(self, step: int, event: Event, view: View) -> None:
        if isinstance(event, Called) and event.purpose == "turn":
            self._just_compacted = False
        elif isinstance(event, Added):
            for block in event.blocks:
                self._insert(self._open(block, step), before=self.END)
        elif isinstance(event, Edited):
            self._just_compacted |= isinstance(event, Compacted)
            self._edit(step, event, view)
        elif isinstance(event, Configured):
            old = [id_ for id_, row in self._live.items() if self._rows[row].role == "head"]
            self._close(set(old) - {block.id for block in event.head}, step)
            for block in event.head:
                if block.id not in self._live:
                    self._open(block, step)

    def in_order(self) -> list[BlockRow]:
        """The tools, the system prompt, then the messages' rows."""
        backwards, index = [], self._previous[self.END]
        while index is not None:
            backwards.append(self._rows[index])
            index = self._previous[index]
        head = [row for row in self._rows if row.role == "head"]
        head.sort(key=lambda row: row.kind != "tools")
        return head + [row for row in reversed(backwards) if row.role != "head"]

    def _edit(self, step: int, event: Edited, view: View) -> None:
        closed = self._close(event.hidden, step)
        staying = {id_ for _, block in event.shown for id_ in (block.id, block.whole_id)}
        for row in closed.values():
            if not {row.id, row.whole_id} & staying and event.rule != MOVED_TO_HEAD:
                row.fate = _FATES.get(event.action, event.action)
        successor, shown = self.END, {block.id for _, block in event.shown}
        for block in reversed(view.blocks):
            if block.id in shown:
                self._insert(self._open(block, step), before=successor)
                row = self._rows[-1]
                if block.id in closed:
                    row.how = closed[block.id].how
                elif row.how == "thinned" and event.action not in _MOVES:
                    row.how = event.action
            successor = self._live[block.id]

    def _open(self, block: Block, step: int) -> int:
        """Start a row for the block, and return its index."""
        row = BlockRow(
            block.id, block.role, block.kind, noun_of(block, self._kinds), block.tokens, step
        )
        row.origin, row.whole = block.origin, block.replaces
        whole = self._blocks.get(block.whole_id)
        if block.replaces is not None and (whole is None or whole.tokens > block.tokens):
            row.how, row.was = "thinned", whole.tokens if whole else 0
        elif self._just_compacted and block.kind == "injected" and block.origin != "boundary":
            row.how = "re-injected"
        if earlier := self._left.pop(block.id, None):
            earlier.back = step if earlier.fate else None
            row.came_back = bool(earlier.fate)
        self.sizes[block.kind] += block.tokens
        self._live[block.id] = len(self._rows)
        self._rows.append(row)
        return len(self._rows) - 1

    def _insert(self, index: int, before: int) -> None:
        self._previous[index], self._previous[before] = self._previous[before], index

    def _close(self, ids: Iterable[int], step: int) -> dict[int, BlockRow]:
        """End the rows of these blocks, and return them by the blocks' ids."""
        closed = {id_: self._rows[self._live.pop(id_)] for id_ in ids if id_ in self._live}
        for row in closed.values():
            row.died = step
            self.sizes[row.kind] -= row.tokens
        self._left |= closed
        return closed
