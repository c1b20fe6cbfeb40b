"""Finds which of a caller's messages a session had before `wrap`, as after `Session.open`.

The caller may have kept its whole history, the end of it, or `session.view.messages()`. So its
blocks are looked for in the log in their order, with gaps allowed. Thinking, and what ctxlab wrote
itself, such as a summary, are left out on both sides.
"""

import hashlib
import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from ctxlab.api.markers import without_markers
from ctxlab.api.messages import checked
from ctxlab.core.events import Added, blocks_of
from ctxlab.core.frozen import Json
from ctxlab.session.conversation import Conversation

ENDING = 3  # two histories that end in so many equal blocks are taken to end in the same place
_NOT_THE_CALLERS = ("thinking", "summary", "injected")


class Had(NamedTuple):
    """The caller's leading messages that the session has had."""

    steps: list[int]  # for each, where the log was before it
    end: int  # where the log was after the last


class Earlier:
    """The blocks that a session holds at this moment, or once held."""

    def __init__(self, conversation: Conversation) -> None:
        self.end = len(conversation.log.events)
        self._arrivals: list[tuple[bytes, int]] = []  # each block's digest, and its step
        self._places: dict[bytes, list[int]] = defaultdict(list)  # in that list
        self._skipped: set[bytes] = set()
        self._wholes: dict[bytes, bytes] = {}  # for a shortened copy, its original
        by_id: dict[int, bytes] = {}
        for step, event in enumerate(conversation.log.events):
            for block in (block for block in blocks_of(event) if block.role != "head"):
                digest = by_id[block.id] = digest_of(block.role, [block.data])
                if block.kind in _NOT_THE_CALLERS:
                    self._skipped.add(digest)
                elif isinstance(event, Added):
                    self._places[digest].append(len(self._arrivals))
                    self._arrivals.append((digest, step))
                else:
                    self._wholes[digest] = by_id.get(block.whole_id, digest)
        # After a rewind, the context ends elsewhere than the log.
        in_view = [by_id.get(block.whole_id, b"") for block in conversation.view.blocks]
        self._endings = (
            [digest for digest, _ in self._arrivals[-ENDING:]],
            [digest for digest in in_view if digest in self._places][-ENDING:],
        )

    def had(self, messages: list[Any]) -> Had:
        """Messages count as had if they end as the session does, or else if they hold a reply.

        A lone "go on" that the user also said an hour ago is neither, and so it is new.
        """
        steps: list[int] = []
        found: list[int] = []
        reaching_the_end = 0
        for places in self._places_of(messages):
            steps.append(self._step_at(places[0] if places else found[-1] + 1 if found else 0))
            found += places
            last = [self._arrivals[place][0] for place in found[-ENDING:]]
            if not last or last in (ending[-len(last) :] for ending in self._endings):
                reaching_the_end = len(steps)
        has_reply = any(checked(message)[0] == "assistant" for message in messages[: len(steps)])
        # A short start can end as the session does by chance, if many replies are alike.
        if has_reply and found and reaching_the_end < min(len(steps), ENDING):
            return Had(steps, self._step_at(found[-1] + 1))
        return Had(steps[:reaching_the_end], self.end)

    def _places_of(self, messages: list[Any]) -> Iterator[list[int]]:
        """Where each message's blocks arrived, up to the first message that did not."""
        place = -1
        for role, content in map(checked, messages):
            digests = [digest_of(role, [b]) for b in content if "thinking" not in b["type"]]
            found = []
            for digest in (self._wholes.get(d, d) for d in digests if d not in self._skipped):
                places = self._places.get(digest, [])
                if (at := bisect_left(places, place + 1)) == len(places):
                    return
                found.append(place := places[at])
            yield found

    def _step_at(self, place: int) -> int:
        return self._arrivals[place][1] if place < len(self._arrivals) else self.end


def digest_of(role: str, content: list[Json]) -> bytes:
    """A digest that stays the same when a caller moves markers, or dumps the SDK's objects."""
    bare = [role, [_without_nulls(without_markers(block)) for block in content]]
    return hashlib.sha256(json.dumps(bare, sort_keys=True).encode()).digest()


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
