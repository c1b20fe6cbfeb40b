"""How large each block is, with no tokenizer.

Usage says how much the context grew between two calls. That growth is split among the new
blocks by their characters, if they can plausibly explain it. If they cannot, they keep their
estimates, and the rest is left for the trace to show as not in the file.
"""

from ctxlab.core.blocks import text_of
from ctxlab.core.media import media_tokens
from ctxlab.core.models import tokenizer_of
from ctxlab.transcripts.drafts import DraftBlock

# What the API wraps a block in. A tool round with no text at all takes about 80 tokens.
WRAPPING = {"call": 45, "result": 35}
PLAIN_WRAPPING = 4
SIGNATURE_CHARS_PER_TOKEN = 4  # a signature is the thinking, encrypted, so it grows with it
OTHER_CHARS_PER_TOKEN = 4.0  # for models that are not Claude; fitted on two Codex rollouts
# In 95% of real steps, text takes 0.65 to 1.55 times its estimate. The slack is a short reminder.
LEAST, MOST, SLACK = 0.5, 1.6, 150


class Sizer:
    def __init__(self, model: str) -> None:
        self.model = model
        is_claude = "claude" in model or not model
        fitted = tokenizer_of(model).chars_per_token
        self.chars_per_token = fitted if is_claude else OTHER_CHARS_PER_TOKEN

    def guess(self, drafts: list[DraftBlock]) -> int:
        """Give each draft its estimate. Returns their sum."""
        total = 0
        for draft in drafts:
            tokens = int(draft.chars / self.chars_per_token) + WRAPPING.get(
                draft.kind, PLAIN_WRAPPING
            )
            if draft.has_media:
                tokens += media_tokens(draft.data, self.model)
            elif draft.opaque:
                tokens += len(str(draft.data.get("signature", ""))) // SIGNATURE_CHARS_PER_TOKEN
            draft.tokens = tokens
            total += tokens
        return total

    def fit(self, drafts: list[DraftBlock], recorded: int, most: float = MOST) -> bool:
        """Make the drafts add up to `recorded` if that is plausible; else leave them estimated."""
        estimate = self.guess(drafts)
        if not drafts or recorded < len(drafts) or recorded < estimate * LEAST - SLACK:
            return False
        too_many = recorded > estimate * most + SLACK
        if len(drafts) == 1 and not too_many:
            drafts[0].tokens = recorded
            return True
        if opaque := [draft for draft in drafts if draft.opaque]:
            remainder = recorded - estimate + _sum(opaque)
            if remainder >= len(opaque):
                share(opaque, remainder)
                return True
        if too_many and recorded > (estimate + self._beyond_ascii(drafts)) * most + SLACK:
            return False
        # A picture's size follows from its pixels, so the text takes up the difference.
        if pictures := _sum([draft for draft in drafts if draft.has_media]):
            text = estimate - pictures
            if text and text * LEAST < recorded - pictures < text * most + SLACK:
                drafts, recorded = [d for d in drafts if not d.has_media], recorded - pictures
        share(drafts, recorded)
        return True

    def _beyond_ascii(self, drafts: list[DraftBlock]) -> float:
        """In other scripts, tokens follow bytes and not characters. This is seldom needed."""
        texts = [text_of(draft.data) for draft in drafts]
        extra_bytes = sum([len(text.encode()) - len(text) for text in texts if not text.isascii()])
        return extra_bytes / self.chars_per_token


def _sum(drafts: list[DraftBlock]) -> int:
    return sum([draft.tokens for draft in drafts])


def share(drafts: list[DraftBlock], tokens: int) -> None:
    """Scale the drafts' sizes so that they add up to exactly `tokens`."""
    weight = _sum(drafts)
    for draft in drafts:
        part = tokens * draft.tokens // weight if weight else tokens
        weight, tokens, draft.tokens = weight - draft.tokens, tokens - part, part
