"""A strict stand-in for the Messages API on 127.0.0.1, for the real SDK to talk to.

    with ApiServer() as api:
        client = api.client()                     # or ANTHROPIC_BASE_URL=api.url, with any key
        api.script("Hello", tool_use("Read", file_path="a.py"), Status(529), Broken("cut"))

With nothing scripted it answers anything: see `ApiServer.answer`. It refuses what the API
refuses, and it counts, caches and signs in its own way, so that it shares no logic with ctxlab.
"""

import gzip
import hashlib
import json
import socket
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count

from tests.support import api_strict
from tests.support.api_strict import (
    Invalid,
    blocks_of,
    check,
    is_thinking,
    markers_of,
    need,
    unmarked,
)

LOOKBACK, SMALLEST_PREFIX, IMAGE_TOKENS = 20, 1_024, 1_500
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}
STALE = "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
_ids = count(1)


@dataclass
class Reply:
    """`content` has strings and blocks. A thinking block is signed unless it has a signature."""

    content: list
    stop_reason: str = ""  # by default "tool_use" or "end_turn"
    usage: dict = field(default_factory=dict)  # over what the server counts


@dataclass
class Status:
    code: int
    message: str = "A scripted fault."


@dataclass
class Broken:
    """A stream that stops halfway: "cut" off, "ended" as if whole, or with an "error" event."""

    how: str
    content: list = field(default_factory=lambda: ["Half of a reply, which never ends."])


class Hang:
    """No answer until the client has given up."""


def tool_use(name, **arguments):
    return {"type": "tool_use", "id": f"toolu_{next(_ids):06}", "name": name, "input": arguments}


def thinking(text="Let me think."):
    return {"type": "thinking", "thinking": text}


