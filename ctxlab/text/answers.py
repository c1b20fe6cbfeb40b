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
from ctxlab.text.words import fold, terms

# These say how a question is put, and not what it is about: "Can you tell me what it is called?"
_ASKING = meanings("tell remind know recall call name mention use go get supposed currently")
_NUMBER, _FILE = terms("number file")
_OPEN_QUESTION = re.compile(
    r"\b(?:what|which|who|when|where|why|how|whether|qual|quais|quando|onde|quem)\b"
    r"|^\W*(?:is|are|was|were|does|do (?:we|i)|should|shall|has)\b|何|什么|多少|哪|뭐|무엇|언제"
)
_CARRIES_A_FACT = re.compile(r"\b(?:remember|note|mind|forget|mention|know) (?!what|wh|how|if)")
_REQUEST = re.compile(
    r"^\W*(?:(?:please|now|then|also|(?:can|could|would) you) )*"
    r"(?:fix|add|change|put|check|look|find|update|write|show|tell|read|test|review|implement|explain)\b"
)
_IS = frozenset(("is", "are", "was", "were", "s", "be", "e", "es", "ist", "est", "je"))
_HAS_CHANGED = re.compile(
    r"\b(?:is now|are now|'s now|make (?:that|it)|should be|typo|oops|my (?:bad|mistake)|mistyped"
    r"|wrong|update[d:]|changed?|moved|switched|pushed|bumped|raised|lowered|new|not \S+ but)\b"
    r"|na verdade|mudou|訂正|変更|間違|やっぱり|ではなく|정정|아니|바뀌|변경"
)
_CORRECTING = meanings(
    """actually instead correction correct sorry wait oops typo mistake bad wrong meant mean longer
    scratch change move switch push bump raise lower update new plan right real turn hmm oh
    back verdade desculpa mudou 訂正 変更 間違 사실 정정 아니 바뀌었 변경"""
)


class Question:
    """A question, as the terms that an answer must have."""

    def __init__(self, text: str) -> None:
        asked = Statement(text)
        self.terms = asked.terms - _ASKING or asked.terms
        self.pairs = asked.pairs
        self.is_about_a_ban = bool(asked.polarity[1])
        self.states_a_value = bool(asked.numbers)  # "Is the locker code 4711?"

    def fit(self, sentence: Statement) -> float:
        """The share of the question that the sentence covers; 0 if it can answer nothing."""
        shared = set(self.terms & sentence.terms)
        adds = sentence.terms - self.terms or self.states_a_value or sentence.polarity[1]
        if not shared or not adds or _only_asks(sentence):
            return 0
        # A question says "number" or "file" where its answer has a figure or a file's name.
        implied = {_NUMBER: sentence.numbers, _FILE: any(map(is_file, names(sentence.text)))}
        shared |= {term for term, is_there in implied.items() if is_there and term in self.terms}
        fit = weight_of(shared) / weight_of(self.terms)
        return fit / 2 if self.is_about_a_ban and not sentence.polarity[1] else fit

    def values_in(self, sentence: Statement) -> list[str]:
        """The numbers and names that the sentence adds to the question."""
        found = [*names(sentence.text), *re.findall(r"(?<![\w.-])\d+(?:[.:,]\d+)*", sentence.text)]
        return [value for value in dict.fromkeys(found) if not meanings(value) <= self.terms]

    def is_defined_by(self, sentence: Statement) -> bool:
        """Whether a term of the question is followed by "is", a colon or the like."""
        words = sentence.sequence
        if any(a in self.terms and b in _IS for a, b in pairwise(words)):
            return True
        labels = re.findall(r"(\w+)[\"'*`]* ?(?:[:=] ?\S|[はが是为은는])", sentence.folded)
        return any(meanings(label[-30:]) & self.terms for label in labels)

    def is_addressed_by(self, sentence: Statement) -> bool:
        """Two terms may meet by chance: "Coupons work, and the best code counts" gives no code."""
        if len(self.terms & sentence.terms) != 2 or self.pairs & sentence.pairs:
            return True
        return bool(sentence.numbers - self.terms) or self.is_defined_by(sentence)

    def is_corrected(self, answer: Statement, later: Statement, follows: bool) -> bool:
        """Whether `later` replaces the answer. `follows` says that it is the next thing said."""
        if not (cues.CORRECTION.search(later.text) or _HAS_CHANGED.search(later.folded)):
            return False
        old_values = meanings(" ".join(self.values_in(answer)))
        new_values = meanings(" ".join(self.values_in(later))) - old_values
        # "Actually, the door code is 12" names another subject. A lone new word may be the value.
        others = later.terms - answer.terms - self.terms - new_values - _CORRECTING
        is_about_it = follows or bool(later.terms & (self.terms | old_values))
        if self.terms <= later.terms or (old_values and old_values <= later.terms):
            is_withdrawn = later.polarity[1] or cues.CORRECTION.search(later.text)
            replaces = new_values or (others and (is_withdrawn or not old_values))
            return bool(replaces) and not _only_asks(later)
        if old_values:
            return is_about_it and bool(new_values) and len(others) <= (len(later.terms) > 6)
        return is_about_it and 0 < len(others | new_values) <= 2 and not is_request(later)


def is_request(sentence: Statement) -> bool:
    """Whether it asks for work on a subject, and so says little about it: "Fix the coupon code"."""
    return _REQUEST.search(sentence.folded) is not None


def _only_asks(sentence: Statement) -> bool:
    """A question answers nothing, unless it is like "Can you remember that the code is 4711?"."""
    if not is_question(sentence.text) or _CARRIES_A_FACT.search(sentence.folded):
        return False
    clauses = re.split(r"[,;:—] ", fold(sentence.text))  # "It is 4711, so why does it fail?"
    return all(map(_OPEN_QUESTION.search, clauses))
