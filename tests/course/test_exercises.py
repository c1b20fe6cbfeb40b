"""The stubs and solutions are read from the notebooks, so these are the ones that learners get."""

from dataclasses import dataclass

import pytest

from ctxlab import CtxlabError
from ctxlab.course import check
from ctxlab.course.exercises import EXERCISES
from tests.support.lessons import COURSE, exercises, read

FOUND = [(path.stem, *each) for path in COURSE for each in exercises(read(path))]
BY_NAME = {name: (cell.source, solution) for _, name, cell, solution in FOUND}

# A slip in the solution: the text that changes, what it becomes, and a part of the hint for it.
SLIPS = {
    "converse": [
        ('messages.append({"role": "assistant", "content": replies[-1]})', "pass", "own reply"),
        ("model(messages)", "model(messages[-3:])", "whole conversation"),
        ("return replies", "return messages", "replies' texts"),
    ],
    "standing_rules": [
        (", re.IGNORECASE", "", "capital"),
        (r"\b(never|always)\b", "never|always", "Nevertheless"),
        ("for s in sentences", "for s in prompts", "only the sentences"),
        (r"\b(never|always)\b", r"(never|always)\b", "whenever"),
        (r"\b(never|always)\b", r"\b(never|always) ", "anywhere"),
    ],
    "effective_length": [
        ("0.85 * base", "85", "own base"),
        ("max(", "min(", "longest"),
        (">=", ">", "on it"),
        ("0.85", "0.845", "exactly 85%"),
    ],
    "thin_test_run": [
        ("[*failed, count]", "failed", "last line"),
        ("[*failed, count]", "[*lines, count]", "anywhere"),
        ('"\\n".join([*failed, count])[-chars:]', "text", "passed"),
        ('"\\n".join([*failed, count])[-chars:]', "text.splitlines()", "one string"),
        ("[-chars:]", "", "do not fit"),
    ],
    "files_to_restore": [
        ("dict.fromkeys(reversed(used))", "reversed(used)", "counts once"),
        ("reversed(used)", "p for p in reversed(used) if tokens[p] <= 5000", "five places"),
        ("5_000", "1_000", "over 5,000"),
        ("5_000", "4_500", "over 5,000"),
        ("5_000", "6_000", "over 5,000"),
    ],
    "drop_oldest": [
        ("latest = latest[1:]", "pass", "lost its call"),
        ("[messages[0], *latest]", "latest", "task"),
        ("[messages[0], *latest]", "[messages[0], *latest[-2:]]", "only if you must"),
        (
            "messages[1:][-keep:]",
            "messages[1:][len(messages) - 1 - keep :][:11]",
            "all of them fit",
        ),
    ],
    "mend": [
        ("not all(", "not any(", "any one"),
        ("not all(", "True or all(", "only what"),
        ("[note, *(fact.text for fact in missing)]", "f.text for f in facts", "Keep the note as"),
    ],
    "calls_to_pay_off": [
        (" + 5 * summary", "", "summary"),
        ("(1.25 - 0.1)", "0", "extra"),
        ("0.1 * before + ", "", "reading"),
    ],
    "remind": [
        ('== "compact"', '== "startup"', "compact"),
        ('== "compact"', '!= "startup"', "clean"),
        ('== "compact"', 'in ("compact", "resume")', "Answer only to a compaction"),
        ('== "compact"', 'in ("compact", "fork")', "Answer only to a compaction"),
        ("else None", 'else "Hello."', "clean"),
    ],
    "tokens_sent": [
        ("tokens_sent(child)", "sum(c.context_tokens for c in child.calls)", "subagents too"),
        ("call.context_tokens", "call.usage.input_tokens", "context_tokens"),
    ],
    "tokens_by_tool": [
        (" and block.replaces is None", "", "twice"),
        ('block.kind == "result"', "block.tool", "result"),
    ],
    "forget_old_tests": [
        ("1_500", "0", "Wait until"),
        ("runs[:-1]", "runs", "never the latest"),
        (' and b.tool == "RunTests"', "", "Touch only"),
        ("1_500", "1_000", "Wait until"),
        ('"[An old test run.]"', "run.text[:-1]", "Shorten each"),
    ],
}


