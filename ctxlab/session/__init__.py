"""The session: one conversation's log, and the pipeline in front of its model."""

from ctxlab.session.commands import Session

__all__ = ["Session"]
