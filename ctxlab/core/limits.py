"""The lines drawn across a window."""

from msgspec import Struct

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
