"""Turns what a reader finds, in any format, into the log's events.

A reader says what happened, in order: `add` (blocks joined the context), `call` (the model
answered), `compact`, `edit` or `rewind` (the context changed), and at last `finish`.

A block's size is known only at the next call with recorded usage, which says how much the context
grew. So the steps wait until then, and are written out together.
"""

from collections.abc import Sequence
from itertools import count
from typing import Any, cast

from msgspec import Struct
from msgspec.structs import replace

from ctxlab.claude_code import LARGEST_HEAD, USUAL_HEAD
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
from ctxlab.core.limits import Limits
from ctxlab.core.usage import FIVE_MINUTES, ONE_HOUR, Metered, Usage
from ctxlab.core.view import View
from ctxlab.transcripts.drafts import UNSIZED, DraftBlock, text_draft
from ctxlab.transcripts.sizing import MOST, Sizer, share
from ctxlab.transcripts.window import limits_of

MOST_AFTER_EDIT = 1.1  # a client brings files back without a record; they are not the summary
TRUSTED_SHARE = 0.6  # of a reply's estimate, which an output count must reach to be believed
NOTABLE_DROP = 1_000

MID_CONVERSATION = (
    "The file starts in mid-conversation: its first call holds {:,} tokens that it does not show, "
    f"of which {USUAL_HEAD:,} are assumed to be the system prompt and tools."
)


class _Add(Struct):
    drafts: list[DraftBlock]
    time: float


class _Edit(Struct):
    drafts: list[DraftBlock]
    event: Edited  # complete but for what changed


class _Rewind(Struct):
    gone: list[DraftBlock]  # the end of the context
    drafts: list[DraftBlock]  # what takes its place
    rule: str
    time: float


class _Unmetered(Struct):
    """A response whose context the file does not give the size of."""

    called: Called
    reply: list[DraftBlock]


def call_event(
    call_id: str, model: str, metered: Metered, time: float = 0.0, stop_reason: str = ""
) -> Called:
    """A response, for `LogBuilder.call`. If `metered` gives no size, that is estimated."""
    usage, iterations, last = metered
    context_tokens = last.context_tokens if last else 0
    return Called(
        time=time,
        id=call_id,
        model=model,
        usage=usage,
        context_tokens=context_tokens,
        recorded=context_tokens > 0,
        stop_reason=stop_reason,
        iterations=iterations,
    )


