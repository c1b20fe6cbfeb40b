"""Replay: the same recorded conversation, under another policy or in another window."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby

from msgspec.structs import replace

from ctxlab.core.blocks import Block, total
from ctxlab.core.clock import Clock
from ctxlab.core.errors import CompactionFailed, ContextFull, CtxlabError
from ctxlab.core.events import (
    Added,
    Blocked,
    Called,
    Compacted,
    Configured,
    Delegated,
    Drifted,
    Edited,
    Event,
    Remembered,
)
from ctxlab.core.progress import tracked
from ctxlab.core.protocols import Summarizer
from ctxlab.core.rules import (
    call_id,
    is_answer,
    is_blank,
    open_calls,
    running_calls,
    without_blanks,
)
from ctxlab.core.tokens import guess_tokens
from ctxlab.core.trace import Trace
from ctxlab.core.view import View, edited
from ctxlab.policy import Policy
from ctxlab.session import Session
from ctxlab.session.pipeline import named
from ctxlab.session.settings import settings_of
from ctxlab.speakers import as_reminder
from ctxlab.stages.compaction import summary_call
from ctxlab.stages.writer import Writer

CAVEAT = (
    "A replay keeps every recorded message. With another context the agent would have acted "
    "differently, and that cannot be known. Sizes and costs are estimates."
)
OWN_COMPACTION = "The user typed /compact. The replay uses the summary that was recorded."
EARLIER_HISTORY = "Earlier history, which the transcript does not show."
NOISE = 1_000  # a first call that hides less than this beyond its head is no earlier history
SUMMARY_TOKENS = 2_750  # o200k; the median of 98 summaries that Claude Code wrote
# Writes a summary of that size which says nothing, for when only sizes and costs are wanted.
BLANK = Writer(lambda job: " the" * min(job.budget, SUMMARY_TOKENS), "context", has_window=False)


def replay(
    trace: Trace,
    policy: str | Policy = "flood",
    window: int | None = None,
    summarizer: Summarizer | Writer | None = None,
) -> Trace:
    """What `policy` would have done with this conversation. `window` defaults to the trace's."""
    if not isinstance(trace, Trace):
        raise CtxlabError("replay takes a trace, as ctxlab.load(path) or ctxlab.run(name) gives.")
    run = Replay(trace, Policy.preset(policy), window, summarizer)
    for event in tracked(trace.events, "Replaying"):
        run.follow(event)
    result = run.session.trace
    if trace.calls and not result.calls:
        raise ContextFull(next(e.rule for e in result.events if isinstance(e, Blocked)))
    return result


