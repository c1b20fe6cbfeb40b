"""Has the old blocks summarised, and checks what comes back."""

from collections.abc import Sequence

from ctxlab import summary
from ctxlab.core.aside import aside
from ctxlab.core.blocks import Block, to_messages, total
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.events import Failed
from ctxlab.core.frozen import well_formed
from ctxlab.core.models import tokenizer_of
from ctxlab.core.tokens import count_tokens
from ctxlab.stages.compaction.parts import in_parts
from ctxlab.stages.compaction.shown import readable
from ctxlab.stages.turn import Turn

BOUNDARY_TOKENS = 70
SHORT_HISTORY = 600
NOTHING_READABLE = "The earlier part of this conversation held no text that could be summarised."


def summary_budget(turn: Turn, kept: Sequence[Block] = ()) -> int:
    """In o200k tokens: a part of the room, and at most half of what the compaction frees."""
    factor = tokenizer_of(turn.make.model).factor
    freed = turn.size(turn.blocks) - turn.size(kept) - BOUNDARY_TOKENS
    # Half of a short history would be too little to say anything, so that may get nearly all.
    worthwhile = max(freed / 2, min(freed * 0.9, SHORT_HISTORY))
    budget = min(worthwhile, turn.room / 4) / factor
    usual = turn.recipe.summary_tokens
    return max(1, min(int(budget), max(turn.limits.scaled(usual), usual // 4)))


@aside()
def write(
    turn: Turn, old: Sequence[Block], budget: int, instructions: str = "", notes: bool = False
) -> str:
    """The summary of `old`, or the notes on it. Raises CompactionFailed if there is none."""
    who, own = ("note-taker", turn.note_taker) if notes else ("summariser", turn.summarizer)
    blocks = readable(turn, old)
    if not blocks:
        return NOTHING_READABLE
    try:
        if own in (None, summary.summarize, summary.write_notes, summary.stand_in):
            keyless = own or (summary.write_notes if notes else summary.summarize)  # no window
            text = keyless(to_messages(blocks), budget=budget, instructions=instructions)
            text = text or NOTHING_READABLE
        elif getattr(own, "reads_context", False):  # a model that has the context in its cache
            text = own(to_messages(old), budget=budget, instructions=instructions)
            # It saw results as stages had left them; what it dropped is taken from the whole ones.
            text = text.strip() and summary.complete(
                text, to_messages(blocks), budget, instructions
            )
        else:
            text = in_parts(turn, own, blocks, budget, instructions)
    except Exception as error:
        raise CompactionFailed(f"The {who} raised {type(error).__name__}.") from error
    if not isinstance(text, str) or not text.strip():
        raise CompactionFailed(f"The {who} returned no text.")
    if count_tokens(text) > budget and count_tokens(text, turn.make.model) >= total(old):
        raise CompactionFailed(f"The {who} returned more than it was meant to replace.")
    return well_formed(text)


def failed(error: Exception, stage: str = "") -> Failed:
    return Failed(stage=stage, rule=str(error), detail=well_formed(str(error.__cause__ or "")))
