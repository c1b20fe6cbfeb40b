"""A piece of advice, the habits that advice can be about, and how the best few are chosen."""

from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import NamedTuple, Protocol, TypeVar

# What to do in Claude Code, whatever the session. A tip words it for one session and its client.
HABITS = {
    "hook": "Run `ctxlab hook install`, so that a note of ctxlab's follows each summary.",
    "claude-md": "Put your standing rules in CLAUDE.md.",
    "plan-file": "Keep a plan or a ticket in a file, and ask for it again after a compaction.",
    "larger-window": "For long work, use your model's 1M window: add `[1m]` to it in `/model`.",
    "compact-earlier": "Compact earlier, with `/autocompact`.",
    "hour-cache": "Turn on the one-hour cache: start Claude Code with ENABLE_PROMPT_CACHING_1H=1.",
    "long-breaks": "Before a break of over an hour, run `/compact`, or `/clear` if you are done.",
    "large-results": "Have large files and outputs read in parts, or by a sub-agent.",
    "trim-start": "Trim what loads at the start: `/context` lists it, `/mcp` turns servers off.",
}
OPPOSITES = {"larger-window", "compact-earlier"}


class Tip(NamedTuple):
    habit: str  # a key of HABITS
    advice: str  # what to do
    why: str  # what is at stake, with this session's figures
    dollars: float = 0.0  # what it would have saved; negative if it costs more
    losses: int = 0  # how many of the things that compactions lost it would have kept
    quote: str = ""  # one name or quotation to a line; the only field that may be private

    def __repr__(self) -> str:
        return f"<Tip: {self.advice} {self.why}>"


class Weighed(Protocol):
    """A tip, or the sum of one habit's tips over many sessions."""

    @property
    def habit(self) -> str: ...
    @property
    def dollars(self) -> float: ...
    @property
    def losses(self) -> int: ...


W = TypeVar("W", bound=Weighed)


def best(tips: Iterable[W], most: int = 3) -> list[W]:
    """Take turns between the tip that keeps most and the tip that saves most.

    Nobody can say what a lost rule is worth in dollars, so the two are never added up. A tip that
    keeps things and costs money comes after those that keep things for free.
    """
    tips = list(tips)
    keeping = sorted((t for t in tips if t.losses), key=lambda t: (t.dollars < 0, -t.losses))
    saving = sorted((t for t in tips if not t.losses and t.dollars > 0), key=lambda t: -t.dollars)
    chosen: list[W] = []
    for tip in chain.from_iterable(zip_longest(keeping, saving)):
        if tip is not None and not {tip.habit, *(t.habit for t in chosen)} >= OPPOSITES:
            chosen.append(tip)
    return chosen[:most]


def difference(first: float, second: float) -> float:
    """What a reader gets who subtracts two prices as they are shown, to the cent."""
    return round(first, 2) - round(second, 2)
