"""What a piece of text states, and how two that share their words can still differ.

Shared words alone prove little: "Never push to main", "I pushed to main" and "Push to main" have
the same terms. `difference` looks for the usual ways in which the meaning changes:

    negation       one denies what the other affirms
    withdrawal     "that rule was lifted"
    question       "Should we push to main?"
    substitution   another word or number stands in the same place
    reversal       "test before you commit" and "commit before you test"
    instruction    one tells the agent what to do, and the other only reports an event

The cue words are English, with the negations of a few other languages.
"""

import re
from functools import cached_property, lru_cache
from itertools import chain, pairwise

from ctxlab.text.exact import operators
from ctxlab.text.sentences import is_question
from ctxlab.text.words import Span, fold, language_of, terms, terms_of, word_spans, words

SHORT = 8  # terms; up to so many, a statement has no word to spare

_NUMBER_WORDS = "zero two three four five six seven eight nine ten twelve"
_SAME_MEANING = {
    **dict(zip(terms(_NUMBER_WORDS), terms("0 2 3 4 5 6 7 8 9 10 12"), strict=True)),
    **dict.fromkeys(terms("edit modify touch alter"), terms("change")[0]),
    **dict.fromkeys(terms("delete deletion"), terms("remove")[0]),
    **dict.fromkeys(terms("written wrote"), terms("write")[0]),
    "ran": "run",
    "kept": "keep",
    "prefer": "use",
}
# Any session of a coding agent has these, so a match on them counts for half.
_EVERYDAY = """add agent branch build call change check code commit create current data error file
    find first fix function give go keep line name new number put read remove return run see
    set start take task test thing time try update use user value way work write"""
EVERYDAY = frozenset(terms(_EVERYDAY))
# These frame a statement and are no part of it: "Remember to ...", "The user prefers ...".
_FRAMING = frozenset(terms("remember forget avoid instead rather make made mind hey btw prior"))

_CLAUSE_END = re.compile(r"[,;:.!?](?:\s|$)|[\n()—，；。、]| - | (?:but|because|so|since|unless) ")
_NEGATION = re.compile(
    r"\b(?:not(?! forget| only)|\w+n't(?! forget)|dont|cannot|never(?! forget)|no|none|nothing"
    r"|nobody|without|avoid\w*|stop(?= \w+ing)|instead of|rather than|refrain\w*|against(?= \w+ing)"
    r"|nao|nunca|jamais|sem|nicht|niemals|kein\w*|nie|nigdy|ne|nikad\w*|nemoj\w*|не|никогда|никад\w*)\b"
)
_AFTER_NEGATION = re.compile(r" (?:ever|(?:need|have|want you|allowed|supposed) to|to)$")
# These deny their whole clause, because they come after what they deny.
_LATE_NEGATION = re.compile(
    r"\b(?:forbid\w*|prohibit\w*|banned|disallow\w*|off.limits|un(?:touch|chang)ed|proibid\w+"
    r"|(?:not|never|\w+n't) (?:be|to be|allowed|permitted|needed|required|wanted|ok))\b"
    r"|ない|ません|禁止|せず|不|没|别|勿|않|못|마세요|말[고것 아]|금지|없|안 |마$"
)
_WITHDRAWAL = re.compile(
    r"\b(?:no longer|any ?more|lifted|withdr[ae]wn?|revoked|rescinded|retracted|cancell?ed|waived"
    r"|obsolete|used to|(?:is|are|now) optional|sometimes|occasionally"
    r"|(?:rule|requirement|restriction)\b.{0,80}\b(?:dropped|removed)"
    r"|(?:dropped|removed|forget|ignore) the (?:\w+ )?(?:rule|requirement|restriction))\b"
)
_INSTRUCTION = re.compile(
    r"\b(?:always|never|must\w*|should\w*|shall|don't|do not|please|make sure|from now on|avoid\w*"
    r"|(?:is|are|has|have|needs?|not) to|wants?|wanted|ask(?:s|ed)|prefer\w*|requir\w+|instruct\w+"
    r"|insist\w*|requested|told|said|rules?|conventions?|constraints?|policy|remember|only"
    r"|may not|cannot|forbid\w*|prohibit\w*|allowed|off.limits|no(?!.* (?:was|were|been|yet)\b))\b"
)
_DEMAND = re.compile(r"\b(?:always|never|must|should|don't|do not|every|each|needs?)\b")
_EXCEPTION = re.compile(r"\b(?:except|unless|only (?:if|when|for|on|in)|apart from|other than)\b")
# Words whose two sides cannot be swapped, and how many words on each side belong to them.
_LINKS = {
    **dict.fromkeys(("to", "from", "than", "over", "into"), 4),
    **dict.fromkeys(["before", "after", "then", *terms("antes depois 전에 후에 前 後 之前")], 12),
}
_CONDITIONS = [
    re.compile(rf"\b(?:{ways})\b")
    for ways in (
        "before|prior to|first|until|ahead of|without",
        "after|afterwards|once|following|when|whenever",
        "at most|under|below|up to|max|maximum|(?:less|fewer|shorter|smaller) than|within|exceed",
        "at least|above|minimum|min",
    )
]


