"""Does this text say that? Every part of ctxlab that asks gets its answer here.

1. If the text has the claim's words in order, it says so **word for word** (see exact.py).
2. Otherwise take the passage with most of the claim's terms. A short claim needs all of them in
   one sentence. A long one needs more than half, within a few sentences. If the claim comes with
   keys, the passage needs those instead.
3. That passage counts as **summarised**, unless something shows that it may mean something else,
   such as a negation or another number (see statement.py).
4. A passage that comes close and falls short gives **cannot tell**. With none, it is **absent**.

This compares words and understands nothing. A free paraphrase can look absent.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from ctxlab.text.exact import Page, Phrase
from ctxlab.text.names import is_file, names
from ctxlab.text.passage import Passage, passage_at
from ctxlab.text.sentences import sentence_spans
from ctxlab.text.statement import (
    EVERYDAY,
    SHORT,
    Statement,
    contradiction,
    difference,
    ends_in_negation,
    gives_instruction,
    meanings,
    weight_of,
    withdraws,
)
from ctxlab.text.words import Span, language_of, word_count

PASSAGE_CHARS = 450  # a rewording must stand together, not be scattered over a long summary
# A passage is worth showing if it has this much of what it would need; a short instruction, less.
CLOSE, CLOSE_RULE = 0.6, 0.4
PAIRS = 0.12  # the share of a long claim's neighbouring terms that a rewording keeps together
CANDIDATES = 4  # so many of the best passages are tried

Strength = Literal["word for word", "summarised", "cannot tell", "absent"]
Keys = Iterable[str | Sequence[str]]


class Evidence(NamedTuple):
    """The answer, and the passage that it rests on."""

    state: Strength
    passage: Passage = Passage()  # for "cannot tell", the nearest one
    why: str = ""  # for "cannot tell", in a sentence that quotes nothing
    share: float = 0.0  # of the claim's terms, which the passage has

    @property
    def kept(self) -> bool:
        return self.state in ("word for word", "summarised")

    @property
    def rank(self) -> tuple[bool, bool, float]:
        """Greater for stronger evidence."""
        return self.state == "word for word", self.kept, self.share

    def __repr__(self) -> str:
        return f"<Evidence: {self.state}>"  # no text: a repr ends up in saved notebooks


ABSENT = Evidence("absent")


class Claim(Statement):
    """Something that a text may or may not say.

    Args:
        text: The sentence or phrase.
        keys: What any rewording must contain. Each key is a string, or several of which one is
            enough. A key matches the start of a word, but never a part of a number.
        cut_off: Whether the first and last word of `text` may be incomplete.
    """

    def __init__(self, text: str, keys: Keys = (), cut_off: bool = False) -> None:
        super().__init__(text)
        self.phrase = Phrase(text, cut_off)
        self.keys = [_key_pattern([key] if isinstance(key, str) else key) for key in keys]
        self.weight = weight_of(self.terms)
        self.may_spread = len(self.terms) > SHORT or len(list(sentence_spans(text))) > 1

    @cached_property
    def share_needed(self) -> float:
        """All terms of a short claim, falling to just over half of a long one."""
        return min(1, max(0.5, 1.25 - self.weight / 16))

    @property
    def reach(self) -> int:
        """How many characters a rewording may take."""
        if len(self.terms) <= SHORT:
            return 2 * len(self.text) + 20
        return max(PASSAGE_CHARS, 2 * len(self.text))


class Reading:
    """A text that claims are judged against. Keep one to ask it many times.

    Args:
        text: What to read.
        is_prose: False for files and tool output, which share words with a claim by chance. They
            count only word for word, or by a claim's keys.
    """

    def __init__(self, text: str, is_prose: bool = True) -> None:
        self.text, self.is_prose = text, is_prose
        self._page = Page(text)
        self._passages: dict[Span, Statement] = {}
        self._rewordings: dict[str, Evidence] = {}  # by the claim's text

    def says(self, claim: Claim) -> Evidence:
        """Whether the text says what the claim says, and where."""
        quoted = self.quotes(claim)
        if not (self.is_prose or claim.keys) or quoted.kept:
            return quoted
        if claim.keys and (keyed := self._has_keys(claim)) != ABSENT:
            return keyed
        reworded = self._rewords(claim) if self.is_prose else ABSENT
        if claim.keys:  # they decide what counts as kept
            why = "The passage has its other words, but not all of its keys."
            return reworded._replace(state="cannot tell", why=why) if reworded.kept else quoted
        return reworded if reworded.kept or quoted == ABSENT else quoted

    def quotes(self, claim: Claim) -> Evidence:
        """Whether the text has the claim word for word. This is much quicker than `says`."""
        found = ABSENT
        if not self._page.may_have(claim.phrase):
            return found
        for start, end in self._page.places(claim.phrase):
            passage = passage_at(self.text, start, end)
            reason = self._doubt_about(passage, start, end) if _is_sentence(claim, passage) else ""
            if not reason:
                return Evidence("word for word", passage, share=1)
            found = _judged(passage, 1, reason)
        return found

    def _doubt_about(self, quotation: Passage, start: int, end: int) -> str:
        """Why a sentence may not hold, although it stands between `start` and `end`."""
        if ends_in_negation(quotation.before):
            return "they follow a negation"
        if withdraws(quotation.before + quotation.after):
            first, last = self._sentences_over(start, end)
            if withdraws(self.text[first:start] + self.text[end:last]):
                return "the passage may withdraw it"
        return ""

    def _has_keys(self, claim: Claim) -> Evidence:
        if not all(key.search(self._lowered) for key in claim.keys):
            return ABSENT
        hits = [(hit.span(), key) for key in claim.keys for hit in key.finditer(self._lowered)]
        hits.sort(key=lambda hit: hit[0])
        found = ABSENT
        latest: dict[re.Pattern[str], Span] = {}
        for span, key in hits:
            latest[key] = span
            start, end = min(latest.values())[0], max(end for _, end in latest.values())
            if len(latest) == len(set(claim.keys)) and end - start <= PASSAGE_CHARS:
                there = Statement(self.text[slice(*self._sentences_over(start, end))])
                share = weight_of(claim.terms & there.terms) / (claim.weight or 1)
                # Only a near copy can be seen to contradict. Elsewhere the keys are trusted.
                is_near_copy = share >= 0.7 and len(there.text) <= 2 * len(claim.text) + 20
                reason = contradiction(claim, there) if is_near_copy else ""
                found = _judged(passage_at(self.text, start, end), share, reason)
                if found.kept:
                    break
        return found

    def _rewords(self, claim: Claim) -> Evidence:
        if self.terms.isdisjoint(claim.terms):
            return ABSENT
        if claim.text not in self._rewordings:
            self._rewordings[claim.text] = self._best_rewording(claim)
        return self._rewordings[claim.text]

    def _best_rewording(self, claim: Claim) -> Evidence:
        best = ABSENT
        for shared, span in self._closest(claim) if len(claim.terms) > 1 else ():
            best = max(best, self._weigh(claim, shared, span), key=lambda evidence: evidence.rank)
            if best.kept:
                break
        return self._may_translate(claim) if best is ABSENT else best

    def is_in_another_language(self, claim: Statement) -> bool:
        """Claude Code often summarises a Portuguese or a Korean session in English."""
        return bool(claim.language and self._language) and claim.language != self._language

    def _may_translate(self, claim: Claim) -> Evidence:
        """A translation shares little but names, so one shared term makes a sentence close."""
        shared = (claim.terms & self.terms) - EVERYDAY
        if not shared or not self.is_in_another_language(claim):
            return ABSENT
        holders = Counter(n for term in sorted(shared) for n in self._holders.get(term, ()))
        number = max(holders, key=holders.__getitem__, default=0)
        passage = passage_at(self.text, *self._spans[number])
        return Evidence("cannot tell", passage, "The text is in another language.")

    def _weigh(self, claim: Claim, shared: frozenset[str], span: Span) -> Evidence:
        """Judge the passage at `span`, which has the `shared` terms of the claim."""
        if span not in self._passages:
            self._passages[span] = Statement(self.text[slice(*span)])
        share, there = weight_of(shared) / claim.weight, self._passages[span]
        if not _is_close(claim, there, shared):
            return ABSENT
        first, last = _tightest(there, shared)
        passage = passage_at(self.text, span[0] + first, span[0] + last)
        if share < claim.share_needed or not self._has_details(claim, there):
            return Evidence("cannot tell", passage, "Only some of its words are there.", share)
        if last - first > claim.reach or _is_by_chance(claim, passage):
            return Evidence("cannot tell", passage, "Its words may be there by chance.", share)
        return _judged(passage, share, difference(claim, there))

    def _has_details(self, claim: Claim, passage: Statement) -> bool:
        """Numbers and names cannot be reworded. A long claim's may stand elsewhere in the text."""
        elsewhere = claim.numbers - passage.terms
        if elsewhere and (len(claim.terms) <= SHORT or min(map(len, elsewhere)) < 2):
            return False
        has_names = all(
            name.lower() in self._lowered for name in names(claim.text) if not name[0].isdigit()
        )
        return has_names and all(number in self._holders for number in elsewhere)

    def _closest(self, claim: Claim) -> list[tuple[frozenset[str], Span]]:
        """The passages with most of the claim's terms, best first, each with those terms."""
        least = CLOSE_RULE * claim.share_needed * claim.weight
        if weight_of(claim.terms & self.terms) < least:
            return []
        held: dict[int, set[str]] = defaultdict(set)
        for term in claim.terms:
            for number in self._holders.get(term, ()):
                held[number].add(term)
        runs = [run for run in self._runs(held, claim) if weight_of(run[0]) >= least]
        runs.sort(key=lambda run: (-weight_of(run[0]), run[1][1] - run[1][0]))
        return runs[:CANDIDATES]

    def _runs(
        self, held: dict[int, set[str]], claim: Claim
    ) -> Iterator[tuple[frozenset[str], Span]]:
        """Each sentence with a term. For a long claim, also with neighbours that add a term."""
        spans = self._spans
        for first in sorted(held):
            shared, start = frozenset(held[first]), spans[first][0]
            yield shared, spans[first]
            for last in range(first + 1, len(spans)) if claim.may_spread else ():
                gap = self.text[spans[last - 1][1] : spans[last][0]]
                if spans[last][1] - start > claim.reach or gap.count("\n") > 1:  # a new paragraph
                    break
                if last in held and held[last] - shared - claim.numbers:
                    shared |= held[last]
                    yield shared, (start, spans[last][1])

    def _sentences_over(self, start: int, end: int) -> Span:
        """From the start of the sentence that has `start` to the end of the one that has `end`."""
        first = bisect_right(self._spans, start, key=lambda span: span[1])
        last = bisect_left(self._spans, end, key=lambda span: span[0]) - 1
        return (self._spans[first][0], self._spans[last][1]) if first <= last else (start, end)

    @cached_property
    def terms(self) -> frozenset[str]:
        """All that the text speaks of."""
        return meanings(self.text)

    @cached_property
    def _language(self) -> str:
        return language_of(self.text)

    @cached_property
    def _spans(self) -> list[Span]:
        return list(sentence_spans(self.text))

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        """For each term, the numbers of the sentences that have it."""
        holders: dict[str, list[int]] = defaultdict(list)
        for number, (start, end) in enumerate(self._spans):
            for term in meanings(self.text[start:end]):
                holders[term].append(number)
        return holders

    @cached_property
    def _lowered(self) -> str:
        """In lower case, with each character in its place."""
        return self.text.replace("İ", "I").replace("’", "'").lower()


