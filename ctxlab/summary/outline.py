"""Excerpts from Markdown: "- the cache" means one thing under "Removed:", another under "Kept:"."""

import re

from ctxlab.summary.quotes import Quote
from ctxlab.text.prose import length

_LIST_ITEM = re.compile(r"[-*•|] |\d+[.)] ")
_HEADING = re.compile(r"#+ |\*\*[^*]+\*\*\s*$")


def outline(quotes: list[Quote]) -> list[Quote]:
    """Tie each list item to its lead-in, and each later sentence of an item to its first.

    Returns the quotes that can stand: no fences, and no lead-in for its own sake.
    """
    standing: list[Quote] = []
    lead = line_start = None
    fenced = False
    for quote in quotes:
        if quote.text.startswith("```"):
            fenced = not fenced
            continue
        if fenced:
            quote.worth, quote.purpose = quote.worth / 10, "detail"
        if line_start:
            quote.needs.append(line_start)
        elif fenced or _LIST_ITEM.match(quote.text):
            quote.needs += [lead] if lead else []
        else:
            lead = quote if _leads_in(quote.text) else None
        goes_on = quote.text.endswith(" ") and (line_start or _LIST_ITEM.match(quote.text))
        line_start = (line_start or quote) if goes_on else None
        if quote is lead:
            quote.worth /= 5
        enough = 6 if quote is lead else 2 if quote.item.is_users else 3
        if quote.names or length(quote.text) >= enough or quote is quotes[0]:
            standing.append(quote)
    return standing


def _leads_in(text: str) -> bool:
    return text.rstrip().rstrip("*").endswith((":", "：")) or _HEADING.match(text) is not None
