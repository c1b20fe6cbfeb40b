"""A model's price: the one that the user gave, else a list price of ours or genai-prices'.

That list also has the windows of other providers' models.
"""

import math
import os
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from ctxlab.core.errors import CtxlabError
from ctxlab.core.models import Price, Surcharge, model_info

VARIABLE = "CTXLAB_PRICES"
_OVER_272K = Surcharge(272_000, 2, 1.5)
# Codex's usual models, as genai-prices 0.4.2 lists them. Importing that would make `ctxlab inspect`
# take half as long again.
CODEX_PRICES = {
    "gpt-5-codex": Price(1.25, 10, 0.1, 1, 1),
    "gpt-5.1-codex": Price(1.25, 10, 0.1, 1, 1),
    "gpt-5.1-codex-max": Price(1.25, 10, 0.1, 1, 1),
    "gpt-5.2-codex": Price(1.75, 14, 0.1, 1, 1),
    "gpt-5.3-codex": Price(1.75, 14, 0.1, 1, 1),
    "gpt-5.4": Price(2.5, 15, 0.1, 1, 1, long_context=_OVER_272K),
    "gpt-5.4-mini": Price(0.75, 4.5, 0.1, 1, 1),
    "gpt-5.5": Price(5, 30, 0.1, 1, 1, long_context=_OVER_272K),
    "gpt-5.6-sol": Price(5, 30, 0.1, 1.25, 1.25, long_context=_OVER_272K),
    "gpt-6-astra": Price(10, 50, 0.1, 1.25, 1.25, long_context=_OVER_272K),
    "gpt-6-sol": Price(2, 10, 0.1, 1.25, 1.25, long_context=_OVER_272K),
    "gpt-6.1-sol": Price(2, 10, 0.05, 1.25, 1.25, long_context=_OVER_272K),
    "gpt-6.2-sol": Price(2, 10, 0.05, 1.25, 1.25, long_context=_OVER_272K),
}
_given: dict[str, Price] = {}


def price_of(model: str) -> Price | None:
    """None if the price is unknown. An unknown price is never taken for zero."""
    if given := _given.get(model) or _prices_in(os.environ.get(VARIABLE, "")).get(model):
        return given
    info = model_info(model)
    return info.price if info else CODEX_PRICES.get(model) or _other_providers_price(model)


def set_price(model: str, input: float, output: float, cache_read: float | None = None) -> None:
    """Give a model's price, for one that ctxlab does not know or that you pay less for.

    It holds for this process. On the command line, set `CTXLAB_PRICES=my-model=3/15`.

    Args:
        model: The model's name, exactly as the transcript or the session has it.
        input: Dollars per million input tokens.
        output: Dollars per million output tokens.
        cache_read: Dollars per million tokens read from the cache. By default, a tenth of `input`.
    """
    _given[model] = _checked_price(model, input, output, cache_read)


def given_prices() -> dict[str, Price]:
    """Every price that the user gave, by `set_price` or in the environment."""
    return _prices_in(os.environ.get(VARIABLE, "")) | _given


def use_prices(prices: dict[str, Price]) -> None:
    """In a worker process, use exactly the `given_prices()` of the process that sent the work."""
    if prices != given_prices():
        _given.clear()
        _given.update(prices)


def _checked_price(
    model: str, input: float, output: float, cache_read: float | None = None
) -> Price:
    if not isinstance(model, str):
        raise CtxlabError("A price is for a model's name, such as 'my-model'.")
    for dollars in (input, output, 0 if cache_read is None else cache_read):
        if not isinstance(dollars, (int, float)) or not 0 <= dollars < math.inf:
            raise CtxlabError(f"A price is dollars per million tokens, from 0 up, not {dollars!r}.")
    if cache_read and not input:
        raise CtxlabError("Reading the cache cannot have a price while other input is free.")
    info = model_info(model)
    price = Price(input, output, fast=(info and info.price.fast) or 1)
    return (
        price._replace(cache_read=cache_read / input) if cache_read is not None and input else price
    )


@lru_cache(maxsize=4)
def _prices_in(setting: str) -> dict[str, Price]:
    """Read "name=input/output", with an optional "/cache read", for each model between commas."""
    prices = {}
    for entry in filter(str.strip, setting.split(",")):
        model, _, figures = (part.strip() for part in entry.rpartition("="))
        try:
            dollars = [float(figure.strip().removeprefix("$")) for figure in figures.split("/")]
        except ValueError:
            dollars = []
        if not model or len(dollars) not in (2, 3):
            raise CtxlabError(
                f"{VARIABLE} holds {entry.strip()!r}, where it needs a model and its dollars per "
                "million tokens in and out, such as my-model=3/15."
            )
        prices[model] = _checked_price(model, *dollars)
    return prices


def api_window(model: str) -> int:
    """The most tokens that a model's API takes, or 0 if that is unknown."""
    if info := model_info(model):
        return info.window
    found = _listing(model)
    return (found and found.model.context_window) or 0


@lru_cache(maxsize=256)
def _listing(model: str) -> Any:
    """A model's entry in the data that comes with genai-prices, or None. Nothing is downloaded."""
    if not model:
        return None
    import genai_prices  # it is slow to import, and the usual models never need it

    name = model.rpartition("/")[2]  # a gateway puts the provider first: "openai/gpt-5"
    noon = datetime.now(UTC).replace(hour=12, minute=0)  # some providers charge less at night
    try:
        return genai_prices.calc_price(genai_prices.Usage(), name, genai_request_timestamp=noon)
    except (LookupError, ValueError):
        return None


@lru_cache(maxsize=256)
def _other_providers_price(model: str) -> Price | None:
    """Today's list price."""
    if (found := _listing(model)) is None:
        return None
    listed = found.model_price
    input, output = _base(listed.input_mtok), _base(listed.output_mtok)
    if not (input and output):
        return None
    write = _base(listed.cache_write_mtok) or input
    return Price(
        input,
        output,
        cache_read=(_base(listed.cache_read_mtok) or input) / input,
        cache_write=write / input,
        hour_write=(_base(listed.cache_write_1h_mtok) or write) / input,
        long_context=_surcharge(listed.input_mtok, listed.output_mtok),
    )


def _base(price: Any) -> float:
    """genai-prices gives None, a number, or a base price with dearer tiers."""
    return float(getattr(price, "base", price) or 0)


def _surcharge(input: Any, output: Any) -> Surcharge | None:
    if not getattr(input, "tiers", None):
        return None
    dearer_output = output.tiers[0].price if getattr(output, "tiers", None) else _base(output)
    tier = input.tiers[0]
    return Surcharge(
        tier.start, float(tier.price) / _base(input), float(dearer_output) / _base(output)
    )
