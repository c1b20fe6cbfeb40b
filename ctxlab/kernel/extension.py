"""Joins the commands to IPython. The engine is imported only when a cell needs it."""

import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

from IPython.core.completer import (
    CompletionContext,
    SimpleCompletion,
    SimpleMatcherResult,
    context_matcher,
)
from IPython.core.interactiveshell import ExecutionInfo, InteractiveShell
from IPython.core.magic import Magics, line_magic, magics_class, no_var_expand
from IPython.display import display

from ctxlab.core.errors import CtxlabError
from ctxlab.kernel.completion import TAKE_A_FILE, completions
from ctxlab.kernel.syntax import transform

if TYPE_CHECKING:
    from ctxlab.kernel.desk import Desk

USES_SESSION = re.compile(r"\bsession\b")
LOAD_LINE = re.compile(r"^%(?:re)?load_ext\s+ctxlab\b.*\n", re.MULTILINE)


class CommandError(CtxlabError):
    """Stops the cell as any error does, but shows one sentence and no traceback."""

    def _render_traceback_(self) -> list[str]:
        return [str(self)]


@magics_class
class SlashCommands(Magics):
    shell: InteractiveShell

    @cached_property
    def desk(self) -> "Desk":
        from ctxlab.kernel.desk import Desk

        return Desk(self.shell.user_ns)

    @no_var_expand
    @line_magic
    def ctxlab(self, line: str) -> None:
        """Run a slash command that Python has built: get_ipython().run_line_magic("ctxlab", c)."""
        from ctxlab.kernel.dispatch import execute

        try:
            execute(self.desk, line, display)
        except CtxlabError as error:
            raise CommandError(error) from None
        except KeyboardInterrupt:
            raise CommandError("Interrupted. The session is whole, and can go on.") from None

    def offer_session(self) -> None:
        """Set the variable `session`, unless the notebook has one."""
        if "session" not in self.shell.user_ns:
            self.shell.user_ns["session"] = self.desk.session

    def before_cell(self, cell: ExecutionInfo) -> None:
        """A session needs the tokenizer, so it is made for the first cell that names it."""
        if USES_SESSION.search(cell.raw_cell or ""):
            self.offer_session()

    @context_matcher(priority=100)  # type: ignore[untyped-decorator]
    def complete(self, context: CompletionContext) -> SimpleMatcherResult:
        """What Tab offers. On a command's line, that is never Python's names."""
        line = context.text_until_cursor.lstrip()
        if not line.startswith("/") or line.startswith("/ "):  # the second is a division
            if line.endswith("session."):
                self.offer_session()
            return {"completions": []}
        typed, words = completions(line)
        # IPython heeds "suppress" only if there is a completion, so a word may complete to itself.
        kind = (
            "path" if line.lower().partition(" ")[0] in TAKE_A_FILE and " " in line else "keyword"
        )
        found = [SimpleCompletion(word, type=kind) for word in words or [typed]]
        return {"completions": found, "matched_fragment": typed, "suppress": True}


def is_loaded(shell: Any) -> bool:
    return transform in shell.input_transformers_cleanup


def load_ipython_extension(shell: Any) -> SlashCommands:
    """What the kernel runs as it starts."""
    if is_loaded(shell):
        loaded: SlashCommands = shell.magics_manager.registry[SlashCommands.__name__]
        return loaded
    commands = SlashCommands(shell)
    shell.register_magics(commands)
    shell.input_transformers_cleanup.insert(0, transform)  # before IPython's own use of "/"
    shell.events.register("pre_run_cell", commands.before_cell)
    shell.Completer.custom_matchers.append(commands.complete)
    return commands


def run_rest_of_cell(shell: Any) -> None:
    """Run the commands that follow %load_ext in its own cell.

    IPython has read that cell already, and has taken each command for a call of a function. So
    the rest of the cell is run again as a cell of its own, and IPython's reading of it is skipped.
    """
    running = shell.displayhook.exec_result
    _, *rest = LOAD_LINE.split(running.info.raw_cell if running else "", maxsplit=1)
    lines = "".join(rest).splitlines(keepends=True)
    if transform(lines) == lines:
        return
    outcome = shell.run_cell("".join(lines))

    async def skip(*_args: Any, **_kwargs: Any) -> bool:
        running.error_in_exec = outcome.error_before_exec or outcome.error_in_exec
        return not outcome.success  # True tells IPython that the cell has failed

    def stop_skipping() -> None:
        del shell.run_code
        shell.events.unregister("post_execute", stop_skipping)

    shell.run_code = skip
    shell.events.register("post_execute", stop_skipping)


def unload_ipython_extension(shell: Any) -> None:
    commands = load_ipython_extension(shell)
    shell.input_transformers_cleanup.remove(transform)
    shell.events.unregister("pre_run_cell", commands.before_cell)
    shell.Completer.custom_matchers.remove(commands.complete)