class ApiServer:
    def __init__(self, limit=1_000_000, chars_per_token=3.5):
        self.limit, self.chars_per_token = limit, chars_per_token
        self.max_bytes = 32_000_000
        self.reply_must_fit = False  # as on older models, where max_tokens counts against the limit
        self.gzip = False
        self.takes_system_messages = True  # older models do not
        self.requests = []  # the body of every call, refused or not
        self.headers = []
        self.replies = []
        self.invalid = []  # why each malformed request was refused; a test expects none
        self.overflows = 0
        self._script, self._cached = deque(), set()
        self._signatures = set()  # of all the thinking that it has written
        self._thought_before = set()  # the ids of the tool calls that thinking led to
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.api = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def client(self, asynchronous=False, **options):
        import anthropic

        kind = anthropic.AsyncAnthropic if asynchronous else anthropic.Anthropic
        return kind(**{"base_url": self.url, "api_key": "dummy", **options})

    def script(self, *steps):
        """What the next valid requests get: text, a block, a list of them, a Reply or a fault."""
        self._script += steps

    def answer(self, body):
        """The reply when nothing is scripted. Assign to it for another.

        A prompt that has the name of a tool in it gets one call of that tool. A request for a
        summary or notes, and anything else, gets text.
        """
        last = blocks_of(next(m for m in reversed(body["messages"]) if m["role"] != "system"))[-1]
        said = last.get("text", "")
        thought = [thinking()] * (body.get("thinking", {}).get("type", "disabled") != "disabled")
        if "Call no tool" in said:
            return [*thought, "The user and the agent have been working on the task."]
        for tool in body.get("tools", ()):
            if "input_schema" in tool and tool["name"] in said.replace(".", " ").split():
                return [*thought, tool_use(tool["name"], **_example(tool["input_schema"]))]
        return [*thought, "This is the local test server's reply."]

    def count(self, body):
        return sum(self._tokens(block) for block in _prompt(body))

    def respond(self, body, size):
        """A fault, or a Message and the way in which its stream breaks."""
        if size > self.max_bytes:
            self.overflows += 1
            return Status(413, "Request exceeds the maximum allowed number of bytes.")
        try:
            check(body)
            api_strict.check_betas(body, (self.headers or [{}])[-1].get("anthropic-beta", ""))
            self._check_thinking(body)
        except Invalid as error:
            self.invalid.append(str(error))
            return Status(400, str(error))
        if not self.takes_system_messages and any(m["role"] == "system" for m in body["messages"]):
            return Status(400, "role 'system' is not supported on this model")
        if api_strict.too_many_large_images(body):
            size = "exceed max allowed size for many-image requests: 2000 pixels"
            return Status(400, f"At least one of the image dimensions {size}")
        if refusal := self._overflow(self.count(body), body["max_tokens"]):
            self.overflows += 1
            return Status(400, refusal)
        step = self._script.popleft() if self._script else self.answer(body)
        if isinstance(step, (Status, Hang)):
            return step
        if isinstance(step, Broken):
            return self._message(body, Reply(step.content)), step.how
        if not isinstance(step, Reply):
            step = Reply(step if isinstance(step, list) else [step])
        self.replies.append(self._message(body, step))
        return self.replies[-1], ""

    def _check_thinking(self, body):
        """From 5.1, thinking is bound to all before it. Until then, an open round must keep it."""
        is_bound = api_strict.version_of(body["model"]) >= (5, 1)
        blocks = _prompt(body)
        for at, block in enumerate(blocks):
            if is_thinking(block) and "signature" in block:
                valid = {_signature(blocks[:at], block)} if is_bound else self._signatures
                need(block["signature"] in valid, STALE)
        replies = [blocks_of(m) for m in body["messages"] if m["role"] == "assistant"]
        is_summary = "Call no tool" in json.dumps(body["messages"][-2:])
        if replies and not is_bound and not is_summary:
            needs_it = any(block.get("id") in self._thought_before for block in replies[-1])
            need(
                not needs_it or any(map(is_thinking, replies[-1])),
                "the open round lost its thinking",
            )

    def _overflow(self, tokens, max_tokens):
        if tokens > self.limit:
            return f"prompt is too long: {tokens} tokens > {self.limit} maximum"
        if self.reply_must_fit and tokens + max_tokens > self.limit:
            sizes = f"{tokens} + {max_tokens} > {self.limit}"
            return f"input length and `max_tokens` exceed context limit: {sizes}"
        return ""

    def _message(self, body, reply):
        content = []
        for block in reply.content:
            block = {"type": "text", "text": block} if isinstance(block, str) else block
            if block["type"] == "thinking":
                void = map(api_strict.is_void, content, api_strict.before_fallback(content))
                sent = [each for each, is_void in zip(content, void, strict=True) if not is_void]
                before = _prompt(body) + [{"role": "assistant", **each} for each in sent]
                self._signatures.add(_signature(before, block))
                block = {"signature": _signature(before, block), **block}
            content.append(block)
        if any(map(is_thinking, content)) and not any(api_strict.before_fallback(content)):
            self._thought_before.update(b["id"] for b in content if b["type"] == "tool_use")
        calls = any(block["type"] == "tool_use" for block in content)
        output = sum(map(self._tokens, content))
        return {
            "id": f"msg_{next(_ids):06}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": content,
            "stop_reason": reply.stop_reason or ("tool_use" if calls else "end_turn"),
            "stop_sequence": None,
            "usage": {**self._input_usage(body), "output_tokens": output, **reply.usage},
        }

    def _input_usage(self, body):
        """Each marker stores its prefix, and reads the longest stored one within its lookback."""
        blocks, digest = _prompt(body), hashlib.sha256(body["model"].encode())
        keys, sizes, size = [], [], 0
        for block in blocks:
            # These two settings are part of the messages' key, but not of the head's.
            mode = [body.get("thinking"), body.get("tool_choice")] if "role" in block else None
            digest.update(json.dumps([unmarked(block), mode], sort_keys=True).encode())
            size += self._tokens(block)
            keys.append(digest.digest())
            sizes.append(size)
        marked = [at for at, block in enumerate(blocks) if markers_of(block)]
        marked += [len(blocks) - 1] * bool(body.get("cache_control"))
        marked = [at for at in marked if sizes[at] >= SMALLEST_PREFIX]
        seen = (n for at in marked for n in range(max(0, at - LOOKBACK + 1), at + 1))
        read = max((sizes[n] for n in seen if keys[n] in self._cached), default=0)
        stored = max((sizes[at] for at in marked), default=0)
        self._cached.update(keys[at] for at in marked)
        return {
            "input_tokens": size - stored,
            "cache_read_input_tokens": read if marked else None,
            "cache_creation_input_tokens": stored - read if marked else None,
        }

    def _tokens(self, block):
        if block.get("type") == "image":
            return IMAGE_TOKENS
        if block.get("type") == "tool_result" and isinstance(block.get("content"), list):
            return 10 + sum(map(self._tokens, block["content"]))
        return 1 + int(len(json.dumps(unmarked(block), ensure_ascii=False)) / self.chars_per_token)


