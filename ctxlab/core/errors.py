"""Every error that ctxlab raises on purpose. Each message is one sentence for the user."""

from collections.abc import Iterable


class CtxlabError(Exception):
    """The base of all ctxlab errors."""


class ContextFull(CtxlabError):
    """The request does not fit, and no stage could make it fit. Nothing was sent."""


class CompactionFailed(CtxlabError):
    """A compaction did not yield a valid, smaller request. The history is unchanged."""


class OverBudget(CtxlabError):
    """The next call could pass the spending cap. Nothing was sent."""


class TranscriptError(CtxlabError):
    """A file could not be read as a conversation."""


class InvalidMessage(CtxlabError):
    """A message is one that the API would refuse. It was not added."""


def no_such_setting(lead: str, name: str, known: Iterable[str]) -> CtxlabError:
    """The error for a misspelt setting, with the nearest name. `lead` starts its sentence."""
    from difflib import get_close_matches

    near = get_close_matches(name, sorted(known), n=1, cutoff=0.5)
    hint = f"; did you mean {near[0]!r}?" if near else "."
    return CtxlabError(f"{lead} setting {name!r}{hint}")
