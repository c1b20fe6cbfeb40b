"""Reads the errors that a session can recover from. Servers word the same refusal in many ways."""

import re
from typing import NamedTuple

# The patterns name the request's size as `tokens` and the limit as `limit`, if the error does.
_TOO_LONG = [
    re.compile(pattern, re.IGNORECASE | re.DOTALL)
    for pattern in (
        # Anthropic; its older models also count the reply
        r"prompt is too long(?:: (?P<tokens>\d+) tokens > (?P<limit>\d+))?",
        r"exceed context limit: (?P<tokens>\d+) \+ \d+ > (?P<limit>\d+)",
        # llama.cpp
        r"\((?P<tokens>\d+) tokens\) exceeds the available context size \((?P<limit>\d+) tokens",
        # vLLM, and gateways such as OpenRouter
        r"maximum context length is (?P<limit>\d+) tokens.{0,120}?"
        r"(?:(?:prompt|request) (?:has|contains(?: at least)?)|resulted in|tokens \() ?"
        r"(?P<tokens>\d+) (?:input tokens|tokens|in the messages)",
        r"\(length (?P<tokens>\d+)\) is longer than the maximum model length of (?P<limit>\d+)",
        r"maximum context length is (?P<limit>\d+)",
        # Bedrock; and Anthropic's count of images and pages
        r"Input is too long for requested model|Too much media: ",
    )
]
_STALE_THINKING = re.compile(r"Invalid `(signature|data)` in `(redacted_)?thinking` block")
_MANY_IMAGES = re.compile(r"exceeds? max allowed size for many-image requests")
_NO_SYSTEM_ROLE = re.compile(
    r"role \W{1,2}system\W{1,2} is not supported|Unexpected role \W+system"
)


class Overflow(NamedTuple):
    """The API's refusal of a request as too large."""

    tokens: int | None = None  # the request's size, as the API counted it
    limit: int | None = None

    @property
    def fits(self) -> bool:
        """The messages fit. It is only with `max_tokens` added that the request is too large."""
        return bool(self.tokens and self.limit and self.tokens < self.limit)


def overflow_in(error: BaseException) -> Overflow | None:
    """None unless the error says that the request was too large."""
    for pattern in _TOO_LONG:
        if found := pattern.search(str(error)):
            return Overflow(**{name: int(n) for name, n in found.groupdict().items() if n})
    return Overflow() if getattr(error, "status_code", None) == 413 else None


def is_about_stale_thinking(error: BaseException) -> bool:
    return bool(_STALE_THINKING.search(str(error)))


def is_about_many_images(error: BaseException) -> bool:
    return bool(_MANY_IMAGES.search(str(error)))


def is_about_system_role(error: BaseException) -> bool:
    """Older models take no `system` message among the others."""
    return bool(_NO_SYSTEM_ROLE.search(str(error)))


def may_recover_from(error: BaseException) -> bool:
    checks = (is_about_stale_thinking, is_about_many_images, is_about_system_role)
    return overflow_in(error) is not None or any(check(error) for check in checks)
