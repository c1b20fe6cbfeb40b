"""The set-up that the experiments share. Their facts are in forty.yaml."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import msgspec

from ctxlab.agent import run, start
from ctxlab.analysis.cost import bill
from ctxlab.analysis.facts import IN_CONTEXT, fates
from ctxlab.api.summarizer import SUMMARY
from ctxlab.core.blocks import content_of, text_of
from ctxlab.core.frozen import Json
from ctxlab.core.protocols import Model, Summarizer
from ctxlab.core.trace import Fact, Trace
from ctxlab.policy import Policy
from ctxlab.session import Session
from ctxlab.session.writers import Choice
from ctxlab.stages import AutoCompact


class _Plan(msgspec.Struct, frozen=True):
    asides: dict[int, str]
    facts: tuple[Fact, ...]
    questions: dict[str, str]


_PLAN = msgspec.yaml.decode(Path(__file__).with_name("forty.yaml").read_bytes(), type=_Plan)
ASIDES, FORTY, QUESTIONS = _PLAN.asides, _PLAN.facts, _PLAN.questions


def kept(trace: Trace | Session, facts: Iterable[Fact | str] | None = None) -> list[Fact]:
    """The facts that are in the context at the end, word for word or reworded."""
    trace = trace.trace if isinstance(trace, Session) else trace
    return [fate.fact for fate in fates(trace, facts) if fate.at(len(trace.events)) in IN_CONTEXT]


def long_day(summarizer: Choice = None, policy: str = "claude-code") -> Session:
    """The shop's day and its asides, in a window so large that nothing has been compacted yet."""
    play = start("shop", policy, 200_000, say=ASIDES, summarizer=summarizer)
    play.finish()
    return play.session


def day_of_summaries(summarizer: Choice, by_hand_from: float = 1.0, window: int = 30_000) -> Trace:
    """The day with no defence but summaries. One is asked for when a task ends this full."""
    policy = Policy("summaries only", (AutoCompact(use_notes=False),))
    play = start("shop", policy, window, say=ASIDES, summarizer=summarizer)
    while play.step():
        task_is_done = play.session.view.blocks[-1].kind == "reply"
        if task_is_done and not play.done and play.session.tokens >= by_hand_from * window:
            play.session.compact()
    return play.trace


def compacting_day(summarizer: Choice, by_hand_from: float = 1.0) -> dict[str, float | None]:
    """The figures of `day_of_summaries` in a window of 40,000, with facts counted by their keys."""
    day = day_of_summaries(summarizer, by_hand_from, window=40_000)
    return {
        "Facts kept of 40": len(kept(day, FORTY)),
        "Compactions": len(day.compactions),
        "Dollars": bill(day).total.dollars,
    }


def trial(summarizer: Choice, instructions: str = "", note: bool = False) -> Trace:
    """One /compact at the end of the long day. With `note`, the agent has written all 40 down."""
    session = long_day(summarizer)
    if note:
        chat(session, "Write down what is done, what is next and where things are.", note_on(FORTY))
        chat(session, "Thanks.", "You are welcome.")
    session.compact(instructions)
    return session.trace


# What was recorded, by name. Each takes a summariser, and plays the day with it.
EXPERIMENTS: dict[str, Callable[[Choice], Trace]] = {
    "tour": lambda summarizer: run("shop", summarizer=summarizer),
    "chain": day_of_summaries,
    "bare-prompt": day_of_summaries,  # the same day; the model is given a one-line prompt
    "early": partial(day_of_summaries, by_hand_from=0.6),
    "compact": trial,
    "instructions": partial(
        trial, instructions="keep what is done, what is next and where the files are"
    ),
    "note": partial(trial, note=True),
    "note-whole": partial(trial, note=True, instructions="copy the last message whole"),
}


def chat(session: Session, prompt: str, reply: str) -> None:
    session.append({"role": "user", "content": prompt})
    session.append({"role": "assistant", "content": reply})


def note_on(facts: Iterable[Fact]) -> str:
    """A handover note that states these facts, as a user would ask the agent to write one."""
    return "\n".join(["Where we stand:", *(f"- {fact.text}" for fact in facts)])


def written_by(model: Model) -> Summarizer:
    """A summariser that is the model alone. `Live.summarizer` would add what the model drops."""

    def summarize(messages: list[Json], budget: int, instructions: str = "") -> str:
        session = json.dumps(messages, ensure_ascii=False)
        ask = f"{session}\n\n{SUMMARY}\nUse at most {budget // 2} words. {instructions}"
        reply = model({"max_tokens": 2 * budget, "messages": [{"role": "user", "content": ask}]})
        return "\n".join(map(text_of, content_of(reply)))

    return summarize
