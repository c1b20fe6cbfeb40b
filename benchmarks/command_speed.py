"""Times the commands on each real session of 3 to 4.1 MB, and on a chain of 75 MB.

    python -m benchmarks.command_speed FOLDER

Each job is a whole process, and the best CPU time of three counts. Needs a Unix.
"""

import sys
import tempfile
from pathlib import Path
from statistics import median

from benchmarks.inspect_speed import chain, measure

COMMANDS = {
    "inspect": ["inspect"],
    "inspect --find": ["inspect", "--find", "run the tests"],
    "inspect --losses": ["inspect", "--losses"],
    "inspect --advise": ["inspect", "--advise"],
    "inspect --html": ["inspect", "--html", "report.html"],
    "replay": ["replay"],
    "handoff": ["handoff"],
}


def seconds(words: list[str], file: Path) -> float:
    command = [sys.executable, "-m", "ctxlab", *words, str(file)]
    return min(measure(command, file.parent)[0] for _ in range(3))


def main(folder: Path) -> None:
    files = [path for path in folder.rglob("*.jsonl") if 3e6 <= path.stat().st_size <= 4.1e6]
    files = files or [max(folder.rglob("*.jsonl"), key=lambda path: path.stat().st_size)]
    with tempfile.TemporaryDirectory() as scratch:
        chain(folder, large := Path(scratch, "chain.jsonl"), 75)
        print(
            f"CPU time on {len(files)} sessions (median, and times a plain inspect), and at 75 MB"
        )
        plain: list[float] = []
        for name, words in COMMANDS.items():
            times = [seconds(words, file) for file in files]
            plain = plain or times
            ratios = [own / base for own, base in zip(times, plain, strict=True)]
            print(
                f"  {name:<18}{median(times):5.2f} s {median(ratios):4.1f}x "
                f"({min(ratios):.1f} to {max(ratios):.1f}) {seconds(words, large):6.2f} s",
                flush=True,
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
