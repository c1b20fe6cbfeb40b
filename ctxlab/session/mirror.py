"""Keeps a session in step with a caller who holds the history, and sends all of it each time."""

from typing import Any, NamedTuple

from ctxlab.core.frozen import Json, freeze, thaw
from ctxlab.session.commands import Session
from ctxlab.session.markers import without_markers
from ctxlab.session.messages import check_options, checked
from ctxlab.session.settings import head_blocks

# The options that bear on the cache or on the reply's size, and so on a summariser's request too.
SHARED_OPTIONS = ("thinking", "cache_control", "tool_choice", "output_config")
TOOL_CHANGES = ("tool_addition", "tool_removal")  # from the tool runner; no summary can hold them
MANAGED = ("max_tokens", "messages", "system", "tools", *SHARED_OPTIONS)


class Seen(NamedTuple):
    message: Any  # as the caller last sent it, so that an unchanged one is quick to recognise
    meaning: tuple[str, list[Json]]
    step: int  # where the log was before it


class Mirror:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._seen: list[Seen] = []
        self._head: Any = None

    def follow(self, body: Json) -> None:
        """Take over the caller's settings, and append what is new in their messages."""
        messages = list(body["messages"])
        check_options({key: value for key, value in body.items() if key != "messages"})
        same = self._recognised(messages)
        new = [checked(message) for message in messages[same:]]  # a bad one changes nothing
        edited = same < len(self._seen)
        if edited:
            rule = "The caller sent another history from this point on."
            self.session.restore(self._seen[same].step, "caller", rule)
            del self._seen[same:]
        self._configure(body)
        for message, (role, content) in zip(messages[same:], new, strict=True):
            step = self.session.steps
            # Thinking was signed over the session's history, which has just been left.
            kept = [block for block in content if not (edited and "thinking" in block["type"])]
            changes_tools = any(block["type"] in TOOL_CHANGES for block in kept)
            self.session.append({"role": role, "content": kept}, pin=changes_tools)
            self._seen.append(Seen(thaw(message), _meaning(message), step))

    def request(self) -> Json:
        request = self.session.request()
        return {key: request[key] for key in MANAGED if key in request}

    def record(self, response: Any) -> None:
        """The caller will send this reply back, and it is not to be appended twice."""
        step = self.session.steps
        self.session.record(response)
        reply = {"role": "assistant", "content": freeze(response)["content"]}
        if _meaning(reply)[1]:
            self._seen.append(Seen(reply, _meaning(reply), step))

    def _recognised(self, messages: list[Any]) -> int:
        """How many leading messages the session has had already."""
        for at, (message, seen) in enumerate(zip(messages, self._seen, strict=False)):
            if message != seen.message:
                if _meaning(message) != seen.meaning:
                    return at
                self._seen[at] = seen._replace(message=thaw(message))
        return min(len(messages), len(self._seen))

    def _configure(self, body: Json) -> None:
        session, system = self.session, body.get("system") or ""
        settings = {
            "model": body["model"],
            "max_tokens": body["max_tokens"],
            "options": {key: thaw(body[key]) for key in SHARED_OPTIONS if body.get(key)},
            "system_is_text": isinstance(system, str),
        }
        if any(getattr(session.settings, name) != value for name, value in settings.items()):
            session.configure(**settings)
        head = freeze([system, body.get("tools") or []])
        if head != self._head:
            session.use_head(head_blocks(session.make, *head))
            self._head = head


def _meaning(message: Any) -> tuple[str, list[Json]]:
    """What stays the same when a caller moves their markers, or dumps the SDK's objects."""
    role, content = checked(message)
    return role, [_without_nulls(without_markers(block)) for block in content]


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value
