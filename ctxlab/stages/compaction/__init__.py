"""A compaction, from start to end. /compact and every stage that compacts call `compact`.

It is a transaction: it yields a valid, smaller request, or it changes nothing. Its three helpers:

plan.py       which blocks go, which stay, and how long the summary may be
summarise.py  shows the blocks that go to a summariser, and checks what it writes
restore.py    what comes back afterwards: CLAUDE.md, the plan, skills and the latest files
"""

from collections.abc import Sequence

from ctxlab.core.blocks import Block, total
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.events import Called, Compacted, Event, Failed
from ctxlab.core.usage import FIVE_MINUTES, ONE_HOUR, Usage
from ctxlab.memory import compact_instructions
from ctxlab.stages.compaction import restore
from ctxlab.stages.compaction.plan import Plan, Strategy, allowance, pinned
from ctxlab.stages.compaction.summarise import failure_event, summarise
from ctxlab.stages.history import NOTES
from ctxlab.stages.hooks import run_hooks, session_start
from ctxlab.stages.recipe import Part
from ctxlab.stages.turn import RECALL, Turn

Parts = dict[Part, list[Block]]  # the new context; the policy's recipe gives the parts' order

FILLER_TOKENS = 50  # left free for any filler that the API's rules call for


def compact(
    turn: Turn, *, trigger: str, rule: str, strategies: Sequence[Strategy], instructions: str = ""
) -> list[Event]:
    """Replace old blocks by a summary. Returns events that hold a `Compacted` if that worked.

    Args:
        turn: The request to make room in.
        trigger: "auto", "manual", "idle" or "reactive".
        rule: A sentence that says why, for the log.
        strategies: Ways to compact. They are tried in order, until one works.
        instructions: What the user wants the summary to keep or leave out.
    """
    # 1. PreCompact hooks may stop the compaction, or add to its instructions. So may CLAUDE.md.
    source = "manual" if trigger == "manual" else "auto"
    events, from_hooks, blocked = run_hooks(
        turn, "PreCompact", trigger=source, custom_instructions=instructions
    )
    if blocked:
        return [*events, Failed(rule="A PreCompact hook blocked the compaction.")]
    instructions = "\n".join(filter(None, [instructions, *_from_claude_md(turn), *from_hooks]))

    # 2. Choose what goes, have it summarised, and check that the result is smaller.
    claude_md, unreadable = restore.instructions_in_messages(turn)
    for strategy in _worth_trying(turn, strategies, instructions):
        try:
            plan = strategy.plan(turn)
            text = summarise(turn, plan, strategy, instructions)
            parts = _essentials(turn, plan, strategy, text, claude_md)
            spare = _room_left(turn, parts, trigger)
            break
        except CompactionFailed as error:
            events.append(failure_event(error, NOTES if strategy.method == "notes" else ""))
    else:
        return events

    # 3. It will work, so SessionStart hooks run. What comes back gets the room that is left.
    started, hook_output = session_start(turn, "compact")
    parts["hooks"] = restore.within(turn, hook_output, spare)
    worth_using = min(allowance(turn), turn.size(turn.blocks) * 3 // 4)
    spare = min(
        spare - total(parts["hooks"]), worth_using - turn.size(_joined(turn, parts, trigger))
    )
    parts["skills"] = restore.plan_and_skills(turn, plan.old, spare)
    if not turn.refused:  # after a refusal, every token counts
        parts["files"] = restore.latest_files(turn, spare - total(parts["skills"]))

    # 4. One event swaps the old context for the new one. Then PostCompact hooks run.
    compacted = Compacted(
        trigger=trigger,
        method=strategy.method,
        summary=text,
        instructions=instructions,
        rule=rule,
        numbers={"tokens": turn.tokens, "line": turn.limits.compact_at},
        **turn.change_to(_joined(turn, parts, trigger)),
    )
    after = run_hooks(turn, "PostCompact", trigger=source, compact_summary=text)
    price = _simulated_call(turn, strategy, text)
    return [*events, *unreadable, *started, *price, compacted, *after.events]


def _from_claude_md(turn: Turn) -> list[str]:
    """The "Compact Instructions" section of each CLAUDE.md in the context."""
    blocks = restore.instructions_in_context(turn)
    return [compact_instructions(block.text) for block in blocks if block.origin == "claude-md"]


def _worth_trying(turn: Turn, strategies: Sequence[Strategy], instructions: str) -> list[Strategy]:
    """The strategies that can follow the instructions, and last the keyless backup, if any."""
    # Notes were written before the instructions were known, so they cannot follow them.
    usable = [each for each in strategies if not (instructions and each.method == "notes")]
    if turn.summarizer and turn.summarizer.backed_up and not usable[-1].keyless:
        usable.append(usable[-1]._replace(keyless=True))
    return usable


def _essentials(
    turn: Turn, plan: Plan, strategy: Strategy, text: str, claude_md: list[Block]
) -> Parts:
    """The parts that the new context must have, whatever room is left."""
    claude_md = [] if plan.before else claude_md  # the start stays, and has it already
    reloaded = {(block.origin, block.path) for block in claude_md}
    kept = [b for b in plan.kept if b.origin != "file" and (b.origin, b.path) not in reloaded]
    pins = pinned(plan.old)
    if pins and pins[-1].role == "assistant" and kept:  # or two replies would merge into one
        pins.append(turn.make.injected("Later:", "filler"))
    return {
        "before": list(plan.before),
        "boundary": [_boundary_marker(turn, plan, strategy)],
        "instructions": claude_md,
        "summary": [turn.make.text(text, "summary")],
        "kept": [*pins, *kept],
    }


def _boundary_marker(turn: Turn, plan: Plan, strategy: Strategy) -> Block:
    what = "Session notes stand" if strategy.method == "notes" else "A summary stands"
    text = f"Compaction boundary. {what} in for {len(plan.old)} earlier blocks."
    if saved := turn.identity["transcript_path"]:
        text += f" The log ({saved}) holds them whole."
    if turn.offers_recall:
        text += f" {RECALL} can search them, and list every earlier call of a tool."
    return turn.make.injected(text, "boundary")


def _joined(turn: Turn, parts: Parts, trigger: str) -> list[Block]:
    order = (trigger == "manual" and turn.recipe.manual_order) or turn.recipe.order
    return [*parts["before"], *(block for part in order for block in parts.get(part, ()))]


def _room_left(turn: Turn, parts: Parts, trigger: str) -> int:
    """Tokens that may still be added. Raises CompactionFailed if the parts are too large."""
    after = turn.change_to(_joined(turn, parts, trigger))["tokens_after"]
    if after >= turn.tokens:
        raise CompactionFailed(f"It would leave {after:,} tokens, where there are {turn.tokens:,}.")
    if after >= turn.limits.block_at and trigger != "manual":
        raise CompactionFailed(f"It would leave {after:,} tokens, which is still over the line.")
    return min(turn.tokens, turn.limits.block_at) - after - FILLER_TOKENS


def _simulated_call(turn: Turn, strategy: Strategy, text: str) -> list[Event]:
    """In a simulation, the call that a model would have made to write `text` from the cache."""
    writer = turn.note_taker if strategy.method == "notes" else turn.summarizer
    if not turn.simulated or (writer and writer.is_live):
        return []
    return [summary_call(turn, text)]


def _lifetime(call: Called, usual: int) -> int:
    """For how many seconds a call left its context in the cache."""
    if not call.usage.cache_creation_input_tokens:
        return usual
    return ONE_HOUR if call.usage.hour_tokens else FIVE_MINUTES


def summary_call(turn: Turn, text: str) -> Called:
    """The call in which a model reads the context, from the cache if it can, and writes `text`."""
    last, setup = turn.history.last_call, turn.view.setup
    cached = 0
    if (
        last
        and setup.cache_seconds
        and turn.now - last.time <= _lifetime(last, setup.cache_seconds)
    ):
        unedited = total([*setup.head, *turn.blocks][: turn.view.intact])
        stored = last.usage.cache_read_input_tokens + last.usage.cache_creation_input_tokens
        cached = min(last.context_tokens, stored, unedited, turn.tokens)
    return Called(
        id=f"summary-{turn.history.calls}",
        model=setup.model,
        usage=Usage(turn.tokens - cached, cached, 0, turn.make.count_tokens(text, setup.model)),
        context_tokens=turn.tokens,
        recorded=False,
        purpose="summary",
    )
