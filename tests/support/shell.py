"""An IPython shell in this process, with the slash commands loaded."""

import sys

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config


class Cells:
    """Call it with a cell's source, and get the text of what the cell shows."""

    def __init__(self, shell):
        self.shell, self.html = shell, ""

    @property
    def session(self):
        return self.shell.user_ns["session"]

    def __call__(self, source):
        text, error = self.attempt(source)
        if error:
            raise error
        return text

    def error(self, source):
        """The sentence that a failing cell shows."""
        _, error = self.attempt(source)
        assert type(error).__name__ == "CommandError", repr(error)
        return str(error)

    def attempt(self, source):
        with capture_output() as captured:
            result = self.shell.run_cell(source)
        self.html = "".join(output.data.get("text/html", "") for output in captured.outputs)
        shown = [output.data["text/plain"] for output in captured.outputs]
        return "\n".join(
            [*shown, captured.stdout]
        ), result.error_before_exec or result.error_in_exec


@pytest.fixture
def cells(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "ctxlab")
    yield Cells(shell)
    shell.run_line_magic("unload_ext", "ctxlab")
    InteractiveShell.clear_instance()
