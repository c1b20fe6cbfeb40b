"""An agent builder's loop, with a tool of their own."""

import json
from itertools import count

from tests.support.api_server import Status, thinking, tool_use
from tests.support.conversations import prose, result, user

RULE = "Never write to the billing_ledger table; that is Mirela's rule."
TOOLS = [
    {
        "name": "query",
        "description": "Run a query.",
        "input_schema": {"type": "object", "properties": {"sql": {"type": "string"}}},
    }
]
_seeds = count()


def keep_querying(api, think=False):
    """Make the server call the tool on every turn, unless it is asked for a summary."""
    usual = api.answer

    def answer(body):
        if "Call no tool" in str(body["messages"][-1]):
            return usual(body)
        return [*[thinking()] * think, prose(60, next(_seeds)), tool_use("query", sql="select 1")]

    api.answer = answer


def rows(words=400):
    return prose(words, next(_seeds))


def work(session, client, turns, words=400, **options):
    for _ in range(turns):
        session.send(client, **options)
        session.append(user(*(result(call, rows(words)) for call in session.open_calls)))


def model_function(api):
    """The strict server as a plain function, which is much quicker than going through the SDK."""

    def model(request):
        body = json.loads(json.dumps(request))
        api.requests.append(body)
        outcome = api.respond(body, 0)
        if isinstance(outcome, Status):
            raise RuntimeError(outcome.message)
        return outcome[0]

    return model
