"""The exercises of lessons 7 to 11."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count, repeat
from math import ceil

from ctxlab.agent import ScriptedModel, run, start
from ctxlab.analysis.breakdown import tool_totals
from ctxlab.analysis.cost import bill
from ctxlab.core.clock import Clock
from ctxlab.core.frozen import Json
from ctxlab.core.tokens import count_tokens
from ctxlab.core.trace import About, Fact, Trace
from ctxlab.course.case import Case, returned, shop_day
from ctxlab.course.exercises.basics import keeps_nothing
from ctxlab.course.experiments import FORTY, kept, long_day, note_on
from ctxlab.memory import Hooks
from ctxlab.session import Session
from ctxlab.transcripts import sample

# The exercise takes it that the compacted context is cached. Opus 4.6 needs 4,096 tokens for that.
CACHES_LITTLE = "claude-sonnet-4-5"


def mend(answer: Callable[[str, list[Fact]], str]) -> Iterator[Case]:
    # As an agent might write it: no plans, and a line that names a thing but not its number.
    present = [fact for fact in FORTY if fact.kind != "plan" and fact.name != "last pickup"]
    draft = f"{note_on(present)}\n- The pickup is in the afternoon."
    mended = cache(lambda: returned(answer(draft, list(FORTY)), str, "the note, as one string"))

    def after_compaction() -> int:
        session = long_day(keeps_nothing)  # the note is the last round, which stays whole
        session.append({"role": "assistant", "content": mended()})
        session.compact()
        return len(kept(session, FORTY))

    yield Case(
        "Facts in context after /compact",
        len(FORTY),
        after_compaction,
        "Keep the note, and add the text of each fact that lacks any one of its keys.",
    )
    yield Case(
        "Facts that the note now states twice",
        0,
        lambda: sum(mended().count(fact.text) > 1 for fact in FORTY),
        "Add only what is missing. Compare in lower case.",
    )
    yield Case(
        "Lines of the agent's note that are still there",
        len(draft.splitlines()),
        lambda: sum(line in mended() for line in draft.splitlines()),
        "Keep the note as it is, and only add to it.",
    )


def calls_to_pay_off(answer: Callable[[int, int, int], float | None]) -> Iterator[Case]:
    hint = (
        "The price has three parts: reading `before`, writing the summary, and what the next call "
        "pays extra to write `after` instead of reading it. Leave the rounding to the check."
    )

    def whole_calls(*sizes: int) -> int | None:
        calls = answer(*sizes)
        return None if calls is None else ceil(calls)

    for calls in (20, 45, 160):
        before, after, summary, target = _paid_off(calls)
        label = f"{before:,} to {after:,} tokens, summary of {summary:,}"
        yield Case(label, target, partial(whole_calls, before, after, summary), hint)


@cache
def _paid_off(calls: int) -> tuple[int, int, int, int]:
    """A compaction's three sizes, and the calls after which it has paid for itself.

    Two copies of a session go on, one compacted, until that one has cost less in all.
    """
    plain = Session(CACHES_LITTLE, policy="none", clock=Clock(), about=About("scenario"))
    for message in shop_day("none").calls[calls - 1].messages:
        plain.append(message)
    model = ScriptedModel(repeat("Yes."))
    plain.ask(model)
    compacted = plain.fork()
    event = compacted.compact()
    sizes = event.tokens_before, event.tokens_after, count_tokens(event.summary, plain.model)
    for number in count(1):
        for session in (plain, compacted):
            session.append({"role": "user", "content": "Go on."})
            session.ask(model)
        if bill(compacted.trace).total.known_dollars <= bill(plain.trace).total.known_dollars:
            return *sizes, number
    raise AssertionError


def remind(answer: Callable[[Json], str | None]) -> Iterator[Case]:
    def heard(source: str) -> str:
        text = answer(_payloads()[source].copy())
        if text is None or not returned(text, str, "a string, or None").strip():
            return "silent"
        return "reminded" if "SHOP-412" in text else "said something else"

    hint = 'Return a text that names SHOP-412 when payload["source"] is "compact".'
    yield Case("After /compact", "reminded", partial(heard, "compact"), hint)
    hint = "A new task should start clean. Return None for every other source."
    yield Case("At the start", "silent", partial(heard, "startup"), hint)
    yield Case("After /clear", "silent", partial(heard, "clear"), hint)
    hint = "That conversation is whole, so it still has its ticket. Answer only to a compaction."
    yield Case("After /resume", "silent", partial(heard, "resume"), hint)
    yield Case("In a fork", "silent", partial(heard, "fork"), hint)


@cache
def _payloads() -> dict[str, Json]:
    """What a real session tells its SessionStart hooks, by source."""
    told: list[Json] = []
    play = start("shop", hooks=Hooks(session_start=[told.append]))
    for _ in range(8):
        play.step()
    for command in (Session.compact, Session.clear, Session.resume, Session.fork):
        command(play.session)
    return {payload["source"]: payload for payload in told}


def tokens_sent(answer: Callable[[Trace], int]) -> Iterator[Case]:
    review = partial(run, "research", "none", 200_000)  # as in the lesson
    cases = {
        "One agent": (review(subagents=False), "Add up each call's context_tokens."),
        "Three sub-agents": (review(), "trace.calls leaves out trace.subagents."),
        "A sub-agent's sub-agent": (_nested(2).trace, "A sub-agent's trace has subagents too."),
    }
    for label, (trace, hint) in cases.items():
        yield Case(label, bill(trace).total.usage.context_tokens, partial(answer, trace), hint)


def _nested(depth: int) -> Session:
    session = Session()
    session.append({"role": "user", "content": "Look into this. " * 100})
    session.ask(ScriptedModel(["Done."]))
    if depth:
        session.adopt(_nested(depth - 1))
    return session


def tokens_by_tool(answer: Callable[[Trace], dict[str, int]]) -> Iterator[Case]:
    def share(trace: Trace, tool: str) -> int | None:
        return returned(answer(trace), dict, "a dict of tokens by tool").get(tool)

    whole = 'Add up the blocks of kind "result" in trace.blocks.values(): the whole session.'
    once = "A thinned result is in the log twice. Skip copies, whose `replaces` is not None."
    for name, trace, hint in (("sample", sample(), whole), ("shop", shop_day("flood"), once)):
        for tool in ("Read", "RunTests"):
            target = tool_totals(trace)[tool]
            yield Case(f"{tool}, in the {name}", target, partial(share, trace, tool), hint)
