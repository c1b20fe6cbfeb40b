"""Putting something into the context, and finding out what has become of it."""

from msgspec.structs import replace

from ctxlab.analysis.facts import typed_sentences
from ctxlab.analysis.lookup import ENOUGH, lookup
from ctxlab.analysis.sheet import Line
from ctxlab.analysis.traffic import source_name
from ctxlab.core.events import blocks_of
from ctxlab.core.tokens import count_tokens
from ctxlab.core.trace import Fact
from ctxlab.kernel.arguments import Misused
from ctxlab.kernel.commands import live
from ctxlab.kernel.commands.base import Parts, note, quoted, said
from ctxlab.kernel.desk import Desk
from ctxlab.present.labels import is_recording
from ctxlab.session import Session
from ctxlab.stages.compaction.restore import instructions_in_context
from ctxlab.text.answers import Question
from ctxlab.text.numbers import counted
from ctxlab.text.statement import Statement
from ctxlab.text.words import fold, terms

FOLLOWED = 5  # sentences of one /say
RECALLED = 5  # lines
KEYLESS = (
    "Without /model, summaries quote your words. Lesson 2 shows what a model's summaries lose."
)


def say(desk: Desk, text: str) -> Parts:
    """/say TEXT
    Add a prompt of yours. After /model, the model answers it.
    """
    if not text:
        raise Misused("There is nothing to say")
    _follow(desk.session, text)
    if model := desk.bench.live:
        yield from live.reply(desk, model, text)
        return
    start = desk.bench.steps
    desk.session.append({"role": "user", "content": text})
    block = blocks_of(desk.bench.since(start)[0])[-1]
    own = count_tokens(text, desk.session.model)
    extra = f", plus {block.tokens - own:,} that ctxlab allows for the wrapping of a message"
    yield said(f"Added as block {block.id}: {counted(own, 'token')}{extra * (block.tokens > own)}.")
    if (lines := len(text.splitlines())) > 1:
        yield note(f"It has {lines} lines: the text of /say runs on to the next command.")


def _follow(session: Session, text: str) -> None:
    """Have the Lab follow these sentences, beside the script's facts."""
    if session.about.private:  # a transcript has no script, so the user's are followed anyway
        return
    facts = list(session.about.facts)
    stated = [item for item in typed_sentences(text) if not item.text.endswith((":", "："))]
    for item in stated[:FOLLOWED]:
        if all(fact.text != item.text for fact in facts):
            number = 1 + sum(fact.name.startswith("your sentence") for fact in facts)
            facts.append(Fact(f"your sentence {number}", item.text, item.kind))
    session.about = replace(session.about, facts=tuple(facts))


def ask(desk: Desk, question: str) -> Parts:
    """/ask QUESTION
    Find the line that best answers it, and say if it is in context or what took it away.
    The question does not enter the context. With no model this is a lookup: use the fact's words.
    """
    if not question:
        raise Misused("The question is missing")
    answer = lookup(desk.session.trace, question)
    if model := desk.bench.live:
        yield from live.answer(desk, model, question)
    yield Line("item", str(answer), "A lookup in the log:") if model else said(str(answer))
    yield from quoted(answer.line)
    if answer.taken_by:
        yield said("A model can no longer see that line. The log keeps it, for /recall.")
    if answer.corrects and not desk.hides_text:
        yield said("The earlier line, which it seems to correct:")
        yield from quoted(answer.corrects)
    if answer.state != "in context" and (waiting := _not_read_yet(desk.session, question)):
        yield said("This line is in a file that is read at the next compaction or /clear:")
        yield from quoted(waiting)
    is_summarised = answer.state == "in context" and answer.block and answer.block.kind == "summary"
    if is_summarised and desk.session.summarizer is None and not is_recording(desk.session.trace):
        yield note(KEYLESS)
    if not model:
        yield note("No model was asked. This matches words, so the line may not be the answer.")


def _not_read_yet(session: Session, question: str) -> str:
    """A line of CLAUDE.md or memory that fits the question, and that the context lacks so far."""
    asked, files = Question(question), session.project.instructions() if session.project else []
    held = instructions_in_context(session.conversation.turn())
    lines = (line for file in files for line in file.text.splitlines())
    new = (line for line in lines if not any(line in block.text for block in held))
    return next((line for line in new if asked.fit(Statement(line)) >= ENOUGH), "")


def recall(desk: Desk, words: str) -> Parts:
    """/recall WORDS
    Search what was cut, compacted or cleared.
    You see the lines, but they do not go back into the context: /say does that.
    """
    if not words:
        raise Misused("There is nothing to search for")
    hits = desk.session.recall(words, RECALLED + 1)
    if hits[RECALLED:]:
        yield note(f"These are the {RECALLED} best matches. More lines have some of the words.")
    if not hits:
        yield said("Nothing that has left the context has these words. /ask searches what is left.")
    for hit in hits[:RECALLED]:
        source = source_name(desk.session.recall_block(hit.block_id), desk.hides_text)
        is_whole = fold(words) in fold(hit.line) or set(terms(words)) <= set(terms(hit.line))
        partly = "" if is_whole else ", with only some of the words"
        yield Line("item", f"{source}, line {hit.line_number}{partly}", f"Block {hit.block_id}:")
        yield from quoted(hit.line)
