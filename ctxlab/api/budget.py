"""A spending cap, kept in estimated dollars at list prices."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass

from ctxlab.api.markers import caches_for_an_hour
from ctxlab.api.options import with_reply_within
from ctxlab.api.responses import Response
from ctxlab.core.blocks import content_of
from ctxlab.core.errors import CtxlabError, OverBudget
from ctxlab.core.frozen import Json
from ctxlab.core.models import MODELS, tokenizer_of
from ctxlab.core.prices import price_of
from ctxlab.core.tokens import block_tokens, count_tokens
from ctxlab.core.usage import Usage, cost_of
from ctxlab.text.numbers import dollars
from ctxlab.text.privacy import public_model

SHORTEST_REPLY = 1_000  # a call that could not afford this many tokens is not worth making
DEAREST = max(MODELS, key=lambda name: cost_of(Usage(1, output_tokens=1), name) or 0)


@dataclass(repr=False)
class Budget:
    """A spending cap, shared by every call that it is given to.

    Args:
        cap: The most to spend, in estimated dollars. With None it only keeps count.
        on_cost: Is given a line with the total after each call.
    """

    cap: float | None
    on_cost: Callable[[str], object] | None = None
    spent: float = 0.0
    calls: int = 0
    unpriced: int = 0  # calls to a model with no known price: they count at the highest known

    def __post_init__(self) -> None:
        cap = self.cap
        if cap is not None and not (type(cap) in (int, float) and 0 <= cap < math.inf):
            raise CtxlabError(f"A spending cap is a number of dollars, not {cap!r}.")

    def allow(self, request: Json) -> Json:
        """The request, with a reply short enough to stay under the cap even if nothing is cached.

        Raises OverBudget if there is none.
        """
        if self.cap is None:
            return request
        model, tokens = _priced(request["model"]), request_tokens(request)
        hour = tokens if caches_for_an_hour(request) else 0
        reading = cost_of(Usage(0, 0, tokens, 0, hour), model) or 0
        per_token = (cost_of(Usage(0, 0, tokens, 1, hour), model) or 0) - reading
        left = self.cap - self.spent - reading
        affordable = int(left / per_token) if per_token else request["max_tokens"] * (left >= 0)
        shortest = min(request["max_tokens"], SHORTEST_REPLY)
        if affordable < shortest:
            raise OverBudget(
                f"The next call could cost {dollars(reading + shortest * per_token)} or more, and "
                f"about {dollars(self.spent)} of the {dollars(self.cap)} cap is spent, "
                "so it was not sent."
            )
        return with_reply_within(request, affordable)

    def charge(self, response: Response, model: str) -> None:
        model = response.model if _has_price(response.model) else model
        usages = response.metered.iterations or (response.metered.usage,)
        self.spent += sum(cost_of(usage, _priced(model)) or 0 for usage in usages)
        self.calls += 1
        self.unpriced += not _has_price(model)
        if self.on_cost:
            self.on_cost(f"{public_model(model)}: {self}")

    def __str__(self) -> str:
        calls = f"{self.calls:,} call{'s' * (self.calls != 1)}"
        if self.unpriced and self.cap is None:
            return f"{calls}, price unknown"
        of_cap = "" if self.cap is None else f" of the {dollars(self.cap)} cap"
        how = "price unknown, so counted at the highest known" if self.unpriced else "estimated"
        return f"{calls}, {dollars(self.spent)}{of_cap} ({how})"

    def __repr__(self) -> str:
        return f"<Budget: {self}>"


def request_tokens(request: Json) -> int:
    """An estimate from the request alone. A session has a better one, anchored to usage."""
    model, messages = request["model"], request["messages"]
    head = json.dumps([request.get("tools"), request.get("system")], ensure_ascii=False)
    blocks = sum(block_tokens(block, model) for each in messages for block in content_of(each))
    return count_tokens(head, model) + blocks + len(messages) * tokenizer_of(model).per_message


def _has_price(model: str) -> bool:
    return price_of(model) is not None


def _priced(model: str) -> str:
    return model if _has_price(model) else DEAREST
