"""The recordings fit today's scenario, and one command makes them anew."""

import re
from pathlib import Path

import msgspec
import pytest

import ctxlab
from ctxlab.course import record
from ctxlab.course.evidence import left_at_the_end, replayed
from ctxlab.course.experiments import EXPERIMENTS, FORTY, QUESTIONS
from ctxlab.course.recordings import RUNS, Recording, RecordingIsVoid, recorded, recording
from ctxlab.stages import compaction
from tests.support.api_server import ApiServer

PAGE = (Path(__file__).parents[2] / "docs" / "figures.md").read_text(encoding="utf-8")


@pytest.mark.parametrize("experiment", EXPERIMENTS)
def test_every_run_plays_whole_and_gives_the_documented_figures(experiment):
    for run in RUNS:
        summaries = recording(experiment, run).summaries
        played = [each.summary for each in replayed(experiment, run).compactions]
        assert played == [summary.text for summary in summaries]
        assert all(summary.marks.keys() == {fact.name for fact in FORTY} for summary in summaries)
    if experiment != "tour":
        left = ", ".join(map(str, left_at_the_end(experiment).values()))
        assert re.search(rf"\| `{experiment}` \|.*\| {len(played)} \| {left} \|", PAGE)


def test_another_conversation_stops_the_run():
    with pytest.raises(RecordingIsVoid, match="No summary of this conversation was recorded"):
        ctxlab.run("shop", summarizer=recorded("tour"), say="Never edit the tests.")


def test_another_layout_does_not(monkeypatch):
    def marker(turn, *_):
        return turn.make.injected("Another boundary, in quite other words.", "boundary")

    monkeypatch.setattr(compaction, "_boundary_marker", marker)
    assert len(ctxlab.run("shop", summarizer=recorded("tour")).compactions) == 2


def test_one_command_records_through_a_live_model(tmp_path, monkeypatch):
    def answer(body):
        prompt = str(body["messages"][-1])
        if "numbered list of facts" in prompt:
            return "\n".join(f"{n}: partly" for n in range(1, len(FORTY) + 1))
        if "quick questions" in prompt:
            return "\n".join(f"{n}. Answer {n}." for n in range(1, len(QUESTIONS) + 1))
        return "The day so far."

    monkeypatch.setattr(record, "RUNS", (1,))
    with ApiServer() as api:
        api.answer = answer
        command = ["local", "--base-url", api.url, "--only", "tour", "--folder", str(tmp_path)]
        assert record.main(command) == 0
        asked = len(api.requests)
        assert record.main(command) == 0
    made = msgspec.yaml.decode((tmp_path / "tour-1.yaml").read_bytes(), type=Recording)
    assert (api.invalid, len(api.requests)) == ([], asked) and asked == 2 * len(made.summaries) + 2
    assert made.summaries[0].text == "The day so far."
    assert set(made.summaries[0].marks.values()) == {"partly"}
    assert made.answers["after"][5] == "Answer 6."
