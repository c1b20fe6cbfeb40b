"""Choosing the session, and its settings."""

from ctxlab.analysis.sheet import Line
from ctxlab.core.clock import Clock
from ctxlab.core.limits import parse_tokens
from ctxlab.core.trace import Trace
from ctxlab.kernel import arguments
from ctxlab.kernel.commands.base import Parts, said
from ctxlab.kernel.desk import Desk
from ctxlab.policy import PRESETS
from ctxlab.session import Session
from ctxlab.session.pipeline import name_of
from ctxlab.session.settings import has_own_stages
from ctxlab.text.numbers import counted
from ctxlab.transcripts import load as read


def new(desk: Desk, _: str) -> Parts:
    """/new
    Start again as the kernel did: a new session, new files and no memory.
    """
    desk.begin()
    yield said("This is a new session. /back returns to the last one.")


def back(desk: Desk, _: str) -> Parts:
    """/back
    Return to the session from before /fork, /new or /load.
    """
    desk.back()
    yield said("You are back in the earlier session.")


def load(desk: Desk, text: str) -> Parts:
    """/load FILE
    Open a transcript or a saved session, at its end. The file is never changed.
    """
    trace = read(arguments.path(text))
    desk.use(_going_on_from(trace))
    calls, compactions = len(trace.calls), len(trace.compactions)
    yield said(f"Loaded {counted(calls, 'call')} and {counted(compactions, 'compaction')}.")
    if trace.skipped:
        yield Line("note", f"{counted(len(trace.skipped), 'record')} could not be read.")
    if trace.about.window_inferred:
        yield Line("note", "The file does not say how large its window was, so that is inferred.")


def save(desk: Desk, text: str) -> Parts:
    """/save FILE
    Write the session, text and all, to a file that /load opens.
    """
    desk.session.save(arguments.path(text))
    yield said(f"Saved {counted(len(desk.session.trace.events), 'event')}.")


def policy(desk: Desk, text: str) -> Parts:
    """/policy [NAME] [PERCENT]
    Show the policy, choose another, or move its compaction line.
    """
    chosen = desk.session.policy
    for word in text.split():
        if word[0].isdigit():
            chosen = chosen.replace(compact_at=arguments.share(word))
        else:
            chosen = PRESETS[arguments.choice(word, PRESETS, "policy")]
    if text:
        desk.session.configure(policy=chosen)
    stages = " → ".join(map(name_of, chosen.stages)) or "no stages, so it only watches"
    yield Line("text", f"{stages}.", f"{chosen.name}:")
    if not text:
        yield Line("note", f"The policies are {', '.join(PRESETS)}.")


def window(desk: Desk, size: str) -> Parts:
    """/window [TOKENS]
    Show or set the window's size, such as 200k.
    """
    if size:
        desk.session.configure(window=parse_tokens(size))
    limits = desk.session.limits
    yield said(
        f"The window is {limits.window:,} tokens, with its compaction line at "
        f"{limits.compact_at:,} and its blocking line at {limits.block_at:,}."
    )


def wait(desk: Desk, time: str) -> Parts:
    """/wait TIME
    Move the clock, such as by 10m or 2h: the cache expires, and idle compaction has its chance.
    """
    seconds = arguments.seconds(time)
    desk.session.wait(seconds)
    yield said(f"{seconds:,.0f} seconds have passed.")


def lab(desk: Desk, _: str) -> Parts:
    """/lab
    Open the dashboard on the session so far.
    """
    from ctxlab.widgets import Lab  # slow to import, and no other command needs it

    desk.widget = Lab(desk.session.trace)
    yield from ()


def _going_on_from(trace: Trace) -> Session:
    """A file holds no project, so CLAUDE.md stays in the context as it was recorded."""
    policy = "claude-code" if has_own_stages(trace.setup) else None
    clock = Clock(max((event.time for event in trace.events), default=0.0))
    return Session.from_trace(trace, policy=policy, clock=clock)
