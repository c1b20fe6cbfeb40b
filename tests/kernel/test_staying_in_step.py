"""The context, the script, the files and memory go back, fork and are saved together."""

import json
import shutil
from pathlib import Path

import pytest

import ctxlab
from ctxlab.agent import Workspace, start, tea_shop

FORMAT_1 = Path(__file__).parents[1] / "fixtures" / "format-1"
LINE = "Releases go out on Fridays."


@pytest.fixture(scope="module")
def shop():
    return ctxlab.run("shop")


def said(trace):
    """What the agent said and did, in order."""
    return [b.data.get("input") or b.text for b in trace.blocks.values() if b.role == "assistant"]


def errors(session):
    return [block.text for block in session.trace.blocks.values() if block.data.get("is_error")]


def in_context(session, text):
    return json.dumps(session.request()).count(text)


def restart(cells):
    cells("%unload_ext ctxlab\ndel session")
    cells("%load_ext ctxlab")


def assign(cells, session):
    cells.shell.user_ns["session"] = session


# A session of your own


@pytest.mark.parametrize("files", [None, Workspace({"a.py": ""}, "/mine"), tea_shop()])
def test_memory_goes_to_the_projects_folder(cells, files):
    assign(cells, ctxlab.Session(window=30_000, project=ctxlab.Project(files, memory="mem")))
    cells("/run memory\n/run research")
    assert "19 March" in Path("mem/project_release_freeze_starts.md").read_text(encoding="utf-8")
    assert in_context(cells.session, "19 March") > 0
    blocks = [b for child in cells.session.trace.subagents for b in child.blocks.values()]
    assert blocks and not any(block.data.get("is_error") for block in blocks)


def test_a_script_leaves_other_files_alone(cells):
    files = Workspace({"shop/tax.py": "mine"}, "/teashop")
    assign(cells, ctxlab.Session(window=30_000, project=ctxlab.Project(files)))
    cells("/step 30\n/rewind 1\n/run shop 30\n/save a\n/load a\n/step 20")
    assert files.contents() == cells.session.files.contents() == {"/teashop/shop/tax.py": "mine"}
    assert errors(cells.session) == []


def test_a_session_without_a_project_remembers_too(cells):
    assign(cells, ctxlab.Session(window=30_000))
    assert "19 March" in cells(f"/run memory\n/memory add {LINE}\n/clear\n/say hi\n/memory")
    assert in_context(cells.session, LINE) == 1


def test_python_and_commands_take_turns_with_one_script(cells, shop):
    play = start("shop")
    for _ in range(20):
        play.step()
    assign(cells, play.session)
    cells("/step 20")
    assert play.trace.events == shop.events[: len(play.trace.events)]
    cells("session.rewind(-1)\n/step 20\nsession = session.fork()\n/step 5")
    assert errors(cells.session) == []


# Going back


def test_resume_skips_an_empty_conversation_and_lists_the_others(cells):
    shown = cells("/say one\n/clear\n/clear\n/say two\n/clear\n/clear\n/resume")
    assert [block.text for block in cells.session.prompts] == ["two"]
    assert "/resume 1: 1 message" in shown and "> one" in shown
    cells("/resume 1")
    assert [block.text for block in cells.session.prompts] == ["one"]


def test_the_script_rewinds_too_and_the_rewind_can_be_undone(cells, shop):
    cells("/step 12")
    before = cells.session.view.messages()
    cells("/rewind 1\n/step")
    assert cells.session.trace.calls[-1].messages == shop.calls[0].messages
    cells("/rewind undo")
    assert cells.session.view.messages() == before
    cells("/step")
    assert cells.session.trace.calls[-1].messages == shop.calls[12].messages


def test_a_rewind_takes_back_edits_but_not_claude_md(cells):
    cells(f"/policy none\n/window 200k\n/step 40\n/memory add {LINE}")
    edited = cells.session.files.contents()
    cells("/rewind 1")
    claude_md = {"/teashop/CLAUDE.md": edited["/teashop/CLAUDE.md"]}
    assert edited != cells.session.files.contents() == tea_shop().contents() | claude_md
    cells("/step 25\n/resume")
    assert cells.session.files.contents() == edited and errors(cells.session) == []


def test_what_was_said_after_a_rewind_outlives_its_undoing(cells):
    cells("/say one\n/say two\n/rewind 2\n/say three\n/rewind undo\n/resume")
    assert [block.text for block in cells.session.prompts] == ["one", "three"]


def test_an_undone_rewind_leaves_nothing_to_resume(cells):
    cells("/say old\n/clear\n/say one\n/say two\n/rewind 2\n/rewind undo\n/resume")
    assert [block.text for block in cells.session.prompts] == ["old"]


def test_a_partial_summary_can_be_undone(cells):
    cells("/step 14")
    before = cells.session.view.messages()
    cells("/rewind 2 up-to\n/rewind undo")
    assert cells.session.view.messages() == before


