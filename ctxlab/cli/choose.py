"""Which session a command is about, and which of its flags can apply.

Every command names a session in the same ways, tried in this order:

1. the path of a file or folder;
2. `latest`: the newest session of the project that you are in;
3. a row's number in the list that `ctxlab inspect` prints;
4. the first characters of a session's id;
5. a word of the title or the project of one row of that list.
"""

import argparse
import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path, PureWindowsPath

from ctxlab.core.errors import CtxlabError
from ctxlab.core.paths import user_path
from ctxlab.core.trace import Trace
from ctxlab.transcripts import SessionFile, list_sessions, load, sample
from ctxlab.transcripts.listing import projects_folder

SESSION_HELP = "a transcript's path, `latest`, a row of `ctxlab inspect`, or the start of an id"
NEWEST = 20  # so many sessions are listed
ROW = re.compile(r"[1-9][0-9]{0,2}")  # four digits or more begin an id
LONGEST_PROJECT_NAME = 200  # Claude Code cuts a longer folder name here, and adds a hash


def add_session_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", nargs="?", metavar="SESSION", help=SESSION_HELP)
    parser.add_argument("--sample", action="store_true", help="use ctxlab's sample session")


def add_overwrite(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--overwrite", action="store_true", help="replace the output file, whatever it holds"
    )


def load_session(args: argparse.Namespace) -> Trace:
    """Load the session that the arguments of `add_session_arguments` name."""
    path = chosen_path(args)
    if args.sample:
        return sample()
    if path is None:
        raise CtxlabError(f"Name a session: {SESSION_HELP}. Or try --sample.")
    return load(path)


def chosen_path(args: argparse.Namespace) -> Path | None:
    """The file or folder that SESSION names, or None if there is no SESSION."""
    if args.session is not None and args.sample:
        raise CtxlabError("Give either a session or --sample, not both.")
    return None if args.session is None else find(args.session)


def find(word: str) -> Path:
    """The file or folder that `word` names. Only a bare word is looked for among the sessions."""
    if not word.strip():
        raise CtxlabError(f"The session's name is empty. Give {SESSION_HELP}.")
    path = user_path(word)
    if os.path.lexists(path):
        return path
    if not re.fullmatch(r"[\w-]+", word):
        raise CtxlabError(f"{word} does not exist.")
    if word == "latest":
        return latest()
    sessions = list_sessions()
    if ROW.fullmatch(word):
        rows = list(islice(listed(sessions), int(word)))
        if len(rows) < int(word):
            raise CtxlabError(f"There is no row {word}; `ctxlab inspect` lists {len(rows)}.")
        return rows[-1].path
    found = [each.path for each in sessions if each.path.stem.lower().startswith(word.lower())]
    found = [path for path in found if path.stem == word] or found
    if not found:
        rows = list(islice(listed(sessions), NEWEST))
        found = [row.path for row in rows if word.casefold() in _shown_words(row)]
    if not found:
        raise CtxlabError(
            f"There is no file named {word}, and no session in {projects_folder()} has an id "
            "that starts so, or is listed with that word. `ctxlab inspect` lists the sessions."
        )
    if len(found) > 1:
        paths = "".join(f"\n  {path}" for path in found[:5])
        raise CtxlabError(
            f"{len(found)} sessions match {word}. Give a row, or more of an id:{paths}"
        )
    return found[0]


def _shown_words(row: SessionFile) -> list[str]:
    """The words of a row's title, and its project's name, whole and in parts."""
    project = PureWindowsPath(row.project).name  # it knows both slashes
    return [project.casefold(), *re.findall(r"\w+", f"{row.title} {project}".casefold())]


def listed(sessions: list[SessionFile]) -> Iterator[SessionFile]:
    """The rows of the list: the files that hold a conversation."""
    return (session for session in sessions if session.has_messages)


def latest() -> Path:
    """The newest session that ran in this folder, or else above it in the same git repository."""
    here = Path.cwd()
    above = [here, *here.parents]
    root = next((folder for folder in above if (folder / ".git").exists()), here)
    sessions = list_sessions()
    for folder in above[: above.index(root) + 1]:
        name = re.sub(r"[^A-Za-z0-9]", "-", str(folder))[:LONGEST_PROJECT_NAME]
        own = [each for each in sessions if each.path.parent.name[:LONGEST_PROJECT_NAME] == name]
        if newest := next(listed(own), None):
            return newest.path
    raise CtxlabError(
        f"Claude Code has no session for {here}. Run this in your project's folder, or choose "
        "from the list that `ctxlab inspect` prints."
    )


def only_with(args: argparse.Namespace, needed: str, *flags: str) -> None:
    """Refuse each of `flags` if it was given without the flag `needed`."""
    for flag in flags:
        if _given(args, flag) and not _given(args, needed):
            raise CtxlabError(f"{flag} goes with {needed}.")


def refuse(args: argparse.Namespace, situation: str, *flags: str) -> None:
    """Refuse each of `flags` that was given, because it can do nothing in this situation."""
    for flag in flags:
        if _given(args, flag):
            raise CtxlabError(f"{flag} does not apply to {situation}.")


def _given(args: argparse.Namespace, flag: str) -> bool:
    """Whether the user gave a flag whose default is None or False."""
    value = getattr(args, flag.removeprefix("--").replace("-", "_"))
    return value is not None and value is not False
