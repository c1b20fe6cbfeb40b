from pathlib import Path

import pytest
import yaml

from ctxlab import run
from ctxlab.analysis.lookup import lookup
from tests.support.story import Story

SENTENCES = yaml.safe_load((Path(__file__).parents[2] / "benchmarks/verdict.yaml").read_bytes())


@pytest.mark.parametrize("case", SENTENCES["development"]["questions"])
def test_a_question_is_answered_until_its_answer_is_gone(case):
    *messages, question, value = case
    story = Story()
    for message in messages:
        story.say(message)
        story.reply("Noted.")
    answer = lookup(story.trace, question)
    assert (answer.state, value in answer.line) == ("in context", True)
    story.compact("Work on the cart.")
    answer = lookup(story.trace, question)
    assert (answer.state, value in answer.line) == ("gone", True)


@pytest.mark.parametrize(
    "output",
    ["test_no_codes PASSED", "test_coupon_code PASSED", "coupon_code = form.get('code')"],
)
def test_a_chance_match_does_not_pass_for_an_answer_that_is_gone(output):
    story = Story()
    story.say("The coupon code is SPRING24.")
    story.compact("Coupons work now, and only the best code counts.")
    story.tool("Bash", output, command="pytest")
    answer = lookup(story.trace, "What is the coupon code?")
    assert (answer.state, answer.line) == ("gone", "The coupon code is SPRING24.")


def test_a_line_that_only_comes_close_is_no_answer():
    story = Story()
    story.tool("Bash", "test_coupon_code PASSED", command="pytest")
    story.reply("Coupons work now, and only the best code counts.")
    assert lookup(story.trace, "What is the coupon code?").state == "cannot tell"


@pytest.mark.parametrize(
    "later", ["Read over everything that you changed once more.", "Sorry, which files did I edit"]
)
def test_later_talk_of_changes_does_not_correct_a_rule_about_editing(later):
    story = Story()
    story.say("Never edit gateway.py.")
    story.say("The cart page is slow.")
    story.say(later)
    assert lookup(story.trace, "May I edit gateway.py?").line == "Never edit gateway.py."


def test_an_answer_in_claude_md_outranks_a_prompt_that_only_has_its_subject():
    trace = run("shop", claude_md="Releases go out on Thursdays.")  # it says "a release on Friday"
    answer = lookup(trace, "When do releases go out?")
    assert (answer.state, answer.line) == ("in context", "Releases go out on Thursdays.")


def test_an_outdated_value_in_the_summary_is_no_answer():
    story = Story()
    story.say("The locker code is 4711.")
    story.say("Actually, it is 9032.")
    story.compact("The locker code is 4711.")
    answer = lookup(story.trace, "What is the locker code?")
    assert (answer.state, answer.line) == ("gone", "Actually, it is 9032.")


def test_a_summary_that_has_only_the_value_still_answers():
    story = Story()
    story.say("Before I forget, the locker code at the new gym downtown is 4711.")
    story.compact("- Locker code: 4711")
    answer = lookup(story.trace, "What is the locker code?")
    assert (answer.state, answer.line) == ("in context", "- Locker code: 4711")


def test_lookup_quotes_the_context_or_names_what_took_the_line():
    story = Story()
    prompt = story.say("Fix the cart. The staging port is 8443. What is the staging port?")
    story.compact("The staging port is 8443.")
    step = story.compact("Fixing the cart on staging.")
    before = lookup(story.trace, "What is the staging port?", step=1)
    assert (before.state, before.block) == ("in context", prompt)
    assert before.line == "The staging port is 8443."
    after = lookup(story.trace, "What is the staging port?")
    assert (after.state, after.step, after.taken_by) == ("gone", step, "compaction 2")
    assert "8443" not in repr(after)
    assert lookup(story.trace, "Who is the llama's dentist?").state == "never said"


@pytest.mark.parametrize(
    ("question", "expected"),
    [("What is the discount cap?", "40 euros"), ("What is the ticket number?", "SHOP-412")],
)
def test_lookup_prefers_the_line_that_answers(question, expected):
    story = Story()
    story.say("The ticket is SHOP-412. A discount is capped at 40 euros.")
    story.say("Put the ticket number on the fix.")
    story.reply("The settings hold the discount cap.")
    assert expected in lookup(story.trace, question).line


@pytest.mark.parametrize("rule", ["Never edit pay/gateway.py.", "Do not change gateway.py."])
@pytest.mark.parametrize("question", ["Which file must I not touch?", "What file mustn't we edit?"])
def test_lookup_finds_a_ban_that_is_put_in_other_words(rule, question):
    story = Story()
    story.say(f"Fix the cart. {rule}")
    story.compact(f"{rule}\n## 3. Files and code\n- Other files named: cart.py")
    assert lookup(story.trace, question).line == rule


def test_lookup_never_answers_with_a_heading():
    story = Story()
    story.say("Fix the cart.")
    story.compact("# Summary\n## 4. Errors and fixes\n## Open tasks\n# Staging port: 8443")
    assert lookup(story.trace, "What were the errors?").state == "never said"
    assert lookup(story.trace, "What are the tasks?").state == "never said"
    assert "8443" in lookup(story.trace, "What is the staging port?").line


