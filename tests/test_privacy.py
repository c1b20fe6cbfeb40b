"""Nothing that a notebook or a report saves by default holds a transcript's text or names."""

import pytest

import ctxlab
from ctxlab import charts, widgets
from ctxlab.analysis.breakdown import breakdown
from ctxlab.analysis.causes import causes
from ctxlab.analysis.cost import bill, cache_breaks
from ctxlab.analysis.facts import fates
from ctxlab.analysis.lifecycle import lifecycle
from ctxlab.analysis.lookup import lookup
from ctxlab.text.privacy import public_model, public_tool
from ctxlab.widgets.report import html_of
from tests.support.canary import ACCOUNT, ARN, MCP_TOOL, UNPRICED, leaks, write_planted

VIEWS = [name for name in widgets.__all__ if name[0].isupper() and name != "TraceView"]
OF_A_TRACE = {
    "trace": lambda trace: trace,
    "view": lambda trace: trace.view_at(-1),
    "replay": lambda trace: ctxlab.replay(trace, window=60_000),
    "losses": ctxlab.losses,
    "find": lambda trace: ctxlab.find(trace, "totals before tax"),
    "lookup": lambda trace: lookup(trace, "What about the totals?"),
    "advise": ctxlab.advise,
    "compare": ctxlab.compare,
    "comparison chart": lambda trace: charts.comparison(ctxlab.compare(trace)),
    "report": lambda trace: html_of(trace).decode(),
    **{each.__name__: each for each in (fates, bill, cache_breaks, causes, breakdown, lifecycle)},
    **{f"{each.__name__} chart": each for each in (charts.sankey, charts.timeline)},
    **{name: getattr(widgets, name) for name in VIEWS},
}
OF_A_FOLDER = ["list_sessions", "pick", "history", "score", "follow"]


@pytest.fixture(scope="module", params=[ARN, UNPRICED], ids=["priced", "unpriced"])
def planted(request, tmp_path_factory):
    return write_planted(tmp_path_factory.mktemp("planted"), request.param)


@pytest.fixture(scope="module")
def trace(planted):
    return ctxlab.load(planted)


@pytest.mark.parametrize("name", OF_A_TRACE)
def test_an_answer_about_a_transcript(trace, name):
    assert leaks(OF_A_TRACE[name](trace), name) == {}


@pytest.mark.parametrize("name", OF_A_FOLDER)
def test_an_answer_about_a_folder(planted, name):
    answer = getattr(ctxlab, name)(planted.parents[1])
    found = leaks(answer, name)
    if hasattr(answer, "close"):
        answer.close()
    assert found == {}


def test_a_session_that_goes_on_from_a_transcript(trace, tmp_path):
    ctxlab.replay(trace).save(tmp_path / "saved.jsonl")
    assert leaks(ctxlab.Session.open(tmp_path / "saved.jsonl")) == {}


@pytest.mark.parametrize("model", [ARN, UNPRICED])
def test_a_session_of_ones_own_does_not_show_the_account(model):
    session = ctxlab.Session(model, window=200_000)
    session.append({"role": "user", "content": "Hello"})
    session.record({"content": [{"type": "text", "text": "Hi"}], "model": model})
    live = ctxlab.Live(model, base_url="http://127.0.0.1:9", api_key="dummy", window=200_000)
    assert leaks([session, live, widgets.Lab(session)]) == {}


def test_the_search_finds_what_is_there(trace):
    """The tests above would pass just as well if the canaries had never been loaded."""
    (found,) = leaks(html_of(trace, with_text=True).decode()).values()
    planted = ("title", "prompt", "server", "query", "custom", "skill", "task", "file", "hooktext")
    assert found >= {f"zqx{place}" for place in planted}
    assert ACCOUNT in trace.calls[0].event.model and trace.subagents


@pytest.mark.parametrize(
    ("model", "shown"),
    [
        (ARN, "claude-opus-4-6-v1"),
        (UNPRICED, "custom model"),
        ("projects/acme-1/publishers/anthropic/models/claude-haiku-4-5@2025", "claude-haiku-4-5"),
        ("ft:gpt-4o-mini:acme::x1", "gpt-4o-mini"),
        ("acme-llm", "custom model"),
    ],
)
def test_a_models_public_name(model, shown):
    assert public_model(model) == shown


def test_a_tools_public_name():
    names = ["Read", MCP_TOOL, "acme_query"]
    assert list(map(public_tool, names)) == ["Read", "MCP tool", "custom tool"]
