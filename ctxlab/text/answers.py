"""How well a sentence answers a question, and whether a later sentence corrects it.

With no model, an answer is a sentence that has the question's terms and adds something. To "What is
the locker code?", "The locker code is 4711." adds the value 4711.
"""

import re
from itertools import pairwise

from ctxlab.text import cues
from ctxlab.text.names import is_file, names
from ctxlab.text.sentences import is_question
from ctxlab.text.statement import Statement, meanings, weight_of
from ctxlab.text.words import terms

# These say how a question is put, and not what it is about: "Can you tell me what it is called?"
_ASKING = meanings("tell remind know recall call name mention use go get supposed currently")
_NAMING = meanings("call name")
_ASKS_A_NAME = re.compile(r"\b(?:called|named?)\b")
_OWNED = re.compile(r"\b(?:my|our) \w+")
_NUMBER, _FILE = terms("number file")
_FIGURE = re.compile(r"(?<![\w.-])(?:\w+-)*[A-Z]*\d+(?:[.:,]\d+)*", re.ASCII)  # 9:30, eu-1, B214
_LABEL = re.compile(r"\b[A-Z]\d\d+\b")  # C301 may replace a number as well as a name
_CHANGE = meanings("change")  # also the term for "edit", "touch" and the like
_KIND_ASKED = re.compile(
    r"\b(?:which|what) (?:\w+ )??(\w+) (?:is|are|was|were|do|does|did|should)\b"
)
_YES_OR_NO = re.compile(
    r"^\W*(?:is|are|was|were|does|do (?:we|i)|(?:can|may) (?:we|i)|should|shall|has|what if)\b"
)
_OPEN_QUESTION = re.compile(
    r"\b(?:what|which|who|when|where|why|how|whether|qual|quais|quando|onde|quem)\b"
    r"|何|什么|多少|哪|뭐|무엇|언제"
)
_CARRIES_A_FACT = re.compile(r"\b(?:remember|note|mind|forget|mention|know) (?!wh|how|if)")
_REQUEST = re.compile(
    r"^\W*(?:(?:please|now|then|also|(?:can|could|would) you) )*"
    r"(?:fix|add|change(?! of plan)|put|check|look|find|update|write|show|tell"
    r"|read|test|review|implement|explain)\b"
)
_IS = frozenset(("is", "are", "was", "were", "s", "be", "e", "es", "ist", "est", "je"))
_HAS_CHANGED = re.compile(
    r"\b(?:(?:is|are|'s) now|make (?:that|it)|should be|typo|oops|my (?:bad|mistake)|mistyped|wrong"
    r"|scratch|update[d:]|change|moved|switched|pushed|bumped|raised|lowered|slipped|postponed"
    r"|come down|gone up|not what|wait,? no|no,? wait"
    r"|renamed|replaced|(?:taking|takes|took) over|not \S+ but|mudou|now(?=\W*$))\b"
    r"|変更|間違|换成|바뀌|잘못|변경"
)
_POINTS_BACK = re.compile(r"\b(?:it|that|meant|to)\b")
# These may stand before a subject without making it another one: "the new code".
_SAME_SUBJECT = meanings(
    "new correct right real actual current actually sorry correction update wait plan"
)


