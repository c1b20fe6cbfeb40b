"""/model, with the real SDK and a local server."""

import pytest

from ctxlab.transcripts import write_sample
from tests.support.api_server import ApiServer, Status, tool_use

NAME = "claude-haiku-4-5"


@pytest.fixture
def api():
    with ApiServer() as server:
        yield server
    assert server.invalid == []


def test_a_key_in_the_environment_is_no_request(cells, api, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
    monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
    assert "No model is in use" in cells("/say hi\n/fill\n/compact\n/ask hi?\n/model")
    assert api.requests == []
    cells(f"/model {NAME}\n/say hello")
    assert api.requests[-1]["messages"][-1]["content"][-1]["text"] == "hello"


def test_the_model_answers_with_tools_and_shows_its_cost(cells, api):
    api.script(tool_use("Read", file_path="README.md"), "It is a tea shop.")
    shown = cells(f"/model {NAME} {api.url} $0.50\n/say What is this project?")
    assert "Read result:" in shown and "> It is a tea shop." in shown
    assert "2 calls, $0.0" in shown and "of the $0.50 cap" in shown
    assert [call.event.recorded for call in cells.session.trace.calls] == [True, True]


def test_ask_sends_the_context_and_leaves_it_as_it_was(cells, api):
    cells(f"/say The locker code is 4711.\n/step 3\n/model {NAME} {api.url}")
    before = cells.session.trace
    api.script("It is 4711.")
    shown = cells("/ask What is the locker code?")
    assert "> It is 4711." in shown and "in context now" in shown and "No model" not in shown
    (request,) = api.requests
    assert request["messages"][0]["content"][0]["text"] == "The locker code is 4711."
    assert request["messages"][-1]["content"][-1]["text"].endswith("What is the locker code?")
    assert cells.session.trace == before


def test_the_model_summarises_until_it_is_turned_off(cells, api):
    cells(f"/step 12\n/model {NAME} {api.url}")
    api.script("The model's own summary.")
    cells("/compact")
    assert "The model's own summary." in cells.session.trace.compactions[0].summary
    cells("/model off\n/fill\n/compact\n/say more\n/ask more?")
    assert len(api.requests) == 1 and cells.session.model != NAME


def test_a_fork_keeps_the_model_and_a_loaded_transcript_does_not(cells, api):
    write_sample("mine.jsonl")
    cells(f"/model {NAME} {api.url}\n/fork\n/say hello")
    assert len(api.requests) == 1
    cells("/load mine.jsonl\n/ask tests?\n/compact")
    assert len(api.requests) == 1


def test_the_cap_stops_the_call(cells, api):
    cells(f"/model {NAME} {api.url} $0.0001")
    assert "cap is spent, so it was not sent" in cells.error("/say hello")
    assert api.requests == []


def test_after_a_fault_the_session_goes_on(cells, api):
    api.script(Status(401, "invalid x-api-key"), "Hello.")
    cells(f"/model {NAME} {api.url}")
    assert cells.error("/say one") == "The call failed with status 401: invalid x-api-key."
    assert "> Hello." in cells("/say two")
    assert [block.text for block in cells.session.prompts] == ["one", "two"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (f"/model {NAME}", "There is no API key"),
        ("/model claude-nonesuch", "is unknown"),
        (f"/model {NAME} $lots", "not a number of dollars"),
        (f"/model {NAME} sk-secret", "only an address and a cap"),
    ],
)
def test_a_model_that_cannot_be_used_changes_nothing(cells, line, cause):
    before = cells.session.trace
    sentence = cells.error(line)
    assert cause in sentence and "secret" not in sentence
    assert cells.session.trace == before


def test_a_window_that_was_set_under_a_model_outlasts_it(cells, api):
    cells(f"/model {NAME} {api.url}\n/window 100k\n/model {NAME} {api.url} $2\n/model off")
    assert cells.session.limits.window == 100_000
