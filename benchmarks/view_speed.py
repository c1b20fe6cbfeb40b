"""Times each view, tab, chart and slash command on one real session, and on chains of them.

    python -m benchmarks.view_speed FOLDER [--megabytes 7.5 75] [--only WORD ...]

FOLDER holds Claude Code transcripts, and its largest is the one session. Each job has a process
of its own. It is timed after the file is loaded. Needs a Unix.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from traitlets.config import Config

import ctxlab
from benchmarks.inspect_speed import chain
from ctxlab import charts, widgets
from ctxlab.widgets.parts import Parts
from ctxlab.widgets.wire import to_json

Job = Callable[[], object]
PHRASE = "go test"
VIEWS = [name for name in widgets.__all__ if name[0].isupper() and name != "TraceView"]
CHARTS = ("comparison", "sankey", "timeline")  # those that draw one trace
PARTS = ("labels", "search", "flow", "rankings", "cost", "bill", "summary", "lost", "facts")
PARTS += ("find", "advice")


def view(name: str, file: Path) -> Job:
    trace = ctxlab.load(file)
    return lambda: getattr(widgets, name)(trace)._repr_mimebundle_()


def part(name: str, file: Path) -> Job:
    trace = ctxlab.load(file)
    step = trace.events.index(trace.compactions[-1]) if trace.compactions else 0
    argument = {"search": PHRASE, "find": PHRASE, "summary": step, "lost": step}.get(name)
    return lambda: to_json(Parts(trace).answer(name, argument, True))


def chart(name: str, file: Path) -> Job:
    trace, draw = ctxlab.load(file), getattr(charts, name)
    return lambda: draw(trace)._repr_mimebundle_()


def slash(name: str, file: Path) -> Job:
    shell = InteractiveShell.instance(config=Config(HistoryManager={"enabled": False}))
    shell.run_line_magic("load_ext", "ctxlab")

    def run(cell: str) -> None:
        with capture_output():
            shell.run_cell(cell).raise_error()

    if name == "/load":
        return partial(run, f"/load {file}")
    run(f"/load {file}")
    return partial(run, name)


def timed(prepare: Callable[[Path], Job], file: Path) -> tuple[float, float]:
    """CPU seconds and the process's peak megabytes."""
    job = prepare(file)
    started = time.process_time()
    job()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return time.process_time() - started, peak / (1e6 if sys.platform == "darwin" else 1e3)


def in_python(prepare: Callable[[Path], Job], file: Path) -> tuple[float, float]:
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(timed, prepare, file).result()


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--megabytes", type=float, nargs="*", default=[7.5, 75])
    parser.add_argument("--only", nargs="+", default=[""], metavar="WORD")
    args = parser.parse_args()
    groups = {view: VIEWS, part: PARTS, chart: CHARTS, slash: ("/load", "/context")}
    jobs = {
        f"{prepare.__name__} {name}": partial(in_python, partial(prepare, name))
        for prepare, names in groups.items()
        for name in names
    }
    with tempfile.TemporaryDirectory() as scratch:
        files = [max(args.folder.resolve().rglob("*.jsonl"), key=lambda p: p.stat().st_size)]
        for megabytes in args.megabytes:
            files.append(Path(scratch, f"{megabytes}.jsonl"))
            chain(args.folder, files[-1], megabytes)
        print(" " * 40 + "".join(f"{file.stat().st_size / 1e6:14.1f} MB" for file in files))
        for name, job in jobs.items():
            if any(word in name for word in args.only):
                cells = ("{:8.2f} s{:4.0f} MB".format(*job(file)) for file in files)
                print(f"{name:<40}{''.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
