"""A log with its settings and surroundings, and the ways in which blocks enter it."""

import dataclasses
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError, InvalidMessage
from ctxlab.core.events import Added, Compacted, Edited, Event
from ctxlab.core.frozen import Json, thaw
from ctxlab.core.limits import Limits
from ctxlab.core.maker import Maker
from ctxlab.core.models import DEFAULT_MODEL
from ctxlab.core.protocols import Files, Summarizer
from ctxlab.core.rules import call_id, is_answer, last_reply, open_calls
from ctxlab.core.store import Journal
from ctxlab.core.trace import About, Trace
from ctxlab.core.view import View
from ctxlab.memory import Project
from ctxlab.policy import Policy
from ctxlab.session.log import Log
from ctxlab.session.messages import checked, closers, with_results_first
from ctxlab.session.settings import Cache, Settings, head_blocks
from ctxlab.stages import Turn
from ctxlab.stages.compaction import restore
from ctxlab.stages.compaction.hooks import session_start


class Lineage(NamedTuple):
    """Where a session comes from, if it is reopened, forked or a sub-agent's."""

    source: str = "startup"  # as SessionStart hooks are told
    events: Sequence[Event] = ()
    agent_id: str = ""
    head: Sequence[Block] = ()  # tools and system prompt, with the sizes that they already have


