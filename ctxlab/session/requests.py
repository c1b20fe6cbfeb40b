"""Turns the context into the keyword arguments of `client.messages.create`."""

from ctxlab.api.markers import Markers
from ctxlab.api.options import with_reply_within
from ctxlab.core.blocks import text_of, to_messages, total
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json, thaw
from ctxlab.core.rules import last_reply
from ctxlab.core.view import View
from ctxlab.session.conversation import Conversation
from ctxlab.session.settings import Settings
from ctxlab.stages.mend import in_order, required_fillers


class RequestBuilder:
    def __init__(self, conversation: Conversation) -> None:
        self.conversation = conversation
        self._markers = Markers()

    def build(self) -> Json:
        """The request for the context as it stands."""
        conversation, view = self.conversation, self.conversation.view
        if not view.blocks:
            raise CtxlabError("There is nothing to send yet: append a message first.")
        messages = view.messages()
        # A filler is not logged until it has been sent, because the real thing may yet come.
        if fillers := required_fillers(view.blocks, conversation.make, conversation.is_paused):
            gap = view.blocks[last_reply(view.blocks)[1] :]
            messages[len(messages) - len(to_messages(gap)) :] = to_messages(in_order(gap + fillers))
        sent_before = view.intact - len(view.setup.head)
        unsent = len(view.blocks) + len(fillers) - sent_before if sent_before > 0 else 0
        request = request_with(messages, view, conversation.settings, self._markers, unsent)
        return with_reply_within(request, view.setup.limits.window - view.tokens - total(fillers))


def request_with(
    messages: list[Json], view: View, settings: Settings, markers: Markers, unsent: int = 0
) -> Json:
    """A request for `messages`, with the view's tools and system prompt, and with cache markers.

    The last `unsent` blocks of `messages` were not in the previous request.
    """
    request: Json = {
        "model": settings.model,
        "max_tokens": settings.max_tokens,
        "messages": messages,
        **thaw(settings.options),
    }
    for block in view.setup.head:
        request.setdefault("tools" if block.kind == "tools" else "system", []).append(block.data)
    markers.place(request, view, unsent)
    messages[-2:] = thaw(messages[-2:])  # these are the caller's to edit; the rest are shared
    # A string stays a string, unless it has to carry a marker or other blocks have joined it.
    system = request.get("system", ())
    if settings.system_is_text and len(system) == 1 and system[0].keys() == {"type", "text"}:
        request["system"] = text_of(system[0])
    return request
