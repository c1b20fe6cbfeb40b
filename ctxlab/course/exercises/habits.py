"""The exercises of lessons 7 to 11."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count, repeat

from ctxlab.agent import ScriptedModel, run, start
from ctxlab.analysis.breakdown import tool_totals
from ctxlab.analysis.cost import bill
from ctxlab.core.clock import Clock
from ctxlab.core.frozen import Json
from ctxlab.core.tokens import count_tokens
from ctxlab.core.trace import About, Fact, Trace
from ctxlab.course.case import Case
from ctxlab.course.experiments import FORTY, kept, long_day, note_on
from ctxlab.memory import Hooks
from ctxlab.session import Session
from ctxlab.summary import stand_in
from ctxlab.transcripts import sample


def mend(answer: Callable[[str, list[Fact]], str]) -> Iterator[Case]:
    # As an agent might write it: no plans, and a line that names a thing but not its number.
    present = [fact for fact in FORTY if fact.kind != "plan" and fact.name != "last pickup"]
    draft = f"{note_on(present)}\n- The pickup is in the afternoon."
    mended = cache(lambda: answer(draft, list(FORTY)))

    def after_compaction() -> int:
        session = long_day(stand_in)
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


def calls_to_pay_off(answer: Callable[[int, int, int], float]) -> Iterator[Case]:
    hint = (
        "The price has three parts: reading `before`, writing the summary, and what the next call "
        "pays extra to write `after` instead of reading it."
    )
    for calls in (20, 45, 160):
        before, after, summary, target = _paid_off(calls)
        label = f"{before:,} to {after:,} tokens, summary of {summary:,} (±1)"
        yours = partial(answer, before, after, summary)
        yield Case(label, target, yours, hint, lambda yours, target: abs(yours - target) <= 1)


def _paid_off(calls: int) -> tuple[int, int, int, int]:
    """Go on in two sessions, one compacted, until it has been the cheaper of the two."""
    plain = Session(policy="none", clock=Clock(), about=About("scenario"))
    for message in run("shop", "none").calls[calls - 1].messages:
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
    def heard(command: Callable[[Session], object]) -> str:
        answer({"source": "startup"})  # a session would only log a hook's error
        play = start("shop", hooks=Hooks(session_start=[answer]))
        for _ in range(8):
            play.step()
        command(play.session)
        said = [block for block in play.session.view.blocks if block.origin == "hook"]
        return "reminded" if any("SHOP-412" in block.text for block in said) else "silent"

    yield Case(
        "After /compact",
        "reminded",
        lambda: heard(Session.compact),
        'Return a text that names SHOP-412 when payload["source"] is "compact".',
    )
    hint = "A new task should start clean. Return None for every other source."
    yield Case("At the start", "silent", lambda: heard(lambda _: None), hint)
    yield Case("After /clear", "silent", lambda: heard(Session.clear), hint)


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
        return answer(trace).get(tool)

    whole = 'Add up the blocks of kind "result" in trace.blocks.values(): the whole session.'
    once = "A thinned result is in the log twice. Skip copies, whose `replaces` is not None."
    for name, trace, hint in (("sample", sample(), whole), ("shop", run("shop"), once)):
        for tool in ("Read", "RunTests"):
            target = tool_totals(trace)[tool]
            yield Case(f"{tool}, in the {name}", target, partial(share, trace, tool), hint)
