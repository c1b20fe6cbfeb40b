"""A note that carries the user's words and the work's state past a compaction or `/clear`.

A summary sees only what is still in the context. A trace holds the whole session, and the client's
record of who said what. The note is read, chosen and rendered as a summary is.
"""

from collections.abc import Callable

from ctxlab import claude_code
from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Added, Edited
from ctxlab.core.tokens import count_tokens
from ctxlab.core.trace import Trace
from ctxlab.summary.choose import Measure, write
from ctxlab.summary.earlier import TITLE
from ctxlab.summary.items import Record
from ctxlab.summary.read import read_blocks
from ctxlab.summary.render import HANDOFF
from ctxlab.text.display import one_line
from ctxlab.text.secrets import mask

COVERED = 0.4  # what the hook's note makes of work that the new summary tells anyway
IN_HAND = ("code", "output", "read", "lookup", "error", "step")  # it leaves these to the summary


def handoff(trace: Trace, budget: int = 3000) -> str:
    """A note from which a new session can go on. Whatever looks like a secret is masked.

    Args:
        trace: The session, as from `ctxlab.load`.
        budget: The most o200k tokens to write.
    """
    return _write(
        read_blocks(_quotable(history_of(trace)), mask), trace, budget, count_tokens, old_share=0.6
    )


def hook_note(
    trace: Trace, units: int = claude_code.HOOK_OUTPUT_UNITS, mask: Callable[[str], str] = mask
) -> str:
    """The note that follows a compaction's summary. It favours what that summary cannot see.

    Args:
        trace: The session up to the compaction.
        units: The note is shorter than this many UTF-16 units. No tokenizer is loaded.
        mask: Takes the secrets out of a text.
    """
    blocks = _quotable(history_of(trace))
    record = read_blocks(blocks, mask)
    previous = max((at for at, block in enumerate(blocks) if block.kind == "summary"), default=0)
    for item in record.items:
        if item.kind in IN_HAND:
            item.boost = 0
        elif item.source > previous and item.who != "User" and item.kind not in ("action", "state"):
            item.boost *= COVERED
    return _write(record, trace, (units - 1) // 4, _quarters, old_share=1)


def _quarters(text: str) -> int:
    """Four UTF-16 units stand in for a token."""
    return -(-len(text.encode("utf-16-le")) // 8)


def _quotable(history: list[Block]) -> list[Block]:
    """Without older versions of the plan, and our own summaries of messages that are all here."""
    plans = [block for block in history if block.origin == "plan"]
    ours = [block for block in history if block.kind == "summary" and TITLE.search(block.text)]
    first = next((block for block in history if block.kind in ("prompt", "summary")), None)
    skipped = {block.id for block in plans[:-1] + ours if block is not first}
    return [block for block in history if block.id not in skipped]


def _write(record: Record, trace: Trace, budget: int, measure: Measure, old_share: float) -> str:
    if not record.items:
        raise CtxlabError("This session holds no text yet, so there is nothing to hand off.")
    said = [item.text for item in record.story if item.who == "User"]
    path = one_line(trace.about.path, 500)
    where = f" All of it is in {path}" if path else ""

    def last_line(lost: int) -> str:
        return (
            f"\n\nLeft out: {lost:,} of the user's {len(said):,} sentences, and the rest of "
            f"{len(trace.calls):,} replies and their tool output.{where}"
        )

    note = write(
        record, HANDOFF, budget - measure(last_line(len(said))) - 2, measure, old_share=old_share
    )
    if not note:
        raise CtxlabError(f"A budget of {budget:,} tokens is too small for a note; try 300.")
    return note + last_line(sum(sentence not in note for sentence in said))


def history_of(trace: Trace) -> list[Block]:
    """The conversation as it stands, with what compactions hid, but no branch that was rewound.

    `/clear` ends a conversation. If nothing was said after it, the one before it is meant.
    """
    history: dict[int, Block] = {}
    cleared: dict[int, Block] = {}
    for _, event, view in trace.walk():
        if isinstance(event, Added):
            history.update({block.id: block for block in event.blocks})
        elif isinstance(event, Edited):
            if event.action == "reset":
                cleared, history = history if _has_prompt(history) else cleared, {}
            elif event.action == "rewound":
                history = _rewound(history, event, view.blocks)
            history.update({b.id: b for _, b in event.shown if b.replaces is None})
    return list((history if _has_prompt(history) else cleared or history).values())


def _rewound(history: dict[int, Block], event: Edited, context: list[Block]) -> dict[int, Block]:
    """Whatever came after the context's new end is gone too, even if a compaction had hidden it."""
    present = {block.id for block in context} | {block.replaces for block in context}
    ids, hidden = list(history), set(event.hidden)
    while ids and ids[-1] not in present:
        ids.pop()
    return {id_: history[id_] for id_ in ids if id_ in present or id_ not in hidden}


def _has_prompt(history: dict[int, Block]) -> bool:
    return any(block.kind == "prompt" for block in history.values())