def says(text: str, claim: str, keys: Keys = ()) -> Evidence:
    """Whether `text` says what `claim` says. See `Claim` for `keys`."""
    return Reading(text).says(Claim(claim, keys))


def _judged(passage: Passage, share: float, reason: str) -> Evidence:
    if reason:
        return Evidence("cannot tell", passage, f"Its words are there, but {reason}.", share)
    return Evidence("summarised", passage, share=share)


def _is_close(claim: Claim, passage: Statement, shared: frozenset[str]) -> bool:
    """Whether a passage is near enough to the claim to be shown as perhaps saying it."""
    share = weight_of(shared) / claim.weight
    if shared <= EVERYDAY:
        return share == 1
    if _only_lists_files(passage) and not _only_lists_files(claim):
        return False  # that a file was read is not what was said about it
    if len(shared) > 1 and share >= CLOSE * claim.share_needed:
        return True
    # A summary often puts a rule in quite other words, and then it is a short instruction.
    is_short = len(claim.terms) <= SHORT and len(passage.terms) <= len(claim.terms) + 4
    is_fragment = claim.text[:1].islower() and not gives_instruction(claim)
    is_enough = len(shared) > 1 or (share >= 0.5 and not is_fragment)
    return is_short and is_enough and gives_instruction(passage)


