"""The scene: the context at every step of a trace, worked out in one pass.

A step's size is the engine's own figure, which each call's recorded usage corrects. The blocks'
sizes are estimates, so the two can differ, and every picture shows the difference:

    the blocks + `unseen` - `excess` = `tokens`

The scene holds sizes, kinds, ids and the stages' rules. It holds no text, path, title or tool's
name of a private conversation, so it is safe in a saved notebook.
"""

from collections.abc import Iterator
from itertools import groupby, pairwise

from msgspec import Struct

from ctxlab.analysis.breakdown import fullest_step
from ctxlab.core.blocks import total
from ctxlab.core.events import Added, Blocked, Called, Compacted, Configured, Edited, Event
from ctxlab.core.models import cache_minimum
from ctxlab.core.progress import tracked
from ctxlab.core.trace import Trace
from ctxlab.core.view import View
from ctxlab.present import labels
from ctxlab.present.lines import compacted_at, limits_shown, lines_note
from ctxlab.present.marks import LEVELS, Mark, gate_words, levels_of, mark_of
from ctxlab.present.rows import BlockRow, RowKeeper
from ctxlab.present.sizes import Series, percent, value_at
from ctxlab.text.numbers import counted, short

LISTED_LINES = 10
NOT_SENT = ". Over the blocking line: no call until there is room"
NO_ROOM = "The API would refuse it. The picture goes on as if it had been answered."
_ARRIVALS = {  # the caption of new blocks, by the first of these kinds that is among them
    "prompt": "The user speaks",
    "result": "A tool returns its result",
    "call": "The model calls a tool",
    "reply": "The model replies",
    "thinking": "The model replies",
}


class Step(Struct, omit_defaults=True):
    """The context after one event."""

    tokens: int
    levels: list[int]  # tokens by kind, in the order of `Scene.kinds`; they include `unseen`
    unseen: int  # tokens that no block accounts for
    excess: int  # by how much the blocks add up to more than `tokens`
    calls: int  # how many the agent has made so far
    messages: int
    cached: int  # the leading tokens that the cache holds; at a call, those that it read
    is_call: bool
    basis: str  # "recorded" or "estimated"
    when: str  # "call 12", "after call 12"
    full: str  # of the window: "29.3%"
    sent: str  # "Call 12 sends 23 messages"
    title: str = ""  # of the caption: what happened
    detail: str = ""
    note: str = ""  # explains a large `excess`


class LimitLine(Struct, frozen=True):
    key: str  # "window", "block" or "compact"
    name: str
    tokens: int
    value: str  # beside the tank: "at 83.5%"
    legend: str  # under a chart: "Compacts at 20K"


class Safeguard(Struct):
    level: int
    name: str
    does: str
    is_on: bool  # whether the policy has a stage at this level


class Scene(Struct):
    source: str
    title: str
    subtitle: str
    private: bool
    is_blank: bool  # nothing has been said yet
    caveats: list[str]
    kinds: dict[str, str]  # each one's label, in the order of a stack
    excess_label: str
    lines_note: str  # says so if the limits' lines are assumed
    safeguards: list[Safeguard]  # none if no stage judged a request, as in a loaded transcript
    fullest: int  # the step of the largest call
    lines: Series[list[LimitLine]]  # the window's comes first
    rows: list[BlockRow]
    steps: list[Step]
    marks: list[Mark]
    nearest_compaction: Series[int]  # its step

    @property
    def compactions(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.symbol == "compact"]

    def live(self, step: int) -> list[BlockRow]:
        """The rows that are in the context at this step."""
        return [r for r in self.rows if r.born <= step and (r.died is None or step < r.died)]

    def lines_at(self, step: int) -> list[LimitLine]:
        return value_at(self.lines, step, [])

    def window_at(self, step: int) -> int:
        return next((line.tokens for line in self.lines_at(step)), 0)


