"""Checks an exercise: draws the target beside the learner's result, and gives one hint."""

import inspect
import re
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from html import escape
from typing import Any, NamedTuple

from ctxlab.charts.palette import AMBER, GREEN, SLATE
from ctxlab.core.errors import CtxlabError
from ctxlab.course.case import Case, WrongKind
from ctxlab.course.exercises import EXERCISES
from ctxlab.course.shown import card
from ctxlab.text.ellipsis import first_chars

BAR, LONGEST = 110, 90  # pixels; characters
STAGE_EXERCISE = "forget_old_tests"  # the only one whose answer is a stage


class Row(NamedTuple):
    case: Case
    yours: Any
    passed: bool
    error: str = ""


def check(answer: Callable[..., Any]) -> "Report":
    """Try an answer on its exercise's cases. A wrong answer raises nothing.

    Args:
        answer: A function, or any callable object, under the name that the lesson gave it.
    """
    caller = inspect.stack(context=0)[1].frame
    name = _exercise_of(answer, caller.f_globals | caller.f_locals)
    return Report(tuple(_tried(case, answer) for case in EXERCISES[name](answer)))


def _exercise_of(answer: Callable[..., Any], variables: dict[str, Any]) -> str:
    """The exercise that is named like the function, or like a variable that holds the answer."""
    own_name = getattr(answer, "__name__", type(answer).__name__)
    for name in EXERCISES:
        if name == own_name or (name in variables and variables[name] is answer):
            return name
    with suppress(TypeError, ValueError):  # it is not callable, or has no signature
        code = answer.__call__ if isinstance(answer, type) else answer
        if list(inspect.signature(code).parameters)[-1:] == ["turn"]:
            return STAGE_EXERCISE
    raise CtxlabError(f"No exercise is called {own_name}: keep the name that the lesson gave.")


@dataclass(frozen=True, repr=False)
class Report:
    """How each case went. It shows as a table, with the hint for the first case that failed."""

    rows: tuple[Row, ...]

    @property
    def passed(self) -> bool:
        return all(row.passed for row in self.rows)

    @property
    def verdict(self) -> str:
        failed = next((row for row in self.rows if not row.passed), None)
        return f"Not yet. {failed.error or failed.case.hint}" if failed else "Solved."

    def __repr__(self) -> str:
        rows = (
            f"{_mark(row)} {row.case.label}: target {_text(row.case.target)}, "
            f"yours {_text(row.yours)}"
            for row in self.rows
        )
        return "\n".join([*rows, self.verdict])

    def _repr_html_(self) -> str:
        header = _cells("th", "", "", "Target", "Yours")
        table = f"<table>{header}{''.join(map(_as_html, self.rows))}</table>"
        first, _, hint = self.verdict.partition(". ")
        verdict = f"<b>{first.rstrip('.')}.</b> {_with_code(hint)}"
        return card(table + verdict, GREEN if self.passed else AMBER)


def _tried(case: Case, answer: Callable[..., Any]) -> Row:
    try:
        yours = case.run()
        return Row(case, yours, yours is not None and bool(case.passes(yours, case.target)))
    except WrongKind as error:
        return Row(case, None, False, str(error))
    except Exception as error:  # the other cases, and the cells below, still run
        function = answer if inspect.isfunction(answer) else type(answer).__call__
        code = getattr(function, "__code__", None)
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame.line for frame in frames if code and frame.filename == code.co_filename]
        what = f"{type(error).__name__}: {error}"
        if own:
            return Row(case, None, False, f"Your line `{own[-1]}` raised {what}")
        return Row(case, None, False, f"Your result could not be used ({what}). {case.hint}")


def _as_html(row: Row) -> str:
    values = row.case.target, row.yours
    largest = max([1, *(value for value in values if type(value) is int)])

    def drawn(value: Any, color: str) -> str:
        if type(value) is not int:
            return escape(_text(value))
        size = f"width:{max(1, BAR * value // largest)}px;height:10px;margin-right:6px"
        return f'<span style="display:inline-block;{size};background:{color}"></span>{value:,}'

    target, yours = drawn(values[0], SLATE), drawn(values[1], GREEN if row.passed else AMBER)
    return _cells("td", _mark(row), escape(row.case.label), target, yours)


def _with_code(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text))


def _cells(tag: str, *cells: str) -> str:
    return f"""<tr>{"".join(f'<{tag} style="text-align:left">{c}</{tag}>' for c in cells)}</tr>"""


def _mark(row: Row) -> str:
    return "✓" if row.passed else "✗"


def _text(value: Any) -> str:
    text = "–" if value is None else f"{value:,}" if type(value) is int else str(value)
    return first_chars(text, LONGEST)
