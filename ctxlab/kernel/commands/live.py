"""A real model in the session. Nothing here runs until /model names one."""

from ctxlab.agent import Agent
from ctxlab.agent.live import DEFAULT_CAP, Live
from ctxlab.analysis.sheet import Line
from ctxlab.core.blocks import content_of
from ctxlab.kernel import arguments
from ctxlab.kernel.arguments import Misused
from ctxlab.kernel.commands.base import Parts, narrated, note, quoted, said
from ctxlab.kernel.desk import Desk

MOST_CALLS = 30  # for one /say
LONGEST_ANSWER = 1_000  # tokens
CUT_SHORT = {  # by stop reason
    "max_tokens": "The reply reached its longest allowed length, and was cut off.",
    "refusal": "The model declined to answer.",
}
QUESTION = (
    "Answer from this conversation alone, with no tool. Quote the words that you rely on. "
    "If it does not hold the answer, say so and do not guess.\n\n{}"
)


def model(desk: Desk, text: str) -> Parts:
    """/model [NAME [URL] [$CAP] | off]
    Let a real model answer, summarise and take the notes.
    It needs ANTHROPIC_API_KEY, or the URL of a local server. It stops at the cap, by default $1.
    """
    bench = desk.bench
    if text:
        chosen = None if text.lower() == "off" else _named(*text.split())
        if bench.live:
            bench.live.detach(bench.session)
            bench.live = None
        if chosen:
            chosen.attach(bench.session)
            bench.live = chosen
    if live := bench.live:
        yield said(
            f"{live.name} answers /say and /ask, summarises and takes the notes, so the context "
            f"is sent to {live.client.base_url.host}. /step, /fill and /run stay scripted."
        )
    else:
        yield said("No model is in use: summaries are quotations, and /ask is a lookup.")


def reply(desk: Desk, live: Live, prompt: str) -> Parts:
    """The model works on a prompt, with the session's tools."""
    start = desk.bench.steps
    answer = Agent(desk.session, live, max_calls=MOST_CALLS).run(prompt)
    yield from narrated(desk.bench.since(start), desk.hides_text, ("result",))
    yield Line("item", "" if answer else "(no text)", f"{live.name}:")
    yield from quoted(answer)
    last = desk.session.conversation.history.last_call
    if last and last.stop_reason in CUT_SHORT:
        yield note(CUT_SHORT[last.stop_reason])


def answer(desk: Desk, live: Live, question: str) -> Parts:
    """The model answers a question. It is put to a copy with no stages, so it changes nothing."""
    copy = desk.bench.rehearsal(desk.session.policy.replace(stages=())).session
    copy.append({"role": "user", "content": QUESTION.format(question)})
    request = copy.request()
    if request.get("tools"):
        request["tool_choice"] = {"type": "none"}
    if "thinking" not in request:
        request["max_tokens"] = min(request["max_tokens"], LONGEST_ANSWER)
    texts = [block["text"] for block in content_of(live(request)) if block["type"] == "text"]
    yield Line("item", "" if texts else "(no text)", f"{live.name}:")
    yield from quoted("\n".join(texts))


def _named(name: str, *options: str) -> Live:
    """The model that the words after /model name."""
    url, cap = None, DEFAULT_CAP
    for word in options:
        if word.startswith("$"):
            cap = arguments.dollars(word[1:])
        elif "://" in word:
            url = word
        else:  # not repeated, since it may be a key
            raise Misused("After the name come only an address and a cap such as $2")
    return Live(name, cap, base_url=url, on_cost=None)