class LogBuilder:
    def __init__(self, model: str, head: list[DraftBlock] | None = None) -> None:
        """`head` is the tools and system prompt, or None if the format hides them."""
        self.model = model
        self.context: list[DraftBlock] = []
        self.caveats: list[str] = []
        self.starts_midway = False
        self.short_outputs = 0  # calls whose output count is too small for their reply
        self.metered = False  # whether any call had recorded usage
        self._hidden_head = head is None
        self._head = head or []
        self._sizer = Sizer(model)
        self._events: list[Event] = []
        self._view = View()
        self._ids = count()
        self._steps: list[_Add | _Edit | _Rewind | _Unmetered | Event] = []
        self._fresh = self._head.copy()  # the context's drafts that have no size yet
        self._known = 0  # what the context takes without them
        self._edited = False

    def add(self, drafts: list[DraftBlock], time: float = 0.0) -> None:
        """These joined the end of the context."""
        if drafts:
            self._steps.append(_Add(drafts, time))
            self._extend(drafts)

    def rewind(self, keep: int, drafts: list[DraftBlock], rule: str, time: float = 0.0) -> None:
        """The context went back to its first `keep` blocks, and then `drafts`, of another branch.

        Unlike `edit`, this takes no longer when the part that stays is long.
        """
        gone = self.context[keep:]
        del self.context[keep:]
        leaving = set(gone)
        while self._fresh and self._fresh[-1] in leaving:
            self._fresh.pop()
        self._known -= _sized(gone)
        self._edited = True
        self._steps.append(_Rewind(gone, drafts, rule, time))
        self._extend(drafts)

    def edit(self, drafts: list[DraftBlock], action: Action, rule: str, time: float = 0.0) -> None:
        """The context is now `drafts`."""
        self._edit(drafts, Edited(time=time, rule=rule, action=action, **_NO_CHANGE))

    def compact(
        self, drafts: list[DraftBlock], time: float, trigger: str = "auto", **recorded: Any
    ) -> None:
        """The context is now `drafts`, a summary among them.

        `recorded` is any other field of `Compacted` that the file gives, such as `tokens_before`.
        """
        self._edit(
            drafts, Compacted(time=time, trigger=trigger, summary="", **_NO_CHANGE | recorded)
        )

    def note(self, event: Event) -> None:
        """An event that leaves the context alone."""
        self._steps.append(event)

    def call(self, called: Called, reply: list[DraftBlock]) -> None:
        """The model answered the context as it stands. `called` comes from `call_event`."""
        if not called.recorded:
            self._steps.append(_Unmetered(called, reply))
            self.add(reply, called.time)
            return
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
        elif called.iterations:  # the last iteration's count already holds the start of the reply
            self._known -= max(0, output - called.iterations[-1].output_tokens)
        self.add(reply, called.time)

    def finish(self, policy: str = "none", window: int = 0) -> tuple[Logged, ...]:
        """The log's events.

        Args:
            policy: "claude-code" for that client, whose window and lines are known.
            window: The window, if the file states it. Otherwise window.py infers it.
        """
        self._flush(0)
        calls = [e for e in self._events if isinstance(e, Called) and e.purpose == "turn"]
        hourly = sum([call.usage.hour_tokens for call in calls])
        written = sum([call.usage.cache_creation_input_tokens for call in calls])
        self._events[0] = replace(
            cast(Configured, self._events[0]),
            time=next((event.time for event in self._events if event.time), 0.0),
            policy=policy,
            limits=limits_of(self._events, policy, window),
            cache_seconds=ONE_HOUR if hourly * 2 > written else FIVE_MINUTES,
        )
        return cast(tuple[Logged, ...], tuple(self._events))

    def _extend(self, drafts: list[DraftBlock]) -> None:
        self.context += drafts
        for draft in drafts:
            draft.placed = True
            if draft.tokens == UNSIZED:
                self._fresh.append(draft)
            else:
                self._known += draft.tokens

    def _edit(self, drafts: list[DraftBlock], event: Edited) -> None:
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
        """The head is what the first call holds beyond its messages.

        If that is more than any real head, the file starts in mid-conversation.
        """
        hidden = recorded - self._known - self._sizer.guess(self._fresh)
        if hidden < 0:
            share(self._fresh, max(0, recorded - self._known))
        elif hidden > LARGEST_HEAD:
            self.starts_midway = True
            self.caveats.append(MID_CONVERSATION.format(hidden))
        self._head = [text_draft("head", "system", "")]
        self._head[0].tokens = USUAL_HEAD if hidden > LARGEST_HEAD else max(0, hidden)

    def _explain(self, recorded: int, time: float) -> None:
        """Log a fall in size that the new blocks do not account for. A rise is left as drift."""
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
        edits = [s for s in self._steps if isinstance(s, (_Edit, _Rewind))] if self._edited else []
        for step in self._steps:
            if isinstance(step, _Add):
                self._write(Added(time=step.time, blocks=self._blocks(step.drafts)))
            elif isinstance(step, _Edit):
                self._write(self._edited_event(step, recorded if step is edits[-1] else 0))
            elif isinstance(step, _Rewind):
                self._write_rewind(step)
            elif isinstance(step, _Unmetered):
                self._write(self._estimated_call(step))
            else:
                self._write(step)
        self._steps = []

    def _write(self, event: Event) -> None:
        self._events.append(event)
        self._view.apply(event)

    def _write_rewind(self, step: _Rewind) -> None:
        keep = len(self._view.blocks) - len(step.gone)
        event = Edited(
            time=step.time,
            rule=step.rule,
            action="rewound",
            hidden=tuple(block.id for block in self._blocks(step.gone)),
            shown=tuple(enumerate(self._blocks(step.drafts), keep)),
            tokens_before=self._view.tokens,
            tokens_after=0,
        )
        self._view.apply(event)
        self._events.append(replace(event, tokens_after=self._view.tokens))

    def _blocks(self, drafts: Sequence[DraftBlock]) -> tuple[Block, ...]:
        return tuple([draft.block or self._block(draft) for draft in drafts])

    def _block(self, draft: DraftBlock) -> Block:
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
        if next_call:  # what that call held beyond the file's blocks came with the compaction
            later = self._steps[next(n for n, s in enumerate(self._steps) if s is step) :]
            added = sum(total(self._blocks(s.drafts)) for s in later if isinstance(s, _Add))
            event = replace(event, drift=next_call - self._view.head_tokens - total(blocks) - added)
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
        """The call, with its context estimated from its blocks, and its usage if it has none."""
        tokens, usage = self._view.tokens, step.called.usage
        if not (usage.context_tokens or step.called.iterations):
            output = usage.output_tokens or total(self._blocks(step.reply))
            usage = Usage(tokens, output_tokens=output)
        return replace(step.called, usage=usage, context_tokens=tokens)


_NO_CHANGE: dict[str, Any] = {"hidden": (), "shown": (), "tokens_before": 0, "tokens_after": 0}


def _sized(drafts: list[DraftBlock]) -> int:
    return sum([draft.tokens for draft in drafts if draft.tokens != UNSIZED])
