"""What a compaction did to the work: the last result, and what went wrong next."""

import json
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from ctxlab.analysis.losses.said import MISSING, Loss, Remains, overall, tally
from ctxlab.analysis.traffic import calls_by, traffic
from ctxlab.analysis.wording import sentences
from ctxlab.core.blocks import Block
from ctxlab.core.trace import Trace
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted
from ctxlab.text.prose import names

NEXT_CALLS = 20  # how far past a compaction its effects are looked for
_UNREAD = re.compile(r"not been read yet|read it first", re.IGNORECASE)
_TROUBLE = re.compile(r"\b(?:error|fail|failed|panic|exception|fatal)\b", re.IGNORECASE)
_RECEIPT = re.compile(r"Edit|Write|PlanMode|Todo|^Task[A-Z]")  # tools that only say "done"
_HABIT = re.compile(r"(?:git (?:status|diff|log|branch)|ls|pwd)\b")  # asked for its news
LINES = 200  # of a long result, so many are judged at each end


class Exchange(NamedTuple):
    """A tool call and its result."""

    step: int
    number: int  # of the model call that made it, from 1
    call: Block
    result: Block
    reread: bool  # it reads a file that the session had read before

    @property
    def failed(self) -> bool:
        """A call that the user rejected did not fail."""
        return bool(self.result.data.get("is_error")) and not self.result.user_words

    @property
    def key(self) -> tuple[str, str, str]:
        """Equal for the same call with the same outcome."""
        arguments = self.call.data.get("input")
        if isinstance(arguments, dict):
            arguments = {name: value for name, value in arguments.items() if name != "description"}
        return self.call.tool, json.dumps(arguments, sort_keys=True), self.result.text

    def quote(self, line: str = "") -> str:
        """The call, and a line of its result: by default, the start."""
        subject = self.call.path or one_line(self.call.text.partition("\n")[0], 100)
        line = re.sub(r"</?tool_use_error>", "", line or self.result.text[:500])
        outcome = "" if _reads(self.call) and not self.failed else f" → {one_line(line, 160)}"
        return f"{self.call.tool} {subject}{outcome}"


class Rates(NamedTuple):
    calls: int
    rereads: int
    failures: int


def exchanges_of(trace: Trace) -> list[Exchange]:
    found: list[Exchange] = []
    open_calls: dict[str, Block] = {}
    read: set[str] = set()
    seen: set[int] = set()
    for step, _, _, came in traffic(trace):
        for block in came:
            if block.kind == "call" and block.id not in seen:
                open_calls[str(block.data.get("id"))] = block
                seen.add(block.id)
            elif call := open_calls.pop(str(block.data.get("tool_use_id")), None):
                reread = _reads(call) and call.path in read
                found.append(Exchange(step, calls_by(trace, step), call, block, reread))
                read.update([call.path] if _reads(call) else [])
    return found


def between(exchanges: Sequence[Exchange], start: int, end: int) -> Sequence[Exchange]:
    """Those after step `start`, up to and including step `end`."""
    first, last = (bisect_right(exchanges, at, key=lambda e: e.step) for at in (start, end))
    return exchanges[first:last]


def rates(trace: Trace, exchanges: Sequence[Exchange], start: int, end: int) -> Rates:
    chosen = between(exchanges, start, end)
    calls = calls_by(trace, end) - calls_by(trace, start)
    return Rates(calls, sum(e.reread for e in chosen), sum(e.failed for e in chosen))


def last_result(
    trace: Trace,
    step: int,
    removed: Sequence[Exchange],
    following: Sequence[Exchange],
    remains: Remains,
) -> Iterator[Loss]:
    """Output that arrived just before the compaction, so that no call of the agent was sent it."""
    last_call = calls_by(trace, step)
    unseen = [e for e in removed if e.number == last_call and not e.result.user_words]
    rows = [row for exchange in unseen for row in _unseen(exchange, following, remains)]
    if rows:
        yield max(rows, key=lambda row: row.weight)


