"""Going over to another session, and keeping one in a file."""

from ctxlab.agent import Workspace
from ctxlab.kernel import arguments, saving
from ctxlab.kernel.commands.base import Parts, note, said
from ctxlab.kernel.desk import Desk
from ctxlab.present.lines import compacted_at
from ctxlab.session import Session
from ctxlab.session.settings import has_own_stages
from ctxlab.text.numbers import counted
from ctxlab.transcripts import load as read


def new(desk: Desk, _: str) -> Parts:
    """/new
    Start again as the kernel did: a new session, new files and no memory.
    """
    desk.begin()
    yield said("This is a new session. /back returns to the last one.")


def fork(desk: Desk, _: str) -> Parts:
    """/fork
    Go on in a copy of the session. /back returns to the original.
    The copy has its own context, files, memory and place in the script.
    """
    original = desk.session
    desk.use(desk.bench.fork())
    desk.bench.is_fork = True
    yield said("You are in a copy now. /back returns to the original, which stays as it is.")
    if desk.session.tokens != original.tokens:
        yield note("Like any session that starts, the copy has read CLAUDE.md and memory afresh.")
    if original.project and original.project.memory.folder:
        yield note("What the copy saves to memory does not reach the memory folder.")


def back(desk: Desk, _: str) -> Parts:
    """/back
    Return to the session from before /fork, /new or /load.
    """
    desk.back()
    yield said("You are back in the earlier session.")


def load(desk: Desk, text: str) -> Parts:
    """/load FILE
    Open a transcript or a saved session, at its end. The file is never changed.
    To choose from your Claude Code sessions, use ctxlab.pick(). Commands quote a transcript only
    if you add --text.
    """
    trace = read(arguments.path(text))
    desk.use(saving.reopen(trace))
    calls, compactions = len(trace.calls), len(trace.compactions)
    yield said(f"Loaded {counted(calls, 'call')} and {counted(compactions, 'compaction')}.")
    if trace.skipped:
        yield note(f"{counted(len(trace.skipped), 'record')} could not be read.")
    if trace.about.window_inferred:
        yield note("The file does not say how large its window was, so that is inferred.")
    if trace.about.source == "transcript":
        if (mended := trace.view_at(-1).tokens - desk.session.tokens) > 0:
            tokens = counted(mended, "token")
            yield note(
                f"The gauge shows {tokens} fewer than the file. It has no text for them, as "
                "with a blank reply or an encrypted summary, so they cannot be sent again."
            )
        if line := compacted_at(trace):
            lowest = f"The lowest size at which it compacted by itself was {line:,} tokens."
            yield note(f"{lowest} From here on, the policy below decides.")
    if has_own_stages(trace.setup):
        policy = desk.session.policy.name
        yield note(f"Its policy was code, which a file cannot hold, so it goes on under {policy}.")


def save(desk: Desk, text: str) -> Parts:
    """/save FILE [--overwrite]
    Write the session, text and all, to a file that /load opens.
    The files, memory and the script's place go with it. A file that holds other work is replaced
    only with --overwrite.
    """
    text, overwrite = arguments.flag(text, "--overwrite")
    path = arguments.path(text)
    saving.save(desk.bench, path, overwrite)
    session = desk.session
    also = ", with the project's files and memory" if _has_files_in_memory(session) else ""
    calls = counted(len(session.trace.calls), "call")
    yield said(f"Saved {calls} to {path}{also}. /load goes on from here.")
    if session.summarizer or session.note_taker or has_own_stages(session.view.setup):
        yield note(
            "Summarisers, live models and stages of your own are code, so they are not saved."
        )


def _has_files_in_memory(session: Session) -> bool:
    return session.project is not None and isinstance(session.project.files, Workspace)
