"""The ctxlab kernel: IPython, plus slash commands that act on the variable `session`.

extension.py   joins the commands to IPython; syntax.py finds them in a cell
dispatch.py    runs one command; output.py is what it shows
commands/      one function for each command
desk.py        which session the commands act on
bench.py       a session with its project, its script and its live model, kept in step
progress.py    where the script stands, and how it goes back with the conversation
saving.py      /save and /load; recorded.py rebuilds a project that a file does not hold
"""

from IPython.core.interactiveshell import InteractiveShell

from ctxlab.kernel import extension
from ctxlab.kernel.extension import unload_ipython_extension

__all__ = ["load_ipython_extension", "unload_ipython_extension"]


def load_ipython_extension(shell: InteractiveShell) -> None:
    """%load_ext ctxlab. The rest of that very cell may use `session` and the commands."""
    is_first_time = not extension.is_loaded(shell)
    extension.load_ipython_extension(shell).offer_session()
    if is_first_time:
        extension.run_rest_of_cell(shell)
