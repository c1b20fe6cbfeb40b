"""One turn of an agent loop: request, call, recover, record."""

from collections.abc import Callable
from functools import cached_property
from itertools import takewhile
from typing import Any, TypeVar

from msgspec.structs import replace

from ctxlab.core.blocks import Block, to_messages, total
from ctxlab.core.cache import PromptCache
from ctxlab.core.errors import ContextFull, CtxlabError
from ctxlab.core.events import Added, Called, Drifted, Edited, Event, Failed, Gate, Refused
from ctxlab.core.frozen import Json
from ctxlab.core.rules import last_reply, without_stale_thinking
from ctxlab.session.budget import Budget
from ctxlab.session.client import Caller
from ctxlab.session.conversation import Conversation
from ctxlab.session.markers import Markers
from ctxlab.session.messages import check_options, closers, loose_ends, with_results_first
from ctxlab.session.pipeline import RECOVERY, Gates, level_of, run_stages
from ctxlab.session.requests import build_request, with_reply_within
from ctxlab.session.responses import (
    Refusal,
    Response,
    is_about_stale_thinking,
    read_response,
    refusal_in,
    sized_by_usage,
)
from ctxlab.stages.block import BlockRequest, after_last_refusal

MAX_REFUSALS = 3  # in a row; the third ends the turn
BLOCKING = 3

Reply = TypeVar("Reply")


