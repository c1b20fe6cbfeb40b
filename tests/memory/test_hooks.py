import sys

import pytest

from ctxlab import CtxlabError
from ctxlab.memory import HookBlocked, HookResult, Hooks


def block(_payload):
    raise HookBlocked("not now")


def test_every_hook_runs_whatever_the_others_do():
    hooks = [lambda p: 1 / 0, lambda p: sys.exit(2), lambda p: 5, block, lambda p: None]
    results = Hooks(pre_compact=[*hooks, lambda p: p["trigger"]]).run(
        "PreCompact", {"trigger": "auto"}
    )
    assert results == [
        HookResult(error="ZeroDivisionError: division by zero"),
        HookResult(error="SystemExit: 2"),
        HookResult(error="A hook returns text or None, not int."),
        HookResult("not now", blocked=True),
        HookResult(),
        HookResult("auto"),
    ]


def test_only_pre_compact_can_block():
    [result] = Hooks(session_start=[block]).run("SessionStart", {})
    assert not result.blocked
    assert "Only a PreCompact hook can block" in result.error


def test_each_hook_gets_a_payload_of_its_own():
    hooks = Hooks(post_compact=[lambda payload: payload.pop("hook_event_name")] * 2)
    assert [result.output for result in hooks.run("PostCompact", {})] == ["PostCompact"] * 2


def test_mistakes_are_named():
    with pytest.raises(CtxlabError, match="pre_compact must be a list"):
        Hooks(pre_compact=block)
    with pytest.raises(CtxlabError, match="no hook 'Stop'"):
        Hooks().run("Stop", {})
