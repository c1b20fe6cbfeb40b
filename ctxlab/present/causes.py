"""Dollars by cause as tables, for one session or for many."""

import math
from collections.abc import Iterator

from ctxlab.analysis.causes import Causes, names
from ctxlab.claude_code import AGENT_TOOLS
from ctxlab.present.sections import Section, share_of
from ctxlab.text.ellipsis import last_chars
from ctxlab.text.numbers import counted, dollars

CAUSES, SPLIT_ROWS = 10, 5  # how many rows are listed
LONGEST_NAME = 70
METHOD = (
    "Whatever enters the context is paid for again on every later call, until a compaction or "
    "/clear removes it."
)
HOW_TO_PRICE = "To give one, set CTXLAB_PRICES=model=3/15 (dollars per million tokens in and out)."


def uncounted_note(summaries: int) -> str:
    """Says that the bill lacks the calls that wrote some summaries."""
    what = counted(summaries, "summary", "summaries")
    return f"The cost of writing {what} is missing, because it was not saved."


def cause_sections(causes: Causes, with_text: bool) -> Iterator[Section]:
    """The causes, then their splits. Without `with_text`, no server, command or file is named."""
    if not causes.by_cause:
        return
    ranked = list((causes.by_cause if with_text else causes.shareable).items())
    listed = ranked[:CAUSES] if len(ranked) > CAUSES + 1 else ranked
    rows = [
        (last_chars(cause, LONGEST_NAME), amount, _meaning(cause, causes))
        for cause, amount in listed
    ]
    if rest := ranked[len(listed) :]:
        rows.append((counted(len(rest), "smaller cause"), math.fsum(d for _, d in rest), ""))
    yield Section(
        "What the money was spent on",
        f"the causes are estimates, and add up to {dollars(causes.dollars)}",
        ("Cause", "", ">Cost", ">Share"),
        [(name, why, dollars(part), share_of(part, causes.dollars)) for name, part, why in rows],
        bars=[amount / ranked[0][1] for _, amount, _ in rows],
        footnotes=[METHOD],
    )
    if with_text:
        yield from _splits(causes)


def _meaning(cause: str, causes: Causes) -> str:
    if cause in causes.by_tool:
        starts_agents = cause in AGENT_TOOLS
        return "sub-agents' tasks and reports" if starts_agents else "this tool's calls and results"
    merged = (names.MCP_TOOLS, names.OTHER_TOOLS)
    return "their calls and results" if cause in merged else names.meaning(cause)


def _splits(causes: Causes) -> Iterator[Section]:
    """The largest few of each split. One that comes to under 1% of the bill is left out."""
    splits = {
        "Shell command": causes.by_command,
        "File": causes.by_file,
        "MCP server": causes.by_server,
        "Skill": causes.by_skill,
        "Hook": causes.by_hook,
    }
    rows: list[tuple[str, ...]] = []
    for kind, split in splits.items():
        if sum(split.values()) * 100 >= causes.dollars:
            for at, (name, amount) in enumerate(list(split.items())[:SPLIT_ROWS]):
                rows.append(("" if at else kind, last_chars(name, LONGEST_NAME), dollars(amount)))
    if rows:
        note = "the most expensive of each kind; these are included above"
        yield Section("Within those causes", note, ("", "", ">"), rows)
