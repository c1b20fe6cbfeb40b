import pytest

import ctxlab
from ctxlab import CtxlabError, Fact
from ctxlab.analysis.facts import IN_CONTEXT, facts_of, fates, states_at
from ctxlab.analysis.find import find
from ctxlab.analysis.lookup import lookup
from ctxlab.core.events import Remembered
from ctxlab.core.trace import Trace
from tests.support.story import Story

RULE = Fact("rule", "Never round prices before adding tax.", "rule", ("round", "tax"))
LIMIT = Fact("limit", "refund limit is 30 days", "amount", ("refund", "30"))


def history(story, fact):
    return [(change.step, change.state) for change in fates(story.trace, [fact])[0].changes]


def test_a_fact_is_quoted_then_reworded_then_gone():
    story = Story()
    story.say(f"Hello. {RULE.text}")
    story.compact("The user said: **never** round prices\nbefore adding tax")
    second = story.compact("Tax comes first, rounding last.")
    third = story.compact("Work on the cart.")
    assert history(story, RULE) == [(1, "word for word"), (second, "summarised"), (third, "gone")]
    assert fates(story.trace, [RULE])[0].changes[-1].event is story.events[third]
    assert states_at(story.trace, 0, [RULE]) == {"rule": None}
    assert states_at(story.trace, -2, [RULE]) == {"rule": "summarised"}


@pytest.mark.parametrize(
    "summary", ["Refunds took 300 ms.", "Refund code is done. " + "Other work. " * 80 + "30 tests."]
)
def test_keys_inside_other_numbers_or_far_apart_do_not_count(summary):
    story = Story()
    story.say(LIMIT.text)
    story.compact(summary)
    assert history(story, LIMIT)[-1][1] == "gone"


def test_memory_holds_a_fact_until_its_file_is_deleted():
    story = Story()
    story.say(RULE.text)
    story.log(Remembered(action="written", name="tax.md", text=RULE.text))
    cleared = story.edit("reset", [])
    deleted = story.log(Remembered(action="deleted", name="tax.md"))
    assert history(story, RULE)[1:] == [(cleared, "in memory"), (deleted, "gone")]


def test_a_fact_from_a_file_is_recallable_while_the_file_is_named():
    story = Story()
    result = story.tool("Read", f"# Policy\n{LIMIT.text}", file_path="docs/policy.md")
    thinned = story.shorten(result, "# Policy")
    story.compact("Read docs/policy.md.")
    last = story.compact("Work on the cart.")
    assert history(story, LIMIT)[1:] == [(thinned, "only recallable"), (last, "gone")]


@pytest.mark.parametrize(
    ("tools", "summary"),
    [('[{"name": "Recall"}]', "Cart."), ("", "Read the full transcript at: /a/b.jsonl")],
)
def test_a_recall_tool_or_the_transcript_is_a_way_back(tools, summary):
    story = Story(tools)
    story.say(RULE.text)
    story.compact(summary)
    assert [state for _, state in history(story, RULE)] == ["word for word", "only recallable"]


def test_a_rewind_brings_a_fact_back():
    story = Story()
    prompt = story.say(RULE.text)
    story.compact("Cart.")
    back = story.edit("rewound", [prompt])
    assert history(story, RULE)[-1] == (back, "word for word")


def test_default_facts_are_the_users_sentences_under_names_that_quote_nothing():
    story = Story(private=True)
    story.say("ok go on\n```\nthis is pasted code with many words\n```\nNever push to main branch.")
    story.say("--- FAIL: TestShadow (3.40s)\nhooks.go:209: Hook stop output must be copied")
    story.tool("Edit", "Rejected: keep the old column name", user_words="keep the old column name")
    assert [(fact.name, fact.text) for fact in facts_of(story.trace)] == [
        ("prompt 1, sentence 1", "Never push to main branch."),
        ("prompt 2, sentence 1", "keep the old column name"),
    ]
    assert "push" not in repr(fates(story.trace))


def test_plain_sentences_are_facts_in_any_script():
    story = Story()
    story.say("请不要修改数据库的表结构。")
    story.compact("用户说：不要修改数据库的表结构")
    assert states_at(story.trace, facts="不要修改数据库") == {"fact 1": "word for word"}
    assert states_at(story.trace, facts=["?!"]) == {"fact 1": None}
    with pytest.raises(CtxlabError, match="sentence"):
        fates(story.trace, [3])


def test_a_rule_of_common_words_is_not_kept_by_an_unrelated_summary():
    rule, story = "Run the tests before you commit.", Story()
    story.say(rule)
    story.reply("I will run the tests and then commit.")
    story.compact("The parser is fixed. Next: run lint, update the test data, commit the merge.")
    assert fates(story.trace, [rule])[0].at(-1) not in IN_CONTEXT
    assert not find(story.trace, rule).in_context


@pytest.mark.parametrize(
    ("summary", "state"),
    [
        ("The user said: refunds are **allowed** for 30 days.", "word for word"),
        ("The shop allows refunds for 30 days.", "summarised"),
        ("Refunds are allowed for 60 days.", "cannot tell"),
        ("Refunds are not allowed for 30 days.", "cannot tell"),
        ("Work on the cart.", "gone"),
    ],
)
def test_fates_find_and_lookup_agree(summary, state):
    fact, story = "Refunds are allowed for 30 days.", Story()
    story.say(fact)
    story.compact(summary)
    shift = fates(story.trace, [fact])[0].shift_at(-1)
    assert shift.state == state
    assert str(shift.passage) == ("" if state == "gone" else summary)
    found = find(story.trace, fact)
    assert (found.state, found.in_context) == (state.replace("gone", "absent"), state in IN_CONTEXT)
    answer = lookup(story.trace, "For how many days are refunds allowed?")
    assert (answer.state == "in context") == (state in IN_CONTEXT)


def test_an_empty_trace_has_no_facts_and_no_answers():
    assert fates(Trace([])) == []
    assert lookup(Trace([]), "").state == "never said"


def test_a_users_sentence_has_no_state_before_it_is_said(transcripts):
    trace = ctxlab.load(next(transcripts.glob("real/*/0cf3db51*.jsonl")))
    assert {fate.changes[0].state for fate in fates(trace)} == {"word for word"}
