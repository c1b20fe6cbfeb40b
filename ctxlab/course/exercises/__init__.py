"""The exercises. Each is a function that is given the learner's answer, and yields its cases.

An exercise has the name that the lesson gives the answer.
Targets come from the engine or from a publication. The solutions are in the notebooks.
"""

from collections.abc import Callable, Iterable
from typing import Any

from ctxlab.course.case import Case
from ctxlab.course.exercises import basics, habits, pipeline

EXERCISES: dict[str, Callable[[Any], Iterable[Case]]] = {
    exercise.__name__: exercise
    for exercise in (
        basics.converse,
        basics.standing_rules,
        basics.effective_length,
        pipeline.thin_test_run,
        pipeline.files_to_restore,
        pipeline.drop_oldest,
        habits.mend,
        habits.calls_to_pay_off,
        habits.remind,
        habits.tokens_sent,
        habits.tokens_by_tool,
        pipeline.forget_old_tests,
    )
}
