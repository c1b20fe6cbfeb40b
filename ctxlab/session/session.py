"""The session: a conversation that keeps itself within its window.

One turn is `request`, the call, and then `record`, or `recover` if the API refused. `ask` is
those three in a loop, and `send` and `wrap` do the same with a client of the SDK.
"""

import copy
import dataclasses
import time
import warnings
from collections.abc import Callable, Iterable
from inspect import signature
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self, TypeVar, cast

from msgspec.structs import replace

from ctxlab import speakers
from ctxlab.api.budget import Budget
from ctxlab.api.client import Caller, is_async
from ctxlab.api.messages import checked
from ctxlab.api.options import check_names, check_options, with_reply_within
from ctxlab.api.refusals import Overflow
from ctxlab.api.responses import CUT_OFF, read_response, sized_by_usage
from ctxlab.core import rules, saved
from ctxlab.core.blocks import Block, total
from ctxlab.core.cache import PromptCache, with_estimate
from ctxlab.core.clock import Clock
from ctxlab.core.errors import CompactionFailed, ContextFull, CtxlabError
from ctxlab.core.events import Called, Compacted, Delegated, Drifted, Event, Failed, Logged
from ctxlab.core.frozen import Json, thaw, well_formed
from ctxlab.core.models import DEFAULT_MODEL
from ctxlab.core.paths import user_path
from ctxlab.core.protocols import Files, Model
from ctxlab.core.trace import TORN, About, Trace, read_trace
from ctxlab.core.view import HasView, View
from ctxlab.memory import Project
from ctxlab.policy import Policy
from ctxlab.session.conversation import Conversation
from ctxlab.session.log import Log
from ctxlab.session.mirror import Mirror
from ctxlab.session.past import LeftBehind
from ctxlab.session.pipeline import RECOVERY, Pipeline, level_of
from ctxlab.session.recall import Hit, search_log, whole_block
from ctxlab.session.recovery import recover, recover_from_overflow
from ctxlab.session.requests import RequestBuilder
from ctxlab.session.settings import (
    MAX_TOKENS,
    Cache,
    Settings,
    settings_of,
    system_blocks,
    tool_blocks,
)
from ctxlab.session.writers import Choice, LoopClient, check_choice, writer_for
from ctxlab.stages import Turn
from ctxlab.stages.compaction import compact
from ctxlab.stages.compaction.plan import (
    INSTRUCTIONS,
    NOTHING_NEW,
    Strategy,
    by_summary,
    by_summary_of_part,
)
from ctxlab.stages.notes import current_notes
from ctxlab.text.numbers import counted

Rewind = Literal["restore", "summarize-from", "summarize-up-to"]
Client = TypeVar("Client")
Answer = TypeVar("Answer")


class Origin(NamedTuple):
    """Where a session comes from, if it is reopened, forked or a sub-agent's."""

    source: str = "startup"  # as SessionStart hooks are told
    events: Iterable[Event] = ()
    head: tuple[Block, ...] = ()  # used where `system` or `tools` is None
    agent_id: str = ""
    system_is_text: bool = False


