"""What is known about each Claude model: its window, its tokenizer, its cache and its prices.

The figures are from platform.claude.com/docs, December 2026.
"""

import re
from functools import lru_cache
from typing import NamedTuple


class Surcharge(NamedTuple):
    """A call whose context is over so many tokens pays these multiples, on all its tokens."""

    over: int
    input: float
    output: float


class Price(NamedTuple):
    input: float  # dollars per million tokens
    output: float
    cache_read: float = 0.1  # this and the next two are shares of the input price
    cache_write: float = 1.25
    hour_write: float = 2.0
    fast: float | None = None  # the multiple that fast mode costs, if the model has one
    long_context: Surcharge | None = None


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
    cache_minimum: int  # a shorter prefix is not cached
    price: Price


OLDER = Tokenizer(factor=1.2, per_message=43, chars_per_token=3.1, image_cap=1_568)
NEWER = Tokenizer(factor=1.65, per_message=35, chars_per_token=2.2, image_cap=4_784)
K200, M1 = 200_000, 1_000_000
DEFAULT_MODEL = "claude-opus-4-6"
USUAL_CACHE_MINIMUM = 1_024
_OVER_200K, _OVER_100K = Surcharge(K200, 2, 1.5), Surcharge(100_000, 5, 5)

MODELS = {
    "claude-fable-5-2": ModelInfo(M1, M1, NEWER, 512, Price(8, 40, 0.025)),
    "claude-fable-5-1": ModelInfo(M1, M1, NEWER, 512, Price(10, 50, 0.025)),
    "claude-fable-5": ModelInfo(M1, M1, NEWER, 512, Price(10, 50)),
    "claude-mythos-5-2": ModelInfo(M1, M1, NEWER, 512, Price(8, 40, 0.025)),
    "claude-mythos-5-1": ModelInfo(M1, M1, NEWER, 512, Price(10, 50, 0.025)),
    "claude-mythos-5": ModelInfo(M1, M1, NEWER, 512, Price(10, 50)),
    "claude-opus-5-6": ModelInfo(M1, M1, NEWER, 512, Price(4, 20, 0.05, fast=2)),
    "claude-opus-5-5": ModelInfo(M1, M1, NEWER, 512, Price(4, 20, 0.05, fast=2)),
    "claude-opus-5": ModelInfo(M1, M1, NEWER, 512, Price(5, 25, fast=2)),
    "claude-opus-4-8": ModelInfo(M1, M1, NEWER, 1_024, Price(5, 25, fast=2)),
    "claude-opus-4-7": ModelInfo(M1, M1, NEWER, 2_048, Price(5, 25, fast=6)),
    "claude-opus-4-6": ModelInfo(M1, K200, OLDER, 4_096, Price(5, 25, fast=6)),
    "claude-opus-4-5": ModelInfo(K200, K200, OLDER, 4_096, Price(5, 25)),
    "claude-opus-4-1": ModelInfo(K200, K200, OLDER, 1_024, Price(15, 75)),
    "claude-opus-4": ModelInfo(K200, K200, OLDER, 1_024, Price(15, 75)),
    "claude-sonnet-5-6": ModelInfo(M1, M1, NEWER, 512, Price(2, 10, 0.05)),
    "claude-sonnet-5-5": ModelInfo(M1, M1, NEWER, 512, Price(2, 10, 0.05)),
    "claude-sonnet-5": ModelInfo(M1, M1, NEWER, 1_024, Price(2, 10)),
    "claude-sonnet-4-6": ModelInfo(M1, K200, OLDER, 1_024, Price(3, 15)),
    # These two had a 1M window for a time, at a surcharge, and transcripts of then remain.
    "claude-sonnet-4-5": ModelInfo(K200, K200, OLDER, 1_024, Price(3, 15, long_context=_OVER_200K)),
    "claude-sonnet-4": ModelInfo(K200, K200, OLDER, 1_024, Price(3, 15, long_context=_OVER_200K)),
    "claude-haiku-5-5": ModelInfo(M1, M1, NEWER, 512, Price(0.1, 0.5, long_context=_OVER_100K)),
    "claude-haiku-4-5": ModelInfo(K200, K200, OLDER, 4_096, Price(1, 5)),
}

# Providers wrap the name, as in "us.anthropic.claude-haiku-4-5-20251001-v1:0". Gateways write
# its version with a dot, and some put it first: "claude-opus-4.6", "claude-4.5-sonnet".
_VERSION = r"(?P<major>\d)(?:[-.](?P<minor>\d\d?))?(?!\d)"
_NAME = re.compile(rf"claude-(?P<family>[a-z]+)-{_VERSION}", re.IGNORECASE)
_VERSION_FIRST = re.compile(rf"claude-(?=[4-9]){_VERSION}-(?P<family>[a-z]+)", re.IGNORECASE)


@lru_cache(maxsize=256)
def model_info(model: str) -> ModelInfo | None:
    """The facts about a Claude model, however a provider spells its name. None for any other."""
    name = _NAME.search(model) or _VERSION_FIRST.search(model)
    if name is None:
        return None
    minor = f"-{name['minor']}" if name["minor"] not in (None, "0") else ""
    return MODELS.get(f"claude-{name['family'].lower()}-{name['major']}{minor}")


def tokenizer_of(model: str) -> Tokenizer:
    """An unknown Claude is probably a new one; any other model is nearer to the older fit."""
    info = model_info(model)
    if info:
        return info.tokenizer
    return NEWER if _NAME.search(model) else OLDER


def cache_minimum(model: str) -> int:
    """The shortest prefix, in tokens, that the API caches for this model."""
    info = model_info(model)
    return info.cache_minimum if info else USUAL_CACHE_MINIMUM
