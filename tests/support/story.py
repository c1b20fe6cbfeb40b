"""Writing a trace by hand, an event at a time, for the tests of what analysis makes of it."""

from ctxlab.core.blocks import Block, path_of, text_block
from ctxlab.core.events import Added, Called, Compacted, Configured, Edited
from ctxlab.core.limits import Limits
from ctxlab.core.trace import About, Trace
from ctxlab.core.usage import Usage
from ctxlab.core.view import View

MODEL = "claude-opus-4-6"


class Story:
    def __init__(self, tools="", **about):
        self.events, self.view, self.about, self.ids = [], View(), About(**about), 0
        head = (self.block("head", "tools", tools),) if tools else ()
        limits = Limits(200_000, 167_000, 177_000)
        self.log(Configured(model=MODEL, policy="", limits=limits, head=head))

    @property
    def trace(self):
        return Trace(self.events, self.about)

    def log(self, event):
        """Returns the event's step."""
        self.events.append(event)
        self.view.apply(event)
        return len(self.events) - 1

    def block(self, role, kind, text, data=None, tokens=None, **fields):
        self.ids += 1
        tokens = tokens or len(text) // 4 + 1
        return Block(self.ids, role, kind, data or text_block(text), tokens, **fields)

    def add(self, block):
        self.log(Added(blocks=(block,)))
        return block

    def call(self):
        tokens = self.view.tokens
        usage = Usage(input_tokens=tokens, output_tokens=10)
        id_ = f"msg_{len(self.events)}"
        self.log(Called(id=id_, model=MODEL, usage=usage, context_tokens=tokens, recorded=True))

    def say(self, text, **fields):
        return self.add(self.block("user", "prompt", text, **fields))

    def reply(self, text):
        self.call()
        return self.add(self.block("assistant", "reply", text))

    def tool(self, name, output, error=False, user_words="", tokens=None, **arguments):
        """A call and its result. Returns the result."""
        self.call()
        use = {"type": "tool_use", "id": f"use_{self.ids}", "name": name, "input": arguments}
        about = {"tool": name, "path": path_of(use)}
        self.add(self.block("assistant", "call", str(arguments), use, **about))
        data = {"type": "tool_result", "tool_use_id": use["id"], "content": output}
        data |= {"is_error": True} if error else {}
        return self.add(
            self.block("user", "result", output, data, tokens, user_words=user_words, **about)
        )

    def edit(self, action, blocks):
        return self.log(Edited(action=action, **self.view.change_to(blocks)))

    def shorten(self, whole, text, action="thinned"):
        data = {**whole.data, "content": text}
        about = {"tool": whole.tool, "path": whole.path, "replaces": whole.id}
        copy = self.block("user", "result", text, data, **about)
        return self.edit(action, [copy if b is whole else b for b in self.view.blocks])

    def compact(self, summary, keep=(), trigger="auto"):
        change = self.view.change_to([self.block("user", "summary", summary), *keep])
        return self.log(Compacted(trigger=trigger, summary=summary, **change))