def _unseen(exchange: Exchange, following: Sequence[Exchange], remains: Remains) -> Iterator[Loss]:
    detail = "It came just before the compaction, so only the summariser saw it."
    call, result, failed = exchange.call, exchange.result, exchange.failed
    if _RECEIPT.search(call.tool) and not failed:
        return
    if _reads(call):  # a client may put files back unrecorded, so only a second read shows a loss
        again = next((e for e in following if e.reread and e.call.path == call.path), None)
        if again is None:
            return
        detail += f" It read the file again at call {again.number:,}."
    lines = [line for line in sentences(result.text) if len(line) > 10]
    verdicts = {line: remains.judge(line) for line in lines[:LINES] + lines[LINES:][-LINES:]}
    lost = [line for line, verdict in verdicts.items() if verdict == MISSING]
    telling = [line for line in lost if failed or not remains.names.issuperset(names(line))]
    # A summary can give the upshot of an ordinary result in few words, so more of it must be gone.
    if telling and len(lost) >= (0.5 if failed or _reads(call) else 0.75) * len(verdicts):
        line = next(filter(_TROUBLE.search, telling if call.tool == "Bash" else ()), telling[0])
        counts = Counter(verdicts.values())
        verdict = overall(counts)
        detail += f" Its lines: {tally(counts)}."
        yield Loss("last result", verdict, detail, exchange.quote(line), result.id, 2.4 + failed)


def went_wrong(removed: Sequence[Exchange], following: Sequence[Exchange]) -> Iterator[Loss]:
    """Only trouble that points back at something removed: tests fail for reasons of their own."""
    paths = {exchange.call.path for exchange in removed} - {""}
    unread = [e for e in following if e.failed and _UNREAD.search(e.result.text[:500])]
    if unread := [exchange for exchange in unread if exchange.call.path in paths]:
        why = "The agent edited a file whose contents had left the context."
        yield _row("failed call", unread, why, 3.2)
    earlier = {exchange.key for exchange in removed}
    again = [e for e in following if e.key in earlier and e not in unread]
    if failed := [exchange for exchange in again if exchange.failed]:
        yield _row("failed call", failed, "It had failed in the same way before.", 3.4)
    # Once files have changed, running a check again is only good sense.
    unchanged = takewhile(lambda e: not re.search("Edit|^Write", e.call.tool), following)
    if looked := [e for e in unchanged if e.key in earlier and _fetches(e)]:
        yield _row("repeated call", looked, "It had given the same output before.", 2.2)


def _reads(call: Block) -> bool:
    return call.tool.casefold() == "read" and bool(call.path)


def _fetches(exchange: Exchange) -> bool:
    """Whether a call was made to learn something that stays true. Re-reads are counted apart."""
    call = exchange.call
    routine = _RECEIPT.search(call.tool) or _HABIT.match(call.text) or _reads(call)
    return not routine and not exchange.failed and len(exchange.result.text) > 40


def _row(what: str, exchanges: list[Exchange], why: str, weight: float) -> Loss:
    first, others = exchanges[0], len(exchanges) - 1
    more = f", and {counted(others, 'other')} like it" if others else ""
    detail = f"At call {first.number:,}{more}. {why}"
    return Loss(what, "afterwards", detail, first.quote(), first.result.id, weight)


def dropped_names(
    removed: Sequence[Block], remains: Remains, following: Sequence[Exchange]
) -> tuple[int, list[str]]:
    """How many names and numbers left the context, and those that later calls used again."""
    dropped = {name for block in removed for name in names(block.text)}
    dropped -= remains.names
    # A number alone on its line is an argument such as a timeout, and nothing recalled.
    lines = (line for e in following for line in e.call.text.splitlines() if not line.isdigit())
    again = (name for line in lines for name in names(line) if name in dropped)
    return len(dropped), list(dict.fromkeys(again))
