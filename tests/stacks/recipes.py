"""The recipes for other frameworks in docs/agent-loop.md. `make stacks` installs and runs them."""

import re
from pathlib import Path

import pytest

from ctxlab.core.events import Edited, Failed
from tests.support.api_server import ApiServer, tool_use
from tests.support.conversations import events, prose

PAGE = Path(__file__).parents[2] / "docs" / "agent-loop.md"
*RECIPES, RECALL = re.findall(r"(?ms)^```py\n(.*?)^```", PAGE.read_text(encoding="utf-8"))


def weather(city: str) -> str:
    """Today's weather in a city."""
    return prose(600, city)


@pytest.mark.parametrize("recipe", RECIPES, ids=["LangChain", "pydantic-ai"])
def test_the_recipe_runs_through_compactions(recipe, monkeypatch):
    recipe = recipe.replace("100_000", "8_000").replace("[weather]", "[weather, Recall]")
    replies = [[prose(500, n), tool_use("weather", city=f"Town {n}")] for n in range(30)]
    replies += [[tool_use("Recall", calls_of="weather")], ["Done."]]
    names = {"weather": weather}
    with ApiServer() as api:
        usual = api.answer
        api.answer = lambda body: usual(body) if "Call no tool" in str(body) else replies.pop(0)
        monkeypatch.setenv("ANTHROPIC_BASE_URL", api.url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "dummy")
        exec(f"{RECALL}\n{recipe}", names)
    session = names["session"]
    assert (api.invalid, replies, events(session, Failed)) == ([], [], [])
    assert len(session.trace.compactions) >= 3
    assert "rewound" not in [edit.action for edit in events(session, Edited)]
    assert max(map(api.count, api.requests)) < 9_000
    assert "Calls of weather: 30." in str(api.requests[-1])