def scene_of(trace: Trace) -> Scene:
    levels, kinds = levels_of(trace), labels.kind_labels(trace)
    rows, counter = RowKeeper(trace), _CallCounter()
    steps, marks, lines = [], [], []
    for step, event, view in tracked(trace.walk(), "Drawing", len(trace.events)):
        rows.follow(step, event, view)
        counter.follow(event, view)
        now = _step(event, view, counter, [rows.sizes[kind] for kind in kinds])
        if isinstance(event, Compacted) and event.numbers.get("after_recorded"):
            now.basis = (
                "recorded at the next call" if now.tokens == event.tokens_after else now.basis
            )
        if mark := mark_of(step, event, levels):
            marks.append(mark)
        now.title, now.detail = _mark_caption(mark, now) if mark else _caption(step, event, now)
        is_over = 3 in levels.values() and now.tokens >= view.setup.limits.block_at
        if is_over and not (mark or now.is_call):
            now.title += NOT_SENT
        if now.is_call and now.basis == "estimated" and now.tokens > view.setup.limits.window:
            now.title, now.detail = f"Call {now.calls:,} does not fit in the window", NO_ROOM
            now.sent = f"Call {now.calls:,} would send {counted(now.messages, 'message')}"
        if mark and mark.freed and now.tokens != mark.after:  # the tank shows another total
            mark.freed = mark.freed[0], ""
        if isinstance(event, Configured) and marks and marks[-1].step == step - 1:
            now.detail = f"Just before: {marks[-1].title}. {marks[-1].rule} {now.detail}"
        if now.excess > now.tokens / 100:
            now.note = labels.excess_note(trace, now.excess)
        if isinstance(event, Configured):
            lines.append((step, _lines(event, trace, levels)))
        steps.append(now)
    fired = {trace.events[mark.step].stage for mark in marks if mark.level}
    safeguards = [Safeguard(n, *gate_words(n, levels, fired), n in levels.values()) for n in LEVELS]
    return Scene(
        source=trace.about.source,
        title="" if trace.about.private else trace.about.title,
        subtitle=_subtitle(trace),
        private=trace.about.private,
        is_blank=all(isinstance(event, Configured) for event in trace.events),
        caveats=list(gaps_of(trace)),
        kinds=kinds,
        excess_label=labels.excess_label(trace),
        lines_note=lines_note(trace),
        safeguards=safeguards if levels else [],
        fullest=max(0, fullest_step(trace)),
        lines=lines,
        rows=rows.in_order(),
        steps=steps,
        marks=marks,
        nearest_compaction=_nearest([mark.step for mark in marks if mark.symbol == "compact"]),
    )


def gaps_of(trace: Trace) -> Iterator[str]:
    """What this trace cannot know, in sentences that are safe to share."""
    yield from trace.about.caveats
    if lines := [str(each.line) for each in trace.skipped]:
        listed = ", ".join(lines if len(lines) <= LISTED_LINES else [*lines[:LISTED_LINES], "…"])
        records = counted(len(lines), "record")
        yield f"{records} could not be read (line {listed})."


class _CallCounter:
    """Counts calls, messages and cached tokens as the events go by."""

    def __init__(self) -> None:
        self.calls = self.messages = 0
        self.cached = 0  # what a picture of this step shows as cached
        self._written = 0  # what the last call left in the cache
        self._stored = 0  # the part of it that the context still begins with
        self._last_role = ""

    def follow(self, event: Event, view: View) -> None:
        self.cached = self._stored
        if isinstance(event, Called) and event.purpose == "turn":
            self.calls += 1
            self.cached = min(event.usage.cache_read_input_tokens, view.tokens)
            self._stored = min(self.cached + event.usage.cache_creation_input_tokens, view.tokens)
            self._written = self._stored
        elif isinstance(event, Added):
            for block in event.blocks:
                self.messages += block.role != self._last_role
                self._last_role = block.role
        elif isinstance(event, Edited | Configured):
            unedited = total([*view.setup.head, *view.blocks][: view.intact])
            is_usable = unedited >= min(self._written, cache_minimum(view.setup.model))
            self.cached = self._stored = min(self._written, unedited) * is_usable
            roles = [role for role, _ in groupby(block.role for block in view.blocks)]
            self.messages, self._last_role = len(roles), roles[-1] if roles else ""


_UNSEEN = list(labels.KINDS).index("unseen")


def _step(event: Event, view: View, counter: _CallCounter, levels: list[int]) -> Step:
    call = event if isinstance(event, Called) and event.purpose == "turn" else None
    messages = counted(counter.messages, "message")
    if call:
        when, sent = f"call {counter.calls:,}", f"Call {counter.calls:,} sends {messages}"
    else:
        when = f"after call {counter.calls:,}" if counter.calls else "at the start"
        sent = f"{messages}, not sent" if isinstance(event, Blocked) else messages
    levels[_UNSEEN] += max(view.drift, 0)
    return Step(
        tokens=view.tokens,
        levels=levels,
        unseen=max(view.drift, 0),
        excess=max(-view.drift, 0),
        calls=counter.calls,
        messages=counter.messages,
        cached=min(counter.cached, view.tokens),
        is_call=call is not None,
        basis="recorded" if call and call.recorded else "estimated",
        when=when,
        full=percent(view.tokens, view.setup.limits.window),
        sent=sent,
    )


