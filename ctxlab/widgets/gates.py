"""What the stage stepper shows: each request's verdicts, and the code that gave them."""

import inspect
import sys
from itertools import groupby
from textwrap import dedent
from typing import Any

from msgspec import Struct
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, String

from ctxlab.charts.marks import LEVELS
from ctxlab.core.events import Blocked, Called, Edited, Gate
from ctxlab.core.trace import Trace

STYLES = {Comment: "comment", String: "string", Keyword: "keyword"}


class Request(Struct):
    step: int
    blocked: bool
    gates: tuple[Gate, ...]
    tokens: list[int]  # on arrival, then after each level


def requests_of(trace: Trace) -> list[Request]:
    requests: list[Request] = []
    edits: list[Edited] = []
    for step, event, view in trace.walk():
        if isinstance(event, Edited):
            edits.append(event)
        elif isinstance(event, Called | Blocked) and event.gates:
            levels = {gate.stage: gate.level for gate in event.gates}
            own = [edit for edit in edits if edit.stage in levels]
            tokens = [own[0].tokens_before if own else view.tokens]
            for level in LEVELS:
                sizes = [edit.tokens_after for edit in own if levels[edit.stage] == level]
                tokens.append(sizes[-1] if sizes else tokens[-1])
            requests.append(Request(step, isinstance(event, Blocked), event.gates, tokens))
            edits = []
    return requests


def source_of(function: str) -> list[tuple[str, str]] | None:
    """The source of "module:qualified.name", in pieces that each have a style or none.

    A saved trace is untrusted, so this imports nothing and runs no attribute's code.
    """
    module, _, name = function.partition(":")
    found: Any = sys.modules.get(module)
    for attribute in name.split("."):
        found = inspect.getattr_static(found, attribute, None)
    if not inspect.isfunction(found):
        return None
    try:
        source = dedent(inspect.getsource(found))
    except OSError:
        return None
    runs = groupby(PythonLexer().get_tokens(source), lambda token: _style_of(token[0]))
    return [(style, "".join(text for _, text in run)) for style, run in runs]


def _style_of(kind: Any) -> str:
    return next((style for family, style in STYLES.items() if kind in family), "")
