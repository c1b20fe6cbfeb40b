"""Turns what a reader finds, in any format, into the log's events.

A reader says what happened: `add`, `edit`, `call`. Sizes are known only at the next call with
recorded usage, so the steps wait until then, and are written out together.
"""

from collections.abc import Sequence
from itertools import count
from typing import Any, cast

from msgspec import Struct
from msgspec.structs import replace

from ctxlab.core.blocks import Block, total
from ctxlab.core.events import (
    Action,
    Added,
    Called,
    Compacted,
    Configured,
    Drifted,
    Edited,
    Event,
    Logged,
)
from ctxlab.core.limits import Limits, scaled
from ctxlab.core.models import K200, M1
from ctxlab.core.usage import FIVE_MINUTES, ONE_HOUR, Usage
from ctxlab.core.view import View
from ctxlab.transcripts.drafts import UNSIZED, Draft, text_draft
from ctxlab.transcripts.sizing import MOST, Sizer, share

# Claude Code's system prompt and tools take 15,000 to 48,000 tokens. A first call that hides
# more than that starts in mid-conversation, and is taken to have a head of the usual size.
LARGEST_HEAD, USUAL_HEAD = 48_000, 34_000
MOST_AFTER_EDIT = 1.1  # a client brings files back without a record; they are not the summary
TRUSTED_SHARE = 0.6  # of a reply's estimate, which an output count must reach to be believed
NOTABLE_DROP = 1_000

MID_CONVERSATION = (
    "The file starts in mid-conversation: its first call holds {:,} tokens that it does not show, "
    f"of which {USUAL_HEAD:,} are assumed to be the system prompt and tools."
)


class _Add(Struct):
    drafts: list[Draft]
    time: float


class _Edit(Struct):
    drafts: list[Draft]
    event: Edited  # complete but for what changed


class _Unmetered(Struct):
    """A response whose usage the file does not hold."""

    id: str
    reply: list[Draft]
    time: float


