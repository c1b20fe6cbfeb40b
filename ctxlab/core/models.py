"""What is known about each Claude model: its window, its tokenizer and its prices."""

import re
from functools import lru_cache
from typing import NamedTuple


class Price(NamedTuple):
    """Dollars per million tokens, from platform.claude.com/docs, November 2026."""

    input: float
    output: float
    cache_read: float = 0.1  # as a share of the input price
    over_100k: float = 1  # the factor on a call whose context is over 100,000 tokens


class Tokenizer(NamedTuple):
    """How Claude's count relates to tiktoken's o200k, fitted on recorded usage."""

    factor: float
    per_message: int
    chars_per_token: float
    image_cap: int


class ModelInfo(NamedTuple):
    window: int  # what the API accepts
    client_window: int  # what Claude Code runs it at
    tokenizer: Tokenizer
    price: Price | None  # an unknown price is never taken for zero


OLDER = Tokenizer(factor=1.2, per_message=43, chars_per_token=3.1, image_cap=1_568)
NEWER = Tokenizer(factor=1.65, per_message=35, chars_per_token=2.2, image_cap=4_784)
K200, M1 = 200_000, 1_000_000
DEFAULT_MODEL = "claude-opus-4-6"

MODELS = {
    "claude-fable-5-2": ModelInfo(M1, M1, NEWER, Price(8, 40, 0.025)),
    "claude-fable-5-1": ModelInfo(M1, M1, NEWER, Price(10, 50, 0.025)),
    "claude-fable-5": ModelInfo(M1, M1, NEWER, Price(10, 50)),
    "claude-opus-5-6": ModelInfo(M1, M1, NEWER, None),
    "claude-opus-5-5": ModelInfo(M1, M1, NEWER, Price(4, 20, 0.05)),
    "claude-opus-5": ModelInfo(M1, M1, NEWER, Price(5, 25)),
    "claude-opus-4-8": ModelInfo(M1, M1, NEWER, Price(5, 25)),
    "claude-opus-4-7": ModelInfo(M1, M1, NEWER, Price(5, 25)),
    "claude-opus-4-6": ModelInfo(M1, K200, OLDER, Price(5, 25)),
    "claude-opus-4-5": ModelInfo(K200, K200, OLDER, Price(5, 25)),
    "claude-opus-4-1": ModelInfo(K200, K200, OLDER, Price(15, 75)),
    "claude-opus-4": ModelInfo(K200, K200, OLDER, Price(15, 75)),
    "claude-sonnet-5-6": ModelInfo(M1, M1, NEWER, None),
    "claude-sonnet-5-5": ModelInfo(M1, M1, NEWER, Price(2, 10, 0.05)),
    "claude-sonnet-5": ModelInfo(M1, M1, NEWER, Price(2, 10)),
    "claude-sonnet-4-6": ModelInfo(M1, K200, OLDER, Price(3, 15)),
    "claude-sonnet-4-5": ModelInfo(K200, K200, OLDER, Price(3, 15)),
    "claude-sonnet-4": ModelInfo(K200, K200, OLDER, Price(3, 15)),
    "claude-haiku-5-5": ModelInfo(M1, M1, NEWER, Price(0.1, 0.5, over_100k=5)),
    "claude-haiku-4-5": ModelInfo(K200, K200, OLDER, Price(1, 5)),
}

# Providers wrap the name: "us.anthropic.claude-haiku-4-5-20251001-v1:0", "claude-opus-4-6[1m]".
_NAME = re.compile(r"claude-[a-z]+-\d(?:-[1-9](?!\d))?")


@lru_cache(maxsize=256)
def model_info(model: str) -> ModelInfo | None:
    name = _NAME.search(model)
    return MODELS.get(name.group()) if name else None


def tokenizer_of(model: str) -> Tokenizer:
    """An unknown Claude is probably a new one; any other model is nearer to the older fit."""
    info = model_info(model)
    if info:
        return info.tokenizer
    return NEWER if _NAME.search(model) else OLDER
