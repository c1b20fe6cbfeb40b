"""What Tab offers on a line that starts with a slash.

JupyterLab waits one second for an answer, and importing the commands can take longer. So names of
commands and of files, which are what a fresh kernel is asked for, come without that import.
"""

import os
from contextlib import suppress

NAMES = """say ask recall fill step run context show memory lab compact clear resume rewind policy
window autocompact cache wait model new fork load save back help"""
TAKE_A_FILE = ("/load", "/save")
MOST_FILES = 200


def completions(line: str) -> tuple[str, list[str]]:
    """The word being typed, and what it could become."""
    name, space, rest = line.partition(" ")
    if not space:
        return name, [f"/{each}" for each in NAMES.split() if f"/{each}".startswith(name.lower())]
    name, typed = name.lower(), rest.rpartition(" ")[2]
    if name in TAKE_A_FILE and not typed.startswith("--"):
        return _file_names(rest.lstrip().removeprefix("--overwrite").lstrip(" '\""))
    from ctxlab.kernel.commands import COMMANDS

    words = COMMANDS[name].words if name in COMMANDS else ()
    if name == "/help":
        words = [f"/{each}" if typed.startswith("/") else each for each in NAMES.split()]
    elif typed.startswith("-") and name not in TAKE_A_FILE:
        words = ["--text"]
    return typed, [word for word in words if word.startswith(typed.lower())]


def _file_names(path: str) -> tuple[str, list[str]]:
    """The last part of a path, and the files and folders that start with it."""
    folder, typed = os.path.split(path)
    names = []
    with suppress(OSError, ValueError), os.scandir(os.path.expanduser(folder or ".")) as entries:  # noqa: PTH111
        for entry in entries:
            if entry.name.startswith(typed) and (typed or not entry.name.startswith(".")):
                names.append(f"{entry.name}/" if entry.is_dir() else entry.name)
    return typed, sorted(names)[:MOST_FILES]