class Statement:
    """One or a few sentences. Each property is worked out when it is first needed."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.folded = fold(text)

    @cached_property
    def sequence(self) -> list[str]:
        """Each word in order: its first term, or the word itself if it is a common one."""
        return [(_meanings(word) or (word,))[0] for word in words(self.text)]

    @cached_property
    def terms(self) -> frozenset[str]:
        return meanings(self.text)

    @cached_property
    def language(self) -> str:
        return language_of(self.text)

    @cached_property
    def places(self) -> list[tuple[str, Span]]:
        """Each term, with the place of its word in the text."""
        return [(term, span) for word, span in word_spans(self.text) for term in _meanings(word)]

    @cached_property
    def pairs(self) -> set[frozenset[str]]:
        """Each two terms that follow each other, in either order."""
        found = (term for word in words(self.text) for term in _meanings(word))
        return set(map(frozenset, pairwise(found)))

    @cached_property
    def numbers(self) -> frozenset[str]:
        return frozenset(term for term in self.terms if any(map(str.isdigit, term)))

    @cached_property
    def polarity(self) -> tuple[set[str], set[str]]:
        """The terms that are affirmed, and those that a negation in their clause denies."""
        affirmed: set[str] = set()
        denied: set[str] = set()
        for clause in _CLAUSE_END.split(self.folded):
            negation = _NEGATION.search(clause)
            if _LATE_NEGATION.search(clause) or (negation and not terms(clause[negation.end() :])):
                denied |= meanings(clause)
            else:
                cut = negation.start() if negation else len(clause)
                affirmed |= meanings(clause[:cut])
                denied |= meanings(clause[cut:])
        return affirmed, denied


def meanings(text: str) -> frozenset[str]:
    """A text's terms, with one term for words that mean the same, such as "six" and "6"."""
    return frozenset(chain.from_iterable(map(_meanings, words(text))))


@lru_cache(maxsize=1 << 16)
def _meanings(word: str) -> tuple[str, ...]:
    return tuple(_SAME_MEANING.get(term, term) for term in terms_of(word) if term not in _FRAMING)


def spellings(wanted: frozenset[str]) -> set[str]:
    """The terms to search a text for, in order to find these meanings in it."""
    return {*wanted, *(term for term, meaning in _SAME_MEANING.items() if meaning in wanted)}


def weight_of(found: frozenset[str] | set[str]) -> float:
    """How much it shows when two texts share these terms."""
    return len(found) - len(found & EVERYDAY) / 2


def ends_in_negation(text: str) -> bool:
    """Whether the words that follow `text` are denied, as they are after "Please do not "."""
    folded = _AFTER_NEGATION.sub("", fold(text).rstrip(" *_`"))
    found = _NEGATION.finditer(folded)
    return any(hit.end() == len(folded) for hit in found) or folded.endswith(("不要", "别", "禁止"))


def withdraws(text: str) -> bool:
    """Whether the text says that something no longer holds."""
    return _WITHDRAWAL.search(fold(text)) is not None


def contradiction(claim: Statement, passage: Statement) -> str:
    """How the passage goes against the claim, as the end of a sentence; "" if it does not."""
    if _is_negated(claim, passage):
        return "one denies what the other affirms"
    if withdraws(passage.text) and not withdraws(claim.text):
        return "the passage may withdraw it"
    if _is_substituted(claim, passage):
        return "another word or number stands in the place of one"
    return ""


