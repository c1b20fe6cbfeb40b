"""Places the prompt cache's markers on one request. The log never holds them.

The API stores the prefix that ends at each marker, and looks for a stored one only in the 20
blocks up to a marker. It takes four markers at most, and an hour's must precede five minutes'.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

from ctxlab.core.cache import LOOKBACK_BLOCKS
from ctxlab.core.frozen import Json, freeze
from ctxlab.core.models import cache_minimum
from ctxlab.core.usage import ONE_HOUR
from ctxlab.core.view import View

MAX_MARKERS = 4
MARK_HEAD_FROM = 1_024  # tokens
TOOLS, SYSTEM = -2, -1  # these two parts of a request come before message 0
# Thinking cannot take a marker, and a type that is unknown here may not be able to.
MARKABLE = ("text", "image", "document", "search_result", "tool_use", "tool_result")

Place = tuple[int, int]  # a part of the request, and a block in it


class Marked(NamedTuple):
    place: Place
    block: Json  # with its markers: a tool result's own blocks can have them too
    lifetimes: tuple[str, ...]  # one for each marker, in order


class Markers:
    """Remembers where the caller's markers are, so that no turn looks at every message."""

    def __init__(self) -> None:
        self._bare: list[Json] = []  # the messages that can no longer grow, without markers
        self._theirs: list[Marked] = []
        self._last: Json | None = None  # the last of those messages, as it came

    def place(self, request: Json, view: View, unsent: int) -> None:
        """Mark `request`, whose last `unsent` blocks were not in the previous one."""
        theirs = self._take_off(request)
        automatic = request.get("cache_control")  # the API then marks the last block itself
        end = _last_markable(request["messages"], 0)
        if automatic and end:
            theirs = [mark for mark in theirs if mark.place != end]
            theirs.append(Marked(end, _blocks(request, end[0])[end[1]], (_lifetime(automatic),)))
        marks = _allowed(theirs)
        for place in _worth_marking(request, view, unsent):
            is_free = all(mark.place != place for mark in marks)
            if place and is_free and sum(len(mark.lifetimes) for mark in marks) < MAX_MARKERS:
                marks.append(_mark(request, place, _lifetime_at(place, marks, view)))
        for mark in marks:
            _put(request, mark.place, mark.block)

    def _take_off(self, request: Json) -> list[Marked]:
        messages, known = request["messages"], len(self._bare)
        settled = max(0, len(messages) - 2)
        if known > settled or (known and messages[known - 1] is not self._last):
            self._bare, self._theirs, known = [], [], 0  # an edit builds every message anew
        self._last = messages[settled - 1] if settled else None
        self._theirs += _strip(request, range(known, settled))
        self._theirs = self._theirs[-MAX_MARKERS:]
        self._bare += messages[known:settled]
        if self._theirs:
            messages[:known] = self._bare[:known]
        head = _strip(request, (TOOLS, SYSTEM))
        return [*head, *self._theirs, *_strip(request, range(settled, len(messages)))]


def caches_for_an_hour(request: Json) -> bool:
    parts = range(TOOLS, len(request["messages"]))
    blocks = (block for part in parts for block in _blocks(request, part))
    return any("1h" in _lifetimes(each) for each in (request, *blocks))


def without_markers(block: Json) -> Json:
    bare = {key: value for key, value in block.items() if key != "cache_control"}
    if isinstance(parts := block.get("content"), list):
        bare["content"] = [without_markers(p) if isinstance(p, dict) else p for p in parts]
    return bare


def _allowed(theirs: list[Marked]) -> list[Marked]:
    """The caller's markers, as far as the API takes them: the head's, then the latest."""
    theirs = [mark for mark in theirs if ("5m", "1h") not in pairwise(mark.lifetimes)]
    last_hour = max((mark.place for mark in theirs if "1h" in mark.lifetimes), default=(TOOLS, 0))
    in_order = [mark for mark in theirs if mark.place >= last_hour or "5m" not in mark.lifetimes]
    marks, count = [], 0
    for mark in sorted(in_order, key=lambda mark: (mark.place[0] < 0, mark.place), reverse=True):
        if count + len(mark.lifetimes) <= MAX_MARKERS:
            marks.append(mark)
            count += len(mark.lifetimes)
    return marks


def _worth_marking(request: Json, view: View, unsent: int) -> Iterator[Place | None]:
    """Where ctxlab would put markers, the most useful first: the caller's own may leave few."""
    if not view.setup.cache_seconds:
        return
    yield _last_markable(request["messages"], 0)
    if unsent >= LOOKBACK_BLOCKS:  # the last marker cannot see back to what is stored
        yield _last_markable(request["messages"], unsent)
    # This one is still read after a compaction. The size is an estimate, and a marker on a
    # prefix that is too short does no harm, so it comes early.
    if view.head_tokens >= min(MARK_HEAD_FROM, cache_minimum(request["model"])):
        tools = enumerate(request.get("tools", ()))
        loaded = [(TOOLS, at) for at, tool in tools if not tool.get("defer_loading")]
        system = request.get("system")
        yield (SYSTEM, len(system) - 1) if system else max(loaded, default=None)


def _last_markable(messages: list[Json], skip: int) -> Place | None:
    for part in reversed(range(len(messages))):
        content = messages[part]["content"]
        for at in reversed(range(len(content) - skip)):
            if content[at]["type"] in MARKABLE:
                return part, at
        skip = max(0, skip - len(content))
    return None


def _lifetime_at(place: Place, marks: list[Marked], view: View) -> str:
    if any(mark.place > place and "1h" in mark.lifetimes for mark in marks):
        return "1h"
    if any(mark.place < place and "5m" in mark.lifetimes for mark in marks):
        return "5m"
    return "1h" if view.setup.cache_seconds == ONE_HOUR else "5m"


def _mark(request: Json, place: Place, lifetime: str) -> Marked:
    marker = {"type": "ephemeral", **({"ttl": "1h"} if lifetime == "1h" else {})}
    block = {**_blocks(request, place[0])[place[1]], "cache_control": marker}
    return Marked(place, block, (lifetime,))


def _strip(request: Json, parts: Sequence[int]) -> list[Marked]:
    found = [
        Marked((part, at), block, lifetimes)
        for part in parts
        for at, block in enumerate(_blocks(request, part))
        if (lifetimes := _lifetimes(block))
    ]
    for mark in found:
        _put(request, mark.place, without_markers(mark.block))
    return found


def _lifetimes(block: Any) -> tuple[str, ...]:
    if not isinstance(block, dict):
        return ()
    parts, marker = block.get("content"), block.get("cache_control")
    inner = [each for part in parts for each in _lifetimes(part)] if isinstance(parts, list) else []
    return (*inner, _lifetime(marker)) if marker else tuple(inner)


def _lifetime(marker: Any) -> str:
    return "1h" if isinstance(marker, dict) and marker.get("ttl") == "1h" else "5m"


def _blocks(request: Json, part: int) -> list[Json]:
    if part < 0:
        return list(request.get("tools" if part == TOOLS else "system", ()))
    return list(request["messages"][part]["content"])


def _put(request: Json, place: Place, block: Json) -> None:
    """Replace a block, in a copy of its message."""
    part, at = place
    blocks = _blocks(request, part)
    blocks[at] = freeze(block)
    if part < 0:
        request["tools" if part == TOOLS else "system"] = blocks
    else:
        request["messages"][part] = freeze({**request["messages"][part], "content": blocks})
