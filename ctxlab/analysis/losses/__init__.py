"""What did each compaction lose? The few things that a successor needs, of the thousands that went.

    audit.py      goes through the compactions
    said.py       finds the lost rules, decisions, causes and open items, and ranks them
    aftermath.py  counts what the agent fetched again, and what went wrong next

This file puts the result into words.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import accumulate

from ctxlab.analysis.handoff import hook_note
from ctxlab.analysis.losses.audit import ROWS, Audit, audits_of
from ctxlab.analysis.losses.row import AFTERWARDS, MISSING, UNCLEAR, Loss
from ctxlab.analysis.sheet import Line, Readable, Record
from ctxlab.analysis.traffic import drops, require_trace, when
from ctxlab.core.events import Edited
from ctxlab.core.progress import tracked
from ctxlab.core.trace import Trace
from ctxlab.text.evidence import Claim, Reading
from ctxlab.text.numbers import counted, dollars
from ctxlab.text.secrets import mask

__all__ = ["METHOD", "MISSING", "Audit", "Loss", "Losses", "losses"]

# A note is written from the whole session so far, so only the worst compactions get one.
HOOK_TRIALS = 8
HOOK_TRIAL_STEPS = 10_000  # of the log, for all trials together; the first is made in any case
MUCH_UNSEEN = 0.25  # of a context
METHOD = (
    "By comparing words with all that the compaction left in the context. So a row may be work "
    "that is finished, or something that the summary says in quite other words."
)
NO_SUMMARY = "The file does not show this summary, so nobody can tell what it kept."
SHOW_ALL = "`ctxlab.losses(…, limit=None)` lists all, as does `--limit 0` in a terminal."
_SUBJECTS = {
    # Words alone tell these kinds apart, and a message may hold text that was pasted into it.
    "your rule": "From your message, perhaps a rule",
    "your decision": "From your message, perhaps a decision",
    "your plan for later": "From your message, perhaps a plan for later",
    "your request": "From your last request",
    "your remark": "From your message",
    "finding": "The agent's finding",
    "conclusion": "The agent's conclusion",
    "remark": "The agent's remark",
    "plan": "A line of a plan",
    "earlier summary": "A line of the earlier summary",
}
_LEADS = {
    MISSING: ": not in the summary.",
    UNCLEAR: ": cannot tell if the summary has it.",
    AFTERWARDS: " afterwards.",
}


@dataclass(frozen=True, repr=False)
class Losses(Readable):
    audits: tuple[Audit, ...]
    limit: int | None = ROWS
    _hook_kept: dict[int, frozenset[Loss]] = field(default_factory=dict, compare=False)
    # Each note reads the texts that the notes before it read.
    _mask: Callable[[str], str] = field(default_factory=lambda: cache(mask), compare=False)

    def kept_by_hook(self, audit: Audit) -> frozenset[Loss]:
        """The audit's rows that the note of `ctxlab hook` would have carried on."""
        if audit.number not in self._hook_kept:
            rows = [row for row in audit.first(self.limit) if row.sentence]
            so_far = Trace(self.trace.events[: audit.step], self.trace.about)
            note = Reading(hook_note(so_far, mask=self._mask) if rows else "")
            kept = (row for row in rows if note.says(Claim(mask(row.sentence))).kept)
            self._hook_kept[audit.number] = frozenset(kept)
        return self._hook_kept[audit.number]

    def tries_hook(self, audit: Audit) -> bool:
        """Whether the report says what the hook would have kept at this compaction."""
        is_claude_code = self.trace.about.client.startswith("Claude Code")
        return is_claude_code and audit.number in self._hook_trials

    @cached_property
    def _hook_trials(self) -> set[int]:
        lossy = (audit for audit in self.audits if audit.weight > 0)
        worst = sorted(lossy, key=lambda audit: -audit.weight)[:HOOK_TRIALS]
        read = accumulate(audit.step for audit in worst)
        count = max(1, sum(steps <= HOOK_TRIAL_STEPS for steps in read))
        return {audit.number for audit in worst[:count]}

    def _parts(self) -> Iterator[Line]:
        if not self.audits:
            yield Line("heading", "There was no compaction.")
        for audit in tracked(self.audits, "Trying the hook's note"):
            place = f"{audit.event.trigger}, {when(self.trace, audit.step)}"
            yield Line("heading", f"Compaction {audit.number} ({place})")
            yield from self.parts_of(audit)
        yield from self.closing_parts()

    def parts_of(self, audit: Audit) -> Iterator[Line]:
        """The lines about one compaction, without a heading."""
        rows = audit.first(self.limit)
        hooked = self.kept_by_hook(audit) if self.tries_hook(audit) else frozenset()
        if not audit.event.summary.strip():
            yield Line("text", NO_SUMMARY)
        elif not rows:
            yield Line("text", "No important rule, decision or finding seems to be lost.")
        for row in rows:
            detail = row.detail
            if row in hooked and len(hooked) < len(rows):
                detail += " `ctxlab hook` (see below) would have kept it."
            subject = _SUBJECTS.get(row.what, row.what.capitalize())
            yield Line("item", detail, lead=subject + _LEADS[row.verdict])
            yield Line("quote", row.quote)
            if row.nearest:
                yield Line("quote", f"Shares words with this, in the summary: {row.nearest}")
        yield from self._blind_spot(audit)
        if hooked:
            yield Line(
                "text",
                "`ctxlab hook` makes Claude Code add a note of ctxlab's after each compaction. "
                f"It would have kept {_how_many(len(hooked), len(rows))}.",
            )
        if audit.next.calls:
            yield Line("text", _cost_of_rereading(audit))
        if hidden := len(audit.rows) - len(rows):
            smaller = counted(hidden, "smaller loss", "smaller losses")
            if not audit.event.summary.strip():
                smaller = f"{counted(hidden, 'thing')} that only the summary could have kept"
            yield Line("note", f"Not shown: {smaller}. {SHOW_ALL}")

    def _blind_spot(self, audit: Audit) -> Iterator[Line]:
        """Say so if the file lacks much of what the compaction replaced."""
        before = self.trace.view_at(audit.step - 1)
        if self.trace.about.source == "transcript" and before.drift > MUCH_UNSEEN * before.tokens:
            yield Line(
                "text",
                f"The file does not show {before.drift / before.tokens:.0%} of the context before "
                "this compaction, so nobody can tell what was lost of that part.",
            )

    def closing_parts(self) -> Iterator[Line]:
        """The lines that follow the last compaction's."""
        yield from _other_removals(self.trace)
        if self.audits:
            yield from (Line("heading", "How this is judged"), Line("note", METHOD))

    def rows(self) -> Iterator[Record]:
        for audit in self.audits:
            for row in audit.first(self.limit):
                yield {"compaction": audit.number, "step": audit.step, **row.record()}


