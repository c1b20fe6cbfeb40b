import json

import pytest

from ctxlab import summarize
from ctxlab.analysis.losses import losses
from ctxlab.claude_code import REJECTION_OPENING
from ctxlab.core.trace import Trace
from tests.support.story import Story
from tests.support.transcript import Transcript, use

RULE = "Never change the public signature of checkout."
CAUSE = "The root cause is that the payment webhook arrives twice, so each refund is booked again."
NOUNS = ["apple", "bridge", "candle", "dragon", "engine", "forest", "garden", "harbor", "lantern"]


def audit(story, number=1):
    return losses(story.trace).audits[number - 1]


def rows(story, number=1):
    return [(row.what, row.verdict) for row in audit(story, number).first()]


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
    assert (row.what, row.verdict, row.quote) == ("your rule", "not in the summary", f"Hi. {RULE}")
    assert "Compaction 1 had kept it." in row.detail
    assert (first.weight, second.weight >= 3) == (0, True)
    assert "No important rule, decision or finding seems to be lost." in repr(losses(story.trace))


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ("The public signature of checkout must not be changed.", []),
        ("Changed the public signature of checkout.", [("your rule", "cannot tell")]),
    ],
)
def test_a_reworded_rule_is_no_loss_and_a_doubtful_one_shows_its_passage(summary, expected):
    story = Story()
    story.say(RULE)
    story.compact(summary)
    assert rows(story) == expected
    assert [row.nearest for row in audit(story).rows] == [summary] * len(expected)


def test_causes_and_open_items_are_shown_and_finished_requests_are_not():
    story = Story()
    story.say("Add coupon support to the basket page.")
    story.reply("Let me look at the basket template and its helper functions.")
    story.tool("Read", "x", file_path="basket.py")
    story.reply("Done.")
    story.say("Why are refunds doubled?")
    story.reply(f"{CAUSE}\n\nRemaining:\n- Backfill the March ledger rows for Belgian customers.")
    story.compact("The user asked why refunds are doubled.")
    assert {row.what: row.quote for row in audit(story).first()} == {
        "finding": CAUSE,
        "open item": "Remaining: Backfill the March ledger rows for Belgian customers.",
    }


def test_what_the_agent_only_took_note_of_is_not_finished():
    story = Story()
    story.say("The staging locker code is 4711.")
    story.reply("Noted.")
    story.say("Go on.")
    story.compact("Cart work.")
    assert rows(story) == [("your remark", "not in the summary")]


def test_a_rule_is_quoted_without_its_announcement_or_what_was_kept():
    story, kept = Story(), "We ship the basket page on Friday."
    story.say(f"{kept} One rule before you start. Never edit shop/payments/gateway.py by hand.")
    story.compact(kept)
    assert [r.quote for r in audit(story).rows] == ["Never edit shop/payments/gateway.py by hand."]


def test_an_answer_is_quoted_with_its_question():
    story = Story()
    story.reply("Shall I store the commit hash in the report?")
    story.say("No, people would take it for a stable link.")
    story.say("Go on.")
    story.compact("Cart work.")
    (row,) = audit(story).first()
    assert (row.what, row.quote) == (
        "your decision",
        "Agent: Shall I store the commit hash in the report? "
        "You: No, people would take it for a stable link.",
    )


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
    refusal = f"The user doesn't want to proceed. To tell you how, the user said:\n{reason}"
    story.tool("Edit", refusal, error=True, user_words=reason, file_path="schema.sql")
    story.tool(
        "AskUserQuestion", answer, user_words=answer, questions=[{"question": "Which store?"}]
    )
    story.compact("Cart work.")
    quotes = {row.what: row.quote for row in audit(story).first()}
    assert quotes["your answer"] == f"Agent: Which store? You: {answer}"
    assert reason in quotes["your rejection"] and "schema.sql" in quotes["your rejection"]


def test_a_pasted_log_holds_no_rule():
    story = Story()
    story.say("10:00:01 worker must restart now\n10:00:02 worker never stopped")
    story.compact("Cart work.")
    assert rows(story) == []


@pytest.mark.parametrize(("edits", "expected"), [(False, ["All tests pass."]), (True, [])])
def test_passing_tests_count_until_a_file_changes(edits, expected):
    story = Story()
    story.reply("All tests pass.")
    if edits:
        story.tool("Edit", "ok", file_path="cart.py")
    story.compact("Cart work.")
    assert [row.quote for row in audit(story).first()] == expected


@pytest.mark.parametrize(("answered", "expected"), [(False, ["last result"]), (True, [])])
def test_the_last_failure_counts_only_if_the_agent_never_saw_it(answered, expected):
    story = Story()
    story.tool("Bash", "FAIL test_refund: expected 1250 cents", error=True, command="pytest")
    if answered:
        story.reply("I see.")
    story.compact("Cart work.")
    assert [what for what, _ in rows(story)] == expected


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
    assert [row.quote for row in audit(story).rows] == [
        "Bash make lint → make: no rule",
        "Edit cart.py → File has not been read yet.",
    ]


