"""The context after a compaction, part by part. The policy's recipe gives their order."""

from ctxlab.core.blocks import Block, total
from ctxlab.core.events import Event
from ctxlab.core.rules import last_reply
from ctxlab.stages.compaction import restore
from ctxlab.stages.compaction.draft import Draft, allowance
from ctxlab.stages.compaction.hooks import session_start
from ctxlab.stages.compaction.split import pinned
from ctxlab.stages.recipe import Part
from ctxlab.stages.turn import Turn

Parts = dict[Part, list[Block]]


def parts_after(turn: Turn, draft: Draft) -> tuple[Parts, list[Event]]:
    """Files get the room that is left over, so they are the first to shrink."""
    in_messages = turn.recipe.instructions_in == "messages" and not draft.before
    instructions, unread = restore.reread_instructions(turn) if in_messages else ([], [])
    started, hook_output = session_start(turn, "compact")
    fresh = {(block.origin, block.path) for block in instructions}
    kept = [b for b in draft.kept if b.origin != "file" and (b.origin, b.path) not in fresh]
    parts: Parts = {
        "boundary": [boundary_marker(turn, draft)],
        "instructions": instructions,
        "summary": [turn.make.text(draft.text, "summary")],
        "kept": [*pinned(draft.old), *kept],
        "hooks": hook_output,
        "skills": [],
        "files": [],
    }
    # What comes back must also leave the context smaller than it was.
    spare = min(allowance(turn), turn.size(turn.blocks) * 3 // 4)
    spare -= turn.size([*draft.before, *(block for part in parts.values() for block in part)])
    if not _mid_reply(turn):
        parts["skills"] = restore.plan_and_skills(turn, draft.old, spare)
        if not turn.refused:
            parts["files"] = restore.latest_files(turn, spare - total(parts["skills"]))
    return parts, [*unread, *started]


def boundary_marker(turn: Turn, draft: Draft) -> Block:
    stand_in = "Session notes stand" if draft.method == "notes" else "A summary stands"
    saved = turn.identity["transcript_path"]
    return turn.make.injected(
        f"Compaction boundary. {stand_in} in for {len(draft.old)} earlier blocks. "
        f"The log{f' ({saved})' if saved else ''} holds them whole, and Recall can search it.",
        "boundary",
    )


def _mid_reply(turn: Turn) -> bool:
    """A paused reply is sent back as it is, so nothing may follow it."""
    call = turn.history.last_call
    paused = call is not None and call.stop_reason == "pause_turn"
    return paused and last_reply(turn.blocks)[1] == len(turn.blocks)
