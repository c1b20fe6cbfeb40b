"""A compaction is a transaction: it yields a valid, smaller request, or it changes nothing."""

from collections.abc import Callable

from ctxlab.core.blocks import total
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.events import Called, Compacted, Event, Failed
from ctxlab.core.history import NOTES
from ctxlab.core.tokens import count_tokens
from ctxlab.core.usage import Usage
from ctxlab.memory import compact_instructions
from ctxlab.stages.compaction import restore
from ctxlab.stages.compaction.draft import Draft
from ctxlab.stages.compaction.hooks import run_hooks
from ctxlab.stages.compaction.layout import Parts, parts_after
from ctxlab.stages.compaction.writing import failed
from ctxlab.stages.turn import Turn

Drafter = Callable[[Turn, str], Draft]  # its second argument is the instructions


def compact(
    turn: Turn,
    trigger: str,
    rule: str,
    summarize: Drafter,
    instructions: str = "",
    from_notes: Drafter | None = None,
    last_resort: Drafter | None = None,
) -> list[Event]:
    """Try the notes, then a summary. The last event but the hooks' says how it ended."""
    kind = "manual" if trigger == "manual" else "auto"
    before = run_hooks(turn, "PreCompact", trigger=kind, custom_instructions=instructions)
    events = before.events
    if before.blocked:
        return [*events, Failed(rule="A PreCompact hook blocked the compaction.")]
    standing = [
        compact_instructions(block.text)
        for block in restore.standing(turn)
        if block.origin == "claude-md"
    ]
    instructions = "\n".join(filter(None, [instructions, *standing, *before.outputs]))

    # Notes were written before the instructions were known, so they cannot follow them.
    for draft_from in filter(None, [None if instructions else from_notes, summarize, last_resort]):
        try:
            draft = draft_from(turn, instructions)
            parts, happened = parts_after(turn, draft)
            events += happened
            compacted = _commit(turn, draft, parts, trigger, rule, instructions)
        except CompactionFailed as error:
            events.append(failed(error, NOTES if draft_from is from_notes else ""))
            continue
        after = run_hooks(turn, "PostCompact", trigger=kind, compact_summary=draft.text)
        return [*events, *_price(turn, draft), compacted, *after.events]
    return events


def _commit(
    turn: Turn, draft: Draft, parts: Parts, trigger: str, rule: str, instructions: str
) -> Compacted:
    order = (trigger == "manual" and turn.recipe.manual_order) or turn.recipe.order
    change = turn.change_to([*draft.before, *(block for part in order for block in parts[part])])
    after = change["tokens_after"]
    if after >= turn.tokens:
        raise CompactionFailed(f"It would leave {after:,} tokens, where there are {turn.tokens:,}.")
    if after >= turn.limits.block_at and trigger != "manual":
        raise CompactionFailed(f"It would leave {after:,} tokens, which is still over the line.")
    return Compacted(
        trigger=trigger,
        method=draft.method,
        summary=draft.text,
        instructions=instructions,
        rule=rule,
        numbers={"tokens": turn.tokens, "line": turn.limits.compact_at},
        **change,
    )


def _price(turn: Turn, draft: Draft) -> list[Event]:
    """In a simulation, what a model would have charged. Its request reads the cached prefix."""
    writer = turn.note_taker if draft.method == "notes" else turn.summarizer
    if not turn.simulated or getattr(writer, "reads_context", False):  # a model logs its own call
        return []
    last, setup = turn.history.last_call, turn.view.setup
    cached = 0
    if last and turn.now - last.time <= setup.cache_seconds:
        cached = min(last.context_tokens, total([*setup.head, *turn.blocks][: turn.view.intact]))
    cached = min(cached, turn.tokens)
    usage = Usage(turn.tokens - cached, cached, 0, count_tokens(draft.text, setup.model))
    call = Called(
        id=f"summary-{turn.history.calls}",
        model=setup.model,
        usage=usage,
        context_tokens=turn.tokens,
        recorded=False,
        purpose="summary",
    )
    return [call]
