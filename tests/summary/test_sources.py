from ctxlab.analysis.sources import calls_named, link_lines
from ctxlab.core.blocks import Block, text_block


def links(summary, *texts, kinds=()):
    blocks = [
        Block(at, "user", kinds[at] if kinds else "prompt", text_block(text), 1)
        for at, text in enumerate(texts)
    ]
    return [link.source for link in link_lines(summary, blocks)]


def test_quotations_and_close_wording_link_but_headings_and_inventions_do_not():
    summary = (
        "## Never round a price\n"
        "- [1] User: Never round a price before tax.\n"
        "\n"
        "The agent found that the totals were rounded twice in the cart.\n"
        "Everyone agreed on a holiday."
    )
    said = ("Never round a price before tax.", "I see: the totals were rounded twice in the cart!")
    assert links(summary, *said) == [None, 0, None, 1, None]


def test_short_quotations_link_too():
    summary = "- [12] User (answered): yes\n- Changed: /app/cart.py\n> total_cents: int"
    said = ("yes, but not today", "yes", "/app/cart.py\nnew text", "class A:\n    total_cents: int")
    assert links(summary, *said) == [1, 2, 3]


def test_the_speaker_beats_a_summary_that_repeats_them():
    rule = "Never round a price before tax."
    assert links(rule, f"Rules: {rule}", rule, kinds=("summary", "prompt")) == [1]
    assert links(rule, rule, kinds=("summary",)) == [None]


def test_chinese_links():
    assert links("- 用户说：不要使用繁体字", "今天天气很好", "请不要使用繁体字。") == [1]


def test_a_line_that_lists_calls_is_tied_to_each_of_them():
    def call(at, tool, **arguments):
        data = {"type": "tool_use", "id": str(at), "name": tool, "input": arguments}
        return Block(at, "assistant", "call", data, 1, tool=tool)

    blocks = [
        call(0, "Read", file_path="/app/logs/run.log"),
        call(1, "Grep", pattern="vat_gap", path="logs"),
        call(2, "Edit", file_path="/app/tax.py"),
        call(3, "Read", file_path="/app/tax.py"),
    ]

    def named(line):
        return [block.id for block in calls_named(line, blocks)]

    assert named("- Last calls: Read `logs/run.log`; Grep `vat_gap`") == [0, 1]
    assert named("- Changed: tax.py") == [2]
    assert named("- Read: test_tax.py") == named("- [1] User: Read tax.py first.") == []
