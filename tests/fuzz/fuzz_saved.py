"""Fuzzes the saved format, and what is then done with it. Only a CtxlabError may come out.

pip install atheris; python -m tests.fuzz.fuzz_saved -max_total_time=60
"""

import copy
import io
import json
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["ctxlab.core", "ctxlab.session", "ctxlab.stages"]):
    from ctxlab.session import Session

from ctxlab import Clock, CtxlabError
from ctxlab.cli import main
from tests.support.conversations import chat, image, prose, thinking, tool_round, user

ODD = [
    None,
    True,
    -1,
    0,
    3,
    10**18,
    1e308,
    "",
    "x",
    "user",
    "head",
    "result",
    [],
    [1],
    {},
    {"type": 1},
]
FOLDER = tempfile.TemporaryDirectory()
PATH = Path(FOLDER.name, "saved.jsonl")


def seed_lines():
    session = Session(system="Be brief.", tools=[{"name": "Bash"}], window=3_000, clock=Clock())
    session.append(user("Look.", image(28, 28)))
    for turn in range(4):
        tool_round(session, prose(400, turn), thinking())
    chat(session, 3, words=400)
    session.rewind()
    session.adopt(session.subagent("Help."), "helper")
    session.save(PATH)
    return [json.loads(line) for line in PATH.read_bytes().splitlines()]


def damage(value, dice):
    """Walk down to a random place, and put an odd value there or take it out."""
    while True:
        keys = list(value) if isinstance(value, dict) else range(len(value))
        key = keys[dice.ConsumeIntInRange(0, len(keys) - 1)]
        if (
            not isinstance(value[key], dict | list)
            or not value[key]
            or not dice.ConsumeIntInRange(0, 7)
        ):
            break
        value = value[key]
    if dice.ConsumeIntInRange(0, 4):
        value[key] = copy.deepcopy(dice.PickValueInList(ODD))
    else:
        del value[key]


def check(data):
    dice, lines = atheris.FuzzedDataProvider(data), copy.deepcopy(SEED)
    for _ in range(dice.ConsumeIntInRange(1, 2)):
        damage(lines, dice)
    PATH.write_bytes("\n".join(map(json.dumps, lines)).encode() + dice.ConsumeBytes(2))
    with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        for command in (["inspect"], ["inspect", "--losses"], ["replay"]):
            main([*command, str(PATH), "--json"])
    with suppress(CtxlabError):
        session = Session.open(PATH)
        chat(session, 1)
        session.recall("order")
        session.compact()


SEED = seed_lines()

if __name__ == "__main__":
    atheris.Setup(sys.argv, check)
    atheris.Fuzz()
