"""Makes the short copy of a tool result, which says what it left out and where that is."""

from collections.abc import Callable

from ctxlab.core.blocks import Block, content_of, is_media
from ctxlab.core.media import media_tokens
from ctxlab.stages.key_lines import key_lines
from ctxlab.stages.turn import Turn

Thinner = Callable[[str, int], str]  # a text and a size in characters, to the text that stays


def first_lines(text: str, chars: int) -> str:
    """The start of the text, as Claude Code previews a large result."""
    start = text[:chars]
    return start.rpartition("\n")[0] or start


def shorten(turn: Turn, result: Block, tokens: int, thinner: Thinner = key_lines) -> Block:
    """A copy of `result` of about `tokens` tokens."""
    whole = turn.history.whole(result)
    text = whole.text
    text_tokens = max(1, whole.tokens - media_tokens(whole.data, turn.make.model))
    chars = min(len(text) * tokens // text_tokens, tokens * 4)
    kept = text if chars >= len(text) else thinner(text, chars)
    return turn.make.shortened(result, f"{left_out(turn, whole)}\n{kept}".rstrip())


def left_out(turn: Turn, whole: Block) -> str:
    """The marker that opens a shortened result: how large it was, and where it is now."""
    images = sum(isinstance(part, dict) and is_media(part) for part in content_of(whole.data))
    lines = whole.text.count("\n") + 1
    what = f"{lines:,} lines" + (f" and {images} image(s)" if images else "")
    note = f"[Shortened from {what}, {whole.tokens:,} tokens. {turn.where_to_find(whole.id)}]"
    return f"{note}\nThe user said here: {whole.user_words}" if whole.user_words else note
