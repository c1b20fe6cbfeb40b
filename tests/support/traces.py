"""Traces for the tests and the benchmark of the views."""

from ctxlab import Clock, Session
from ctxlab.core.blocks import Block, text_block
from ctxlab.core.events import Added, Called, Configured, Remembered
from ctxlab.core.limits import Limits
from ctxlab.core.trace import About, Trace
from ctxlab.core.usage import Usage


def long_chat(messages):
    """A context that only grows, by 50 to 149 tokens a message."""
    window = 200 * messages
    limits = Limits(window, window, window)
    events, tokens = [Configured(model="claude-opus-4-6", policy="none", limits=limits)], 0
    for n in range(messages):
        role, kind = ("assistant", "reply") if n % 2 else ("user", "prompt")
        if n % 2:
            usage = Usage(input_tokens=tokens)
            model = "claude-opus-4-6"
            events.append(
                Called(id=str(n), model=model, usage=usage, context_tokens=tokens, recorded=False)
            )
        block = Block(n, role, kind, text_block(f"Message {n} of a long chat."), 50 + n % 100)
        events.append(Added(blocks=(block,)))
        tokens += block.tokens
    return Trace(events, About(title="A long chat"))


SECRET = "canary7391"
MARKUP = f"</script><img src=x onerror=window.hacked=1><b>{SECRET}</b> $x^2$ \x1b[31m"


def hostile():
    """A private trace with markup and a secret in each place that holds the user's text."""
    about = About(title=MARKUP, path=f"/{SECRET}.jsonl", private=True)
    session = Session(system=MARKUP, window=20_000, about=about, clock=Clock())
    for n in range(4):
        session.append({"role": "user", "content": f"Never forget that rule {n} says {MARKUP}"})
        arguments = {"file_path": f"/{MARKUP}/{n}.py"}
        call = {"type": "tool_use", "id": f"t{n}", "name": "Read", "input": arguments}
        _answer(session, [call])
        result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": f"{MARKUP}\n" * 30}
        session.append({"role": "user", "content": [result]})
        _answer(session, [text_block(f"I read {MARKUP}")])
    child = session.subagent(system=MARKUP)
    child.append({"role": "user", "content": MARKUP})
    _answer(child, [text_block(MARKUP)])
    session.adopt(child, MARKUP, "t3")
    session.log(Remembered(action="written", name=MARKUP, memory_type="user", text=MARKUP))
    session.compact()
    session.append({"role": "user", "content": MARKUP})
    _answer(session, [text_block(MARKUP)])
    return session.trace


def _answer(session, content):
    session.ask(lambda request: {"role": "assistant", "content": content})