class Session(HasView):
    """A conversation that keeps itself within its window.

    Args:
        model: The model's name. One that ctxlab does not know needs a `window`.
        system: The system prompt, as the API takes it.
        tools: The tools' definitions, as the API takes them.
        policy: When and how the context shrinks: a preset's name, or a `Policy`.
        window: The context's size in tokens. By default it is the model's whole window.
        summarizer: What writes a compaction's summary. None is the keyless summariser, "model"
            is the loop's own model, and a function gets (messages, budget=, instructions=).
        max_tokens: The longest reply. Each request lowers it to what the window has left.
        note_taker: As `summarizer`, for the session notes.
        files: Where the latest files are read after a compaction. A project brings its own.
        project: CLAUDE.md, memory, skills and hooks.
        clock: Returns the time in seconds. A `Clock` lets `wait` skip ahead.
        cache: How long the prompt cache keeps a prefix: "5m", "1h", or None for no caching.
        about: The trace's title and facts.
        save_to: A new file that gets each change as it happens.
        origin: For `open`, `fork` and `subagent`.
        options: Anything else, such as `thinking`, goes into each request.
    """

    def __init__(
        self,
        model: str = DEFAULT_MODEL,
        system: str | Iterable[Json] | None = None,
        tools: Iterable[Any] | None = None,
        policy: str | Policy = "flood",
        window: int | None = None,
        summarizer: Choice = None,
        max_tokens: int = MAX_TOKENS,
        *,
        note_taker: Choice = None,
        files: Files | None = None,
        project: Project | None = None,
        clock: Callable[[], float] | None = None,
        cache: Cache = "5m",
        about: About | None = None,
        save_to: str | Path | None = None,
        origin: Origin | None = None,
        **options: Any,
    ) -> None:
        check_names(options, _OWN_ARGUMENTS)
        check_choice(summarizer)
        check_choice(note_taker)
        if not options.get("thread"):
            options.pop("thread", None)  # False is for the SDK's tool runner, not for a request
        if save_to is not None and user_path(save_to).exists():
            # A program that is run twice must not replace the first run's file.
            raise CtxlabError(
                f"{save_to} exists: go on with Session.open(path, save_to=path), "
                "or choose another name."
            )
        origin = origin or Origin()
        is_text = origin.system_is_text if system is None else isinstance(system, str)
        settings = Settings(
            model, Policy.preset(policy), window, max_tokens, cache, thaw(options), is_text
        )
        log = Log(origin.events, clock or time.time)

        self.summarizer, self.note_taker = summarizer, note_taker
        self.conversation = Conversation(
            log, settings, about or About(), project, files, origin.agent_id
        )
        self.prompt_cache = PromptCache()  # predicts the usage of calls that report none
        self.watchers = log.watchers  # each is called with every new event
        self._pipeline = Pipeline(self.conversation)
        self._requests = RequestBuilder(self.conversation)
        self._loop = LoopClient()
        self._mirror = Mirror(
            self.conversation, self._loop, self.request, self.record, self.recover
        )

        make = self.conversation.make
        own_tools = [block for block in origin.head if block.kind == "tools"]
        own_system = [block for block in origin.head if block.kind != "tools"]
        self.conversation.own_head = [
            *(own_tools if tools is None else tool_blocks(make, tools)),
            *(own_system if system is None else system_blocks(make, system)),
        ]
        with log.transaction():
            # A transcript holds things that the API refuses, and format 1 could end in mid-change.
            self.conversation.mend()
            if log.history.last_call and log.history.last_call.stop_reason in CUT_OFF:
                self.conversation.close_open_calls()
            self.conversation.start(origin.source)
        if save_to is not None:
            log.keep_saving(save_to, self.about)

    # One turn

    def append(self, message: Any, pin: bool = False) -> None:
        """Add a copy of a message. A pinned one stays word for word through every compaction."""
        self.conversation.append(*checked(message), pin=pin)

    def inject(self, text: str, origin: str = "reminder", path: str = "") -> None:
        """Add text that the user did not write. A "skill" or "plan" returns after a compaction."""
        if not all(isinstance(each, str) for each in (text, origin, path)):
            raise CtxlabError("inject takes its text, origin and path as strings.")
        block = self.conversation.make.injected(text, well_formed(origin), well_formed(path))
        self.conversation.add([block])

    def request(self) -> Json:
        """Run the stages, and return the keyword arguments for `client.messages.create`."""
        self._run_stages()
        return self._requests.build()

    def record(self, response: Any) -> None:
        """Add the model's response, and anchor the count to its usage, if it has any."""
        conversation, log = self.conversation, self.conversation.log
        response = read_response(response, self.model)
        usage, iterations, last = response.metered
        reply = conversation.make.message("assistant", response.content)
        reply = sized_by_usage(reply, (last or usage).output_tokens)
        call = response.as_event("turn", self.tokens)
        call = replace(call, id=call.id or f"call-{conversation.history.calls + 1}")
        with log.transaction():
            conversation.check_call_ids(reply)
            self._log_call(call, None if (last or usage).context_tokens else total(reply))
            conversation.add(reply)
            if last and len(iterations) > 1:
                rule = "The last iteration's count already holds the start of the reply."
                log.add(Drifted(tokens=last.output_tokens - total(reply), rule=rule))
            if response.cut_off:  # its calls may lack arguments, so they must never be run
                conversation.close_open_calls()
            conversation.release_held()

    def recover(self, error: BaseException) -> bool:
        """Call this with the API's error. True if it is mended, and a retry is worth it."""
        try:
            return recover(error, self._pipeline, self._turn())
        except ContextFull:
            return False

    def ask(self, model: Callable[[Json], Answer]) -> Answer:
        """One whole turn with any function from a request to a response."""
        self._loop.call, self._loop.options = cast(Model, model), {}
        return self._take_turn(model)

    def send(
        self,
        client: Any,
        *,
        on_text: Callable[[str], object] | None = None,
        budget: Budget | None = None,
        **options: Any,
    ) -> Any:
        """One whole turn with a client of the anthropic SDK. Returns the SDK's Message.

        Args:
            client: An `Anthropic`. With an `AsyncAnthropic`, await the result.
            on_text: Streams the reply, and is given each piece of its text.
            budget: A spending cap.
            options: Such as `stream=True` or `tool_choice`, for this call alone.
        """
        check_names(options, ("on_text", "budget"))
        check_options(options)
        if own := options.keys() & {"model", "system", "tools", "max_tokens"}:
            raise CtxlabError(f"The session counts with its {min(own)}, so set it on the session.")

        def send_with(call: Caller) -> Any:
            self._loop.call, self._loop.options = dataclasses.replace(call, on_text=None), options
            return self._take_turn(lambda request: call(with_reply_within(request | options, 0)))

        async def send_async() -> Any:
            from ctxlab.api.bridge import Bridge  # asyncio is slow to import

            bridge = Bridge()
            return await bridge.in_thread(
                lambda: send_with(Caller(client, budget, on_text, bridge))
            )

        return send_async() if is_async(client) else send_with(Caller(client, budget, on_text))

    def wrap(self, client: Client) -> Client:
        """A copy of an SDK client, sync or async, whose `messages` calls go through this session.

        The caller keeps their own list of messages, and sends all of it as before.
        """
        from ctxlab.api.middleware import wrap  # it imports anthropic

        return cast(Client, wrap(client, self._mirror))

    def simulate(self, call: Called) -> None:
        """One turn in which `call` stands for the model's answer, with its usage estimated anew.

        This is how a replay goes. The reply is added afterwards. Raises ContextFull if blocked.
        """
        self._run_stages()
        # The API would refuse it. If no stage answers that, the replay shows how far over it is.
        while self.tokens > self.limits.window and RECOVERY in map(level_of, self.policy.stages):
            overflow = Overflow(self.tokens, self.limits.window)
            recover_from_overflow(overflow, self._pipeline, self._turn())
        with self.conversation.log.transaction():
            self._log_call(call, call.usage.output_tokens)

    def _take_turn(self, model: Callable[[Json], Answer]) -> Answer:
        while True:
            request = self.request()
            try:
                response = model(request)
            except Exception as error:
                if not recover(error, self._pipeline, self._turn()):
                    raise
            else:
                self.record(response)
                return response

    def _run_stages(self) -> None:
        if not self.view.blocks:
            return
        self.conversation.mend()
        if self.tokens >= self.limits.compact_at:  # no stage may remove a call that is open
            self.conversation.close_open_calls()
        steps = len(self.conversation.log.events)
        self._pipeline.run(self.policy.stages, self._turn())
        if len(self.conversation.log.events) > steps:
            self.conversation.mend()  # a stage may build its events by hand

    def _log_call(self, call: Called, output_tokens: int | None) -> None:
        """Log a call on the context as it stands. With `output_tokens`, its usage is estimated."""
        self.conversation.fill_in()
        usage = self.prompt_cache.call(self.view, call.model, self.clock(), output_tokens or 0)
        if output_tokens is not None:
            call = with_estimate(call, usage)
        size = call.context_tokens if call.recorded else self.tokens
        gates = self._pipeline.take_gates()
        self.conversation.log.add(replace(call, time=0.0, context_tokens=size, gates=gates))

    def _turn(self) -> Turn:
        conversation, loop = self.conversation, self._loop
        summarizer = writer_for(self.summarizer, conversation, loop)
        note_taker = writer_for(self.note_taker, conversation, loop, notes=True)
        return conversation.turn(summarizer, note_taker)

    # Commands

    def compact(self, instructions: str = "") -> Compacted:
        """/compact: summarise now. If it cannot, it raises CompactionFailed, and nothing goes."""
        return self._compact("/compact", "The user asked for it.", by_summary(), instructions)

    def clear(self) -> None:
        """/clear: start afresh, with only CLAUDE.md and memory. `resume` goes back."""
        self.conversation.clear()

    def resume(self, which: int = -1) -> None:
        """/resume: reopen `resumable[which]`, by default the conversation that was left last."""
        left = self.resumable
        if not left:
            raise CtxlabError("There is no earlier conversation to resume.")
        if type(which) is not int or not -len(left) <= which < len(left):
            raise CtxlabError(f"There is no conversation {which!r}; {len(left)} can be resumed.")
        with self.conversation.log.transaction():
            rule = "The user went back to the earlier conversation."
            self.conversation.restore(left[which].step, "/resume", rule)
            self.conversation.start("resume")

    def rewind(self, prompt: int = -1, how: Rewind = "restore") -> str:
        """/rewind to `prompts[prompt]`, or summarise from it or up to it. Returns its text."""
        prompts = self.prompts
        if type(prompt) is not int or not -len(prompts) <= prompt < len(prompts):
            raise CtxlabError(f"There is no prompt {prompt!r}; the context has {len(prompts)}.")
        block = prompts[prompt]
        if how == "restore":
            step = self.conversation.step_of(block)
            self.conversation.restore(step, "/rewind", "The user went back to a prompt.")
        elif how in ("summarize-from", "summarize-up-to"):
            at = self.view.blocks.index(block)
            part = by_summary_of_part(at, "end" if how == "summarize-from" else "start")
            self._compact("/rewind", "The user asked for a summary of one part.", part)
        else:
            raise CtxlabError(f"how is restore, summarize-from or summarize-up-to, not {how!r}.")
        return speakers.own_words(block)

    def configure(self, rule: str = "", **changes: Any) -> None:
        """Change the model, policy, window, max_tokens or cache from here on."""
        if "policy" in changes:
            changes["policy"] = Policy.preset(changes["policy"])
        self.conversation.configure(rule, **changes)
        if changes.get("window"):
            self.about = replace(self.about, window_inferred=False)

    def autocompact(self, window: int | None) -> None:
        """/autocompact: compact as if the window were this large. None is the whole window."""
        if window is not None and not (type(window) is int and window > 0):
            raise CtxlabError(f"The auto-compact window is a number of tokens, not {window!r}.")
        self.configure(policy=self.policy.replace(auto_compact_window=window))

    def wait(self, seconds: float) -> None:
        """Let time pass on the session's `Clock`, with the user away."""
        clock, idle, last = self.clock, self.policy.idle, self.conversation.history.last_call
        if not isinstance(clock, Clock):
            raise CtxlabError("Only a session with clock=ctxlab.Clock() can skip time.")
        if not isinstance(seconds, (int, float)) or not 0 <= seconds < float("inf"):
            raise CtxlabError(f"Time moves forward, so it cannot move by {seconds!r} seconds.")
        until = clock.now + seconds
        if last and idle and clock.now < last.time + idle.after_seconds <= until:
            clock.now = last.time + idle.after_seconds
            self.idle()
        clock.now = until

    def idle(self) -> bool:
        """Give idle compaction its chance; on a real clock, call this from a timer."""
        return self._pipeline.run(filter(None, [self.policy.idle]), self._turn())

    def log(self, *events: Event) -> None:
        """Add events of your own to the log, such as the one that a memory store returns."""
        for event in events:
            saved.check_storable(event)
        self.conversation.apply(*events)

    def _compact(
        self, command: str, rule: str, strategy: Strategy, instructions: str = ""
    ) -> Compacted:
        if not isinstance(instructions, str):
            raise CtxlabError("Instructions for a compaction are text.")
        instructions, turn, start = (
            well_formed(instructions),
            self._turn(),
            len(self.conversation.log.events),
        )

        def stage(turn: Turn) -> list[Event]:
            return compact(
                turn, trigger="manual", rule=rule, strategies=[strategy], instructions=instructions
            )

        decided = self._pipeline.decide(command, stage, turn)
        if [event.rule for event in decided] == [NOTHING_NEW]:  # that is no failure to log
            raise CompactionFailed(NOTHING_NEW)
        self._pipeline.commit(command, decided, turn)
        events = self.conversation.log.events[start:]
        for event in events:
            if isinstance(event, Compacted):
                return event
        failure = next(event for event in reversed(events) if isinstance(event, Failed))
        detail = f" ({failure.detail})" if failure.detail else ""
        raise CompactionFailed(f"{failure.rule.rstrip('.')}{detail}, so the history is unchanged.")

    # What has left the context

    def recall(self, query: str, limit: int = 5) -> list[Hit]:
        """Search what has been cut, compacted or dropped. `ctxlab.Recall` offers this as a tool."""
        return search_log(self.conversation, query, limit)

    def recall_block(self, block_id: int) -> Block:
        """Any block that there has been, in full. Its `data` has its images too."""
        return whole_block(self.conversation, block_id)

    def read_back(self, block_id: int) -> str:
        """The whole text of any block that there has been."""
        return self.recall_block(block_id).text

    # Other sessions, and files

    def fork(self, **changes: Any) -> Self:
        """A second session that starts with this one's context, and then goes its own way.

        `changes` are arguments of `Session` that are to differ, such as `project`.
        """
        origin = Origin("fork", self.conversation.log.events, tuple(self.conversation.own_head))
        twin = self._like(origin=origin, **({"clock": copy.copy(self.clock)} | changes))
        twin.prompt_cache = copy.copy(self.prompt_cache)  # both can read what is cached
        return twin

    def subagent(self, system: str = "", tools: Iterable[Any] = (), **changes: Any) -> Self:
        """A session with an empty window of its own. `adopt` puts its log into this one's."""
        changes = {name: value for name, value in changes.items() if value is not None}
        agent_id = f"{self.conversation.agent_id or 'agent'}-{self.conversation.make.next_id()}"
        about = replace(self.about, facts=(), attached="")
        return self._like(
            system=system, tools=tools, origin=Origin(agent_id=agent_id), about=about, **changes
        )

    def adopt(self, child: "Session", name: str = "", tool_use_id: str = "") -> None:
        """Record what a sub-agent did. None of it enters this context."""
        events = tuple(event for event in child.trace.events if isinstance(event, Logged))
        self.log(Delegated(name=well_formed(str(name)), events=events, tool_use_id=tool_use_id))

    def save(self, path: str | Path, keep_saving: bool = False, overwrite: bool = False) -> None:
        """Write the session to a file.

        Args:
            path: A new file, or one that holds an earlier state of this same session.
            keep_saving: Also write each later change, as it happens.
            overwrite: Replace the file whatever it holds.
        """
        log = self.conversation.log
        journal = log.events.journal
        if keep_saving or (journal and journal.path == user_path(path).resolve()):
            log.keep_saving(path, self.about, overwrite)
        else:
            self.trace.save(path, overwrite)

    @classmethod
    def open(cls, path: str | Path, **changes: Any) -> Self:
        """Go on with a saved session. Pass again what is code: a summarizer, a project, stages.

        With `save_to=path`, it also goes on saving there.
        """
        save_to = changes.pop("save_to", None)
        trace = read_trace(path)
        if trace.skipped and (last := trace.skipped[-1]).reason == TORN:
            warnings.warn(f"{path} is left out from line {last.line}: {TORN}.", stacklevel=2)
        session = cls.from_trace(trace, **changes)
        if save_to is not None:
            session.save(save_to, keep_saving=True)
        return session

    @classmethod
    def from_trace(cls, trace: Trace, **changes: Any) -> Self:
        """Go on from the end of any trace. `changes` are as for `fork`."""
        settings = settings_of(trace.setup, changes.pop("policy", None))
        # A project reads CLAUDE.md and memory afresh. With none, they stay as they were recorded.
        head = [
            b for b in trace.setup.head if not (changes.get("project") and b.origin in INSTRUCTIONS)
        ]
        given = {
            "origin": Origin("resume", trace.events, tuple(head)),
            "about": replace(trace.about, skipped=()),
        }
        return cls._with_settings(settings, given | changes)

    def _like(self, **changes: Any) -> Self:
        shared = {
            "summarizer": self.summarizer,
            "note_taker": self.note_taker,
            "files": None if "project" in changes else self.files,
            "project": self.project,
            "clock": self.clock,
            "about": self.about,
        }
        twin = self._with_settings(self.settings, shared | changes)
        twin._loop.call, twin._loop.options = self._loop.call, self._loop.options
        return twin

    @classmethod
    def _with_settings(cls, settings: Settings, changes: Json) -> Self:
        # A file may come from anyone, so its options never set, say, `save_to`.
        arguments = {
            k: v for k, v in settings.options.items() if k not in (*_OWN_ARGUMENTS, "self")
        }
        arguments |= {
            name: getattr(settings, name)
            for name in ("model", "policy", "window", "max_tokens", "cache")
        }
        origin = changes["origin"]._replace(system_is_text=settings.system_is_text)
        return cls(**(arguments | changes | {"origin": origin}))

    # The present state

    @property
    def view(self) -> View:
        """The context as it stands."""
        return self.conversation.view

    @property
    def trace(self) -> Trace:
        """All that has happened so far. It does not change as the session goes on."""
        return Trace(self.conversation.log.events[:], self.about)

    @property
    def open_calls(self) -> list[Json]:
        """The tool_use blocks of the last reply that are to be run and answered."""
        return [thaw(call.data) for call in rules.open_calls(self.view.blocks)]

    @property
    def prompts(self) -> list[Block]:
        """The user's prompts in the context: the points that `rewind` can go to."""
        return [block for block in self.view.blocks if block.kind == "prompt"]

    @property
    def resumable(self) -> list[LeftBehind]:
        """The conversations that `resume` can go back to, oldest first."""
        return list(self.conversation.log.past().left_behind.values())

    @property
    def notes(self) -> str:
        """The session notes, as Markdown; empty until the first are taken."""
        return current_notes(self._turn())

    @property
    def settings(self) -> Settings:
        return self.conversation.settings

    @property
    def model(self) -> str:
        return self.settings.model

    @property
    def policy(self) -> Policy:
        return self.settings.policy

    @property
    def about(self) -> About:
        return self.conversation.about

    @about.setter
    def about(self, about: About) -> None:
        self.conversation.about = about

    @property
    def project(self) -> Project | None:
        return self.conversation.project

    @property
    def files(self) -> Files | None:
        return self.conversation.files

    @property
    def clock(self) -> Callable[[], float]:
        return self.conversation.log.clock

    def count_tokens(self, client: Any) -> int:
        """The API's own count of the context, to set beside `tokens`. No stage runs."""
        return Caller(client).count_tokens(self._requests.build())

    def __repr__(self) -> str:
        share = self.tokens / self.limits.window
        return (
            f"<Session under {self.policy.name}: {counted(len(self.view.messages()), 'message')}, "
            f"{self.tokens:,} of {self.limits.window:,} tokens ({share:.0%})>"
        )


_OWN_ARGUMENTS = tuple(name for name in signature(Session).parameters if name != "options")
