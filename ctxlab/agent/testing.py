"""A test runner for the workspace. It really runs the code, and reports in the manner of pytest."""

import traceback
from collections.abc import Callable

from ctxlab.agent.sandbox import NotAllowed, Sandbox

Read = Callable[[str], str | None]


def report(paths: list[str], read: Read) -> str:
    """Run every test function in these files: a line for each, the failures, then the count."""
    sandbox = Sandbox(read)
    outcomes: dict[str, str] = {}  # each test's failure, which is empty if it passed
    for path in paths:
        outcomes |= _run_file(path, sandbox, read)
    lines = [f"{name} {'FAILED' if failure else 'PASSED'}" for name, failure in outcomes.items()]
    failures = [f"\n___ {name} ___\n{failure}" for name, failure in outcomes.items() if failure]
    failed = f"{len(failures)} failed, " if failures else ""
    return "\n".join([*lines, *failures, f"\n{failed}{len(lines) - len(failures)} passed"])


def _run_file(path: str, sandbox: Sandbox, read: Read) -> dict[str, str]:
    def failure_of(function: Callable[[], object]) -> str:
        sandbox.work = 0
        try:
            function()
        except (Exception, NotAllowed) as error:
            return _explained(error, read)
        return ""

    if failure := failure_of(lambda: sandbox.load(path)):
        return {path: failure}
    return {
        f"{path}::{name}": failure_of(test)
        for name, test in sandbox.load(path).items()
        if name.startswith("test") and callable(test)
    }


def _explained(error: BaseException, read: Read) -> str:
    """The last few places in the project's own code, and the error."""
    places = [
        (frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if "__weigh" in frame.f_builtins
    ]
    lines = []
    for path, line in list(dict.fromkeys(places))[-4:]:
        source = (read(path) or "").split("\n")[line - 1]
        lines.append(f"{path}:{line}: {source.strip()}")
    # Python 3.12 reworded this, and a lesson's token counts must not depend on the version.
    message = str(error).replace("arg is an empty sequence", "iterable argument is empty")
    return "\n".join([*lines, f"E   {type(error).__name__}: {message}".removesuffix(": ")])
