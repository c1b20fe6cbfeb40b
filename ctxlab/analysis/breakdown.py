"""What filled the window: by kind, by tool and by file.

The parts add up to the total. At a call with recorded usage the total is recorded, and the parts
are estimates. What no block accounts for is the part "unseen"; it is never spread over the others.
"""

from collections import Counter
from collections.abc import Iterable
from heapq import nlargest
from operator import attrgetter

from msgspec import Struct

from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Called
from ctxlab.core.trace import Trace
from ctxlab.core.view import View

LARGEST = 10
UNKNOWN_TOOL = "(unknown)"  # a result whose call is not in the file
_CATEGORIES = {"claude-md": "memory", "memory": "memory", "skill": "skills"}


class Breakdown(Struct, frozen=True):
    """One context, split up in several ways. Each dict runs from its largest part down."""

    tokens: int
    recorded: bool  # whether the API reported `tokens`
    by_kind: dict[str, int]  # adds up to `tokens`; "unseen" is negative if the blocks exceed it
    by_origin: dict[str, int]  # adds up to by_kind["injected"]
    by_tool: dict[str, int]  # adds up to by_kind["result"]
    by_file: dict[str, int]  # the calls, results and injected blocks that name a file
    largest: list[Block]

    def __repr__(self) -> str:  # with no paths, because a repr ends up in saved notebooks
        parts = ", ".join(f"{kind} {tokens:,}" for kind, tokens in self.by_kind.items())
        return f"<{self.tokens:,} tokens, {'recorded' if self.recorded else 'estimated'}: {parts}>"


def breakdown(trace: Trace, step: int | None = None) -> Breakdown:
    """Split up the context at one step.

    Args:
        trace: Any trace.
        step: An index into `trace.events`, such as `call.step`. By default, the fullest call's.
    """
    step = fullest_step(trace) if step is None else step
    if not -len(trace.events) <= step < len(trace.events):
        raise CtxlabError(f"There is no step {step:,}; this trace has {len(trace.events):,}.")
    event = trace.events[step]
    recorded = isinstance(event, Called) and event.purpose == "turn" and event.recorded
    return breakdown_of(trace.view_at(step % len(trace.events)), recorded)


def fullest_step(trace: Trace) -> int:
    """The step of the call with the largest context, or the last step if there was no call."""
    fullest = max(trace.calls, key=attrgetter("event.context_tokens"), default=None)
    return fullest.step if fullest else len(trace.events) - 1


def breakdown_of(view: View, recorded: bool = False) -> Breakdown:
    """Split up a view. `recorded` says whether the API reported its total."""
    blocks = [*view.setup.head, *view.blocks]
    kinds = [(block.kind, block.tokens) for block in blocks]
    return Breakdown(
        tokens=view.tokens,
        recorded=recorded,
        by_kind=_ranked([*kinds, ("unseen", view.drift)]),
        by_origin=_ranked(
            (block.origin or "reminder", block.tokens)
            for block in blocks
            if block.kind == "injected"
        ),
        by_tool=by_tool(blocks),
        by_file=by_file(blocks),
        largest=nlargest(LARGEST, view.blocks, key=attrgetter("tokens")),
    )


def tool_totals(trace: Trace) -> dict[str, int]:
    """The tokens of each tool's results over the whole trace. A result counts once."""
    return by_tool(_each_once(trace))


def file_totals(trace: Trace) -> dict[str, int]:
    """The tokens spent on each file over the whole trace."""
    return by_file(_each_once(trace))


def context_categories(view: View) -> dict[str, int]:
    """The rows of /context: system, tools, memory, skills, messages, buffer and free.

    They add up to the window, unless the context has outgrown it. The buffer is the room above
    the compaction line. Tokens that no block accounts for count as messages.
    """
    parts = dict.fromkeys(("system", "tools", "memory", "skills"), 0)
    for block in (*view.setup.head, *view.blocks):
        category = "skills" if _lists_skills(block) else _CATEGORIES.get(block.origin, block.kind)
        if category in parts:
            parts[category] += block.tokens
    limits = view.setup.limits
    room = max(0, limits.window - view.tokens)
    buffer = min(room, limits.window - limits.compact_at)
    messages = view.tokens - sum(parts.values())
    return parts | {"messages": messages, "buffer": buffer, "free": room - buffer}


def _lists_skills(block: Block) -> bool:
    """Whether it is Claude Code's or Codex's reminder of which skills there are."""
    return block.kind == "injected" and (
        block.tool == "skill_listing" or block.text.startswith("<skills_instructions>")
    )


def _each_once(trace: Trace) -> list[Block]:
    """Every block that was ever in the context, without the shortened copies of any of them."""
    blocks = trace.blocks
    return [block for block in blocks.values() if block.replaces not in blocks]


def by_tool(blocks: Iterable[Block]) -> dict[str, int]:
    """The tokens of each tool's results among these blocks, largest first."""
    return _ranked([(b.tool or UNKNOWN_TOOL, b.tokens) for b in blocks if b.kind == "result"])


def by_file(blocks: Iterable[Block]) -> dict[str, int]:
    """The tokens of the blocks that name each file, largest first."""
    return _ranked([(b.path, b.tokens) for b in blocks if b.path and b.origin != "skill"])


def _ranked(parts: Iterable[tuple[str, int]]) -> dict[str, int]:
    sums: dict[str, int] = {}
    for name, tokens in parts:
        sums[name] = sums.get(name, 0) + tokens
    return {name: tokens for name, tokens in Counter(sums).most_common() if tokens}
