"""Importing, summarising and replaying, each also at ten times the size.

python -m benchmarks.speed [FOLDER]

With a folder of transcripts, the text is theirs; without one, it is Python's standard library.
"""

import resource
import subprocess
import sys
import time
import tracemalloc
from collections.abc import Callable, Iterator
from itertools import cycle
from pathlib import Path

import ctxlab
from benchmarks.turn_speed import results
from ctxlab.core.frozen import Json


def source_messages(folder: str | None) -> Iterator[Json]:
    if folder is None:
        for n, text in enumerate(results(2_500)):
            call = {"type": "tool_use", "id": f"t{n}", "name": "Read", "input": {"part": n}}
            result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": text}
            yield {"role": "user", "content": [{"type": "text", "text": f"Read part {n}."}]}
            yield {"role": "assistant", "content": [call]}
            yield {"role": "user", "content": [result]}
        return
    for path in cycle(sorted(Path(folder).rglob("*.jsonl"))):
        if calls := ctxlab.replay(ctxlab.load(path), "none").calls:
            yield from calls[-1].messages


def conversation(folder: str | None, tokens: int, model: str | None) -> ctxlab.Session:
    """A session of at least this many tokens: o200k's, or with `model`, Claude's."""
    session, size = ctxlab.Session(policy="none", clock=ctxlab.Clock()), 0
    for message in source_messages(folder):
        before = len(session.view.blocks)
        (session.record if message["role"] == "assistant" else session.append)(message)
        size += sum(ctxlab.count_tokens(b.text, model) for b in session.view.blocks[before:])
        if size >= tokens:
            break
    return session


def measure(job: str, work: Callable[[], object]) -> None:
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append((time.process_time() - start) * 1_000)
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1] / 1e6
    tracemalloc.stop()
    print(f"{job:<52} first {times[0]:>5.0f} ms, again {min(times[1:]):>5.0f} ms, {peak:>4.0f} MB")


def process_milliseconds(code: str) -> float:
    def children() -> float:
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        return (used.ru_utime + used.ru_stime) * 1_000

    times = []
    for _ in range(5):
        start = children()
        subprocess.run([sys.executable, "-c", code], check=True)
        times.append(children() - start)
    return min(times)


def main(folder: str | None) -> None:
    for code in ("pass", "import ctxlab", "import ctxlab; ctxlab.Session()"):
        print(f"python -c {code!r:<42} whole process {process_milliseconds(code):.0f} ms")
    for tokens in (170_000, 1_700_000):
        messages = conversation(folder, tokens, None).view.messages()
        measure(f"summarize, {tokens:,} tokens", lambda m=messages: ctxlab.summarize(m))
    for tokens in (200_000, 2_000_000):
        trace = conversation(folder, tokens, "claude-opus-4-6").trace
        for policy in ("flood", "claude-code"):
            job = f"replay, {tokens:,} tokens, {policy} at 40,000"
            measure(job, lambda t=trace, p=policy: ctxlab.replay(t, p, 40_000))


if __name__ == "__main__":
    main(sys.argv[1] if sys.argv[1:] else None)
