"""Putting something into the context, and finding out what has become of it."""

from ctxlab.analysis.breakdown import context_categories
from ctxlab.analysis.lookup import lookup
from ctxlab.analysis.sheet import Line, Table
from ctxlab.analysis.traffic import speaker_of
from ctxlab.core.tokens import count_tokens
from ctxlab.kernel import arguments
from ctxlab.kernel.arguments import Misused
from ctxlab.kernel.commands import live
from ctxlab.kernel.commands.base import Parts, quoted, said
from ctxlab.kernel.desk import Desk
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted

LISTED = 12
CATEGORIES = {
    "system": "System prompt",
    "tools": "Tools",
    "memory": "CLAUDE.md and memory",
    "skills": "Skills",
    "messages": "Messages",
    "free": "Free",
    "buffer": "Buffer, above the compaction line",
}


def say(desk: Desk, text: str) -> Parts:
    """/say TEXT
    Add a turn of yours. After /model, the model answers it.
    """
    if not text:
        raise Misused("There is nothing to say")
    if model := desk.live.get(desk.session):
        yield from live.reply(desk, model, text)
        return
    desk.session.append({"role": "user", "content": text})
    block = desk.session.view.blocks[-1]
    own = count_tokens(text, desk.session.model)
    extra = f", and {block.tokens - own:,} for a message's overhead" if block.tokens > own else ""
    yield said(f"Added as block {block.id}: {counted(own, 'token')}{extra}.")


def ask(desk: Desk, question: str) -> Parts:
    """/ask QUESTION
    Answer from what is in context now, or say what took the answer away.
    The question does not enter the context. With no model this is a lookup: use the fact's words.
    """
    if not question:
        raise Misused("The question is missing")
    answer = lookup(desk.session.trace, question)
    if model := desk.live.get(desk.session):
        yield from live.answer(desk, model, question)
    yield Line("item", str(answer), "A lookup in the log:") if model else said(str(answer))
    if answer.state == "in context":
        yield from quoted(answer.line)
    elif answer.state == "gone":
        yield said("The log still has it: /recall searches there.")
    if not model:
        yield Line("note", "No model was asked: this is a lookup of your question's words.")


def recall(desk: Desk, words: str) -> Parts:
    """/recall WORDS
    Search what was cut, compacted or cleared.
    You see the lines, but they do not go back into the context: /say does that.
    """
    if not words:
        raise Misused("There is nothing to search for")
    hits = desk.session.recall(words)
    if not hits:
        yield said("Nothing that has left the context has these words. /ask searches what is left.")
    for hit in hits:
        source = speaker_of(desk.session.recall_block(hit.block_id))
        yield Line("item", f"{source}, line {hit.line_number}", f"Block {hit.block_id}:")
        yield from quoted(hit.line)


def show(desk: Desk, which: str) -> Parts:
    """/show [BLOCK | summary | notes]
    List the latest blocks, or read one in full, also one that is gone.
    """
    session = desk.session
    if not which:
        blocks = session.view.blocks
        yield said(f"The messages hold {counted(len(blocks), 'block')}.")
        for block in blocks[-LISTED:]:
            what = f"{speaker_of(block)}, {counted(block.tokens, 'token')}"
            yield Line("item", what, f"Block {block.id}:")
            yield from quoted(one_line(block.text, 90))
    elif which == "notes":
        notes = session.notes
        yield said("The session notes:" if notes else "No notes cover this context yet.")
        yield from quoted(notes)
    elif which == "summary":
        done = session.trace.compactions
        yield said(f"The summary of compaction {len(done)}:" if done else "There is none yet.")
        yield from quoted(done[-1].summary if done else "")
    else:
        block = session.recall_block(arguments.count(which))
        yield said(f"Block {block.id}: {speaker_of(block)}, {counted(block.tokens, 'token')}.")
        yield from quoted(block.text)


def context(desk: Desk, _: str) -> Parts:
    """/context
    Show what fills the window.
    """
    sizes, window = context_categories(desk.session.view), desk.session.limits.window
    rows: list[tuple[str, ...]] = [
        (label, f"{sizes[name]:,}", f"{sizes[name] / window:.1%}")
        for name, label in CATEGORIES.items()
    ]
    yield Table(("Part", "Tokens", "Of the window"), rows)
