"""Times `ctxlab.load` on transcripts in which every second exchange was taken back.

python -m benchmarks.rewind_speed
"""

import tempfile
import time
import timeit
from functools import partial
from pathlib import Path

import ctxlab
from tests.support.transcript import Transcript


def write(path: Path, rewinds: int) -> Path:
    t = Transcript()
    for number in range(rewinds):
        t.user(f"Question {number}")
        kept = t.reply("An answer.", 20_000 + 20 * number)
        t.user("A wrong turn")
        t.reply("Another answer.", 20_010 + 20 * number)
        t.last = kept
    return t.write(path)


def main() -> None:
    print("Loading a transcript with many rewinds, best of 3")
    with tempfile.TemporaryDirectory() as folder:
        for rewinds in (300, 3_000, 30_000):
            load = partial(ctxlab.load, write(Path(folder, "session.jsonl"), rewinds))
            cpu = min(timeit.repeat(load, timer=time.process_time, number=1, repeat=3))
            print(f"  {rewinds:>6,} rewinds {cpu:6.2f} s CPU")


if __name__ == "__main__":
    main()
