import json

import pytest

from ctxlab import CtxlabError, run
from ctxlab.analysis.find import find
from ctxlab.core.events import Delegated, Drifted
from ctxlab.core.trace import Trace
from tests.support.story import Story


def test_a_phrase_enters_is_kept_is_removed_and_comes_back():
    story = Story()
    story.reply("Hello.")
    story.say("Deploy to the **blue**\ncluster only.")
    story.reply("Fine.")
    story.compact("Use the Blue cluster.")
    story.reply("Working.")
    story.compact("Deploying.")
    story.tool("Read", "target: blue cluster", file_path="deploy.yaml")
    story.reply("Done.")
    found = find(story.trace, "blue cluster")
    assert [(moment.what, moment.how) for moment in found.moments] == [
        ("entered", "in your prompt"),
        ("kept", "by compaction 1, in the summary"),
        ("removed", "by compaction 2"),
        ("came back", "in a result of Read"),
    ]
    assert found.calls == (2, 3, 5)
    assert "Sent with 3 of 5 calls: 2–3, 5." in repr(found)
    assert [row["after_call"] for row in json.loads(json.dumps(found.records()))] == [1, 2, 3, 4]


def test_still_in_context_is_an_answer():
    story = Story()
    story.say("Don’t touch MAX_RETRIES.")
    assert find(story.trace, "don't touch max_ret").verdict == "It was still in context at the end."


def test_an_unexplained_drop_casts_doubt_on_still_in_context():
    story = Story()
    story.say("Use the blue cluster.", tokens=9_000)
    story.log(Drifted(tokens=-5_000))
    assert "5,000 tokens left with no record" in repr(find(story.trace, "blue"))


def test_the_users_first_use_is_shown_though_a_tool_had_it_earlier():
    story = Story()
    story.tool("Read", "a stable link")
    story.say("It is no stable link.")
    story.say("Again: no stable link.")
    moments = find(story.trace, "stable link").moments
    assert [(m.what, m.quote) for m in moments[1:]] == [("said", "It is no stable link.")]


def test_it_names_the_stage_that_removed_a_phrase():
    story = Story()
    result = story.tool("Read", "a\nport = 8443\nb")
    story.shorten(result, "a")
    assert find(story.trace, "8443").verdict == (
        "It is gone: removed by a micro-compaction after call 1."
    )


def test_a_rewording_in_the_summary_is_shown():
    story = Story()
    story.say("Always round the prices last.")
    story.compact("Cart work.\nPrices get rounded last.")
    last = find(story.trace, "round the prices last").moments[-1]
    assert (last.what, last.quote) == ("reworded", "Prices get rounded last.")


def test_a_phrase_that_only_a_subagent_saw():
    child, story = Story(), Story()
    child.tool("Read", "secret sauce")
    story.log(Delegated(name="look", events=tuple(child.events)))
    found = find(story.trace, "secret sauce")
    assert (found.subagents, found.moments) == ((1,), ())
    assert "only a sub-agent" in found.verdict


def test_a_misremembered_phrase_gets_the_nearest_line():
    story = Story()
    story.say("The staging server listens on port 8443.")
    found = find(story.trace, "staging port")
    assert "never in the context" in found.verdict
    assert found.nearest == "The staging server listens on port 8443."


def test_a_private_trace_is_quoted_only_on_request():
    story = Story(private=True)
    story.say("The password is hunter2.")
    found = find(story.trace, "password")
    assert "hunter2" not in f"{found!r} {found._repr_html_()} {found.records()} {found.moments}"
    assert "with_text=True" in repr(found)
    assert "hunter2" in repr(found.show(with_text=True))
    assert found.records(with_text=True)[0]["quote"] == "The password is hunter2."


def test_markup_and_escapes_stay_text():
    story = Story()
    story.tool("<b>", "<script>alert(1)</script> \x1b[2J (a+)+$")
    found = find(story.trace, "(a+)+$")
    assert "&lt;script&gt;" in found._repr_html_()
    assert "<script" not in found._repr_html_()
    assert "result of &lt;b&gt;" in found._repr_html_()
    assert "\x1b" not in repr(found)


@pytest.mark.parametrize("phrase", ["", " \n", None, "x" * 2_001])
def test_a_bad_phrase_is_refused(phrase):
    with pytest.raises(CtxlabError, match="phrase"):
        find(Trace([]), phrase)


@pytest.mark.parametrize(
    ("text", "is_found"),
    [
        ("Get the latest updates.", False),
        ("The session state stored there.", False),
        ("Run the tests.", True),
        ("Call runTestSuite now.", True),
        ("Call run_test_suite now.", True),
    ],
)
def test_one_word_is_not_found_in_the_middle_of_other_words(text, is_found):
    story = Story()
    story.say(text)
    assert find(story.trace, "test").in_context == is_found


def test_a_rule_in_claude_md_is_not_credited_to_the_summary():
    rule = "Always write dates as day, month, year."
    found = find(run("shop", claude_md=rule), rule)
    kept = [moment.how for moment in found.moments if moment.what == "kept"]
    assert len(kept) == 2
    assert all(how.endswith("CLAUDE.md, so no summary had to carry it") for how in kept)


def test_a_few_words_that_met_before_the_phrase_came_are_no_rewording_of_it():
    story = Story()
    story.say("Old files are moved to `~/.vault/archive/`.")
    story.reply("Fine.")
    story.say("Let us archive vault now.")
    story.reply("Done.")
    assert [moment.what for moment in find(story.trace, "archive vault").moments] == ["entered"]
