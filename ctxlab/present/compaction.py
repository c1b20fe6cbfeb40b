"""One compaction: the context before it and after it, as two bars on one scale.

Each bar is as long as the size that the compaction reports, which a transcript has on record.
If the blocks add up to less, the rest is a piece of its own. If they add up to more, they are
squeezed: first those that did not stay, since what stayed is known to have been there.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct

from ctxlab.analysis.sources import calls_named, link_lines, passage_behind
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Compacted
from ctxlab.core.trace import Trace
from ctxlab.present.marks import Mark
from ctxlab.present.rows import BlockRow
from ctxlab.present.scene import Scene
from ctxlab.present.sizes import fit
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted
from ctxlab.text.passage import Passage

NONE = "There is no compaction in this trace, so nothing was replaced by a summary."


class BarPiece(Struct, omit_defaults=True):
    """A block, or the setup of one kind, or the difference between the blocks and the total."""

    block: int | None
    kind: str
    noun: str
    tokens: int  # estimated; a side's pieces add up to its total, so an excess is negative
    part: str  # "kept", "replaced", "summary", "re-injected", "new", "unseen" or "excess"
    whole: int | None = None  # the same on both sides, even if the block was shortened
    start: int = 0  # its place on the bar, in tokens
    width: int = 0


class Side(Struct):
    name: str
    tokens: int
    sum: str  # "3,000 kept + 17,297 replaced"
    pieces: list[BarPiece]


class Band(Struct):
    """Ties a stretch of the upper bar to one of the lower. Each is a start and a width."""

    part: str  # "kept" or "summary"
    above: tuple[int, int]
    below: tuple[int, int]


class CompactionChart(Struct):
    number: int  # from 1
    title: str
    subtitle: str
    before: Side
    after: Side
    bands: list[Band]
    kinds: dict[str, str]  # the legend
    note: str


class SummaryLine(Struct):
    text: str
    is_heading: bool
    source: int | None  # the block whose wording it shares
    passage: Passage | None  # of that block
    others: list[int]  # the further calls of a line that lists several


def compaction_of(scene: Scene, step: int) -> CompactionChart:
    """The chart of the compaction at this step."""
    marks = scene.compactions
    mark = next((mark for mark in marks if mark.step == step), None)
    if mark is None:
        raise CtxlabError(f"There is no compaction at step {step}.")
    old, new = scene.live(step - 1), scene.live(_measured_at(scene, mark))
    kept = {row.whole_id for row in old} & {row.whole_id for row in new}
    before = _side("Before", mark.before, _pieces(scene, old, kept, is_after=False), scene)
    after = _side("After", mark.after, _pieces(scene, new, kept, is_after=True), scene)
    used = {piece.kind for side in (before, after) for piece in side.pieces if piece.width}
    number, notes = marks.index(mark) + 1, [_squeeze_note(before), _squeeze_note(after)]
    if not any(piece.part == "summary" for piece in after.pieces):
        notes.append("The file does not hold this compaction's summary.")
    written = (row for row in new if row.kind == "summary" and row.born == step)
    undone = any(row.fate == "rewound" and not row.back for row in written)
    later = " A rewind or /resume left this summary behind." if undone else ""
    return CompactionChart(
        number=number,
        title=f"Compaction {number} of {len(marks)}, {scene.steps[step].when}",
        subtitle=f"{mark.before:,} tokens became {mark.after:,}.{later}",
        before=before,
        after=after,
        bands=list(_bands(before, after)),
        kinds={kind: label for kind, label in scene.kinds.items() if kind in used},
        note=" ".join(filter(None, notes)),
    )


def summary_lines(trace: Trace, step: int) -> list[SummaryLine]:
    """Each line of the summary written at this step, with the passage that it came from."""
    event = trace.events[step] if step < len(trace.events) else None
    if not isinstance(event, Compacted):
        raise CtxlabError(f"There is no compaction at step {step}.")
    lines, blocks = [], trace.view_at(step - 1).blocks
    for line, source in link_lines(event.summary, blocks):
        if calls := calls_named(line, blocks):
            source = calls[-1].id
            passage: Passage | None = Passage(match=one_line(calls[-1].text, 300))
        else:
            passage = None if source is None else passage_behind(line, trace.blocks[source])
        if line.strip():
            text, others = line.lstrip("# "), [call.id for call in calls[:-1]]
            lines.append(SummaryLine(text, line.startswith("#"), source, passage, others))
    return lines


def _measured_at(scene: Scene, mark: Mark) -> int:
    """The step whose size is `mark.after`. In a transcript, that is the next call's."""
    for step in range(mark.step, len(scene.steps)):
        now = scene.steps[step]
        if now.tokens == mark.after:
            return step
        if now.is_call:
            break
    return mark.step