class Loop(Conversation):
    _no_room = ""  # why the last recovery failed

    def send(
        self,
        client: Any,
        *,
        on_text: Callable[[str], object] | None = None,
        budget: Budget | None = None,
        **options: Any,
    ) -> Any:
        """One whole turn with an `anthropic.Anthropic` client. Returns the SDK's Message.

        `options`, such as `stream=True` or `tool_choice`, are for this call alone.
        """
        check_options(options)
        if own := options.keys() & {"model", "system", "tools", "max_tokens"}:
            raise CtxlabError(f"The session counts with its {min(own)}, so set it on the session.")
        call = Caller(client, budget, on_text)
        return self.ask(lambda request: call(with_reply_within(request | options, 0)))

    def ask(self, model: Callable[[Json], Reply]) -> Reply:
        """One whole turn with any model: request, call, recover if need be, and record."""
        while True:
            request = self.request()
            try:
                response = model(request)
            except Exception as error:
                if self.recover(error):
                    continue
                if refusal_in(error) is None:
                    raise
                raise ContextFull(self._no_room) from error
            self.record(response)
            return response

    def request(self) -> Json:
        """Run the stages, and return the keyword arguments for `client.messages.create`."""
        if self.view.blocks:
            self._tie_up_reply()
            if self.tokens >= self.limits.compact_at:
                self._close_calls()
            self.run_stages()
        return self._as_request()

    def count_tokens(self, client: Any) -> int:
        """The API's own count of the context, to set beside `tokens`. No stage runs."""
        return Caller(client).count_tokens(self._as_request())

    def run_stages(self) -> None:
        """Raises ContextFull if a stage blocks the request."""
        run_stages(self.policy.stages, self.turn(), self._gates, self.log)

    def missing(self) -> list[Block]:
        """What the API would miss: results for open tool calls, or a turn of the user's."""
        blocks = self.view.blocks
        if results := closers(self.make, blocks):
            return results
        if not blocks or (blocks[-1].role == "assistant" and not self._is_paused()):
            return [self.make.injected("Go on.", "filler")]
        return []

    def record(self, response: Any) -> None:
        """Add the model's response, and anchor the count to its usage, if it has any."""
        response = read_response(response)
        reply = self.make.message("assistant", response.content)
        reply = sized_by_usage(reply, (response.last or response.usage).output_tokens)
        self._check_call_ids(reply)
        self.add(self.missing())
        events: list[Event] = [self._called(response, total(reply))]
        events += [Added(blocks=tuple(reply))] if reply else []
        if response.last and len(response.iterations) > 1:
            rule = "The last iteration's count already holds the start of the reply."
            events.append(Drifted(tokens=response.last.output_tokens - total(reply), rule=rule))
        self.log(*events)
        if response.cut_off:
            self._close_calls()

    def estimated_call(self, id_: str, model: str, output_tokens: int, stop_reason: str) -> Called:
        """A call on the context as it stands, with the usage that the cache model predicts."""
        return Called(
            id=id_,
            model=model,
            usage=self.prompt_cache.call(self.view, model, self.clock(), output_tokens),
            context_tokens=self.tokens,
            recorded=False,
            stop_reason=stop_reason,
            gates=self._take_gates(),
        )

    def recover(self, error: BaseException) -> bool:
        """Stage 4. True if the API refused the context, that is mended, and a retry is worth it."""
        if is_about_stale_thinking(error) and any(b.kind == "thinking" for b in self.view.blocks):
            self._drop_thinking("The API was sent another history than the log's")
            return True
        refusal = refusal_in(error)
        if refusal is None:
            return False
        self._learn(refusal)
        if self._make_room(refusal):
            return True
        self._no_room = self._why_no_room()
        if any(level_of(stage) == BLOCKING for stage in self.policy.stages):
            events = after_last_refusal(self.turn())
            self.log(*(replace(event, stage=BlockRequest.name) for event in events))
            if any(isinstance(event, Edited) for event in events):
                self._no_room += " The new message stays in the log but is left out from now on."
        return False

    def _make_room(self, refusal: Refusal) -> bool:
        if self._log.history.refusals >= MAX_REFUSALS:
            return False
        if refusal.fits:
            return True  # `request` now knows how much room there is for the reply
        self._close_calls()
        # A policy with no recovery stage can still run its others against the real limit.
        stages = [stage for stage in self.policy.stages if level_of(stage) == RECOVERY]
        try:
            return run_stages(stages or self.policy.stages, self.turn(True), self._gates, self.log)
        except ContextFull:
            return False

    def _as_request(self) -> Json:
        view = self.view
        if not view.blocks:
            raise CtxlabError("There is nothing to send yet: append a message first.")
        messages = view.messages()
        # What is missing is not logged until it has been sent: the real thing may yet come.
        if missing := self.missing():
            _, end = last_reply(view.blocks)
            after_reply = len(to_messages(view.blocks[end:]))
            ordered = with_results_first(view.blocks, missing)
            messages[len(messages) - after_reply :] = to_messages(ordered)
        cached = view.intact - len(view.setup.head)
        unsent = len(view.blocks) + len(missing) - cached if cached > 0 else 0
        request = build_request(view, self.settings, messages, self._markers, unsent)
        return with_reply_within(request, self.limits.window - self.tokens - total(missing))

    def _is_paused(self) -> bool:
        """A paused reply with nothing after it is sent back as it is, and the server goes on."""
        last_call = self._log.history.last_call
        if last_call is None or last_call.stop_reason != "pause_turn":
            return False
        since = takewhile(lambda event: event is not last_call, reversed(self._log.events))
        arrived = {
            block.id for event in since if isinstance(event, Added) for block in event.blocks
        }
        last = self.view.blocks[-1]  # after a rewind, it can be the end of an older reply
        return last.role == "assistant" and last.id in arrived

    def _close_calls(self) -> None:
        """No stage may remove a call that is open. A result that comes late replaces its closer."""
        self.add(closers(self.make, self.view.blocks))

    def _tie_up_reply(self) -> None:
        blocks = self.view.blocks
        while not self._is_paused() and (loose := {block.id for block in loose_ends(blocks)}):
            kept = without_stale_thinking(blocks, [b for b in blocks if b.id not in loose])
            rule = "The reply broke off in its thinking or in a server tool, which the API refuses."
            self.log(Edited(action="mended", rule=rule, **self.view.change_to(kept)))
            blocks = self.view.blocks

    def _called(self, response: Response, reply_tokens: int) -> Called:
        id_ = response.id or f"call-{self._log.history.calls + 1}"
        model, last = response.model or self.model, response.last
        if not (last or response.usage).context_tokens:
            return self.estimated_call(id_, model, reply_tokens, response.stop_reason)
        return Called(
            id=id_,
            model=model,
            usage=response.usage,
            # A sum over iterations is what is billed, but it is no context size.
            context_tokens=last.context_tokens if last else self.tokens,
            recorded=last is not None,
            stop_reason=response.stop_reason,
            iterations=response.iterations,
            gates=self._take_gates(),
        )

    def _why_no_room(self) -> str:
        last, why = self._log.events[-1], ""
        if isinstance(last, Failed):
            why = f" ({last.detail or last.rule.rstrip('.')})"
        return f"The API refused {self.tokens:,} tokens, and no more room could be made{why}."

    def _learn(self, refusal: Refusal) -> None:
        """Take the API's word for the size and the limit, so the next turn is not refused too."""
        if refusal.tokens and refusal.tokens != self.tokens:
            rule = f"The API counted {refusal.tokens:,} tokens, not {self.tokens:,}."
            self.log(Drifted(tokens=refusal.tokens - self.tokens, rule=rule))
        numbers = {"tokens": self.tokens, "line": refusal.limit or self.limits.window}
        self.log(Refused(rule=f"The API refused {self.tokens:,} tokens.", numbers=numbers))
        if refusal.limit and refusal.limit < self.limits.window:
            self.configure(f"The API's real limit is {refusal.limit:,}.", window=refusal.limit)

    def _take_gates(self) -> tuple[Gate, ...]:
        gates = tuple(self._gates.values())
        self._gates.clear()
        return gates

    @cached_property
    def _gates(self) -> Gates:
        return {}

    @cached_property
    def prompt_cache(self) -> PromptCache:
        return PromptCache()

    @cached_property
    def _markers(self) -> Markers:
        return Markers()
