"""Summarisers that need no model: they choose lines and quote them."""

from ctxlab.core.blocks import content_of, kind_of, text_of
from ctxlab.core.frozen import Json
from ctxlab.core.tokens import count_tokens

__all__ = ["stand_in", "summarize", "write_notes"]


def summarize(messages: list[Json], budget: int = 3000, instructions: str = "") -> str:
    """The user's words, oldest first, then the latest replies, in `budget` o200k tokens."""
    return _fit([*_lines(messages, "prompt"), *reversed(_lines(messages, "reply"))], budget)


def write_notes(messages: list[Json], budget: int = 3000, instructions: str = "") -> str:
    """The session notes."""
    return summarize(messages, budget, instructions)


def stand_in(messages: list[Json], budget: int = 3000, instructions: str = "") -> str:
    """The latest requests and the latest work."""
    return _fit([*_lines(messages, "prompt")[-3:], *_lines(messages, "reply")[-3:]], budget)


def _lines(messages: list[Json], kind: str) -> list[str]:
    blocks = [(message["role"], data) for message in messages for data in content_of(message)]
    texts = [text_of(data) for role, data in blocks if kind_of(role, data) == kind]
    return [line for text in texts for line in text.splitlines() if line.strip()]


def _fit(lines: list[str], budget: int) -> str:
    kept = []
    for line in dict.fromkeys(lines):
        if (cost := count_tokens(line) + 1) <= budget:
            kept.append(line)
            budget -= cost
    return "\n".join(kept)
