"""Making room, and going back: the commands that Claude Code has too."""

from collections.abc import Sequence

from ctxlab.analysis.sheet import Line
from ctxlab.core.blocks import Block
from ctxlab.core.errors import CompactionFailed, CtxlabError
from ctxlab.core.events import Added, Edited
from ctxlab.kernel import arguments
from ctxlab.kernel.commands.base import Parts, note, quoted, reloaded, said
from ctxlab.kernel.desk import Desk
from ctxlab.session import Session
from ctxlab.session.session import Rewind
from ctxlab.speakers import own_words
from ctxlab.stages.compaction.plan import NOTHING_NEW
from ctxlab.summary.instructions import topics_in
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted
from ctxlab.text.words import words

SUMMARISED_PROMPTS = (
    "A summary has replaced the earlier prompts, so /rewind N cannot reach them. /recall searches "
    "them. To try a compaction and take it back, use /fork before it and /back after."
)
REWINDS: dict[str, Rewind] = {
    "restore": "restore",
    "from": "summarize-from",
    "up-to": "summarize-up-to",
}
LISTED = 10  # conversations


def compact(desk: Desk, instructions: str) -> Parts:
    """/compact [INSTRUCTIONS]
    Replace the history by a summary, now.
    With no model, instructions are matched as topics: keep the schema, or drop the logging.
    """
    try:
        compacted = desk.session.compact(instructions)
    except CompactionFailed as error:
        if str(error) != NOTHING_NEW:
            raise
        yield said(NOTHING_NEW)  # a cell that is run twice should go on
        if instructions:
            yield note("To try several instructions, use /fork before each, and /back after.")
        return
    yield from reloaded(desk.session, compacted)
    session = desk.session
    if session.summarizer is None:
        yield from _how_instructions_were_read(instructions)
        again = " It can even bring back what an earlier summary left out, which no model can."
        yield note(
            "No model wrote this summary. It quotes from the whole conversation, so it keeps more "
            f"of your words than a model's would.{again * bool(session.trace.compactions[1:])}"
        )
    yield note("/show summary reads what was written.")


def _how_instructions_were_read(instructions: str) -> Parts:
    for aim, clauses in zip(("keep", "drop"), topics_in(instructions), strict=True):
        if topics := [f"“{one_line(clause, 80)}”" for clause in clauses if clause.strip()]:
            yield note(f"Taken as something to {aim}, and matched by words: {', '.join(topics)}")
    if "only" in words(instructions):
        yield note("“Only” needs a model to be understood. To leave something out, say drop.")


def clear(desk: Desk, _: str) -> Parts:
    """/clear
    Start afresh, with only CLAUDE.md and memory.
    """
    session, start = desk.session, desk.bench.steps
    session.clear()
    done = next(event for event in desk.bench.since(start) if isinstance(event, Edited))
    way_back = " /resume goes back." if session.resumable else ""
    yield said(f"Cleared: {done.tokens_before:,} → {done.tokens_after:,} tokens.{way_back}")
    yield from reloaded(session, done)


def resume(desk: Desk, text: str) -> Parts:
    """/resume [N]
    Go back to the conversation that /clear left last, or to another one from its list.
    """
    session, progress = desk.session, desk.bench.progress
    left, place = _left_behind(session), progress.place
    if not left:
        raise CtxlabError("There is no earlier conversation to resume.")
    number = arguments.count(text) if text else len(left)
    if not 1 <= number <= len(left):
        raise CtxlabError(f"There is no conversation {number}; {len(left)} can be resumed.")
    step, resumable = left[number - 1], [each.step for each in session.resumable]
    if step in resumable:
        session.resume(resumable.index(step))
    else:
        _undo_rewind(session, step)
    yield said(f"Resumed, with {counted(len(session.view.messages()), 'message')}.")
    yield from _first_and_last(session.view.blocks)
    if (then := session.trace.view_at(step - 1).tokens) != session.tokens:
        yield note(
            f"It held {then:,} tokens then. The setup, such as CLAUDE.md, has changed since."
        )
    yield from _others(session)
    if progress.place != place:
        yield note("The script and the files that it edits are back at that point too.")


