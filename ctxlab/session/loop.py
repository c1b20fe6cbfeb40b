"""One turn of an agent loop: request, call, recover, record."""

from functools import cached_property
from typing import Any

from ctxlab.core.blocks import Block, to_messages, total
from ctxlab.core.cache import PromptCache
from ctxlab.core.errors import ContextFull, CtxlabError, InvalidMessage
from ctxlab.core.events import Added, Called, Drifted, Gate, Refused
from ctxlab.core.frozen import Json, freeze
from ctxlab.core.protocols import Model
from ctxlab.core.rules import last_reply
from ctxlab.session.conversation import Conversation
from ctxlab.session.messages import checked, closers, with_results_first
from ctxlab.session.pipeline import Gates, level_of, run_stages
from ctxlab.session.requests import build_request
from ctxlab.session.responses import Refusal, refusal_in, sized_by_usage, usage_of

MAX_REFUSALS = 3  # in a row; the third ends the turn
RECOVERY = 4  # the level of the stages that answer a refusal
CUT_OFF = ("max_tokens", "refusal", "model_context_window_exceeded")


class Loop(Conversation):
    def request(self) -> Json:
        """Run the stages, and return the keyword arguments for `client.messages.create`."""
        if not self.view.blocks:
            raise CtxlabError("There is nothing to send yet: append a message first.")
        self.run_stages()
        messages = self.view.messages()
        # What is missing is not logged until it has been sent: the real thing may yet come.
        if missing := self.missing():
            _, end = last_reply(self.view.blocks)
            after_reply = len(to_messages(self.view.blocks[end:]))
            ordered = with_results_first(self.view.blocks, missing)
            messages[len(messages) - after_reply :] = to_messages(ordered)
        return build_request(self.view, messages, self.settings.max_tokens, self.settings.options)

    def run_stages(self) -> None:
        """Raises ContextFull if a stage blocks the request."""
        run_stages(self.policy.stages, self.turn(), self._gates, self.log)

    def missing(self) -> list[Block]:
        """What the API would miss: results for open tool calls, or a turn of the user's."""
        blocks, last_call = self.view.blocks, self._log.history.last_call
        if results := closers(self.make, blocks):
            return results
        paused = last_call is not None and last_call.stop_reason == "pause_turn"
        if not blocks or (blocks[-1].role == "assistant" and not paused):
            return [self.make.injected("Go on.", "filler")]
        return []

    def record(self, response: Any) -> None:
        """Add the model's response, and anchor the count to its usage, if it has any."""
        response = freeze(response)
        if not isinstance(response, dict) or "content" not in response:
            raise InvalidMessage("record takes the API's Message, or its dict.")
        _, content = checked({"role": "assistant", "content": response["content"]})
        reported = response.get("usage") or {}
        usage = usage_of(reported)
        iterations = tuple(map(usage_of, reported.get("iterations") or ()))
        last = iterations[-1] if iterations else usage  # a sum of iterations is no context size
        reply = sized_by_usage(self.make.message("assistant", content), last.output_tokens)
        stop_reason = str(response.get("stop_reason") or "")

        self.add(self.missing())
        id_ = str(response.get("id") or f"call-{self._log.history.calls + 1}")
        model = str(response.get("model") or self.model)
        if last.context_tokens:
            call = Called(
                id=id_,
                model=model,
                usage=usage,
                context_tokens=last.context_tokens,
                recorded=True,
                stop_reason=stop_reason,
                iterations=iterations,
                gates=self._take_gates(),
            )
        else:
            call = self.estimated_call(id_, model, total(reply), stop_reason)
        self.log(call, *([Added(blocks=tuple(reply))] if reply else []))
        if stop_reason in CUT_OFF:  # its tool calls may look whole, and lack arguments
            self.add(closers(self.make, self.view.blocks))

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
        """Stage 4. True if `error` was an overflow, room was made, and a retry is worth it."""
        refusal = refusal_in(error)
        if refusal is None:
            return False
        self._learn(refusal)
        if self._log.history.refusals >= MAX_REFUSALS:
            return False
        # A policy with no recovery stage can still run its others against the real limit.
        stages = [stage for stage in self.policy.stages if level_of(stage) == RECOVERY]
        try:
            return run_stages(stages or self.policy.stages, self.turn(True), self._gates, self.log)
        except ContextFull:
            return False

    def ask(self, model: Model) -> Json:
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
                raise ContextFull(
                    f"The API refused {self.tokens:,} tokens, and no more room could be made."
                ) from error
            self.record(response)
            return response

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