def test_rereading_is_counted_in_calls_and_dollars():
    story = Story()
    for path in ["a.py", "a.py", "b.py"]:
        story.tool("Read", "apply_tax unused_name", file_path=path)
    story.reply("I see.")
    story.compact("Cart work.")
    story.tool("Read", "apply_tax", tokens=8_000, file_path="b.py")
    story.tool("Read", "new", file_path="c.py")
    story.tool("Grep", "none", pattern="apply_tax")
    found = audit(story)
    # 8,000 tokens written at $6.25 a million; one call that read 3 at $0.50 and wrote 10 at $25.
    assert found.rereading == (1, 8_000, 1, pytest.approx(0.05 + 0.0000015 + 0.00025))
    assert (found.next, found.usual) == ((3, 1, 0), (4, 1, 0))
    assert (found.names_dropped, found.names_used_again) == (4, ("b.py", "apply_tax"))
    assert "8,000 tokens and 1 call, and cost about $0.05" in losses(story.trace)._repr_html_()


@pytest.mark.parametrize(("edits", "expected"), [(False, 1), (True, 0)])
def test_a_repeated_search_counts_until_a_file_changes(edits, expected):
    output, story = "cart.py:3: def apply_tax(amount)\ncart.py:9: apply_tax(total)", Story()
    story.tool("Grep", output, pattern="apply_tax")
    story.reply("I see.")
    story.compact("Cart work.")
    if edits:
        story.tool("Edit", "ok", file_path="cart.py")
    story.tool("Grep", output, pattern="apply_tax")
    assert audit(story).rereading.tool_calls == expected


def test_it_says_what_the_hook_would_have_kept():
    story = Story(client="Claude Code 2.1.358")
    story.say(RULE)
    story.compact("Cart work.")
    result = losses(story.trace)
    assert result.kept_by_hook(result.audits[0]) == set(result.audits[0].rows)
    assert "It would have kept this." in result._repr_html_()


def test_a_neighbour_that_the_summary_kept_is_not_quoted_as_lost():
    story = Story()
    story.say("We round the tax once per rate. Never round down.")
    story.compact("The user said: We round the tax once per rate.")
    (row,) = audit(story).rows
    assert row.quote == "[kept: We round the tax once per rate.] Never round down."


def test_a_progress_report_is_no_loss_once_the_agent_has_gone_on():
    story = Story()
    story.say("Run the migration.")
    story.reply("The migration workers are still running on both replicas, with low memory usage.")
    story.say("And now?")
    story.reply("Done.")
    story.compact("Cart work.")
    assert not [row for row in audit(story).first() if "still running" in row.quote]


def test_it_says_when_the_file_lacks_most_of_what_was_replaced(tmp_path):
    t = Transcript()
    t.user("go on", parent="earlier")
    t.reply("ok", 150_005)
    t.compact(150_100, "Cart work.")
    t.reply("ok", 40_000)
    assert "The file does not show 77% of the context" in repr(losses(t.load(tmp_path)))


def test_at_most_seven_rows_and_no_private_text():
    story = Story(private=True)
    for noun in NOUNS:
        story.say(f"Never delete the {noun} table.")
    story.compact("Deleted the lantern table.")
    result = losses(story.trace)
    assert len(json.loads(json.dumps(result.records()))) == 7
    everything = losses(story.trace, limit=None)
    assert len(everything.records()) == 9
    assert "Not shown: 2 smaller losses." in repr(result)
    shown = (
        f"{everything!r} {everything._repr_html_()} {everything.records()} {result.audits[0].rows}"
    )
    assert "lantern" not in shown
    assert "Never delete the lantern table." in repr(everything.show(with_text=True))


def test_no_compaction():
    assert "no compaction" in repr(losses(Trace([])))


def test_words_known_only_from_a_summary_are_not_dated_as_if_said_then():
    story = Story()
    story.say("Hello.")
    story.compact(summarize([{"role": "user", "content": RULE}], budget=500))
    story.reply("Working.")
    story.compact("Cart work.")
    (row,) = [row for row in audit(story, 2).rows if row.what == "your rule"]
    assert row.detail.startswith("An earlier summary quoted it")


@pytest.mark.parametrize(
    "status",
    [
        "The webhook handler and the refund ledger are patched, now running the payment tests.",
        "Rebuilding the payment webhook image and the refund ledger fixtures for staging…",
        "The refund batch is progressing well, with no failed webhook deliveries on staging.",
    ],
)
def test_word_of_what_was_under_way_is_no_loss_once_the_work_has_moved_on(status):
    story = Story()
    story.say("Look at it.")
    story.reply(status)
    story.say("And?")
    story.reply(CAUSE)
    story.compact("Cart work.")
    assert [row.sentence for row in audit(story).rows if "your" not in row.what] == [CAUSE]


