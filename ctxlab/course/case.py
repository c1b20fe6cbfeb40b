"""One row of an exercise's check, and what the exercises share."""

import operator
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, NamedTuple, TypeVar

from ctxlab.agent import run
from ctxlab.core.errors import CtxlabError
from ctxlab.core.trace import Trace

Kind = TypeVar("Kind")


class Case(NamedTuple):
    label: str
    target: Any
    run: Callable[[], Any]  # gives the learner's result
    hint: str  # shown if this is the first case to fail
    passes: Callable[[Any, Any], bool] = operator.eq  # of the result and the target


class WrongKind(CtxlabError):
    """The learner's function returned the wrong kind of value. The message is their hint."""


@cache
def shop_day(policy: str) -> Trace:
    """The shop scenario. It is played once, as a learner runs a check many times."""
    return run("shop", policy)


def returned(value: object, kind: type[Kind], wanted: str) -> Kind:
    """`value`, if it is of this kind. `wanted` names the kind for the learner: "one string"."""
    if not isinstance(value, kind):
        got = "nothing" if value is None else f"a value of type `{type(value).__name__}`"
        raise WrongKind(f"Your function returned {got}. It should return {wanted}.")
    return value


def returned_list(value: object, item: type[Kind], wanted: str) -> list[Kind]:
    """As `returned`, for a list of such items. A tuple or a generator will do."""
    if isinstance(value, (tuple, Iterator)):
        value = list(value)
    items = returned(value, list, wanted)
    for each in items:
        if not isinstance(each, item):
            got = f"a list with a value of type `{type(each).__name__}`"
            raise WrongKind(f"Your function returned {got}. It should return {wanted}.")
    return items
