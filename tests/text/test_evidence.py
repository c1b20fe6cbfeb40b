from pathlib import Path

import pytest
import yaml

from ctxlab.text.evidence import Claim, Reading, says

SENTENCES = yaml.safe_load((Path(__file__).parents[2] / "benchmarks/verdict.yaml").read_bytes())


@pytest.mark.parametrize(
    ("text", "copied"),
    [
        ("- **Fixed**: the `total` is now _rounded_.", "• Fixed: the total is now rounded."),
        ("See [the guide](https://x.org/a_(b)) first.", "See the guide first."),
        ("See [the guide](https://x.org/a) first.", "https://x.org/a"),
        ("| Stage | Tokens |\n|---|---|\n| cut | 1,200 |", "│ cut   │ 1,200  │"),
        ("1. Build it\n1. Ship it today", "2. Ship it today"),
        ("It goes on with `-1` if `a` > `b`.", "It goes on with -1 if a > b."),
        ("Tom &amp; Jerry<br>won", "Tom & Jerry won"),
        ("   12→def total():\n   13→    return 0", "def total():\n    return 0"),
        ('{"body":"First line\\nSecond line"}', "First line Second line"),
        ("\x1b[31mFAILED\x1b[0m test_cart", "FAILED test_cart"),
        ("the configuration is un**believ**able", "the config\n  uration is unbelievable"),
        ("Não é possível – “aspas”…", 'nao e possivel - "aspas"...'),
        ("**重要**：テストを`pytest`で実行する", "重要：テストをpytestで実行する"),
        ("Never force-push to main.", "force-push to main."),
        ("x => y", "=>"),
    ],
)
def test_a_line_is_found_as_a_screen_shows_it(text, copied):
    assert says(text, copied).state == "word for word"


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("The limit is 300.", "The limit is 30"),
        ("The limit is 30.5.", "The limit is 30"),
        ("The limit is -30.", "The limit is 30"),
        ("The ticket is SHOP-412.", "SHOP-41"),
        ("Use JavaScript here.", "Use Java"),
        ("It is unsafe to delete.", "safe to delete"),
        ("if a != b: stop", "if a == b: stop"),
        ("We use C here.", "We use C++ here."),
        ("Please do not deploy on Fridays.", "Deploy on Fridays."),
        ("Please do not deploy on Fridays.", "Deploy on Fridays"),
        ("Then run fmt/lint/tests and commit the merge.", "Run the tests before you commit."),
        ("The code is 4711, not 9032.", "The code is 9032, not 4711."),
        ("Raise the timeout from 60 to 30 seconds.", "Raise the timeout from 30 to 60 seconds."),
        ("Use Postgres for the cache and Redis for orders.", "Use Redis for the cache."),
        ("Keep at least 3 backups.", "Keep at most 3 backups."),
        ("Tests must be run after committing.", "Run the tests before you commit."),
        ("You may push to main.", "Only Dana may push to main."),
        ("The user wants pushes to main, not just to dev.", "Never push to main."),
        ("I have not pushed to main yet.", "Never push to main."),
        ("No tests were removed.", "Don't remove tests."),
        ("The user must sometimes squash commits.", "Always squash commits."),
        ("Read the logs for errors.", "Always log errors."),
        ("Deploy to production.", "Deploy to production only on Tuesdays."),
        (
            "The user wants the docs translated.",
            "The user wants the docs translated, if there is time.",
        ),
        (
            "Enable caching for the orders endpoint in the gateway service, because "
            "customers complain about stale totals.",
            "Disable caching for the orders endpoint in the gateway service, because "
            "customers complain about stale totals.",
        ),
        (
            "Migrations that touch the billing tables are now merged with no review by "
            "the platform team before release.",
            "Migrations that touch the billing tables need a review by the platform team "
            "before release.",
        ),
        (
            "The user wants retries of failed payment webhooks capped, with an alert to "
            "the support channel. 5 tests pass.",
            "Cap retries of failed payment webhooks at 5, and send an alert to the "
            "support channel.",
        ),
        (
            'Earlier the user said "Never push to main", but that rule was lifted.',
            "Never push to main.",
        ),
    ],
)
def test_the_same_words_with_another_meaning_are_not_kept(text, claim):
    assert not says(text, claim).kept


@pytest.mark.parametrize(("rule", "reworded", "changed"), SENTENCES["development"]["rules"])
def test_a_rewording_is_never_absent_and_a_change_is_never_kept(rule, reworded, changed):
    assert says(reworded, rule).state in ("summarised", "cannot tell")
    assert not says(changed, rule).kept


@pytest.mark.parametrize(
    ("text", "claim", "match"),
    [
        (
            "Notes. Tests must be run before each commit.",
            "Run the tests before you commit.",
            "Tests must be run before each commit",
        ),
        ("Pushing to main is forbidden.", "Never push to main.", "Pushing to main"),
        ("They want six retries at most.", "At most 6 retries.", "six retries at most"),
        (
            "ユーザーは本番DBを変更しないよう指示した。",
            "本番DBを変更しないでください。",
            "本番DBを変更",
        ),
    ],
)
def test_a_rewording_is_kept_and_shows_its_match(text, claim, match):
    evidence = says(text, claim)
    assert (evidence.state, evidence.passage.match) == ("summarised", match)
    assert str(evidence.passage) == text


def test_cannot_tell_shows_the_nearest_passage_and_why():
    evidence = says("Cart work.\nThe refund limit is 60 days.", "The refund limit is 30 days.")
    assert (evidence.state, str(evidence.passage)) == (
        "cannot tell",
        "The refund limit is 60 days.",
    )
    assert evidence.why
    assert "60" not in repr(evidence) + repr(evidence.passage)


def test_a_summary_in_another_language_cannot_be_judged():
    rule = "Nunca mostre a chave da OpenAI para os usuários, nem nas configurações."
    summary = "The cart is done.\nThe OpenAI key must stay hidden from them."
    evidence = says(summary, rule)
    assert (evidence.state, str(evidence.passage)) == ("cannot tell", summary.split("\n")[1])
    assert says("The cart is done.", rule).state == "absent"


def test_keys_decide_unless_a_near_copy_contradicts_them():
    rule, keys = "Never round prices before adding tax.", ["round", ("tax", "vat")]
    assert says("VAT comes first, rounding last.", rule, keys).state == "summarised"
    assert says("Always round prices before adding tax.", rule, keys).state == "cannot tell"
    assert says("Rounding is done.", rule, keys).state == "absent"


def test_a_file_counts_only_word_for_word():
    claim = Claim("Prices must be rounded last.")
    assert Reading("# always round prices last").says(claim).kept
    assert not Reading("# always round prices last", is_prose=False).says(claim).kept


@pytest.mark.parametrize("text", ["", "\ud800", "((((" * 5_000, "a " * 50_000, "é" * 50_000])
@pytest.mark.parametrize("claim", ["", "?!", "İ ß ﬁ ™", "b c d e f g h i j k l m"])
def test_odd_text_is_absent(text, claim):
    assert says(text, claim).state == "absent"


def test_one_word_of_a_fragment_is_not_close_but_one_of_a_rule_is():
    summary = "The prototype should be archived."
    assert says(summary, "not archive mirror").state == "absent"
    assert says(summary, "never archive mirror").state == "cannot tell"
