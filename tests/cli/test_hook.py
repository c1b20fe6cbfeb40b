"""`ctxlab hook`."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import ctxlab
from ctxlab.cli import main
from tests.support.transcript import short_session

THEIRS = {"type": "command", "command": "echo hi"}
SETTINGS = {
    "env": {"KEY": "not-to-be-shown", "NAME": "Žarko"},
    "hooks": {"Stop": [], "SessionStart": [{"matcher": "compact", "hooks": [THEIRS]}]},
}


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "config"))
    (tmp_path / "config").mkdir()
    return tmp_path / "config" / "settings.json"


@pytest.fixture
def hook(capsys, settings):
    def run(*arguments):
        code = main(["hook", *arguments])
        captured = capsys.readouterr()
        return captured.err if code else captured.out

    return run


def commands(settings):
    groups = json.loads(settings.read_bytes())["hooks"]["SessionStart"]
    return [hook["command"] for group in groups for hook in group["hooks"]]


@pytest.mark.parametrize(("indent", "newline"), [(2, "\n"), ("\t", "\r\n")])
def test_install_then_remove_gives_back_the_same_bytes(hook, settings, indent, newline):
    before = f"{json.dumps(SETTINGS, indent=indent, ensure_ascii=False)}\n".replace("\n", newline)
    settings.write_bytes(before.encode())
    assert "Not installed" in hook("status")
    shown = hook("install")
    assert "handoff --hook" in shown and "not-to-be-shown" not in shown
    assert "already" in hook("install") and len(commands(settings)) == 2
    assert "Installed in" in hook("status") and "not run" not in hook("status")
    assert "Removed" in hook("remove")
    assert settings.read_bytes() == before.encode()


def test_the_command_runs_with_no_path_and_imports_nothing_from_the_project(hook, settings):
    hook("install")
    Path("argparse.py").write_text("raise SystemExit('imported from the project')")
    given = {"transcript_path": str(short_session().write(Path("s.jsonl"))), "source": "compact"}
    env = {"PYTHONPATH": str(Path(ctxlab.__file__).parents[1]), "HOME": os.environ["HOME"]}
    (command,) = commands(settings)
    note = subprocess.check_output(command, shell=True, input=json.dumps(given).encode(), env=env)
    assert "café's bill" in note.decode()


def test_a_hook_added_by_hand_or_by_another_installation_is_mended(hook, settings, monkeypatch):
    mine = {"type": "command", "command": "ctxlab handoff --budget 900 --hook"}
    settings.write_text(json.dumps({"hooks": {"SessionStart": [{"hooks": [mine, THEIRS]}]}}))
    assert "depends on Claude Code's PATH" in hook("status")
    monkeypatch.setattr(sys, "executable", "/Sam's tools/python")
    hook("install")
    program = """'/Sam'"'"'s tools/python' -P -m ctxlab"""
    assert commands(settings) == [f"{program} handoff --budget 900 --hook", "echo hi"]
    assert "program is gone" in hook("status")
    hook("remove")
    assert commands(settings) == ["echo hi"]


@pytest.mark.parametrize(
    "content",
    [
        b'{"a": 1,}',
        b"// mine\n{}",
        b"[]",
        b'{"a": 1, "a": 2}',
        b'{"a": 1e999}',
        b'{"hooks": null}',
        b'{"hooks": {"SessionStart": {}}}',
        b'{"hooks": {"SessionStart": ["x"]}}',
        "{}".encode("utf-16"),
    ],
)
@pytest.mark.parametrize("action", ["install", "remove", "status"])
def test_a_file_that_cannot_be_read_whole_is_left_alone(hook, settings, content, action):
    settings.write_bytes(content)
    assert "left as it is" in hook(action)
    assert settings.read_bytes() == content


def test_only_a_real_change_writes(hook, settings):
    assert "handoff --hook" in hook("install", "--dry-run") and "is not in" in hook("remove")
    hook("install", "--project")
    assert not settings.exists() and commands(Path(".claude/settings.local.json"))
    settings.write_text('{"disableAllHooks": true}')
    assert "sets disableAllHooks" in hook("status")
