"""Answering a question from the context, with no model.

1. Find the sentence of the whole log that answers the question best, in context or not.
2. If the user corrected it later, take the correction.
3. Ask whether a block that is now in context says that. If none does, name what took it.

Looking in the whole log first is what stops a chance match from passing for an answer that is gone.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from ctxlab.analysis.readings import is_prose, reading_of
from ctxlab.analysis.traffic import name_of, require_trace, source_name, step_of, traffic, when
from ctxlab.core.blocks import Block
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Edited, Event
from ctxlab.core.trace import Trace
from ctxlab.speakers import own_words
from ctxlab.summary.passages import LONG_MESSAGE
from ctxlab.text.answers import Question, is_request
from ctxlab.text.display import one_line
from ctxlab.text.evidence import Claim
from ctxlab.text.search import pieces_with
from ctxlab.text.sentences import sentence_spans, sentences
from ctxlab.text.statement import Statement, contradiction, meanings, spellings
from ctxlab.text.words import Span

ENOUGH = 0.7  # the share of the question that an answer must cover
CLOSE = 0.5  # from this share, a sentence is shown as the nearest one
LINE_CHARS = 500

_GOES_ON = re.compile(r"[.!] (?:It|That|They|He|She|Its|His|Her)\b")
_HEADING = re.compile(r"(?:\d+\t)?#+ [^:]*[^.:]")  # it names a subject, and states nothing


@dataclass(frozen=True, repr=False)
class Answer:
    state: Literal["in context", "gone", "cannot tell", "never said"]
    line: str = ""  # the answer, from the log if it is gone; for "cannot tell", the nearest line
    block: Block | None = None  # where the line is, or was
    step: int | None = None  # of the event that took it
    event: Event | None = None
    taken_by: str = ""  # that event in words, such as "compaction 2"
    source: str = ""  # the block in words, such as "your prompt"
    when: str = ""  # that event's time, such as "after call 12"
    corrects: str = ""  # an earlier line, which `line` seems to replace
    was_copied: bool = False  # a copy, as in a summary, stayed longer than `block`

    def __str__(self) -> str:
        """Says where the line is or what took it. It quotes nothing: see `line` for that."""
        if self.block is None:
            return "No line of this session has enough of the question's words."
        source = f"{self.source} (block {self.block.id})"
        match = "A likely correction of the best match" if self.corrects else "The best match"
        if self.state == "in context":
            return f"{match} is in context now, in {source}."
        if self.state == "gone" and self.was_copied:
            last = f"Its last copy left with {self.taken_by}, {self.when}."
            return f"{match} is gone. It came in {source}. {last}"
        if self.state == "gone":
            return f"{match} is gone: it was in {source} until {self.taken_by}, {self.when}."
        left = ". Its last copy left" if self.was_copied else ", which left"
        gone = f"{left} with {self.taken_by}" if self.taken_by else ", still in context"
        return f"Cannot tell: no line clearly answers that. The nearest is from {source}{gone}."

    def __repr__(self) -> str:
        return f"<{self}>"


class _Candidate(NamedTuple):
    merit: float
    is_answer: bool  # False if it only comes close
    sentence: Statement
    block: Block


def lookup(trace: Trace, question: str, step: int = -1) -> Answer:
    """The line that answers `question`, and whether the context after `step` still says it."""
    require_trace(trace)
    if not isinstance(question, str):
        raise CtxlabError("The question must be text.")
    seen, taken = _blocks_by(trace, step)
    asked = Question(question)
    candidates = list(_candidates(seen, asked))
    # What a rewind took back answers, or corrects an answer, only if nothing else does.
    undone = {id_ for id_, at in taken.items() if _is_rewind(trace.events[at])}
    standing = [each for each in candidates if each.block.id not in undone]
    if any(each.is_answer and own_words(each.block) for each in standing):
        seen, candidates = [block for block in seen if block.id not in undone], standing
    if not candidates:
        return Answer("never said")
    # `max` keeps the first of equals, so reversing makes the newest win.
    best = max(reversed(candidates), key=lambda each: (each.is_answer, each.merit))
    if not best.is_answer:
        claim = Claim(best.sentence.text)
        blocks = seen if best.block.id in taken else ()  # a summary may have had its words
        copies = (best._replace(block=b) for b in blocks if reading_of(b).quotes(claim).kept)
        return replace(_whereabouts(trace, best, taken, copies), state="cannot tell")
    latest = _corrected(best, seen, asked)
    answer = _whereabouts(trace, latest, taken, _holders(latest, seen, candidates, asked))
    earlier = _replaced_by(best, candidates, asked) if latest is best else best.sentence.text
    return replace(answer, corrects=one_line(earlier, LINE_CHARS))


def _whereabouts(
    trace: Trace, best: _Candidate, taken: dict[int, int], others: Iterable[_Candidate]
) -> Answer:
    """Whether the answer is in context, itself or in one of the `others` that say the same."""
    if best.block.id not in taken:
        return _placed(trace, "in context", best, None)
    holders = list(others)
    if present := [holder for holder in holders if holder.block.id not in taken]:
        holder = max(present, key=lambda each: each.is_answer)
        return _placed(trace, "in context" if holder.is_answer else "cannot tell", holder, None)
    # Copies of a line may have outlived it, so the last one to leave says what took it.
    last = max(taken[each.block.id] for each in [best, *holders])
    if best.block.kind == "summary":  # it only repeats what came in another block first
        earlier = (each for each in holders if each.is_answer and each.block.id < best.block.id)
        first = min(earlier, key=lambda each: each.block.id, default=best)
        best = best._replace(block=first.block)
    return replace(_placed(trace, "gone", best, last), was_copied=last != taken[best.block.id])


def _is_rewind(event: Event) -> bool:
    return isinstance(event, Edited) and event.action == "rewound"


def _blocks_by(trace: Trace, step: int) -> tuple[list[Block], dict[int, int]]:
    """Every block that had come by `step`, and the step at which each absent one left."""
    seen: dict[int, Block] = {}
    taken: dict[int, int] = {}
    for at, _, left, came in islice(traffic(trace), max(0, step_of(trace, step) + 1)):
        taken.update((block.id, at) for block in left)
        for block in came:
            seen[block.id] = block
            taken.pop(block.id, None)
    return [block for block in seen.values() if block.kind != "tools"], taken


def _candidates(blocks: list[Block], asked: Question) -> Iterator[_Candidate]:
    """The sentences that come close to an answer, in the order in which they were said."""
    texts = [own_words(block) or block.text for block in blocks]
    for piece in pieces_with(texts, spellings(asked.terms), _sentences_and_pairs):
        sentence, block = Statement(piece.text), blocks[piece.source]
        fit = asked.fit(sentence)
        if fit < CLOSE or _HEADING.fullmatch(piece.text):
            continue
        has_value, defines = bool(asked.values_in(sentence)), asked.is_defined_by(sentence)
        is_pair = len(sentences(piece.text)) > 1
        if is_pair and not _GOES_ON.search(piece.text) and _one_is_enough(piece.text, asked, fit):
            continue
        restates = asked.is_restated_by(sentence)
        if own_words(block) or block.origin == "claude-md":  # the user wrote that too
            authority = (
                0.0 if is_request(sentence) and not (has_value or defines or restates) else 3.0
            )
            if len(own_words(block)) > LONG_MESSAGE:  # most likely pasted
                authority = min(authority, 1.5)
        elif block.kind == "summary":  # what it tells was said first by someone, who is asked too
            authority = 0.0 if piece.text.startswith(">") else 0.5  # that marks a tool's output
        else:
            authority = 1.5 if is_prose(block) else 0.0
        # Code and logs have any words by chance. They answer only in the form "port: 8443".
        states_it = bool(authority) or defines or _reads_as_prose(sentence)
        # Nor is any number in them taken for the kind of thing that was asked.
        states_it &= bool(authority) or len(asked.terms & sentence.terms) >= min(
            2, len(asked.terms)
        )
        merit = authority + 3 * fit + asked.wants_a_value * (1.2 * defines + has_value)
        merit += 1.5 * (has_value and asked.is_of_the_kind(sentence))
        merit += 3 * restates
        merit += 0.5 * bool(asked.pairs & sentence.pairs)  # it uses the question's own phrase
        merit += 1.5 * asked.shares_its_owner(sentence)
        merit -= 1.5 * asked.names_another_subject(sentence)
        if is_pair:  # one sentence is better, unless the second goes on with "It is ..."
            merit += 0.1 if _GOES_ON.search(piece.text) else -1.3
        is_answer = fit >= ENOUGH and states_it and asked.is_addressed_by(sentence)
        yield _Candidate(merit, is_answer, sentence, block)


def _one_is_enough(pair: str, asked: Question, fit: float) -> bool:
    """Whether one sentence of a pair has the question's words, so that the other is on its own."""
    shared = asked.terms & meanings(pair)
    alone = map(Statement, sentences(pair))
    return any(shared <= each.terms and asked.fit(each) >= fit for each in alone)


