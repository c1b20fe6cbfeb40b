"""Runs the project's Python, which a live model may have written, away from the user's machine.

The code runs in Monty (pydantic-monty), an interpreter made for this, in a process of its own. It
has no disk, network or environment. All that it can ask of us is the text of a module to import.
"""

import keyword
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from pathlib import PurePosixPath
from typing import Any, Self

import pydantic_monty as monty

Read = Callable[[str], str | None]  # gives a relative path's text, or None

ROOT = "/project"
LIMITS: monty.ResourceLimits = {
    "max_feed_duration_secs": 5,  # for one test
    "max_memory": 100_000_000,
    "max_suspensions": 100_000,  # each import takes one or two
}
PLACES_SHOWN = 4
# As much of pytest as the tests may use.
PYTEST = """
class raises:
    def __init__(self, expected):
        self.expected = expected

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        if kind is None:
            raise AssertionError(f"did not raise {self.expected.__name__}")
        self.value = error
        return isinstance(error, self.expected)
"""


class Sandbox:
    """One interpreter, in which a module is imported once. Use it in a `with` statement."""

    def __init__(self, read: Read, paths: Iterable[str]) -> None:
        self._read = read
        self._folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents}
        self._renamed: dict[str, str] = {}  # a made-up file name, and the path that it stands for
        self._running = ExitStack()

    def __enter__(self) -> Self:
        pool = self._running.enter_context(monty.Monty())
        same_every_time: monty.OSPolicy = {"sleep": "zero", "random_start": {"seed": 0}}
        session = pool.checkout(limits=LIMITS, os_policy=same_every_time)
        self._session = self._running.enter_context(session)
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def module_name(self, path: str) -> str:
        """The name that imports a file. One such as my-tests/test_a.py gets a made-up one."""
        parts = path.removesuffix(".py").split("/")
        if all(part.isidentifier() and not keyword.iskeyword(part) for part in parts):
            return ".".join(parts)
        name = f"renamed_{len(self._renamed)}"
        self._renamed[f"{name}.py"] = path
        return name

    def failure_of(self, code: str) -> str:
        """Run `code`. Returns where and how it failed, or an empty string if it did not."""
        try:
            self._session.feed_run(code, cwd=ROOT, os=self._answer, print_callback=lambda *_: None)
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            if isinstance(error.exception(), TimeoutError | MemoryError):
                self._restart()
            failure = _explained(error)
            for made_up, path in self._renamed.items():
                failure = failure.replace(made_up, path)
            return failure
        except monty.MontyError as error:
            self._restart()
            return f"E   The interpreter stopped: {error}"
        return ""

    def _restart(self) -> None:
        """An interpreter that was stopped in the middle of an operation cannot be trusted."""
        self.__exit__()
        self.__enter__()

    def _answer(self, *, name: str, args: tuple[Any, ...], **_: Any) -> Any:
        """Monty calls this in place of the operating system. Only modules can be read."""
        if name != "Path.read_text":
            return monty.NOT_HANDLED
        path = PurePosixPath(str(args[0]).removeprefix(f"{ROOT}/"))
        if str(path) == "pytest.py":
            return PYTEST
        real = self._renamed.get(str(path), str(path))
        if path.suffix == ".py" and (source := self._read(real)) is not None:
            return source.removeprefix("\ufeff")
        # Python needs no __init__.py in a folder, unless a module has its name. Monty always does.
        is_package = path.name == "__init__.py" and str(path.parent) in self._folders
        if is_package and self._read(f"{path.parent}.py") is None:
            return ""
        raise FileNotFoundError(str(path))


def _explained(error: monty.MontyRuntimeError | monty.MontySyntaxError) -> str:
    """The last few places in the project's own code, and the error."""
    places = [
        f"{frame.filename}:{frame.line}: {(frame.source_line or '').strip()}"
        for frame in error.traceback()
        if frame.filename.startswith(ROOT) and frame.filename != f"{ROOT}/pytest.py"
    ]
    last = list(dict.fromkeys(places))[-PLACES_SHOWN:]
    return "\n".join([*last, f"E   {error.display(format='type-msg')}"]).replace(f"{ROOT}/", "")
