"""One `logging` record for each stage that fires or fails, with none of the conversation's text.

The logger is "ctxlab". A record's `stage` and `numbers` attributes are for structured logs.
"""

import logging
import re

from ctxlab.core.events import Blocked, Edited, Event, Failed
from ctxlab.stages import Turn

logger = logging.getLogger("ctxlab")


def report(stage: str, events: list[Event], turn: Turn) -> None:
    """Log what `stage` did. Call it before the events are applied."""
    failures = [event for event in events if isinstance(event, Failed)]
    edit = next((event for event in events if isinstance(event, Edited)), None)
    main = next((event for event in events if isinstance(event, Blocked)), edit or events[-1])
    # A way to compact that was of no use is no cause for alarm, if the next one worked.
    is_trouble = any(failure.detail or "summariser" in failure.rule for failure in failures)
    is_trouble = is_trouble or (isinstance(main, Failed) and not turn.simulated)
    level = logging.WARNING if is_trouble else logging.INFO
    if not logger.isEnabledFor(level):
        return

    numbers = {"tokens": turn.tokens, **main.numbers}
    if edit:
        numbers |= {"tokens_before": edit.tokens_before, "tokens_after": edit.tokens_after}
    sentences = [_describe(failure, turn) for failure in failures]
    sentences += [] if main in failures else [main.rule]
    figures = " ".join(f"{name}={value}" for name, value in numbers.items())
    extra = {"stage": stage, "numbers": numbers}
    logger.log(level, "%s: %s [%s]", stage, " ".join(sentences), figures, extra=extra)


def _describe(failure: Failed, turn: Turn) -> str:
    """The failure's sentence, and the error's own words if they cannot be a quotation."""
    if not failure.detail:
        return failure.rule
    said = "\n".join(turn.history.whole(block).text for block in turn.blocks).casefold()
    detail = re.sub(r"\\[nrt]", " ", failure.detail).casefold()
    telling = re.findall(r"\w{5,}|\d{3,}|[^\x00-\x7f]{2}", detail)
    if len(detail) > 300 or "\\u" in detail or any(word in said for word in telling):
        return f"{failure.rule} Its words may quote the conversation, so only the trace has them."
    return f"{failure.rule} It said: {failure.detail}"