def checked(name, stub, code=""):
    """The report on `code`, typed into the exercise's cell."""
    namespace = {"check": lambda _: None}
    exec(compile(f"{stub}\n{code}", "<cell>", "exec"), namespace)
    return check(namespace[name])


def test_every_exercise_is_in_a_lesson_and_has_its_slips():
    assert BY_NAME.keys() == EXERCISES.keys() == SLIPS.keys()
    assert all(len(slips) >= 2 for slips in SLIPS.values())


@pytest.mark.parametrize("found", FOUND, ids=lambda found: f"{found[0]}-{found[1]}")
def test_the_solution_passes_and_the_stub_fails(found):
    _, name, cell, solution = found
    solved = checked(name, cell.source, solution)
    assert solved.passed, solved
    assert not checked(name, cell.source).passed


@pytest.mark.parametrize(
    ("name", "right", "wrong", "hint"),
    [(name, *slip) for name, slips in SLIPS.items() for slip in slips],
)
def test_a_plausible_slip_fails_with_its_hint(name, right, wrong, hint):
    stub, solution = BY_NAME[name]
    assert right in solution
    report = checked(name, stub, solution.replace(right, wrong))
    assert not report.passed
    assert hint in report.verdict


@pytest.mark.parametrize(
    ("name", "usual", "other"),
    [
        ("converse", '"content": prompt', '"content": [{"type": "text", "text": prompt}]'),
        ("converse", "replies[-1]}", '[{"type": "text", "text": replies[-1]}]}'),
        ("converse", "return replies", "return tuple(replies)"),
        ("standing_rules", "return [s for", 'return ["- " + s for'),
        (
            "files_to_restore",
            "[path for path in latest if tokens[path] <= 5_000]",
            "(p for p in latest if tokens[p] < 5001)",
        ),
        ("remind", "else None", 'else ""'),
    ],
)
def test_another_right_answer_passes(name, usual, other):
    stub, solution = BY_NAME[name]
    assert usual in solution
    report = checked(name, stub, solution.replace(usual, other))
    assert report.passed, report


def test_an_answer_may_be_an_object_or_a_lambda():
    namespace = {}
    exec(BY_NAME["forget_old_tests"][1], namespace)

    @dataclass
    class Tidy:
        broken: bool = False

        def __call__(self, turn):
            return turn.blcks if self.broken else namespace["forget_old_tests"](turn)

    assert check(Tidy()).passed
    assert "Your line `return turn.blcks" in check(Tidy(broken=True)).verdict
    assert "an instance" in check(Tidy).verdict
    remind = lambda payload: "SHOP-412" if payload["source"] == "compact" else None  # noqa: E731
    assert check(remind).passed


@pytest.mark.parametrize("name", EXERCISES)
@pytest.mark.parametrize("body", ["pass", "return 1 / 0"])
def test_an_answer_that_is_empty_or_raises_is_reported(name, body):
    report = checked(name, f"def {name}(*arguments): {body}")
    assert report.verdict.startswith("Not yet.")
    assert ("ZeroDivisionError" in report.verdict) == ("/" in body)
    assert "Target" in report._repr_html_()


def test_an_error_names_the_learners_line():
    def tokens_sent(trace):
        return trace.cals

    report = check(tokens_sent)
    assert "`return trace.cals` raised AttributeError" in report.verdict
    assert "<code>return trace.cals</code>" in report._repr_html_()


def test_a_result_is_shown_as_text():
    html = checked("effective_length", "def effective_length(*_): return '<b>'")._repr_html_()
    assert "&lt;b&gt;" in html


def test_a_renamed_function_is_refused():
    with pytest.raises(CtxlabError, match="keep the name"):
        check(len)
