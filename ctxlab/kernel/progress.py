"""Where the scripted agent stands in a session: its place in a script, and the files it has edited.

Both belong to the conversation. When /rewind or /resume takes that back to an earlier step of the
log, they must go back too, or the script would skip ahead and its edits would no longer fit. So
each change leaves a checkpoint of what was there before, and going back applies the checkpoints.
Going back leaves a checkpoint too, which is how it can be undone.

CLAUDE.md and memory are left out: outliving a conversation is what they are for.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from ctxlab.agent import SCENARIOS, Workspace
from ctxlab.agent.play import Bookmark
from ctxlab.agent.script import script_of
from ctxlab.core.blocks import Block
from ctxlab.core.events import Added, Called, Edited, Event

FIRST_SCENARIO = "shop"
FILE_CHANGERS = ("Edit", "Write")
SCRIPTED_ID = re.compile(r"msg_(\d+|judge)_\d+")


class ScriptPlace(Struct, frozen=True, array_like=True):
    scenario: str = FIRST_SCENARIO
    bookmark: Bookmark = Bookmark()

    def __post_init__(self) -> None:  # it may come from a file
        if self.scenario not in SCENARIOS or min(self.bookmark) < 0:
            raise ValueError("no script has this place")

    @property
    def is_at_end(self) -> bool:
        return self.bookmark.exchange >= len(script_of(self.scenario).exchanges)


class Checkpoint(Struct, frozen=True, array_like=True):
    """What was there before a change."""

    steps: int  # the log's length after the change
    place: ScriptPlace
    files: dict[str, str | None]  # only those that changed; None for one that did not exist


class Progress:
    """In each method, `steps` is the log's present length."""

    def __init__(self, shop: Workspace) -> None:
        self.shop = shop  # the files that the script works on
        self.place = ScriptPlace()
        self.checkpoints: list[Checkpoint] = []
        self._last_prompt: tuple[str, int] | None = None  # a script's, not yet replied to

    def copy(self, shop: Workspace) -> "Progress":
        twin = Progress(shop)
        twin.place, twin.checkpoints = self.place, list(self.checkpoints)
        return twin

    def move(self, place: ScriptPlace, steps: int) -> None:
        if place != self.place:
            self._change(place, {}, steps)

    def restart(self, scenario: str, steps: int) -> None:
        """Go to a script's start. The scripts find and fix bugs, so those must be there again."""
        self._change(ScriptPlace(scenario), _oldest_texts(self.checkpoints), steps)

    def follow(self, event: Event, steps: int) -> None:
        """Keep up with one event of the log, whether a command or a line of Python caused it."""
        if isinstance(event, Edited) and event.action == "rewound" and "step" in event.numbers:
            self._go_back(int(event.numbers["step"]), steps)
        elif isinstance(event, Called) and SCRIPTED_ID.match(event.id):
            self._count_reply(event, steps)
        elif isinstance(event, Added):
            for block in event.blocks:
                if block.kind == "prompt":
                    self._last_prompt = _scripted_prompts().get(block.text, self._last_prompt)
            # A call is logged before its tool runs, so the files are still as they were.
            if before := {path: self.shop.read(path) for path in _files_to_change(event.blocks)}:
                self.checkpoints.append(Checkpoint(steps, self.place, before))

    def _go_back(self, step: int, steps: int) -> None:
        """Make the place and the files what they were just before `step`."""
        self._last_prompt = None
        if later := [each for each in self.checkpoints if each.steps > step]:
            self._change(later[0].place, _oldest_texts(later), steps)

    def _count_reply(self, call: Called, steps: int) -> None:
        scenario, bookmark = self.place.scenario, self.place.bookmark
        if self._last_prompt:
            scenario, exchange = self._last_prompt
            bookmark = Bookmark(exchange, prompted=True, calls=bookmark.calls)
            self._last_prompt = None
        if bookmark.prompted:
            after = bookmark.after_reply(is_last=call.stop_reason != "tool_use")
            if call.id != f"msg_{bookmark.reply_name}":
                after = after._replace(calls=0)  # so that the play avoids the ids that are taken
            self.move(ScriptPlace(scenario, after), steps)

    def _change(self, place: ScriptPlace, files: dict[str, str | None], steps: int) -> None:
        before = {path: self.shop.read(path) for path in files}
        self.checkpoints.append(Checkpoint(steps, self.place, before))
        self.place = place
        for path, text in files.items():
            if text is None:
                self.shop.remove(path)
            elif text != before[path]:
                self.shop.write(path, text)


def _oldest_texts(checkpoints: list[Checkpoint]) -> dict[str, str | None]:
    """Each file as it was before the first of these changes to it."""
    return {path: text for each in reversed(checkpoints) for path, text in each.files.items()}


def _files_to_change(blocks: tuple[Block, ...]) -> Iterator[str]:
    for block in blocks:
        is_change = block.kind == "call" and block.tool in FILE_CHANGERS and block.path
        if is_change and posixpath.basename(block.path) != "CLAUDE.md":
            yield block.path


@cache
def _scripted_prompts() -> dict[str, tuple[str, int]]:
    """The scenario and the exchange of each prompt that a script has."""
    return {
        exchange.user: (scenario, index)
        for scenario in SCENARIOS
        for index, exchange in enumerate(script_of(scenario).exchanges)
    }
