"""Pieces for writing conversations in tests."""

import base64
import itertools
import random
import re
import struct

WORDS = re.findall(
    r"\w+",
    "order cart price total tax stock ledger invoice refund coupon batch queue cache index row "
    "the a of and to in is was will should check update remove compute return round keep later",
)
_ids = itertools.count()


def prose(words, seed=0):
    pick = random.Random(seed).choices(WORDS, k=words)
    return "\n".join(" ".join(pick[at : at + 12]).capitalize() + "." for at in range(0, words, 12))


def user(*content):
    return {"role": "user", "content": [text(c) if isinstance(c, str) else c for c in content]}


def assistant(*content):
    return {**user(*content), "role": "assistant"}


def text(words):
    return {"type": "text", "text": words}


def thinking(signature="sig"):
    return {"type": "thinking", "thinking": "Let me see.", "signature": signature}


def call(name="Bash", id=None, **arguments):
    return {"type": "tool_use", "id": id or f"toolu_{next(_ids)}", "name": name, "input": arguments}


def result(call, content):
    return {"type": "tool_result", "tool_use_id": call["id"], "content": content}


def image(width=1_000, height=1_000):
    header = (
        b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + struct.pack(">II", width, height) + b"\x08\x02\0\0\0"
    )
    data = base64.b64encode(header + bytes(64)).decode()
    return {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": data}}


def tool_round(session, output, *before, name="Bash", **arguments):
    """A request, a reply that calls one tool, and that tool's output. Returns the request."""
    request = session.request()
    use = call(name, **arguments)
    session.record(assistant(*before, use))
    session.append(user(result(use, output)))
    return request


def chat(session, turns, words=300):
    for turn in range(turns):
        session.append(user(f"Question {turn}: what does step {turn} of the import do?"))
        session.request()
        session.record(assistant(prose(words, turn)))


def events(session, kind):
    return [event for event in session.trace.events if isinstance(event, kind)]


def too_long(tokens, limit):
    return RuntimeError(f"prompt is too long: {tokens} tokens > {limit} maximum")
