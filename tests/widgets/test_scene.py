import json
from itertools import combinations
from math import dist

import pytest

import ctxlab
from ctxlab.analysis.find import find
from ctxlab.charts import palette
from ctxlab.charts.palette import KINDS
from ctxlab.core.trace import About, Skipped, Trace
from ctxlab.present.facts import spans_of
from ctxlab.present.gates import requests_of, source_of
from ctxlab.present.labels import kind_labels
from ctxlab.present.scene import scene_of
from ctxlab.present.sizes import value_at
from tests.support.story import Story
from tests.support.transcript import Transcript


def assert_scene_matches(trace):
    scene = scene_of(trace)
    for step, _, view in trace.walk():
        rows, now = scene.live(step), scene.steps[step]
        assert [row.id for row in rows if row.role != "head"] == [block.id for block in view.blocks]
        assert {row.id for row in rows if row.role == "head"} == {b.id for b in view.setup.head}
        assert now.tokens == view.tokens == sum(now.levels) - now.excess
        assert now.messages == len(view.messages())
        assert now.cached <= now.tokens


@pytest.mark.parametrize("policy", ["flood", "claude-code", "clear-results", "sliding"])
def test_rows_are_the_context_at_every_step(shop, policy):
    assert_scene_matches(ctxlab.replay(shop, policy))


def test_rows_are_the_context_of_transcripts_with_rewinds_and_forks(transcripts):
    files = [f for f in transcripts.glob("scripted/**/*.jsonl") if not f.name.startswith("agent-")]
    traces = [ctxlab.load(file) for file in files if "requests" not in file.name]
    assert len(traces) > 5
    for trace in traces:
        assert_scene_matches(trace)


def test_a_call_shows_what_it_was_sent(shop):
    scene = scene_of(shop)
    for number, call in enumerate(shop.calls, 1):
        now = scene.steps[call.step]
        assert (now.calls, now.tokens) == (number, call.context_tokens)
        assert now.cached == call.usage.cache_read_input_tokens
    assert scene.steps[shop.calls[-1].step].messages == len(shop.calls[-1].messages)


def test_rows_say_what_a_stage_did_to_them(shop):
    scene = scene_of(shop)
    first = next(mark for mark in scene.marks if mark.symbol == "compact")
    assert (first.level, first.rule) == (2, shop.compactions[0].rule)
    assert "compacted away" in {row.fate for row in scene.rows if row.died == first.step}
    back = [row for row in scene.live(first.step) if row.how == "re-injected"]
    assert "file" in {row.origin for row in back}
    thinned = [row for row in scene.rows if row.how == "thinned"]
    assert thinned and all(row.tokens < row.was for row in thinned)


def test_lines_that_no_stage_watches_are_left_out(shop):
    assert [line.key for line in scene_of(ctxlab.replay(shop, "none")).lines_at(0)] == ["window"]
    drawn, limits = [line.tokens for line in scene_of(shop).lines_at(0)], shop.limits
    assert drawn == [limits.window, limits.block_at, limits.compact_at]


def test_the_nearer_compaction_is_chosen(shop):
    scene = scene_of(shop)
    first, second = (mark.step for mark in scene.compactions)
    steps = (0, first + 1, second - 1, len(shop.events))
    chosen = [value_at(scene.nearest_compaction, step, None) for step in steps]
    assert chosen == [first, first, second, second]


def test_skipped_lines_are_listed():
    trace = Trace((), About(skipped=(Skipped(3, "torn"), Skipped(9, "null"))))
    assert "2 records could not be read (line 3, 9)" in scene_of(trace).caveats[-1]


def test_a_request_shrinks_at_the_gate_that_fired(shop):
    compaction = shop.compactions[0]
    step = shop.events.index(compaction)
    gates = next(request for request in requests_of(shop) if request.step > step).gates
    before, after = f"{compaction.tokens_before:,}", f"{compaction.tokens_after:,} tokens"
    assert [gate.size for gate in gates[1:]] == [f"{before} → {after}", after, after]


def test_source_is_shown_only_for_functions_that_are_already_imported():
    pieces = source_of("ctxlab.stages.auto:AutoCompact.__call__")
    assert "".join(text for _, text in pieces).startswith("def __call__(")
    for name in ("this:s", "antigravity:geohash", "os:environ", "ctxlab:nothing.here", "", ":"):
        assert source_of(name) is None


# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "protanopia": [(0.152, 1.053, -0.205), (0.115, 0.786, 0.099), (-0.004, -0.048, 1.052)],
    "deuteranopia": [(0.367, 0.861, -0.228), (0.280, 0.673, 0.047), (-0.012, 0.043, 0.969)],
    "tritanopia": [(1.256, -0.077, -0.179), (-0.078, 0.931, 0.148), (0.005, 0.691, 0.304)],
}