def _pieces(scene: Scene, rows: list[BlockRow], kept: set[int], is_after: bool) -> list[BarPiece]:
    """A piece for each block of the messages, after one for each kind of the setup."""

    def part(row: BlockRow) -> str:
        if row.whole_id in kept:
            return "kept"
        if not is_after:
            return "replaced"
        if row.kind == "summary":
            return "summary"
        return "re-injected" if row.how == "re-injected" else "new"

    setup: Counter[tuple[str, str]] = Counter()
    pieces = []
    for row in rows:
        if row.role == "head":
            setup[row.kind, part(row)] += row.tokens
        else:
            pieces.append(BarPiece(row.id, row.kind, row.noun, row.tokens, part(row), row.whole_id))
    return [
        BarPiece(None, k, scene.kinds[k], size, how) for (k, how), size in setup.items()
    ] + pieces


def _side(name: str, tokens: int, pieces: list[BarPiece], scene: Scene) -> Side:
    rest = tokens - sum(piece.tokens for piece in pieces)
    if rest > 0:
        pieces.append(BarPiece(None, "unseen", scene.kinds["unseen"], rest, "unseen"))
    _lay_out(pieces, tokens)
    parts: Counter[str] = Counter()
    unseen = scene.kinds["unseen"].lower().replace(",", "")
    words = {"unseen": f"also replaced ({unseen})" if name == "Before" else unseen}
    for piece in pieces:
        parts[words.get(piece.part, piece.part)] += piece.width
    if rest < 0:
        pieces.append(BarPiece(None, "excess", scene.excess_label, rest, "excess"))
    in_words = " + ".join(f"{size:,} {part}" for part, size in parts.items() if size)
    return Side(name, tokens, in_words, pieces)


def _lay_out(pieces: list[BarPiece], tokens: int) -> None:
    """Give each piece a place, so that together they fill `tokens`."""
    others = [piece for piece in pieces if piece.part != "kept"]
    room = tokens - sum(piece.tokens for piece in pieces if piece.part == "kept")
    if room <= 0 or not any(piece.tokens for piece in others):
        others, room = pieces, tokens
    for piece in pieces:
        piece.width = piece.tokens
    for piece, width in zip(others, fit([each.tokens for each in others], room), strict=True):
        piece.width = width
    start = 0
    for piece in pieces:
        piece.start, start = start, start + piece.width


def _squeeze_note(side: Side) -> str:
    excess = -sum(piece.tokens for piece in side.pieces if piece.part == "excess")
    is_kept_squeezed = any(p.part == "kept" and p.width != p.tokens for p in side.pieces)
    if excess <= side.tokens / 100 and not is_kept_squeezed:  # the two "kept" would differ
        return ""
    more = counted(excess, "token")
    return f"{side.name}, the blocks' estimates are {more} over the total, so they are scaled down."


def _bands(before: Side, after: Side) -> Iterator[Band]:
    """Each kept piece leads to itself. Each run of replaced ones leads into the summary."""
    below = {(p.kind, p.whole): p for p in after.pieces if p.part == "kept"}
    for piece in before.pieces:
        if piece.part == "kept" and (twin := below.get((piece.kind, piece.whole))):
            yield Band("kept", (piece.start, piece.width), (twin.start, twin.width))
    summary = next((piece for piece in after.pieces if piece.part == "summary"), None)
    if summary is None:
        return
    runs = groupby(before.pieces, key=lambda piece: piece.part in ("replaced", "unseen"))
    spans = [_span(list(run)) for is_replaced, run in runs if is_replaced]
    start = summary.start
    for span, share in zip(spans, fit([width for _, width in spans], summary.width), strict=True):
        yield Band("summary", span, (start, share))
        start += share


def _span(pieces: Sequence[BarPiece]) -> tuple[int, int]:
    return pieces[0].start, sum(piece.width for piece in pieces)