def _only_lists_files(statement: Statement) -> bool:
    """Whether it is a row of paths with a word or two before them, such as "Read: a.py, b.py"."""
    pieces = re.findall(r"\w[\w./\\-]*\w", statement.text)
    files = sum(is_file(re.split(r"[/\\]", piece)[-1]) for piece in pieces)
    return files >= 3 and len(pieces) - files <= 2


def _is_sentence(claim: Claim, found: Passage) -> bool:
    """Whether the claim is a whole sentence, and not a few words copied from inside one."""
    if word_count(claim.text) < 2 or claim.text[0].islower():
        return False
    return found.match[:1].islower() or claim.text.endswith((".", "!", "。"))


def _is_by_chance(claim: Claim, found: Passage) -> bool:
    """Terms meet by chance in a list or a long sentence, but then they are seldom neighbours."""
    there = Statement(found.match)
    if len(claim.terms) > SHORT:
        return len(claim.pairs & there.pairs) < PAIRS * len(claim.pairs)
    return claim.weight < 4 and len(there.terms - claim.terms) > max(0, claim.weight - 1.5)


def _tightest(passage: Statement, wanted: frozenset[str]) -> Span:
    """The shortest part of a passage that has all of the wanted terms."""
    best = 0, len(passage.text)
    latest: dict[str, int] = {}
    for term, (start, end) in passage.places:
        if term in wanted:
            latest[term] = start
            if len(latest) == len(wanted) and end - min(latest.values()) < best[1] - best[0]:
                best = min(latest.values()), end
    return best


def _key_pattern(alternatives: Sequence[str]) -> re.Pattern[str]:
    """So that "30" is not found in "1300" or "30.5", nor "cent" in "recent"."""
    patterns = []
    for key in filter(str.strip, alternatives):
        key = key.lower().replace("’", "'")
        pattern = r"[\s*`]+".join(map(re.escape, key.split(" ")))
        # The look-behind comes after the first character, which lets `re` skip ahead to that.
        if key[0].isascii() and key[0].isalnum():
            pattern = f"{key[0]}(?<![a-z0-9].){pattern[1:]}"
        patterns.append(pattern + (r"(?!\.?\d)" if key[-1].isdigit() else ""))
    return re.compile("|".join(patterns) or "(?!)")
