"""The session: one conversation, and the pipeline in front of its model.

session.py       the object that users hold, with the turn: request, recover, record
conversation.py  the ways in which blocks enter the context and leave it
log.py           the append-only log; journal.py keeps it in a file, past.py goes back in it
pipeline.py      takes a request through the stages; reporting.py tells `logging` about it
requests.py      turns the context into the arguments of `messages.create`
recovery.py      what to do when the API refuses a request
writers.py       binds a summariser to a session
mirror.py        follows a loop that keeps its own list of messages
resuming.py      matches that list to what a reopened session holds; beside.py, to what is pinned
recall.py        reads what has left the context
settings.py      what a session is configured with, and how that is saved
"""

from ctxlab.session.session import Session

__all__ = ["Session"]
