"""Keeps a session in step with a caller who holds the history, and sends all of it each time.

For each call, the mirror finds how many of the leading messages the session has had already.

- All of them: it appends the rest.
- Only some: the caller has edited their list, so the session goes back to that point first. The
  branch that it leaves is remembered, with its summaries and pins, in case the caller returns.
- None, and no other message either: it is a side call, such as one for a title, and goes out
  untouched. If a later call continues it, it was a new conversation, and the session follows.

What the session held before its first call counts as had too (resuming.py), and so does a prompt
that it was just given directly (beside.py).
"""

from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from ctxlab.api.budget import request_tokens
from ctxlab.api.markers import without_markers
from ctxlab.api.messages import checked
from ctxlab.api.options import check_options
from ctxlab.core import rules
from ctxlab.core.blocks import content_of
from ctxlab.core.errors import InvalidMessage
from ctxlab.core.frozen import Json, freeze, thaw
from ctxlab.core.protocols import Model
from ctxlab.session.beside import Beside
from ctxlab.session.conversation import Conversation
from ctxlab.session.resuming import Earlier, digest_of
from ctxlab.session.settings import system_blocks, tool_blocks
from ctxlab.session.writers import LoopClient

# The options that bear on the cache or on the reply's size, and so are the session's to know.
SHARED_OPTIONS = ("thinking", "cache_control", "tool_choice", "output_config")
TOOL_CHANGES = ("tool_addition", "tool_removal")  # from the tool runner; no summary can hold them
REMEMBERED = 8  # branches, and side calls


class Seen(NamedTuple):
    """One of the caller's messages, which the session has had."""

    message: Any  # as the caller last sent it, so that an unchanged one is quick to recognise
    meaning: bytes
    step: int  # where the log was before it


class Branch(NamedTuple):
    seen: list[Seen]
    end: int  # the step at which the session left it


