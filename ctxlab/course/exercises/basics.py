"""The exercises of lessons 1 to 3."""

import copy
import operator
from collections.abc import Callable, Iterator
from functools import cache, partial

from ctxlab.agent import start
from ctxlab.core.blocks import content_of, text_of
from ctxlab.core.frozen import Json
from ctxlab.core.tokens import count_tokens
from ctxlab.course.case import Case, returned_list
from ctxlab.course.experiments import kept
from ctxlab.course.published import NOLIMA

Chat = Callable[[list[Json]], str]

RULES = (
    "Never log a customer's address.",
    "Prices must always be shown with VAT.",
    "Whatever happens, never rename a public function.",
    "Always put the ticket first in a commit message.",
    "Count money in cents, always.",
)
PROMPTS = (
    f"Good morning. The coffee machine is broken again. {RULES[0]}",
    "The receipt has a typo in its second line. Please fix that first.",
    f"Legal called about the shop's front page. It was a long call. {RULES[1]}",
    f"That looks better. Nevertheless, run the tests again. {RULES[2]} Thanks.",
    f"I am off to lunch. Ping me whenever you are stuck. {RULES[3]} {RULES[4]}",
)


def keeps_nothing(messages: list[Json], budget: int, instructions: str = "") -> str:
    """The worst summariser. What is in the context after it, the learner's answer put there."""
    return "Work on the shop goes on."


def converse(answer: Callable[[Chat, list[str]], list[str]]) -> Iterator[Case]:
    prompts, replies = ["one", "two", "three"], ["ONE", "TWO", "THREE"]
    sent: list[list[Json]] = []

    def model(messages: list[Json]) -> str:
        sent.append(copy.deepcopy(messages))
        return _words_of(messages[-1]).upper()

    outcome = cache(lambda: answer(model, list(prompts)))

    def call(number: int) -> str | None:
        outcome()
        messages = sent[number] if number < len(sent) else []
        return " · ".join(f"{each['role']}: {_words_of(each)}" for each in messages) or None

    hints = (
        'Call model with a list of messages, each like {"role": "user", "content": prompt}.',
        "The model remembers nothing, not even its own reply. Keep both sides in one list.",
        "Keep the whole conversation, not only its latest part.",
    )
    history: list[str] = []
    for number, (prompt, reply, hint) in enumerate(zip(prompts, replies, hints, strict=True)):
        history.append(f"user: {prompt}")
        yield Case(f"Call {number + 1} is sent", " · ".join(history), partial(call, number), hint)
        history.append(f"assistant: {reply}")
    wanted = "the replies' texts, in a list"
    yield Case(
        "You return", replies, lambda: returned_list(outcome(), str, wanted), f"Return {wanted}."
    )


def _words_of(message: Json) -> str:
    """A message's text. As for the API, its content is a string or a list of blocks."""
    return "".join(map(text_of, content_of(message)))


def standing_rules(answer: Callable[[list[str]], list[str]]) -> Iterator[Case]:
    rules = cache(lambda: returned_list(answer(list(PROMPTS)), str, "a list of sentences"))

    def claude_md() -> str:
        return "\n".join(rules())

    def survivors() -> int:
        play = start("shop", say=PROMPTS, summarizer=keeps_nothing, claude_md=claude_md())
        play.finish()
        play.session.compact()  # or a late search of the log could bring a rule back by chance
        return len(kept(play.session, RULES))

    yield Case(
        "Rules still in context at the end of the day",
        len(RULES),
        survivors,
        '"Never" or "always" can stand anywhere in a sentence, with or without a capital.',
    )
    yield Case(
        "Tokens added to every call, at most",
        count_tokens("\n".join(f"- {rule}" for rule in RULES)),  # room for a dash before each
        lambda: count_tokens(claude_md()),
        'Return only the sentences that are rules. "Nevertheless" and "whenever" are not "never".',
        operator.le,
    )


def effective_length(answer: Callable[[float, dict[int, float]], int]) -> Iterator[Case]:
    hint = "The bar is 85% of the model's own base score. Take the longest length that clears it."
    for model, (base, scores, published) in NOLIMA.items():
        yield Case(f"{model}, K tokens", published, partial(answer, base, dict(scores)), hint)
    on_the_bar = partial(answer, 80.0, {1: 78.0, 2: 68.0, 4: 67.9, 8: 40.0})
    hint = "The bar is exactly 85% of the base score, and a score that is on it clears it."
    yield Case("A made-up model: base 80, then 68 at 2K and 67.9 at 4K", 2, on_the_bar, hint)
