"""A very long session: every request is valid, time and memory stay flat, the first rule stays.

python -m benchmarks.soak [TURNS]
"""

import random
import resource
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import ctxlab
from ctxlab.core.events import Compacted
from tests.support.api_rules import assert_valid
from tests.support.conversations import assistant, call, prose, result, thinking, user

RULE = "Never write to the ledger_archive table, whatever else I ask."


def soak(turns: int, save_to: Path, window: int = 100_000) -> ctxlab.Session:
    dice, spent = random.Random(0), 0.0
    session = ctxlab.Session(window=window, clock=ctxlab.Clock(), save_to=save_to)
    kinds: Counter[type] = Counter()
    session.watchers.append(lambda event: kinds.update([type(event)]))
    session.append(user(RULE))
    for turn in range(1, turns + 1):
        uses = [call(command=f"job {turn}") for _ in range(dice.choice([0, 1, 1, 1, 1, 1, 1, 2]))]
        reply = assistant(thinking(), prose(dice.randint(10, 120), turn), *uses)
        outputs = [result(use, prose(dice.randint(10, 600), -turn)) for use in uses]
        answer = user(*outputs or [f"Now do job {turn}: {prose(12, turn)}"])

        start = time.process_time()
        request = session.request()
        tokens = session.tokens
        session.record(reply)
        session.append(answer)
        spent += time.process_time() - start

        assert_valid(request["messages"])
        assert tokens < session.limits.block_at
        if turn % (turns // 10) == 0:
            each, spent = spent * 1_000 / (turns // 10), 0.0
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1_024
            print(
                f"turn {turn:>7,}: {each:.2f} ms a turn, {kinds[Compacted]} compactions, "
                f"{peak} MB of memory at most, {save_to.stat().st_size // 2**20} MB in the file"
            )
    assert any(RULE in block.text for block in session.view.blocks), "the first rule is gone"
    return session


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        soak(int(sys.argv[1]) if sys.argv[1:] else 100_000, Path(folder, "soak.jsonl"))
    print("Every request was valid, and the first rule is still in the context.")
