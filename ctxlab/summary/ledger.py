"""The ledger: a compact list of the calls, so that the agent does not do a thing twice.

A call that changes something outside the files, such as a refund, cannot be seen on disk later.
It is an "action", and never fades. A tool that was called often is listed by the fewest arguments
that tell its calls apart: "issue_refund by order_id: A1001 · A1002".
"""

import json
import re
from collections import Counter, defaultdict

from ctxlab import claude_code
from ctxlab.summary import shell
from ctxlab.summary.calls import CallMade
from ctxlab.summary.items import Item, Record
from ctxlab.text.display import one_line

SEPARATOR = " · "
OFTEN = 8  # up to so many calls of a tool are listed with all their arguments
MOST_ARGUMENTS = 5

_LOOKS = re.compile(
    r"(?:web_?)?(?:get|list|read|search|find|fetch|view|show|query|look_?up|describe|grep|glob)"
    r"(?:_|$)(?!(?:.*_)?(?:and|or)_)"
)
_TIMES = re.compile(r"(.*) ×(\d{1,9})")
_ABOUT_THE_CLIENT = re.compile(r"Task[A-Z]|ToolSearch|E\w+PlanMode")


def write_ledger(calls: list[CallMade], record: Record) -> None:
    """Add the calls to the record's ledger, which may hold those of an earlier summary."""
    by_tool: dict[str, list[CallMade]] = defaultdict(list)
    for call in calls:
        by_tool[call.tool].append(call)
    for tool, own in by_tool.items():
        keys = [] if any(call.command for call in own) else _telling_arguments(own)
        keys = ["description"] if tool in claude_code.AGENT_TOOLS else keys
        note = f"{tool} by {', '.join(one_line(key, 30) for key in keys)}" if keys else tool
        for call in own:
            steps = shell.steps_of(call.command)
            if (steps and shell.only_looks(steps)) or _ABOUT_THE_CLIENT.match(tool):
                continue
            values = [_value(call, key) for key in keys]
            text = ", ".join(values) or call.subject(record.root) or "(no arguments)"
            text = text.replace("·", "-") + (f" ({call.mishap})" if call.mishap else "")
            kind = "lookup" if shell.runs_tests(steps) else kind_of(tool, is_command=bool(steps))
            record.ledger.append(Item(kind, "Calls", text, note, call.exchange, call.source))
    record.ledger = _without_repeats(record.ledger)


def kind_of(tool: str, is_command: bool) -> str:
    """Whether a tool acts or only looks, going by its name. An unknown one is taken to act."""
    if is_command:
        return "command"
    name = re.sub("(?<=[a-z])(?=[A-Z])|-", "_", tool.rpartition("__")[2]).lower()
    inward = tool in (*claude_code.AGENT_TOOLS, claude_code.SKILL_TOOL)
    return "lookup" if inward or _LOOKS.match(name) else "action"


def times_of(entry: str) -> tuple[str, int]:
    """An entry without its count, and the number of calls that it stands for."""
    found = _TIMES.fullmatch(entry)
    return (found[1], int(found[2])) if found else (entry, 1)


def _telling_arguments(calls: list[CallMade]) -> list[str]:
    """The names of the arguments to list."""
    keys = list(dict.fromkeys(key for call in calls for key in call.arguments))[:20]
    rows = [{key: _value(call, key) for key in keys} for call in calls]

    def kinds_of_call(chosen: list[str]) -> int:
        return len({tuple(row[key] for key in chosen) for row in rows})

    def is_id(key: str) -> bool:
        return re.search(r"(?:^|_)id$|[a-z]I[dD]$", key) is not None

    def is_amount(key: str) -> bool:
        return all(isinstance(call.arguments.get(key), int | float) for call in calls)

    def is_long(key: str) -> bool:
        return any(len(row[key]) > 40 for row in rows)

    # An id says best which call this was. An amount or a long text may differ, and still not say.
    keys.sort(key=lambda key: (not is_id(key), is_amount(key), is_long(key)))
    if len(calls) <= OFTEN:
        return keys[:MOST_ARGUMENTS]
    chosen: list[str] = []
    for key in keys:
        if kinds_of_call([*chosen, key]) > kinds_of_call(chosen) and not (chosen and is_long(key)):
            chosen.append(key)
    return (chosen or keys)[:MOST_ARGUMENTS]


def _value(call: CallMade, key: str) -> str:
    value = call.arguments.get(key, "-")
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
    return one_line(text, 70)


def _without_repeats(ledger: list[Item]) -> list[Item]:
    """The same call, made several times, becomes one entry that ends in "×3"."""
    counts: Counter[tuple[str, str]] = Counter()
    latest: dict[tuple[str, str], Item] = {}
    for item in ledger:
        text, times = times_of(item.text)
        counts[item.note, text] += times
        latest.pop(
            (item.note, text), None
        )  # so that the entries are in the order of their last call
        latest[item.note, text] = item
    for (note, text), item in latest.items():
        item.text = f"{text} ×{counts[note, text]}" if counts[note, text] > 1 else text
    return list(latest.values())