def _mark_caption(mark: Mark, now: Step) -> tuple[str, str]:
    if not mark.before:
        return mark.title, mark.rule
    title = f"{mark.title}: {mark.before:,} → {mark.after:,} tokens"
    if now.tokens == mark.after:
        return title, mark.rule
    # A transcript gives the size after a compaction only at the next call.
    return title, f"{mark.rule} Before that call, the estimate is {now.tokens:,}."


def _caption(step: int, event: Event, now: Step) -> tuple[str, str]:
    size = f"{now.tokens:,} tokens ({now.basis})"
    if now.is_call:
        cache = f"{now.cached:,} of them at the cache's lower price"
        cache = cache if now.cached else "none of them from the cache"
        return f"Call {now.calls:,} sends the whole context to the model", f"{size}, {cache}."
    if isinstance(event, Added):
        kinds = {block.kind for block in event.blocks}
        titles = (title for kind, title in _ARRIVALS.items() if kind in kinds)
        detail = f"{counted(total(event.blocks), 'token')} added. The context now holds {size}."
        return next(titles, None) or _injection_title(event), detail
    policy = event.policy if isinstance(event, Configured) else ""
    title = f"The session goes on, under “{policy}”" if step else "The session starts"
    return title, f"The context holds {size}."


def _injection_title(event: Added) -> str:
    """The caption of blocks that nobody in the conversation wrote, such as CLAUDE.md."""
    origins = (block.origin for block in event.blocks if block.kind == "injected")
    names = ", ".join(dict.fromkeys(map(labels.origin_label, origins)))
    return f"Text is added to the context{': ' * bool(names)}{names}"


def _lines(setup: Configured, trace: Trace, levels: dict[str, int]) -> list[LimitLine]:
    """The window, and the lines under it. One that no stage watches is left out."""
    from_file = trace.about.source == "transcript"
    limits, slides = limits_shown(trace) if from_file else setup.limits, setup.policy == "sliding"
    window = limits.window
    size = short(window)
    lines = [LimitLine("window", "Window", window, size, f"{size} window")]
    words = ("Dropping", "Drops") if slides else ("Compaction", "Compacts")
    for key, name, verb, level, tokens in (
        ("block", "Blocking", "Blocks", 3, limits.block_at),
        ("compact", *words, 2, limits.compact_at),
    ):
        is_watched = from_file or not trace.calls or level in levels.values()
        if is_watched and 0 < tokens < window:
            legend = f"{verb} at {short(tokens)}"
            if from_file:
                legend += " (observed)" if tokens == compacted_at(trace) else " (assumed)"
            lines.append(LimitLine(key, name, tokens, f"at {percent(tokens, window)}", legend))
    return lines


def _subtitle(trace: Trace) -> str:
    policy = trace.setup.policy
    how = {"transcript": "As recorded", "replay": f"Estimated by a replay under “{policy}”"}
    if trace.is_continued:
        how["transcript"] = "As recorded, and then continued in ctxlab"
    inferred = " (inferred)" if trace.about.window_inferred else ""
    parts = (
        how.get(trace.about.source) or _run_under(trace),
        f"{short(trace.limits.window)} window{inferred}",
        counted(len(trace.calls), "model call"),
    )
    unread = [f"{counted(len(trace.skipped), 'record')} could not be read"] if trace.skipped else []
    return " · ".join([*parts, *unread])


def _run_under(trace: Trace) -> str:
    """The policy, and any other that it has replaced since the first call."""
    first_call = trace.calls[0].step if trace.calls else len(trace.events)
    set_at = [(step, e.policy) for step, e in enumerate(trace.events) if isinstance(e, Configured)]
    before = [policy for step, policy in set_at if step < first_call]
    since = [policy for step, policy in set_at if step > first_call]
    now = trace.setup.policy
    if others := [policy for policy in dict.fromkeys(before[-1:] + since) if policy != now]:
        return f"Now under the “{now}” policy, and earlier under “{'” and “'.join(others)}”"
    return f"Run under the “{now}” policy"


def _nearest(steps: list[int]) -> Series[int]:
    """For any step, the nearest of these steps. Each takes over halfway from the one before."""
    halfways = [(earlier + later) // 2 + 1 for earlier, later in pairwise(steps)]
    return list(zip([0, *halfways], steps, strict=False))
