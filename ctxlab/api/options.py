"""A request's options: which there are, which ctxlab cannot work with, and how they are fitted."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches

import msgspec
from msgspec import Struct

from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json, freeze

SMALLEST_THINKING_BUDGET = 1_024
# What `messages.create` takes, with or without betas. A test holds this to the installed SDK.
KNOWN = frozenset(
    """betas billing_policy cache_control compaction container context_management diagnostics
    extra_body extra_headers extra_query fallback_credit_token fallbacks inference_geo max_tokens
    mcp_servers messages metadata model output_config resumption server_timeout_minutes
    service_tier speed stop_sequences stream system thinking thread timeout tool_choice tools
    user_profile_id workspace_id""".split()  # noqa: SIM905
)
SERVER_COMPACTION = (
    "Server-side compaction hides the history that ctxlab manages, so use one or the other."
)


class _Typed(Struct):
    type: str


class _Thinking(_Typed):
    budget_tokens: int | None = None


class _ContextManagement(Struct):
    edits: list[_Typed] | None = None


class _Shapes(Struct):
    """The options that ctxlab reads, as far as it reads them."""

    thinking: _Thinking | None = None
    context_management: _ContextManagement | None = None
    tool_choice: _Typed | None = None
    cache_control: _Typed | None = None
    output_config: dict[str, object] | None = None


def check_names(names: Iterable[str], settings: Collection[str]) -> None:
    """Refuse a keyword that looks like a slip for one of `settings`, or for a request's option.

    Any other unknown keyword passes, since it may be meant for a newer SDK or another model.
    """
    choices = sorted({*settings, *KNOWN})
    for name in names:
        if name in choices:
            continue
        near = get_close_matches(name.lower(), choices, n=1, cutoff=0.7)
        near += [each for each in settings if each in name.split("_") or name in each.split("_")]
        if near:
            raise CtxlabError(f"There is no setting {name!r}; did you mean {near[0]!r}?")


def check_options(options: Json) -> None:
    """Refuse malformed options, and those under which the model would not see what the log says."""
    extra = options.get("extra_body") or {}
    if not isinstance(extra, dict):
        raise CtxlabError(f"extra_body is a dict, not {type(extra).__name__}.")
    options = {**options, **extra}
    # The SDK's `omit` and `not_given` are false, and stand for an option that is left out.
    given = {name: freeze(options[name]) for name in _Shapes.__struct_fields__ if options.get(name)}
    try:
        shapes = msgspec.convert(given, _Shapes)
    except msgspec.ValidationError as error:
        raise CtxlabError(f"An option is malformed: {str(error).replace('$.', '')}.") from None
    if options.get("thread"):
        raise CtxlabError(
            "A server-held thread hides the history that ctxlab manages, so leave `thread` out, "
            "or give the tool runner thread=False."
        )
    edits = (shapes.context_management and shapes.context_management.edits) or ()
    if options.get("compaction") or any(edit.type.startswith("compact") for edit in edits):
        raise CtxlabError(SERVER_COMPACTION)
    if "messages" in options:
        raise CtxlabError("A session sends its own messages; add each with session.append.")


def with_reply_within(request: Json, tokens: int) -> Json:
    """The request with `max_tokens` at most `tokens`, and a thinking budget that is under it."""
    max_tokens = min(request["max_tokens"], tokens) if tokens > 0 else request["max_tokens"]
    request = {**request, "max_tokens": max_tokens}
    thinking = request.get("thinking")
    if (
        not isinstance(thinking, dict)
        or (budget := thinking.get("budget_tokens") or 0) < max_tokens
    ):
        return request
    # A new budget makes the cache rewrite the messages. Halving it keeps the changes few.
    while budget > max_tokens * 3 // 4:
        budget //= 2
    budget = max(budget, SMALLEST_THINKING_BUDGET)
    fitted = {**thinking, "budget_tokens": budget} if budget < max_tokens else {"type": "disabled"}
    return {**request, "thinking": fitted}
