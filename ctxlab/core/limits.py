"""The lines drawn across a window."""

import re

from msgspec import Struct

from ctxlab.core.errors import CtxlabError

FULL_SCALE = 100_000  # from this window up, Claude Code's token figures hold as they are


class Limits(Struct, frozen=True):
    window: int
    compact_at: int
    block_at: int

    def scaled(self, tokens: int) -> int:
        return scaled(tokens, self.window)


def scaled(tokens: int, window: int) -> int:
    """A figure meant for a real window, shrunk to suit a lesson's small one."""
    return tokens * min(window, FULL_SCALE) // FULL_SCALE


def parse_tokens(text: str) -> int:
    """A number of tokens as people type it: 200000, 200,000, 200k or 1.5M."""
    typed = re.fullmatch(
        r"(\d{1,12})|(\d{1,6}(?:\.\d{1,6})?)([km])", re.sub(r"[_ ]|,(?=\d{3}\b)", "", text.lower())
    )
    if not typed:
        raise CtxlabError(f"{text!r} is not a number of tokens, such as 200000 or 200k.")
    whole, number, unit = typed.groups()
    return int(whole) if whole else round(float(number) * {"k": 1e3, "m": 1e6}[unit])
