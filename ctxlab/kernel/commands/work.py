"""Letting the scripted agent work in the session, which is how a window fills."""

from itertools import groupby

from ctxlab.agent import SCENARIOS
from ctxlab.analysis.sheet import Line
from ctxlab.core.events import Added, Blocked, Called, Compacted, Edited, Event
from ctxlab.kernel import arguments
from ctxlab.kernel.arguments import Misused
from ctxlab.kernel.bench import Bench
from ctxlab.kernel.commands.base import Parts, narrated, note, said
from ctxlab.kernel.desk import Desk
from ctxlab.kernel.output import news
from ctxlab.kernel.progress import FIRST_SCENARIO
from ctxlab.session.settings import has_own_stages
from ctxlab.text.numbers import counted

MOST_CALLS = 2_000  # of one command
NARRATED = 5  # calls; more are only counted
NEARLY = 0.9  # of the compaction line: where /fill stops
LARGEST_CALL = 20_000  # tokens; no scripted call adds more, with its results
MAKE_ROOM = "The script waits at that call. /compact, /clear or a larger /window makes room."


def run(desk: Desk, text: str) -> Parts:
    """/run [SCENARIO [CALLS]]
    Play a scenario from its start, to its end or for so many calls. Alone, list the scenarios.
    It plays in this session, after what you have said; /new first gives a clean run.
    The script of memory has a /clear in it.
    """
    if not text:
        yield from (Line("item", purpose, f"{name}:") for name, purpose in SCENARIOS.items())
        return
    name, *limit = text.split(maxsplit=1)
    name = arguments.choice(name, SCENARIOS, "scenario")
    most = _call_count(*limit) if limit else MOST_CALLS
    bench, made = desk.bench, 0
    bench.restart(name)
    while made < most and not desk.interrupted and bench.step():
        made += 1
    more = "" if bench.progress.place.is_at_end else " /step goes on."
    yield said(f"The scripted agent made {counted(made, 'call')} of {name}.{more}")
    yield from _if_blocked(bench)


def step(desk: Desk, text: str) -> Parts:
    """/step [N]
    Let the agent make its next call, or its next N.
    When a script has ended, the shop's starts again.
    """
    bench, most, made = desk.bench, _call_count(text or "1"), 0
    start = bench.steps
    while made < most and not desk.interrupted:
        yield from _start_again_at_end(bench)
        if not bench.step():
            break
        made += 1
    if 0 < most <= NARRATED:
        for is_said, events in groupby(bench.since(start), lambda e: isinstance(e, Added | Called)):
            if is_said:
                yield from narrated(events, desk.hides_text)
            else:
                yield from news(list(events), desk.hides_text, "/step")
        desk.is_narrated = True
    else:
        yield said(f"The scripted agent made {counted(made, 'call')}.")
    yield from _if_blocked(bench)


def fill(desk: Desk, text: str) -> Parts:
    """/fill [PERCENT]
    Let the agent work until the window is nearly due for compaction, or this full.
    It stays under the compaction line unless you ask for more. It stops sooner if the policy
    compacts, drops old rounds or blocks.
    """
    bench, session, made = desk.bench, desk.session, 0
    line = session.limits.compact_at
    goal = round(arguments.share(text) * session.limits.window if text else NEARLY * line)
    if session.tokens >= goal:
        yield said(f"The context is past {goal:,} tokens already. /step goes further.")
        return
    why_not_more = f", and stopped short of {goal:,} tokens."
    while session.tokens < goal and made < MOST_CALLS and not desk.interrupted:
        yield from _start_again_at_end(bench)
        if goal < line <= session.tokens + LARGEST_CALL and (size := _after_next(bench)) >= line:
            why_not_more = (
                f". Its next call would take the context to {size:,} tokens, over the compaction "
                "line: /step makes that call."
            )
            break
        start = bench.steps
        made += bench.step()
        if any(map(_ends_filling, bench.since(start))):
            why_not_more = f". It stopped short of {goal:,} tokens, because the policy stepped in."
            break
    ending = why_not_more if session.tokens < goal else "."
    yield said(f"The scripted agent made {counted(made, 'call')}{ending}")
    yield from _if_blocked(bench)


def _after_next(bench: Bench) -> int:
    """The context's size after the script's next call, which is tried in a copy."""
    policy = bench.session.policy
    if has_own_stages(bench.session.view.setup):  # the user's code must not run twice
        policy = policy.replace(stages=())
    trial = bench.rehearsal(policy)
    trial.step()
    return trial.session.tokens


def _start_again_at_end(bench: Bench) -> Parts:
    ended = bench.progress.place
    if ended.is_at_end:
        bench.restart(FIRST_SCENARIO)
        yield note(f"The script of {ended.scenario} had ended, so {FIRST_SCENARIO} started anew.")


def _if_blocked(bench: Bench) -> Parts:
    if isinstance(bench.since(-1)[0], Blocked):
        yield note(MAKE_ROOM)
        if bench.live:
            yield note("If the model's cap is spent, give /model a higher one, or use /model off.")


def _call_count(word: str) -> int:
    if (number := arguments.count(word)) > MOST_CALLS:
        raise Misused(f"One command makes {MOST_CALLS:,} calls at most")
    return number


def _ends_filling(event: Event) -> bool:
    dropped = isinstance(event, Edited) and event.action == "dropped"
    return dropped or isinstance(event, (Compacted, Blocked))