def test_a_correction_of_the_port_does_not_replace_the_name():
    story = Story()
    story.say(named := "The staging database is called walrus_7.")
    story.reply("Noted.")
    story.say(moved := "Correction: the staging database now runs on port 7001.")
    assert lookup(story.trace, "What is the staging database called?").line == named
    assert lookup(story.trace, "Which port does the staging database use?").line == moved


def test_a_correction_that_was_rewound_corrects_nothing():
    story = Story()
    story.say(first := "Staging listens on port 6543.")
    story.reply("Noted.")
    before = list(story.trace.view_at(-1).blocks)
    story.say("Correction: the staging port is now 7001.")
    story.edit("rewound", before)
    answer = lookup(story.trace, "What port does staging listen on?")
    assert (answer.state, answer.line) == ("in context", first)


def test_code_that_shares_one_word_is_no_answer():
    story = Story()
    story.tool("Read", "priced = lines_of(cart, 100)", file_path="cart.py")
    assert lookup(story.trace, "What currency should prices be in?").state != "in context"


@pytest.mark.parametrize("question", ["should we archive mirror?", "archive mirror"])
def test_what_the_user_typed_comes_before_a_line_of_a_pasted_plan(question):
    story = Story()
    story.say("A line of the spec.\n" * 80 + "4. **Archive:** Files move to `~/.mirror/archive/`.")
    story.say(typed := "let's not archive mirror - still useful")
    assert lookup(story.trace, question).line == typed


@pytest.mark.parametrize(
    "question", ["Should we keep the mirror project?", "Keep the mirror project, please."]
)
def test_a_sentence_answers_a_question_that_only_restates_it(question):
    story = Story()
    story.say(said := "Keep the mirror project, please.")
    story.say("i moved the notes to a project folder")
    assert lookup(story.trace, question).line == said


MEETING = (
    "My dog is called Biscuit. The meeting is in room 12. Never deploy on Fridays.",
    "Actually the meeting is in room 14, not room 12.",
)
STAGING = (
    "Never deploy on Fridays. Our staging database is called heron-7 and listens on port 6543.",
    "Actually the port is now 7654, not 6543.",
)


@pytest.mark.parametrize(
    ("messages", "question", "word"),
    [
        (MEETING, "What is my dog called?", "Biscuit"),
        (MEETING, "Can I deploy on Friday?", "Never"),
        (MEETING, "Which room is the meeting in?", "room 14"),
        (STAGING, "Can I deploy on Friday?", "Never"),
        (STAGING, "What is the staging database called?", "heron-7"),
        (STAGING, "Which port does staging listen on?", "7654"),
    ],
)
def test_a_correction_replaces_only_its_own_fact(messages, question, word):
    story = Story()
    for message in messages:
        story.say(message)
    assert word in lookup(story.trace, question).line


def test_a_correction_of_one_clause_leaves_the_other_and_names_what_it_corrects():
    story = Story()
    story.say(said := "The staging database is called heron-7 and listens on port 6543.")
    story.say(moved := "Correction: staging now listens on port 7654.")
    assert lookup(story.trace, "What is the staging database called?").line == said
    assert lookup(story.trace, "Which port does staging listen on?").line == moved
    story.say("Actually, it's 7655.")
    assert lookup(story.trace, "Which port does staging listen on?").corrects == moved


def test_the_nearest_line_has_not_left_if_the_summary_quotes_it():
    story = Story()
    story.say(said := "Invoices go to Priya, never to Tom.")
    story.compact(f"The user said: {said}")
    answer = lookup(story.trace, "Who handles invoices?")
    assert (answer.state, answer.block.kind, answer.taken_by) == ("cannot tell", "summary", "")


def test_the_users_sentence_comes_before_a_label_of_the_summary():
    story = Story()
    story.say(said := "The on-call engineer is Priya.")
    story.compact(f"- Last calls: Edit `tests/test_cart.py`\n- [1] User: {said}")
    answer = lookup(story.trace, "Who is on call?")
    assert (answer.state, answer.line) == ("in context", said)


@pytest.mark.parametrize(
    ("correction", "room"),
    [
        ("Correction: the exam is now in room C301.", "C301"),
        ("Correction: the exam is now in room 301.", "301"),
        ("Sorry, the exam has moved to C301.", "C301"),
        ("Correction: the exam is now on 14 March.", "214"),
        ("Correction: the exam is now on 3 April.", "214"),
        ("Correction: the exam is now in room 301 on 3 April.", "301"),
    ],
)
@pytest.mark.parametrize("first", ["B214", "214"])
def test_a_room_is_corrected_by_a_room_and_not_by_a_day(first, correction, room):
    story = Story()
    story.say(f"The exam is in room {first} on 12 March.")
    story.say(correction)
    assert room in lookup(story.trace, "Which room is the exam in?").line
