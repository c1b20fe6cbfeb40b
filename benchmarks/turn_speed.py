"""One turn at a million tokens of history, with nothing to compact: ctxlab against Inspect AI.

python -m benchmarks.turn_speed

A turn adds a tool call and its 4 KB result, then asks for the messages to send. The text is
Python's own standard library. Inspect AI is measured too if it is installed.
"""

import asyncio
import hashlib
import importlib.util
import lzma
import os
import statistics
import sysconfig
import tempfile
import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path

import ctxlab
from ctxlab.core.tokens import VOCABULARY

TURNS, RESULT_CHARS, WINDOW = 200, 4_000, 100_000_000
TIKTOKEN_URL = "https://openaipublic.blob.core.windows.net/encodings/o200k_base.tiktoken"


def results(count: int) -> list[str]:
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    text = "".join(path.read_text(encoding="utf-8") for path in files)
    pieces = [text[at : at + RESULT_CHARS] for at in range(0, len(text), RESULT_CHARS)]
    return [f"{n}\n{piece}" for n, piece in enumerate(islice(cycle(pieces), count))]


def ours(history: list[str]) -> Callable[[int, str], object]:
    session = ctxlab.Session(window=WINDOW)
    session.append({"role": "user", "content": "Read the library."})

    def add(n: int, text: str) -> None:
        call = {"type": "tool_use", "id": f"t{n}", "name": "Read", "input": {"part": n}}
        result = {"type": "tool_result", "tool_use_id": f"t{n}", "content": text}
        session.append({"role": "assistant", "content": [call]})
        session.append({"role": "user", "content": [result]})

    def turn(n: int, text: str) -> object:
        add(n, text)
        return session.request()

    for n, text in enumerate(history):
        add(n, text)
    session.request()
    return turn


def inspect_ai(history: list[str]) -> Callable[[int, str], object]:
    from inspect_ai import model
    from inspect_ai.tool import ToolCall

    messages = [model.ChatMessageUser(content="Read the library.")]
    strategy = model.CompactionSummary(threshold=WINDOW)
    handler = model.compaction(strategy, prefix=list(messages), model="mockllm/model")
    loop = asyncio.new_event_loop()

    def add(n: int, text: str) -> None:
        call = ToolCall(id=f"t{n}", function="Read", arguments={"part": n})
        messages.append(model.ChatMessageAssistant(content="", tool_calls=[call]))
        messages.append(model.ChatMessageTool(content=text, tool_call_id=f"t{n}", function="Read"))

    # Told each call's usage, it counts only the new messages: this is its fast path.
    usage = model.ModelOutput(usage=model.ModelUsage(input_tokens=1_000_000))

    async def prepare() -> None:
        sent, _ = await handler.compact_input(messages)
        await handler.record_output(sent, usage)

    def turn(n: int, text: str) -> object:
        add(n, text)
        return loop.run_until_complete(prepare())

    for n, text in enumerate(history):
        add(n, text)
    loop.run_until_complete(prepare())
    return turn


def milliseconds(turn: Callable[[int, str], object], first: int, texts: list[str]) -> list[float]:
    times = []
    for n, text in enumerate(texts, first):
        start = time.process_time()
        turn(n, text)
        times.append((time.process_time() - start) * 1_000)
    return times


def main() -> None:
    tools = {"ctxlab": ours}
    if importlib.util.find_spec("inspect_ai"):
        tools["Inspect AI"] = inspect_ai
    per_result = statistics.mean(map(ctxlab.count_tokens, results(200)))
    for tokens in (100_000, 1_000_000, 10_000_000):
        rounds = round(tokens / per_result)
        texts = results(rounds + TURNS)
        for name, tool in tools.items():
            times = milliseconds(tool(texts[:rounds]), rounds, texts[rounds:])
            median, mean = statistics.median(times), statistics.mean(times)
            print(
                f"Turn at {tokens:>10,} tokens, {name:<10} median {median:.2f} ms, mean {mean:.2f}"
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:  # or the peer would download the vocabulary
        name = hashlib.sha1(TIKTOKEN_URL.encode()).hexdigest()
        Path(cache, name).write_bytes(lzma.decompress(VOCABULARY.read_bytes()))
        os.environ["TIKTOKEN_CACHE_DIR"] = cache
        main()
