"""The window starts from the model's, and departs from it only where the file shows otherwise."""

import json

import pytest

import ctxlab
from tests.support.transcript import Transcript


def window(tmp_path, model, peak, printed="", compaction=""):
    t = Transcript()
    if printed:
        t.user(f"<local-command-stdout>{printed}</local-command-stdout>")
    t.user("Go")
    t.reply("ok", peak, model=model)
    if compaction:
        t.compact(peak, trigger=compaction)
    return t.load(tmp_path).limits.window


@pytest.mark.parametrize(
    ("model", "peak", "shown", "expected"),
    [
        ("claude-opus-5-5", 185_000, {}, 1_000_000),
        ("claude-opus-4-6", 185_000, {}, 200_000),
        ("claude-opus-4-6", 210_000, {}, 1_000_000),
        ("claude-opus-4-6[1m]", 50_000, {}, 1_000_000),
        ("claude-opus-4-6", 50_000, {"printed": "Set model to Opus (1M context)"}, 1_000_000),
        ("claude-opus-5", 50_000, {"printed": "claude-opus-5 · 20k/200k tokens (10%)"}, 200_000),
        ("claude-opus-5", 167_000, {"compaction": "auto"}, 200_000),
        ("claude-opus-5", 167_000, {"compaction": "manual"}, 1_000_000),
        ("claude-opus-5", 367_000, {"compaction": "auto"}, 1_000_000),
    ],
)
def test_the_window(tmp_path, model, peak, shown, expected):
    assert window(tmp_path, model, peak, **shown) == expected


@pytest.mark.parametrize(
    ("model", "expected", "is_guess"),
    [
        ("claude-opus-4-6", 1_000_000, False),
        ("gpt-4o", 128_000, False),
        ("openai/gpt-5-2025-08-07", 400_000, False),
        ("my-own-model", 200_000, True),
        ("", 200_000, True),
    ],
)
def test_plain_messages_have_their_models_window_or_an_admitted_guess(
    tmp_path, model, expected, is_guess
):
    messages = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    (tmp_path / "chat.json").write_text(json.dumps({"model": model, "messages": messages}))
    trace = ctxlab.load(tmp_path / "chat.json")
    assert trace.limits.window == expected
    assert any("guess" in caveat for caveat in trace.about.caveats) == is_guess
