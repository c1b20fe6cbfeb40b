"""A prediction. You learn more from an answer once you have committed to a guess."""

import math
from html import escape

import ipywidgets

from ctxlab.charts.palette import AMBER, BLUE, GREEN
from ctxlab.core.errors import CtxlabError
from ctxlab.course.shown import Bundle, Panel, card


class Bet(Panel):
    """A question and its options, which are texts or numbers above 0. With none, yes or no."""

    def __init__(self, question: str, *options: str | float, unit: str = "") -> None:
        self.question, self.options, self.unit = question, options or ("Yes", "No"), unit
        labels = [self._label(option) for option in self.options]
        self.choice = ipywidgets.RadioButtons(
            options=labels, value=None, layout={"width": "auto", "margin": "0 0 0 18px"}
        )
        self._asked = f"<b>Your bet.</b> {escape(question)}"
        super().__init__([ipywidgets.HTML(card(self._asked, BLUE)), self.choice])

    def settle(self, answer: str | float, why: str = "") -> "Verdict":
        """`answer` comes from the engine: an option, a truth value, or a number near an option."""
        if isinstance(answer, bool):
            answer = "Yes" if answer else "No"
        numbers = [option for option in self.options if not isinstance(option, str)]
        if numbers and not isinstance(answer, str):
            measured = max(answer, 1e-9)
            answer = min(numbers, key=lambda option: abs(math.log(option / measured)))
        if answer not in self.options:
            raise CtxlabError(f"The answer {answer!r} is none of this bet's options.")
        return Verdict(self, self._label(answer), why)

    def still(self) -> Bundle:
        items = "".join(f"<li>{escape(label)}</li>" for label in self.choice.options)
        return {
            "text/plain": f"{self.question} ({' / '.join(self.choice.options)})",
            "text/html": card(f"{self._asked}<ul>{items}</ul>", BLUE),
        }

    def _label(self, option: str | float) -> str:
        return option if isinstance(option, str) else f"About {option:,} {self.unit}".strip()


class Verdict(Panel):
    """Stays folded until the bet is placed, so that Run All gives nothing away."""

    def __init__(self, bet: Bet, answer: str, why: str) -> None:
        self._bet, self._answer, self._why = bet, answer, why
        self._text = ipywidgets.HTML()
        super().__init__([self._text])
        bet.choice.observe(self._update, "value")
        self._update()

    def still(self) -> Bundle:
        return {"text/plain": f"{self._answer}. {self._why}".strip(), "text/html": self._html()}

    def _update(self, _change: object = None) -> None:
        self._text.value = self._html()

    def _html(self) -> str:
        guess = self._bet.choice.value
        answer = f"<b>{escape(self._answer)}.</b> {escape(self._why)}"
        if guess is None:
            summary = "Place your bet above, or click here for the answer."
            return card(f"<details><summary>{summary}</summary>{answer}</details>", BLUE)
        if guess == self._answer:
            return card(f"✓ You were right. {answer}", GREEN)
        return card(f"You bet “{escape(guess)}”. The answer: {answer}", AMBER)
