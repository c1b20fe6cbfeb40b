"""What a compaction did to the work: what the agent fetched again, and what went wrong next."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ctxlab import claude_code
from ctxlab.analysis.losses.row import AFTERWARDS, MISSING, Loss
from ctxlab.analysis.readings import Context
from ctxlab.analysis.traffic import calls_by, traffic
from ctxlab.core.blocks import Block
from ctxlab.core.trace import Trace
from ctxlab.core.usage import Usage, cost_of
from ctxlab.summary.shell import telling_line
from ctxlab.text.display import one_line
from ctxlab.text.evidence import Claim
from ctxlab.text.names import names
from ctxlab.text.numbers import counted

NEXT_CALLS = 20  # how far past a compaction its effects are looked for

_UNREAD = re.compile(r"not been read yet|read it first", re.IGNORECASE)
_HABIT = re.compile(r"(?:git (?:status|diff|log|branch)|ls|pwd)\b")  # run again for its news
# "cat a.py", "sed -n '1,80p' a.py" or "nl -ba a.py | …". `tail` is left out: it is for logs' news.
_PRINTS_FILE = re.compile(
    r"(?:cd \S+ && )?(?:cat|nl|head|sed -n \S+)(?: -\w+(?: \d+)?)* (?P<path>[\w./~-]+)(?: \||\n|$)"
)
_ONLY_CONFIRM = (*claude_code.EDIT_TOOLS, *claude_code.TODO_TOOLS, claude_code.PLAN_TOOL)


class ToolUse(NamedTuple):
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
        return f"{self.call.tool} {subject} → {one_line(line, 160)}"

    def __repr__(self) -> str:
        return f"<Tool call at step {self.step}>"


class Rates(NamedTuple):
    calls: int
    rereads: int
    failures: int


class Rereading(NamedTuple):
    """What the agent fetched again after a compaction, because it had left the context."""

    tool_calls: int
    tokens: int  # of their results
    extra_calls: int  # model calls that asked for nothing else
    dollars: float | None  # estimated; None if the model's price is unknown


def tool_uses(trace: Trace) -> list[ToolUse]:
    found: list[ToolUse] = []
    open_calls: dict[str, Block] = {}
    read: set[str] = set()
    seen: set[int] = set()
    for step, _, _, came in traffic(trace):
        for block in came:
            if block.kind == "call" and block.id not in seen:
                open_calls[str(block.data.get("id"))] = block
                seen.add(block.id)
            elif call := open_calls.pop(str(block.data.get("tool_use_id")), None):
                path = _file_read(call)
                reread = path in read
                found.append(ToolUse(step, calls_by(trace, step), call, block, reread))
                read.update([path] if path else [])
    return found


def between(uses: Sequence[ToolUse], start: int, end: int) -> Sequence[ToolUse]:
    """Those after step `start`, up to and including step `end`."""
    first, last = (bisect_right(uses, at, key=lambda use: use.step) for at in (start, end))
    return uses[first:last]


def rates(trace: Trace, uses: Sequence[ToolUse], start: int, end: int) -> Rates:
    chosen = between(uses, start, end)
    calls = calls_by(trace, end) - calls_by(trace, start)
    return Rates(calls, sum(use.reread for use in chosen), sum(use.failed for use in chosen))


def rereading(trace: Trace, removed: Sequence[ToolUse], following: Sequence[ToolUse]) -> Rereading:
    """Count and price the fetching again of what was `removed`.

    The price has two parts. Each result is written to the cache once more. And a model call that
    asked for nothing else was an extra one: it read the cached context, and wrote its reply.
    """
    again = list(_fetched_again(removed, following))
    results = {use.result.id for use in again}
    extra = {use.number for use in again} - {
        u.number for u in following if u.result.id not in results
    }
    tokens = sum(use.result.tokens for use in again)
    calls = [trace.calls[number - 1] for number in extra if number]
    usage = Usage(
        cache_creation_input_tokens=tokens,
        cache_read_input_tokens=sum(call.context_tokens for call in calls),
        output_tokens=sum(call.usage.output_tokens for call in calls),
    )
    return Rereading(len(again), tokens, len(calls), cost_of(usage, trace.setup.model))


def _fetched_again(removed: Sequence[ToolUse], following: Sequence[ToolUse]) -> Iterator[ToolUse]:
    """The first read of a file that the agent had, and any call that repeats an old answer."""
    had = {use.call.path if use.call.tool == "Write" else _file_read(use.call) for use in removed}
    answers = {use.key for use in removed if _looks_up(use)}
    has_edited = False
    for use in following:
        has_edited |= use.call.tool in claude_code.EDIT_TOOLS and not use.failed
        if (path := _file_read(use.call)) and path in had and not use.failed:
            had.remove(path)
            yield use
        # Once files have changed, running a check again is only good sense.
        elif not has_edited and use.key in answers:
            yield use


def last_result(unseen: Iterable[ToolUse], after: Context) -> Iterator[Loss]:
    """A failure that arrived just before the compaction, so that the agent never saw it."""
    for use in unseen:
        line = telling_line(use.result.text) if use.failed else ""
        if line and not after.says(Claim(line)).kept:
            detail = "This call failed just before the compaction, so only the summariser saw how."
            yield Loss(
                "last result", MISSING, detail, use.quote(line), use.result.id, 2.5, "", line
            )
            return


def went_wrong(removed: Sequence[ToolUse], following: Sequence[ToolUse]) -> Iterator[Loss]:
    """Only trouble that points back at something removed: tests fail for reasons of their own."""
    failed = [use for use in following if use.failed]
    paths = {use.call.path for use in removed} - {""}
    unread = [u for u in failed if u.call.path in paths and _UNREAD.search(u.result.text[:500])]
    if unread:
        yield _row(unread, "The agent edited a file whose contents had left the context.", 2)
    earlier = {use.key for use in removed if use.failed}
    if again := [use for use in failed if use.key in earlier and use not in unread]:
        yield _row(again, "It had failed in the same way before the compaction.", 3.4)


def _file_read(call: Block) -> str:
    """The file that a call reads, with a tool for that or in a shell. Otherwise ""."""
    if call.tool.title() in claude_code.READ_TOOLS:
        return call.path
    printed = None if call.path else _PRINTS_FILE.match(call.text)
    return printed["path"] if printed else ""


def _looks_up(use: ToolUse) -> bool:
    """Whether a call other than a read was made to learn something that stays true."""
    routine = use.call.tool in _ONLY_CONFIRM or _HABIT.match(use.call.text) or _file_read(use.call)
    return not routine and not use.failed and len(use.result.text) > 40


def _row(uses: list[ToolUse], why: str, weight: float) -> Loss:
    first, others = uses[0], len(uses) - 1
    more = f", and {counted(others, 'other')} like it" if others else ""
    detail = f"At call {first.number:,}{more}. {why}"
    return Loss("failed call", AFTERWARDS, detail, first.quote(), first.result.id, weight)


def dropped_names(
    removed: Iterable[Block], left: Iterable[Block], following: Sequence[ToolUse]
) -> tuple[int, tuple[str, ...]]:
    """How many names and numbers left the context, and those that later calls used again."""
    dropped = {name for block in removed for name in names(block.text)}
    dropped -= {name for block in left for name in names(block.text)}
    # A number alone on its line is an argument such as a timeout, and nothing recalled.
    lines = (line for use in following for line in use.call.text.splitlines() if not line.isdigit())
    again = (name for line in lines for name in names(line) if name in dropped)
    return len(dropped), tuple(dict.fromkeys(again))
