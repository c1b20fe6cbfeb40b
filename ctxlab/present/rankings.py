"""What filled the window: the breakdown by tool and by file, at every step.

A breakdown is a sum over blocks. So it is taken only of the blocks that come and go at each step,
and the page looks up the running totals as the slider moves.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable

from msgspec import Struct

from ctxlab.analysis.breakdown import by_file, by_tool
from ctxlab.analysis.traffic import traffic
from ctxlab.core.blocks import Block
from ctxlab.core.trace import Trace
from ctxlab.present.sizes import Series


class Rankings(Struct):
    by_tool: dict[str, Series[int]]  # at each step they add up to the tool results
    by_file: dict[str, Series[int]]


def rankings_of(trace: Trace, tool_name: Callable[[str], str], with_files: bool) -> Rankings:
    """The tokens of each tool's results and of each file, as they change.

    Args:
        trace: The session.
        tool_name: What to call a tool. Tools that get the same name are added up.
        with_files: False leaves the files out, since their paths are the conversation's text.
    """
    files = _running_totals(trace, by_file, str) if with_files else {}
    return Rankings(_running_totals(trace, by_tool, tool_name), files)


def _running_totals(
    trace: Trace, split: Callable[[Iterable[Block]], dict[str, int]], rename: Callable[[str], str]
) -> dict[str, Series[int]]:
    totals: Counter[str] = Counter()
    series: dict[str, Series[int]] = defaultdict(list)
    for step, _, left, came in traffic(trace):
        for sign, blocks in ((-1, left), (1, came)):
            for key, tokens in split(blocks).items() if blocks else ():
                name = rename(key)
                totals[name] += sign * tokens
                series[name].append((step, totals[name]))
    return series
