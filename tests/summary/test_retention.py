"""The benchmark's scorer, and the targets on published transcripts."""

from collections import Counter

import ctxlab
from benchmarks import retention


def test_a_name_counts_only_inside_a_quotation():
    runs = set(retention.runs_in("def add_tax(price, rate): return price"))
    assert retention.names_quoted("add_tax, cart.py", runs) == {"cart.py"}
    assert retention.names_quoted("> def add_tax(price, rate): return price", runs) == {"add_tax"}


def test_real_compactions(transcripts):
    tally, seen = Counter(), set()
    for path in sorted((transcripts / "real").rglob("*.jsonl")):
        if b'"compact_boundary"' in path.read_bytes():
            retention.score(ctxlab.load(path), seen, tally)

    def share(who, what):
        return tally[who, what] / tally["all", what]

    assert tally["all", "over"] == 0
    assert share("summarize", "needed") > 0.75 > share("stand_in", "needed")
    assert share("summarize", "prompts") >= 0.95
    assert share("summarize", "earlier") >= 0.9 > 0.2 > share("stand_in", "earlier")
    assert share(retention.HOOKED, "needed") >= 0.8
