"""`ctxlab history` beside a bare `json.loads` pass, ccusage and codeburn, on about 300 MB.

    python -m benchmarks.history_speed FOLDER [--peers node_modules/.bin]

The Claude Code transcripts in FOLDER are copied, with new ids, until there are enough. Each job
is a whole process, and its CPU time includes its workers'. A first run starts with no cache.
"""

import argparse
import compileall
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import ctxlab
from ctxlab.transcripts import list_sessions

BARE_PASS = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb"):
        try:
            json.loads(line)
        except ValueError:
            pass
"""
# Each tool's arguments, and where its JSON has the total in dollars.
PEERS = {
    "ccusage": ("claude session --offline --json", ("totals", "totalCost")),
    "codeburn": ("report --format json --from 2025-01-01", ("overview", "cost")),
}
CTXLAB = [sys.executable, "-m", "ctxlab", "history"]
UUID_START = re.compile(rb"\b[0-9a-f]{2}(?=[0-9a-f]{6}-[0-9a-f]{4}-)")


def build_archive(folder, projects, megabytes):
    """Copy the sessions until they fill `megabytes`. Returns the sessions and bytes written."""
    sessions = list_sessions(folder)
    paths = sorted({path for session in sessions for path in (session.path, *session.files)})
    size = sum(path.stat().st_size for path in paths)
    copies = max(1, round(megabytes * 1e6 / size))
    homes = sorted({session.path.parent for session in sessions}, key=lambda p: -len(p.parts))
    for copy in range(copies):
        for path in paths:
            home = next(home for home in homes if path.is_relative_to(home))
            name = renamed(os.fsencode(path.relative_to(home)), copy)
            target = projects / f"project-{homes.index(home)}-{copy}" / os.fsdecode(name)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(renamed(path.read_bytes(), copy))
    return len(sessions) * copies, size * copies


def renamed(data, copy):
    """New ids for sessions, responses and requests, or every tool would count a copy once."""
    data = UUID_START.sub(lambda found: b"%02x" % ((int(found[0], 16) + copy) % 256), data)
    return data.replace(b'"msg_', b'"msg_%d' % copy).replace(b'"req_', b'"req_%d' % copy)


def run(command, config, home):
    """Returns the wall time, the CPU time, the largest process's MB, and what was printed."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    env |= {"HOME": str(home), "CLAUDE_CONFIG_DIR": str(config)}
    with tempfile.TemporaryFile() as out:
        started = time.perf_counter()
        process = subprocess.Popen(command, env=env, stdout=out, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - started
        if status:
            sys.exit(f"{command} failed.")
        out.seek(0)
        return wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, out.read()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument(
        "--peers", type=Path, help="the folder of the ccusage and codeburn commands"
    )
    parser.add_argument("--megabytes", type=float, default=300)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    compileall.compile_dir(Path(ctxlab.__file__).parent, quiet=1)  # as installing it does
    with tempfile.TemporaryDirectory() as work:
        config, home = Path(work, "config"), Path(work, "home")
        with ProcessPoolExecutor(1) as pool:  # a job inherits this process's peak memory
            built = pool.submit(build_archive, args.folder, config / "projects", args.megabytes)
            sessions, size = built.result()
        tools = {
            "ctxlab --json": ([*CTXLAB, "--json"], ("total", "dollars")),
            "ctxlab": (CTXLAB, ()),
        }
        for name, (arguments, total) in PEERS.items():
            if args.peers and (args.peers / name).exists():
                tools[name] = ([args.peers / name, *arguments.split()], total)
        results, totals = {}, {}
        for _ in range(args.rounds):  # in turns, so that a busy spell slows them all alike
            bare = run([sys.executable, "-c", BARE_PASS, config], config, home)
            results.setdefault("json.loads on every line", []).append(bare)
            for name, (command, keys) in tools.items():
                shutil.rmtree(home, ignore_errors=True)
                home.mkdir()
                for which in ("first run", "later run"):
                    results.setdefault(f"{name}, {which}", []).append(run(command, config, home))
                if keys:
                    report = json.loads(results[f"{name}, later run"][-1][3])
                    totals[name] = report[keys[0]][keys[1]]

    print(f"{sessions} sessions, {size / 1e6:.0f} MB; the median of {args.rounds} rounds")
    print(f"{'':28}{'wall s':>8}{'CPU s':>8}{'× bare':>8}{'MB':>6}")
    bare_cpu = median(result[1] for result in results["json.loads on every line"])
    for name, runs in results.items():
        wall, cpu, memory = (median(result[at] for result in runs) for at in range(3))
        print(f"{name:28}{wall:8.2f}{cpu:8.2f}{cpu / bare_cpu:8.2f}{memory:6.0f}")
    print("Totals: " + ", ".join(f"{name} ${total:,.2f}" for name, total in totals.items()))


if __name__ == "__main__":
    main()
