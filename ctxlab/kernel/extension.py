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
from ctxlab.kernel.syntax import transform

if TYPE_CHECKING:
    from ctxlab.kernel.desk import Desk

USES_SESSION = re.compile(r"\bsession\b")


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
        if "session" not in self.shell.user_ns:
            self.shell.user_ns["session"] = self.desk.session

    def before_cell(self, cell: ExecutionInfo) -> None:
        """A session needs the tokenizer, so it is made for the first cell that names it."""
        if USES_SESSION.search(cell.raw_cell or ""):
            self.offer_session()

    @context_matcher(priority=100)  # type: ignore[untyped-decorator]
    def complete(self, context: CompletionContext) -> SimpleMatcherResult:
        line = context.text_until_cursor.lstrip()
        if not line.startswith("/"):
            if line.endswith("session."):
                self.offer_session()
            return {"completions": []}
        from ctxlab.kernel.completion import completions

        typed, words = completions(line)
        found = [SimpleCompletion(word, type="keyword") for word in words]
        return {"completions": found, "matched_fragment": typed, "suppress": True}


def load_ipython_extension(shell: Any) -> SlashCommands:
    """What the kernel runs as it starts."""
    if transform in shell.input_transformers_cleanup:
        loaded: SlashCommands = shell.magics_manager.registry[SlashCommands.__name__]
        return loaded
    commands = SlashCommands(shell)
    shell.register_magics(commands)
    shell.input_transformers_cleanup.insert(0, transform)  # before IPython's own use of "/"
    shell.events.register("pre_run_cell", commands.before_cell)
    shell.Completer.custom_matchers.append(commands.complete)
    return commands


def unload_ipython_extension(shell: Any) -> None:
    commands = load_ipython_extension(shell)
    shell.input_transformers_cleanup.remove(transform)
    shell.events.unregister("pre_run_cell", commands.before_cell)
    shell.Completer.custom_matchers.remove(commands.complete)
