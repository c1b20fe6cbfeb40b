"""A Lab on the session that is running now. It grows with the transcript's file.

A background thread looks at the file every second, and reads it again if it has changed. The
file is only read. The thread ends when the Lab is closed.
"""

import os
import threading
import time
from pathlib import Path
from typing import Any

from ctxlab.analysis.history.cache import stamp_of
from ctxlab.core.errors import CtxlabError
from ctxlab.core.paths import user_path
from ctxlab.core.trace import About, Trace
from ctxlab.present.status import status_of
from ctxlab.transcripts import SessionFile, list_sessions, load
from ctxlab.widgets.lab import Lab

SHORTEST_WAIT = 1.0  # seconds between two looks at the file
REST = 5  # and at least this many times as long as the last look took
NO_SESSION = "Waiting for a session to start."
UNREADABLE = "The transcript cannot be read just now, so this is how it last stood."


class Follower:
    """Keeps `trace` up to date with a transcript, or with the newest one in a folder."""

    def __init__(self, place: Path | None) -> None:
        self.trace = Trace((), About("transcript", private=True))
        self.path = place if place and place.is_file() else None
        self._stays = self.path is not None  # on this file, even when a newer session starts
        self._folder = place
        self._known: set[Path] = set()  # the sessions that were there before
        self._stamp = b""
        self._unreadable = False

    def look(self) -> bool:
        """Read the transcript again if it has changed. Returns whether `trace` is new."""
        if not self._stays:
            self._choose()
        if self.path is None:
            return False
        stamp = stamp_of(SessionFile(self.path, 0, 0).files)
        if stamp == self._stamp:
            return False
        self._stamp = stamp
        try:
            self.trace, self._unreadable = load(self.path), False
        except CtxlabError:  # it was removed, or is being written anew
            self._unreadable = True
        return not self._unreadable

    def status(self) -> str:
        """A line that names no path, because a widget's state can be saved with the notebook."""
        if self._unreadable:
            return UNREADABLE
        return status_of(self.trace, time.time()) if self.path else NO_SESSION

    def _choose(self) -> None:
        """Start with the newest session, and go over to any new one of its project.

        /clear starts a new file. A session that was there before is never switched to, or the
        Lab would jump back and forth between two that run side by side.
        """
        files = list_sessions(self.path.parent if self.path else self._folder)
        newest = next((f for f in files if f.path not in self._known and f.has_messages), None)
        if newest:
            self.path = newest.path
            self._known |= {file.path for file in files if file.modified <= newest.modified}


def follow(session: str | os.PathLike[str] | None = None, **traits: Any) -> Lab:
    """Show a running session in a Lab, with how far off compaction is and when the cache expires.

    Args:
        session: A transcript, or a folder whose newest session is followed. By default, the
            session that Claude Code wrote to last.
        **traits: Settings of the Lab, such as `tab` or `hide_text`.
    """
    if not isinstance(session, str | os.PathLike | None):
        raise CtxlabError(f"follow takes a file or a folder, not a {type(session).__name__}.")
    place = None if session is None else user_path(session).absolute()
    if place and not place.is_dir():
        load(place)  # refuse a missing or bad file now, with its reason
    follower = Follower(place)
    follower.look()
    lab = Lab(follower.trace, -1, **traits)
    lab.status = follower.status()
    threading.Thread(target=_keep_up, args=(lab, follower), daemon=True).start()
    return lab


def _keep_up(lab: Lab, follower: Follower) -> None:
    wait = SHORTEST_WAIT
    while True:
        time.sleep(wait)
        if lab.closed:
            return
        started, shown = time.monotonic(), follower.path
        if follower.look() and not lab.closed:
            if follower.path == shown:
                lab.grow(follower.trace)
            else:
                lab.show(follower.trace, -1)
        lab.status = follower.status()
        wait = max(SHORTEST_WAIT, REST * (time.monotonic() - started))