def test_a_list_of_files_read_does_not_put_a_lost_rule_in_doubt():
    story = Story()
    story.say("Never edit shop/payments/gateway.py, because the payment provider has certified it.")
    story.reply("Fine.")
    story.compact("- Read: README.md, shop/cart.py, shop/payments/gateway.py, docs/carrier.md")
    assert rows(story) == [("your rule", "not in the summary")]


def test_answers_given_before_a_question_was_dismissed_are_no_rejection(tmp_path):
    t = Transcript()
    t.user("Plan the importer.")
    t.reply(use("q", "AskUserQuestion"), 20_000)
    said = f"{REJECTION_OPENING} To tell you how to proceed, the user said:\nOnly scoped packages."
    t.user([{"type": "tool_result", "tool_use_id": "q", "content": said, "is_error": True}])
    t.reply("Fine.", 21_000)
    t.compact(21_000)
    found = [(row.what, row.quote) for row in losses(t.load(tmp_path)).audits[0].rows]
    assert ("your answer", "Only scoped packages.") in found


def test_a_rule_that_is_quoted_without_its_lead_in_is_kept():
    story = Story()
    story.say("And in general, tell me the cause of a bug before you tell me the fix.")
    story.compact('Rules: "tell me the cause of a bug before you tell me the fix."')
    assert audit(story).rows == ()


def test_nothing_is_known_to_be_lost_or_kept_by_a_summary_that_the_file_does_not_show():
    story = Story()
    story.say(RULE)
    story.compact("")
    assert [row.verdict for row in audit(story).rows] == ["cannot tell"]
    assert "nobody can tell what it kept" in repr(losses(story.trace))


@pytest.mark.parametrize("again", ["cat src/a.go", "nl -ba src/a.go | sed -n '5,9p'"])
def test_a_file_that_a_shell_prints_again_is_read_again(again):
    story = Story()
    story.say("Look at the code.")
    story.tool("exec_command", "package a", cmd="sed -n '1,80p' src/a.go")
    story.compact("Looked at the code.")
    story.tool("exec_command", "package a // whole", cmd=again)
    story.tool("exec_command", "package b", cmd="cat src/b.go")
    story.reply("Done.")
    assert losses(story.trace).audits[0].rereading.tool_calls == 1


def test_a_reply_that_the_user_pastes_back_is_not_theirs():
    story = Story()
    story.reply("The skill teaches how to think about research, and never stores any of the notes.")
    story.say("Explain this:\nand never stores any of the notes.")
    story.reply("It is about method.")
    story.compact("Work goes on.")
    assert not [
        row for row in audit(story).rows if "never stores" in row.quote and "your" in row.what
    ]


def test_a_quotation_marks_the_points_that_it_skips():
    story = Story()
    story.say("Where should the flags live?")
    story.reply(
        "They belong in core. Here is why:\n1. Plugins import core already.\n2. It is small.\n"
        "3. A separate plugin-sdk package would need a release cycle, because npm has no aliases."
    )
    story.compact("Flags were discussed.")
    quote = next(row.quote for row in audit(story).rows if "plugin-sdk" in row.quote)
    assert "Here is why: […] 3." in quote


@pytest.mark.parametrize("is_answered", [False, True])
def test_an_offer_is_no_loss_once_the_user_has_replied(is_answered):
    story = Story()
    story.say("Fix the example.")
    story.reply("If you want, I can move the strict example into `examples/composite.yaml` too.")
    if is_answered:
        story.say("Push it.")
    story.compact("Cart work.")
    assert any("If you want" in row.quote for row in audit(story).first()) != is_answered


@pytest.mark.parametrize(
    "line", ["1 file changed, 37 insertions(+)", "[ImageCache] Path not found for the bench press"]
)
def test_a_pasted_line_of_a_terminal_is_no_decision(line):
    story = Story()
    story.say(f"this is the console:\n{line}")
    story.reply("I see.")
    story.say("Go on.")
    story.compact("Cart work.")
    assert not [row for row in audit(story).rows if line in row.quote]


@pytest.mark.parametrize(
    ("said", "is_decision"),
    [
        ("The invoice totals don't add up on the March ledger page.", False),
        ("We went with Postgres for the ledger, not SQLite.", True),
    ],
)
def test_a_dont_that_describes_is_no_decision(said, is_decision):
    story = Story()
    story.say(said)
    story.reply("Noted.")
    story.say("Carry on.")
    story.compact("Cart work.")
    assert ("your decision" in [row.what for row in audit(story).rows]) == is_decision
