"""Prompts that were given to a session directly, between two calls of a wrapped loop.

That is how such a loop pins a rule: `session.append(message, pin=True)`. The loop may or may not
put the message in its own list too. Either way it is sent once, and stays pinned.
"""

from ctxlab.core.events import Added
from ctxlab.core.frozen import Json
from ctxlab.session.conversation import Conversation
from ctxlab.session.resuming import digest_of


class Beside:
    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._read_until: int | None = None  # the log's length after the loop's last messages
        self._new: dict[bytes, int] = {}  # the step of each since then, by its digest
        self._pinned: set[bytes] = set()
        self._unlisted: dict[bytes, list[Json]] = {}  # the pins that are not in the loop's list

    def look(self) -> None:
        """Find what has been appended since `done`."""
        events, self._new = self._conversation.log.events, {}
        for step in range(self._read_until or len(events), len(events)):
            event = events[step]
            if isinstance(event, Added) and any(block.kind == "prompt" for block in event.blocks):
                content = [block.data for block in event.blocks]
                self._new[digest := digest_of("user", content)] = step
                if event.blocks[0].pinned:
                    self._pinned.add(digest)
                    self._unlisted[digest] = content

    def done(self) -> None:
        """The session has had all of the loop's messages."""
        self._read_until = len(self._conversation.log.events)

    def step_of(self, digest: bytes) -> int | None:
        """Where a message of the loop's is in the log, if it was just appended directly too."""
        self._unlisted.pop(digest, None)
        return self._new.pop(digest, None)

    def is_pinned(self, digest: bytes) -> bool:
        return digest in self._pinned

    def pins_in_context(self, listed: list[bytes]) -> list[list[Json]]:
        """The content of each pin that only the session holds. The loop has the `listed` ones."""
        held = [block.data for block in self._conversation.view.blocks if block.pinned]
        pins = self._unlisted.items()
        return [content for digest, content in pins if content[0] in held and digest not in listed]
