"""What a compaction did to what was said: the user's words, plans and tickets."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from ctxlab.analysis.sheet import Record
from ctxlab.analysis.traffic import when
from ctxlab.analysis.user_words import LONG_PROMPT, said_in, user_text, weighed
from ctxlab.analysis.wording import Phrase, Text, words
from ctxlab.core.blocks import Block
from ctxlab.core.trace import Trace
from ctxlab.text.prose import names

Verdict = Literal["word for word", "partly", "not in the summary"]
WHOLE: Verdict = "word for word"
PARTLY: Verdict = "partly"
MISSING: Verdict = "not in the summary"

PLAIN = "your words"  # of a request or a question, which may well have been dealt with
LATEST_TURNS = 40  # so many kept replies and prompts may retell a sentence, beside the summary
BY_CHANCE = 0.2
OLD = 5  # prompts; after so many more, a plan has probably been carried out
CUT_DOWN = 0.3  # a plan or a ticket is cut down if it loses this share of its sentences
_TICKET = re.compile(
    r"\b(gh|glab) issue view\b|\bjira issue view\b|(get|view|read)_?(jira)?(issue|ticket)", re.I
)


class Loss(NamedTuple):
    """One row of the answer. Only `quote` holds the conversation's text."""

    what: str  # "your rule", "plan", "last result", "failed call", ...
    verdict: str  # a Verdict; for what went wrong next, "afterwards"
    detail: str
    quote: str
    block: int
    weight: float  # for ranking

    def record(self) -> Record:
        return {name: value for name, value in self._asdict().items() if name != "weight"}

    def __repr__(self) -> str:
        return f"<Loss: {self.what}, {self.verdict}. {self.detail}>"


class Remains:
    """The context that a compaction left, as something to judge sentences against."""

    def __init__(self, blocks: Sequence[Block]) -> None:
        self.blocks = {block.id: block for block in blocks}

    @cached_property
    def everything(self) -> Text:
        return Text("\n".join(block.text for block in self.blocks.values()))

    @cached_property
    def prose(self) -> Text:
        """Only prose can retell something. Files share words with it by chance."""
        summaries = [block for block in self.blocks.values() if block.kind == "summary"]
        turns = [block for block in self.blocks.values() if block.kind in ("reply", "prompt")]
        return Text("\n".join(block.text for block in summaries + turns[-LATEST_TURNS:]))

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        """Each two words in a row. They spare nearly every sentence a search of the whole."""
        return set(pairwise(self.everything.words))

    @cached_property
    def names(self) -> set[str]:
        return {name for block in self.blocks.values() for name in names(block.text)}

    def judge(self, sentence: str) -> Verdict:
        phrase = Phrase(sentence)
        if self.pairs.issuperset(pairwise(words(sentence))) and self.everything.has(phrase):
            return WHOLE
        return PARTLY if self.prose.retells(phrase) else MISSING


@dataclass
class Sentence:
    text: str
    kind: str
    weight: float
    verdict: Verdict = WHOLE
    before: Verdict = WHOLE  # its verdict before the latest compaction


@dataclass
class Saying:
    """A prompt, an answer, a plan or a ticket, followed from one compaction to the next."""

    block: Block
    step: int
    document: str  # "plan", "ticket" or "long prompt"; "" for the user's short words
    sentences: list[Sentence]
    survived: list[int] = field(default_factory=list)  # the compactions that it went through

    def judge(self, remains: Remains) -> None:
        for sentence in self.sentences:
            sentence.before = sentence.verdict
            if sentence.verdict != MISSING and self.block.id not in remains.blocks:
                sentence.verdict = remains.judge(sentence.text)

    def newly(self, verdict: Verdict) -> list[Sentence]:
        return [s for s in self.sentences if s.verdict == verdict != s.before]


