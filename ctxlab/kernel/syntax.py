"""Finds the slash commands in a cell, and turns each into a line of Python."""

import re
import tokenize
from collections.abc import Iterable, Iterator
from contextlib import suppress

# No Python statement starts with a slash, so a line that does is a command, however mistyped.
COMMAND = re.compile(r"(?P<indent>[ \t]*)/(?P<name>[\w-]*)")
# Within free text it takes more, as a line there may start with a path such as /usr/bin.
COMMAND_IN_TEXT = re.compile(r"/[\w-]+[:?]?(?:\s|$)")
# These take free text, which runs on until the next command or the end of the cell.
TAKE_TEXT = ("say", "ask", "compact", "recall")
NOT_PYTHON = (tokenize.TokenError, SyntaxError, ValueError, SystemError)  # Python will report it


def transform(lines: list[str]) -> list[str]:
    """Each command becomes a call of the magic %ctxlab. Python keeps its line numbers."""
    first = next((line for line in lines if line.strip()), "")
    if first.lstrip().startswith("%%"):
        return lines  # a cell magic's body is not ours
    result: list[str] = []
    python_from, has_python = 0, False
    while (at := len(result)) < len(lines):
        found = COMMAND.match(lines[at])
        if not found:
            result.append(lines[at])
            has_python = has_python or lines[at].strip()[:1] not in ("", "#")
            continue
        if _is_open(lines[python_from:at]):
            python_from = _end_of_statement(lines, python_from, at)
            result += lines[at:python_from]
            continue
        takes_text = found["name"].lower() in TAKE_TEXT and not found["indent"]
        python_from = _end_of_text(lines, at) if takes_text else at + 1
        command = "".join(lines[at:python_from]).strip()
        indent = found["indent"] if has_python else ""  # it may stand in a loop
        result.append(f"{indent}get_ipython().run_line_magic('ctxlab', {command!r})\n")
        result += ["\n"] * (python_from - at - 1)
    return result


def _end_of_text(lines: list[str], start: int) -> int:
    """The line after a command's free text. Comments just above the next command are not text."""
    later = (at for at in range(start + 1, len(lines)) if COMMAND_IN_TEXT.match(lines[at]))
    end = next(later, None)
    if end is None:
        return len(lines)
    while lines[end - 1].startswith("#") or not lines[end - 1].strip():
        end -= 1
    return end


def _is_open(python: list[str]) -> bool:
    """Whether these lines end inside a string or brackets, where a slash is Python's own."""
    try:
        for _ in _tokens(python):
            pass
    except NOT_PYTHON as error:
        return "EOF" in str(error) or "triple-quoted" in str(error)  # not a stray apostrophe
    return False


def _end_of_statement(lines: list[str], start: int, at: int) -> int:
    """The line after the statement that holds line `at`. No statement is open at `start`."""
    with suppress(*NOT_PYTHON):
        for token in _tokens(lines[n] for n in range(start, len(lines))):
            if token.type == tokenize.NEWLINE and start + token.start[0] > at:
                return start + token.start[0]
    return len(lines)


def _tokens(lines: Iterable[str]) -> Iterator[tokenize.TokenInfo]:
    flush_left = (line.lstrip(" \t") for line in lines)  # they may start inside an indented block
    return tokenize.generate_tokens(flush_left.__next__)
