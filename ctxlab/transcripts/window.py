"""The window that a session ran in, which most files do not state.

Start from the model's window: the one at which Claude Code runs it, or for other formats the one
that the API gives it. Depart from that only where the file shows otherwise:

- the client printed the window, in the output of /context or /model;
- a call held more than the window;
- a 1M model was compacted, or stopped, where a 200K window would be, as behind some gateways.
"""

import re
from collections.abc import Iterable

from ctxlab import claude_code
from ctxlab.core.blocks import total
from ctxlab.core.events import Added, Blocked, Called, Compacted, Configured, Event, Refused
from ctxlab.core.limits import Limits
from ctxlab.core.models import K200, M1, model_info
from ctxlab.core.prices import api_window

# A 200K window was seen to compact from 155K on. One large result can take it past its end.
FULL_AT_200K = range(150_000, 250_000)
_SAYS_1M = re.compile(
    r"(?:Set model to|Kept model as) .{0,80}(?:1M context|\[1m\])|k ?/ ?(?:1000k|1m) tokens"
)
_SAYS_200K = re.compile(r"k ?/ ?200k tokens")


def limits_of(events: list[Event], policy: str, stated: int = 0) -> Limits:
    """The window of a log and the lines across it. `stated` is the window that the file gives."""
    calls = [event for event in events if isinstance(event, Called) and event.purpose == "turn"]
    peak = max([call.context_tokens for call in calls], default=0) or _unsent_tokens(events)
    models = {call.model for call in calls} | {e.model for e in events[:1] if type(e) is Configured}
    if policy != "claude-code":
        window = stated or _holding(peak, max(map(api_window, models)) or K200)
        return _unmanaged(window)
    window = stated or _holding(peak, _client_window(events, models))
    if peak > claude_code.AUTO_COMPACT_WINDOW:  # so the client was set to use the whole window
        return claude_code.limits(window, compact_window=window)
    return claude_code.limits(window)


def _holding(peak: int, window: int) -> int:
    return window if peak <= window else max(M1, peak)


def _unsent_tokens(events: list[Event]) -> int:
    return sum(total(event.blocks) for event in events if isinstance(event, Added))


def _usual_window(model: str) -> int:
    """The window at which Claude Code runs a model, unless it is told otherwise."""
    info = model_info(model)
    return M1 if "[1m]" in model else info.client_window if info else K200


def _client_window(events: Iterable[Event], models: set[str]) -> int:
    """The largest window that any of the models ran at."""
    windows = {model: _usual_window(model) for model in models}
    model, tokens, printed = "", 0, 0
    for event in events:
        if isinstance(event, Added):
            printed = _printed_window(event) or printed
        elif isinstance(event, Called) and event.purpose == "turn":
            model, tokens = event.model, event.context_tokens
            if printed:  # it was printed for the model that answers next
                windows[model], printed = printed, 0
        elif model and _full_at(event, tokens) in FULL_AT_200K:
            windows[model] = K200
    if printed and model:
        windows[model] = printed
    return max(windows.values())


def _printed_window(event: Added) -> int:
    for block in event.blocks:
        if block.origin == "command" and block.text.startswith("<local-command-stdout>"):
            if _SAYS_1M.search(block.text):
                return M1
            if _SAYS_200K.search(block.text):
                return K200
    return 0


def _full_at(event: Event, last_call_tokens: int) -> int:
    """The size at which this event shows the window to have been full, or 0 if it does not."""
    if isinstance(event, Compacted):
        return event.tokens_before if event.trigger in ("auto", "reactive") else 0
    return last_call_tokens if isinstance(event, (Blocked, Refused)) else 0


def _unmanaged(window: int) -> Limits:
    """The lines that the preset "none" draws, for a client whose own lines are not known."""
    return Limits(
        window, round(claude_code.COMPACT_SHARE * window), round(claude_code.BLOCK_SHARE * window)
    )