def rewind(desk: Desk, text: str) -> Parts:
    """/rewind [N [restore | from | up-to] | undo]
    List your prompts, go back to just before prompt N, or summarise from it or up to it.
    The script and the files that it has edited go back too. CLAUDE.md and memory stay.
    """
    session, progress = desk.session, desk.bench.progress
    prompts, place = session.prompts, progress.place
    summaries = {block.id for block in session.view.blocks if block.kind == "summary"}
    if not text:
        yield from _list_prompts(desk, has_summary=bool(summaries))
        return
    if text.lower() == "undo":
        if not (rewinds := _rewinds(session)):
            raise CtxlabError("There is no rewind to undo.")
        _undo_rewind(session, rewinds[-1])
        yield said(f"The rewind is undone, and the context is back at {session.tokens:,} tokens.")
        return
    first, *way = text.split(maxsplit=1)
    number, how = (
        arguments.count(first),
        arguments.choice("".join(way) or "restore", REWINDS, "way"),
    )
    if not 1 <= number <= len(prompts):
        why = f" {SUMMARISED_PROMPTS}" if summaries else ""
        raise CtxlabError(f"There is no prompt {number}; the context holds {len(prompts)}.{why}")
    prompt = session.rewind(number - 1, REWINDS[how])
    lead = "Back to just before" if how == "restore" else f"Summarised {how.replace('-', ' ')}"
    yield said(f"{lead} prompt {number}{'.' if desk.hides_text else ':'}")
    yield from quoted(one_line(prompt))
    if how == "restore" and not summaries <= {block.id for block in session.view.blocks}:
        yield note("That was before a compaction, so the messages that it replaced are back.")
    also = "" if progress.place == place else "The script and its edits went back too. "
    yield note(f"{also}/rewind undo takes this back.")


def _list_prompts(desk: Desk, has_summary: bool) -> Parts:
    prompts = desk.session.prompts
    besides = ", besides the summary" * has_summary
    yield said(f"The context holds {counted(len(prompts), 'prompt')} of yours{besides}.")
    for number, block in enumerate(prompts, 1):
        if desk.hides_text:  # the quotation is left out, and its number with it
            yield Line("item", f"block {block.id}, {counted(block.tokens, 'token')}", f"{number}.")
        yield Line("quote", one_line(own_words(block), 90), f"{number}.")
    if prompts:
        yield note("/rewind N goes back to just before prompt N.")
    if has_summary:
        yield note(SUMMARISED_PROMPTS)
    if _rewinds(desk.session):
        yield note("/rewind undo takes back the last rewind, also one that summarised.")


def _rewinds(session: Session) -> list[int]:
    """The step of each rewind that has not been undone."""
    steps: list[int] = []
    for step, event in enumerate(session.trace.events):
        if isinstance(event, Edited) and event.stage == "/rewind":
            steps.append(step)
        elif isinstance(event, Edited) and event.numbers.get("step") in steps:
            steps.remove(int(event.numbers["step"]))
    return steps


def _undo_rewind(session: Session, step: int) -> None:
    # The session keeps what a /resume leaves, so that whatever was said since can be resumed too.
    went_on = any(isinstance(event, Added) for event in session.trace.events[step:])
    command = "/resume" if went_on else "/rewind undo"
    session.conversation.restore(step, command, "The user undid a rewind.")


def _left_behind(session: Session) -> list[int]:
    """The step at which each conversation that /resume can go back to was left."""
    return [*_rewinds(session), *(each.step for each in session.resumable)]


def _others(session: Session) -> Parts:
    """The conversations that can still be resumed, each with its number."""
    trace, left = session.trace, list(enumerate(_left_behind(session), 1))
    if left:
        yield said("You can also go back to:")
    for number, step in left[-LISTED:]:
        view = trace.view_at(step - 1)
        size = f"{counted(len(view.messages()), 'message')}, {view.tokens:,} tokens"
        yield Line("item", f"{size}, left by {trace.events[step].stage}", f"/resume {number}:")
        yield from _first_and_last(view.blocks)


def _first_and_last(blocks: Sequence[Block]) -> Parts:
    """The prompts that tell a conversation from others. Two branches share their first."""
    prompts = [one_line(own_words(block), 90) for block in blocks if block.kind == "prompt"]
    if prompts:
        yield Line("quote", prompts[0], "First:" if prompts[1:] else "")
    if prompts[1:]:
        yield Line("quote", prompts[-1], "Last:")
