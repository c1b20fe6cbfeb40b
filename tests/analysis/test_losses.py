import json

from ctxlab.analysis.losses import losses
from ctxlab.core.trace import Trace
from tests.support.story import Story

RULE = "Never change the public signature of checkout."
NOUNS = ["apple", "bridge", "candle", "dragon", "engine", "forest", "garden", "harbor", "lantern"]
PLAN = "\n".join(f"Migrate the {a} to {a[1:]} and {a[::-1]}." for a in NOUNS)


def rows(story, number=1):
    return [(row.what, row.verdict) for row in losses(story.trace).audits[number - 1].first()]


def test_a_rule_kept_by_the_first_compaction_and_dropped_by_the_second():
    story = Story()
    story.say(f"Hi. {RULE}")
    story.reply("Fine.")
    story.compact(f'The user said "{RULE}"')
    story.reply("Working.")
    story.compact("Cart work.")
    story.compact("More cart work.")
    first, second, third = losses(story.trace).audits
    assert first.rows == third.rows == ()
    (row,) = second.rows
    assert (row.what, row.verdict, row.quote) == ("your rule", "not in the summary", RULE)
    assert "Kept word for word by compaction 1, and dropped by this one." in row.detail
    assert "Nothing important found." in repr(losses(story.trace))


def test_a_reworded_rule_is_partly_kept_and_a_reworded_request_is_no_loss():
    story = Story()
    story.say(RULE)
    story.say("Add coupon support to the basket page.")
    story.compact(
        "The checkout signature is public: no changes. Basket page: coupon support added."
    )
    assert rows(story) == [("your rule", "partly")]


def test_what_stays_or_is_put_back_is_not_lost():
    story = Story()
    story.say(RULE)
    kept = story.say("Always write the changelog entry first.")
    story.compact("Cart work.", keep=[kept])
    story.add(story.block("user", "injected", RULE, origin="claude-md"))
    assert rows(story) == []


def test_what_the_user_threw_away_is_not_blamed_on_a_compaction():
    story = Story()
    story.say(RULE)
    story.compact(RULE)
    story.edit("reset", [])
    start = story.say("hello")
    story.say("Always write the changelog entry first.")
    story.edit("rewound", [start])
    story.compact("Greetings.")
    assert rows(story, 2) == []


def test_rejections_and_answers_are_the_users_words():
    story = Story()
    reason, answer = "keep the legacy column until March", "Use Postgres for the audit table"
    story.tool("Edit", f"Rejected. The user said: {reason}", error=True, user_words=reason)
    story.tool("AskUserQuestion", answer, user_words=answer)
    story.compact("Cart work.")
    assert {what for what, _ in rows(story)} == {"your rejection", "your answer"}


def test_a_plan_cut_down_is_one_row_and_an_outdated_plan_is_none():
    story = Story()
    story.tool("ExitPlanMode", "ok", plan=PLAN.replace("Migrate", "Copy"))
    story.tool("ExitPlanMode", "ok", plan=PLAN)
    story.compact("\n".join(PLAN.splitlines()[:2]))
    (row,) = losses(story.trace).audits[0].rows
    assert (row.what, row.verdict) == ("plan", "partly")
    assert "2 kept word for word, 0 partly, 7 missing" in row.detail


def test_a_ticket_cut_down():
    story = Story()
    story.tool("Bash", PLAN, command="gh issue view 12")
    story.reply("I see.")
    story.compact("Cart work.")
    assert rows(story) == [("ticket", "not in the summary")]


def test_the_last_result_counts_only_if_the_agent_never_answered_it():
    for answered, expected in [(False, [("last result", "not in the summary")]), (True, [])]:
        story = Story()
        story.tool("Bash", "FAIL test_refund: expected 1250 cents", error=True, command="pytest")
        if answered:
            story.reply("I see.")
        story.compact("Cart work.")
        assert rows(story) == expected


def test_only_trouble_that_points_back_is_blamed():
    story = Story()
    story.tool("Read", "x", file_path="cart.py")
    story.tool("Bash", "make: no rule", error=True, command="make lint")
    story.reply("I see.")
    story.compact("Cart work.")
    story.tool("Bash", "1 failed", error=True, command="pytest")
    story.tool("Edit", "File has not been read yet.", error=True, file_path="other.py")
    assert rows(story) == []
    story.tool("Edit", "File has not been read yet.", error=True, file_path="cart.py")
    story.tool("Bash", "make: no rule", error=True, command="make lint")
    assert [row.quote for row in losses(story.trace).audits[0].rows] == [
        "Bash make lint → make: no rule",
        "Edit cart.py → File has not been read yet.",
    ]


def test_rereads_stand_beside_the_earlier_rate_and_names_stay_folded_unless_used():
    story = Story()
    for path in ["a.py", "a.py", "b.py"]:
        story.tool("Read", "apply_tax unused_name", file_path=path)
    story.reply("I see.")
    story.compact("Cart work.")
    story.tool("Read", "apply_tax", file_path="b.py")
    story.tool("Grep", "none", pattern="apply_tax")
    (audit,) = losses(story.trace).audits
    assert (audit.next, audit.usual) == ((2, 1, 0), (4, 1, 0))
    assert (audit.names_dropped, audit.names_used_again) == (4, ("b.py", "apply_tax"))
    page = losses(story.trace)._repr_html_()
    assert "1 re-read of a file" in page and "would give 0.5 re-reads and" in page
    assert "unused_name" not in repr(losses(story.trace))


def test_at_most_seven_rows_and_no_private_text():
    story = Story(private=True)
    for noun in NOUNS:
        story.say(f"Never delete the {noun} table.")
    story.compact("Cart work.")
    result = losses(story.trace)
    assert len(json.loads(json.dumps(result.records()))) == 7
    assert len(losses(story.trace, limit=None).records()) == 9
    assert "2 lesser rows left out" in repr(result)
    shown = f"{result!r} {result._repr_html_()} {result.records()} {result.audits[0].rows}"
    assert "lantern" not in shown
    assert "Never delete the lantern table." in repr(result.show(with_text=True))


def test_no_compaction():
    assert "no compaction" in repr(losses(Trace([])))


def test_a_repeated_call_counts_until_a_file_changes():
    output = "cart.py:3: def apply_tax(amount)\ncart.py:9: apply_tax(total)"
    for edits, expected in [(False, [("repeated call", "afterwards")]), (True, [])]:
        story = Story()
        story.tool("Grep", output, pattern="apply_tax")
        story.reply("I see.")
        story.compact("Cart work.")
        if edits:
            story.tool("Edit", "ok", file_path="cart.py")
        story.tool("Grep", output, pattern="apply_tax")
        assert rows(story) == expected


def test_finished_plans_and_pasted_logs_stay_off_the_first_screen():
    story = Story()
    story.tool("ExitPlanMode", "ok", plan=PLAN)
    story.say("10:00:01 worker must restart now\nnever got any answer\n10:00:02 worker stopped")
    prompts = [story.say(f"Now polish the {noun} page.") for noun in NOUNS[:5]]
    story.compact("Cart work.", keep=prompts)
    assert rows(story) == []
    assert [row["what"] for row in losses(story.trace, limit=None).records()] == ["plan"]
