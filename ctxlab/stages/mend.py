"""Brings a list of blocks into line with the API's rules (core/rules.py), whatever made it.

The blocks are read as replies and the gaps between them. A gap is all that the client added.

1. A reply loses what can never be sent back: calls of server tools that will not finish,
   blocks that a fallback voided, and thinking that leads to nothing.
2. A gap is put in order: results, then the user's turn, then system messages.
3. A call with no result gets a placeholder, and a result with no call becomes plain text.
4. What may not follow an unfinished server tool moves in front of it.
"""

from collections.abc import Sequence
from itertools import groupby

from msgspec.structs import replace

from ctxlab.core import rules
from ctxlab.core.blocks import Block
from ctxlab.core.rules import call_id, is_answer, is_client_call
from ctxlab.stages.maker import Maker

NOT_RUN = "This call was cut off, so it was not run."
NO_RESULT = "This call was interrupted. It has no result, and may or may not have run."


def mended(blocks: Sequence[Block], make: Maker, paused: bool = False) -> list[Block]:
    """`blocks` in a form that the API takes. Its end is left for `required_fillers` to complete.

    `paused` says that the server will continue the last reply.
    """
    blocks = _without_unsendable(blocks, make, paused)
    replies, gaps = _replies_and_gaps(blocks)
    running: set[str] = set()
    waiting: set[str] = set()  # server tools that have not finished
    free_gap = gaps[0]  # the latest gap in which more than results may stand
    for reply, gap in zip(replies, gaps, strict=True):
        is_last = gap is gaps[-1]
        calls = [block for block in reply if is_client_call(block)]
        results, others = _sorted_out(gap, {*map(call_id, calls), *running}, make)
        running = (running - results.keys()) | rules.running_calls(list(results.values()))
        if not is_last:
            results |= {
                call_id(c): placeholder(make, c) for c in calls if call_id(c) not in results
            }
        waiting |= {call_id(b) for b in reply if b.kind == "call" and not is_client_call(b)}
        waiting -= {call_id(block) for block in reply if block.kind == "result"}
        gap[:] = results.values()
        if not waiting and not (paused and is_last):
            free_gap = gap
        free_gap += others

    result: list[Block] = []
    for reply, gap in zip(replies, gaps, strict=True):
        needs_user = gap is not gaps[-1] and (gap or not reply)  # a paused reply may lack one
        if needs_user and all(block.role == "system" for block in gap):
            gap.append(users_turn(make, opens=not reply))
        result += [*reply, *in_order(gap)]
    return result


def in_order(gap: Sequence[Block]) -> list[Block]:
    """Results first and system messages last, each otherwise in the order of arrival."""
    return sorted(gap, key=lambda block: 0 if is_answer(block) else 1 + (block.role == "system"))


def required_fillers(blocks: Sequence[Block], make: Maker, paused: bool) -> list[Block]:
    """What the end still needs before it can be sent: results for open calls, or a user's turn."""
    if calls := rules.open_calls(blocks):
        return [placeholder(make, call) for call in calls]
    _, end = rules.last_reply(blocks)
    if paused or any(block.role == "user" for block in blocks[end:]):
        return []
    return [users_turn(make, opens=not end)]


def placeholder(make: Maker, call: Block) -> Block:
    """An error result for a call that has none. A real result can still replace it."""
    last = make.history.last_call
    was_cut_off = last is not None and last.stop_reason not in ("tool_use", "end_turn", "")
    # A program may have died after its tool ran, and the model must not simply order again.
    text = NOT_RUN if was_cut_off else NO_RESULT
    data = {"type": "tool_result", "tool_use_id": call_id(call), "content": text}
    return replace(make.block("user", {**data, "is_error": True}), origin="filler")


def users_turn(make: Maker, opens: bool) -> Block:
    """A turn in the user's role, for where the API wants one and the user said nothing."""
    return make.injected("The conversation starts here." if opens else "Go on.", "filler")


def _replies_and_gaps(blocks: Sequence[Block]) -> tuple[list[list[Block]], list[list[Block]]]:
    """Each reply, and the gap after it. The first reply is empty, and its gap is the opening."""
    replies: list[list[Block]] = [[]]
    gaps: list[list[Block]] = [[]]
    for is_reply, group in groupby(blocks, key=lambda block: block.role == "assistant"):
        if is_reply:
            replies.append(list(group))
            gaps.append([])
        else:
            gaps[-1] += group
    return replies, gaps


def _without_unsendable(blocks: Sequence[Block], make: Maker, paused: bool) -> list[Block]:
    """Step 1, and blank text."""
    replies, gaps = _replies_and_gaps([b for b in blocks if not rules.is_blank(b.data)])
    on_server = [b for reply in replies for b in reply if call_id(b) and not is_client_call(b)]
    started = {call_id(block) for block in on_server if block.kind == "call"}
    finished = {call_id(block) for block in on_server if block.kind == "result"}
    going_on = {*map(call_id, replies[-1])} if paused else set()
    sendable = started & (finished | going_on | rules.server_tools_waiting(replies[-1]))

    kept: list[Block] = []
    for reply, gap in zip(replies, gaps, strict=True):
        void = rules.voided_by_fallback([block.data for block in reply])
        reply = [
            _called_directly(block, make)
            if rules.started_by(block) not in {"", *sendable}
            else block
            for at, block in enumerate(reply)
            if at not in void and (is_client_call(block) or call_id(block) in {"", *sendable})
        ]
        while reply and reply[-1].kind == "thinking":
            reply.pop()
        kept += [*reply, *gap]
    return kept


def _called_directly(call: Block, make: Maker) -> Block:
    """A copy of a call that no longer names a server tool which is gone."""
    return make.changed(call, {key: value for key, value in call.data.items() if key != "caller"})


def _sorted_out(
    gap: Sequence[Block], expected: set[str], make: Maker
) -> tuple[dict[str, Block], list[Block]]:
    """A gap's results for the `expected` calls, by call id, and all its other blocks."""
    results: dict[str, Block] = {}
    others: list[Block] = []
    for block in gap:
        if not is_answer(block):
            others.append(block)
        elif call_id(block) in expected and call_id(block) not in results:
            data = rules.without_blanks(block.data)
            results[call_id(block)] = block if data is block.data else make.changed(block, data)
        else:
            others.append(make.as_text(block))
    return results, others
