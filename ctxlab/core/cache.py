"""A model of the prompt cache, for calls whose usage was not recorded.

The cache stores prefixes: tools, then system prompt, then messages. A call reads the longest
stored prefix that is unedited and has not expired, and writes the rest.
"""

from typing import NamedTuple

from msgspec.structs import replace

from ctxlab.core.blocks import Block
from ctxlab.core.events import Called
from ctxlab.core.models import cache_minimum
from ctxlab.core.usage import FIVE_MINUTES, ONE_HOUR, Usage
from ctxlab.core.view import View, common_prefix

LOOKBACK_BLOCKS = 20  # how far before a marker the API looks for a stored prefix
BRANCHES = 3  # so many requests that an edit has left behind are remembered


class Prefix(NamedTuple):
    blocks: int
    tokens: int
    expires: float  # set by the last call that marked it; a later setting does not change it


class PromptCache:
    """Its lists are replaced and never changed, so a shallow copy can go its own way."""

    def __init__(self) -> None:
        self.prefixes: list[Prefix] = []  # the ends of recent requests, shortest first
        self.branches: list[tuple[Prefix, list[Block]]] = []  # left requests, which /resume finds
        self.model = ""
        self.marked_head = 0  # the tokens under the head's marker, if that is not the whole head

    def warm(self, first: Called, head_tokens: int) -> None:
        """Start as a recorded session did: with what its first call found in the cache.

        If that is a part of the head, it also shows where the client's marker stands.
        """
        found = first.usage.cache_read_input_tokens
        self.prefixes, self.model = [Prefix(0, found, first.time + FIVE_MINUTES)], first.model
        self.marked_head = found if found < head_tokens else 0

    def call(self, view: View, model: str, now: float, output_tokens: int) -> Usage:
        """The usage of sending this context now. What it writes is there for the next call."""
        usage = self.usage(view, model, now, output_tokens)
        head, alive = len(view.setup.head), self._alive(view, model, now)
        left = view.abandoned()
        branches = self.branches + [
            (p, left) for p in self.prefixes[-1:] if 0 < p.blocks == len(left)
        ]
        kept = [(p, blocks) for p, blocks in branches if now <= p.expires and model == self.model]
        self.branches = kept[-BRANCHES:]
        self.prefixes, self.model = alive, model
        if lifetime := view.setup.cache_seconds:
            recent = [p for p in alive if p.blocks > head][-LOOKBACK_BLOCKS:]
            whole = Prefix(head + len(view.blocks), view.tokens, now + lifetime)
            marked = Prefix(head, self.marked_head or view.head_tokens, now + lifetime)
            self.prefixes = [marked, *recent, whole]
        return usage

    def longest(self, view: View, model: str, now: float) -> Prefix | None:
        """The longest stored prefix that a call with this context could read now."""
        found = (p for p in self._alive(view, model, now) if self._in_reach(p, view))
        large = (p for p in found if p.tokens >= cache_minimum(model))
        return max(large, key=lambda p: (p.tokens, p.expires), default=None)

    def usage(self, view: View, model: str, now: float, output_tokens: int) -> Usage:
        """What sending this context now would use. The cache is left as it is."""
        lifetime = view.setup.cache_seconds
        if not lifetime or view.tokens < cache_minimum(model):
            return Usage(input_tokens=view.tokens, output_tokens=output_tokens)
        found = self.longest(view, model, now)
        read = min(view.tokens, found.tokens) if found else 0
        written = view.tokens - read
        return Usage(0, read, written, output_tokens, written if lifetime == ONE_HOUR else 0)

    def _alive(self, view: View, model: str, now: float) -> list[Prefix]:
        """The stored prefixes that are of this model, unedited, and not expired."""
        if model != self.model:
            return []
        stored = self.prefixes
        if stored and stored[-1].blocks <= view.intact and stored[-1].tokens > view.tokens:
            stored = stored[:1]  # it shrank with no edit on record, so the edit could be anywhere
        found = [p for p in stored if p.blocks <= view.intact]
        found += (p for p, blocks in self.branches if _starts_with(view, blocks))
        return [p for p in found if now <= p.expires]

    def _in_reach(self, prefix: Prefix, view: View) -> bool:
        """Whether the API would find this prefix: it looks at each marker, and a little before.

        Markers stand at the end of the head, of the previous request and of this one.
        """
        head = len(view.setup.head)
        at_marker = prefix.blocks in (head, self.prefixes[-1].blocks)
        return at_marker or head + len(view.blocks) - prefix.blocks <= LOOKBACK_BLOCKS


def _starts_with(view: View, blocks: list[Block]) -> bool:
    return common_prefix(blocks, [*view.setup.head, *view.blocks]) == len(blocks)


def with_estimate(call: Called, estimate: Usage) -> Called:
    """The call with an estimated usage, but with what no policy would have changed about its price.

    That is its rates, its searches, and the server's further rounds, such as an advisor's.
    """
    was = call.usage
    usage = replace(estimate, fast=was.fast, batch=was.batch, us_only=was.us_only)
    rounds: tuple[Usage, ...] = ()
    # If the last round read less than the first, the server compacted. A policy replaces that.
    if (
        call.iterations[1:]
        and call.iterations[-1].context_tokens >= call.iterations[0].context_tokens
    ):
        first, *between, last = call.iterations
        read = usage.context_tokens - usage.input_tokens  # the first round has cached that
        rounds = (
            replace(usage, output_tokens=first.output_tokens, web_searches=first.web_searches),
            *between,
            replace(
                last,
                input_tokens=usage.input_tokens,
                cache_read_input_tokens=read,
                cache_creation_input_tokens=0,
                hour_tokens=0,
            ),
        )
    usage = replace(usage, web_searches=was.web_searches)
    return replace(call, usage=usage, iterations=rounds, recorded=False)
