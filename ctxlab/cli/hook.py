"""`ctxlab hook`: have Claude Code add the handoff note after each compaction.

This is the one command that writes Claude Code's settings. It changes only its own entry, prints
the difference, and leaves alone a file that it cannot read without loss.
"""

import argparse
import copy
import difflib
import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from ctxlab.cli import choose
from ctxlab.cli.terminal import plain
from ctxlab.core.errors import CtxlabError
from ctxlab.core.files import write_file
from ctxlab.core.paths import user_path
from ctxlab.transcripts.listing import projects_folder

Settings = dict[str, Any]
TIMEOUT_SECONDS = 30
# The hook as `install` writes it, or as people add it by hand: "ctxlab handoff --hook".
OUR_COMMAND = re.compile(
    r"""(?P<program>[^\s'"]+|(?:'[^']*'|"[^"]*")+)(?: -P)?(?: -m ctxlab)?"""
    r" handoff(?P<options>(?: --hook| --budget[ =]\d+)+)"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("install", "status", "remove"))
    parser.add_argument(
        "--project",
        action="store_true",
        help="only for the project in this folder, through its .claude/settings.local.json",
    )
    parser.add_argument("--dry-run", action="store_true", help="show the change, and write nothing")


def run(args: argparse.Namespace) -> None:
    users, shared, local = _settings_files()
    if args.action == "status":
        choose.refuse(args, "status, which looks at every file", "--project", "--dry-run")
        _print_status(list(dict.fromkeys([users, shared, local])))
        return

    path = local if args.project else users
    old_text, old = _read(path)
    new = copy.deepcopy(old)
    if args.action == "install":
        _install(new, path)
    else:
        _remove(new, path)
    if new == old:
        state = "is already" if args.action == "install" else "is not"
        print(plain(f"The hook {state} in {path}. Nothing was changed."))
        return

    new_text = _laid_out_like(old_text, new)
    _print_difference(old, new, path)
    if args.dry_run:
        print("Nothing was written, because of --dry-run.")
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    data = new_text.encode(errors="backslashreplace")  # half of an emoji stays a JSON escape
    write_file(path, data, may_replace=lambda _: _is_unchanged(path, old_text), private=True)
    if args.action == "install":
        print("Installed. In new Claude Code sessions, a handoff note follows each compaction.")
    else:
        print("Removed.")


def say_if_installed(habits: Iterable[str]) -> None:
    """After advice that may be to install the hook: tell a user who has done so since."""
    with suppress(CtxlabError, OSError):  # `ctxlab hook status` explains a file that is amiss
        if "hook" in habits and any(_our_hooks(_read(p)[1], p) for p in _settings_files()):
            print("\nYou have installed the hook since then, so that tip needs nothing more.")


def _settings_files() -> list[Path]:
    """The user's, the project's shared one, and the project's local one."""
    projects = (Path.cwd() / ".claude" / f"settings{kind}.json" for kind in ("", ".local"))
    return [projects_folder().parent / "settings.json", *projects]


def _program() -> str:
    """This ctxlab, by a path that needs no PATH and no active environment.

    Git Bash drops backslashes, so the path has none. -P keeps Python from importing files of the
    folder in which Claude Code runs the hook.
    """
    return f"{shlex.quote(Path(sys.executable).as_posix())} -P -m ctxlab"


def _install(settings: Settings, path: Path) -> None:
    """Add the hook. One that is there keeps its options, and is pointed at this ctxlab."""
    found = [hook for group, hook in _our_hooks(settings, path) if _fires(group)]
    for hook in found:
        if command := OUR_COMMAND.fullmatch(hook["command"]):
            hook["command"] = f"{_program()} handoff{command['options']}"
    if not found:
        command_line = f"{_program()} handoff --hook"
        hook = {"type": "command", "command": command_line, "timeout": TIMEOUT_SECONDS}
        groups = settings.setdefault("hooks", {}).setdefault("SessionStart", [])
        groups.append({"matcher": "compact", "hooks": [hook]})


