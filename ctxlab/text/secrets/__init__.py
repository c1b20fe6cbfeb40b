"""Masking credentials, so that a note can quote a conversation without passing them on.

1. Find secrets by their shape (`ghp_…`, a private key) or their place in a command (`mysql -p…`).
   That is patterns.py.
2. Find the names that can introduce a secret, such as `DB_PASS`, `--token` or "password": names.py.
3. Read the value that each is given (given.py), and look for one near it (nearby.py). values.py
   tells a secret from a variable, a placeholder or an ordinary word.
4. Where a secret that was found stands again in the same text, mask it there too.

What introduces a secret stays readable. Commit hashes and other ids stay, as the work needs them.
So a secret that looks like a word, a commit or a UUID gets through if nothing introduces it.
"""

import re

from ctxlab.text.secrets.given import given_secrets
from ctxlab.text.secrets.names import secret_names
from ctxlab.text.secrets.nearby import nearby_secrets
from ctxlab.text.secrets.patterns import patterned_secrets
from ctxlab.text.secrets.values import MASK, Span, looks_made_up

__all__ = ["MASK", "mask", "secret_spans"]

_WORD = re.compile(r"[^\s\"'`=:,;()<>\[\]{}\\]{5,}[^\s\"'`=:,;()<>\[\]{}\\.]")


def mask(text: str) -> str:
    """Replace each credential in `text` with "[masked]". The time grows in step with its length.

    Give it a whole text, before cutting it: a secret's name may be on the line before.
    """
    parts, position = [], 0
    for start, end in secret_spans(text):
        parts += [text[position:start], MASK]
        position = end
    return "".join([*parts, text[position:]])


def secret_spans(text: str) -> list[Span]:
    """Where the secrets are, in order. No two overlap."""
    names = secret_names(text)
    spans = [*patterned_secrets(text), *given_secrets(text, names), *nearby_secrets(text, names)]
    # A password such as "postgres" is also a word, so only one that looks made up is followed.
    known = {secret for start, end in spans if looks_made_up(secret := text[start:end])}
    if known:
        spans += [word.span() for word in _WORD.finditer(text) if word[0] in known]

    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
