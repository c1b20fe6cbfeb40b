import json

import pytest

from ctxlab.cli import answers
from tests.support.story import Story

RULE = "Never ship [bold]red[/bold] builds to the \x9b2J production cluster."


@pytest.fixture
def trace():
    story = Story(private=True)
    story.say(RULE)
    story.tool("\x1b[31mBash", "-rw \x1b]0;title\x07 deploy.sh", command="ls")
    story.reply("Fine.")
    story.compact("Cart work.")
    story.say("Go on.")
    story.reply("Done.")
    return story.trace


def test_the_terminal_quotes_and_obeys_nothing(trace, capsys):
    answers.losses(trace, None)
    answers.find(trace, "deploy.sh")
    answers.advise(trace)
    out = capsys.readouterr().out
    assert "From your message, perhaps a rule: not in the summary." in out
    assert "> Never ship [bold]red[/bold] builds" in out
    assert "It is gone: removed by compaction 1 after call 2." in out
    assert "Put what must always hold in CLAUDE.md." in out
    assert not set("\x1b\x9b\x07") & set(out)


def test_json(trace):
    lost, found, advice = json.loads(
        json.dumps(
            [
                answers.losses_json(trace),
                answers.find_json(trace, "-rw"),
                answers.advise_json(trace),
            ]
        )
    )
    (compaction,) = lost["compactions"]
    assert (compaction["after_call"], compaction["rows"][0]["what"]) == (2, "your rule")
    assert (found["in_context"], found["calls"]) == (False, [2])
    assert found["moments"][0]["quote"].startswith("-rw")
    assert [row["recorded"] for row in advice["settings"]][:2] == [True, False]
    assert advice["advice"][0]["quote"].startswith("Never ship")
