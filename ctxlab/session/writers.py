"""Binds a summariser to a session, as the `Writer` that stages are given."""

import inspect
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal

from ctxlab.api import summarizer as asking
from ctxlab.api.budget import request_tokens
from ctxlab.api.client import Caller
from ctxlab.api.markers import Markers
from ctxlab.api.options import with_reply_within
from ctxlab.api.responses import Response
from ctxlab.api.summarizer import ModelSummarizer
from ctxlab.core import rules
from ctxlab.core.blocks import Block, text_block, to_messages
from ctxlab.core.errors import CtxlabError
from ctxlab.core.frozen import Json
from ctxlab.core.protocols import Model, Summarizer
from ctxlab.core.view import common_prefix
from ctxlab.session.conversation import Conversation
from ctxlab.session.requests import request_with
from ctxlab.session.settings import Settings
from ctxlab.stages.mend import mended, users_turn
from ctxlab.stages.writer import Assignment, TooLongToRead, Writer, function_writer

# What `summarizer=` and `note_taker=` take.
Choice = Summarizer | Writer | Literal["model"] | None


@dataclass(repr=False)
class LoopClient:
    """How the agent loop last called its model. A summariser's request must be like that one."""

    call: Model | None = None
    options: Json = field(default_factory=dict)  # such as the betas and servers that tools need


def check_choice(choice: object) -> None:
    if not (choice is None or choice == "model" or isinstance(choice, Writer) or callable(choice)):
        raise CtxlabError(
            'A summarizer is a function of (messages, budget, instructions), or "model".'
        )
    if inspect.isfunction(choice):  # say so now, and not at a compaction hours later
        try:
            inspect.signature(choice).bind([], budget=0, instructions="")
        except TypeError as error:
            raise CtxlabError(
                "A summarizer is called as f(messages, budget=…, instructions=…), "
                f"so give its parameters those names: {error}."
            ) from None


def writer_for(
    choice: Choice, conversation: Conversation, loop: LoopClient, notes: bool = False
) -> Writer | None:
    """The writer for a session's `summarizer` or `note_taker`. None stands for the keyless one."""
    if choice is None or isinstance(choice, Writer):
        return choice
    if isinstance(choice, ModelSummarizer):
        call = Caller(choice.client, choice.budget)
        write = partial(_write, conversation, call, loop.options, choice.model, choice.notes)
        return Writer(write, "context", is_live=True)
    if isinstance(choice, str):
        write = partial(_write, conversation, loop.call or _no_client, loop.options, None, notes)
        return Writer(write, "context", is_live=True, backed_up=True)
    return function_writer(choice)


def _no_client(request: Json) -> Json:
    raise CtxlabError('summarizer="model" has no client until send, ask or wrap has made a call')


def _write(
    conversation: Conversation,
    call: Model,
    options: Json,
    model: str | None,
    notes: bool,
    job: Assignment,
) -> str:
    """Have a model write the summary or the notes, and log its calls."""
    settings = conversation.settings
    settings = replace(settings, model=model or settings.model, options=settings.options | options)
    if conversation.about.source == "replay":  # the model never saw this context
        job = replace(job, blocks=[block for block in job.blocks if block.kind != "thinking"])
    prompt = asking.prompt_for(
        job.budget, job.instructions, asking.NOTES if notes else asking.SUMMARY
    )

    def log_call(response: Response) -> None:  # it was paid for, whatever becomes of its text
        conversation.log.add(response.as_event("notes" if notes else "summary", job.view.tokens))

    return asking.ask_for_text(call, summary_request(job, settings, prompt), log_call)


def summary_request(job: Assignment, settings: Settings, prompt: str) -> Json:
    """The request for a summary. It starts as the agent's own did, and ends with `prompt`."""
    view, needed = job.view, asking.reply_tokens(job.budget, settings.model)
    settings = replace(settings, max_tokens=max(settings.max_tokens, needed))
    request = request_with(to_messages(_sendable(job, settings.model)), view, settings, Markers())
    asking.add_prompt(request, prompt)

    undercount = view.tokens / max(1, view.tokens - view.drift)
    room = view.setup.limits.window - round(request_tokens(request) * undercount)
    if room < (needed - asking.SLACK) * 3 // 4:
        raise TooLongToRead("the window leaves no room for a summary")
    return with_reply_within(request, room)


def _sendable(job: Assignment, model: str) -> list[Block]:
    """The blocks as a request of their own, in which no call is open and no thinking is stale."""
    blocks, make = job.blocks, job.make
    is_prefix = common_prefix(job.view.blocks, blocks) == len(blocks)
    if not is_prefix or (job.history.was_edited and model != make.model):
        blocks = [block for block in blocks if block.kind != "thinking"]
    # With a reply after them, `mended` closes every call. That reply is then taken off again.
    end = [users_turn(make, opens=False), *make.message("assistant", [text_block(".")])]
    whole = [block for block in mended([*blocks, *end], make) if block not in end]
    return rules.without_stale_thinking(blocks, whole, model) or end[:1]