class Conversation:
    """The first of `Session`'s three layers: this one, then loop.py, then commands.py."""

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        system: str | Iterable[Json] = "",
        tools: Iterable[Any] = (),
        policy: str | Policy = "flood",
        window: int | None = None,
        summarizer: Summarizer | None = None,
        max_tokens: int = 20_000,
        *,
        note_taker: Summarizer | None = None,
        files: Files | None = None,
        project: Project | None = None,
        clock: Callable[[], float] | None = None,
        cache: Cache = "5m",
        about: About | None = None,
        save_to: str | Path | None = None,
        lineage: Lineage | None = None,
        **options: Any,
    ) -> None:
        if not all(writer is None or callable(writer) for writer in (summarizer, note_taker)):
            raise CtxlabError("A summarizer is a function of (messages, budget, instructions).")
        if not options.get("thread"):
            options.pop("thread", None)  # False is for the SDK's tool runner, not for a request
        is_text = isinstance(system, str)
        self.settings = Settings(
            model, Policy.preset(policy), window, max_tokens, cache, thaw(options), is_text
        )
        self.summarizer, self.note_taker = summarizer, note_taker
        self.project, self.files = project, files or (project.files if project else None)
        self.clock, self.about = clock or time.time, about or About()
        source, events, self.agent_id, head = lineage or Lineage()
        self._log = Log(events)
        self.watchers = self._log.watchers
        self.make = Maker(model, self._log.history)
        self.own_head = list(head) or head_blocks(self.make, system, tools or ())
        self._load_head()
        if save_to is not None:
            self._log.journal = Journal.new(self.trace, save_to)
        self._start(source)

    @property
    def view(self) -> View:
        return self._log.view

    @property
    def tokens(self) -> int:
        """The context's size: the last call's usage, plus an estimate of what came since."""
        return self.view.tokens

    @property
    def limits(self) -> Limits:
        return self.view.setup.limits

    @property
    def model(self) -> str:
        return self.settings.model

    @property
    def policy(self) -> Policy:
        return self.settings.policy

    @property
    def trace(self) -> Trace:
        """All that has happened so far. It does not change as the session goes on."""
        return Trace(self._log.events, self.about)

    @property
    def steps(self) -> int:
        """How many events the log has."""
        return len(self._log.events)

    @property
    def open_calls(self) -> list[Json]:
        """The tool_use blocks of the last reply that are to be run and answered."""
        return [thaw(call.data) for call in open_calls(self.view.blocks)]

    def append(self, message: Any, pin: bool = False) -> None:
        """Add a copy of a message. A pinned one stays word for word through every compaction."""
        role, content = checked(message)
        blocks = self.make.message(role, content)
        self._check_call_ids(blocks)
        self.add([replace(b, pinned=b.kind != "thinking") for b in blocks] if pin else blocks)
        for block in blocks:
            if block.path and is_answer(block) and not block.data.get("is_error"):
                self._load_nested(block.path)

    def inject(self, text: str, origin: str = "reminder", path: str = "") -> None:
        """Add text that the user did not write. A "skill" or "plan" returns after a compaction."""
        self.add([self.make.injected(text, origin, path)])

    def add(self, blocks: Sequence[Block]) -> None:
        """Add blocks of one role that already have their ids and sizes."""
        if not blocks:
            return
        if blocks[0].role != "user" and not self.view.blocks:
            self.add([self.make.injected("The conversation starts here.", "filler")])
        if blocks[0].role == "assistant" and self.view.blocks[-1].role != "assistant":
            self.add(closers(self.make, self.view.blocks))
        events: list[Event] = [Added(blocks=tuple(blocks))]
        if any(map(is_answer, blocks)):
            events += self._results_first(blocks)
        self.log(*events)

    def log(self, *events: Event) -> None:
        now = self.clock()
        self._log.add([replace(event, time=event.time or now) for event in events])
        if any(isinstance(event, Compacted) for event in events):
            self._load_head()  # an edit to CLAUDE.md applies from here on

    def configure(self, rule: str = "", **changes: Any) -> None:
        """Change the model, policy, window, max_tokens or cache from here on."""
        if "policy" in changes:
            changes["policy"] = Policy.preset(changes["policy"])
        if unknown := changes.keys() - {field.name for field in dataclasses.fields(Settings)}:
            raise CtxlabError(f"A session has no setting {min(unknown)!r}.")
        placed_in = self.policy.recipe.instructions_in
        self.settings = dataclasses.replace(self.settings, **changes)
        self.make.model = self.model
        self.log(self.settings.event(self.view.setup.head, rule))
        if placed_in != self.policy.recipe.instructions_in:
            self._load_head()
            self._load_opening()

    def use_head(self, head: Sequence[Block]) -> None:
        """Change the tools and the system prompt."""
        self.own_head = list(head)
        self._load_head()

    def turn(self, refused: bool = False) -> Turn:
        """What a stage would be shown now."""
        identity = {"session_id": self.about.title or "session", "transcript_path": ""}
        if self.project:
            journal = self._log.journal
            identity |= {
                "cwd": self.project.cwd,
                "transcript_path": str(journal.path) if journal else "",
            }
            identity |= {"agent_id": self.agent_id} if self.agent_id else {}
        return Turn(
            self.view,
            self._log.history,
            self.make,
            self.policy.recipe,
            self._own(self.summarizer),
            self._own(self.note_taker),
            self.files,
            self.project,
            identity,
            self.clock(),
            simulated=self.about.source != "session",
            refused=refused,
        )

    def _own(self, writer: Any) -> Any:
        """A model that writes for several sessions must know which one is asking."""
        return writer.for_session(self) if hasattr(writer, "for_session") else writer

    def _start(self, source: str) -> None:
        self._load_opening()
        if not self.agent_id:  # a sub-agent is no new session of the user's
            events, blocks = session_start(self.turn(), source)
            self.log(*events)
            self.add(blocks)

    def _load_head(self) -> None:
        """Log the tools and the system prompt, with CLAUDE.md if that is where it goes."""
        head = list(self.own_head)
        if self.policy.recipe.instructions_in == "system":
            head += [replace(block, role="head") for block in self._instructions()]
        old = self.view.setup
        if [(b.data, b.tokens) for b in head] == [(b.data, b.tokens) for b in old.head]:
            if (event := self.settings.event(old.head)) != replace(old, time=0.0, rule=""):
                self.log(event)
            return
        self.log(self.settings.event(head))
        self._drop_thinking()

    def _drop_thinking(self, why: str = "The system prompt or the tools changed") -> None:
        blocks = [block for block in self.view.blocks if block.kind != "thinking"]
        if len(blocks) < len(self.view.blocks):
            rule = f"{why}, which voids all thinking signatures."
            self.log(Edited(action="mended", rule=rule, **self.view.change_to(blocks)))

    def _load_opening(self) -> None:
        if self.policy.recipe.instructions_in == "messages":
            self._add_absent(self._instructions())

    def _instructions(self) -> list[Block]:
        if not self._log.history.calls:  # nothing is under way yet, so a fault can be raised
            return restore.instructions(self.turn())
        blocks, failures = restore.reread_instructions(self.turn())
        self.log(*failures)
        return blocks

    def _load_nested(self, path: str) -> None:
        try:
            found = self.project.nested(path) if self.project else []
        except CtxlabError as error:
            found = []
            self.log(restore.unreadable(error))
        self._add_absent([self.make.injected(item.text, item.origin, item.path) for item in found])

    def _add_absent(self, blocks: list[Block]) -> None:
        if blocks:
            here = {(b.origin, b.path) for b in (*self.view.setup.head, *self.view.blocks)}
            self.add([block for block in blocks if (block.origin, block.path) not in here])

    def _check_call_ids(self, blocks: list[Block]) -> None:
        ids = [call_id(block) for block in blocks if block.kind == "call"]
        if any(id_ in self._log.history.tool_calls for id_ in ids):  # rare, so look only then
            ids += {call_id(block) for block in self.view.blocks if block.kind == "call"}
        if len(set(ids)) < len(ids):
            repeated = next(id_ for id_ in ids if ids.count(id_) > 1)
            raise InvalidMessage(f"Each tool call needs an id of its own; {repeated!r} is taken.")

    def _results_first(self, new: Sequence[Block]) -> list[Event]:
        """The edit, if one is needed, that moves results ahead of what came before them."""
        _, end = last_reply(self.view.blocks)
        ordered = with_results_first(self.view.blocks, new)
        if ordered == [*self.view.blocks[end:], *new]:
            return []
        added = View([self.view.setup, Added(blocks=(*self.view.blocks, *new))])
        added.drift = self.view.drift
        change = added.change_to([*self.view.blocks[:end], *ordered])
        return [Edited(action="mended", rule="Tool results go first in their message.", **change)]
