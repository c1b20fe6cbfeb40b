import subprocess
import sys
from textwrap import indent

import pytest

from ctxlab.agent import sandbox, start
from ctxlab.agent.testing import report


def outcome(body, **modules):
    files = {f"{name}.py": text for name, text in modules.items()}
    files["test_a.py"] = f"def test_a():\n{indent(body, '    ')}\n"
    return report(["test_a.py"], files.get)


def test_the_report_follows_from_the_code():
    body = "from m import double\nassert double(2) == 4"
    assert outcome(body, m="def double(x): return 2 * x") == "test_a.py::test_a PASSED\n\n1 passed"
    assert outcome(body, m="def double(x): return 3 * x") == (
        "test_a.py::test_a FAILED\n\n___ test_a.py::test_a ___\n"
        "test_a.py:3: assert double(2) == 4\nE   AssertionError: assert 6 == 4\n"
        "\n1 failed, 0 passed"
    )


@pytest.mark.parametrize(
    ("body", "error"),
    [
        ("import socket", "ModuleNotFoundError"),
        ("import subprocess", "ModuleNotFoundError"),
        ("from os import system", "ImportError"),
        ("import os\nos.environ['HOME']", "Error"),
        ("'a' * 10000000000", "MemoryError"),
        ("x = [1]\nwhile True: x = x + x", "MemoryError"),
        ("test_a()", "RecursionError"),
        ("x = = 1", "SyntaxError"),
        ("yield 1", "NotImplementedError"),
        ("import sys\nsys.exit(0)", "Error|SystemExit"),
        ("from pytest import raises\nwith raises(KeyError): pass", "did not raise KeyError"),
        ("from pytest import raises\nwith raises(KeyError): 1 / 0", "ZeroDivisionError"),
    ],
)
def test_code_can_neither_get_out_nor_run_away(body, error):
    said = outcome(body)
    assert said.endswith("1 failed, 0 passed")
    assert any(part in said for part in error.split("|"))


def test_a_test_may_lie_in_a_folder_that_python_could_not_import():
    path = "my-tests/test_a.py"
    assert f"{path}:1: def test_a(): 1 / 0" in report([path], {path: "def test_a(): 1 / 0"}.get)


def test_real_files_cannot_be_read_or_written(tmp_path):
    file = tmp_path / "real.py"
    file.write_text("x = 1")
    for code in ("open({!r})", "open({!r}, 'w')", "Path({!r}).read_text()", "Path({!r}).unlink()"):
        assert "1 failed" in outcome(f"from pathlib import Path\n{code.format(str(file))}")
    assert file.read_text() == "x = 1"


def test_the_tests_after_an_endless_one_still_run(monkeypatch, capfd):
    monkeypatch.setitem(sandbox.LIMITS, "max_feed_duration_secs", 0.5)
    source = """
def test_endless():
    while True: pass
class TestCart:
    def test_prints(self): print("hello")
async def test_never_awaited():
    assert False
"""
    assert report(["test_a.py"], {"test_a.py": source}.get).split("\n")[:3] == [
        "test_a.py::test_endless FAILED",
        "test_a.py::TestCart::test_prints PASSED",
        "test_a.py::test_never_awaited FAILED",
    ]
    assert capfd.readouterr().out == ""


def test_ordinary_code_means_what_it_means_in_python():
    body = """
a, (b, c) = 1, [2, 3]
d = {k: v for k, v in zip("xy", [a, b])}
d["x"] += 7 % 4
rows = [f"{k!r:>4}{v:02d}" for k, v in sorted(d.items(), key=lambda p: -p[1])]
assert rows[::-1] == [" 'y'02", " 'x'04"]
assert round(2.345, 1) == 2.3 and round(2.5) == 2 and "ab" * 2 == "abab" and {**d} == d
assert [n for n, _ in enumerate(reversed(range(c)), 1)] == [1, 2, 3]"""
    assert outcome(body).endswith("\n1 passed")


def test_real_pytest_agrees_in_the_middle_of_a_fix(tmp_path):
    play = start("shop")
    while "max(value(" not in play.agent.project.files.read("shop/coupons.py"):
        assert play.step()
    play.step()
    workspace = play.agent.project.files
    names = sorted(path.removeprefix("/teashop/") for path in workspace.paths())
    for name in names:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(workspace.read(name), encoding="utf-8")
    command = [sys.executable, "-m", "pytest", "-v", "--tb=no", "-rN"]
    real = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    ours = report([name for name in names if name.startswith("tests/")], workspace.read, names)

    def verdicts(text):
        return [
            line.split()[:2]
            for line in text.split("\n")
            if line.startswith("tests/") and "::" in line
        ]

    assert verdicts(ours) == verdicts(real)
    assert ours.endswith("5 failed, 32 passed")
