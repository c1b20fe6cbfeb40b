"""The scene: all that a picture of a trace needs at any step, worked out in one pass.

It holds sizes, kinds, ids and the stages' rules. It holds no text, path or title of the
conversation, so it is safe in a saved notebook.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby

from msgspec import Struct

from ctxlab.charts.marks import Mark, levels_of, mark_of
from ctxlab.charts.palette import Swatch, kinds_for
from ctxlab.core.blocks import Block, total
from ctxlab.core.events import Added, Called, Compacted, Configured, Edited, Event
from ctxlab.core.limits import Limits
from ctxlab.core.trace import Trace
from ctxlab.core.view import View
from ctxlab.text.numbers import counted

ROOM_ABOVE_PEAK = 1.15
LISTED_LINES = 10
ASSUMED_LINES = (
    "The file does not record its compaction and blocking lines; those drawn are assumed."
)


class Row(Struct, omit_defaults=True):
    """One stay of a block in the context: from step `born`, up to but not including `died`."""

    id: int
    role: str
    kind: str
    tokens: int
    born: int
    died: int | None = None
    origin: str = ""
    how: str = ""  # "thinned", "cut", "cleared" or "re-injected"
    whole: int | None = None  # the id of the block that this is a shortened copy of
    was: int = 0  # and that block's tokens
    fate: str = ""  # the action that hid it; empty if it lives on in another row


class Step(Struct):
    event: str  # the event's class, or "Aside" for a call that is not the agent's own
    tokens: int
    levels: list[int]  # tokens by kind, in the order of `Scene.kinds`
    calls: int  # how many the agent has made so far
    cached: int  # the leading tokens that the cache holds; at a call, those that it read
    recorded: bool


class Scene(Struct):
    source: str
    title: str
    policy: str
    private: bool
    window_inferred: bool
    caveats: tuple[str, ...]
    kinds: list[dict[str, str]]
    levels: list[int]  # the gates that have a stage; a loaded transcript has none
    peak: int  # the tokens of the largest call
    top: int  # the tokens at the top of a chart
    limits: list[tuple[int, Limits]]  # each with the step from which it holds
    rows: list[Row]  # in an order that every step's context agrees with
    steps: list[Step]
    marks: list[Mark]

    @property
    def compactions(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.symbol == "compact"]

    def live(self, step: int) -> list[Row]:
        return [r for r in self.rows if r.born <= step and (r.died is None or step < r.died)]

    def messages_at(self, step: int) -> int:
        return sum(role != "head" for role, _ in groupby(row.role for row in self.live(step)))

    def limits_at(self, step: int) -> Limits:
        held = [limits for since, limits in self.limits if since <= step]
        return held[-1] if held else Limits(0, 0, 0)


def scene_of(trace: Trace) -> Scene:
    about, kinds, levels = trace.about, kinds_of(trace), levels_of(trace)
    rows, steps, marks = _Rows(trace), [], []
    limits: list[tuple[int, Limits]] = []
    calls = cached = 0
    for step, event, view in trace.walk():
        rows.follow(step, event, view)
        name, recorded, shown = type(event).__name__, False, cached
        if isinstance(event, Called) and event.purpose == "turn":
            calls, recorded = calls + 1, event.recorded
            shown = min(event.usage.cache_read_input_tokens, view.tokens)
            cached = min(shown + event.usage.cache_creation_input_tokens, view.tokens)
        elif isinstance(event, Called):
            name = "Aside"
        elif isinstance(event, Edited | Configured):
            shown = cached = min(cached, total([*view.setup.head, *view.blocks][: view.intact]))
        if isinstance(event, Configured):
            limits.append((step, _in_force(event.limits, trace, levels)))
        if mark := mark_of(step, event, levels):
            marks.append(mark)
        sizes = {**rows.sizes, "unseen": rows.sizes["unseen"] + max(view.drift, 0)}
        by_kind = [sizes.get(kind, 0) for kind in kinds]
        steps.append(Step(name, view.tokens, by_kind, calls, shown, recorded))
    peak = max((call.context_tokens for call in trace.calls), default=0)
    return Scene(
        source=about.source,
        title="" if about.private else about.title,
        policy=trace.setup.policy,
        private=about.private,
        window_inferred=about.window_inferred,
        caveats=tuple(_caveats(trace)),
        kinds=[{"key": key, **swatch._asdict()} for key, swatch in kinds.items()],
        levels=sorted(set(levels.values())),
        peak=peak,
        top=_top(peak, steps, max((each.window for _, each in limits), default=0)),
        limits=limits,
        rows=rows.in_order(),
        steps=steps,
        marks=marks,
    )


def kinds_of(trace: Trace) -> dict[str, Swatch]:
    """A transcript that does not list its tools counts them with the system prompt."""
    kinds = kinds_for(trace.about)
    lists_tools = any(block.kind == "tools" for block in trace.setup.head)
    if lists_tools or trace.about.source not in ("transcript", "replay"):
        return kinds
    return {**kinds, "system": kinds["system"]._replace(label="System + tools")}


def _in_force(limits: Limits, trace: Trace, levels: dict[str, int]) -> Limits:
    """A line that no stage watches, as under the policy "none", is not drawn."""
    if trace.about.source == "transcript" or not trace.calls:
        return limits
    compact_at = limits.compact_at if 2 in levels.values() else limits.window
    block_at = limits.block_at if 3 in levels.values() else limits.window
    return Limits(limits.window, compact_at, block_at)


def _caveats(trace: Trace) -> Iterator[str]:
    yield from trace.about.caveats
    if lines := [str(each.line) for each in trace.skipped]:
        listed = ", ".join(lines if len(lines) <= LISTED_LINES else [*lines[:LISTED_LINES], "…"])
        records = counted(len(lines), "record")
        yield f"{records} could not be read (line {listed}); see trace.skipped."
    if trace.about.source == "transcript":
        yield ASSUMED_LINES


def _top(peak: int, steps: list[Step], window: int) -> int:
    """The window, unless the context stays so far under it that nothing could be seen."""
    fullest = max((step.tokens for step in steps), default=0)
    return max(1, round(fullest * ROOM_ABOVE_PEAK) if fullest < window / 3 else max(window, peak))


class _Rows:
    """Keeps hidden rows in their places, so that a picture can show where they were."""

    END = -1

    def __init__(self, trace: Trace) -> None:
        self.blocks = trace.blocks
        self.sizes: Counter[str] = Counter()
        self.rows: list[Row] = []
        self.live: dict[int, int] = {}  # a block's id: its row
        self.previous: dict[int, int | None] = {self.END: None}  # a linked list of rows
        self.just_compacted = False

    def follow(self, step: int, event: Event, view: View) -> None:
        if isinstance(event, Called) and event.purpose == "turn":
            self.just_compacted = False
        elif isinstance(event, Added):
            for block in event.blocks:
                self._link(self._open(block, step), self.END)
        elif isinstance(event, Edited):
            self.just_compacted |= isinstance(event, Compacted)
            self._edit(step, event, view)
        elif isinstance(event, Configured):
            old = [id_ for id_, row in self.live.items() if self.rows[row].role == "head"]
            self._close(set(old) - {block.id for block in event.head}, step)
            for block in event.head:
                if block.id not in self.live:
                    self._open(block, step)

    def in_order(self) -> list[Row]:
        backwards, row = [], self.previous[self.END]
        while row is not None:
            backwards.append(self.rows[row])
            row = self.previous[row]
        head = sorted((r for r in self.rows if r.role == "head"), key=lambda r: r.kind != "tools")
        return head + [row for row in reversed(backwards) if row.role != "head"]

    def _edit(self, step: int, event: Edited, view: View) -> None:
        closed = self._close(event.hidden, step)
        staying = {id_ for _, block in event.shown for id_ in (block.id, block.replaces)} - {None}
        for row in closed.values():
            row.fate = "" if {row.id, row.whole} & staying else event.action
        successor, shown = self.END, {block.id for _, block in event.shown}
        for block in reversed(view.blocks):
            if block.id in shown:
                self._link(self._open(block, step), successor)
                row = self.rows[-1]
                if block.id in closed:
                    row.how = closed[block.id].how
                elif row.how == "thinned" and event.action in ("cut", "cleared"):
                    row.how = event.action
            successor = self.live[block.id]

    def _open(self, block: Block, step: int) -> int:
        row = Row(block.id, block.role, block.kind, block.tokens, step, origin=block.origin)
        whole = self.blocks.get(block.replaces) if block.replaces is not None else None
        if block.replaces is not None and (whole is None or whole.tokens > block.tokens):
            row.how, row.was = "thinned", whole.tokens if whole else 0
        elif self.just_compacted and block.kind == "injected" and block.origin != "boundary":
            row.how = "re-injected"
        row.whole = block.replaces
        self.sizes[block.kind] += block.tokens
        self.live[block.id] = len(self.rows)
        self.rows.append(row)
        return len(self.rows) - 1

    def _link(self, row: int, successor: int) -> None:
        self.previous[row], self.previous[successor] = self.previous[successor], row

    def _close(self, ids: Iterable[int], step: int) -> dict[int, Row]:
        closed = {id_: self.rows[self.live.pop(id_)] for id_ in ids if id_ in self.live}
        for row in closed.values():
            row.died = step
            self.sizes[row.kind] -= row.tokens
        return closed