def losses(trace: Trace, limit: int | None = ROWS) -> Losses:
    """What each compaction lost, the weightiest first.

    Args:
        trace: Any trace.
        limit: The most rows to show for a compaction. None shows all, however small.
    """
    require_trace(trace)
    return Losses(trace, tuple(audits_of(trace)), limit)


def _how_many(kept: int, rows: int) -> str:
    if kept < rows:
        return f"{kept} of these {rows}"
    return {1: "this", 2: "both of these"}.get(rows, f"all {rows} of these")


def _cost_of_rereading(audit: Audit) -> str:
    again, calls = audit.rereading, counted(audit.next.calls, "call")
    if not again.tool_calls:
        return f"In the next {calls}, ctxlab found no file or search that the agent read again."
    price = "" if again.dollars is None else f", and cost about {dollars(again.dollars)}"
    what = counted(again.tool_calls, "file or search result", "files or search results")
    took = f"{again.tokens:,} tokens"
    took += f" and {counted(again.extra_calls, 'call')}" if again.extra_calls else ""
    return (
        f"A compaction also drops tool output. In the next {calls}, the agent read {what} "
        f"again. That took {took}{price}. It might have done some of that anyway."
    )


def _times(number: int) -> str:
    return "once" if number == 1 else f"{number:,} times"


def _other_removals(trace: Trace) -> Iterator[Line]:
    """So that an audit with no rows is not taken for "nothing went"."""
    quiet = ("cut", "thinned", "cleared", "dropped")
    edits = [e for e in trace.events if isinstance(e, Edited) and e.action in quiet]
    falls = drops(trace.events)
    if edits or falls:
        yield Line("heading", "Apart from compactions")
    if edits:
        tokens = sum(edit.tokens_before - edit.tokens_after for edit in edits)
        times = _times(len(edits))
        text = f"Tool output was shortened or old messages were dropped {times}"
        yield Line("text", f"{text}, which removed about {tokens:,} tokens.")
    if falls:
        shrank = f"The context shrank {_times(len(falls))}, by {sum(falls):,} tokens in all"
        yield Line("text", f"{shrank}, and the file does not say what went.")
