"""The tools that act on the project's files."""

import posixpath
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import regex

from ctxlab.agent.testing import report
from ctxlab.agent.tools.base import Tool, Use
from ctxlab.agent.workspace import Workspace
from ctxlab.core.errors import CtxlabError
from ctxlab.memory.files import matches, resolve

MAX_LINES = 2_000  # of one tool's output
GREP_SECONDS = 5


@Tool
def read(use: Use, file_path: str, offset: int = 1, limit: int = MAX_LINES) -> str:
    """Read a file, with line numbers. `offset` is the first line and `limit` the number of them."""
    lines = _lines(_text(use, file_path))
    if not lines:
        return "The file is empty."
    first = max(offset, 1)
    shown = lines[first - 1 :][: min(max(limit, 1), MAX_LINES)]
    if not shown:
        raise CtxlabError(f"{file_path} has only {len(lines):,} lines.")
    numbered = [f"{number:>6}\t{line}" for number, line in enumerate(shown, first)]
    if more := len(lines) - (first - 1) - len(shown):
        numbered.append(f"[{more:,} more lines; go on from offset {first + len(shown)}]")
    return "\n".join(numbered)


@Tool
def grep(use: Use, pattern: str, path: str = ".", context: int = 0) -> str:
    """Search a file or folder for a regular expression, with `context` lines around each match."""
    try:
        return _listing(_search(use, regex.compile(pattern), path, context)) or "No matches."
    except regex.error as error:
        raise CtxlabError(f"That is not a regular expression: {error}.") from error
    except TimeoutError as error:
        raise CtxlabError(f"The search took over {GREP_SECONDS} seconds; narrow it.") from error


@Tool
def glob(use: Use, pattern: str) -> str:
    """List the files that match a pattern such as src/**/*.py."""
    names = (_relative(use, path) for path in _paths(use, "."))
    pattern = _relative(use, pattern)
    return _listing(name for name in names if matches(name, [pattern])) or "No files match."


@Tool
def edit(use: Use, file_path: str, old_string: str, new_string: str) -> str:
    """Replace text in a file. `old_string` must occur in it exactly once."""
    text = _text(use, file_path)
    if (count := text.count(old_string)) != 1:
        raise CtxlabError(f"old_string occurs {count} times in {file_path}, and must occur once.")
    _workspace(use).write(resolve(file_path, use.project.cwd), text.replace(old_string, new_string))
    line = text.count("\n", 0, text.index(old_string)) + 1
    return f"Edited {file_path} at line {line}."


@Tool
def write(use: Use, file_path: str, content: str) -> str:
    """Create a file, or replace all of one."""
    _workspace(use).write(resolve(file_path, use.project.cwd), content)
    count = len(_lines(content))
    return f"Wrote {count:,} {'line' if count == 1 else 'lines'} to {file_path}."


@Tool
def run_tests(use: Use, path: str = ".") -> str:
    """Run the test_*.py files in a folder, or one of them. The code may use functions, built-in
    types, `for`, `from` imports of the project's modules and `from pytest import raises`."""
    names = [_relative(use, each) for each in _paths(use, path)]
    tests = [name for name in names if matches(name, ["**/test_*.py"])]
    if not tests:
        raise CtxlabError(
            f"There are no test_*.py files in {'the project' if path == '.' else path}."
        )
    everything = [_relative(use, each) for each in _paths(use, ".")]
    return report(tests, lambda name: _text_or_none(use, name), everything)


def _search(use: Use, pattern: regex.Pattern[str], path: str, context: int) -> Iterator[str]:
    deadline = time.monotonic() + GREP_SECONDS  # a model can write a pattern that never ends
    for file in _paths(use, path):
        lines, name = [], _relative(use, file)
        with suppress(CtxlabError):  # a real folder also holds pictures and huge files
            lines = _lines(_text(use, file))
        hits = {
            at
            for at, line in enumerate(lines)
            if pattern.search(line, timeout=max(deadline - time.monotonic(), 0))
        }
        shown_to = 0
        for hit in sorted(hits):
            end = min(hit + max(context, 0) + 1, len(lines))
            for at in range(max(hit - max(context, 0), shown_to), end):
                mark = ":" if at in hits else "-"
                yield f"{name}{mark}{at + 1}{mark}{lines[at]}"
            shown_to = end


def _listing(lines: Iterator[str]) -> str:
    shown = list(islice(lines, MAX_LINES + 1))
    if len(shown) > MAX_LINES:
        shown[-1] = f"[Only the first {MAX_LINES:,} lines are shown.]"
    return "\n".join(shown)


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _paths(use: Use, path: str) -> list[str]:
    """The file at `path`, or all that are below it."""
    files, start = use.project.files, resolve(path, use.project.cwd)
    inside = posixpath.join(start, "")
    everything = [] if files is None else files.paths()
    found = sorted(each for each in everything if each == start or each.startswith(inside))
    if not found and start != use.project.cwd:
        raise CtxlabError(f"There is no file or folder {path}.")
    return found


def _relative(use: Use, path: str) -> str:
    return path.removeprefix(posixpath.join(use.project.cwd, ""))


def _text_or_none(use: Use, path: str) -> str | None:
    files = use.project.files
    return None if files is None else files.read(resolve(path, use.project.cwd))


def _text(use: Use, path: str) -> str:
    text = _text_or_none(use, path)
    if text is None:
        raise CtxlabError(f"There is no file {path}.")
    return text


def _workspace(use: Use) -> Workspace:
    if not isinstance(use.project.files, Workspace):
        raise CtxlabError("These files are read-only; only a Workspace can be changed.")
    return use.project.files
