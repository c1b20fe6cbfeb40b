import errno
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ctxlab import CtxlabError
from ctxlab.memory import Memory, MemoryStore, Project
from ctxlab.memory.store import index_entries


@pytest.fixture(params=["in memory", "on disk"])
def store(request, tmp_path):
    return MemoryStore(tmp_path / "memory" if request.param == "on disk" else None)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def python(code, *arguments):
    prelude = "import os, sys; from ctxlab.memory import *; store = MemoryStore(sys.argv[1])\n"
    return subprocess.Popen([sys.executable, "-c", prelude + code, *map(str, arguments)])


def test_write_update_delete(store):
    assert store.write("tabs", "feedback", "Indent", "Use tabs.").action == "written"
    store.write("role", "user", "Role", "An analyst.")
    assert store.write("Tabs.md", "feedback", "Spaces now", "Use spaces.").action == "updated"
    assert store.read("tabs") == Memory("tabs", "feedback", "Spaces now", "Use spaces.")
    assert store.index() == "- [tabs](tabs.md): Spaces now\n- [role](role.md): Role"
    assert store.delete("tabs").action == "deleted"
    assert (store.names(), store.index()) == (["role"], "- [role](role.md): Role")
    with pytest.raises(CtxlabError, match="no memory named 'tabs'"):
        store.delete("tabs")


@pytest.mark.parametrize(
    "text",
    [
        "no",
        "a: b",
        "'q' \"r\"",
        "it's: [x",
        "# x",
        "---",
        "*a",
        "- a: b",
        "日本語 🫖",
        "a\\",
        "\x1b: x",
    ],
)
def test_any_text_comes_back_as_it_went_in(store, text):
    store.write("my note", "project", text, f"---\nx: y\n---\n{text}")
    assert store.read("my note") == Memory("my note", "project", text, f"---\nx: y\n---\n{text}")
    store.delete("my note")
    assert store.index() == ""


def test_the_layout_on_disk(tmp_path):
    MemoryStore(tmp_path).write("role", "user", "Who\nthey are", "An analyst.")
    assert contents(tmp_path) == {
        "MEMORY.md": b"- [role](role.md): Who they are\n",
        "role.md": b"---\nname: role\ndescription: Who they are\ntype: user\n---\n\nAn analyst.\n",
    }


def test_reading_creates_nothing(tmp_path):
    assert Project(memory=tmp_path / "memory").instructions(True) == []
    assert list(tmp_path.iterdir()) == []


def test_topic_files_load_only_when_asked(store):
    store.write("role", "user", "Role", "An analyst.")
    assert [i.path for i in Project(memory=store).instructions(False)] == ["MEMORY.md"]
    topic = Project(memory=store).instructions(True)[1]
    assert topic == ("memory", "# Your memory: role.md\n\nAn analyst.", "role.md")


def test_what_a_person_wrote_in_the_index_stays(tmp_path):
    (tmp_path / "MEMORY.md").write_text("# Mine\n\n* [Role](./role.md) - old\n\nSee role.md too.\n")
    (tmp_path / "role.md").write_text("No front matter.")
    store = MemoryStore(tmp_path)
    assert store.read("role") == Memory("role", "", "", "No front matter.")
    store.write("role", "user", "new", "x")
    assert store.index() == "# Mine\n\n- [role](role.md): new\n\nSee role.md too."


def test_an_entry_pasted_with_no_break_spaces_is_replaced_and_deleted(tmp_path):
    pasted = "-\xa0[Role](role.md)\xa0—\xa0old \n"
    assert index_entries(pasted) == {"role": "old"}
    (tmp_path / "MEMORY.md").write_text(pasted, encoding="utf-8")
    store = MemoryStore(tmp_path)
    store.write("role", "user", "new", "x")
    assert store.index() == "- [role](role.md): new"
    store.delete("role")
    assert store.index() == ""


@pytest.mark.parametrize(
    ("line", "count", "loaded"),
    [("x\n", 300, 399), ("é" * 20_000, 1, 12_500)],
    ids=["lines", "bytes"],
)
def test_only_the_start_of_the_index_loads(tmp_path, line, count, loaded):
    (tmp_path / "MEMORY.md").write_text(line * count, encoding="utf-8")
    head, _, warning = MemoryStore(tmp_path).index().rpartition("\n")
    assert len(head) == loaded
    assert "first 200 lines or 25,000 bytes" in warning


