"""What nbval cannot see: the notebooks' form, and how they run in other surroundings."""

import os
import re
import shutil
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from ctxlab.course.refresh import refresh
from ctxlab.transcripts.example import write_sample
from tests.support.api_server import ApiServer
from tests.support.canary import UNPRICED, canaries_in, write_planted
from tests.support.lessons import (
    COURSE,
    FOLDER,
    LESSONS,
    RERUNS,
    WORKSHOP,
    code_cells,
    exercises,
    read,
)

# An audit hook sees every library's attempts, and those that are caught and hushed too.
CUT_OFF = """
import sys
attempts, cut_off = [], True
REACHING = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")
def refuse(event, arguments):
    if cut_off and event in REACHING:
        attempts.append((event, arguments))
        raise OSError("The network is cut off.")
sys.addaudithook(refuse)
"""


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.stem)


def run(cells, folder, **environment):
    notebook = nbformat.v4.new_notebook(cells=cells)
    client = NotebookClient(notebook, kernel_name="ctxlab", timeout=300)
    return client.execute(cwd=str(folder), env=os.environ | environment)


def with_setting(cells, name, value):
    [cell] = [cell for cell in cells if f'{name} = ""' in cell.source]
    cell.source = cell.source.replace(f'{name} = ""', f"{name} = {value!r}")
    return cell


def having(text):
    return [path for path in COURSE if any(text in c.source for c in code_cells(read(path)))]


def test_the_tour_links_to_every_notebook():
    tour = "".join(cell.source for cell in read(LESSONS[0]).cells)
    assert len(LESSONS) == 13
    assert all(f"({path.name})" in tour for path in COURSE[1:])


@each(COURSE)
def test_a_notebook_is_ready_to_read(path):
    notebook, text = read(path), path.read_text(encoding="utf-8")
    assert notebook.metadata.kernelspec.name == "ctxlab"
    assert path.stat().st_size < 500_000
    assert "jupyter.widget" not in text
    assert "nbval" not in text.lower(), "no cell is skipped or ignored"
    assert "image/svg+xml" in notebook.cells[1].outputs[-1].data, "a picture by the second cell"
    assert all(cell.execution_count for cell in code_cells(notebook))
    assert all((FOLDER / name).is_file() for name in re.findall(r"\]\(([\w-]+\.ipynb)\)", text))


@each(LESSONS[1:])
def test_a_lesson_has_its_five_steps(path):
    code = "\n".join(cell.source for cell in code_cells(read(path)))
    assert all(step in code for step in ("Bet(", ".settle(", "source(", "vary(", "check("))


@each(RERUNS)
def test_it_connects_to_nothing_until_a_live_model_is_named(path, tmp_path):
    """A key is at hand and the exercise is solved. Then the optional cell is switched on."""
    notebook = read(path)
    for name, cell, solution in exercises(notebook):
        cell.source = cell.source.replace(
            f"check({name})", f"{solution}\nassert check({name}).passed"
        )
    optional = [cell.source for cell in code_cells(notebook) if 'LIVE = ""' in cell.source]
    live = [nbformat.v4.new_code_cell(source) for source in optional]
    if live:
        with_setting(live, "LIVE", "claude-haiku-4-5")
    first, last = map(nbformat.v4.new_code_cell, (CUT_OFF, "assert not attempts; cut_off = False"))
    with ApiServer() as api:
        cells = [first, *notebook.cells, last, *live]
        run(cells, tmp_path, ANTHROPIC_BASE_URL=api.url, ANTHROPIC_API_KEY="dummy")
    assert list(tmp_path.iterdir()) == []
    for cell in live:
        printed = "".join(output.get("text", "") for output in cell.outputs)
        assert "counted" in printed or (api.requests and "cap (estimated)" in printed)


def workshop_parts():
    parts = []
    for cell in read(WORKSHOP).cells:
        if "## Part " in cell.source:
            parts.append([])
        parts[-1].append(cell)
    return parts


@pytest.mark.parametrize("part", range(1, 6))
def test_a_later_part_of_the_workshop_runs_from_a_fresh_kernel(part, tmp_path):
    cells = run(workshop_parts()[part], tmp_path).cells
    assert any(cell.get("outputs") for cell in cells)


@each(having('PATH = ""'))
def test_a_notebook_saves_none_of_a_transcripts_text(path, tmp_path):
    file = write_sample(tmp_path / "sample.jsonl")
    text = file.read_text(encoding="utf-8")
    own = tmp_path / "zebra.jsonl"
    own.write_text(re.sub(r"certified|orders\.py|teashop|coupon", "zebra", text), encoding="utf-8")
    cells = code_cells(read(path))
    cell = with_setting(cells, "PATH", str(own))
    cells = [*cells[: min(1, cells.index(cell))], *cells[cells.index(cell) :]]  # imports, and on
    notebook = run(cells, tmp_path)  # with its widgets' state, which Jupyter can be told to save
    assert cell.outputs
    cell.source = ""
    assert "zebra" not in nbformat.writes(notebook).lower()


@each(LESSONS[11:])
def test_a_lesson_runs_on_a_short_unpriced_session_and_saves_no_name(path, tmp_path):
    cells = code_cells(read(path))
    with_setting(cells, "PATH", str(write_planted(tmp_path, UNPRICED)))
    if path == LESSONS[11]:
        with_setting(cells, "FOLDER", str(tmp_path))
    notebook = run(cells, tmp_path)
    for cell in notebook.cells:
        cell.source = ""
    assert not canaries_in(nbformat.writes(notebook))


def test_the_history_is_the_samples_until_a_folder_is_named(tmp_path):
    project = tmp_path / "projects" / "mine"
    project.mkdir(parents=True)
    write_planted(project)
    first, *others = code_cells(read(LESSONS[11]))
    [cell] = [cell for cell in others if "ctxlab.history(" in cell.source]
    run([first, cell], tmp_path, CLAUDE_CONFIG_DIR=str(tmp_path))
    shown = cell.outputs[-1].data["text/plain"]
    assert "1 session" in shown and "160 calls" in shown


def test_a_changed_threshold_turns_nbval_red(tmp_path):
    """Lesson 4 asserts nothing about this line, so it is the saved outputs that notice."""
    lesson = shutil.copy(LESSONS[4], tmp_path)
    startup = tmp_path / "ipython" / "profile_default" / "startup"
    startup.mkdir(parents=True)
    (startup / "threshold.py").write_text(
        "from ctxlab.policy import PRESETS\n"
        "PRESETS['flood'] = PRESETS['flood'].replace(compact_at=0.83)\n"
    )
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbval", "-x", lesson],
        cwd=tmp_path,
        env=os.environ | {"IPYTHONDIR": str(tmp_path / "ipython")},
        capture_output=True,
        encoding="utf-8",
    )
    assert result.returncode == 1
    assert "Cell outputs differ" in result.stdout


def test_refreshing_is_repeatable_and_keeps_a_notebook_that_fails(tmp_path):
    path = tmp_path / "lesson.ipynb"
    cell = nbformat.v4.new_code_cell("from ctxlab.course import Bet\nBet('Is it?')")
    kernel = {"name": "ctxlab", "display_name": "ctxlab"}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata={"kernelspec": kernel}), path)
    refresh(path)
    once = path.read_text(encoding="utf-8")
    refresh(path)
    assert path.read_text(encoding="utf-8") == once
    assert "Is it? (Yes / No)" in once

    broken = once.replace("import Bet", "import Bat")
    path.write_text(broken, encoding="utf-8")
    with pytest.raises(CellExecutionError):
        refresh(path)
    assert path.read_text(encoding="utf-8") == broken
