"""Looking at the context, at what has left it, and at what is kept outside it."""

from ctxlab.agent import Workspace
from ctxlab.analysis.breakdown import context_categories
from ctxlab.analysis.sheet import Line, Table
from ctxlab.analysis.traffic import source_name
from ctxlab.core.blocks import Block, total
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import blocks_of
from ctxlab.kernel import arguments
from ctxlab.kernel.arguments import Misused
from ctxlab.kernel.commands.base import Parts, note, quoted, said
from ctxlab.kernel.desk import Desk
from ctxlab.memory.files import resolve
from ctxlab.present.labels import kind_labels
from ctxlab.session import Session
from ctxlab.stages.compaction.restore import instructions_in_context
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted

LISTED = 12  # blocks
CATEGORIES = {
    "system": "System prompt",
    "tools": "Tools",
    "memory": "CLAUDE.md and memory",
    "skills": "Skills",
    "messages": "Messages",
    "unseen": "",  # tokens that no block accounts for; the trace says what to call them
    "free": "Free",
    "buffer": "Buffer, above the compaction line",
}


def context(desk: Desk, _: str) -> Parts:
    """/context
    Show what fills the window.
    """
    sizes, window = context_categories(desk.session.view), desk.session.limits.window
    labels = dict(CATEGORIES)
    if desk.session.about.source == "transcript" and not sizes["tools"]:
        labels["system"] = "System prompt and tools"  # a transcript gives one size for both
        del labels["tools"]
    view = desk.session.view
    unseen = max(0, view.drift) + total(b for b in view.blocks if b.kind == "unseen")
    sizes["unseen"] = min(unseen, sizes["messages"])
    sizes["messages"] -= sizes["unseen"]
    labels["unseen"] = kind_labels(desk.session.trace)["unseen"]
    if not sizes["unseen"]:
        del labels["unseen"]
    rows: list[tuple[str, ...]] = [
        (label, f"{sizes[name]:,}", f"{sizes[name] / window:.1%}") for name, label in labels.items()
    ]
    yield Table(("Part", "Tokens", "Of the window"), rows)
    if desk.session.about.source == "transcript" and not (sizes["memory"] and sizes["skills"]):
        yield note("CLAUDE.md and skills count here only if the file shows them.")


def show(desk: Desk, which: str) -> Parts:
    """/show [BLOCK | summary | notes]
    List the latest blocks, or read one in full, also one that is gone.
    """
    session = desk.session
    if not which:
        blocks = session.view.blocks
        latest = f" These are the last {LISTED}:" if blocks[LISTED:] else ""
        yield said(f"The messages hold {counted(len(blocks), 'block')}.{latest}")
        for block in blocks[-LISTED:]:
            yield Line("item", _describe(desk, block), f"Block {block.id}:")
            yield from quoted(one_line(block.text, 90))
    elif not which[0].isalpha():
        block = session.recall_block(arguments.count(which))
        yield said(
            f"Block {block.id}: {_describe(desk, block)}. {_whereabouts(desk, block)}".strip()
        )
        yield from quoted(block.text) if block.text.strip() else [said("It has no text.")]
    elif arguments.choice(which, ("summary", "notes"), "text called") == "notes":
        notes = session.notes
        yield said("The session notes:" if notes else "No notes cover this context yet.")
        yield from quoted(notes)
    else:
        yield from _summary(session)


def _summary(session: Session) -> Parts:
    """The newest summary that is in the context, or else the last that was written."""
    done = list(enumerate(session.trace.compactions, 1))
    if not done:
        yield said("There is none yet.")
        return
    here = {block.whole_id for block in session.view.blocks if block.kind == "summary"}
    held = [(n, event) for n, event in done if any(b.id in here for b in blocks_of(event))]
    number, event = (held or done)[-1]
    where = "" if held else ", which is not in the context now"
    yield said(f"The summary of compaction {number}{where}:")
    yield from quoted(event.summary)


def memory(desk: Desk, text: str) -> Parts:
    """/memory [add TEXT]
    Show CLAUDE.md and the memory files, or add a line to CLAUDE.md.
    The kernel's project lives in memory: no file of yours is read or changed.
    """
    session = desk.session
    if text:
        verb, *line = text.split(maxsplit=1)
        if verb.lower() != "add" or not line:
            raise Misused("Give nothing, or add and a line")
        yield from _add_to_claude_md(desk, line[0])
        return
    if session.project:
        texts = [file.text for file in session.project.instructions(topic_files=True)]
        yield said(f"Outside the conversation: {counted(len(texts), 'file')}.")
    else:
        texts = [block.text for block in instructions_in_context(session.conversation.turn())]
        yield said(f"The context holds {counted(len(texts), 'file')} of CLAUDE.md and memory.")
    for each in texts:
        yield from quoted(each)


def lab(desk: Desk, _: str) -> Parts:
    """/lab
    Open the dashboard. It follows this session as the session goes on.
    """
    from ctxlab.widgets import Lab  # slow to import, and no other command needs it

    desk.widget = Lab(desk.session)
    yield from ()


def _add_to_claude_md(desk: Desk, line: str) -> Parts:
    if desk.session.about.private and desk.session.project is None:
        raise CtxlabError("A transcript has no files to change; /new starts a session that has.")
    project = desk.bench.project()
    if not isinstance(project.files, Workspace):
        raise CtxlabError("This project's files are read-only; only a Workspace can be changed.")
    path = resolve("CLAUDE.md", project.cwd)
    old = project.files.read(path) or ""
    if line in old.splitlines():
        yield said("CLAUDE.md has that line already.")
    else:
        # At the top, so that it does not fall into the file's last section.
        project.files.write(path, f"{line}\n\n{old}")
        yield said("Added to CLAUDE.md.")
    yield note("The file is read again at the next compaction or /clear.")


def _whereabouts(desk: Desk, block: Block) -> str:
    """What the context has of a block, if not all of it."""
    view = desk.session.view
    held = next((b for b in (*view.setup.head, *view.blocks) if b.whole_id == block.whole_id), None)
    if held is None:
        return "It has left the context."
    if held.tokens < block.tokens:
        return f"The context has only a shortened copy, of {counted(held.tokens, 'token')}."
    return ""


def _describe(desk: Desk, block: Block) -> str:
    return f"{source_name(block, desk.hides_text)}, {counted(block.tokens, 'token')}"