class Question:
    """A question, as the terms that an answer must have."""

    def __init__(self, text: str) -> None:
        asked = Statement(text)
        self.terms = asked.terms - _ASKING or asked.terms
        self.pairs = asked.pairs
        self._owned = frozenset(_OWNED.findall(asked.folded))
        self._naming = _NAMING if _ASKS_A_NAME.search(asked.folded) else frozenset()
        kind = _KIND_ASKED.search(asked.folded)
        self.kind = meanings(kind[1] if kind else "")  # "region" in "Which region is it in?"
        self.wants_a_value = not _YES_OR_NO.search(asked.folded)
        find = _OPEN_QUESTION.search if is_question(text) else _OPEN_QUESTION.match
        self.is_open = find(asked.folded) is not None
        self.is_about_a_ban = bool(asked.polarity[1])
        self.states_a_value = bool(asked.numbers)  # "Is the locker code 4711?"

    def fit(self, sentence: Statement) -> float:
        """The share of the question that the sentence covers; 0 if it can answer nothing."""
        shared = set(self.terms & sentence.terms)
        adds = sentence.terms - self.terms or self.states_a_value or sentence.polarity[1]
        if not shared or not (adds or self.is_restated_by(sentence)) or _only_asks(sentence):
            return 0
        # A question says "number" or "file" where its answer has a figure or a file's name.
        implied = {_NUMBER: sentence.numbers, _FILE: any(map(is_file, names(sentence.text)))}
        shared |= {term for term, is_there in implied.items() if is_there and term in self.terms}
        shared |= self.kind & self.terms if self.values_in(sentence) else set()
        fit = weight_of(shared) / weight_of(self.terms)
        return fit / 2 if self.is_about_a_ban and not sentence.polarity[1] else fit

    def is_restated_by(self, sentence: Statement) -> bool:
        """Whether it answers by its very words, as "Keep the cache" does "Keep the cache?"."""
        is_enough = len(self.terms) > 2 or not self.wants_a_value
        return is_enough and not self.is_open and sentence.terms - _ASKING == self.terms

    def values_in(self, sentence: Statement) -> list[str]:
        """The numbers and names that the sentence adds to the question."""
        text = re.sub(r"^\W*\d{1,2}[.)\]] ", "", sentence.text)  # a list's number is no value
        found = [*names(text), *_FIGURE.findall(text)]
        return [value for value in dict.fromkeys(found) if not meanings(value) <= self.terms]

    def is_defined_by(self, sentence: Statement) -> bool:
        """Whether a term of the question is followed by "is", a colon or the like."""
        words = sentence.sequence
        if any(a in self.terms and b in _IS for a, b in pairwise(words)):
            return True
        labels = re.findall(r"(\w+)[\"'*`]* ?(?:[:=] ?\S|[はが是为은는])", sentence.folded)
        return any(meanings(label[-30:]) & self.terms for label in labels)

    def is_of_the_kind(self, sentence: Statement) -> bool:
        """Whether the sentence has the word for what is asked, such as "port" or "called"."""
        return bool(sentence.terms & (self._naming or self.kind))

    def shares_its_owner(self, sentence: Statement) -> bool:
        """Whether both speak of the same thing of the user's, such as "my name"."""
        return not self._owned.isdisjoint(_OWNED.findall(sentence.folded))

    def is_addressed_by(self, sentence: Statement) -> bool:
        """Two terms may meet by chance: "Coupons work, and the best code counts" gives no code."""
        if len(self.terms & sentence.terms) != 2 or self.pairs & sentence.pairs:
            return True
        return bool(sentence.numbers - self.terms) or self.is_defined_by(sentence)

    def names_another_subject(
        self, sentence: Statement, known: frozenset[str] = frozenset()
    ) -> bool:
        """Whether a word of its own stands before the question's first: "the door code"."""
        words = [word for word in sentence.sequence if word != "s"]
        at = next((at for at, word in enumerate(words) if word in self.terms), 0)
        has_article = at > 1 and words[at - 2] in ("the", "our", "my", "their", "his", "her", "a")
        return has_article and words[at - 1] in sentence.terms - known - _SAME_SUBJECT

    def is_corrected(self, answer: Statement, later: Statement, follows: bool) -> bool:
        """Whether `later` replaces the answer. `follows` says that it is the next thing said."""
        is_correction = cues.CORRECTION.search(later.text)
        if not (is_correction or _HAS_CHANGED.search(later.folded)) or _only_asks(later):
            return False
        answer = self._clause_that_answers(answer)
        old_values = meanings(" ".join(self.values_in(answer)))
        new_values = meanings(" ".join(self.values_in(later))) - old_values
        # A number or a name is replaced only by another, unless it is plainly taken back.
        if old_values and not new_values and not (is_correction and later.polarity[1]):
            return False
        if old_values and new_values and self._is_about_another_value(answer, later):
            return False
        # "Changed" hints at a correction, so it cannot also show what is being corrected.
        # Of several values in one sentence, the one that is replaced may not be the one asked for.
        only_value = old_values if len(self.values_in(answer)) == 1 else frozenset()
        shared = (later.terms - _CHANGE) & (self.terms | only_value)
        new_names = _proper_names(later) - answer.terms
        replaces = (old_values and new_values) or (_proper_names(answer) and new_names)
        # With nothing to replace, one word of two may be there by chance.
        if shared and (replaces or 2 * len(shared) > len(self.terms)):
            is_work = is_request(later) and not new_values
            return not is_work and not self.names_another_subject(later, answer.terms)
        # "Actually, it's 9032" names no subject, and so means the last one.
        its_own = later.terms - new_values - _SAME_SUBJECT - _CHANGE
        if len(self.values_in(answer)) <= 1:
            its_own -= answer.terms
        # A number of its own, where the answer has none, is about the word beside it.
        most = 3 if _POINTS_BACK.search(later.folded) else 0 if new_values and not old_values else 1
        says_what = bool(is_correction or new_values or new_names)
        return follows and len(its_own) <= most and says_what and not is_request(later)

    def _clause_that_answers(self, answer: Statement) -> Statement:
        """In "It is called heron-7 and listens on port 6543", each value has its own clause."""
        asked = self.terms & answer.terms
        halves = map(Statement, re.split(r"; |, (?:and|but) ", answer.text))
        answer = next((half for half in halves if asked and asked <= half.terms), answer)
        clauses = map(Statement, re.split(r" and |[,;] ", answer.text))
        valued = [clause for clause in clauses if self.values_in(clause)]
        if len(valued) < 2:
            return answer
        return max(
            valued, key=lambda each: (self.is_of_the_kind(each), len(each.terms & self.terms))
        )

    def _is_about_another_value(self, answer: Statement, later: Statement) -> bool:
        """A port's number does not correct a database's name, nor a day a room's name."""
        old, new = self._values_of_the_kind(answer), self._values_of_the_kind(later)
        if old and (new or _LABEL.search(later.text)):
            return False
        # After "room 214 on 12 March", "on 14 March" takes the place of the other number.
        if old and _words_before_numbers(answer) & _words_before_numbers(later):
            return True
        values = (old or self.values_in(answer), new or self.values_in(later))
        forms = ({value[0].isdigit() for value in each} for each in values)
        return next(forms).isdisjoint(next(forms))

    def _values_of_the_kind(self, sentence: Statement) -> list[str]:
        """The values that come right after the word for what is asked: "room B214"."""
        after = {b for a, b in pairwise(sentence.sequence) if a in self.kind}
        return [value for value in self.values_in(sentence) if meanings(value) & after]


def _words_before_numbers(sentence: Statement) -> set[str]:
    return {a for a, b in pairwise(sentence.sequence) if b in sentence.numbers} - _IS


def _proper_names(sentence: Statement) -> frozenset[str]:
    """The words with a capital, but for the first."""
    return meanings(" ".join(re.findall(r"(?<= )[A-Z][a-z]+", sentence.text)))


def is_request(sentence: Statement) -> bool:
    """Whether it asks for work on a subject, and so says little about it: "Fix the coupon code"."""
    return _REQUEST.search(sentence.folded) is not None


def _only_asks(sentence: Statement) -> bool:
    """A question answers nothing, unless it is like "Can you remember that the code is 4711?"."""
    if not is_question(sentence.text) or _CARRIES_A_FACT.search(sentence.folded):
        return False
    # "The port is 8443, so why does it fail?" and "Why is 25 MB the limit?" take a fact as given.
    clauses = re.split(r"[,;:—] ", sentence.folded)
    for clause in clauses:
        is_open = _OPEN_QUESTION.search(clause) and not sentence.numbers
        if not is_open and not _YES_OR_NO.search(clause):
            return False
    return True