def _sentences_and_pairs(text: str) -> Iterator[Span]:
    """An answer may take two sentences: "I got a locker. The code is 4711." """
    spans = list(sentence_spans(text))
    yield from spans
    yield from ((a[0], b[1]) for a, b in pairwise(spans) if "\n" not in text[a[1] : b[0]])


def _reads_as_prose(sentence: Statement) -> bool:
    return sentence.text.endswith((".", "。")) and not is_request(sentence)


def _corrected(answer: _Candidate, blocks: list[Block], asked: Question) -> _Candidate:
    """The user's last correction of the answer, or the answer itself."""
    spoken = [
        (block, text)
        for block in blocks[blocks.index(answer.block) :]
        if (text := own_words(block))
    ]
    follows = bool(own_words(answer.block))
    for block, text in spoken:
        if block is answer.block:
            text = text.partition(answer.sentence.text)[2]
        later = (Statement(text[start:end]) for start, end in _sentences_and_pairs(text))
        correction = next(
            (s for s in later if asked.is_corrected(answer.sentence, s, follows)), None
        )
        if correction:
            answer = answer._replace(sentence=correction, block=block)
        follows = block is answer.block
    return answer


def _replaced_by(answer: _Candidate, candidates: list[_Candidate], asked: Question) -> str:
    """The user's earlier answer that this one of theirs corrects, or ""."""
    earlier = (each for each in reversed(candidates) if each.block.id < answer.block.id)
    last = next((each for each in earlier if each.is_answer and own_words(each.block)), None)
    if last is None or not own_words(answer.block):
        return ""
    is_replaced = asked.is_corrected(last.sentence, answer.sentence, follows=False)
    return last.sentence.text if is_replaced else ""


