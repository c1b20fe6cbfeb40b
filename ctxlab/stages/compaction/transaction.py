"""A compaction is a transaction: it yields a valid, smaller request, or it changes nothing."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from ctxlab.core.blocks import Block, total
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.events import Called, Compacted, Event, Failed
from ctxlab.core.history import NOTES
from ctxlab.core.models import tokenizer_of
from ctxlab.core.rules import last_reply
from ctxlab.core.tokens import count_tokens
from ctxlab.core.usage import Usage
from ctxlab.memory import compact_instructions
from ctxlab.stages.compaction import restore
from ctxlab.stages.compaction.hooks import run_hooks, session_start
from ctxlab.stages.compaction.split import pinned, split
from ctxlab.stages.compaction.writing import COMES_BACK, failed, summary_budget, write
from ctxlab.stages.recipe import Part
from ctxlab.stages.turn import Turn

BOUNDARY_TOKENS = 100


class Draft(NamedTuple):
    method: Literal["notes", "summary"]
    text: str
    old: list[Block]  # what the text stands in for
    kept: list[Block]
    before: tuple[Block, ...] = ()  # what stays ahead of it, when only the end is summarised


Drafter = Callable[[Turn, str], Draft]  # its second argument is the instructions


def compact(
    turn: Turn,
    trigger: str,
    rule: str,
    summarize: Drafter,
    instructions: str = "",
    from_notes: Drafter | None = None,
) -> list[Event]:
    """Try the notes, then a summary. The last event but the hooks' says how it ended."""
    kind = "manual" if trigger == "manual" else "auto"
    before = run_hooks(turn, "PreCompact", trigger=kind, custom_instructions=instructions)
    events = before.events
    if before.blocked:
        return [*events, Failed(rule="A PreCompact hook blocked the compaction.")]
    standing = [compact_instructions(block.text) for block in _claude_md(turn)]
    instructions = "\n".join(filter(None, [instructions, *standing, *before.outputs]))

    # Notes were written before the instructions were known, so they cannot follow them.
    for draft_from in filter(None, [None if instructions else from_notes, summarize]):
        try:
            draft = draft_from(turn, instructions)
            started, hook_blocks = session_start(turn, "compact")
            events += started
            compacted = _commit(turn, draft, hook_blocks, trigger, rule, instructions)
        except CompactionFailed as error:
            events.append(failed(error, NOTES if draft_from is from_notes else ""))
            continue
        after = run_hooks(turn, "PostCompact", trigger=kind, compact_summary=draft.text)
        return [*events, *_price(turn, draft), compacted, *after.events]
    return events


def from_summary(turn: Turn, instructions: str, keep: int = 0) -> Draft:
    """A nine-section summary of everything but the last round, or the last `keep` tokens."""
    old, kept = split(turn, keep, kept_limit(turn))
    if all(block.kind == "summary" or block.origin in COMES_BACK for block in old):
        raise CompactionFailed("There is nothing to summarise yet.")
    return Draft("summary", write(turn, old, summary_budget(turn, old), instructions), old, kept)


def from_part(turn: Turn, instructions: str, at: int, start: bool) -> Draft:
    """A summary of only the start of the context, up to block `at`, or of only the rest."""
    first, rest = list(turn.blocks[:at]), list(turn.blocks[at:])
    old = first if start else rest
    text = write(turn, old, summary_budget(turn, old), instructions)
    return (
        Draft("summary", text, old, rest) if start else Draft("summary", text, old, [], (*first,))
    )


def allowance(turn: Turn) -> int:
    """The most that a compaction should leave, so that the work can go on for a while."""
    return int(turn.room * turn.recipe.room_share)


def kept_limit(turn: Turn) -> int:
    """The allowance, less what must be there in any case."""
    summary = summary_budget(turn) * tokenizer_of(turn.make.model).factor
    standing = total(b for b in turn.blocks if b.pinned or b.origin in ("claude-md", "memory"))
    return max(allowance(turn) - int(summary) - standing - BOUNDARY_TOKENS, allowance(turn) // 4)


def _commit(
    turn: Turn, draft: Draft, hooks: list[Block], trigger: str, rule: str, instructions: str
) -> Compacted:
    parts = _parts(turn, draft, hooks)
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


def _parts(turn: Turn, draft: Draft, hooks: list[Block]) -> dict[Part, list[Block]]:
    """The new context, part by part. Files get the room that is left, so they shrink first."""
    in_messages = turn.recipe.instructions_in == "messages" and not draft.before
    instructions = restore.instructions(turn) if in_messages else []
    fresh = {(block.origin, block.path) for block in instructions}
    kept = [b for b in draft.kept if b.origin != "file" and (b.origin, b.path) not in fresh]
    parts: dict[Part, list[Block]] = {
        "boundary": [turn.make.injected(_boundary(draft), "boundary")],
        "instructions": instructions,
        "summary": [turn.make.text(draft.text, "summary")],
        "kept": [*pinned(draft.old), *kept],
        "hooks": hooks,
        "skills": [],
        "files": [],
    }
    # What comes back must also leave the context smaller than it was.
    spare = min(allowance(turn), turn.size(turn.blocks) * 3 // 4)
    spare -= turn.size([*draft.before, *(block for part in parts.values() for block in part)])
    if not turn.refused and not _mid_reply(turn):
        parts["skills"] = restore.plan_and_skills(turn, draft.old, spare)
        parts["files"] = restore.latest_files(turn, spare - total(parts["skills"]))
    return parts


def _boundary(draft: Draft) -> str:
    source = "Session notes" if draft.method == "notes" else "A summary"
    return (
        f"Compaction boundary. {source} stand{'s' * (draft.method == 'summary')} in for "
        f"{len(draft.old)} earlier blocks. The log holds them whole, and Recall can search it."
    )


def _mid_reply(turn: Turn) -> bool:
    """A paused reply is sent back as it is, so nothing may follow it."""
    call = turn.history.last_call
    paused = call is not None and call.stop_reason == "pause_turn"
    return paused and last_reply(turn.blocks)[1] == len(turn.blocks)


def _claude_md(turn: Turn) -> list[Block]:
    return [block for block in (*turn.view.setup.head, *turn.blocks) if block.origin == "claude-md"]


def _price(turn: Turn, draft: Draft) -> list[Event]:
    """In a simulation, what a model would have charged. Its request reads the cached prefix."""
    if not turn.simulated:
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
