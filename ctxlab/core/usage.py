"""What one call used, and what that costs."""

from msgspec import Struct

from ctxlab.core.models import model_info

FIVE_MINUTES, ONE_HOUR = 300, 3_600  # the cache's two lifetimes, in seconds
WRITE_PRICE, HOUR_WRITE_PRICE = 1.25, 2.0  # as shares of the input price


class Usage(Struct, frozen=True, omit_defaults=True, gc=False):
    input_tokens: int = 0
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    output_tokens: int = 0
    hour_tokens: int = 0  # the part of the cache write that lives for an hour

    @property
    def context_tokens(self) -> int:
        """Cached tokens are cheap, but they fill the window like any others."""
        return self.input_tokens + self.cache_read_input_tokens + self.cache_creation_input_tokens


def cost_of(usage: Usage, model: str) -> float | None:
    """Dollars at list prices, or None if the model's price is unknown."""
    info = model_info(model)
    if info is None or info.price is None:
        return None
    price = info.price
    weighted_input = (
        usage.input_tokens
        + usage.cache_read_input_tokens * price.cache_read
        + (usage.cache_creation_input_tokens - usage.hour_tokens) * WRITE_PRICE
        + usage.hour_tokens * HOUR_WRITE_PRICE
    )
    dollars = (weighted_input * price.input + usage.output_tokens * price.output) / 1e6
    return dollars * (price.over_100k if usage.context_tokens > 100_000 else 1)
