"""The ctxlab kernel: IPython, plus slash commands that act on the variable `session`."""

from IPython.core.interactiveshell import InteractiveShell

from ctxlab.kernel import extension
from ctxlab.kernel.extension import unload_ipython_extension

__all__ = ["load_ipython_extension", "unload_ipython_extension"]


def load_ipython_extension(shell: InteractiveShell) -> None:
    """%load_ext ctxlab. The rest of that very cell may use `session`, so it is made at once."""
    extension.load_ipython_extension(shell).offer_session()