def saying_of(block: Block, step: int, call: Block | None) -> Saying | None:
    """What to follow of a block, if anything. `call` is the one that a result answers."""
    document = _document(block, call)
    if document == "ticket":  # it often comes as JSON
        found = weighed(
            block.text.replace("\\n", "\n").replace('","', "\n").replace('":', ": "), block
        )
    else:
        found = weighed(block.user_words or block.text, block) if document else said_in(block)
    if not found:
        return None
    return Saying(block, step, document, [Sentence(s.text, s.kind, s.weight) for s in found])


def _document(block: Block, call: Block | None) -> str:
    if block.kind == "call" and block.tool == "ExitPlanMode":
        return "plan"
    if call and _TICKET.search(f"{call.tool} {call.text[:200]}") and not block.data.get("is_error"):
        return "ticket"
    if len(text := user_text(block)) > LONG_PROMPT:
        return "plan" if re.search(r"\bplan\b", text[:200], re.IGNORECASE) else "long prompt"
    return ""


def lost_words(trace: Trace, saying: Saying, is_latest: bool) -> Iterator[Loss]:
    """A row for the user's words that this compaction was the first to leave out."""
    # Retelling a request is a summary's job, but the wording of a rule matters.
    lost = saying.newly(MISSING) + [s for s in saying.newly(PARTLY) if s.kind == "rule"]
    if saying.document:  # the rest of a long prompt is judged as a whole
        lost = [s for s in lost if s.kind == "rule" and s.verdict == MISSING]
    if not lost:
        return
    top = max(lost, key=lambda sentence: sentence.weight)
    weight = top.weight + 2 * is_latest - 1.5 * (top.verdict == PARTLY)
    if saying.document:
        weight = 2.5
    elif top.kind in ("request", "question"):  # if the rest of it was retold, its point was too
        weight *= sum(s.verdict == MISSING for s in saying.sentences) / len(saying.sentences)
    what = {"rule": "your rule", "plan": "your plan for later"}.get(top.kind, PLAIN)
    if saying.block.kind == "result":
        what = "your rejection" if saying.block.data.get("is_error") else "your answer"
    detail = f"Said {when(trace, saying.step)}.{_earlier(saying, top)}"
    parts = [sentence.text for sentence in lost if sentence.verdict == top.verdict]
    adjacent = Text(saying.block.text).has(Phrase(" ".join(parts)))
    quote = (" " if adjacent else " […] ").join(parts)
    quote = quote if len(quote) < 300 else top.text
    yield Loss(what, top.verdict, detail, quote, saying.block.id, weight)


def cut_document(trace: Trace, saying: Saying, prompts_since: int) -> Iterator[Loss]:
    """A row for a plan or a ticket of which this compaction left out a good part."""
    lost = saying.newly(MISSING)
    if len(lost) >= max(3, CUT_DOWN * len(saying.sentences)):
        top = max(lost, key=lambda sentence: sentence.weight)
        counts = Counter(sentence.verdict for sentence in saying.sentences)
        detail = f"It came {when(trace, saying.step)}. Its sentences: {tally(counts)}."
        verdict = overall(counts)
        weight = 2 if saying.document == "long prompt" else 3.5
        weight = 1 if prompts_since >= OLD else weight
        yield Loss(
            saying.document,
            verdict,
            detail + " An earlier compaction had kept more." * bool(saying.survived),
            top.text,
            saying.block.id,
            weight,
        )


def overall(counts: Counter[Verdict]) -> Verdict:
    """Of a long text. A few of its lines always share their words with a summary by chance."""
    return PARTLY if counts[WHOLE] or counts[PARTLY] > BY_CHANCE * counts.total() else MISSING


def tally(counts: Counter[Verdict]) -> str:
    return f"{counts[WHOLE]} kept word for word, {counts[PARTLY]} partly, {counts[MISSING]} missing"


def _earlier(saying: Saying, sentence: Sentence) -> str:
    if not saying.survived:
        return ""
    fate = "dropped" if sentence.verdict == MISSING else "reworded"
    return f" Kept {sentence.before} by compaction {saying.survived[-1]}, and {fate} by this one."
