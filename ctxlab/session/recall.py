"""Searches the log for what is no longer in the context."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from ctxlab.core.blocks import Block

TERM = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[^\W\u3040-\u30ff\u3400-\u9fff]+")
LINE_CHARS = 400


class Hit(NamedTuple):
    block_id: int
    line_number: int
    line: str
    kind: str
    tool: str

    def __str__(self) -> str:
        source = f"block {self.block_id} ({self.tool or self.kind})"
        return f"{source}, line {self.line_number}: {self.line}"


def search(blocks: Iterable[Block], query: str, limit: int) -> list[Hit]:
    """The lines that best match `query`. A rare word counts for more than a common one."""
    terms = set(TERM.findall(query.casefold()))
    texts = [(block, block.text.casefold()) for block in blocks]
    holders = {term: sum(term in text for _, text in texts) for term in terms}
    weights = {term: math.log(1 + len(texts) / n) for term, n in holders.items() if n}
    phrase = query.casefold().strip()
    best: dict[str, tuple[float, Hit]] = {}  # by line, so that a repeated line is listed once
    for block, text in texts:
        present = [term for term in weights if term in text]
        for number, line in enumerate(block.text.split("\n") if present else (), start=1):
            folded = line.casefold()
            found = [term for term in present if term in folded]
            score = sum(weights[term] for term in found) * (2 if phrase in folded else 1)
            if found and folded not in best:
                rarest = max(found, key=lambda term: (weights[term], term))
                start = max(0, folded.index(rarest) - LINE_CHARS // 2) * (len(line) > LINE_CHARS)
                shown = line[start : start + LINE_CHARS].strip()
                best[folded] = score, Hit(block.id, number, shown, block.kind, block.tool)
    ranked = sorted(best.values(), key=lambda scored: -scored[0])
    # Beside a line with all of the words, one with only the commonest of them is noise.
    return [hit for score, hit in ranked[:limit] if score >= ranked[0][0] / 4]
