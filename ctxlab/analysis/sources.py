"""Where each line of a summary came from, found by matching text.

It needs no help from the summariser, so it works on a model's summaries too. A line that is a
free paraphrase gets no link: a wrong link would mislead more than a missing one.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ctxlab.core.blocks import Block

RUN = 3  # words in a row that count as a match
MIN_SHARE = 0.3  # of a line's runs, which its source must hold

_IDEOGRAPH = "\u3040-\u30ff\u3400-\u9fff"  # written without spaces, so each counts as a word
_WORD = re.compile(rf"[{_IDEOGRAPH}]|[^\W{_IDEOGRAPH}]+")
# What ctxlab's own summaries put before a quotation is no part of its source.
_LABEL = re.compile(
    r"^- (?:\[\d+\] )?(?:User|Agent|Changed|Task(?: #\d+)?)(?: \(.*?\))?: |^None\.$"
)
# On a tie, whoever said it beats an older summary that only repeats it.
_SECOND_HAND = ("summary", "injected", "thinking")

Run = tuple[str, ...]


class Link(NamedTuple):
    line: str
    source: int | None  # a block's id


def link_lines(summary: str, blocks: Iterable[Block]) -> list[Link]:
    """Each of `summary.splitlines()`, with the block that shares most of its wording, if any."""
    lines = summary.splitlines()
    runs = [set() if line.startswith("#") else set(_runs(_LABEL.sub("", line))) for line in lines]
    wanted = set().union(*runs)
    holders: dict[Run, list[int]] = {}
    rank: dict[int, tuple[bool, int]] = {}
    for position, block in enumerate(blocks):
        if block.kind == "summary" and summary.strip() in block.text:
            continue  # the summary is not its own source
        rank[block.id] = (block.kind not in _SECOND_HAND, -position)
        for run in wanted.intersection(_runs(f"{block.user_words}\n{block.text}")):
            holders.setdefault(run, []).append(block.id)
    return [Link(line, _best(own, holders, rank)) for line, own in zip(lines, runs, strict=True)]


def _best(
    runs: set[Run], holders: dict[Run, list[int]], rank: dict[int, tuple[bool, int]]
) -> int | None:
    votes = Counter(block for run in runs for block in holders.get(run, ()))
    enough = [block for block, count in votes.items() if count >= MIN_SHARE * len(runs)]
    return max(enough, key=lambda block: (votes[block], rank[block]), default=None)


def _runs(text: str) -> Iterator[Run]:
    """Every three words in a row. A shorter line, such as "yes", has to match as a whole."""
    words = _WORD.findall(text.casefold())
    yield from zip(*(words[start:] for start in range(RUN)), strict=False)
    for line in text.splitlines():
        if len(line) < 80 and 0 < len(own := _WORD.findall(line.casefold())) < RUN:
            yield tuple(own)