class LogBuilder:
    def __init__(self, model: str, head: list[Draft] | None = None) -> None:
        """`head` is the tools and system prompt, or None if the format hides them."""
        self.model = model
        self.context: list[Draft] = []
        self.caveats: list[str] = []
        self.short_outputs = 0  # calls whose output count is too small for their reply
        self.metered = False  # whether any call had recorded usage
        self._hidden_head = head is None
        self._head = head or []
        self._sizer = Sizer(model)
        self._events: list[Event] = []
        self._view = View()
        self._ids = count()
        self._steps: list[_Add | _Edit | _Unmetered | Event] = []
        self._fresh = self._head.copy()  # the context's drafts that have no size yet
        self._known = 0  # what the context takes without them
        self._edited = False

    def add(self, drafts: list[Draft], time: float = 0.0) -> None:
        if not drafts:
            return
        self.context += drafts
        self._steps.append(_Add(drafts, time))
        for draft in drafts:
            draft.placed = True
            if draft.tokens == UNSIZED:
                self._fresh.append(draft)
            else:
                self._known += draft.tokens

    def edit(self, drafts: list[Draft], action: Action, rule: str, time: float = 0.0) -> None:
        """The context is now `drafts`."""
        self._edit(drafts, Edited(time=time, rule=rule, action=action, **_NO_CHANGE))

    def compact(
        self, drafts: list[Draft], trigger: str, before: int, time: float, instructions: str = ""
    ) -> None:
        """The context is now `drafts`, a summary among them. `before` is 0 if not recorded."""
        change: Any = _NO_CHANGE | {"tokens_before": before}
        event = Compacted(
            time=time, trigger=trigger, summary="", instructions=instructions, **change
        )
        self._edit(drafts, event)

    def note(self, event: Event) -> None:
        """An event that leaves the context alone."""
        self._steps.append(event)

    def call(self, called: Called, reply: list[Draft]) -> None:
        """A response with recorded usage."""
        if called.model != self._sizer.model:
            self._sizer = Sizer(called.model)
        recorded = called.context_tokens
        most = MOST_AFTER_EDIT if self._edited else MOST
        if not self._events and self._hidden_head:
            self._size_hidden_head(recorded)
        elif not self._sizer.fit(self._fresh, recorded - self._known, most):
            self._explain(recorded, called.time)
        self._flush(recorded)
        self._write(called)
        self.metered = True
        self._fresh, self._known, self._edited = [], recorded, False
        # Old clients stored the output count before the reply had ended, when it was still tiny.
        output = called.usage.output_tokens
        cut_short = not called.stop_reason and output < self._sizer.guess(reply) * TRUSTED_SHARE
        self.short_outputs += cut_short
        if cut_short or not self._sizer.fit(reply, output):
            for draft in reply:
                draft.tokens = UNSIZED
        self.add(reply, called.time)

    def unmetered_call(self, call_id: str, reply: list[Draft], time: float = 0.0) -> None:
        """A response without usage. Its context is estimated from its blocks."""
        self._steps.append(_Unmetered(call_id, reply, time))
        self.add(reply, time)

    def finish(self, policy: str, window: int = 0) -> tuple[Logged, ...]:
        """The log. Without a `window`, it takes the smaller of 200K and 1M that holds its peak."""
        self._flush(0)
        calls = [e for e in self._events if isinstance(e, Called) and e.purpose == "turn"]
        peak = max([call.context_tokens for call in calls], default=self._view.tokens)
        hourly = sum([call.usage.hour_tokens for call in calls])
        written = sum([call.usage.cache_creation_input_tokens for call in calls])
        self._events[0] = replace(
            cast(Configured, self._events[0]),
            time=next((event.time for event in self._events if event.time), 0.0),
            policy=policy,
            limits=_limits(policy, window or (K200 if peak <= K200 else max(M1, peak)), peak),
            cache_seconds=ONE_HOUR if hourly * 2 > written else FIVE_MINUTES,
        )
        return cast(tuple[Logged, ...], tuple(self._events))

    def _edit(self, drafts: list[Draft], event: Edited) -> None:
        unexplained = self._known - _sized(self._head) - _sized(self.context)
        if event.action in ("compacted", "reset"):
            unexplained = 0  # whatever the file did not show has gone with the rest
            event = replace(event, drift=0)
        for draft in drafts:
            draft.placed = True
        self.context = drafts.copy()
        self._steps.append(_Edit(drafts, event))
        self._fresh = [draft for draft in self._head + drafts if draft.tokens == UNSIZED]
        self._known = _sized(self._head) + _sized(drafts) + unexplained
        self._edited = True

    def _size_hidden_head(self, recorded: int) -> None:
        hidden = recorded - self._known - self._sizer.guess(self._fresh)
        if hidden < 0:
            share(self._fresh, max(0, recorded - self._known))
        elif hidden > LARGEST_HEAD:
            self.caveats.append(MID_CONVERSATION.format(hidden))
        self._head = [text_draft("head", "system", "")]
        self._head[0].tokens = USUAL_HEAD if hidden > LARGEST_HEAD else max(0, hidden)

    def _explain(self, recorded: int, time: float) -> None:
        """The new blocks do not account for the change. A rise is left as drift; a fall is told."""
        expected = self._known + _sized(self._fresh)
        if not self._events and recorded < expected:  # nothing can have left before a first call
            share(self._fresh, recorded)
        elif not self._edited and expected - recorded >= NOTABLE_DROP:
            rule = (
                f"An unexplained drop: the call held {recorded:,} tokens where about "
                f"{expected:,} were expected, and the file does not say what left."
            )
            numbers = {"expected": expected, "recorded": recorded}
            if any(draft.kind == "prompt" for draft in self._fresh):
                thinking = _sized([draft for draft in self.context if draft.kind == "thinking"])
                if thinking * MOST >= expected - recorded:
                    rule += " It may be earlier thinking, which some models lose at a new prompt."
                    numbers["thinking"] = thinking
            self.note(Drifted(time=time, rule=rule, numbers=numbers, tokens=recorded - expected))

    def _flush(self, recorded: int) -> None:
        """Write the waiting steps. `recorded` is the context of the call that follows, or 0."""
        if not self._events:
            head = self._blocks(self._head)
            self._write(Configured(model=self.model, policy="", limits=Limits(0, 0, 0), head=head))
        edits = [step for step in self._steps if type(step) is _Edit] if self._edited else []
        for step in self._steps:
            if isinstance(step, _Add):
                self._write(Added(time=step.time, blocks=self._blocks(step.drafts)))
            elif isinstance(step, _Edit):
                self._write(self._edited_event(step, recorded if step is edits[-1] else 0))
            elif isinstance(step, _Unmetered):
                self._write(self._estimated_call(step))
            else:
                self._write(step)
        self._steps = []

    def _write(self, event: Event) -> None:
        self._events.append(event)
        self._view.apply(event)

    def _blocks(self, drafts: Sequence[Draft]) -> tuple[Block, ...]:
        return tuple([draft.block or self._block(draft) for draft in drafts])

    def _block(self, draft: Draft) -> Block:
        if draft.tokens == UNSIZED:  # no call with usage was ever sent it
            self._sizer.guess([draft])
        whole = draft.replaces.block if draft.replaces else None
        draft.block = Block(
            next(self._ids),
            draft.role,
            draft.kind,
            draft.data,
            draft.tokens,
            draft.tool,
            draft.path,
            draft.origin,
            draft.user_words,
            whole.id if whole else None,
        )
        return draft.block

    def _edited_event(self, step: _Edit, next_call: int) -> Edited:
        blocks, event = self._blocks(step.drafts), step.event
        change = self._view.change_to(blocks)
        if event.drift == 0:
            change["tokens_after"] = self._view.head_tokens + total(blocks)
        if not isinstance(event, Compacted):
            return replace(event, **change)
        before = event.tokens_before or change["tokens_before"]
        after = next_call or change["tokens_after"]
        summaries = [block.text for _, block in change["shown"] if block.kind == "summary"]
        return replace(
            event,
            **change | {"tokens_before": before, "tokens_after": after},
            summary="\n\n".join(summaries),
            rule=(
                f"The client compacted at {before:,} tokens "
                f"({'recorded' if event.tokens_before else 'estimated'}), "
                f"leaving {after:,} ({'recorded at the next call' if next_call else 'estimated'})."
            ),
            numbers={
                "before_recorded": int(event.tokens_before > 0),
                "after_recorded": int(next_call > 0),
            },
        )

    def _estimated_call(self, step: _Unmetered) -> Called:
        tokens = self._view.tokens
        usage = Usage(tokens, output_tokens=total(self._blocks(step.reply)))
        return Called(
            time=step.time,
            id=step.id,
            model=self.model,
            usage=usage,
            context_tokens=tokens,
            recorded=False,
        )


_NO_CHANGE: dict[str, Any] = {"hidden": (), "shown": (), "tokens_before": 0, "tokens_after": 0}


def _sized(drafts: list[Draft]) -> int:
    return sum([draft.tokens for draft in drafts if draft.tokens != UNSIZED])


def _limits(policy: str, window: int, peak: int = 0) -> Limits:
    if policy == "claude-code":
        # Its preset's lines, which a test holds these to. Importing the preset would load every
        # stage and the summariser, and add a tenth to the time of `ctxlab inspect --json`.
        usual = min(window, 400_000)  # a session that went past it was set to the whole window
        compact_at = (window if peak > usual else usual) - scaled(33_000, window)
        return Limits(window, compact_at, window - scaled(23_000, window))
    from ctxlab.policy import Policy

    return Policy.preset(policy).limits(window)