def _prompt(body):
    """Every block in the order in which it is read. Those of messages carry their role."""
    head = [*body.get("tools", ()), *blocks_of({"content": body.get("system") or []})]
    return head + [{"role": m["role"], **b} for m in body["messages"] for b in blocks_of(m)]


def _signature(before, block):
    signed = [unmarked(each) for each in before], block["thinking"]
    return hashlib.sha256(json.dumps(signed, sort_keys=True).encode()).hexdigest()


def _example(schema):
    values = {"integer": 1, "number": 1, "boolean": True, "array": [], "object": {}}
    needed = {name: schema["properties"][name] for name in schema.get("required", ())}
    return {
        name: each["enum"][0] if "enum" in each else values.get(each.get("type"), "example")
        for name, each in needed.items()
    }


def _events(message):
    usage = message["usage"]
    opening = {"content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 1}}
    yield {"type": "message_start", "message": {**message, **opening}}
    for index, block in enumerate(message["content"]):
        start, deltas = _deltas(block)
        yield {"type": "content_block_start", "index": index, "content_block": start}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    delta = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": delta, "usage": usage}
    yield {"type": "message_stop"}


def _deltas(block):
    def halves(kind, key, text):
        middle = len(text) // 2
        return [{"type": kind, key: part} for part in (text[:middle], text[middle:])]

    if block["type"] == "text":
        return {**block, "text": ""}, halves("text_delta", "text", block["text"])
    if block["type"] == "thinking":
        signature = {"type": "signature_delta", "signature": block["signature"]}
        deltas = halves("thinking_delta", "thinking", block["thinking"])
        return {**block, "thinking": "", "signature": ""}, [*deltas, signature]
    if block["type"] in ("tool_use", "server_tool_use"):
        arguments = json.dumps(block["input"])
        return {**block, "input": {}}, halves("input_json_delta", "partial_json", arguments)
    return block, []


def _error(status):
    kind = ERROR_TYPES.get(status.code, "api_error")
    return {"type": "error", "error": {"type": kind, "message": status.message}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        with suppress(ConnectionError):  # a client may leave in the middle of a reply
            self._serve(self.server.api, self.rfile.read(int(self.headers["content-length"])))

    def _serve(self, api, raw):
        path, body = self.path.partition("?")[0], json.loads(raw)
        if not (self.headers["x-api-key"] or self.headers["authorization"]):
            return self._fail(Status(401, "x-api-key header is required"))
        if path == "/v1/messages/count_tokens":
            return self._send(200, json.dumps({"input_tokens": api.count(body)}))
        if path != "/v1/messages":
            return self._fail(Status(404, "Not found"))
        api.requests.append(body)
        api.headers.append({name.lower(): value for name, value in self.headers.items()})
        outcome = api.respond(body, len(raw))
        if isinstance(outcome, Hang):
            return self.connection.recv(1, socket.MSG_PEEK)  # returns when the client closes
        if isinstance(outcome, Status):
            return self._fail(outcome)
        message, how = outcome
        if not body.get("stream"):
            return self._send(200, json.dumps(message), missing=100 * bool(how))
        events = list(_events(message))
        if how:
            events = events[:-4] + [_error(Status(529, "Overloaded"))] * (how == "error")
        text = "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)
        return self._send(200, text, "text/event-stream", missing=100 * (how == "cut"))

    def _fail(self, status):
        self._send(status.code, json.dumps(_error(status)))

    def _send(self, code, text, kind="application/json", missing=0):
        data = gzip.compress(text.encode()) if self.server.api.gzip else text.encode()
        self.send_response(code)
        self.send_header("content-type", kind)
        self.send_header("content-length", str(len(data) + missing))
        self.send_header("retry-after-ms", "1")
        if self.server.api.gzip:
            self.send_header("content-encoding", "gzip")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
