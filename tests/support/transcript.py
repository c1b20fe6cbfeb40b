"""Writes small Claude Code transcripts, a row at a time."""

import json
from datetime import UTC, datetime

import ctxlab

MODEL = "claude-opus-4-6"
START = 1_790_000_000
LAST = object()


def use(tool_id, name="Read", **arguments):
    return {"type": "tool_use", "id": tool_id, "name": name, "input": arguments}


def text(words):
    return {"type": "text", "text": words}


class Transcript:
    """Each method writes one row and returns its uuid. A row follows the last unless told."""

    def __init__(self, prefix="", **common):
        self.rows, self.prefix, self.common = [], prefix, {"sessionId": "session", **common}
        self.now, self.last = START, None

    def row(self, type_, parent=LAST, **fields):
        self.now += 1
        uuid = f"{self.prefix}row-{len(self.rows)}"
        stamp = datetime.fromtimestamp(self.now, UTC).isoformat()
        link = {"parentUuid": self.last if parent is LAST else parent, "uuid": uuid}
        self.rows.append(link | {"type": type_, "timestamp": stamp} | self.common | fields)
        self.last = self.rows[-1]["uuid"]
        return self.last

    def user(self, content, **fields):
        return self.row("user", message={"role": "user", "content": content}, **fields)

    def result(self, tool_id, content="done", **fields):
        block = {"type": "tool_result", "tool_use_id": tool_id, "content": content}
        return self.user([block], **fields)

    def reply(self, content, tokens, output=10, id=None, model=MODEL, usage=(), stop="end", **more):
        message = {
            "id": id or f"{self.prefix}msg-{len(self.rows)}",
            "role": "assistant",
            "model": model,
            "content": [text(content) if isinstance(content, str) else content],
            "stop_reason": stop,
            "usage": {"input_tokens": tokens, "output_tokens": output, **dict(usage)},
        }
        return self.row("assistant", message=message, **more)

    def cached_reply(self, read, written, **fields):
        usage = {"cache_read_input_tokens": read, "cache_creation_input_tokens": written}
        return self.reply("ok", 0, usage=usage | fields.pop("usage", {}), **fields)

    def compact(self, before, summary="The summary.", trigger="auto", **metadata):
        about = {"trigger": trigger, "preTokens": before, **metadata}
        self.row("system", None, subtype="compact_boundary", compactMetadata=about)
        return self.user(summary, isCompactSummary=True)

    def lines(self):
        return [json.dumps(row, ensure_ascii=False, separators=(",", ":")) for row in self.rows]

    def write(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes("".join(f"{line}\n" for line in self.lines()).encode())
        return path

    def load(self, folder):
        return ctxlab.load(self.write(folder / "session.jsonl"))


def short_session():
    t = Transcript()
    t.user("Fix the café's bill")
    t.reply(use("t1", file_path="/shop/bill.py"), 20_000, 60)
    t.result("t1", "x" * 3_100)
    t.reply("Fixed.", 21_100)
    return t


def texts(call):
    """The text of each message block that a call was sent."""
    return [block.text for block in call.blocks if block.role != "head"]