@pytest.mark.parametrize("vision", VISIONS)
def test_neighbours_in_a_stack_differ_for_colour_blind_readers(vision):
    def seen(color):
        linear = [(int(color[at : at + 2], 16) / 255) ** 2.2 for at in (1, 3, 5)]
        mixed = (sum(a * b for a, b in zip(row, linear, strict=True)) for row in VISIONS[vision])
        return [255 * max(0, value) ** (1 / 2.2) for value in mixed]

    colors = list(enumerate(swatch.color for swatch in KINDS.values()))
    for (i, a), (j, b) in combinations(colors, 2):
        if j - i == 1:
            assert dist(seen(a), seen(b)) > 60, (a, b)


def test_a_colour_has_one_meaning():
    kinds = {swatch.color for swatch in KINDS.values()} - {palette.SLATE, palette.MIST}
    ends = set(palette.STATE_COLORS.values())
    assert kinds & ends == {KINDS["summary"].color}
    assert not set(palette.SERIES) & (kinds | ends)


def legends(trace):
    return [line.legend for line in scene_of(trace).lines_at(0)[1:]]


@pytest.mark.parametrize(
    ("sizes", "compacted", "expected"),
    [
        ([90_000], None, ["Blocks at 177K (assumed)", "Compacts at 167K (assumed)"]),
        ([173_000], (174_000, "auto"), ["Blocks at 177K (assumed)", "Compacts at 167K (assumed)"]),
        ([90_000], (91_000, "manual"), ["Blocks at 177K (assumed)", "Compacts at 167K (assumed)"]),
        ([154_000], (155_250, "auto"), ["Blocks at 177K (assumed)", "Compacts at 155K (observed)"]),
        ([180_000, 185_000], (190_000, "auto"), ["Compacts at 190K (observed)"]),
        ([180_000, 187_000], None, []),
    ],
)
def test_no_line_is_drawn_that_the_file_contradicts(tmp_path, sizes, compacted, expected):
    t = Transcript()
    for size in sizes:
        t.user("Go on")
        t.reply("Done", size)
    if compacted:
        t.compact(compacted[0], trigger=compacted[1])
    assert legends(t.load(tmp_path)) == expected


def test_a_context_over_the_blocking_line_is_never_a_call_and_says_so(shop):
    replayed = ctxlab.replay(shop, ctxlab.Policy.preset("flood").replace(block_at=0.6))
    scene = scene_of(replayed)
    marked = {mark.step for mark in scene.marks}
    over = [(n, now) for n, now in enumerate(scene.steps) if now.tokens >= replayed.limits.block_at]
    assert over and not any(now.is_call for _, now in over)
    assert all("Over the blocking line" in now.title for n, now in over if n not in marked)


@pytest.mark.parametrize(
    ("policy", "names"),
    [
        ("flood", ["Micro-compaction", "Auto-compaction"]),
        ("sliding", ["Cut on arrival", "Sliding window"]),
        ("clear-results", ["Clear results", "Auto-compaction"]),
    ],
)
def test_a_safeguard_is_named_by_the_stage_that_the_policy_has(policy, names):
    scene = scene_of(ctxlab.run("memory", policy))
    assert [guard.name for guard in scene.safeguards[:2]] == names


def test_a_phrases_bar_follows_it_out_and_back_in():
    story = Story()
    story.say("We should archive the old mirror.")
    story.reply("Yes: archive mirror.")
    story.compact("Cart work.")
    story.say("archive mirror, as I said")
    found = find(story.trace, "archive mirror")
    gone = next(moment.step for moment in found.moments if moment.what == "removed")
    first, second = spans_of(found)
    assert first[0] < first[1] == gone < second[0] < second[1] == len(story.trace.events)


def test_a_safeguard_names_every_stage_that_it_counts():
    shop = ctxlab.run("shop", window=16_000)
    scene = scene_of(shop)
    stages = {shop.events[mark.step].stage for mark in scene.marks if mark.level == 1}
    assert stages == {"cut on arrival", "micro-compaction"}
    assert all(stage in scene.safeguards[0].name.lower() for stage in stages)


def loaded(tmp_path, messages, **more):
    (tmp_path / "chat.json").write_text(json.dumps({"messages": messages, **more}))
    return ctxlab.load(tmp_path / "chat.json")


def test_a_call_over_the_window_is_not_shown_as_answered(tmp_path):
    texts = ["Hi", "Hello", "many words " * 3_000, "Too many"]
    messages = [{"role": ["user", "assistant"][n % 2], "content": t} for n, t in enumerate(texts)]
    calls = [
        s for s in scene_of(loaded(tmp_path, messages, context_window=4_000)).steps if s.is_call
    ]
    assert ["does not fit" in call.title for call in calls] == [False, True]


def test_an_agent_with_no_tools_gets_command_output(tmp_path):
    texts = [
        "Fix it",
        "```bash\nls\n```",
        "a.py",
        "Done",
    ]
    messages = [{"role": ["user", "assistant"][n % 2], "content": t} for n, t in enumerate(texts)]
    trace = loaded(tmp_path, messages, trajectory_format="mini-swe-agent-1")
    assert kind_labels(trace)["injected"] == "Command output"
    assert any(s.title.startswith("Text is added to the context: ") for s in scene_of(trace).steps)