class Replay:
    """Follows the source's log, and tells a new session what the user, model and tools did."""

    def __init__(
        self,
        trace: Trace,
        policy: Policy,
        window: int | None,
        summarizer: Summarizer | Writer | None,
    ) -> None:
        first = next((e for e in trace.events if isinstance(e, Configured)), trace.setup)
        recorded = settings_of(first, policy)
        caveats = tuple(dict.fromkeys((*trace.about.caveats, CAVEAT)))
        inferred = trace.about.window_inferred and window is None
        self.clock = Clock(next((event.time for event in trace.events if event.time), 0.0))
        self.session = Session(
            recorded.model,
            policy=policy,
            window=(trace.limits.window or None) if window is None else window,
            summarizer=summarizer,
            max_tokens=recorded.max_tokens,
            clock=self.clock,
            cache=recorded.cache,
            about=replace(trace.about, source="replay", caveats=caveats, window_inferred=inferred),
        )
        self.conversation = self.session.conversation
        make = self.conversation.make
        make.last_id = max(trace.blocks, default=0)  # the source's blocks keep their ids
        if summarizer is BLANK:  # loading the vocabulary would take longer than the replay
            make.count_tokens = guess_tokens
        self.own_stages = {name for name, _ in named(filter(None, (*policy.stages, policy.idle)))}
        self.session.watchers.append(self._notice_edit)
        self.source = View()
        self.from_file = trace.about.source == "transcript"
        self.conversation.use_head(first.head)
        if trace.calls and trace.calls[0].event.recorded:
            self.session.prompt_cache.warm(trace.calls[0].event, total(first.head))
        if self.from_file and (earlier := _earlier_history(trace)):
            unseen = self.conversation.make.text(as_reminder(EARLIER_HISTORY), "unseen")
            self.conversation.add([replace(unseen, tokens=earlier)])
        self.in_step = True  # both contexts have held the same blocks so far
        self.after_skipped = False  # between a compaction that is left out and the next call
        self.reloading = False  # the same for any source: it may read CLAUDE.md again
        self.added: set[int] = set()
        self.own_steps: list[int] = []  # for each step of the source, this log's length before it
        self.first_calls: dict[str, int] = {}  # by tool call id: the block that used it first
        self.tool_ids: dict[str, str] = {}  # each recorded id, and what its latest call goes by

    def follow(self, event: Event) -> None:
        self.session.wait(max(0.0, event.time - self.clock.now))
        self.own_steps.append(len(self.conversation.log.events))
        if isinstance(event, Configured) and event.cache_seconds != self.source.setup.cache_seconds:
            self._follow_cache(event)
        if isinstance(event, Added):
            self._add(event.blocks)
        elif isinstance(event, Called) and event.purpose == "turn":
            self._call(event)
        elif isinstance(event, Drifted) and not self.after_skipped:
            self._drift(event.tokens, event.rule)
        elif isinstance(event, Edited):
            self._edit(event)
        elif isinstance(event, Configured) and self.reloading:
            self.conversation.own_head = list(
                event.head
            )  # it waits for this session's own compaction
        elif isinstance(event, Configured) and event.head != self.source.setup.head:
            self.conversation.use_head(event.head)
        elif isinstance(event, (Delegated, Remembered)):
            self.conversation.log.add(event)
        self.source.apply(event)

    def _add(self, blocks: Sequence[Block]) -> None:
        if self.after_skipped:  # what that compaction brought back is left out with it
            blocks = [block for block in blocks if block.kind not in ("injected", "summary")]
        if any(block.whole_id in self.added for block in blocks):
            # They come back in the source, but may never have left this context.
            here = {block.whole_id for block in self.session.view.blocks}
            blocks = [block for block in blocks if block.whole_id not in here]
        for _, group in groupby(blocks, key=lambda block: (block.role, is_answer(block))):
            acceptable = self._acceptable(list(group))
            self.conversation.add(acceptable)
            self.added.update(block.id for block in acceptable)

    def _acceptable(self, blocks: list[Block]) -> list[Block]:
        """Recorded contexts hold things that the API would refuse."""
        waiting = {call_id(call) for call in open_calls(self.session.view.blocks)}
        if any(is_answer(block) and call_id(block) not in waiting for block in blocks):
            waiting |= running_calls(self.session.view.blocks)
        kept = []
        for block in map(self._with_own_id, blocks):
            if is_blank(block.data):
                if block.tokens:
                    self.conversation.log.add(
                        Drifted(tokens=block.tokens, rule="Blank text was left out.")
                    )
            elif is_answer(block) and call_id(block) in waiting:
                waiting.remove(call_id(block))
                data = without_blanks(block.data)
                kept.append(block if data is block.data else replace(block, data=data))
            elif is_answer(block):  # its call is not in the file, or was answered already
                kept.append(
                    replace(self.conversation.make.as_text(block), id=block.id, replaces=None)
                )
            else:
                kept.append(block)
        return kept

    def _with_own_id(self, block: Block) -> Block:
        """Some servers use a tool call's id again, and the API takes each only once."""
        recorded = call_id(block)
        if block.kind == "call":
            first = self.first_calls.setdefault(recorded, block.id) == block.id
            self.tool_ids[recorded] = recorded if first else f"{recorded}_{block.id}"
        if (own := self.tool_ids.get(recorded, recorded)) == recorded:
            return block
        field = "id" if block.kind == "call" else "tool_use_id"
        return replace(block, data={**block.data, field: own})

    def _call(self, call: Called) -> None:
        self.conversation.fill_in()
        if self.in_step:
            self._drift(call.context_tokens - self.session.tokens)
        elif not self.after_skipped:
            self._drift(call.context_tokens - self.source.tokens)
        self.after_skipped = self.reloading = False
        with suppress(ContextFull):  # that is an event in the log, and the replay goes on
            self.session.simulate(call)

    def _drift(self, tokens: int, rule: str = "") -> None:
        view = self.session.view
        if tokens < 0 and not self.in_step:  # a part of what was dropped may be gone already
            held = view.block_tokens + view.drift
            recorded = max(1, self.source.block_tokens + self.source.drift)
            tokens = max(tokens * min(held, recorded) // recorded, -held)
        if tokens:
            self.conversation.log.add(Drifted(tokens=tokens, rule=rule))

    def _edit(self, event: Edited) -> None:
        after = edited(self.source.blocks, event)
        if isinstance(event, Compacted) and event.trigger == "manual":
            self._follow_compaction(event, after)
        elif event.action == "reset":
            self.session.clear()
            self._add(after)
        elif event.action == "rewound":
            self._follow_rewind(event, after)
        elif event.action == "cleared" and self.from_file:
            self._follow_clearing(event)
        elif event.action not in (
            "mended",
            "held",
        ):  # the source's own policy at work, which is left out
            self.in_step = False
            self.reloading |= isinstance(event, Compacted)
            self.after_skipped |= self.from_file and isinstance(event, Compacted)

    def _follow_compaction(self, event: Compacted, after: list[Block]) -> None:
        """The user's own /compact stays, with the summary that it really wrote."""
        conversation = self.conversation
        conversation.close_open_calls()
        here = {block.whole_id: block for block in conversation.view.blocks}
        text = [b for b in after if b.kind in ("summary", "injected") and not is_blank(b.data)]
        kept = [here.get(b.whole_id, b) for b in after if b.whole_id in here or b in text]
        alone = [replace(b, role="user") for b in text] or [
            conversation.make.injected("…", "filler")
        ]
        try:
            change = conversation.turn().change_to(kept)
        except CompactionFailed:  # what it kept does not make a valid request by itself
            change = conversation.turn().change_to(alone)
        rule = OWN_COMPACTION if self.from_file else event.rule  # that one has the file's sizes
        paid = summary_call(conversation.turn(), event.summary)
        conversation.apply(paid, replace(event, time=0.0, drift=None, rule=rule, **change))
        if self.from_file:  # the client attached more than the file shows
            self._drift(event.drift or 0)

    def _follow_rewind(self, event: Edited, after: list[Block]) -> None:
        """Go back to the same moment in this log.

        A transcript names none. There it is when the branch's last known block had just arrived.
        """
        if "step" in event.numbers:
            step = self.own_steps[int(event.numbers["step"])]
            self.conversation.restore(step, event.stage, event.rule)
            return
        known = [at for at, block in enumerate(after) if block.whole_id in self.added]
        tip = known[-1] if known else -1
        step = self.conversation.step_of(after[tip]) + 1 if known else 0
        self.conversation.restore(step, event.stage, event.rule)
        self._add([block for block in after[tip + 1 :] if block.kind != "summary" or not known])

    def _follow_cache(self, setup: Configured) -> None:
        """How long the cache lasts is the user's choice, and no part of a policy."""
        if setup.cache_seconds != self.session.view.setup.cache_seconds:
            self.session.configure(cache=settings_of(setup, self.session.policy).cache)

    def _follow_clearing(self, event: Edited) -> None:
        """Old clients cleared results. That is no compaction, and the recorded sizes show it."""
        ids = {block.id: call_id(block) for block in self.session.view.blocks if is_answer(block)}
        copies = [
            replace(block, data={**block.data, "tool_use_id": ids[block.whole_id]})
            for _, block in event.shown
            if block.replaces in ids
        ]
        if copies:
            self.conversation.apply(*self.conversation.turn().swap("cleared", copies, event.rule))

    def _notice_edit(self, event: Event) -> None:
        """A policy's own edit, which its stage signs, takes the two contexts apart for good."""
        if isinstance(event, Edited) and event.stage in self.own_stages:
            self.in_step = False


def _earlier_history(trace: Trace) -> int:
    """What the first call was sent beyond the head and the blocks that the file shows."""
    if not trace.calls:
        return 0
    first = trace.calls[0]
    hidden = first.context_tokens - total(first.blocks)
    return hidden if hidden > NOISE else 0
