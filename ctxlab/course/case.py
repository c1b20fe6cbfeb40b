"""One row of an exercise's check."""

import operator
from collections.abc import Callable
from typing import Any, NamedTuple


class Case(NamedTuple):
    label: str
    target: Any
    run: Callable[[], Any]  # gives the learner's result
    hint: str  # shown if this is the first case to fail
    passes: Callable[[Any, Any], bool] = operator.eq  # of the result and the target
