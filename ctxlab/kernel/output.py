"""What a command shows: its own lines, what the engine did meanwhile, and the gauge."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape

from ctxlab.analysis.breakdown import breakdown_of
from ctxlab.analysis.sheet import Line, Sheet, Table
from ctxlab.charts.palette import BLOCK_LINE, COMPACT_LINE, KINDS
from ctxlab.core.events import (
    Blocked,
    Compacted,
    Configured,
    Edited,
    Event,
    Failed,
    Refused,
    Remembered,
)
from ctxlab.kernel.desk import Desk
from ctxlab.session import Session
from ctxlab.session.pipeline import level_of
from ctxlab.session.recovery import REAL_LIMIT
from ctxlab.session.settings import has_own_stages
from ctxlab.stages.sliding import SlidingWindow
from ctxlab.text.numbers import counted

CELLS = 24
MOST_NEWS = 16
NO_NEWS = ("mended", "held", "reset", "rewound")  # the command says these, or they free nothing
HIDDEN = "Quotations are hidden, as a notebook saves what it shows. For them, add --text."


@dataclass(frozen=True, repr=False)
class CommandOutput:
    """A notebook shows the HTML, and a terminal the plain text."""

    sheet: Sheet
    text_gauge: str
    html_gauge: str

    def __repr__(self) -> str:
        return f"{self.sheet!r}\n{self.text_gauge}".strip()

    def _repr_html_(self) -> str:
        return self.sheet._repr_html_() + self.html_gauge


def output_of(desk: Desk, parts: Sequence[Line | Table]) -> CommandOutput:
    """A command's lines, then its small print, then the gauge.

    Lines of the style "quote" are left out for a private session, so the conversation's text must
    stand in no other line.
    """
    shown = [part for part in parts if not (desk.hides_text and _has_style(part, "quote"))]
    if len(shown) < len(parts):
        shown.append(Line("note", HIDDEN))
    if live := desk.bench.live:
        shown.append(Line("note", f"{live.name}: {live.budget}"))
    notes = dict.fromkeys(part for part in shown if _has_style(part, "note"))  # each once
    shown = [*(part for part in shown if not _has_style(part, "note")), *notes]
    return CommandOutput(Sheet(tuple(shown)), _text_gauge(desk.session), _html_gauge(desk.session))


def _has_style(part: Line | Table, style: str) -> bool:
    return isinstance(part, Line) and part.style == style


def news(events: Sequence[Event], hides_text: bool, command: str) -> Iterator[Line]:
    """What the engine did, in order. Small edits are added up by stage, and so are repeats."""
    items: Counter[tuple[str, str, str]] = Counter()  # by lead, sentence and quotation
    freed: Counter[str] = Counter()  # by the lead of a stage's small edits
    for event in events:
        if item := _item_of(event, hides_text, command):
            items[item] += 1
            if isinstance(event, Edited) and not item[1]:
                freed[item[0]] += event.tokens_before - event.tokens_after
    for (lead, sentence, quotation), times in list(items.items())[:MOST_NEWS]:
        if not sentence:
            yield Line(
                "item", f"fired {counted(times, 'time')}, and freed {freed[lead]:,} tokens.", lead
            )
        else:
            yield Line("item", f"{sentence} ({times} times)" if times > 1 else sentence, lead)
        if quotation:
            yield Line("quote", quotation)
    if len(items) > MOST_NEWS:
        yield Line("note", "There was more: /lab shows it all.")


def _item_of(event: Event, hides_text: bool, command: str) -> tuple[str, str, str] | None:
    """An event's lead, sentence and quotation. A small edit has only a lead."""
    if isinstance(event, Compacted):
        sizes = f"{event.tokens_before:,} → {event.tokens_after:,} tokens"
        how = "by the running notes (/show notes)" if event.method == "notes" else "by summary"
        return "Compacted:", f"{sizes}, {how}. {event.rule}", ""
    if isinstance(event, (Blocked, Refused, Failed)):
        detail = event.detail if isinstance(event, Failed) else ""
        return f"{type(event).__name__}:", event.rule, detail
    if isinstance(event, Remembered):
        file = "A file" if hides_text else f"{event.name}.md"
        return "Memory:", f"{file} was {event.action}.", ""
    if isinstance(event, Configured) and event.rule.startswith(REAL_LIMIT):
        return "Window:", f"{event.rule} The window is that size from here on.", ""
    if isinstance(event, Edited) and event.action == "reset" and command != "/clear":
        return "Cleared:", "The script typed /clear. /resume goes back to before it.", ""
    if isinstance(event, Edited) and event.action not in NO_NEWS:
        return f"{event.stage[:1].upper()}{event.stage[1:]}:", "", ""
    return None


def compacts(session: Session) -> bool:
    """Whether a stage watches the compaction line. One of the user's own may."""
    stages = session.policy.stages
    return (has_own_stages(session.view.setup) and bool(stages)) or 2 in map(level_of, stages)


def line_name(session: Session) -> str:
    """What to call the line at which the policy makes room."""
    slides = any(isinstance(stage, SlidingWindow) for stage in session.policy.stages)
    return "dropping line" if slides else "compaction line"


def _caption(session: Session) -> str:
    tokens, limits = session.tokens, session.limits
    line = f"{line_name(session)} {limits.compact_at:,}" if compacts(session) else "never compacts"
    return (
        f"{tokens:,} of {limits.window:,} tokens ({tokens / limits.window:.0%}), estimated"
        f" · {line} · {session.policy.name}"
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
        if (compacts(session) if color == COMPACT_LINE else session.policy.stages)
    )
    return (
        '<div class="ctxlab-gauge" style="margin:.4em 0;font-size:.92em;'
        'color:var(--jp-ui-font-color2,#5d6878)"><span style="display:inline-block;'
        "position:relative;width:18em;height:.9em;margin-right:.7em;vertical-align:middle;"
        f'overflow:hidden;white-space:nowrap;border-radius:3px;background:#8883">{stack}{marks}'
        f"</span>{escape(_caption(session))}</div>"
    )
