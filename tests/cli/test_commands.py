"""What every command shares: how a session is named, and how a failure ends."""

import os
import re
import subprocess
import sys

import pytest

import ctxlab
from ctxlab.cli import choose, main
from ctxlab.core.errors import CtxlabError
from tests.support.builder import TOOLS
from tests.support.transcript import short_session


@pytest.fixture
def sessions(tmp_path, monkeypatch):
    """Newest first: one of another project, then two of the project that we are in."""
    (shop := tmp_path / "my.shop").mkdir()
    monkeypatch.chdir(shop)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "config"))
    own = re.sub(r"[^A-Za-z0-9]", "-", str(shop))
    names = ["-other/ab12-ff.jsonl", f"{own}/ab34-ff.jsonl", f"{own}/2024-ff.jsonl"]
    paths = [short_session().write(tmp_path / "config/projects" / name) for name in names]
    for age, path in enumerate(paths):
        os.utime(path, (2e9 - age, 2e9 - age))
    return paths


@pytest.mark.parametrize(
    ("word", "index"), [("1", 0), ("2", 1), ("AB3", 1), ("2024", 2), ("latest", 1)]
)
def test_a_session_is_found_by_row_id_or_latest(sessions, word, index):
    assert choose.find(word) == sessions[index]


@pytest.mark.parametrize(
    ("word", "message"),
    [("ab", "2 sessions match"), ("9", "lists 3"), ("zz", "no file named zz"), ("", "empty")],
)
def test_a_name_that_fits_none_or_several(sessions, word, message):
    with pytest.raises(CtxlabError, match=message):
        choose.find(word)


def test_a_file_of_that_name_comes_first(sessions, tmp_path):
    (tmp_path / "my.shop/latest").touch()
    assert str(choose.find("latest")) == "latest"


def test_latest_looks_upward_only_inside_a_repository(sessions, tmp_path, monkeypatch):
    (tmp_path / "my.shop/src").mkdir()
    monkeypatch.chdir("src")
    with pytest.raises(CtxlabError, match="no session for"):
        choose.find("latest")
    (tmp_path / "my.shop/.git").mkdir()
    assert choose.find("latest") == sessions[1]


@pytest.mark.parametrize(
    "command",
    [
        "inspect --html all.html",
        "inspect --json --losses",
        "inspect . --find x",
        "inspect 1 --limit 0",
        "inspect 1 --overwrite",
        "inspect 1 --losses --call 1",
        "lab --copy --port 1",
        "lab --follow --sample",
        "hook status --dry-run",
    ],
)
def test_a_flag_that_cannot_apply_is_an_error(sessions, capsys, command):
    assert main(command.split()) == 1
    assert re.search("--[a-z-]+(=1)? (does not apply|goes with)", capsys.readouterr().err)


def test_a_page_replaces_another_file_only_when_told(sessions, capsys):
    before = sessions[0].read_bytes()
    assert main(["inspect", "--html", str(sessions[0]), str(sessions[1])]) == 1
    assert "--overwrite" in capsys.readouterr().err and sessions[0].read_bytes() == before
    assert main(["inspect", "2", "--html", str(sessions[0]), "--overwrite"]) == 0
    assert sessions[0].read_bytes().startswith(b"<!doctype html>")


def test_version(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"ctxlab {ctxlab.__version__}\n"


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /dev/full")
@pytest.mark.parametrize(
    ("ending", "said"),
    [
        ("> /dev/full", "ctxlab: Could not finish: No space left on device.\n"),
        ("--json > /dev/full", "ctxlab: Could not finish: No space left on device.\n"),
        ("| true", ""),
        ("--json >&- <&-", ""),
    ],
)
def test_output_that_cannot_be_written(sessions, ending, said):
    env = os.environ | {"PYTHONIOENCODING": "ascii", "CTXLAB_DEBUG": ""}
    command = f"'{sys.executable}' -m ctxlab inspect 1 {ending}"
    assert subprocess.run(command, shell=True, env=env, capture_output=True).stderr == said.encode()


@pytest.mark.parametrize(
    ("error", "code", "said"),
    [(KeyboardInterrupt(), 130, ""), (KeyError("x"), 1, "a fault in ctxlab: KeyError")],
)
def test_ctrl_c_and_a_fault_end_without_a_traceback(monkeypatch, capsys, error, code, said):
    def run(_):
        raise error

    monkeypatch.delenv("CTXLAB_DEBUG")
    monkeypatch.setattr("ctxlab.cli.inspect.run", run)
    assert main(["inspect"]) == code and said in capsys.readouterr().err


def test_a_session_is_found_by_a_word_of_its_title(sessions):
    with sessions[2].open("a") as file:
        file.write('{"type": "custom-title", "customTitle": "Weigh the Parcels"}\n')
    assert choose.find("parcels") == sessions[2]


@pytest.mark.parametrize(
    "words",
    [
        ["inspect"],
        ["inspect", "--json", "--losses", "--advise"],
        ["inspect", "--losses", "--limit", "0", "--advise", "--find", "hives"],
        ["inspect", "--html", "page.html", "--with-text"],
        ["replay"],
        ["handoff"],
        ["history", "--advise", "--losses"],
    ],
    ids=" ".join,
)
def test_each_command_takes_the_saved_session_of_an_agent_with_tools(
    words, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    session = ctxlab.Session(
        system="You keep bees.", tools=TOOLS, summarizer=lambda *_, **__: "Hi."
    )
    for prompt in ["Never open the hives in the rain.", "Count the frames. " * 200]:
        session.append({"role": "user", "content": prompt})
        session.ask(lambda request: {"role": "assistant", "content": "Noted."})
    session.compact()
    session.save("bees.jsonl")
    assert main([*words, "." if words[0] == "history" else "bees.jsonl"]) == 0
    printed = capsys.readouterr().out
    assert printed
    assert "ctxlab hook" not in printed  # that is Claude Code's


def test_advice_knows_that_the_hook_has_been_installed(sessions, capsys):
    for is_installed in (False, True):
        main(["inspect", "--sample", "--advise"])
        assert ("You have installed the hook" in capsys.readouterr().out) == is_installed
        main(["hook", "install"])


def test_the_parts_of_an_agents_window_add_up_to_what_the_api_counted(tmp_path, capsys):
    session = ctxlab.Session()
    session.append({"role": "user", "content": "Count the frames. " * 500})
    usage = {"input_tokens": 1_000, "output_tokens": 5}
    session.ask(lambda request: {"role": "assistant", "content": "Noted.", "usage": usage})
    session.save(tmp_path / "bees.jsonl")
    main(["inspect", str(tmp_path / "bees.jsonl")])
    assert re.search(r"User's words +1,000 +100%", capsys.readouterr().out)
