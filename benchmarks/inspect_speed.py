"""Times `ctxlab inspect --json` on real sessions chained into one large transcript.

    python benchmarks/inspect_speed.py FOLDER [--megabytes 75] [--peer NAME=COMMAND ...]

FOLDER holds Claude Code transcripts. Each job is a whole process, run in turn with the others,
and its best CPU time counts. In a peer's command, {} stands for the file, and HOME is a scratch
folder whose .claude holds only that file. Needs a Unix, for `os.wait4`.
"""

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

BARE = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
IDS = re.compile(rb'"((?:msg|toolu|req)_\w+|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})"')


def chain(folder: Path, target: Path, megabytes: float) -> None:
    """Each session carries on from the one before. Ids are made unique, as sessions recur."""
    sessions = [p for p in sorted(folder.rglob("*.jsonl")) if not p.name.startswith("agent-")]
    if not sessions:
        sys.exit(f"{folder} holds no transcripts.")
    last = None
    with target.open("wb") as out:
        for number, path in enumerate(cycle(sessions)):
            first = True
            for line in IDS.sub(rb'"\g<1>%04x"' % number, path.read_bytes()).splitlines():
                try:
                    record = json.loads(line)
                except ValueError:
                    continue  # the bare loop would stop at it
                if "sessionId" in record:
                    record["sessionId"] = target.stem
                if "uuid" in record and not record.get("isSidechain"):
                    if first:
                        record["parentUuid"], first = last, False
                    last = record["uuid"]
                text = json.dumps(record, ensure_ascii=False, separators=(",", ":"))
                out.write(text.encode(errors="replace") + b"\n")
                if out.tell() >= megabytes * 1e6:
                    return


def measure(command: list[str], home: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes, with no cache from an earlier run."""
    with tempfile.TemporaryDirectory() as fresh:
        Path(fresh, ".claude").symlink_to(home / ".claude")
        env = {"PATH": os.environ["PATH"], "HOME": fresh, "CLAUDE_CONFIG_DIR": f"{fresh}/.claude"}
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=env, cwd=fresh)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{shlex.join(command)} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (
        1e6 if sys.platform == "darwin" else 1e3
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--megabytes", type=float, default=75)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        file = home / ".claude/projects/-bench/00000000-0000-4000-8000-000000000000.jsonl"
        file.parent.mkdir(parents=True)
        chain(args.folder, file, args.megabytes)
        jobs = {
            "json.loads of each line": [sys.executable, "-c", BARE, str(file)],
            "ctxlab inspect --json": [
                sys.executable,
                "-m",
                "ctxlab",
                "inspect",
                str(file),
                "--json",
            ],
        }
        for name, _, command in (peer.partition("=") for peer in args.peer):
            jobs[name] = [word.replace("{}", str(file)) for word in shlex.split(command)]
        runs = [{name: measure(job, home) for name, job in jobs.items()} for _ in range(args.runs)]
    best = {name: min(run[name] for run in runs) for name in jobs}
    floor = next(iter(best.values()))[0]
    print(f"{args.megabytes:g} MB of chained sessions, best of {args.runs}")
    for name, (cpu, megabytes) in best.items():
        print(f"  {name:<26}{cpu:6.2f} s CPU {cpu / floor:6.2f}x {megabytes:6.0f} MB")


if __name__ == "__main__":
    main()
