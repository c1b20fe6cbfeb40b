import random
from collections import Counter
from itertools import pairwise

import pytest

from ctxlab.analysis.lifecycle import AGE, lifecycle
from ctxlab.core.blocks import total
from ctxlab.core.events import Remembered
from ctxlab.core.trace import Trace
from tests.support.story import Story

STAGES = ("entered", "used", "aged")


def flows(trace, age=AGE):
    """The Sankey's links at the end, each as its source, its target and its tokens."""
    links = Counter()
    for route, tokens in lifecycle(trace, age).totals(len(trace.events)).items():
        links.update(dict.fromkeys(pairwise(route), tokens))
    return [(*link, tokens) for link, tokens in links.items()]


def life(story, block, age=2):
    return [state for _, state in lifecycle(story.trace, age).lives[block.id]]


def test_a_result_is_used_ages_is_thinned_summarised_and_overwritten():
    story = Story()
    result = story.tool("Read", "def apply_discount(cart): ...", tokens=500)
    idle = story.tool("Read", "def unrelated_helper(): ...")
    story.reply("The fault is in apply_discount.")
    for _ in range(3):
        story.reply("Working.")
    story.shorten(result, "def apply_discount")
    story.compact("First.")
    story.compact("Second.")
    assert life(story, result) == [
        "entered",
        "used",
        "aged",
        "thinned",
        "summarised",
        "overwritten",
    ]
    assert life(story, idle) == ["entered", "aged", "summarised", "overwritten"]
    assert ("aged", "thinned", 495) in flows(story.trace, age=2)


def test_a_late_use_makes_a_block_young_again():
    story = Story()
    prompt = story.say("Keep every amount in whole cents.")
    for _ in range(3):
        story.reply("Working.")
    story.reply("I keep every amount in whole cents.")
    assert life(story, prompt) == ["entered", "aged", "used"]


def test_memory_forks_from_the_block_that_it_repeats():
    story = Story()
    prompt = story.say("Keep every amount in whole cents.")
    story.reply("Noted.")
    story.log(Remembered(action="written", name="a.md", text="Keep every amount in whole cents."))
    assert life(story, prompt) == ["entered", "memory"]
    assert ("used", "memory", 11) in flows(story.trace)


@pytest.mark.parametrize("seed", range(20))
def test_tokens_add_up_at_every_step(seed):
    rng, story, states = random.Random(seed), Story("tools"), [[]]
    for _ in range(40):
        blocks = story.view.blocks
        results = [block for block in blocks if block.kind == "result"]
        match rng.randrange(8):
            case 0:
                story.compact("Summary.", keep=blocks[-2:])
            case 1:
                story.edit("rewound", rng.choice(states))
            case 2 if results:
                action = rng.choice(["thinned", "cleared"])
                story.shorten(rng.choice(results), "x" * rng.randrange(400), action)
            case _:
                name = f"name_{rng.randrange(9)}"
                story.tool("Grep", f"name_{rng.randrange(9)}", tokens=90, pattern=name)
        states.append(list(story.view.blocks))
    trace = story.trace
    lives = lifecycle(trace, age=2)
    for step, _, view in trace.walk():
        totals = lives.totals(step)
        inside = sum(tokens for route, tokens in totals.items() if route[-1] == "in context")
        assert inside == view.head_tokens + total(view.blocks)
    balance = Counter()
    for source, target, tokens in flows(trace, age=2):
        balance.update({source: -tokens, target: tokens})
    assert [balance[stage] for stage in STAGES] == [0, 0, 0]


def test_an_empty_trace_has_no_flows():
    assert flows(Trace([])) == []
