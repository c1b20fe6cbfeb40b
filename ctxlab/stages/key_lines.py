"""Which lines of a tool's output are worth keeping.

Each shape of output has a function that ranks its lines. The best lines stay, with their numbers.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from math import sqrt

Ranker = Callable[[list[str]], list[float]]

MATCH = re.compile(r"([^\s:]*[^\s:\d]):\d+[:-]")  # path:line:text, and not 12:30:00
NUMBERED = re.compile(r"\s*\d+(?:\t|→)")  # as a file-reading tool prints a line
LOGGED = re.compile(r"\d\d:\d\d:\d\d|\b(?:INFO|DEBUG|WARN|WARNING|ERROR)\b")
OUTLINE = re.compile(
    r"\s*(?:(?:export|pub|public|async|default) )*"
    r"(?:(?:def|class|func|fn|function|type|struct|interface|impl|CREATE)\b|#+ |[A-Z_]{3,} ?[=:])"
)
TROUBLE = re.compile(r"(?i)error|fail|exception|traceback|panic|fatal|denied|assert")
WARNING = re.compile(r"(?i)warn|todo|fixme|deprecat")
DIGITS = re.compile(r"\d+")
LINE_CHARS = 200
GAP_CHARS = 16  # what a line's number and the mark of a gap add to it


def key_lines(text: str, chars: int) -> str:
    """About `chars` characters of `text`: its key lines in their order, with the gaps marked."""
    lines = _laid_out(text).rstrip().split("\n")
    is_file = _mostly(NUMBERED.match, lines)
    bare = (
        [line[m.end() :] if (m := NUMBERED.match(line)) else line for line in lines]
        if is_file
        else lines
    )
    rank = _ranker_for(bare, is_file)
    scores = rank(bare)
    width = max(min(LINE_CHARS, chars // 2), chars // len(lines) - GAP_CHARS)
    chosen: dict[int, str] = {}
    for at in sorted(range(len(lines)), key=scores.__getitem__, reverse=True):
        line = _clip(lines[at].strip(), width)
        chars -= len(line) + GAP_CHARS
        if chars < 0 and chosen:
            break
        chosen[at] = line if is_file or rank is rank_search else f"{at + 1}: {line}"
    return "\n".join(_with_gaps(chosen, len(lines)))


def rank_search(lines: list[str]) -> list[float]:
    """Which files matched matters most, so every file's first match beats any second one."""
    seen: Counter[str] = Counter()
    scores = []
    for line in lines:
        match = MATCH.match(line)
        path = match.group(1) if match else ""
        seen[path] += 1
        scores.append(1 / seen[path] if line.strip() else 0)
    return scores


def rank_file(lines: list[str]) -> list[float]:
    """The outline: definitions, headings and constants. The file can be read again for more."""
    return [3 if OUTLINE.match(line) else 2 if WARNING.search(line) else 0 for line in lines]


def rank_json(lines: list[str]) -> list[float]:
    """The structure: each key where it first appears, outer keys before inner ones."""
    seen: Counter[str] = Counter()
    scores = []
    for line in lines:
        key, colon, _ = line.partition('":')
        seen[key] += 1
        depth = len(line) - len(line.lstrip())
        scores.append(bool(TROUBLE.search(line)) + (1 / seen[key] - depth / 100 if colon else -1))
    return scores


def rank_log(lines: list[str]) -> list[float]:
    """How it ended, what went wrong, how it began. A repeat with other numbers adds less."""
    seen: Counter[str] = Counter()
    scores = []
    for at, line in enumerate(lines):
        pattern = DIGITS.sub("", line)
        seen[pattern] += 1
        weight = 6 if TROUBLE.search(line) else 3 if WARNING.search(line) else 1.2 if at < 2 else 1
        score = 7 + at / len(lines) if at >= len(lines) - 2 else weight / sqrt(seen[pattern])
        scores.append(score if line.strip() else 0)
    return scores


def _ranker_for(lines: list[str], is_file: bool) -> Ranker:
    if lines[0].strip() in ("{", "["):
        return rank_json
    if not is_file and _mostly(MATCH.match, lines):
        return rank_search
    return rank_file if is_file and not _mostly(LOGGED.search, lines) else rank_log


def _mostly(test: Callable[[str], object], lines: list[str]) -> bool:
    sample = [line[:LINE_CHARS] for line in lines[:20]]
    return sum(bool(test(line)) for line in sample) * 2 > len(sample)


def _laid_out(text: str) -> str:
    """JSON on one line has no lines to choose from until it is laid out."""
    if text.startswith(("{", "[")) and "\n" not in text.rstrip():
        with suppress(ValueError, RecursionError):
            return json.dumps(json.loads(text), indent=1, ensure_ascii=False)
    return text


def _clip(line: str, width: int) -> str:
    half = max(width // 2, 1)
    return line if len(line) <= width else f"{line[:half]} … {line[-half:]}"


def _with_gaps(chosen: dict[int, str], line_count: int) -> list[str]:
    shown, expected = [], 0
    for at in [*sorted(chosen), line_count]:
        if at > expected:
            shown.append(f"[… {at - expected} more]")
        if at in chosen:
            shown.append(chosen[at])
        expected = at + 1
    return shown
