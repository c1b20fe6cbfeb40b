"""How much more an agent reads again after a compaction than it does in any case.

    python -m benchmarks.rereading FOLDER

It counts the reads, in the next 40 calls, of files that were read or written before. It does so
after each real compaction, and for comparison where a context passed 90,000 tokens and was not
compacted. The difference is what ctxlab/analysis/compare/rereading.py charges for a compaction.
"""

import sys
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

import ctxlab
from ctxlab.claude_code import READ_TOOLS
from ctxlab.core.blocks import Block
from ctxlab.core.events import Added, Compacted, Event
from ctxlab.core.trace import Trace

CALLS, FULL, WARMED_UP = 40, 90_000, 15


def results(events: Sequence[Event], tools: Sequence[str]) -> Iterator[Block]:
    added = (block for event in events if isinstance(event, Added) for block in event.blocks)
    return (block for block in added if block.kind == "result" and block.tool in tools)


def reread(trace: Trace, start: int, cut: int, end: int) -> Iterator[tuple[int, int]]:
    """The reads and their tokens after `cut`, if enough calls follow it before `end`."""
    following = [call.step for call in trace.calls if cut < call.step < end]
    if len(following) >= CALLS:
        known = {block.path for block in results(trace.events[start:cut], (*READ_TOOLS, "Write"))}
        ahead = trace.events[cut : [*following, end][CALLS]]
        again = [block.tokens for block in results(ahead, READ_TOOLS) if block.path in known]
        yield len(again), sum(again)


def main(folders: list[str]) -> None:
    compacted: list[tuple[int, int]] = []
    usual: list[tuple[int, int]] = []
    for file in (file for folder in folders for file in ctxlab.list_sessions(folder)):
        if not file.has_messages:
            continue
        trace = ctxlab.load(file)
        steps = [step for step, event in enumerate(trace.events) if isinstance(event, Compacted)]
        stretches = list(pairwise([0, *steps, len(trace.events)]))
        for (start, cut), (_, end) in pairwise(stretches):
            compacted += reread(trace, start, cut, end)
        for start, end in stretches:
            calls = [call for call in trace.calls if start < call.step < end]
            full = next((n for n, call in enumerate(calls) if call.context_tokens > FULL), 0)
            if full > WARMED_UP:
                usual += reread(trace, start, calls[full].step - 1, end)
    for name, found in (("After a compaction", compacted), ("With none", usual)):
        reads, tokens = map(fmean, zip(*found or [(0, 0)], strict=True))
        print(f"{name}: {reads:.1f} reads, {tokens:,.0f} tokens ({len(found)} places)")


if __name__ == "__main__":
    main(sys.argv[1:])
