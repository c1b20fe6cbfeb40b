"""`ctxlab lab`, and the Binder badge."""

import runpy
from pathlib import Path

import nbformat
import pytest
from jupyterlab.labapp import LabApp
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_code_cell, new_notebook, new_output

from ctxlab.cli import lab_check, main
from ctxlab.cli.lessons import RECORD, TOUR
from ctxlab.core.errors import CtxlabError
from ctxlab.transcripts import write_sample


def write(path, source):
    cell = new_code_cell(source, outputs=[new_output("stream", text="the answer")])
    path.parent.mkdir(exist_ok=True)
    nbformat.write(new_notebook(cells=[cell]), path)


@pytest.fixture
def lessons(tmp_path, monkeypatch):
    folder = tmp_path / "shipped"
    write(folder / TOUR, "/say hello")
    write(folder / "solutions" / "01.ipynb", "1")
    write(folder / ".ipynb_checkpoints" / "old.ipynb", "1")
    monkeypatch.setattr("ctxlab.cli.lessons.LESSONS", folder)
    return folder


@pytest.fixture
def mine(tmp_path, lessons):
    return tmp_path / "my lessons é"


@pytest.fixture
def launched(monkeypatch):
    arguments = []
    monkeypatch.setattr(LabApp, "launch_instance", arguments.extend)
    return arguments


def files_in(folder):
    return {p.relative_to(folder).as_posix() for p in folder.rglob("*") if p.is_file()} - {RECORD}


def test_it_copies_the_lessons_and_opens_the_tour(mine, launched):
    assert main(["lab", "--dir", str(mine), "--port", "9000", "--no-browser"]) == 0
    assert files_in(mine) == {TOUR, "solutions/01.ipynb"}
    assert {
        f"--ServerApp.root_dir={mine}",
        "--LabApp.default_url=/lab/tree/00-tour.ipynb",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--port=9000",
        "--no-browser",
    } <= set(launched)


def test_only_the_tour_keeps_its_outputs_and_is_trusted(mine):
    main(["lab", "--dir", str(mine), "--copy"])
    tour = nbformat.read(mine / TOUR, 4)
    assert tour.cells[0].outputs and NotebookNotary().check_signature(tour)
    assert nbformat.read(mine / "solutions/01.ipynb", 4).cells[0].outputs == []


def test_a_learners_work_is_never_overwritten(mine, lessons, capsys):
    main(["lab", "--dir", str(mine), "--copy"])
    (mine / TOUR).write_text("my work")
    write(lessons / "13-new.ipynb", "1")
    main(["lab", "--dir", str(mine), "--copy"])
    assert (mine / TOUR).read_text() == "my work" and (mine / "13-new.ipynb").exists()
    assert capsys.readouterr().out.endswith("(1 new file).\n")


def test_an_upgrade_renews_what_was_only_run_and_keeps_what_was_edited(mine, lessons):
    def upgrade(source):
        for name in (TOUR, "solutions/01.ipynb"):
            write(lessons / name, source)
        main(["lab", "--dir", str(mine), "--copy"])
        return {name: nbformat.read(mine / name, 4).cells[0].source for name in files_in(mine)}

    upgrade("one")
    ran = nbformat.read(mine / TOUR, 4)
    ran.cells[0].outputs, ran.cells = [], [*ran.cells, new_code_cell()]
    nbformat.write(ran, mine / TOUR)
    write(mine / "solutions/01.ipynb", "mine")
    for version in ("two", "three"):
        expected = {TOUR: version, "solutions/01.ipynb": "mine", "solutions/01.new.ipynb": version}
        assert upgrade(version) == expected
    write(mine / "solutions/01.new.ipynb", "mine too")
    assert sorted(upgrade("four").values()) == ["four", "four", "mine", "mine too"]
    (mine / "solutions/01.new.new.ipynb").unlink()
    assert len(upgrade("four")) == 3


def test_a_lesson_that_version_0_1_copied_is_renewed(mine, lessons):
    name = "playground.ipynb"
    mine.mkdir()
    (mine / name).write_bytes(Path(__file__).with_name(f"{name}-0.1.0.json").read_bytes())
    write(lessons / name, "new")
    main(["lab", "--dir", str(mine), "--copy"])
    assert nbformat.read(mine / name, 4).cells[0].source == "new"


