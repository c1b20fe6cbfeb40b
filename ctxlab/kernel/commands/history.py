"""The commands that Claude Code has too."""

from ctxlab.agent import Workspace
from ctxlab.analysis.sheet import Line
from ctxlab.claude_code import SMALLEST_COMPACT_WINDOW
from ctxlab.core.errors import CtxlabError
from ctxlab.core.limits import parse_tokens
from ctxlab.kernel import arguments
from ctxlab.kernel.arguments import Misused
from ctxlab.kernel.commands.base import Parts, quoted, said
from ctxlab.kernel.desk import Desk
from ctxlab.session.session import Rewind
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted

REWINDS: dict[str, Rewind] = {
    "restore": "restore",
    "from": "summarize-from",
    "up-to": "summarize-up-to",
}


def compact(desk: Desk, instructions: str) -> Parts:
    """/compact [INSTRUCTIONS]
    Replace the history by a summary, now.
    """
    desk.session.compact(instructions)
    yield Line("note", "/show summary reads what was written.")


def clear(desk: Desk, _: str) -> Parts:
    """/clear
    Start afresh, with only CLAUDE.md and memory.
    """
    before = desk.session.tokens
    desk.session.clear()
    yield said(f"Cleared: {before:,} → {desk.session.tokens:,} tokens. /resume goes back.")


def resume(desk: Desk, _: str) -> Parts:
    """/resume
    Go back to the conversation that /clear left.
    """
    desk.session.resume()
    yield said(f"Resumed, with {counted(len(desk.session.view.messages()), 'message')}.")


def rewind(desk: Desk, text: str) -> Parts:
    """/rewind [N [restore | from | up-to]]
    List your prompts, go back to just before prompt N, or summarise from it or up to it.
    """
    prompts = desk.session.prompts
    if not text:
        yield said(f"The context holds {counted(len(prompts), 'prompt')} of yours.")
        for number, block in enumerate(prompts, 1):
            yield Line("quote", one_line(block.text, 90), f"{number}.")
        return
    first, _, how = text.partition(" ")
    number, how = arguments.count(first), arguments.choice(how.strip() or "restore", REWINDS, "way")
    if not 1 <= number <= len(prompts):
        raise CtxlabError(f"There is no prompt {number}; the context holds {len(prompts)}.")
    prompt = desk.session.rewind(number - 1, REWINDS[how])
    lead = "Back to just before" if how == "restore" else f"Summarised {how.replace('-', ' ')}"
    yield said(f"{lead} prompt {number}:")
    yield from quoted(one_line(prompt))


def fork(desk: Desk, _: str) -> Parts:
    """/fork
    Go on in a copy of the session. /back returns to the original.
    The two have a context each, but share files and memory. The copy's script starts anew.
    """
    twin = desk.session.fork()
    if desk.session in desk.own:
        desk.own.add(twin)
    if desk.session in desk.live:
        desk.live[twin] = desk.live[desk.session]
    desk.use(twin)
    yield said("You are in a copy now. /back returns to the original, which stays as it is.")


def autocompact(desk: Desk, size: str) -> Parts:
    """/autocompact [TOKENS | auto]
    Compact as if the window were this large.
    As in Claude Code, a size under 100k counts as 100k. In a small window, use /policy 60%.
    """
    session = desk.session
    if size:
        session.autocompact(None if size == "auto" else parse_tokens(size))
    window = session.policy.auto_compact_window
    yield said(f"The auto-compact window is {f'{window:,} tokens' if window else 'the whole one'}.")
    if window and session.limits.window <= max(window, SMALLEST_COMPACT_WINDOW):
        yield Line(
            "note",
            f"That moves no line here: it counts as {SMALLEST_COMPACT_WINDOW:,} at least, and the "
            f"window is {session.limits.window:,}. Try /window 1m, or /policy 60%.",
        )


def memory(desk: Desk, text: str) -> Parts:
    """/memory [add TEXT]
    Show CLAUDE.md and the memory files, or add a line to CLAUDE.md.
    The project lives in memory: no file of yours is read or changed.
    """
    project = desk.session.project
    if project is None:
        raise CtxlabError("This session has no project, so it has no memory; /new starts one.")
    if not text:
        files = project.instructions(topic_files=True)
        yield said(f"Outside the conversation: {counted(len(files), 'file')}.")
        for file in files:
            yield from quoted(file.text)
        return
    verb, _, line = text.partition(" ")
    if verb != "add" or not line.strip():
        raise Misused("Give nothing, or add and a line")
    if not isinstance(project.files, Workspace):
        raise CtxlabError("This project's files are read-only; only a Workspace can be changed.")
    path = f"{project.cwd}/CLAUDE.md"
    old = project.files.read(path) or ""
    # At the top, so that it does not fall into the file's last section.
    project.files.write(path, f"{line.strip()}\n\n{old}")
    yield said("Added to CLAUDE.md. The file is read again at the next compaction or /clear.")
