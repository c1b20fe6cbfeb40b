"""What a user can do to a session: compact, clear, rewind, fork, delegate, recall and save."""

import copy
from collections.abc import Iterable
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any, Literal, Self, TypeVar, cast

from msgspec.structs import replace

from ctxlab.core import store
from ctxlab.core.blocks import Block, total
from ctxlab.core.clock import Clock
from ctxlab.core.errors import CompactionFailed, CtxlabError
from ctxlab.core.events import Compacted, Delegated, Edited, Event, Failed, Logged
from ctxlab.core.frozen import Json, thaw
from ctxlab.session.conversation import Lineage
from ctxlab.session.loop import Loop
from ctxlab.session.past import Past
from ctxlab.session.pipeline import run_stages
from ctxlab.session.recall import Hit, search
from ctxlab.session.settings import saved_arguments, system_as_given
from ctxlab.stages.compaction.draft import from_part, from_summary
from ctxlab.stages.compaction.transaction import Drafter, compact
from ctxlab.stages.notes import covered, notes_on

Rewind = Literal["restore", "summarize-from", "summarize-up-to"]
Client = TypeVar("Client")


class Session(Loop):
    """A conversation that keeps itself within its window. See docs/reference.md."""

    _read_so_far: Past | None = None

    def wrap(self, client: Client) -> Client:
        """A copy of an SDK client, sync or async, whose `messages` calls go through this session.

        The caller keeps their own list of messages, and sends all of it as before.
        """
        from ctxlab.session.middleware import wrap  # it imports anthropic

        return cast(Client, wrap(client, self))

    def compact(self, instructions: str = "") -> Compacted:
        """/compact: summarise now. Raises CompactionFailed, and changes nothing, if it cannot."""
        return self._compact("/compact", "The user asked for it.", from_summary, instructions)

    def clear(self) -> None:
        """/clear: start afresh, with only CLAUDE.md and memory. `resume` goes back."""
        rule = "The user cleared the conversation."
        change = self.view.change_to([])
        self.log(Edited(action="reset", stage="/clear", rule=rule, drift=0, **change))
        self._load_head()
        self._start("clear")

    def resume(self) -> None:
        """/resume: reopen the conversation that the last /clear, or /resume, left."""
        left = [n for n, e in enumerate(self._log.events) if e.stage in ("/clear", "/resume")]
        if not left:
            raise CtxlabError("There is no earlier conversation to resume.")
        self.restore(left[-1], "/resume", "The user went back to the earlier conversation.")
        self._start("resume")

    @property
    def prompts(self) -> list[Block]:
        """The user's prompts in the context: the points that `rewind` can go to."""
        return [block for block in self.view.blocks if block.kind == "prompt"]

    def rewind(self, prompt: int = -1, how: Rewind = "restore") -> str:
        """/rewind to `prompts[prompt]`, or summarise from it or up to it. Returns its text."""
        if not -len(self.prompts) <= prompt < len(self.prompts):
            raise CtxlabError(f"There is no prompt {prompt}; the context has {len(self.prompts)}.")
        block = self.prompts[prompt]
        if how == "restore":
            self.restore(self.arrival_of(block.id), "/rewind", "The user went back to a prompt.")
        elif how in ("summarize-from", "summarize-up-to"):
            part = partial(
                from_part, at=self.view.blocks.index(block), start=how != "summarize-from"
            )
            self._compact("/rewind", "The user asked for a summary of one part.", part)
        else:
            raise CtxlabError(f"how is restore, summarize-from or summarize-up-to, not {how!r}.")
        return block.text

    def arrival_of(self, block_id: int) -> int:
        """The step at which a block was last added."""
        if (step := self._past().arrivals.get(block_id)) is not None:
            return step
        raise CtxlabError("That was carried over by a stage, so there is no state to go back to.")

    def restore(self, step: int, stage: str, rule: str) -> None:
        """Make the context what it was just before `step`. The log keeps the other branch."""
        then = self._past().before[step]
        change = self.view.change_to(then.blocks)
        change["tokens_after"] = self.view.head_tokens + total(then.blocks) + then.drift
        self.log(Edited(action="rewound", stage=stage, rule=rule, drift=then.drift, **change))
        if then.head != self.view.setup.head:
            self._drop_thinking()

    def autocompact(self, window: int | None) -> None:
        """/autocompact: compact as if the window were this large. None is the whole window."""
        if window is not None and not (type(window) is int and window > 0):
            raise CtxlabError(f"The auto-compact window is a number of tokens, not {window!r}.")
        self.configure(policy=self.policy.replace(auto_compact_window=window))

    def wait(self, seconds: float) -> None:
        """Let time pass on the session's `Clock`, with the user away."""
        if not isinstance(self.clock, Clock):
            raise CtxlabError("Only a session with clock=ctxlab.Clock() can skip time.")
        if not 0 <= seconds < float("inf"):
            raise CtxlabError(f"Time moves forward, so it cannot move by {seconds} seconds.")
        until, last = self.clock.now + seconds, self._log.history.last_call
        due = last.time + self.policy.idle.after_seconds if last and self.policy.idle else None
        if due is not None and self.clock.now < due <= until:
            self.clock.now = due
            self.idle()
        self.clock.now = until

    def idle(self) -> bool:
        """Give idle compaction its chance; on a real clock, call this from a timer."""
        return run_stages(filter(None, [self.policy.idle]), self.turn(), {}, self.log)

    def fork(self) -> Self:
        """A second session that starts with this one's context, and then goes its own way."""
        lineage = Lineage("fork", self._log.events, head=self.own_head)
        twin = self._like(lineage=lineage, clock=copy.copy(self.clock))
        twin.prompt_cache = copy.deepcopy(
            self.prompt_cache
        )  # both can read the prefix that is cached
        return twin

    def subagent(self, system: str = "", tools: Iterable[Any] = (), **changes: Any) -> Self:
        """A session with an empty window of its own. `adopt` puts its log into this one's."""
        changes = {name: value for name, value in changes.items() if value is not None}
        lineage = Lineage(agent_id=f"{self.agent_id or 'agent'}-{self.make.next_id()}")
        about = replace(self.about, facts=())
        return self._like(system=system, tools=tools, lineage=lineage, about=about, **changes)

    def adopt(self, child: "Session", name: str = "", tool_use_id: str = "") -> None:
        """Record what a sub-agent did. None of it enters this context."""
        events = tuple(event for event in child.trace.events if isinstance(event, Logged))
        self.log(Delegated(name=name, events=events, tool_use_id=tool_use_id))

    @property
    def notes(self) -> str:
        """The session notes, as Markdown; empty until the first are taken."""
        turn = self.turn()
        return notes_on(turn, turn.blocks[: covered(turn)]) if covered(turn) else ""

    def recall(self, query: str, limit: int = 5) -> list[Hit]:
        """Search what has been cut, compacted or dropped."""
        here = {block.id for block in self.view.blocks}
        gone = (
            block
            for block in self._log.history.blocks.values()
            if block.id not in here and block.role != "head" and block.replaces is None
        )
        searched = (
            b for b in gone if b.tool != "Recall" and b.origin not in ("boundary", "filler")
        )
        return search(searched, query, limit)

    def read_back(self, block_id: int) -> str:
        """The whole text of any block that there has been."""
        return self.recall_block(block_id).text

    def recall_block(self, block_id: int) -> Block:
        """Any block that there has been, in full. Its `data` has its images too."""
        if type(block_id) is not int or block_id not in self._log.history.blocks:
            raise CtxlabError(f"The log has no block {block_id!r}.")
        return self._log.history.whole(self._log.history.blocks[block_id])

    def save(self, path: str | Path, keep_saving: bool = False) -> None:
        """Write the session to a file; with `keep_saving`, each later event too."""
        journal = self._log.journal
        if keep_saving or (journal and journal.path == Path(path).expanduser().absolute()):
            self._log.journal = store.Journal(self.trace, path)
        else:
            store.save(self.trace, path)

    @classmethod
    def open(cls, path: str | Path, **changes: Any) -> Self:
        """Go on with a saved session. Pass again what is code: a summarizer, a project, stages."""
        trace = store.read_trace(path)
        about = replace(trace.about, skipped=())
        arguments = saved_arguments(trace.setup, changes, {"self", *signature(cls).parameters})
        return cls(
            lineage=Lineage("resume", trace.events),
            about=about,
            **arguments,
        )

    def __repr__(self) -> str:
        share = self.tokens / self.limits.window
        return (
            f"<Session under {self.policy.name}: {len(self.view.messages()):,} messages, "
            f"{self.tokens:,} of {self.limits.window:,} tokens ({share:.0%})>"
        )

    def _past(self) -> Past:
        past, self._read_so_far = self._read_so_far or Past(), None  # an interrupt discards it
        past.catch_up(self._log.events)
        self._read_so_far = past
        return past

    def _compact(
        self, stage: str, rule: str, drafter: Drafter, instructions: str = ""
    ) -> Compacted:
        if not isinstance(instructions, str):
            raise CtxlabError("Instructions for a compaction are text.")
        events: list[Event] = compact(self.turn(), "manual", rule, drafter, instructions)
        self.log(*(replace(event, stage=event.stage or stage) for event in events))
        for event in events:
            if isinstance(event, Compacted):
                return event
        failure = next(event for event in reversed(events) if isinstance(event, Failed))
        detail = f" ({failure.detail})" if failure.detail else ""
        raise CompactionFailed(f"{failure.rule.rstrip('.')}{detail}, so the history is unchanged.")

    def _like(self, **changes: Any) -> Self:
        settings = self.settings
        system = [block.data for block in self.own_head if block.kind == "system"]
        arguments: Json = {
            "model": settings.model,
            "system": system_as_given(system, settings.system_is_text),
            "tools": [thaw(block.data) for block in self.own_head if block.kind == "tools"],
            "policy": settings.policy,
            "window": settings.window,
            "max_tokens": settings.max_tokens,
            "cache": settings.cache,
            "summarizer": self.summarizer,
            "note_taker": self.note_taker,
            "files": self.files,
            "project": self.project,
            "clock": self.clock,
            "about": self.about,
            **settings.options,
        }
        return type(self)(**(arguments | changes))
