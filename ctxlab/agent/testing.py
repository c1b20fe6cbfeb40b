"""A test runner for the workspace. It really runs the code, and reports in the manner of pytest."""

import ast
import time
from collections.abc import Iterable, Iterator

from ctxlab.agent.sandbox import Read, Sandbox

RUN_SECONDS = 30  # after this, the tests that are left are not started


def report(tests: list[str], read: Read, paths: Iterable[str] = ()) -> str:
    """Run every test in these files. Returns a line for each, the failures, and then the count.

    Args:
        tests: The test files, relative to the project.
        read: Gives the text of any of the project's files, or None.
        paths: All of the project's files, so that its folders can be imported as packages.
    """
    deadline = time.monotonic() + RUN_SECONDS
    outcomes: dict[str, str] = {}  # each test's failure, which is empty if it passed
    with Sandbox(read, [*tests, *paths]) as sandbox:

        def run(code: str) -> str:
            if time.monotonic() > deadline:
                return f"E   Not run: the tests before it took over {RUN_SECONDS} seconds."
            return sandbox.failure_of(code)

        for path in tests:
            load = f"import {sandbox.module_name(path)} as module"
            try:
                calls = dict(_tests_in(ast.parse((read(path) or "").removeprefix("\ufeff"))))
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                outcomes[path] = f"E   {type(error).__name__}: {error}"
                continue
            if failure := run(load):
                outcomes[path] = failure
                continue
            for name, call in calls.items():
                outcomes[f"{path}::{name}"] = run(f"{load}\n{call}\nNone")

    lines = [f"{name} {'FAILED' if failure else 'PASSED'}" for name, failure in outcomes.items()]
    failures = [f"\n___ {name} ___\n{failure}" for name, failure in outcomes.items() if failure]
    failed = f"{len(failures)} failed, " if failures else ""
    return "\n".join([*lines, *failures, f"\n{failed}{len(lines) - len(failures)} passed"])


def _tests_in(scope: ast.Module | ast.ClassDef, owner: str = "module") -> Iterator[tuple[str, str]]:
    """Each test's name as pytest gives it, and the code that calls it."""
    for node in scope.body:
        if isinstance(node, ast.ClassDef) and node.name.startswith("Test"):
            for name, call in _tests_in(node, f"{owner}.{node.name}()"):
                yield f"{node.name}::{name}", call
        elif isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
            yield node.name, f"{owner}.{node.name}()"
        elif isinstance(node, ast.AsyncFunctionDef) and node.name.startswith("test"):
            yield node.name, "raise TypeError('async tests are not supported')"
