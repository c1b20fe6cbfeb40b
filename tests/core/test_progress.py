import io

import nbformat
import pytest
from nbclient import NotebookClient

import ctxlab
from ctxlab.core import progress
from ctxlab.core.progress import drawn_by, tracked, working


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def impatient(monkeypatch):
    """Every item is drawn, as if each took long."""
    monkeypatch.setattr(progress, "QUIET_SECONDS", -1)
    monkeypatch.setattr(progress, "REDRAW_SECONDS", -1)


@pytest.fixture
def drawn():
    seen = []
    with drawn_by(lambda label, share: seen.append((label, share))):
        yield seen


def test_quick_work_gets_no_bar(drawn, monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 1e6)
    monkeypatch.setattr(progress._work, "ended", 0)
    assert list(tracked("abc", "Spelling")) == ["a", "b", "c"]
    assert drawn == []


def test_an_inner_loop_moves_the_outer_loops_bar(impatient, drawn):
    for _ in tracked("ab", "Outer"):
        list(tracked("xy", "Inner"))
    assert list(dict.fromkeys(drawn)) == [("Outer", share) for share in (0, 0.25, 0.5, 0.75)]


def test_a_loop_with_no_label_keeps_those_inside_it_quiet(impatient, drawn):
    for _ in tracked("ab", ""):
        list(tracked("xy", "Inner"))
    assert drawn == []


def test_an_error_leaves_no_loop_open(impatient, drawn):
    unfinished = tracked("xy", "Inner")
    with pytest.raises(KeyboardInterrupt), working("Outer"):
        next(unfinished)
        raise KeyboardInterrupt
    list(tracked("a", "Next"))
    assert drawn[-1] == ("Next", 0)


@pytest.mark.parametrize(("stream", "shows"), [(Terminal, True), (io.StringIO, False)])
def test_a_terminal_gets_a_bar_and_a_file_does_not(impatient, monkeypatch, stream, shows):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr("sys.stderr", written := stream())
    list(tracked("ab", "[red]Spelling"))
    assert ("[red]Spelling" in written.getvalue()) == shows


def test_each_slow_question_shows_progress(impatient, drawn):
    trace = ctxlab.run("shop")
    questions = {
        "Replaying": lambda: ctxlab.replay(trace),
        "Replaying under each setting": lambda: ctxlab.compare(trace, "none"),
        "Reading each compaction": lambda: ctxlab.losses(trace),
        "Searching": lambda: ctxlab.find(trace, "gateway"),
    }
    for label, ask in questions.items():
        drawn.clear()
        ask()
        assert max(share for name, share in drawn if name == label) < 1


def test_a_compaction_draws_nothing_in_the_terminal_of_someones_agent(impatient, drawn):
    assert "VAT" in ctxlab.summarize([{"role": "user", "content": "Never round the VAT."}])
    assert drawn == []


def test_a_cell_shows_a_bar_and_saves_none():
    cell = """from ctxlab.core import progress
progress.QUIET_SECONDS = -1
total = sum(progress.tracked([1, 2], "<Adding>"))"""
    updates = []

    class Watcher(NotebookClient):
        def process_message(self, msg, *arguments):
            updates.append(msg["content"].get("data", {}).get("text/html", ""))
            return super().process_message(msg, *arguments)

    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)])
    Watcher(notebook, kernel_name="python3").execute()
    assert '<progress value="0.000"></progress> &lt;Adding&gt;' in updates
    assert [output.data for output in notebook.cells[0].outputs] == [{}]
