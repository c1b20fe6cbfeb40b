"""Seeded sequences of commands, in which the context, the script and the files must stay in step.

Each sequence is run twice: straight through, and with detours that must change nothing.
"""

import json
import os
import re
from random import Random

import pytest

from ctxlab import CtxlabError, replay
from ctxlab.core.events import Added
from ctxlab.kernel.desk import Desk
from ctxlab.kernel.dispatch import execute
from ctxlab.policy import PRESETS
from tests.support.api_rules import assert_valid

SEEDS = range(int(os.environ.get("CTXLAB_SEEDS", "8")))
LENGTH = 24
COMMANDS = [
    *("/step", "/step 3", "/step 9", "/step 20", "/fill", "/fill 40%"),
    *("/run shop 22", "/run research 2", "/run memory", "/run memory 3"),
    *("/say The locker code is 4711.", "/say I prefer tabs in Makefiles."),
    *("/compact", "/clear", "/clear", "/resume", "/resume", "/resume 1"),
    *("/rewind 1", "/rewind 2", "/rewind 2 from", "/rewind 2 up-to", "/rewind undo"),
    *(f"/policy {name}" for name in (*PRESETS, "claude-code", "flood 60%")),
    *("/window 12k", "/window 40k", "/wait 2h", "/cache 1h", "/fork"),
    *("/memory add Releases go out on Fridays.", "/memory add Use British spelling."),
]
NOT_REPLAYED = "/policy"
LOOKS = ["/ask What is the locker code?", "/recall locker", "/context", "/show", "/memory"]


class Kernel:
    def __init__(self):
        self.desk, self.said = Desk({}), []

    def __call__(self, line):
        """False if the command was refused. A fault in ctxlab is raised."""
        self.said.append(line)
        try:
            execute(self.desk, line, lambda output: repr(output) + output._repr_html_())
        except CtxlabError:
            return False
        return True

    def state(self):
        session, progress = self.desk.session, self.desk.bench.progress
        return {
            "head": [block.text for block in session.view.setup.head],
            # An id that was made but never logged is given out again after /load.
            "messages": re.sub(r"block \d+", "block N", json.dumps(session.view.messages())),
            "tokens": session.tokens,
            "limits": session.limits,
            "clock": session.clock(),
            "files": session.files.contents(),
            "memory": session.project.memory.files(),
            "place": progress.place,
            "facts": session.about.facts,
        }

    def check(self):
        session = self.desk.session
        context = [*session.view.setup.head, *session.view.blocks]
        loaded = [b.path for b in context if b.origin in ("claude-md", "memory")]
        assert loaded.count("/teashop/CLAUDE.md") == 1, self.said
        assert len(loaded) == len(set(loaded)), self.said
        if session.view.blocks:
            copy = self.desk.bench.rehearsal(PRESETS["none"]).session
            assert_valid(copy.request()["messages"])

    def check_whole_log(self):
        trace = self.desk.session.trace
        added = [b for event in trace.events if isinstance(event, Added) for b in event.blocks]
        assert [b.text for b in added if b.data.get("is_error")] == [], self.said
        ids = [call.id for call in trace.calls] + [b.data["id"] for b in added if b.kind == "call"]
        assert len(ids) == len(set(ids)), self.said


def sequence(dice):
    lines = []
    while len(lines) < LENGTH:
        lines += [dice.choice(COMMANDS)] * dice.choice([1, 1, 1, 2])  # a cell may be run twice
    return lines


def restart(kernel, dice):
    assert kernel("/save work.jsonl" + " --overwrite" * kernel.desk.bench.is_fork), kernel.said
    kernel.desk = Desk({})
    assert kernel("/load work.jsonl"), kernel.said


def leave_and_come_back(kernel, dice):
    assert kernel(dice.choice(["/fork", "/fork", "/new"]))
    for line in dice.sample([line for line in COMMANDS if line != "/fork"], 2):
        kernel(line)
    assert kernel("/back")


def look(kernel, dice):
    assert kernel(dice.choice(LOOKS)), kernel.said


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CTXLAB_DEBUG", "1")


@pytest.mark.parametrize("seed", SEEDS)
def test_saving_reopening_and_forking_change_nothing(seed):
    dice, straight, winding = Random(seed), Kernel(), Kernel()
    for line in sequence(dice):
        before = straight.desk.session.tokens, straight.desk.session.limits.compact_at
        assert straight(line) == winding(line), winding.said
        straight.check()
        if line == "/fill" and before[0] < before[1]:
            assert straight.desk.session.tokens < before[1], straight.said
        if dice.random() < 0.4:
            dice.choice([restart, restart, leave_and_come_back, look])(winding, dice)
        assert winding.state() == straight.state(), winding.said
    straight.check_whole_log()
    winding.check_whole_log()


@pytest.mark.parametrize("seed", SEEDS)
def test_every_rewind_can_be_undone(seed):
    dice, kernel = Random(1_000 + seed), Kernel()
    for line in [*sequence(dice)[:8], "/policy flood", "/window 24k", "/clear", "/step 25"]:
        kernel(line)
    before = kernel.state()
    assert kernel(f"/rewind {dice.randint(1, len(kernel.desk.session.prompts))}")
    kernel(f"/step {dice.randint(0, 20)}")
    if dice.random() < 0.5:
        restart(kernel, dice)
    assert kernel("/rewind undo")
    after = kernel.state()
    assert [key for key in ("messages", "files", "place") if after[key] != before[key]] == []
    kernel("/step 10")
    kernel.check_whole_log()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_replay_with_no_stages_repeats_a_session_that_had_none(seed):
    kernel = Kernel()
    lines = [line for line in sequence(Random(2_000 + seed)) if not line.startswith(NOT_REPLAYED)]
    for line in ["/policy none", "/step 20", "/rewind 2 from", "/rewind 1", "/rewind undo", *lines]:
        kernel(line)
    trace = kernel.desk.session.trace
    replayed = replay(trace, "none")
    assert [call.usage for call in replayed.calls] == [call.usage for call in trace.calls]
    assert replayed.view_at(-1).messages() == trace.view_at(-1).messages(), kernel.said
