"""A prediction. You learn more from an answer once you have committed to a guess.

One cell shows a `Bet`, and a later one its `Verdict`. Running the first cell again makes a new
bet, while the old verdict is still on the page. So a new bet takes over the verdicts of the one
that it replaces.
"""

import math
from html import escape

import ipywidgets
from IPython.core.getipython import get_ipython

from ctxlab.charts.palette import AMBER, BLUE, GREEN
from ctxlab.core.errors import CtxlabError
from ctxlab.course.shown import Bundle, Panel, card

ABOUT = 0.1  # a number that is further than this share from an option is only nearest to it
UNDECIDED = "This run cannot settle the bet"
OUTDATED = "The bet has changed. Run this cell again for its answer."

_standing: "list[Bet]" = []  # the bets that no later one has replaced


class Bet(Panel):
    """A question with buttons to choose an answer.

    Args:
        question: What to predict.
        options: Texts, or numbers above 0. With none, they are yes and no.
        unit: What the numbers count, such as "tokens".
    """

    def __init__(self, question: str, *options: str | float, unit: str = "") -> None:
        self.question, self.options, self.unit = question, options or ("Yes", "No"), unit
        labels = [self._label(option) for option in self.options]
        self.choice = ipywidgets.RadioButtons(
            options=labels, value=None, layout={"width": "auto", "margin": "0 0 0 18px"}
        )
        self._asked = f"<b>Your bet.</b> {escape(question)}"
        super().__init__([ipywidgets.HTML(card(self._asked, BLUE)), self.choice])
        self._verdicts: list[Verdict] = []
        self._cell, self._run = _running_cell()
        self._replace_earlier_bets()
        self.choice.observe(self._tell_verdicts, "value")

    def settle(self, answer: str | float | None, why: str = "") -> "Verdict":
        """Give the answer, which stays folded until the bet is placed.

        Args:
            answer: An option, True or False, or a number, for which the nearest option wins.
                None says that the experiment cannot tell, so no guess is right or wrong.
            why: A sentence to show after it.
        """
        winner, words = (None, UNDECIDED) if answer is None else self._winner(answer)
        verdict = Verdict(winner, words, why)
        verdict.show(self.choice.value)
        self._verdicts.append(verdict)
        return verdict

    def _winner(self, answer: str | float) -> tuple[str, str]:
        """The label of the option that wins, and the words that announce it."""
        if isinstance(answer, bool):
            answer = "Yes" if answer else "No"
        winner, numbers = answer, [option for option in self.options if not isinstance(option, str)]
        if numbers and not isinstance(answer, str):
            measured = max(answer, 1e-9)
            winner = min(numbers, key=lambda option: abs(math.log(option / measured)))
        if winner not in self.options:
            raise CtxlabError(f"The answer {answer!r} is none of this bet's options.")
        label = self._label(winner)
        is_close = winner == answer or math.isclose(float(winner), float(answer), rel_tol=ABOUT)
        return label, label if is_close else f"“{label}” is nearest"

    def still(self) -> Bundle:
        items = "".join(f"<li>{escape(label)}</li>" for label in self.choice.options)
        return {
            "text/plain": f"{self.question} ({' / '.join(self.choice.options)})",
            "text/html": card(f"{self._asked}<ul>{items}</ul>", BLUE),
        }

    def _label(self, option: str | float) -> str:
        return option if isinstance(option, str) else f"About {option:,} {self.unit}".strip()

    def _replace_earlier_bets(self) -> None:
        for earlier in list(_standing):
            if (earlier.question, earlier.options) == (self.question, self.options):
                self._verdicts += earlier._verdicts
            elif earlier._cell == self._cell and earlier._run != self._run:  # it was edited
                for verdict in earlier._verdicts:
                    verdict.withdraw()
            else:
                continue
            earlier._verdicts = []
            _standing.remove(earlier)
        _standing.append(self)
        self._tell_verdicts()

    def _tell_verdicts(self, _change: object = None) -> None:
        for verdict in self._verdicts:
            verdict.show(self.choice.value)


class Verdict(Panel):
    """A bet's answer. It stays folded until the bet is placed, so Run All gives nothing away."""

    def __init__(self, winner: str | None, answer: str, why: str) -> None:
        self._winner, self._answer, self._why = winner, answer, why
        self._text = ipywidgets.HTML()
        super().__init__([self._text])

    def show(self, guess: str | None) -> None:
        """Say whether `guess` is right. None is no guess yet."""
        answer = f"<b>{escape(self._answer)}.</b> {escape(self._why)}"
        if guess is None:
            summary = "Place your bet above, or click here for the answer."
            html = card(f"<details><summary>{summary}</summary>{answer}</details>", BLUE)
        elif self._winner is None:
            html = card(answer, BLUE)
        elif guess == self._winner:
            html = card(f"✓ You were right. {answer}", GREEN)
        else:
            html = card(f"You bet “{escape(guess)}”. The answer: {answer}", AMBER)
        self._text.value = html

    def withdraw(self) -> None:
        self._text.value = card(OUTDATED, BLUE)

    def still(self) -> Bundle:
        return {"text/plain": f"{self._answer}. {self._why}".strip(), "text/html": self._text.value}


def _running_cell() -> tuple[str, str]:
    """The ids of the cell that is running and of this run, or none if the front end gives none."""
    request = getattr(get_ipython(), "parent_header", None) or {}
    cell = request.get("metadata", {}).get("cellId")
    return (cell, request["header"]["msg_id"]) if cell else ("", "")
