"""What a session does when the API refuses a request.

Most refusals say "too long". Those go to the policy's stages of level 4, after the session has
taken the API's word for the size and the limit. A few others have one repair each.
"""

from dataclasses import replace as with_fields

from msgspec.structs import replace

from ctxlab.api import refusals
from ctxlab.api.refusals import Overflow
from ctxlab.core.blocks import Block, content_of, text_block
from ctxlab.core.errors import ContextFull
from ctxlab.core.events import Drifted, Edited, Event, Refused
from ctxlab.core.frozen import Json
from ctxlab.core.rules import MANY_IMAGES, last_reply
from ctxlab.session.pipeline import BLOCKING, RECOVERY, Pipeline, level_of
from ctxlab.speakers import as_reminder
from ctxlab.stages import BlockRequest, Turn
from ctxlab.stages.block import after_last_refusal, cause

MAX_REFUSALS = 3  # in a row; the third ends the turn
REAL_LIMIT = "The API's real limit is"


def recover(error: BaseException, pipeline: Pipeline, turn: Turn) -> bool:
    """Repair the context after `error`. True if a retry is worth it, False for any other error.

    Raises ContextFull if the request was too long, and no room could be made.
    """
    if (overflow := refusals.overflow_in(error)) is not None:
        recover_from_overflow(overflow, pipeline, turn, error)
        return True
    if refusals.is_about_stale_thinking(error):
        return pipeline.conversation.drop_thinking(
            "The API was sent another history than the log's"
        )
    events: list[Event] = []
    if refusals.is_about_system_role(error):
        events = _system_messages_as_reminders(turn)
    elif refusals.is_about_many_images(error) and pipeline.conversation.settings.policy.stages:
        events = _fewer_images(turn)
    if events:
        pipeline.commit("recovery", events, turn)
    return bool(events)


def recover_from_overflow(
    overflow: Overflow, pipeline: Pipeline, turn: Turn, error: BaseException | None = None
) -> None:
    """Make room after a request that was too long, or raise ContextFull."""
    _learn_from(overflow, pipeline)
    if not _make_room(overflow, pipeline, with_fields(turn, refused=True)):
        raise ContextFull(_give_up(pipeline, turn)) from error


def _learn_from(overflow: Overflow, pipeline: Pipeline) -> None:
    """Take the API's word for the size and the limit, so that the next turn is not refused too."""
    conversation = pipeline.conversation
    view, log = conversation.view, conversation.log
    with log.transaction():
        if overflow.tokens and overflow.tokens != view.tokens:
            rule = f"The API counted {overflow.tokens:,} tokens, not {view.tokens:,}."
            log.add(Drifted(tokens=overflow.tokens - view.tokens, rule=rule))
        window = view.setup.limits.window
        numbers: dict[str, float] = {"tokens": view.tokens, "line": overflow.limit or window}
        log.add(Refused(rule=f"The API refused {view.tokens:,} tokens.", numbers=numbers))
        if overflow.limit and overflow.limit < window:
            conversation.configure(f"{REAL_LIMIT} {overflow.limit:,}.", window=overflow.limit)


def _make_room(overflow: Overflow, pipeline: Pipeline, turn: Turn) -> bool:
    if turn.history.refusals >= MAX_REFUSALS:
        return False
    # The next request lowers `max_tokens` to what is left. If that was tried, the count that the
    # server gave was only a lower bound.
    if overflow.fits and turn.history.refusals == 1:
        return True
    pipeline.conversation.close_open_calls()
    stages = pipeline.conversation.settings.policy.stages
    # A policy with no recovery stage can still run its others against the real limit.
    level = RECOVERY if RECOVERY in map(level_of, stages) else None
    try:
        return pipeline.run(stages, turn, only_level=level)
    except ContextFull:
        return False


def _give_up(pipeline: Pipeline, turn: Turn) -> str:
    """Set aside what would have every later request refused too. Returns why there is no room."""
    failure = turn.history.last_failure
    why = f"The API refused {turn.tokens:,} tokens, and no more room could be made"
    if BLOCKING in map(level_of, pipeline.conversation.settings.policy.stages):
        events = after_last_refusal(turn)
        if events:
            pipeline.commit(BlockRequest.name, events, turn)
        if any(isinstance(event, Edited) for event in events):
            return f"{why}. The new message stays in the log but is left out from now on."
    detail = f" Its error was: {failure.detail}" if failure and failure.detail else ""
    return f"{why}: {cause(turn, [])}.{detail}"


def _system_messages_as_reminders(turn: Turn) -> list[Event]:
    """For a model that takes no `system` message: say the same in the user's role."""
    copies = [
        replace(turn.make.changed(block, text_block(as_reminder(block.text))), role="user")
        for block in turn.blocks
        if block.role == "system"
    ]
    rule = "This model takes no system message, so they became reminders."
    return turn.swap("mended", copies, rule, messages=len(copies)) if copies else []


def _fewer_images(turn: Turn) -> list[Event]:
    """Take the oldest images out. With few enough in a request, large ones are allowed again."""
    _, read_until = last_reply(turn.blocks)
    counts = [sum(map(_is_image, [b.data, *_parts(b)])) for b in turn.blocks]
    if sum(counts) <= MANY_IMAGES:
        return []
    # Down to half of the limit, so that the next image does not break the cache again.
    surplus = sum(counts) - min(MANY_IMAGES, max(MANY_IMAGES // 2, sum(counts[read_until:])))
    blocks, left = list(turn.blocks), surplus
    for at in sorted(range(len(blocks)), key=lambda at: blocks[at].pinned):
        if counts[at] and left:
            blocks[at] = _without_images(turn, blocks[at], min(left, counts[at]))
            left -= min(left, counts[at])
    rule = (
        f"The API refused large images among {sum(counts)}, so the oldest {surplus} were left out."
    )
    return turn.edit("set-aside", blocks, rule, images=surplus)


def _without_images(turn: Turn, block: Block, count: int) -> Block:
    """A copy of an image, or of a result, with a marker in place of its first `count` images."""
    marker = f"[An image was left out. {turn.where_to_find(block.whole_id)}]"
    if _is_image(block.data):
        return turn.make.injected(marker, "reminder")
    images = [at for at, part in enumerate(_parts(block)) if _is_image(part)][:count]
    parts = [text_block(marker) if at in images else part for at, part in enumerate(_parts(block))]
    return turn.make.with_content(block, parts)


def _parts(block: Block) -> list[Json]:
    return content_of(block.data) if block.data.get("type") == "tool_result" else []


def _is_image(data: Json) -> bool:
    return data.get("type") == "image"
