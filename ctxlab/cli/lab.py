"""`ctxlab lab`: the lessons, or a transcript, in JupyterLab."""

import argparse
import sys
from contextlib import suppress
from pathlib import Path

from ctxlab.cli import choose
from ctxlab.cli.lab_folder import jupyter_arguments, notebook_following, notebook_on
from ctxlab.cli.lessons import TOUR, copy_lessons
from ctxlab.cli.terminal import plain
from ctxlab.core.errors import CtxlabError
from ctxlab.core.paths import user_path
from ctxlab.text.numbers import counted
from ctxlab.transcripts import load

FOLDER = "~/ctxlab-lessons"
PASSED_WITH_VALUE = ("port", "ip", "browser", "config")  # declared, or a value is taken for SESSION


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False
    parser.epilog = "Other options go to JupyterLab: --no-browser, or any --Name.setting=value."
    choose.add_session_arguments(parser)
    parser.add_argument("--follow", action="store_true", help="watch the session that is running")
    parser.add_argument(
        "--dir", default=FOLDER, help=f"where your copy of the lessons is (default: {FOLDER})"
    )
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--check", action="store_true", help="only check that all will run")
    instead.add_argument("--copy", action="store_true", help="only copy the lessons")
    for name in PASSED_WITH_VALUE:
        parser.add_argument(f"--{name}", help="as for JupyterLab")
    parser.set_defaults(others=[])


def run(args: argparse.Namespace) -> int:
    folder = user_path(args.dir).absolute()
    given = [f"--{n}={getattr(args, n)}" for n in PASSED_WITH_VALUE if getattr(args, n)]
    for_jupyter = [*given, *args.others]
    useless = [option for option in for_jupyter if option != "--allow-root"]  # `make lab` adds it
    if useless and (args.check or args.copy):
        raise CtxlabError(f"{useless[0]} does not apply to --check or --copy.")
    if args.follow:
        choose.refuse(args, "--follow", "--sample", "--check")
    path = choose.chosen_path(args)
    if path and not (args.follow and path.is_dir()):
        load(path)  # so that a bad file is refused before anything starts
    if args.check:
        from ctxlab.cli.lab_check import check

        choose.refuse(args, "--check", "--sample")
        return check(folder, path)

    _update_lessons(folder)
    if args.follow:
        first = notebook_following(path or _this_project(), folder)
    else:
        first = notebook_on(path, folder) if path or args.sample else TOUR
    if not args.copy:
        from jupyterlab.labapp import LabApp

        LabApp.launch_instance(jupyter_arguments(folder, first, for_jupyter))
    return 0


def _update_lessons(folder: Path) -> None:
    done = copy_lessons(folder)
    renewed = f", {done['renewed']} renewed" if done["renewed"] else ""
    print(f"The lessons are in {plain(str(folder))} ({counted(done['new'], 'new file')}{renewed}).")
    if done["beside"]:
        edited = counted(done["beside"], "file")
        print(f"Kept your version of {edited}. The new one is beside each, as NAME.new.ipynb.")
    sys.stdout.flush()  # before JupyterLab's own lines


def _this_project() -> Path | None:
    """Where Claude Code keeps the sessions of the project that we are in, if it has any."""
    with suppress(CtxlabError):
        return choose.latest().parent
    return None
