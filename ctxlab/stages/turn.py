"""What a stage is given, and what it gives back."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Protocol

from ctxlab.core import rules
from ctxlab.core.blocks import Block
from ctxlab.core.errors import CompactionFailed, CtxlabError
from ctxlab.core.events import Action, Edited, Event, Passed
from ctxlab.core.frozen import well_formed
from ctxlab.core.protocols import Files
from ctxlab.core.view import Change, HasView, View
from ctxlab.memory import Project
from ctxlab.stages.history import History
from ctxlab.stages.maker import Maker
from ctxlab.stages.mend import mended
from ctxlab.stages.recipe import Recipe
from ctxlab.stages.writer import Writer

RECALL = "Recall"  # the name of the tool with which a model reads the log


class Stage(Protocol):
    """Looks at one request and returns events. It changes nothing itself.

    A plain function will do. It may have a `name`, and a `level` that says where views show it:
    1 shrinks results (the default), 2 compacts, 3 blocks, 4 answers a refusal by the API.
    """

    def __call__(self, turn: "Turn", /) -> Iterable[Event]: ...


@dataclass(frozen=True, slots=True, repr=False)
class Turn(HasView):
    """One request on its way to the model."""

    view: View  # the context as it stands
    history: History
    make: Maker
    recipe: Recipe
    files: Files | None
    project: Project | None
    identity: dict[str, str]  # what every hook is told of the session
    now: float
    simulated: bool  # no model is called, so a compaction is priced as if one had written it
    summarizer: Writer | None = None  # None is the keyless one
    note_taker: Writer | None = None
    refused: bool = False  # the API has just refused this request as too long

    @property
    def blocks(self) -> Sequence[Block]:
        return self.view.blocks

    @property
    def room(self) -> int:
        """What the messages may take before the next compaction is due."""
        head = self.view.head_tokens
        return max(self.limits.compact_at - head, (self.limits.block_at - head) // 2, 0)

    @property
    def paused(self) -> bool:
        """The last reply stopped with `pause_turn`, and goes back to the server as it is."""
        return bool(self.blocks) and self.blocks[-1].id == self.history.paused_at

    @property
    def edit_costs_thinking(self) -> bool:
        """An edit now would void the thinking of a tool round that is still open."""
        if not rules.binds_thinking(self.make.model):
            return False
        start, end = rules.last_reply(self.blocks)
        return {"thinking", "call"} <= {block.kind for block in self.blocks[start:end]}

    @property
    def offers_recall(self) -> bool:
        """The request has the tool with which the model can read what has left the context."""
        return any(block.kind == "tools" and block.tool == RECALL for block in self.view.setup.head)

    def size(self, blocks: Sequence[Block]) -> int:
        """What these blocks take, with their share of the correction from recorded usage."""
        return self.view.tokens_with(blocks) - self.view.head_tokens

    def old_results(self, keep: int) -> list[Block]:
        """Results that the model has read, but for pins, shortened ones and the latest `keep`."""
        _, read_until = rules.last_reply(self.blocks)
        unread = sum(block.kind == "result" for block in self.blocks[read_until:])
        results = [block for block in self.blocks[:read_until] if rules.is_answer(block)]
        old = results[: max(0, len(results) - max(0, keep - unread))]
        return [result for result in old if result.replaces is None and not result.pinned]

    def where_to_find(self, block_id: int) -> str:
        """A marker's sentence on a block that has left. It names no tool that is not there."""
        if self.offers_recall:
            return f"{RECALL} block {block_id} for all."
        return f"The log has all of it as block {block_id}."

    def passed(self, rule: str, **numbers: float) -> list[Event]:
        """Let the request through. `rule` is a sentence that says why."""
        return [Passed(rule=well_formed(str(rule)), numbers=_plain(numbers))]

    def edit(
        self, action: Action, blocks: Sequence[Block], rule: str, **numbers: float
    ) -> list[Event]:
        """Make `blocks` the context. `action` is a word for what was done, and `rule` says why."""
        change = self.change_to(blocks)
        rule = well_formed(str(rule))
        return [Edited(action=action, rule=rule, numbers=_plain(numbers), **change)]

    def swap(
        self, action: Action, new: Iterable[Block], rule: str, **numbers: float
    ) -> list[Event]:
        """Put shortened copies in the place of the blocks that they were made from."""
        copies = {block.whole_id: block for block in new}
        blocks = [copies.get(block.whole_id, block) for block in self.blocks]
        return self.edit(action, blocks, rule, **numbers)

    def change_to(self, blocks: Sequence[Block]) -> Change:
        """The change that makes `blocks` the context, in a form that the API takes.

        Every edit passes through here. Blocks in the wrong order are put right. An edit that
        would part a call from its result raises CompactionFailed.
        """
        problem = next(rules.unpaired_calls(blocks), "")
        if not blocks:
            problem = "no message is left"
        elif _ids(rules.open_calls(blocks)) != _ids(rules.open_calls(self.blocks)):
            problem = "a tool call has lost its result"
        elif any(rules.is_blank(block.data) for block in blocks):
            problem = "a text block is empty"
        if problem:
            raise CompactionFailed(f"The edit was not made, because {problem}.")
        _, end = rules.last_reply(blocks)
        paused = self.paused and end > 0 and blocks[end - 1].id == self.history.paused_at
        blocks = mended(blocks, self.make, paused)
        return self.view.change_to(
            rules.without_stale_thinking(self.blocks, blocks, self.make.model)
        )


def _ids(calls: list[Block]) -> list[str]:
    return [rules.call_id(call) for call in calls]


def _plain(numbers: dict[str, float]) -> dict[str, int | float]:
    """The numbers as Python's own, so that a file can hold them. NumPy's will do as input."""
    plain: dict[str, int | float] = {}
    for name, value in numbers.items():
        if isinstance(value, (int, Integral)):
            plain[name] = int(value)
        elif isinstance(value, Real) and math.isfinite(value):
            plain[name] = float(value)
        else:
            raise CtxlabError(f"A stage reports numbers, but {name} is {value!r}.")
    return plain