class Mirror:
    """The `Manager` of api/middleware.py. The three functions are the session's own."""

    def __init__(
        self,
        conversation: Conversation,
        loop: LoopClient,
        request: Callable[[], Json],
        record: Callable[[Any], None],
        recover: Callable[[BaseException], bool],
    ) -> None:
        self._conversation, self._loop = conversation, loop
        self._request, self._record, self.recover = request, record, recover
        self._seen: list[Seen] = []
        self._left: deque[Branch] = deque(maxlen=REMEMBERED)
        self._side_calls: deque[list[bytes]] = deque(maxlen=REMEMBERED)
        self._head: Any = None
        self._beside = Beside(conversation)
        self._earlier: Earlier | None = None  # until a call is seen to continue it
        self._only_warms_cache = False

    def is_side_call(self, body: Json) -> bool:
        messages = list(body["messages"])
        self._take_over_earlier(messages)
        if not self._seen:
            return not body["max_tokens"]  # 0 warms the cache, with a message that will not stay
        if _recognised(messages[:1], self._seen):
            return False
        meanings = [_meaning(message) for message in messages]
        branches = [self._seen, *(branch.seen for branch in self._left)]
        shares = not {seen.meaning for branch in branches for seen in branch}.isdisjoint(meanings)
        continues = any(meanings[: len(side)] == side != meanings for side in self._side_calls)
        line = self._conversation.view.setup.limits.compact_at
        if shares or continues or request_tokens(freeze(body)) >= line:
            return False
        self._side_calls.append(meanings)
        return True

    def manage(self, body: Json, call: Model, options: Json) -> Json:
        check_options({key: value for key, value in body.items() if key != "messages"})
        self._loop.call, self._loop.options = call, options
        self._only_warms_cache = body["max_tokens"] == 0
        messages, to_continue = self._split_off_prefill(list(body["messages"]), body["model"])
        with self._conversation.log.transaction():
            self._follow(body, messages)

        ours = self._request()
        managed = body | {key: ours[key] for key in ("system", "tools") if key in ours}
        managed["messages"] = [*ours["messages"], *to_continue]
        if ours["max_tokens"] < body["max_tokens"]:  # the window has no room for more
            managed |= {key: ours[key] for key in ("max_tokens", "thinking") if key in ours}
        return managed

    def record(self, response: Any) -> None:
        """Add the reply. The caller will send it back, and it must not be appended twice."""
        if self._only_warms_cache:
            return
        step = len(self._conversation.log.events)
        reply = {"role": "assistant", "content": freeze(response)["content"]}
        try:
            self._record(response)
        finally:  # a full disk raises, although the session has the reply
            if len(self._conversation.log.events) > step and checked(reply)[1]:
                self._seen.append(Seen(reply, _meaning(reply), step))

    def _take_over_earlier(self, messages: list[Any]) -> None:
        """If the messages continue what the session held before, remember them as seen."""
        if not (self._seen or self._earlier) and self._conversation.view.blocks:
            self._earlier = Earlier(self._conversation)
        if self._earlier is None or _recognised(messages[:1], self._seen):
            return
        steps, end = self._earlier.had(messages)
        if seen := [
            Seen(thaw(m), _meaning(m), step) for m, step in zip(messages, steps, strict=False)
        ]:
            if end == len(self._conversation.log.events):
                self._seen = seen
            else:  # the session has gone on from there, so it will have to go back
                self._left.append(Branch(seen, end))
            self._earlier = None

    def _split_off_prefill(self, messages: list[Any], model: str) -> tuple[list[Any], list[Any]]:
        """The history, and the start of a reply at its end that the model is to continue."""
        end = len(messages)
        while end > 1 and freeze(messages[end - 1]).get("role") == "assistant":
            end -= 1
        tail = thaw(freeze(messages[end:]))
        if not tail or (
            self._conversation.is_paused and _recognised(messages, self._seen) == len(messages)
        ):
            return messages, []
        on_server = any(b["type"].endswith("_tool_use") for b in content_of(tail[-1]))
        if not (on_server or rules.takes_prefill(model)):
            return messages, []  # the API would refuse it, so the session adds a turn after it
        for message in tail:
            if isinstance(message["content"], list):
                message["content"] = list(map(without_markers, message["content"]))
        return messages[:end], tail

    def _follow(self, body: Json, messages: list[Any]) -> None:
        """Take over the caller's settings, and bring the session to their history."""
        conversation, log = self._conversation, self._conversation.log
        current = Branch(self._seen, len(log.events))
        branch, same = current, _recognised(messages, self._seen)
        for other in self._left:
            could_be_longer = _recognised(messages[same : same + 1], other.seen[same : same + 1])
            if could_be_longer and (count := _recognised(messages, other.seen)) > same:
                branch, same = other, count
        new = [checked(message) for message in messages[same:]]  # a bad one changes nothing

        went_back = branch is not current or same < len(branch.seen)
        head_before, self._head = self._head, None  # so that a failure leaves it to be set again
        head = self._take_settings(body, head_before)
        self._beside.look()
        if went_back:
            point = branch.seen[same].step if same < len(branch.seen) else branch.end
            listed = [digest_of(*message) for message in new]
            self._go_back(point, self._beside.pins_in_context(listed) if same else [])

        # Thinking was signed over the history that the session sent, which may now be another.
        left_out = {seen.meaning for seen in branch.seen[same:]}
        is_stale = went_back and rules.binds_thinking(body["model"])
        is_stale = is_stale and (
            conversation.history.was_edited
            or not left_out.isdisjoint(map(_meaning, messages[same:]))
        )
        added = []
        for message, (role, content) in zip(messages[same:], new, strict=True):
            meaning = digest_of(role, content)
            step = self._beside.step_of(meaning)
            if step is None or went_back:
                step = len(log.events)
                content = [b for b in content if not (is_stale and "thinking" in b["type"])]
                changes_tools = any(block["type"] in TOOL_CHANGES for block in content)
                conversation.append(role, content, changes_tools or self._beside.is_pinned(meaning))
            added.append(Seen(thaw(message), meaning, step))
        self._beside.done()

        if went_back:
            others = [other for other in self._left if other is not branch]
            self._left = deque([*others, current], maxlen=REMEMBERED)
            self._seen = branch.seen[:same]
        self._seen += added
        self._head = head

    def _go_back(self, step: int, pins: list[list[Json]]) -> None:
        """Go back to `step`, but keep these pins, which the caller cannot send again."""
        self._conversation.restore(step, "caller", "The caller sent another history from here on.")
        for content in pins:
            if content not in self._beside.pins_in_context([]):
                self._conversation.append("user", content, pin=True)

    def _take_settings(self, body: Json, head_before: Any) -> Any:
        """Configure the session as the call is. Returns the call's system prompt and tools."""
        conversation, system = self._conversation, body.get("system") or ""
        settings = {
            "model": body["model"],
            "max_tokens": body["max_tokens"] or conversation.settings.max_tokens,
            "options": {key: thaw(body[key]) for key in SHARED_OPTIONS if body.get(key)},
            "system_is_text": isinstance(system, str),
        }
        is_logged = conversation.view.setup.model == conversation.settings.model
        if not is_logged or any(
            getattr(conversation.settings, k) != v for k, v in settings.items()
        ):
            conversation.configure(**settings)
        head = freeze([body.get("tools") or [], system])
        if head != head_before:
            make = conversation.make
            conversation.use_head([*tool_blocks(make, head[0]), *system_blocks(make, head[1])])
        return head


def _recognised(messages: list[Any], seen: list[Seen]) -> int:
    """How many leading messages are those in `seen`."""
    for at, (message, earlier) in enumerate(zip(messages, seen, strict=False)):
        if message != earlier.message:
            if _meaning(message) != earlier.meaning:
                return at
            seen[at] = earlier._replace(message=thaw(message))
    return min(len(messages), len(seen))


def _meaning(message: Any) -> bytes:
    try:
        return digest_of(*checked(message))
    except InvalidMessage:  # it is refused, with its reason, if it is ever appended
        return b""
