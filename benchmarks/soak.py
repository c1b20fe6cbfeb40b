"""A very long session: every request is valid, turns do not slow down, the first rule stays.

python -m benchmarks.soak [TURNS]
"""

import random
import sys
import time

import ctxlab
from tests.support.api_rules import assert_valid
from tests.support.conversations import assistant, call, prose, result, thinking, user

RULE = "Never write to the ledger_archive table, whatever else I ask."


def soak(turns: int, window: int = 100_000) -> ctxlab.Session:
    dice, spent = random.Random(0), 0.0
    session = ctxlab.Session(window=window, clock=ctxlab.Clock())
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
            compactions = len(session.trace.compactions)
            print(f"turn {turn:>7,}: {each:.2f} ms a turn, {compactions} compactions so far")
    assert any(RULE in block.text for block in session.view.blocks), "the first rule is gone"
    return session


if __name__ == "__main__":
    soak(int(sys.argv[1]) if sys.argv[1:] else 100_000)
    print("Every request was valid, and the first rule is still in the context.")
