"""The set-up that the experiments share. Their facts are in forty.yaml."""

import json
from collections.abc import Iterable
from pathlib import Path

import msgspec

from ctxlab.agent import start
from ctxlab.analysis.cost import bill
from ctxlab.analysis.facts import IN_CONTEXT, fates
from ctxlab.api.summarizer import SUMMARY
from ctxlab.core.blocks import content_of, text_of
from ctxlab.core.frozen import Json
from ctxlab.core.protocols import Model, Summarizer
from ctxlab.core.trace import Fact, Trace
from ctxlab.policy import Policy
from ctxlab.session import Session
from ctxlab.stages import AutoCompact


class _Plan(msgspec.Struct, frozen=True):
    asides: dict[int, str]
    facts: tuple[Fact, ...]


_PLAN = msgspec.yaml.decode(Path(__file__).with_name("forty.yaml").read_bytes(), type=_Plan)
ASIDES, FORTY = _PLAN.asides, _PLAN.facts


def kept(trace: Trace | Session, facts: Iterable[Fact | str] | None = None) -> list[Fact]:
    """The facts that are in the context at the end, word for word or reworded."""
    trace = trace.trace if isinstance(trace, Session) else trace
    return [fate.fact for fate in fates(trace, facts) if fate.at(len(trace.events)) in IN_CONTEXT]


def long_day(summarizer: Summarizer | None = None, policy: str = "claude-code") -> Session:
    """The shop's day and its asides, in a window so large that nothing has been compacted yet."""
    play = start("shop", policy, 200_000, say=ASIDES, summarizer=summarizer)
    play.finish()
    return play.session


def compacting_day(summarizer: Summarizer, by_hand_from: float = 1.0) -> dict[str, float | None]:
    """The day in a 40,000-token window, compacted by hand when a task ends with it this full."""
    policy, window = Policy("summaries only", (AutoCompact(use_notes=False),)), 40_000
    play = start("shop", policy, window, say=ASIDES, summarizer=summarizer)
    while play.step():
        task_is_done = play.session.view.blocks[-1].kind == "reply"
        if task_is_done and not play.done and play.session.tokens >= by_hand_from * window:
            play.session.compact()
    return {
        "Facts kept of 40": len(kept(play.trace, FORTY)),
        "Compactions": len(play.trace.compactions),
        "Dollars": bill(play.trace).total.dollars,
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
