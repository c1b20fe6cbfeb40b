import pytest

from ctxlab import Session
from ctxlab.agent import Agent, Reply, ScriptedModel, Tool, Workspace, open_session
from ctxlab.agent.tools import files
from ctxlab.memory import Folder, Project


@pytest.fixture
def project():
    return Project(
        Workspace({"a.py": "one\ntwo\nthree\ntwo\n", "lib/b.py": "two\r\n", "e": ""}, "/p")
    )


def call(project, tool, /, **arguments):
    """A tool's output, through the real loop. An error starts with "!"."""
    session = open_session(project)
    Agent(session, ScriptedModel([Reply(calls=[(tool, arguments)]), "Done."])).run("Go.")
    [result] = [block for block in session.view.blocks if block.kind == "result"]
    return "!" * result.data.get("is_error", False) + result.text


@pytest.mark.parametrize(
    ("tool", "arguments", "output"),
    [
        ("Read", {"file_path": "lib/b.py"}, "     1\ttwo"),
        (
            "Read",
            {"file_path": "/p/a.py", "offset": "2", "limit": 1},
            "     2\ttwo\n[2 more lines; go on from offset 3]",
        ),
        ("Read", {"file_path": "a.py", "offset": 9}, "!a.py has only 4 lines."),
        ("Read", {"file_path": "e"}, "The file is empty."),
        ("Read", {"file_path": "/etc/passwd"}, "!There is no file /etc/passwd."),
        ("Read", {}, "!Wrong arguments for Read: Object missing required field `file_path`."),
        ("Grep", {"pattern": "t.o"}, "a.py:2:two\na.py:4:two\nlib/b.py:1:two"),
        (
            "Grep",
            {"pattern": "two", "path": "a.py", "context": 1},
            "a.py-1-one\na.py:2:two\na.py-3-three\na.py:4:two",
        ),
        ("Grep", {"pattern": "four"}, "No matches."),
        ("Grep", {"pattern": "x", "path": "li"}, "!There is no file or folder li."),
        ("Grep", {"pattern": "("}, "!That is not a regular expression: missing ) at position 1."),
        ("Glob", {"pattern": "*.py"}, "a.py"),
        ("Glob", {"pattern": "/p/**/*.py"}, "a.py\nlib/b.py"),
        (
            "Edit",
            {"file_path": "a.py", "old_string": "two", "new_string": ""},
            "!old_string occurs 2 times in a.py, and must occur once.",
        ),
        ("RunTests", {}, "!There are no test_*.py files in the project."),
        ("Skill", {"name": "x"}, "!There is no skill 'x'; there are: none."),
        ("Recall", {"query": "x"}, "Nothing was found."),
        ("ReadMemory", {"name": "x"}, "!There is no memory named 'x'."),
        ("Bash", {"command": "ls"}, "!There is no tool named Bash."),
    ],
)
def test_output(project, tool, arguments, output):
    assert call(project, tool, **arguments) == output


def test_edits_change_the_workspace_and_its_order(project):
    call(project, "Write", file_path="c.py", content="new")
    said = call(project, "Edit", file_path="a.py", old_string="three", new_string="3")
    assert said == "Edited a.py at line 3."
    assert project.files.read("a.py") == "one\ntwo\n3\ntwo\n"
    assert project.files.paths()[-2:] == ["/p/c.py", "/p/a.py"]


def test_a_real_folder_is_searched_but_never_written(tmp_path):
    (tmp_path / "a.txt").write_text("tea")
    (tmp_path / "b.png").write_bytes(b"\x89tea")
    real = Project(Folder(tmp_path))
    assert call(real, "Grep", pattern="tea") == "a.txt:1:tea"
    assert call(real, "Write", file_path="a.txt", content="x").startswith(
        "!These files are read-only"
    )
    assert (tmp_path / "a.txt").read_text() == "tea"


def test_a_search_is_bounded(project, monkeypatch):
    project.files.write("big", ("a" * 60 + "!\n") * 3000)
    assert call(project, "Grep", pattern="!").count("\n") <= files.MAX_LINES
    monkeypatch.setattr(files, "GREP_SECONDS", 0.05)
    assert "narrow it" in call(project, "Grep", pattern="(a|aa)+$")


def test_a_function_becomes_a_tool():
    @Tool
    def count_up(use, to: int, step: int = 1) -> str:
        """Count."""
        return str(list(range(0, to, step)))

    assert count_up.schema == {
        "name": "CountUp",
        "description": "Count.",
        "input_schema": {
            "type": "object",
            "properties": {"to": {"type": "integer"}, "step": {"type": "integer", "default": 1}},
            "required": ["to"],
            "additionalProperties": False,
        },
    }
    session = Session(tools=[count_up.schema])
    calls = [("CountUp", {"to": 2}), ("CountUp", {"to": 2, "step": 0})]
    Agent(session, ScriptedModel([Reply(calls=calls), "Done."]), [count_up]).run("Go.")
    results = [block.text for block in session.view.blocks if block.kind == "result"]
    assert results == ["[0, 1]", "ValueError: range() arg 3 must not be zero"]
