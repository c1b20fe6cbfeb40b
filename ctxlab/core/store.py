"""Opens a file that ctxlab saved."""

from ctxlab.core.saved import is_saved
from ctxlab.core.trace import read_trace

__all__ = ["is_saved", "read_trace"]
