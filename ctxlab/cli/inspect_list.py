"""`ctxlab inspect` with no file: the user's sessions, and a choice among them."""

from pathlib import Path, PureWindowsPath

from rich.prompt import Prompt
from rich.table import Table

from ctxlab.cli import terminal
from ctxlab.core.progress import tracked
from ctxlab.text.numbers import counted
from ctxlab.transcripts import SessionFile
from ctxlab.transcripts.listing import projects_folder

ID_LENGTH = 8


def show(folder: Path | None, sessions: list[SessionFile], total: int) -> None:
    """Print the list, and how to open a session from it."""
    out = terminal.console()
    place = terminal.plain(str(folder or projects_folder()))
    if not sessions:
        out.print(f"No sessions were found in {place}.", soft_wrap=True)
        out.print("Try a sample with two compactions:  ctxlab inspect --sample")
        out.print("Or name a transcript:               ctxlab inspect FILE")
        return
    terminal.heading(out, "Your sessions", f"newest first, in {place}")
    out.print(_table(sessions, with_ids=folder is None))
    if total > len(sessions):
        note = f"{len(sessions):,} of {counted(total, 'file')}; --limit 0 lists every session."
        out.print(note, style="dim")
    if folder is None:
        ways = ("1", terminal.plain(sessions[0].path.stem[:ID_LENGTH]), "latest")
        terminal.heading(out, "Open one", "   ".join(f"ctxlab inspect {way}" for way in ways))
        return
    terminal.heading(out, "Open one", "ctxlab inspect FILE")  # rows and ids are Claude Code's
    for number, session in enumerate(sessions, 1):
        out.print(f"{number:>4}  {terminal.plain(str(session.path))}", soft_wrap=True)


def _table(sessions: list[SessionFile], with_ids: bool) -> Table:
    grid = terminal.table(">#", "Id", "Changed", "Project", "Title", ">Size", ">Compactions")
    grid.columns[1].no_wrap = grid.columns[2].no_wrap = True
    for number, session in enumerate(tracked(sessions, "Reading their titles"), 1):
        project = PureWindowsPath(session.project).name or session.project  # it knows both slashes
        grid.add_row(
            str(number),
            terminal.plain(session.path.stem[:ID_LENGTH]),
            terminal.when(session.modified),
            terminal.one_line(project, 20),
            terminal.one_line(session.title, 44),
            f"{session.size / 1e6:,.1f} MB"
            if session.size >= 1e5
            else f"{session.size / 1e3:.0f} KB",
            str(session.compactions or "–"),
        )
    if not with_ids:
        del grid.columns[1]
    return grid


def ask(sessions: list[SessionFile]) -> Path | None:
    """Ask which of the listed sessions to open."""
    out = terminal.console()
    numbers = [str(number) for number in range(1, len(sessions) + 1)]
    question = "\nOpen which? (a number, or Enter to leave)"
    try:
        answer = Prompt.ask(question, console=out, choices=[*numbers, "", "q"], show_choices=False)
    except EOFError:
        return None
    return sessions[int(answer) - 1].path if answer in numbers else None