@pytest.mark.parametrize(
    ("option", "code"), [("--sample", "ctxlab.sample()"), ("--follow", "ctxlab.follow()")]
)
def test_the_sample_and_the_running_session_get_a_notebook(mine, launched, option, code):
    assert main(["lab", option, "--dir", str(mine)]) == 0
    (url,) = (argument for argument in launched if "default_url" in argument)
    assert code in (mine / url.rpartition("/")[2]).read_text()


def test_a_given_setting_replaces_ours(mine, launched):
    main(["lab", "--dir", str(mine), "--LabApp.extension_manager=pypi"])
    assert [a for a in launched if "extension_manager" in a] == ["--LabApp.extension_manager=pypi"]


def test_other_commands_still_refuse_unknown_options():
    with pytest.raises(SystemExit):
        main(["inspect", "--no-browser"])


def test_a_transcript_gets_one_notebook_that_runs(mine, launched, tmp_path):
    transcript = write_sample(tmp_path / "it's {mine}.jsonl")
    main(["lab", str(transcript), "--dir", str(mine)])
    (notebook,) = mine.glob("session-*.ipynb")
    assert f"--LabApp.default_url=/lab/tree/{notebook.name}" in launched
    lab_check.check_notebook(notebook)
    notebook.write_text("my work")
    main(["lab", str(transcript), "--dir", str(mine)])
    assert [path.read_text() for path in mine.glob("session-*")] == ["my work"]


@pytest.mark.parametrize("content", [None, b"", b"not a transcript\n"])
def test_a_bad_file_is_refused_before_anything_starts(mine, launched, tmp_path, capsys, content):
    if content is not None:
        (tmp_path / "bad.jsonl").write_bytes(content)
    assert main(["lab", str(tmp_path / "bad.jsonl"), "--dir", str(mine)]) == 1
    (sentence,) = capsys.readouterr().err.splitlines()
    assert "bad.jsonl" in sentence and not launched and not mine.exists()


def test_a_folder_that_cannot_be_written(mine, launched, capsys):
    mine.write_text("a file")
    assert main(["lab", "--dir", str(mine)]) == 1
    assert "--dir" in capsys.readouterr().err and not launched
    with pytest.raises(CtxlabError, match="--dir"):
        lab_check.check_folder(mine / "inside")


def test_check_runs_everything_and_names_what_fails(mine, lessons, capsys):
    write(lessons / "01-broken.ipynb", "1 / 0")
    assert main(["lab", "--dir", str(mine), "--check"]) == 1
    assert capsys.readouterr().out.splitlines() == [
        "ok      your folder can be written",
        "ok      JupyterLab starts, with the kernel and the widgets",
        "ok      00-tour.ipynb",
        "FAILED  01-broken.ipynb: Cell [1] raised ZeroDivisionError: division by zero",
        "1 check failed.",
    ]
    assert not mine.exists()


def test_check_finds_widgets_that_are_turned_off(tmp_path, monkeypatch):
    (tmp_path / "labconfig").mkdir()
    (tmp_path / "labconfig/page_config.json").write_text(
        '{"disabledExtensions": {"anywidget": true}}'
    )
    monkeypatch.setenv("JUPYTER_CONFIG_DIR", str(tmp_path))
    with pytest.raises(CtxlabError, match="without anywidget"):
        lab_check.check_server(tmp_path)


def test_one_address_makes_the_badge():
    badge = runpy.run_path(str(Path(__file__).parents[2] / "binder" / "badge.py"))["badge"]
    assert badge("https://github.com/OWNER/NAME.git").endswith(
        "(https://mybinder.org/v2/gh/OWNER/NAME/HEAD?urlpath=lab%2Ftree%2Flessons%2F00-tour.ipynb)"
    )
    assert "/v2/git/https%3A%2F%2Fexample.org%2Fa/HEAD?" in badge("https://example.org/a")
    with pytest.raises(SystemExit, match="Set Repository"):
        badge("")
