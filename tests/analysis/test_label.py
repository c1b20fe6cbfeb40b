import json

import pytest

import ctxlab
from ctxlab.cli import main
from tests.support.api_server import ApiServer, Reply, Status
from tests.support.folders import RULE, session

FACT = {"type": "rule", "fact": RULE, "keys": [["Round"], ["totals"]], "critical": True}
ANSWER = f"Here they are:\n```json\n{json.dumps([FACT])}\n```"


@pytest.fixture
def api(tmp_path, monkeypatch):
    session().write(tmp_path / "sessions" / "a.jsonl")
    monkeypatch.chdir(tmp_path)
    with ApiServer() as server:
        server.answer = lambda body: ["[1]" if "<recorded>" in json.dumps(body) else ANSWER]
        yield server
    assert server.invalid == []


def label(api, *words):
    return main(["label", "sessions", "--model", "claude-haiku-4-5", "--base-url", api.url, *words])


def saved(tmp_path):
    return json.loads((tmp_path / "facts.json").read_text())


def test_labels_are_written_once_and_score_reads_them(api, tmp_path, capsys):
    assert label(api) == 0
    assert "about $0.01" in capsys.readouterr().err.splitlines()[0]
    fact = FACT | {"keys": [["round"], ["totals"]], "claude_code": 1}
    assert saved(tmp_path) == [
        {"file": "a.jsonl", "summary": summary, "facts": [fact]} for summary in ("first", "second")
    ]
    assert ctxlab.score("sessions", facts="facts.json")["recorded"].shares["facts"] == (1, 2)
    assert (label(api), len(api.requests)) == (0, 4)


def test_the_model_writes_facts_before_it_sees_any_summary_and_sees_no_secret(api, tmp_path):
    t = session()
    t.rows[0]["message"]["content"] += " Use ghp_" + "a1B2" * 9
    t.write(tmp_path / "sessions" / "a.jsonl")
    label(api)
    first, judged, second, _ = map(json.dumps, api.requests)
    assert RULE in first and RULE in second
    assert "More work remains" in judged
    assert "More work remains" not in first + second
    assert "a1B2" not in first + second


def test_the_cap_stops_it_and_a_second_run_goes_on(api, tmp_path, capsys):
    api.script(Reply([ANSWER], usage={"output_tokens": 3_900}))
    assert label(api, "--cap", "0.022") == 1
    assert "cap" in capsys.readouterr().err.splitlines()[-1]
    assert (len(api.requests), len(saved(tmp_path))) == (1, 1)
    assert label(api) == 0
    assert [entry["summary"] for entry in saved(tmp_path)] == ["first", "second"]


@pytest.mark.parametrize("bad", ["I cannot.", '[{"fact": "Cut off', "[]", "[1]", Status(401)])
def test_a_bad_answer_loses_nothing_that_was_paid_for(api, tmp_path, bad):
    api.script(ANSWER, "Yes.", bad)
    assert label(api) == 1
    (entry,) = saved(tmp_path)
    assert "claude_code" not in entry["facts"][0]


def test_another_file_is_not_replaced_and_nothing_is_spent(api, tmp_path):
    before = (tmp_path / "sessions/a.jsonl").read_bytes()
    assert label(api, "--out", "sessions/a.jsonl") == label(api, "--out", "absent/facts.json") == 1
    assert ((tmp_path / "sessions/a.jsonl").read_bytes(), api.requests) == (before, [])


def test_cuts_are_labelled_where_nothing_was_compacted(api, tmp_path):
    session(compactions=0).write(tmp_path / "sessions" / "a.jsonl")
    assert label(api) == 0
    scores = ctxlab.score("sessions", lambda messages, budget: RULE, "facts.json")
    assert [case.id for case in scores.cases] == [entry["summary"] for entry in saved(tmp_path)]
    assert scores.entrants[0].score == 1


def test_a_live_model_is_scored_under_one_cap(api, tmp_path):
    session("b").write(tmp_path / "sessions" / "b.jsonl")
    api.answer = lambda body: [RULE]
    live = ctxlab.Live("claude-haiku-4-5", base_url=api.url, on_cost=None)
    scores = ctxlab.score("sessions", {"haiku": live.summarizer})
    assert (scores["haiku"].shares["prompts"], live.budget.calls) == ((2, 4), 4)
