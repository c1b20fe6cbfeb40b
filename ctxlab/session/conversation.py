"""A conversation: a log with its settings and its project, and the ways in which blocks enter it.

Each public method is one transaction of the log, and leaves a context that the API would take.
"""

import dataclasses
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from ctxlab.core import rules
from ctxlab.core.blocks import Block, total
from ctxlab.core.errors import CtxlabError, InvalidMessage, no_such_setting
from ctxlab.core.events import Action, Added, Compacted, Edited, Event
from ctxlab.core.frozen import Json
from ctxlab.core.protocols import Files
from ctxlab.core.rules import call_id, is_answer
from ctxlab.core.trace import About
from ctxlab.core.view import common_prefix
from ctxlab.memory import Project
from ctxlab.session.log import Log
from ctxlab.session.settings import Settings
from ctxlab.stages import Turn
from ctxlab.stages.compaction import restore
from ctxlab.stages.compaction.plan import INSTRUCTIONS
from ctxlab.stages.hooks import session_start
from ctxlab.stages.maker import Maker
from ctxlab.stages.mend import in_order, mended, placeholder, required_fillers, users_turn
from ctxlab.stages.writer import Writer

MOVED_TO_HEAD = "CLAUDE.md is in the system prompt now."


class Conversation:
    """What a `Session` holds. It knows nothing of stages, clients or summarisers."""

    def __init__(
        self,
        log: Log,
        settings: Settings,
        about: About,
        project: Project | None,
        files: Files | None,
        agent_id: str = "",  # of a sub-agent
    ) -> None:
        self.log, self.view, self.history = log, log.view, log.history
        self.settings, self.about, self.agent_id = settings, about, agent_id
        self.project, self.files = project, files or (project.files if project else None)
        self.make = Maker(settings.model, log.history)
        self.own_head: list[Block] = []  # the tools and the system prompt, without CLAUDE.md

    def turn(self, summarizer: Writer | None = None, note_taker: Writer | None = None) -> Turn:
        """What a stage or a hook would be shown now."""
        identity = {"session_id": self.about.title or "session", "transcript_path": ""}
        if self.project:
            journal = self.log.events.journal
            identity["cwd"] = self.project.cwd
            identity["transcript_path"] = str(journal.path) if journal else ""
            identity |= {"agent_id": self.agent_id} if self.agent_id else {}
        return Turn(
            view=self.view,
            history=self.history,
            make=self.make,
            recipe=self.settings.policy.recipe,
            files=self.files,
            project=self.project,
            identity=identity,
            now=self.log.clock(),
            simulated=self.about.source != "session",
            summarizer=summarizer,
            note_taker=note_taker,
        )

    # Adding blocks

    def append(self, role: str, content: list[Json], pin: bool = False) -> None:
        """Add a checked message, and the nested CLAUDE.md of any file that it has read."""
        blocks = self.make.message(role, content)
        with self.log.transaction():
            self.add([replace(b, pinned=b.kind != "thinking") for b in blocks] if pin else blocks)
            for block in blocks:
                if block.path and is_answer(block) and not block.data.get("is_error"):
                    self._load_nested_instructions(block.path)

    def add(self, blocks: Sequence[Block]) -> None:
        """Add blocks of one role that already have their ids and sizes."""
        if not blocks:
            return
        with self.log.transaction():
            if blocks[0].role == "assistant":
                self._add_reply(blocks)
            else:
                self._add_after_reply(blocks)

    def fill_in(self) -> None:
        """Log the fillers that the last request was sent with: placeholder results, or "Go on."."""
        self.add(required_fillers(self.view.blocks, self.make, self.is_paused))

    def close_open_calls(self) -> None:
        """Add a placeholder result for each unanswered call. A real result replaces it."""
        self.add([placeholder(self.make, call) for call in rules.open_calls(self.view.blocks)])

    def apply(self, *events: Event) -> None:
        """Log what a stage decided."""
        with self.log.transaction():
            self.log.add(*events)
            if any(isinstance(event, Compacted) for event in events):
                self._load_head()  # an edit to CLAUDE.md applies from here on
                self._place_instructions()  # the summary of one part may have swallowed it

    @property
    def is_paused(self) -> bool:
        return bool(self.view.blocks) and self.view.blocks[-1].id == self.history.paused_at

    def _add_reply(self, reply: Sequence[Block]) -> None:
        self.check_call_ids(reply)
        if not self.view.blocks:
            self.add([users_turn(self.make, opens=True)])
        elif self.view.blocks[-1].role != "assistant":
            self.fill_in()
        self.log.add(Added(blocks=tuple(reply)))

    def _add_after_reply(self, new: Sequence[Block]) -> None:
        """Add the client's blocks, then put all that follows the last reply in the API's order."""
        start, end = rules.last_reply(self.view.blocks)
        reply = self.view.blocks[start:end]
        outdated = self._check_results(new, reply, self.view.blocks[end:])
        # A paused reply is given up for the user's own words, but not for a hook's or a reminder.
        stays_paused = self.is_paused and all(block.kind == "injected" for block in new)
        self.log.add(Added(blocks=tuple(new)))

        if stays_paused or rules.server_tools_waiting(reply):
            gap = [block for block in self.view.blocks[end:] if is_answer(block)]
            rule = "Only results may follow an unfinished server tool, so this waits for the reply."
            self._replace_end(end, gap, "held", rule)
        gap = in_order([block for block in self.view.blocks[end:] if block.id not in outdated])
        rule = "Tool results go first in their message, and system messages last."
        self._replace_end(end, gap, "mended", rule)

    def _check_results(
        self, new: Sequence[Block], reply: Sequence[Block], gap: Sequence[Block]
    ) -> set[int]:
        """Refuse a result that answers no call. Returns the ids of results that `new` replaces."""
        results = {call_id(block): block for block in gap if is_answer(block)}
        calls = {call_id(block) for block in reply if rules.is_client_call(block)}
        outdated: set[int] = set()
        for block in filter(is_answer, new):
            id_ = call_id(block)
            if earlier := results.get(id_):
                if earlier.origin != "filler" and not rules.is_running(earlier):
                    raise InvalidMessage(f"The tool call {id_!r} has a result already.")
                outdated.add(earlier.id)
            elif id_ not in calls and id_ not in rules.running_calls(self.view.blocks):
                raise InvalidMessage(
                    f"The tool_result for {id_!r} answers no call of the last reply, "
                    "and none that is still running."
                )
            results[id_] = block
        return outdated

    def check_call_ids(self, reply: Sequence[Block]) -> None:
        ids = [call_id(block) for block in reply if block.kind == "call"]
        for id_ in ids:
            if id_ in self.history.tool_calls or ids.count(id_) > 1:
                raise InvalidMessage(f"Each tool call needs an id of its own; {id_!r} is taken.")

    def _replace_end(self, start: int, blocks: list[Block], action: Action, rule: str) -> None:
        if blocks != self.view.blocks[start:]:
            change = self.view.change_to([*self.view.blocks[:start], *blocks])
            self.log.add(Edited(action=action, rule=rule, **change))

    # Keeping to the API's rules

    def mend(self) -> None:
        """Repair whatever would have the API refuse the context, and add what has been held."""
        if self.view.checked == len(self.view.blocks) and not self.history.held:
            return
        with self.log.transaction():
            problem = self._problem_after(self.view.checked)
            if problem and self.view.checked:  # it may only seem so, if a call is further back
                problem = self._problem_after(0)
            while problem:
                blocks = mended(self.view.blocks, self.make, self.is_paused)
                if blocks == self.view.blocks:
                    raise CtxlabError(f"The API would refuse this context, because {problem}.")
                blocks = rules.without_stale_thinking(self.view.blocks, blocks, self.make.model)
                rule = f"The API would refuse the context, because {problem}."
                self.log.add(Edited(action="mended", rule=rule, **self.view.change_to(blocks)))
                problem = self._problem_after(0)
            self.view.checked = len(self.view.blocks)
            self.release_held()

    def release_held(self) -> None:
        """Add the blocks that waited for a server tool, once it has finished."""
        if not self.history.held or self.is_paused:
            return
        start, end = rules.last_reply(self.view.blocks)
        if not rules.server_tools_waiting(self.view.blocks[start:end]):
            for block in list(self.history.held):
                self.add([block])

    def drop_thinking(self, why: str) -> bool:
        """Hide all thinking, whose signatures no longer hold. False if there is none."""
        blocks = [block for block in self.view.blocks if block.kind != "thinking"]
        had_any = len(blocks) < len(self.view.blocks)
        self._replace_end(0, blocks, "mended", f"{why}, which voids all thinking signatures.")
        return had_any

    def _problem_after(self, checked: int) -> str:
        """The first broken rule, from the last reply among the first `checked` blocks on."""
        blocks, start = self.view.blocks, checked
        while start and blocks[start - 1].role != "assistant":
            start -= 1
        while start and blocks[start - 1].role == "assistant":
            start -= 1
        # Any turn of the user's can stand for what comes before.
        opening = [replace(blocks[start], role="user", kind="prompt", data={})] if start else []
        return next(rules.broken_rules([*opening, *blocks[start:]], self.is_paused), "")

    # Settings, CLAUDE.md and hooks

    def start(self, source: str) -> None:
        """Begin or reopen a conversation. `source` is what SessionStart hooks are told."""
        with self.log.transaction():
            self._load_head()
            self._place_instructions()
            if not self.agent_id:  # a sub-agent is no new session of the user's
                events, blocks = session_start(self.turn(), source)
                self.log.add(*events)
                self.add(blocks)

    def configure(self, rule: str = "", **changes: Any) -> None:
        """Change some of the `Settings` from here on. `rule` says why, for the log."""
        known = {field.name for field in dataclasses.fields(Settings)}
        if unknown := changes.keys() - known:
            raise no_such_setting("A session has no", min(unknown), known)
        old, new = self.settings, dataclasses.replace(self.settings, **changes)
        with self.log.transaction():
            self.settings, self.make.model = new, new.model
            try:
                self.log.add(new.event(self.view.setup.head, rule))
                if old.policy.recipe.instructions_in != new.policy.recipe.instructions_in:
                    self._load_head()
                    self._place_instructions()
                newly_bound = rules.binds_thinking(new.model) > rules.binds_thinking(old.model)
                if newly_bound and self.history.was_edited:
                    self.drop_thinking("The new model checks that the history is unedited")
            except BaseException:
                self.settings, self.make.model = old, old.model
                raise

    def use_head(self, head: Sequence[Block]) -> None:
        """Change the tools and the system prompt."""
        with self.log.transaction():
            self.own_head = list(head)
            self._load_head()

    def _load_nested_instructions(self, path: str) -> None:
        """Add the CLAUDE.md files and rules that apply to `path`, now that it has been read."""
        try:
            found = self.project.nested(path) if self.project else []
        except CtxlabError as error:
            self.log.add(restore.unreadable(error))
        else:
            self._add_absent(
                [self.make.injected(each.text, each.origin, each.path) for each in found]
            )

    def _load_head(self) -> None:
        """Log the tools and the system prompt, with CLAUDE.md if that is where it goes."""
        head, old = list(self.own_head), self.view.setup
        if self.settings.policy.recipe.instructions_in == "system":
            head += [replace(block, role="head") for block in self._read_instructions()]
        if [(b.data, b.tokens) for b in head] == [(b.data, b.tokens) for b in old.head]:
            event = self.settings.event(old.head)
            if event != replace(old, time=0.0, rule="", more=False):
                self.log.add(event)
            return
        self.log.add(self.settings.event(head))
        self._drop_thinking_if_head_changed(old.head)

    def _drop_thinking_if_head_changed(self, old_head: Sequence[Block]) -> None:
        head = self.view.setup.head
        is_same = len(head) == len(old_head) == common_prefix(head, old_head)
        if not is_same and rules.binds_thinking(self.make.model):
            self.drop_thinking("The system prompt or the tools changed")

    def _place_instructions(self) -> None:
        """See that the context has CLAUDE.md and memory once, where the policy wants them."""
        if self.settings.policy.recipe.instructions_in == "messages":
            self._add_absent(self._read_instructions())
            return
        in_head = {(b.origin, b.path) for b in self.view.setup.head if b.origin in INSTRUCTIONS}
        blocks = [block for block in self.view.blocks if (block.origin, block.path) not in in_head]
        if len(blocks) < len(self.view.blocks):
            blocks = rules.without_stale_thinking(self.view.blocks, blocks, self.make.model)
            self._replace_end(0, blocks, "mended", MOVED_TO_HEAD)

    def _read_instructions(self) -> list[Block]:
        blocks, failures = restore.read_instructions(self.turn())
        self.log.add(*failures)
        return blocks

    def _add_absent(self, blocks: list[Block]) -> None:
        if blocks:
            present = (*self.view.setup.head, *self.view.blocks, *self.history.held)
            here = {(block.origin, block.path) for block in present}
            self.add([block for block in blocks if (block.origin, block.path) not in here])

    # Going back

    def step_of(self, block: Block) -> int:
        """The step at which a block was last added."""
        if (step := self.log.past().added_at.get(block.whole_id)) is None:
            raise CtxlabError(
                "That was carried over by a stage, so there is no state to go back to."
            )
        return step

    def restore(self, step: int, stage: str, rule: str) -> None:
        """Make the context what it was just before `step`. The log keeps the other branch."""
        then = self.log.past().before[step]
        here = {block.id: block for block in self.view.blocks}
        here |= {b.id: b for b in self.history.blocks(i for i in then.ids if i not in here)}
        blocks = [here[id_] for id_ in then.ids]
        change = self.view.change_to(blocks)
        change["tokens_after"] = self.view.head_tokens + total(blocks) + then.drift
        rewound = Edited(
            action="rewound",
            stage=stage,
            rule=rule,
            numbers={"step": step},
            drift=then.drift,
            **change,
        )
        with self.log.transaction():
            self.log.add(rewound)
            self._drop_thinking_if_head_changed(then.head)
            self._place_instructions()

    def clear(self) -> None:
        """Start afresh, with only CLAUDE.md, memory and what SessionStart hooks print."""
        rule = "The user cleared the conversation."
        with self.log.transaction():
            change = self.view.change_to([])
            self.log.add(Edited(action="reset", stage="/clear", rule=rule, drift=0, **change))
            self.start("clear")
