"""What a command shows: its own lines, what the engine did meanwhile, and the gauge."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from ctxlab.analysis.breakdown import breakdown_of
from ctxlab.analysis.sheet import Line, Sheet, Table
from ctxlab.charts.palette import BLOCK_LINE, COMPACT_LINE, KINDS
from ctxlab.core.events import Blocked, Compacted, Edited, Event, Failed, Refused, Remembered
from ctxlab.session import Session
from ctxlab.text.numbers import counted

CELLS = 24
MOST_NEWS = 16  # lines
HIDDEN = "Quotations are hidden, as a notebook saves what it shows. For them, add --text."


@dataclass(frozen=True, repr=False)
class Report:
    sheet: Sheet
    text_gauge: str
    html_gauge: str

    def __repr__(self) -> str:
        return f"{self.sheet!r}\n{self.text_gauge}".strip()

    def _repr_html_(self) -> str:
        return self.sheet._repr_html_() + self.html_gauge


def report(session: Session, parts: Sequence[Line | Table], with_text: bool) -> Report:
    """The conversation's text may stand only in lines of the style "quote"."""
    shown = list(parts)
    if session.about.private and not with_text:
        shown = [part for part in parts if not (isinstance(part, Line) and part.style == "quote")]
        shown += [Line("note", HIDDEN)] * (len(shown) < len(parts))
    return Report(Sheet(tuple(shown)), _text_gauge(session), _html_gauge(session))


def news(events: Sequence[Event]) -> Iterator[Line]:
    """Each compaction, failure and memory by itself; the many small edits as totals."""
    times: Counter[str] = Counter()
    freed: Counter[str] = Counter()
    lines = []
    for event in events:
        if isinstance(event, Compacted):
            sizes = f"{event.tokens_before:,} → {event.tokens_after:,} tokens"
            lines.append(Line("item", f"{sizes}, by {event.method}. {event.rule}", "Compacted:"))
        elif isinstance(event, (Blocked, Refused, Failed)):
            lines.append(Line("item", event.rule, f"{type(event).__name__}:"))
            if isinstance(event, Failed) and event.detail:
                lines.append(Line("quote", event.detail))
        elif isinstance(event, Remembered):
            lines.append(Line("item", f"a file was {event.action}.", "Memory:"))
            lines.append(Line("quote", f"{event.name}.md"))
        elif isinstance(event, Edited) and event.action not in ("mended", "reset", "rewound"):
            times[event.stage] += 1
            freed[event.stage] += event.tokens_before - event.tokens_after
    for stage, number in times.items():
        what = f"{counted(number, 'edit')} freed {freed[stage]:,} tokens."
        yield Line("item", what, f"{stage.capitalize()}:")
    yield from lines[:MOST_NEWS]
    if lines[MOST_NEWS:]:
        yield Line("note", "There was more: /lab shows it all.")


def _caption(session: Session) -> str:
    tokens, limits = session.tokens, session.limits
    return (
        f"{tokens:,} of {limits.window:,} tokens ({tokens / limits.window:.0%}), estimated"
        f" · compaction line {limits.compact_at:,} · {session.policy.name}"
    )


def _text_gauge(session: Session) -> str:
    full = min(CELLS, round(CELLS * session.tokens / session.limits.window))
    return f"{'█' * full}{'░' * (CELLS - full)} {_caption(session)}"


def _html_gauge(session: Session) -> str:
    limits, sizes = session.limits, breakdown_of(session.view).by_kind
    whole = max(limits.window, session.tokens)
    stack = "".join(
        f'<span title="{escape(swatch.label)}: {sizes[kind]:,}" style="display:inline-block;'
        f"height:100%;vertical-align:top;width:{sizes[kind] / whole:.2%};"
        f'background:{swatch.color}"></span>'
        for kind, swatch in KINDS.items()
        if sizes.get(kind, 0) > 0
    )
    marks = "".join(
        f'<span title="{name}: {at:,}" style="position:absolute;top:0;height:100%;'
        f'left:{at / whole:.2%};border-left:2px solid {color}"></span>'
        for name, at, color in (
            ("Compaction line", limits.compact_at, COMPACT_LINE),
            ("Blocking line", limits.block_at, BLOCK_LINE),
        )
    )
    return (
        '<div class="ctxlab-gauge" style="margin:.4em 0;font-size:.92em;'
        'color:var(--jp-ui-font-color2,#5d6878)"><span style="display:inline-block;'
        "position:relative;width:18em;height:.9em;margin-right:.7em;vertical-align:middle;"
        f'overflow:hidden;white-space:nowrap;border-radius:3px;background:#8883">{stack}{marks}'
        f"</span>{escape(_caption(session))}</div>"
    )
