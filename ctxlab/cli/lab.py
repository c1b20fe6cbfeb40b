"""`ctxlab lab`: the lessons, or a transcript, in JupyterLab."""

import argparse
from pathlib import Path

from ctxlab.cli.lab_folder import TOUR, copy_lessons, jupyter_arguments, notebook_on
from ctxlab.cli.terminal import plain
from ctxlab.text.numbers import counted

FOLDER = "~/ctxlab-lessons"
PASSED_WITH_VALUE = ("port", "ip", "browser", "config")  # declared, so no value is taken for FILE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.allow_abbrev = False
    parser.epilog = "Other options go to JupyterLab: --no-browser, or any --Name.setting=value."
    parser.add_argument("file", nargs="?", metavar="FILE", help="a transcript to open")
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
    folder = Path(args.dir).expanduser().absolute()
    if args.file is not None:
        from ctxlab.transcripts import load

        load(args.file)  # so that a bad file is refused before anything starts
    if args.check:
        from ctxlab.cli.lab_check import check

        return check(folder, args.file)
    copied, changed = copy_lessons(folder)
    print(f"The lessons are in {plain(str(folder))} ({counted(copied, 'new file')}).", flush=True)
    if changed:
        print(f"Kept your version of {counted(changed, 'file')}; delete one for a fresh copy.")
    first = TOUR if args.file is None else notebook_on(args.file, folder)
    if not args.copy:
        from jupyterlab.labapp import LabApp

        given = [f"--{n}={getattr(args, n)}" for n in PASSED_WITH_VALUE if getattr(args, n)]
        LabApp.launch_instance(jupyter_arguments(folder, first, [*given, *args.others]))
    return 0
