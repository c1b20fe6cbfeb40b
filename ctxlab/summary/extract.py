"""The extractor: gather what could be quoted, steer it, and choose what fits."""

from ctxlab.core.tokens import count_tokens
from ctxlab.summary.briefs import brief_quotes
from ctxlab.summary.choose import Chooser, Measure
from ctxlab.summary.code import code_quotes
from ctxlab.summary.edits import edit_quotes
from ctxlab.summary.layout import Layout
from ctxlab.summary.record import Record
from ctxlab.summary.state import state_quotes
from ctxlab.summary.steer import Steering
from ctxlab.summary.user import user_quotes
from ctxlab.summary.weights import name_weights
from ctxlab.summary.work import agent_quotes, deed_quotes, places_of

LONG_CHAT = 20_000  # characters of the user's


def chooser_for(
    record: Record, layout: Layout, instructions: str = "", measure: Measure = count_tokens
) -> Chooser:
    steering = Steering.of(instructions)
    weights = name_weights(record.entries)
    said = user_quotes(record)
    places = places_of(said, record)
    quotes = [
        *said,
        *agent_quotes(record, places),
        *deed_quotes(record, places),
        *edit_quotes(record),
        *state_quotes(record),
        *brief_quotes(record),
        *code_quotes(record, weights, steering.keep),
    ]
    if instructions:
        quotes = steering.apply(quotes, record)
    if record.is_chat and record.volume("user") > LONG_CHAT:
        layout = layout.for_long_chat()
    return Chooser(quotes, weights, layout, measure)
