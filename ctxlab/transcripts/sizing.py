"""How large each block is, with no tokenizer.

Usage says how much the context grew between two calls. That growth is split among the new
blocks by their characters, if they can plausibly explain it. If they cannot, they keep their
estimates, and the rest is left for the trace to show as not in the file.
"""

from ctxlab.core.blocks import text_of
from ctxlab.core.media import media_tokens
from ctxlab.core.models import tokenizer_of
from ctxlab.transcripts.drafts import Draft

# What the API wraps a block in. A tool round with no text at all takes about 80 tokens.
WRAPPING = {"call": 45, "result": 35}
PLAIN_WRAPPING = 4
SIGNATURE_CHARS_PER_TOKEN = 4  # a signature is the thinking, encrypted, so it grows with it
# Real text takes from half to twice its estimate, give or take a short reminder.
SPREAD, SLACK = 2, 150


class Sizer:
    def __init__(self, model: str) -> None:
        self.model = model
        self.chars_per_token = tokenizer_of(model).chars_per_token

    def estimate(self, draft: Draft) -> int:
        tokens = int(draft.chars / self.chars_per_token) + WRAPPING.get(draft.kind, PLAIN_WRAPPING)
        if draft.has_media:
            tokens += media_tokens(draft.data, self.model)
        elif draft.opaque:
            tokens += len(str(draft.data.get("signature", ""))) // SIGNATURE_CHARS_PER_TOKEN
        return tokens

    def guess(self, drafts: list[Draft]) -> int:
        """Give each draft its estimate. Returns their sum."""
        total = 0
        for draft in drafts:
            draft.tokens = tokens = self.estimate(draft)
            total += tokens
        return total

    def fit(self, drafts: list[Draft], recorded: int) -> bool:
        """Make the drafts add up to `recorded` if that is plausible; else leave them estimated."""
        estimate = self.guess(drafts)
        if not drafts or recorded < max(len(drafts), estimate // SPREAD - SLACK):
            return False
        opaque = [draft for draft in drafts if draft.opaque]
        if opaque:
            remainder = recorded - estimate + sum([draft.tokens for draft in opaque])
            if remainder >= len(opaque):
                share(opaque, remainder)
                return True
        if recorded > estimate * SPREAD + SLACK and recorded > self._ceiling(drafts, estimate):
            return False
        if len(drafts) == 1:
            drafts[0].tokens = recorded
        else:
            self._share_among_text(drafts, recorded)
        return True

    def _share_among_text(self, drafts: list[Draft], recorded: int) -> None:
        """A picture's size follows from its pixels, so the text takes up the difference."""
        text = [draft for draft in drafts if not draft.has_media]
        if 0 < len(text) < len(drafts):
            left = recorded - sum([draft.tokens for draft in drafts if draft.has_media])
            estimate = sum([draft.tokens for draft in text])
            if estimate // SPREAD < left < estimate * SPREAD + SLACK:
                drafts, recorded = text, left
        share(drafts, recorded)

    def _ceiling(self, drafts: list[Draft], estimate: int) -> float:
        """Beyond ASCII, tokens follow bytes and not characters. This is slow, and seldom needed."""
        texts = [text_of(draft.data) for draft in drafts]
        extra_bytes = sum([len(text.encode()) - len(text) for text in texts if not text.isascii()])
        return (estimate + extra_bytes / self.chars_per_token) * SPREAD + SLACK


def share(drafts: list[Draft], tokens: int) -> None:
    """Scale the drafts' sizes so that they add up to exactly `tokens`."""
    weight = sum([draft.tokens for draft in drafts])
    for draft in drafts:
        part = tokens * draft.tokens // weight if weight else tokens
        weight, tokens, draft.tokens = weight - draft.tokens, tokens - part, part