@pytest.mark.parametrize(
    "name",
    [
        "../x",
        "/tmp/x",
        "a/b",
        "a\\b",
        "..",
        "C:x",
        "",
        "a\0",
        "a\n",
        "NUL",
        "memory",
        "x" * 61,
    ],
)
def test_no_name_leaves_the_folder(tmp_path, name):
    (tmp_path / "x.md").write_text("outside")
    store = MemoryStore(tmp_path / "memory")
    for attempt in (lambda n: store.write(n, "user", "d", "t"), store.read, store.delete):
        with pytest.raises(CtxlabError):
            attempt(name)
    assert [path.name for path in tmp_path.rglob("*.md")] == ["x.md"]


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege")
def test_a_link_does_not_lead_out_of_the_folder(tmp_path):
    (outside := tmp_path / "outside.md").write_text("outside")
    (tmp_path / "memory").mkdir()
    for name in ("note.md", ".ctxlab-draft-0"):
        (tmp_path / "memory" / name).symlink_to(outside)
    store = MemoryStore(tmp_path / "memory")
    assert store.memories() == []
    store.write("note", "user", "d", "t")
    assert outside.read_text() == "outside"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("idea", "d", "t"), "type is one of user, feedback"),
        (("user", "d" * 301, "t"), "1 to 300"),
        (("user", "d", " "), "1 to 100,000"),
        (("user", "d", "t" * 100_001), "1 to 100,000"),
    ],
)
def test_limits(store, arguments, cause):
    with pytest.raises(CtxlabError, match=cause):
        store.write("a", *arguments)


def test_a_file_with_bad_front_matter_is_named_and_can_be_mended(tmp_path):
    (tmp_path / "a.md").write_text("---\ntype: user\nx")
    store = MemoryStore(tmp_path)
    with pytest.warns(UserWarning, match=r"a\.md was skipped.*no closing ---"):
        assert store.memories() == []
    store.write("a", "user", "d", "x")
    assert store.read("a").type == "user"


def test_claude_codes_own_folder_is_never_written():
    folder = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", "shop", "memory")
    with pytest.raises(CtxlabError, match="never writes in Claude Code's folder"):
        MemoryStore(folder).write("a", "user", "d", "t")
    assert not folder.exists()


@pytest.mark.parametrize("room_for", [0, 1])
def test_a_full_disk_changes_nothing(tmp_path, monkeypatch, room_for):
    store = MemoryStore(tmp_path)
    store.write("a", "user", "old", "old")
    before, room = contents(tmp_path), iter(range(room_for))

    def fsync(_descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(CtxlabError, match="No space left on device"):
        store.write("a", "user", "new", "new")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("call", "after", "text"), [("fsync", 0, "old"), ("fsync", 1, "old"), ("replace", 1, "new")]
)
def test_a_kill_during_a_write_loses_nothing(tmp_path, call, after, text):
    store = MemoryStore(tmp_path)
    store.write("a", "user", "d", "old")
    die = f"""
real, left = os.{call}, iter(range({after}))
os.{call} = lambda *args: os._exit(9) if next(left, None) is None else real(*args)
store.write("a", "user", "d", "new")"""
    assert python(die, tmp_path).wait() == 9
    assert (store.memories(), store.index()) == ([("a", "user", "d", text)], "- [a](a.md): d")
    store.write("b", "user", "d", "t")  # the dead writer's lock and drafts are no obstacle
    assert sorted(contents(tmp_path)) == ["MEMORY.md", "a.md", "b.md"]


def test_two_processes_share_a_folder(tmp_path):
    code = "for n in range(40): store.write(f'{sys.argv[2]}{n}', 'user', 'd', 't')"
    writers = [python(code, tmp_path, name) for name in "ab"]
    assert [writer.wait() for writer in writers] == [0, 0]
    store = MemoryStore(tmp_path)
    assert len(store.memories()) == len(store.index().split("\n")) == 80


@pytest.mark.parametrize(
    "field",
    [
        "type: Feedback # x",
        "metadata:\n  node_type: memory\n  type: feedback",
        "metadata: {a: b, type: feedback}",
    ],
)
def test_the_type_may_stand_under_metadata(field):
    store = MemoryStore.from_files({"tabs.md": f"---\n{field}\n---\nUse tabs."})
    assert store.read("tabs").type == "feedback"


def test_a_folder_that_version_0_1_wrote_opens_whole(tmp_path):
    shutil.copytree(Path(__file__).with_name("written_by_0.1.0"), tmp_path, dirs_exist_ok=True)
    store = MemoryStore(tmp_path)
    assert store.memories() == [
        ("cart bug", "project", "Fix for #412: it's [WIP]", "---\nnot: front matter\n---"),
        ("no", "reference", "no", "<!-- kept -->"),
        ("role", "user", "Ana is an analyst in Niš", "She reads SQL.\n\n日本語も。"),
    ]
    index = store.index()
    store.write("tabs", "feedback", "Tabs", "Use tabs.")
    assert store.index() == f"{index}\n- [tabs](tabs.md): Tabs"
