"""What a stage is given, and what it gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from ctxlab.core.blocks import Block
from ctxlab.core.errors import CompactionFailed
from ctxlab.core.events import Action, Edited, Event, Passed
from ctxlab.core.history import History
from ctxlab.core.limits import Limits
from ctxlab.core.maker import Maker
from ctxlab.core.protocols import Files, Summarizer
from ctxlab.core.rules import broken_rules, last_reply, open_calls, without_stale_thinking
from ctxlab.core.view import Change, View
from ctxlab.memory import Project
from ctxlab.stages.recipe import Recipe


class Stage(Protocol):
    """Looks at one request and returns events. It changes nothing itself.

    A plain function will do. A `name` and a `level` (1 to 4) say where views show it.
    """

    def __call__(self, turn: "Turn", /) -> Iterable[Event]: ...


@dataclass(frozen=True, slots=True)
class Turn:
    """One request on its way to the model."""

    view: View
    history: History
    make: Maker
    recipe: Recipe
    summarizer: Summarizer | None  # None is the keyless one
    note_taker: Summarizer | None
    files: Files | None
    project: Project | None
    identity: dict[str, str]  # what every hook is told of the session
    now: float
    simulated: bool  # no model is called, so a compaction is priced as if one had written it
    refused: bool = False  # the API has just refused this request as too long

    @property
    def blocks(self) -> Sequence[Block]:
        return self.view.blocks

    @property
    def tokens(self) -> int:
        return self.view.tokens

    @property
    def limits(self) -> Limits:
        return self.view.setup.limits

    @property
    def room(self) -> int:
        """What the messages may take before the next compaction is due."""
        head = self.view.head_tokens
        return max(self.limits.compact_at - head, (self.limits.block_at - head) // 2, 0)

    def size(self, blocks: Sequence[Block]) -> int:
        """What these blocks take, with their share of the correction from recorded usage."""
        return self.view.tokens_with(blocks) - self.view.head_tokens

    def old_results(self, keep: int) -> list[Block]:
        """Whole tool results that the model has read, apart from the latest `keep` of all."""
        _, read_until = last_reply(self.blocks)
        unread = sum(block.kind == "result" for block in self.blocks[read_until:])
        results = [b for b in self.blocks[:read_until] if b.kind == "result" and b.role == "user"]
        old = results[: max(0, len(results) - max(0, keep - unread))]
        return [result for result in old if result.replaces is None and not result.pinned]

    def passed(self, rule: str, **numbers: int) -> list[Event]:
        """Let the request through, and say why."""
        return [Passed(rule=rule, numbers=numbers)]

    def edit(
        self, action: Action, blocks: Sequence[Block], rule: str, **numbers: int
    ) -> list[Event]:
        """Make `blocks` the context."""
        return [Edited(action=action, rule=rule, numbers=numbers, **self.change_to(blocks))]

    def swap(self, action: Action, new: Iterable[Block], rule: str, **numbers: int) -> list[Event]:
        """Put shortened copies in the place of the blocks that they were made from."""
        copies = {block.whole_id: block for block in new}
        blocks = [copies.get(block.whole_id, block) for block in self.blocks]
        return self.edit(action, blocks, rule, **numbers)

    def change_to(self, blocks: Sequence[Block]) -> Change:
        """Every edit passes through here, so no stage can leave a request that the API refuses."""
        blocks = without_stale_thinking(self.blocks, blocks)
        problem = next(broken_rules(blocks), None) if blocks else "no message is left"
        if not problem and open_calls(blocks) != open_calls(self.blocks):
            problem = "a tool call has lost its result"
        if problem:
            raise CompactionFailed(f"The edit was not made, because {problem}.")
        return self.view.change_to(blocks)