def _holders(
    answer: _Candidate, blocks: list[Block], candidates: list[_Candidate], asked: Question
) -> Iterator[_Candidate]:
    """The blocks that say what the answer says, or may do so, each with its own wording."""
    claim = Claim(answer.sentence.text)
    values = meanings(" ".join(asked.values_in(answer.sentence)))
    added = values or answer.sentence.terms - asked.terms
    for block in blocks:
        evidence = reading_of(block).says(claim)
        wording = Statement(
            claim.text if evidence.state == "word for word" else str(evidence.passage)
        )
        if evidence.kept or (added and added <= wording.terms):
            yield _Candidate(answer.merit, evidence.kept, wording, block)
    # The sentence may have said more than was asked. Another answer with its values will do.
    for other in candidates:
        agrees = not contradiction(claim, other.sentence)
        if other.is_answer and added and added <= other.sentence.terms and agrees:
            yield other


def _placed(
    trace: Trace,
    state: Literal["in context", "gone", "cannot tell"],
    found: _Candidate,
    left_at: int | None,
) -> Answer:
    line = one_line(found.sentence.text, LINE_CHARS)
    source = source_name(found.block, trace.about.private)
    if left_at is None:
        return Answer(state, line, found.block, source=source)
    event = trace.events[left_at]
    taken_by = name_of(trace, event)
    return Answer(state, line, found.block, left_at, event, taken_by, source, when(trace, left_at))
