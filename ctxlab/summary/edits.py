"""What the agent wrote: the files that it changed, and the text of its latest edits."""

from itertools import takewhile

from ctxlab.summary.lines import short_path
from ctxlab.summary.quotes import GAP, Item, Quote
from ctxlab.summary.record import CURRENT, FILES, Edit, Record
from ctxlab.text.display import one_line, tidy
from ctxlab.text.prose import DEFINITION, base_name, is_fragment, names

ADDS = "— adds "
SHOWN = (10, 5)  # lines of the last edit, and of the one before it


def edit_quotes(record: Record) -> list[Quote]:
    quotes = []
    for at, (path, defined) in enumerate(record.changed.items(), 1):
        item, bonus = Item(FILES, (-3, at), "Changed:"), at / len(record.changed)
        held = frozenset(names(base_name(path)))
        file = Quote(item, f"{one_line(path)} ", "change", bonus=bonus, names=held)
        quotes.append(file)
        if defined:
            more = f" and {len(defined) - 3} more" if len(defined) > 3 else ""
            text = ADDS + ", ".join(f"`{one_line(name, 80)}`" for name in defined[:3]) + more
            quotes.append(Quote(item, text, "deed", 1, bonus=0.06 * bonus, needs=[file]))
    for age, edit in enumerate(reversed(record.edits[-len(SHOWN) :])):
        if edit.turn >= record.turn - (not age):
            quotes += _excerpt(edit, age, len(record.entries))
    return quotes


def _excerpt(edit: Edit, age: int, end: int) -> list[Quote]:
    """Work that was cut off has to go on from its last edit, so show how that begins."""
    old, new = (
        [line for line in tidy(text).splitlines() if line.strip()] for text in (edit.old, edit.new)
    )
    lines, verb = _changed_part(new, old), "written"
    if not lines:
        lines, verb = _changed_part(old, new), "removed"
    elif not old:  # a whole file is better known by its definitions than by its imports
        lines = [line for line in lines if DEFINITION.match(line.strip())] or lines
    which = "the edit before the last" if age else "the last edit"
    head = f"[{edit.turn}] In `{short_path(edit.path)}` ({verb} by {which}):"
    item = Item(CURRENT, (end, -age), head, listing=True, fenced=True)
    margins = sorted({len(line) - len(line.lstrip()) for line in lines[: SHOWN[age]]})
    texts = [
        "\t" * (1 + margins.index(len(line) - len(line.lstrip()))) + one_line(line, 160)
        for line in lines[: SHOWN[age]]
    ]
    rest = Quote(item, f"\t{GAP}", "edit", len(texts))
    quotes: list[Quote] = []
    for at, text in enumerate(texts):
        held = frozenset(() if is_fragment(text) else names(text))
        quotes.append(Quote(item, text, "edit", at, bonus=0.3 / (2 + at) / (1 + age), names=held))
        quotes[-1].needs = quotes[-2:-1] or [rest] * (len(lines) > len(texts))
    return quotes


def _changed_part(lines: list[str], other: list[str]) -> list[str]:
    """Without the lines at each end that the edit only repeated to find its place."""

    def shared(one: list[str], two: list[str]) -> int:
        return len(list(takewhile(lambda pair: pair[0] == pair[1], zip(one, two, strict=False))))

    start = shared(lines, other)
    return lines[start : len(lines) - shared(lines[start:][::-1], other[start:][::-1])]
