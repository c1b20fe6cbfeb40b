"""The summarisers to be scored, each under a name, however the caller gave them."""

import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from importlib import import_module
from operator import attrgetter
from pathlib import Path

from ctxlab import summary
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json
from ctxlab.core.paths import user_path
from ctxlab.core.protocols import Summarizer

RECORDED = "recorded"  # the name of the row for the summaries that the transcripts hold
Given = str | Callable[..., str]
SHAPE = "def summarize(messages, budget, instructions) -> str"


def entrants(given: Given | Iterable[Given] | Mapping[str, Given] | None) -> dict[str, Summarizer]:
    """Name each summariser, and refuse one that could not be called before any work is done."""
    if given is None:
        return {"ctxlab": summary.summarize}
    if isinstance(given, Mapping):
        pairs = [(str(name), each) for name, each in given.items()]
    else:
        listed = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
        pairs = [(_name_of(each), each) for each in listed]
    if not pairs:
        raise CtxlabError("Give at least one summariser to score.")
    named: dict[str, Summarizer] = {}
    for name, each in pairs:
        unique, number = name, 1
        while unique in named or unique == RECORDED:
            number += 1
            unique = f"{name} ({number})"
        named[unique] = _callable(name, imported(each) if isinstance(each, str) else each)
    return named


def imported(name: str) -> Callable[..., str]:
    """The function that "module:function" or "folder/file.py:function" names, from this folder."""
    where, _, function = name.rpartition(":")
    if not (where and function):
        raise CtxlabError(
            f"Name a summariser as module:function, such as mine:summarize, not {name}."
        )
    folder = Path.cwd()
    if where.endswith(".py"):
        file = user_path(where).absolute()
        folder, where = file.parent, file.stem
    if os.fspath(folder) not in sys.path:  # it stays, as the module may import its neighbours later
        sys.path.insert(0, os.fspath(folder))
    try:
        module = import_module(where)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        raise CtxlabError(f"Could not import {where} from {folder} ({cause}).") from error
    try:
        found: Callable[..., str] = attrgetter(function)(module)
    except AttributeError:
        file_name = getattr(module, "__file__", None) or where
        raise CtxlabError(f"There is no function {function} in {file_name}.") from None
    return found


@dataclass(frozen=True)
class _WithoutInstructions:
    """A summariser that takes only the messages and the budget."""

    function: Callable[..., str]

    def __call__(self, messages: list[Json], *, budget: int, instructions: str) -> str:
        return self.function(messages, budget=budget)


def _callable(name: str, function: Callable[..., str]) -> Summarizer:
    if (
        not callable(function)
        or isinstance(function, type)
        or inspect.iscoroutinefunction(function)
    ):
        raise CtxlabError(f"{name} is no summariser. Write an ordinary function: {SHAPE}.")
    if _takes(function, budget=1, instructions=""):
        return function
    if _takes(function, budget=1):
        return _WithoutInstructions(function)
    raise CtxlabError(f"{name} must take the messages and a `budget`, in tokens: {SHAPE}.")


def _takes(function: Callable[..., str], **options: object) -> bool:
    try:
        inspect.signature(function).bind([], **options)
    except (TypeError, ValueError):
        return False
    return True


def _name_of(given: Given) -> str:
    if given is summary.summarize:
        return "ctxlab"
    return given if isinstance(given, str) else getattr(given, "__name__", type(given).__name__)