def difference(claim: Statement, passage: Statement) -> str:
    """Why a passage with the claim's terms may still not mean it; "" if nothing suggests that."""
    if reason := contradiction(claim, passage):
        return reason
    if is_question(passage.text) and not is_question(claim.text):
        return "it is a question"
    is_brief = len(passage.terms) <= 2 * SHORT
    if is_brief and _EXCEPTION.search(passage.folded) and not _EXCEPTION.search(claim.folded):
        return "the passage makes an exception"
    if _is_reversed(claim, passage):
        return "they come in the opposite order"
    if len(claim.terms) <= SHORT:
        ours, theirs = operators(claim.text), operators(passage.text)
        if ours not in theirs or (claim.numbers and ("-" in ours) != ("-" in theirs)):
            return "a sign or an operator differs"
        if any(c.search(claim.folded) and not c.search(passage.folded) for c in _CONDITIONS):
            return "a condition is missing"
        if _only_reports(claim, passage):
            return "it reports an event and gives no instruction"
    return ""


def _is_negated(claim: Statement, passage: Statement) -> bool:
    (affirmed, denied), (affirmed_there, denied_there) = claim.polarity, passage.polarity
    no_longer_denied = (denied - affirmed) & (affirmed_there - denied_there)
    newly_denied = (affirmed - denied) & (denied_there - affirmed_there)
    if len(claim.terms) <= SHORT:
        return bool(no_longer_denied or newly_denied)
    if no_longer_denied and _is_instruction(claim):
        return True
    # In a long text, a negation of a word or two is likely to be about something else.
    return len(no_longer_denied | newly_denied) > len(claim.terms & passage.terms) / 4


def _is_substituted(claim: Statement, passage: Statement) -> bool:
    """Whether a new term stands between the words that a term has around it in the claim."""
    ours, theirs = ["", "", *claim.sequence, "", ""], ["", "", *passage.sequence, "", ""]
    new = passage.terms - claim.terms
    for at, term in enumerate(ours):
        if term not in claim.terms or term in EVERYDAY:
            continue
        is_number = term in claim.numbers
        least = 2 if is_number or not (ours[at - 1] and ours[at + 1]) else 3
        there = {
            other
            for place, other in enumerate(theirs)
            if other and _same_neighbours(ours, at, theirs, place) >= least
        }
        if term not in there and any(is_number == (t in passage.numbers) for t in there & new):
            return True
    return False


def _same_neighbours(ours: list[str], at: int, theirs: list[str], place: int) -> int:
    """How many of the two words on each side are the same, counting outwards."""
    count = 0
    for side in (-1, 1):
        if ours[at + side] and ours[at + side] == theirs[place + side]:
            count += 1 + (ours[at + 2 * side] == theirs[place + 2 * side])
    return count


def _is_reversed(claim: Statement, passage: Statement) -> bool:
    """Whether two terms have changed sides around a word such as "before" or "to"."""
    for link, reach in _LINKS.items():
        if claim.sequence.count(link) == passage.sequence.count(link) == 1:
            left, right = _sides(claim, link, reach)
            left_there, right_there = _sides(passage, link, reach)
            if left & right_there and right & left_there:
                return True
    return False


def _sides(statement: Statement, link: str, reach: int) -> tuple[set[str], set[str]]:
    """The terms within `reach` words that stand only before the link, and those only after it."""
    at = statement.sequence.index(link)
    left = set(statement.sequence[max(0, at - reach) : at]) & statement.terms
    right = set(statement.sequence[at + 1 : at + 1 + reach]) & statement.terms
    return left - right, right - left


def _is_instruction(claim: Statement) -> bool:
    starts_with_a_verb = bool(claim.sequence) and claim.sequence[0] in EVERYDAY
    return starts_with_a_verb or _DEMAND.search(claim.folded) is not None


def gives_instruction(passage: Statement) -> bool:
    """Whether it has a word with which an instruction is passed on, such as "must" or "wants"."""
    return _INSTRUCTION.search(passage.folded) is not None


def _only_reports(claim: Statement, passage: Statement) -> bool:
    """Whether the claim tells the agent what to do, and the passage only tells what happened."""
    verb = next((word for word in words(claim.text) if _meanings(word)), "")
    openings = [words(clause)[:1] for clause in _CLAUSE_END.split(passage.folded)]
    if gives_instruction(passage) or [verb] in openings:
        return False
    past = (b for a, b in pairwise(["", *words(passage.text)]) if _is_past(a, b) and b != verb)
    has_happened = claim.folded.startswith(verb) and _meanings(verb) in map(_meanings, past)
    return has_happened or _is_instruction(claim)


def _is_past(before: str, word: str) -> bool:
    """True of "I rounded", but not of "prices are rounded"."""
    return word.endswith("ed") and before not in ("is", "are", "be", "get", "gets")
