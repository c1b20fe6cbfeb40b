"""What comes back after a compaction: instructions, the plan, skills and the latest files."""

from collections.abc import Sequence

from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Event, Failed
from ctxlab.core.frozen import well_formed
from ctxlab.stages.compaction.plan import INSTRUCTIONS
from ctxlab.stages.turn import Turn


def read_instructions(turn: Turn) -> tuple[list[Block], list[Event]]:
    """CLAUDE.md and memory, read afresh from the project, and a `Failed` event if they cannot be.

    A file that breaks in mid-session must not stop the work, so the context keeps what it had.
    """
    try:
        found = turn.project.instructions(turn.recipe.topic_files) if turn.project else []
    except CtxlabError as error:
        if not turn.history.calls:
            raise
        return instructions_in_context(turn), [unreadable(error)]
    return [turn.make.injected(item.text, item.origin, item.path) for item in found], []


def instructions_in_messages(turn: Turn) -> tuple[list[Block], list[Event]]:
    """The CLAUDE.md and memory that go among the messages after a compaction."""
    if turn.project is None:  # as in a loaded file: they cannot be read again, so they stay
        return [block for block in turn.blocks if block.origin in INSTRUCTIONS], []
    return read_instructions(turn) if turn.recipe.instructions_in == "messages" else ([], [])


def instructions_in_context(turn: Turn) -> list[Block]:
    """CLAUDE.md and memory, as the context holds them."""
    return [b for b in (*turn.view.setup.head, *turn.blocks) if b.origin in INSTRUCTIONS]


def unreadable(error: CtxlabError) -> Failed:
    rule = "CLAUDE.md or memory could not be read, so the context keeps what it had."
    return Failed(stage="instructions", rule=rule, detail=well_formed(str(error)))


def within(turn: Turn, blocks: Sequence[Block], spare: int) -> list[Block]:
    """As much of these injected blocks as fits in `spare` tokens."""
    fitting: list[Block] = []
    for block in blocks:
        block = block if block.tokens <= spare else _cut_to(turn, block, spare)
        if block.tokens <= spare:
            fitting.append(block)
            spare -= block.tokens
    return fitting


def plan_and_skills(turn: Turn, old: Sequence[Block], spare: int) -> list[Block]:
    """The latest plan, then the invoked skills. The oldest skill is the first to be dropped."""
    latest: dict[tuple[str, str], Block] = {}
    for block in reversed(turn.blocks):
        if block.origin in ("plan", "skill"):
            latest.setdefault((block.origin, block.path if block.origin == "skill" else ""), block)
    hidden = {block.id for block in old if not block.pinned}
    cap = turn.limits.scaled(turn.recipe.skill_tokens)
    for_skills = turn.limits.scaled(turn.recipe.all_skills_tokens)
    back: list[Block] = []
    for block in sorted(latest.values(), key=lambda block: block.origin != "plan"):
        if block.id not in hidden:
            continue
        copy = _cut_to(turn, block, cap if block.origin == "skill" else max(cap, spare // 2))
        for_skills -= copy.tokens if block.origin == "skill" else 0
        if copy.tokens <= spare and for_skills >= 0:
            back.append(copy)
            spare -= copy.tokens
    return back[::-1]


def latest_files(turn: Turn, spare: int) -> list[Block]:
    """The files that were last worked on. One that is too large comes back as its path."""
    if turn.files is None:
        return []
    used = [b.path for b in reversed(turn.blocks) if b.path and (b.tool or b.origin == "file")]
    paths = list(dict.fromkeys(used))
    if turn.recipe.files_by == "modification":
        paths = [path for path in reversed(turn.files.paths()) if path in paths]
    cap = turn.limits.scaled(turn.recipe.file_tokens)
    back: list[Block] = []
    for path in paths:
        block = turn.make.injected(f"{path} was in use. Read it again if needed.", "file", path)
        try:
            text = turn.files.read(path)
        except CtxlabError:  # it is there, but is no text or is far too large
            text = ""
        if text and len(text) < cap * 10:  # beyond that it cannot fit, so do not count it
            whole = turn.make.injected(f"{path}, as it is now:\n{text}", "file", path)
            for_other_paths = block.tokens * (turn.recipe.files - len(back) - 1)
            block = whole if whole.tokens <= min(cap, spare - for_other_paths) else block
        if text is not None and block.tokens <= spare:
            back.append(block)
            spare -= block.tokens
        if len(back) >= turn.recipe.files:
            break
    return back[: turn.recipe.files]


def _cut_to(turn: Turn, block: Block, tokens: int) -> Block:
    """A new copy of an injected block, with its end cut off if it is over `tokens`."""
    text = block.text.removeprefix("<system-reminder>\n").removesuffix("\n</system-reminder>")
    where = f" {turn.where_to_find(block.id)}" if block.id in turn.history.arrivals else ""
    copy = turn.make.injected(text, block.origin, block.path)
    while copy.tokens > tokens and text:
        text = text[: len(text) * max(tokens, 0) // copy.tokens * 9 // 10]
        copy = turn.make.injected(f"{text}\n[Cut short.{where}]", block.origin, block.path)
    return copy
