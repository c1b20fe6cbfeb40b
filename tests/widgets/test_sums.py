"""In every view of every real file, what is drawn adds up to the figure in its heading."""

from collections import Counter
from pathlib import Path

import pytest

import ctxlab
from ctxlab.analysis.breakdown import breakdown
from ctxlab.analysis.cost import bill
from ctxlab.analysis.facts import IN_CONTEXT, fates
from ctxlab.analysis.lifecycle import lifecycle
from ctxlab.present.bill import costs_of
from ctxlab.present.compaction import compaction_of
from ctxlab.present.comparison import comparison_of
from ctxlab.present.facts import fact_chart
from ctxlab.present.flow import flow_of
from ctxlab.present.rankings import rankings_of
from ctxlab.present.scene import scene_of
from ctxlab.present.sizes import value_at
from ctxlab.present.timeline import timeline_of

REAL = Path(__file__).parents[3] / "shared" / "transcripts" / "real"
FILES = sorted(file for file in REAL.glob("**/*.jsonl") if not file.name.startswith("agent-"))
SOURCES = {
    "shop": lambda: ctxlab.run("shop"),
    "sample": ctxlab.sample,
    "replayed sample": lambda: ctxlab.replay(ctxlab.sample(), "flood", 100_000),
    **{file.name[:8]: lambda file=file: ctxlab.load(file) for file in FILES},
}


@pytest.fixture(scope="module", params=SOURCES)
def trace(request):
    return SOURCES[request.param]()


@pytest.fixture(scope="module")
def scene(trace):
    return scene_of(trace)


def test_the_tank_and_the_array(trace, scene):
    for step, now in enumerate(scene.steps):
        blocks = sum(row.tokens for row in scene.live(step))
        assert sum(now.levels) - now.excess == blocks + now.unseen - now.excess == now.tokens
    drawn = [now.tokens for now in scene.steps if now.is_call]
    assert drawn == [call.context_tokens for call in trace.calls]


@pytest.mark.parametrize("columns", [None, 170, 1_000])
def test_the_timeline(scene, columns):
    chart = timeline_of(scene, columns)
    stacks = zip(*(layer.tokens for layer in chart.layers), strict=True)
    heights = list(map(sum, stacks))
    assert heights == [scene.steps[step].tokens for step in chart.columns]
    assert max(heights) >= scene.steps[scene.fullest].tokens
    assert f"at most {scene.steps[scene.fullest].tokens:,} tokens" in chart.summary


@pytest.mark.parametrize("by_kind", [False, True])
def test_the_flow(trace, scene, by_kind):
    chart = flow_of(scene, lifecycle(trace), by_kind=by_kind)
    for frame, now in zip(chart.frames, scene.steps, strict=True):
        columns, into = Counter(), Counter()
        for (_, target), tokens in zip(chart.links, frame.links, strict=True):
            into[target] += tokens
        for n, (node, tokens) in enumerate(zip(chart.nodes, frame.nodes, strict=True)):
            columns[node.column] += tokens
            assert tokens >= 0 and (node.column == 0 or into[n] == tokens)
            assert node.key != "in context" or tokens == now.tokens
        assert set(columns.values()) == {frame.entered}


def test_each_compaction(trace, scene):
    for mark, event in zip(scene.compactions, trace.compactions, strict=True):
        chart = compaction_of(scene, mark.step)
        assert chart.subtitle == f"{event.tokens_before:,} tokens became {event.tokens_after:,}."
        for side, size in ((chart.before, event.tokens_before), (chart.after, event.tokens_after)):
            in_words = [int(part.split()[0].replace(",", "")) for part in side.sum.split(" + ")]
            assert sum(piece.width for piece in side.pieces) == sum(in_words) == size
            assert sum(piece.tokens for piece in side.pieces) == size
        assert sum(band.above[1] for band in chart.bands) == event.tokens_before


def test_the_rankings_are_the_breakdown(trace, scene):
    rankings = rankings_of(trace, str, with_files=True)
    for step in sorted(
        {scene.fullest, len(trace.events) - 1, *(m.step for m in scene.compactions)}
    ):
        expected = breakdown(trace, step)
        for name in ("by_tool", "by_file"):
            drawn = {key: value_at(each, step, 0) for key, each in getattr(rankings, name).items()}
            assert {key: size for key, size in drawn.items() if size} == getattr(expected, name)


def test_the_cost(trace):
    chart, spent = costs_of(trace, with_text=False), bill(trace)
    assert sum(call.dollars or 0 for call in chart.calls) == pytest.approx(
        spent.agent.known_dollars
    )
    own = spent.agent.known_dollars + spent.summaries.known_dollars
    assert chart.calls[-1].so_far == pytest.approx(own, abs=0.001)
    assert all(lane.peak <= lane.window for lane in chart.lanes)


def test_the_facts(trace):
    chart = fact_chart(trace, fates(trace), with_text=False)
    for step, title in chart.titles:
        states = [
            run.state for row in chart.rows for run in row.runs if run.start <= step < run.end
        ]
        assert f": {sum(s in IN_CONTEXT for s in states)} of the {len(states)} fact" in title


def test_the_comparisons_facts(shop):
    for curve in comparison_of(ctxlab.compare(shop)).curves:
        kept = sum(number for state, number in curve.facts.items() if state in IN_CONTEXT)
        if curve.warning:
            assert (curve.last_cell, curve.cost, curve.facts) == ("–", "–", {})
        else:
            assert curve.last_cell == f"{kept} of {len(shop.facts)}"
            assert sum(curve.facts.values()) == len(shop.facts)


def test_the_tank_at_a_compaction_holds_what_its_caption_says(trace, scene):
    for mark in scene.compactions:
        if scene.steps[mark.step + 1 :] and scene.steps[mark.step + 1].is_call:
            assert scene.steps[mark.step].tokens == mark.after


def test_a_row_and_the_legend_have_one_name_for_the_system_prompt(scene):
    assert {row.noun for row in scene.rows if row.kind == "system"} <= {scene.kinds["system"]}
