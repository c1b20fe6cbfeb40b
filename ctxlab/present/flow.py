"""The lifecycle flow: a Sankey in which each column adds up to all the tokens that have entered.

`analysis.lifecycle` follows the blocks. The context also holds tokens that no block accounts for,
and can lose tokens with no record. Both are added here, so that "In context" is the size of the
context, as every other picture gives it.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from itertools import groupby, pairwise

from msgspec import Struct

from ctxlab.analysis.lifecycle import AGE, Lifecycle, Route
from ctxlab.present.scene import Scene
from ctxlab.present.sizes import Series, fit

TITLE = "Where the tokens went"
QUESTIONS = (
    "All that entered",
    "Referred to again?",
    f"Aged ({AGE} calls unused)?",
    "Where it is now",
)
_COLUMNS = (  # each node's key, label and meaning
    [("entered", "Entered", "all so far")],
    [
        ("used", "Used", "the agent later repeated some of it"),
        ("not used", "Not used", "never repeated, though it may have helped"),
    ],
    [
        ("not aged", "Not aged", "recent, recently used, or part of the setup"),
        ("aged", "Aged", f"not referred to for {AGE} calls"),
    ],
    [
        ("in context", "In context", "the model still sees it"),
        ("memory", "Copied to memory", "it outlives the session"),
        ("thinned", "Thinned", "cut from results; key lines stay"),
        ("summarised", "Summarised", "replaced by the current summary"),
        ("overwritten", "Overwritten", "its summary was replaced too"),
        ("gone", "Gone", "no summary stands for it"),
    ],
)
_UNSEEN = ("unseen", "entered", "not used", "not aged")
_REMOVED = ("thinned", "summarised", "overwritten", "gone")

Way = tuple[str, ...]  # a block's kind, then the node that it passes in each column


class Node(Struct):
    key: str
    label: str
    meaning: str
    column: int


class FlowFrame(Struct):
    """The tokens at one step, in the order of `FlowChart.nodes` and `FlowChart.links`."""

    entered: int
    nodes: list[int]
    links: list[int]


class FlowChart(Struct):
    title: str
    questions: tuple[str, ...]  # one stands over each column
    nodes: list[Node]  # by column, then from the top down
    links: list[tuple[int, int]]  # from one node's index to another's
    frames: list[FlowFrame]


def flow_of(
    scene: Scene, life: Lifecycle, step: int | None = None, by_kind: bool = False
) -> FlowChart:
    """The flow, with a frame for each step.

    Args:
        scene: The trace's scene.
        life: The same trace's lifecycle.
        step: Give only this step's frame.
        by_kind: Put a column of the blocks' kinds first.
    """
    excess = ("excess", scene.excess_label, "calls held less than their blocks")
    kinds = [[(kind, label, "") for kind, label in scene.kinds.items()]] if by_kind else []
    columns = [*kinds, *_COLUMNS[:-1], [*_COLUMNS[-1], excess]]
    nodes = [Node(*words, column) for column, each in enumerate(columns) for words in each]
    links = [
        (i, j)
        for i, source in enumerate(nodes)
        for j, target in enumerate(nodes)
        if target.column == source.column + 1
    ]
    chart = FlowChart(TITLE, ("Kind",) * by_kind + QUESTIONS, nodes, links, [])
    places: dict[Way, tuple[list[int], list[int]]] = {}
    for index, totals in enumerate(_totals(scene, life, by_kind)):
        if step in (None, index):
            chart.frames.append(_frame(chart, totals, places))
    return chart


def threads_of(chart: FlowChart, life: Lifecycle) -> dict[int, Series[list[int]]]:
    """For each block, the indexes of the links that its tokens pass, as that changes."""
    passed = [_place(chart, _way(route))[1] for route in life.routes]
    held: dict[int, Counter[int]] = defaultdict(Counter)  # each block's tokens on each route
    threads: dict[int, Series[list[int]]] = defaultdict(list)
    for (step, block), moves in groupby(life.moves, key=lambda move: (move.step, move.block)):
        for move in moves:
            held[block][move.route] += move.tokens
        links = {link for route, tokens in held[block].items() if tokens for link in passed[route]}
        threads[block].append((step, sorted(links)))
    return threads


def _way(route: Route, by_kind: bool = False) -> Way:
    passed = (stage if stage in route else f"not {stage}" for stage in ("used", "aged"))
    return (route[0] if by_kind else "", "entered", *passed, route[-1])


def _totals(scene: Scene, life: Lifecycle, by_kind: bool) -> Iterator[Counter[Way]]:
    """The tokens on each way, after each step."""
    ways = [_way(route, by_kind) for route in life.routes]
    moves = {step: list(each) for step, each in groupby(life.moves, key=lambda move: move.step)}
    edits = {mark.step: mark for mark in scene.marks if mark.before and mark.step}
    held: Counter[Way] = Counter()
    unseen_left: Counter[str] = Counter()  # unseen tokens that edits took away, by their end
    excess_left = 0  # the excess of blocks that compactions have replaced since
    for step, now in enumerate(scene.steps):
        for move in moves.get(step, ()):
            held[ways[move.route]] += move.tokens
        if step in edits:
            earlier, compacted = scene.steps[step - 1], edits[step].symbol == "compact"
            if compacted:
                unseen_left["overwritten"] += unseen_left.pop("summarised", 0)
                excess_left += max(0, earlier.excess - now.excess)
            unseen_left["summarised" if compacted else "gone"] += max(
                0, earlier.unseen - now.unseen
            )
        totals = held.copy()
        for end, tokens in (("in context", now.unseen), *unseen_left.items()):
            totals[(*_UNSEEN, end)] += tokens
        _reroute(totals, now.excess, ["in context"])
        _reroute(totals, excess_left, _REMOVED)
        yield totals


def _reroute(totals: Counter[Way], tokens: int, ends: Collection[str]) -> None:
    """Send `tokens` to "excess" instead of these ends. Nobody knows whose they are, so each way
    gives its share."""
    ways = [way for way in totals if way[-1] in ends] if tokens else []
    sizes = [totals[way] for way in ways]
    for way, share in zip(ways, fit(sizes, min(tokens, sum(sizes))), strict=True):
        totals[way] -= share
        totals[(*way[:-1], "excess")] += share


def _frame(
    chart: FlowChart, totals: Counter[Way], places: dict[Way, tuple[list[int], list[int]]]
) -> FlowFrame:
    frame = FlowFrame(totals.total(), [0] * len(chart.nodes), [0] * len(chart.links))
    for way, tokens in totals.items():
        if way not in places:
            places[way] = _place(chart, way)
        nodes, links = places[way]
        for node in nodes:
            frame.nodes[node] += tokens
        for link in links:
            frame.links[link] += tokens
    return frame


def _place(chart: FlowChart, way: Way) -> tuple[list[int], list[int]]:
    """The indexes of the nodes, and of the links, that a way passes."""
    nodes = [index for index, node in enumerate(chart.nodes) if node.key in way]
    return nodes, [chart.links.index(pair) for pair in pairwise(nodes)]