def _remove(settings: Settings, path: Path) -> None:
    """Take the hook out, and each list or object that held nothing else."""
    for group, hook in _our_hooks(settings, path):
        if not OUR_COMMAND.fullmatch(hook["command"]):
            raise CtxlabError(f"{path} runs ctxlab inside a command of yours; edit that by hand.")
        group["hooks"].remove(hook)
        if not group["hooks"]:
            settings["hooks"]["SessionStart"].remove(group)
        if not settings["hooks"]["SessionStart"]:
            del settings["hooks"]["SessionStart"]
        if not settings["hooks"]:
            del settings["hooks"]


def _print_status(paths: list[Path]) -> None:
    files = {path: _read(path)[1] for path in paths}
    found = [(path, *ours) for path in paths for ours in _our_hooks(files[path], path)]
    if not found:
        print(plain(f"Not installed. `ctxlab hook install` adds it to {paths[0]}."))
        return
    for path, group, hook in found:
        print(plain(f"Installed in {path}:\n  {hook['command']}"))
        command = OUR_COMMAND.fullmatch(hook["command"])
        program = command["program"].strip("'\"") if command else ""
        if not _fires(group):
            print('  It will not run: its matcher should be "compact".')
        elif program and "/" not in program:
            print("  It depends on Claude Code's PATH. `ctxlab hook install` writes a full path.")
        elif program and not shutil.which(user_path(program)):
            print("  It will not run: that program is gone. `ctxlab hook install` mends this.")
    # The most particular file that sets this decides.
    switches = [path for path in paths if "disableAllHooks" in files[path]]
    if switches and files[switches[-1]]["disableAllHooks"]:
        print(plain(f"It will not run: {switches[-1]} sets disableAllHooks."))


def _our_hooks(settings: Settings, path: Path) -> list[tuple[Settings, Settings]]:
    """Each SessionStart hook that runs the handoff, with the group that holds it."""
    try:
        groups = settings.get("hooks", {}).get("SessionStart", [])
        if not isinstance(groups, list):
            raise TypeError
        hooks = [(group, hook) for group in groups for hook in group.get("hooks", [])]
        return [
            (group, hook)
            for group, hook in hooks
            if re.search(r"ctxlab\S* handoff\b.* --hook", hook.get("command", ""))
        ]
    except (AttributeError, TypeError):
        _refuse(path, '"hooks" is not laid out as Claude Code documents')


def _fires(group: Settings) -> bool:
    """Whether a group's matcher lets it run after a compaction."""
    matcher = str(group.get("matcher", ""))
    return matcher in ("", "*", ".*") or "compact" in matcher


def _read(path: Path) -> tuple[str, Settings]:
    """A file's text and its settings. A missing or empty file has none."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> Settings:
        if len(dict(pairs)) < len(pairs):
            _refuse(path, "a key stands twice in one object, and one of them would be lost")
        return dict(pairs)

    try:
        text = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        settings = json.loads(text if text.strip() else "{}", object_pairs_hook=without_repeats)
        json.dumps(settings, allow_nan=False)  # Python reads NaN, but it is not JSON
    except (ValueError, RecursionError) as error:
        _refuse(path, f"it is not JSON in UTF-8 ({error})")
    if not isinstance(settings, dict):
        _refuse(path, "it is not a JSON object")
    return text, settings


def _refuse(path: Path, reason: str) -> NoReturn:
    raise CtxlabError(f"{path} cannot be used: {reason}. It was left as it is.")


def _is_unchanged(path: Path, text: str) -> bool:
    if _read(path)[0] != text:
        raise CtxlabError(f"Something else has just changed {path}. Run the command again.")
    return True


def _laid_out_like(old_text: str, settings: Settings) -> str:
    """As JSON, with the old text's indent and line endings."""
    indent = re.search(r"\n([ \t]+)\S", old_text)
    text = json.dumps(settings, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", "\r\n") if "\r\n" in old_text else text


def _print_difference(old: Settings, new: Settings, path: Path) -> None:
    """Only the hooks are compared and shown, as other settings can hold keys."""
    before, after = (
        _laid_out_like("", {"hooks": {"SessionStart": each["hooks"]["SessionStart"]}}).splitlines()
        if "SessionStart" in each.get("hooks", {})
        else []
        for each in (old, new)
    )
    for line in difflib.unified_diff(before, after, str(path), str(path), lineterm=""):
        print(plain(line))
