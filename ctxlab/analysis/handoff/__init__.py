"""A note that carries the user's words and the work's state past a compaction or `/clear`.

A summary sees only what is still in the context. A trace holds the whole session, and the client's
record of who said what.
"""

import re

from ctxlab.core.blocks import Block, text_block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Added, Edited
from ctxlab.core.tokens import count_tokens
from ctxlab.core.trace import Trace
from ctxlab.summary.choose import Chooser, Measure
from ctxlab.summary.extract import chooser_for
from ctxlab.summary.layout import HANDOFF, LEFT_OUT
from ctxlab.summary.quotes import Quote
from ctxlab.summary.reader import Reader
from ctxlab.summary.record import Record
from ctxlab.text.display import one_line
from ctxlab.text.secrets import mask

HOOK_UNITS = 10_000  # UTF-16 units; of more, Claude Code passes on only the first 2,000
RECENT_BLOCKS = 600  # of older ones, the user's words and the plans count, but not tools' output
DATA_CHARS = 240  # of one line that a tool printed

_REMINDER_TAG = re.compile("</?system-reminder>")


def handoff(trace: Trace, budget: int = 3000) -> str:
    """The note, in at most `budget` o200k tokens."""
    return _write(trace, budget, count_tokens)


def hook_note(trace: Trace, units: int = HOOK_UNITS) -> str:
    """The note, in fewer than `units` UTF-16 units. It does not load the tokenizer."""
    return _write(trace, (units - 1) // 4, _quarters)


def _quarters(text: str) -> int:
    """Four UTF-16 units stand in for a token."""
    return -(-len(text.encode("utf-16-le")) // 8)


def _write(trace: Trace, budget: int, measure: Measure) -> str:
    record = _read(history_of(trace))
    chooser = chooser_for(record, HANDOFF, measure=measure)
    if not chooser.quotes:
        raise CtxlabError("This session holds no text yet, so there is nothing to hand off.")
    _make_safe({*chooser.quotes, *(needed for q in chooser.quotes for needed in q.needs)})
    # Before anything is chosen, the last line has its largest numbers, and so its greatest length.
    note = chooser.write(budget - measure(_last_line(chooser, trace)) - 2)
    if not note:
        raise CtxlabError(f"A budget of {budget:,} tokens is too small for a note; try 300.")
    return note + _last_line(chooser, trace)


def _make_safe(quotes: set[Quote]) -> None:
    """Before any is measured. The user's words were masked whole, as they were read."""
    for item in {quote.item for quote in quotes}:
        item.head = mask(item.head)
    for quote in quotes:
        if quote.item.listing:
            indent = quote.text.removesuffix(quote.text.lstrip("\t"))
            quote.text = indent + one_line(mask(quote.text), DATA_CHARS)
        elif not quote.item.is_users:
            quote.text = mask(quote.text)


def _last_line(chooser: Chooser, trace: Trace) -> str:
    said = [quote for quote in chooser.quotes if quote.item.is_users]
    typed = [quote for quote in said if quote.purpose in ("user", "state")]
    lost, all_lost = (sum(map(chooser.is_left_out, quotes)) for quotes in (typed, said))
    pasted = f"{all_lost - lost:,} lines of long messages, " if all_lost > lost else ""
    where = one_line(trace.about.path, 500) or "the session's log"
    return (
        f"\n\n{LEFT_OUT}{lost:,} of the user's {len(typed):,} sentences, {pasted}and the rest of "
        f"{len(trace.calls):,} replies and their tool output. All of it is in {where}"
    )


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


def _read(blocks: list[Block]) -> Record:
    reader = Reader()
    record, old = reader.record, len(blocks) - RECENT_BLOCKS
    plan = next((block for block in reversed(blocks) if block.origin == "plan"), None)
    for at, block in enumerate(blocks):
        reader.tools.briefs_only = at < old
        if at == old:
            record.entries = [e for e in record.entries if e.voice in ("user", "brief", "earlier")]
        if block.kind == "prompt":
            reader.add("prompt", text_block(mask(block.text)))
        elif block is plan:
            record.add("brief", _REMINDER_TAG.sub("", block.text), "the saved plan")
        elif block.kind == "summary" and record.turn:
            continue  # the messages that it sums up are all here
        elif block.kind == "result" and HANDOFF.title in block.text:
            continue  # a tool printed an earlier note
        elif block.origin != "hook":
            reader.add(block.kind, block.data)
        if block.user_words:
            reader.user(mask(block.user_words))
    return record