@pytest.mark.parametrize(
    "steps",
    [
        "/say one\n/say two\n/policy claude-code\n/rewind 2",
        "/say one\n/policy claude-code\n/policy flood",
        "/policy claude-code\n/say one\n/clear\n/policy flood\n/resume",
        "/step 14\n/policy claude-code\n/rewind 2 from",
    ],
)
def test_claude_md_is_there_once(cells, steps):
    cells(steps)
    assert in_context(cells.session, "Instructions from /teashop/CLAUDE.md") == 1


# Forks


def test_a_fork_has_its_own_files_memory_and_script(cells, shop):
    cells("/step 30")
    original = cells.session
    files, memory = original.files.contents(), original.project.memory.files()
    cells("/fork\n/step 5")
    assert said(cells.session.trace) == said(shop)[: len(said(cells.session.trace))]
    cells(f"/memory add {LINE}\n/run memory\n/run shop 1\n/back")
    assert cells.session is original
    assert (original.files.contents(), original.project.memory.files()) == (files, memory)


def test_a_fork_never_writes_to_the_memory_folder(cells):
    assign(cells, ctxlab.Session(window=30_000, project=ctxlab.Project(memory="mem")))
    assert "does not reach the memory folder" in cells("/fork\n/run memory")
    assert list(Path().glob("mem/*")) == []


# Saving


def test_a_saved_session_goes_on_where_it_was(cells):
    steps = f"/policy claude-code\n/memory add {LINE}\n/clear\n/step 5\n"
    cells(f"{steps}/step 20")
    unbroken = cells.session
    cells(f"/new\n{steps}/save work.jsonl")
    restart(cells)
    cells("/load work.jsonl\n/step 20")
    assert cells.session.trace.compactions and in_context(cells.session, LINE) == 1
    assert said(cells.session.trace) == said(unbroken.trace)
    assert LINE in cells("/memory add Another.\n/memory")


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        ("a.jsonl # note", "a.jsonl"),
        ("a.jsonl --overwrite  # it's a note", "a.jsonl"),
        ("--overwrite my day.jsonl", "my day.jsonl"),
        ('"day #1.jsonl" # note', "day #1.jsonl"),
        ("day#1's.jsonl", "day#1's.jsonl"),
    ],
)
def test_a_files_name_is_read_as_in_a_shell(cells, typed, name):
    cells(f"/save {typed}")
    assert [path.name for path in Path().iterdir()] == [name]


@pytest.mark.parametrize("work", ["/step 5", f"/memory add {LINE}", "/run memory"])
def test_save_replaces_other_work_only_when_asked(cells, work):
    cells(f"{work}\n/save work.jsonl\n/save work.jsonl")
    saved = Path("work.jsonl").read_bytes()
    assert "--overwrite" in cells.error("/new\n/step 2\n/save work.jsonl")
    assert Path("work.jsonl").read_bytes() == saved
    cells("/back\n/step 30\n/run memory\n/save work.jsonl\n/new\n/save work.jsonl --overwrite")
    assert not ctxlab.load("work.jsonl").calls


def test_a_session_that_keeps_saving_goes_on_from_its_last_change(cells, shop):
    cells("session.save('log', keep_saving=True)\n/step 5\n/save log\n/step 25")
    files = cells.session.files.contents()
    cells("/load log")
    assert cells.session.files.contents() == files
    cells("/step 10")
    assert said(cells.session.trace) == said(shop)[: len(said(cells.session.trace))]


def test_a_scenario_saved_from_python_goes_on_too(cells, shop):
    play = start("shop", "claude-code", claude_md=LINE)
    for _ in range(30):
        play.step()
    play.session.save("half.jsonl")
    cells("/load half.jsonl")
    assert cells.session.files.read("shop/tax.py") == play.session.files.read("shop/tax.py")
    cells("/step 20\n/clear")
    assert said(cells.session.trace) == said(shop)[: len(said(cells.session.trace))]
    assert in_context(cells.session, LINE) == 1 and errors(cells.session) == []


@pytest.mark.parametrize("name", ["flood", "claude-code"])
def test_format_1_loads_whole_and_keeps_its_claude_md(cells, name):
    trace = ctxlab.load(shutil.copy(FORMAT_1 / f"{name}.jsonl", "old.jsonl"))
    cells("/load old.jsonl")
    assert cells.session.trace.events[: len(trace.events)] == trace.events
    assert cells.session.view.messages() == trace.view_at(-1).messages()
    assert cells.session.tokens == trace.view_at(-1).tokens
    cells(f"/save old.jsonl\n/load old.jsonl\n/memory add {LINE}\n/clear\n/say hi")
    for text in ("Money is counted in cents.", "How to write", LINE):
        assert in_context(cells.session, text) == 1


@pytest.mark.parametrize("damage", ["[]", "{", "../../etc/x"])
def test_damaged_files_in_a_header_are_named(cells, damage):
    cells("/say hi\n/save a")
    header, rest = Path("a").read_text(encoding="utf-8").split("\n", 1)
    header = json.loads(header)
    attached = header["about"]["attached"]
    header["about"]["attached"] = (
        attached.replace('"shop",', f'"{damage}",') if "/" in damage else damage
    )
    Path("a").write_text(f"{json.dumps(header)}\n{rest}", encoding="utf-8")
    assert "saved with this session are damaged" in cells.error("/load a")
    assert len(ctxlab.Session.open("a").prompts) == 1
