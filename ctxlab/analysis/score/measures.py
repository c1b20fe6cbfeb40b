"""What a summary should keep, and whether it did.

Labelled facts say best what a successor needs. The other three measures need no labels, but they
count only exact words, so they favour a summariser that quotes over one that retells.
"""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from ctxlab.analysis.score.cases import ScoreCase
from ctxlab.analysis.score.labels import LabelledFact
from ctxlab.core.blocks import Block
from ctxlab.speakers import own_words
from ctxlab.text.evidence import Claim, Reading
from ctxlab.text.exact import Page, Phrase
from ctxlab.text.names import is_file, names
from ctxlab.text.sentences import sentences
from ctxlab.text.words import word_count

Measure = Literal["facts", "lasting", "names", "prompts", "earlier"]
# Each measure's heading, and what it counts.
MEASURES: dict[Measure, tuple[str, str]] = {
    "facts": ("Facts", "labelled facts that the summary holds"),
    "lasting": ("Facts later", "goals, rules, decisions and findings that the next summary holds"),
    "names": ("Names", "files, symbols and numbers that were needed again soon afterwards"),
    "prompts": ("Prompts", "sentences of the user's short messages"),
    "earlier": ("Earlier prompts", "such sentences from before the previous summary"),
}
WORD_FOR_WORD: tuple[Measure, ...] = ("names", "prompts", "earlier")
LASTING = ("goal", "rule", "decision", "finding")
SHORT_PROMPT = 1_000  # characters; a longer message is mostly pasted
SHORTEST_SENTENCE = 5  # words


class Wanted(NamedTuple):
    """One thing that a summary should keep."""

    measure: Measure
    text: str
    fact: LabelledFact | None = None

    def __repr__(self) -> str:  # no text: a repr ends up in saved notebooks
        return f"<Wanted: {self.measure}>"


def wanted_at(case: ScoreCase, labels: dict[str, Sequence[LabelledFact]]) -> list[Wanted]:
    """Everything that this case's summary should keep. `labels` has the facts by case id."""
    earlier_facts = labels.get(case.previous.id, ()) if case.previous else ()
    prompts = list(_typed(case.blocks))
    earlier = [text for before in _cases_before(case) for text in _typed(before.blocks)]
    known = {name for block in case.blocks for name in names(block.text)}
    used = [name for block in case.later for name in names(block.text) if name in known]
    return [
        *(Wanted("facts", fact.fact, fact) for fact in labels.get(case.id, ())),
        *(Wanted("lasting", fact.fact, fact) for fact in earlier_facts if fact.type in LASTING),
        *(Wanted("prompts", text) for text in dict.fromkeys(prompts)),
        *(Wanted("earlier", text) for text in dict.fromkeys(earlier) if text not in prompts),
        *(Wanted("names", name) for name in dict.fromkeys(used)),
    ]


def kept_by(summary: str, wanted: Sequence[Wanted]) -> tuple[bool, ...]:
    """For each wanted thing, whether the summary keeps it."""
    reading, page, explained = Reading(summary), Page(summary), _names_in_context(summary)

    def is_kept(thing: Wanted) -> bool:
        if thing.fact:
            return reading.says(Claim(thing.fact.fact, thing.fact.keys)).kept
        if thing.measure == "names":
            return thing.text in explained
        return any(True for _ in page.places(Phrase(thing.text)))

    return tuple(map(is_kept, wanted))


def _cases_before(case: ScoreCase) -> Iterator[ScoreCase]:
    while case.previous:
        case = case.previous
        yield case


def _typed(blocks: list[Block]) -> Iterator[str]:
    for text in map(own_words, blocks):
        if len(text) <= SHORT_PROMPT:
            yield from (s for s in sentences(text) if word_count(s) >= SHORTEST_SENTENCE)


def _names_in_context(summary: str) -> set[str]:
    """A bare list of names would win, so one counts only among other words. A file always does."""
    found: set[str] = set()
    for sentence in sentences(summary):
        here = names(sentence)
        is_bare = 2 * len(here) > max(word_count(sentence), 1)
        found.update(filter(is_file, here) if is_bare else here)
    return found
