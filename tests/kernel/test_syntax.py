import ast

import pytest
from IPython.core.completer import provisionalcompleter

from ctxlab.kernel.commands import COMMANDS
from ctxlab.kernel.syntax import transform


def commands_in(cell):
    lines = cell.splitlines(keepends=True)
    result = transform(lines)
    assert len(result) == len(lines)  # so a traceback's line numbers are right
    calls = [line.strip() for line in result if "run_line_magic" in line]
    return [ast.parse(call).body[0].value.args[1].value for call in calls]


@pytest.mark.parametrize(
    ("cell", "commands"),
    [
        ("/context", ["/context"]),
        ("\n# why\n/compact keep the schema\n", ["/compact keep the schema"]),
        ("x = 1\n/step 2\nprint(x)\n", ["/step 2"]),
        ("/say one\n\n/usr/bin is two\n# next\n/fill\n", ["/say one\n\n/usr/bin is two", "/fill"]),
        ('/say it\'s (open\n/say """\n/fill\n', ["/say it's (open", '/say """', "/fill"]),
        ("/say one\r\ntwo\r\n/fill\r\n", ["/say one\r\ntwo", "/fill"]),
        ("for _ in 'ab':\n    /say hi\n    print()\n", ["/say hi"]),
        ('x = """\n/a\n/b\n"""\n/fill\ny = (1\n/c)\n/step\n', ["/fill", "/step"]),
        ('if x:\n    /step\n    y = 1\nz = """\n/clear\n"""\n', ["/step"]),
        ("!echo it's\n/context\n", ["/context"]),
        ("/say: hi\n/ask: what?\n/step?\n", ["/say: hi", "/ask: what?", "/step?"]),
        ("/step=5\n//step\n/usr/bin/ls\n", ["/step=5", "//step", "/usr/bin/ls"]),
    ],
)
def test_commands_are_found(cell, commands):
    assert commands_in(cell) == commands


@pytest.mark.parametrize(
    "cell",
    [
        'text = """\n/clear\n"""\n',
        'text = f"""{1}\n/clear\n"""\n',
        "x = (a\n/clear\n)\n",
        "x = (a\n    / b)\n",
        "x = a \\\n/clear\n",
        "%%writefile notes.txt\n/clear\n",
        "# /clear\n",
    ],
)
def test_python_is_left_alone(cell):
    lines = cell.splitlines(keepends=True)
    assert transform(lines) == lines


def test_text_arrives_as_typed(cells):
    text = "$HOME {1 + 1} `x` \\n 'a\" ?\n>>> 1\n  # é 字 --text"
    cells(f"/say {text}")
    assert cells.session.prompts[-1].text == text


def test_a_cell_of_python_shows_nothing_more(cells):
    assert cells("print(6 / 3)") == "2.0\n"


def test_commands_work_in_a_loop_and_with_a_comment(cells):
    cells("for _ in range(3):\n    /step 2  # two calls")
    assert len(cells.session.trace.calls) == 6


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/co", ["/compact", "/context"]),
        ("/run s", ["shop"]),
        ("/policy cl", ["claude-code", "clear-results"]),
        ("/rewind 2 up", ["up-to"]),
        ("/help rec", ["recall"]),
        ("x = 1\n/fi", ["/fill"]),
        ("/", sorted(COMMANDS)),
    ],
)
def test_completion(cells, line, expected):
    with provisionalcompleter():
        found = list(cells.shell.Completer.completions(line, len(line)))
    assert sorted(completion.text for completion in found) == expected
    assert line[: found[0].start] + found[0].text in {
        line[: max(line.rfind(" "), line.rfind("\n")) + 1] + word for word in expected
    }


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("/load wo", ["/load work.jsonl"]),
        ("/save --overwrite wo", ["/save --overwrite work.jsonl"]),
        ("/load my s", ["/load my sessions/"]),
        ("/load my sessions/", ["/load my sessions/one day.jsonl"]),
        ('/load "my sessions/one d', ['/load "my sessions/one day.jsonl']),
        ("/load ", ["/load my sessions/", "/load work.jsonl"]),
        ("/save a --ov", ["/save a --overwrite"]),
        ("/load wh", ["/load wh"]),  # and not Python's `while`
        ("/load nowhere/i", ["/load nowhere/i"]),
        ("/say the im", ["/say the im"]),
    ],
)
def test_tab_offers_files_and_never_python(cells, tmp_path, line, expected):
    (tmp_path / "my sessions").mkdir()
    for name in ("work.jsonl", ".hidden", "my sessions/one day.jsonl"):
        (tmp_path / name).touch()
    with provisionalcompleter():
        found = list(cells.shell.Completer.completions(line, len(line)))
    assert sorted(line[: each.start] + each.text for each in found) == expected


@pytest.mark.parametrize(
    "cell", ["/say: hi", "/SAY  hi", "/ say hi", "//say hi", "/new\n  /say hi"]
)
def test_a_command_is_understood_as_people_type_it(cells, cell):
    cells(cell)
    assert [block.text for block in cells.session.prompts] == ["hi"]


def test_a_question_mark_explains_a_command(cells):
    assert "/step [N]" in cells("/step?")
    assert not cells.session.trace.calls


def test_commands_work_in_the_cell_that_loads_them(cells):
    cells("%unload_ext ctxlab\ndel session")
    shown = cells("n = 1\n%load_ext ctxlab\n/say hi there\n/step 2\nn += 1\nprint(n)")
    assert cells.session.prompts[0].text == "hi there" and len(cells.session.trace.calls) == 2
    assert shown.endswith("2\n")
    assert cells("print(n)") == "2\n"
    cells("%unload_ext ctxlab")
    assert "did you mean /step?" in cells.error("%load_ext ctxlab\n/stpe 2")
    assert cells("print(n)") == "2\n"


def test_reloading_leaves_one_of_everything(cells):
    cells("/say kept")
    cells("%reload_ext ctxlab")
    assert cells.shell.input_transformers_cleanup.count(transform) == 1
    assert "kept" in cells("/rewind")
