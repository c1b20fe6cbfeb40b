"""The places in a session at which summarisers are tried: its compactions, or even cuts."""

import hashlib
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise

from msgspec.structs import replace

from ctxlab.analysis.handoff import history_of
from ctxlab.core.blocks import Block, text_block, to_messages, total
from ctxlab.core.events import Added, Called, Compacted
from ctxlab.core.frozen import Json, thaw
from ctxlab.core.rules import call_id, is_answer, round_starts
from ctxlab.core.tokens import count_tokens
from ctxlab.core.trace import Trace
from ctxlab.stages.compaction.summarise import readable

ROUNDS_AHEAD = 15  # what is written in so many rounds shows what was still needed
LARGEST_BUDGET, SMALLEST_BUDGET = 3_000, 200  # at a cut, where no real summary sets the size
SHRINK = 4  # within those limits, a cut's summary may take a quarter of what it replaces
CUT = re.compile(r"round (\d+)")  # a cut's id: it comes before this reply of the agent's
_SPOKEN = ("prompt", "reply", "call")


@dataclass(frozen=True, repr=False)
class ScoreCase:
    """One place at which a summary is written."""

    id: str  # the id of the summary's row, or else "compaction 2"; for a cut, "round 57"
    blocks: list[Block]  # what the summary replaces
    later: list[Block]  # what the user and the agent wrote next
    budget: int  # o200k tokens
    previous: "ScoreCase | None"  # the case whose summary this one builds on
    recorded: str = ""  # the summary that the client really wrote
    instructions: str = ""  # those that the user gave to /compact

    @property
    def fingerprint(self) -> str:
        """Equal for the copies of one case that a fork or a resume leaves in several files."""
        own = self.recorded or "".join(block.text for block in self.blocks)
        text = "\n".join([self.id, own, self.blocks[-1].text])
        return hashlib.sha256(text.encode(errors="replace")).hexdigest()

    def messages(self, summary_so_far: str = "") -> list[Json]:
        """What a session would show its summariser, built on that summariser's own last summary."""
        blocks = self.blocks
        if summary_so_far:
            own = Block(0, "user", "summary", text_block(summary_so_far), 0)
            blocks = [own, *(block for block in blocks if block.kind != "summary")]
        messages: list[Json] = thaw(to_messages(_sendable(readable(blocks))))
        return messages


def real_cases(trace: Trace) -> Iterator[ScoreCase]:
    """Each compaction whose summary can be read. The summary's size is the budget."""
    by_summary_block: dict[int, ScoreCase] = {}
    steps = [step for step, event in enumerate(trace.events) if isinstance(event, Compacted)]
    for number, (step, event) in enumerate(zip(steps, trace.compactions, strict=True), 1):
        context = trace.view_at(step - 1).blocks if step else []
        if not (event.summary.strip() and any(block.kind in _SPOKEN for block in context)):
            continue
        built_on = (by_summary_block[b.id] for b in context if b.id in by_summary_block)
        case = ScoreCase(
            id=event.id or f"compaction {number}",
            blocks=[trace.blocks.get(block.whole_id, block) for block in context],
            later=list(_written_after(trace, step)),
            budget=count_tokens(event.summary),
            previous=next(built_on, None),
            recorded=event.summary,
            instructions=event.instructions,
        )
        by_summary_block.update({b.id: case for _, b in event.shown if b.kind == "summary"})
        yield case


def even_cuts(trace: Trace, count: int) -> list[int]:
    """The rounds before which to cut, so that the conversation falls into equal parts."""
    blocks = _conversation(trace)
    ends = [0, *accumulate(block.tokens for block in blocks)]
    sizes = [ends[start] for start in round_starts(blocks)]
    wanted = (ends[-1] * part / (count + 1) for part in range(1, count + 1))
    rounds = {min(bisect_left(sizes, size) + 1, len(sizes)) for size in wanted}
    return sorted(rounds - {0, 1})  # before the first reply, there is nothing to sum up


def cut_cases(trace: Trace, rounds: Iterable[int]) -> Iterator[ScoreCase]:
    """A case before each of these rounds, counted from 1. The real compactions play no part."""
    blocks = _conversation(trace)
    starts = round_starts(blocks)
    places = {starts[number - 1]: number for number in rounds if 1 < number <= len(starts)}
    case = None
    for start, end in pairwise([0, *sorted(places)]):
        ahead = starts[places[end] - 1 + ROUNDS_AHEAD :]
        later = [b for b in blocks[end : ahead[0] if ahead else None] if b.kind in _SPOKEN]
        budget = min(LARGEST_BUDGET, max(SMALLEST_BUDGET, total(blocks[:end]) // SHRINK))
        case = ScoreCase(f"round {places[end]}", blocks[start:end], later, budget, previous=case)
        yield case


def _conversation(trace: Trace) -> list[Block]:
    """All that was said. A summary stays only if the file starts from it."""
    blocks = history_of(trace)
    first = next((block for block in blocks if block.kind in ("summary", *_SPOKEN)), None)
    return [block for block in blocks if block.kind != "summary" or block is first]


def _written_after(trace: Trace, step: int) -> Iterator[Block]:
    calls = 0
    for event in trace.events[step + 1 :]:
        calls += isinstance(event, Called)
        if calls > ROUNDS_AHEAD or isinstance(event, Compacted):
            return
        if isinstance(event, Added):
            yield from (block for block in event.blocks if block.kind in _SPOKEN)


def _sendable(blocks: list[Block]) -> list[Block]:
    """Leave out what a transcript can hold and the API refuses, as a summariser may call it."""
    calls = {call_id(block) for block in blocks if block.kind == "call"}
    answered = {call_id(block) for block in blocks if is_answer(block)}
    kept = []
    for block in blocks:
        if block.data.get("type") == "tool_use" and call_id(block) not in answered:
            continue
        if is_answer(block) and call_id(block) not in calls:  # its call is not in the file
            block = replace(block, kind="injected", data=text_block(block.text))
            block = readable([replace(block, user_words="")])[0]
        if block.data.get("type") != "text" or block.text.strip():
            kept.append(block)
    if kept and kept[0].role != "user":
        note = Block(0, "user", "injected", text_block("The transcript starts here."), 0)
        kept = [*readable([note]), *kept]
    return kept
