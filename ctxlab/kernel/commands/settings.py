"""Changing the rules: the policy, the window, the cache and the time."""

import dataclasses

from ctxlab.analysis.sheet import Line
from ctxlab.claude_code import SMALLEST_COMPACT_WINDOW
from ctxlab.core.cache import Prefix
from ctxlab.core.events import Compacted, Failed
from ctxlab.core.limits import parse_tokens
from ctxlab.core.models import cache_minimum
from ctxlab.core.view import SETUP
from ctxlab.kernel import arguments
from ctxlab.kernel.commands.base import Parts, note, reloaded, said
from ctxlab.kernel.desk import Desk
from ctxlab.kernel.output import compacts, line_name
from ctxlab.policy import PRESETS
from ctxlab.session import Session
from ctxlab.session.pipeline import named
from ctxlab.session.settings import Cache
from ctxlab.stages import IdleCompact
from ctxlab.text.numbers import counted

CACHES: dict[str, Cache] = {"5m": "5m", "1h": "1h", "off": None}
NOT_DONE = "Not compacted:"
MOVES_CLAUDE_MD = (
    "This policy puts CLAUDE.md in another place, which may change the size a little. "
    "The next call cannot read the messages from the prompt cache."
)


def policy(desk: Desk, text: str) -> Parts:
    """/policy [NAME] [PERCENT]
    Show the policy, choose another, or move its compaction line.
    """
    chosen, share = desk.session.policy, None
    for word in text.replace(" %", "%").split():
        if word[0].isdigit():
            share = arguments.share(word)
        else:
            chosen = PRESETS[arguments.choice(word, PRESETS, "policy")]
    limited = chosen.auto_compact_window
    if share:
        size, max_tokens = desk.session.limits.window, desk.session.conversation.settings.max_tokens
        chosen = chosen.replace(**chosen.changes_for(size, max_tokens, compact_at=share))
    before = desk.session.view.setup.head
    if text:
        desk.session.configure(policy=chosen)
    stages = " → ".join(name for name, _ in named(chosen.stages))
    yield Line("text", f"{stages or 'no stages, so it only watches'}.", f"{chosen.name}:")
    if desk.session.view.setup.head != before:
        yield note(MOVES_CLAUDE_MD)
    if share:
        yield from _line_in_words(desk.session, share)
    if limited != chosen.auto_compact_window:
        yield note(f"That lifts the auto-compact window of {limited:,} tokens.")
    if not text:
        yield from window(desk, "")
        yield note(f"The policies are {', '.join(PRESETS)}.")


def _line_in_words(session: Session, share: float) -> Parts:
    if not compacts(session):
        yield note("This policy never compacts by itself, so that line has no effect.")
        return
    line, size = session.limits.compact_at, session.limits.window
    where = f"{line:,} tokens, {line / size:.0%} of the window"
    yield said(f"Its {line_name(session)} is now at {where}.")
    if line <= (head := session.view.head_tokens):
        yield note(f"No compaction can get under that line: the setup alone takes {head:,} tokens.")
    elif line < (share - 0.001) * size:
        yield note("That is as high as it goes: compaction comes before blocking.")


def window(desk: Desk, size: str) -> Parts:
    """/window [TOKENS]
    Show or set the window's size, such as 200k.
    """
    session = desk.session
    if size:
        session.configure(window=parse_tokens(size))
    limits = session.limits
    lines = [f"its {line_name(session)} at {limits.compact_at:,}"] * compacts(session)
    lines += [f"its blocking line at {limits.block_at:,}"] * bool(session.policy.stages)
    with_lines = f", with {' and '.join(lines)}" if lines else ""
    yield said(f"The window is {limits.window:,} tokens{with_lines}.")
    if (head := session.view.head_tokens) >= limits.block_at:
        yield note(f"No request fits: {SETUP} alone takes {head:,} tokens.")
    elif compacts(session) and session.tokens >= limits.compact_at:
        yield note("The context is over the line, so the policy acts before the next call.")


def autocompact(desk: Desk, size: str) -> Parts:
    """/autocompact [TOKENS | auto]
    Compact as if the window were this large.
    As in Claude Code, a size under 100k counts as 100k. In a small window, use /policy 60%.
    """
    session = desk.session
    if size:
        session.autocompact(None if size.lower() == "auto" else parse_tokens(size))
    window = session.policy.auto_compact_window
    yield said(f"The auto-compact window is {f'{window:,} tokens' if window else 'the whole one'}.")
    if window and window < SMALLEST_COMPACT_WINDOW:
        yield note(f"As in Claude Code, that counts as {SMALLEST_COMPACT_WINDOW:,}.")
    if window and session.limits.window <= max(window, SMALLEST_COMPACT_WINDOW):
        yield note(
            f"That moves no line in a window of {session.limits.window:,}. "
            "Try a larger /window, or /policy 60%."
        )
    elif window and compacts(session):
        line = f"{line_name(session)} is below that, at {session.limits.compact_at:,}"
        yield note(f"The {line}, since a reply and a summary need room.")


def cache(desk: Desk, text: str) -> Parts:
    """/cache [5m | 1h | off]
    Show or set how long the prompt cache keeps a context after a call.
    """
    session = desk.session
    if text:
        session.configure(cache=CACHES[arguments.choice(text, CACHES, "cache")])
    if seconds := session.view.setup.cache_seconds:
        yield said(f"The prompt cache keeps a context for {_duration(seconds)} after each call.")
        if text and session.conversation.history.last_call:
            yield note("That applies from the next call on.")
    else:
        yield said("The prompt cache is off, so each call pays for its whole context.")


def wait(desk: Desk, time: str) -> Parts:
    """/wait TIME
    Move the clock, such as by 10m or 2h, and see what happens while you are away.
    The prompt cache may expire, and a large context may be compacted just before it does.
    """
    seconds, session, start = arguments.seconds(time), desk.session, desk.bench.steps
    held = _cached(session)
    session.wait(seconds)
    yield said(f"The clock has moved on by {_duration(seconds)}.")
    if (last_call := session.conversation.history.last_call) is None:
        yield said("No call has been made yet, so nothing is cached, and nothing is compacted.")
        return
    events = desk.bench.since(start)
    if done := [event for event in events if isinstance(event, Compacted)]:
        yield said(
            "The compaction below came just before the prompt cache would have expired, "
            "so the next call has far less to write to it."
        )
        yield from reloaded(session, done[-1])
        return
    if session.view.setup.cache_seconds:
        yield Line("item", _cache_in_words(session, was_held=held is not None), "Prompt cache:")
    is_long = session.clock() - last_call.time >= IdleCompact.after_seconds
    if is_long and not any(isinstance(event, Failed) for event in events):
        yield from _why_no_idle_compaction(session)


def _cached(session: Session) -> Prefix | None:
    return session.prompt_cache.longest(session.view, session.model, session.clock())


def _cache_in_words(session: Session, was_held: bool) -> str:
    if held := _cached(session):
        left = _duration(held.expires - session.clock())
        return f"{left} left, for the first {min(held.tokens, session.tokens):,} tokens."
    if session.tokens < (least := cache_minimum(session.model)):
        return f"empty. This model caches no context under {least:,} tokens."
    last = session.conversation.history.last_call
    if not was_held and last and last.context_tokens < least:
        return (
            f"empty. The last call was under the {least:,} tokens that this model needs to cache."
        )
    state = "expired" if was_held else "it held nothing of this context even before"
    return f"{state}, so the next call pays to write the whole context to it."


def _why_no_idle_compaction(session: Session) -> Parts:
    idle, limits = session.policy.idle, session.limits
    if idle is None:
        yield Line("item", f"Policy {session.policy.name} has no idle compaction.", NOT_DONE)
        return
    least = limits.scaled(idle.min_tokens)
    when = f"Idle compaction comes {_duration(idle.after_seconds)} after the last call"
    if max(limits.compact_at, session.tokens) < least:
        why = "Under these settings, the context stays too small for idle compaction."
        yield Line("item", why, NOT_DONE)
        yield note(f"{when}. To see it: /new, /window 300k, /cache 1h, /fill 70%, /wait 1h.")
        return
    # The stage is only asked: its events are not logged, and with no project it runs no hook.
    *_, answer = idle(dataclasses.replace(session.conversation.turn(), project=None))
    yield Line("item", answer.rule, NOT_DONE)
    yield note(f"{when}, with /cache 1h and at least {least:,} tokens in context.")


def _duration(seconds: float) -> str:
    """Such as "1 hour and 30 minutes"."""
    hours, rest = divmod(round(seconds), 3_600)
    amounts = {"hour": hours, "minute": rest // 60, "second": rest % 60}
    parts = [counted(number, unit) for unit, number in amounts.items() if number]
    return " and ".join(parts[:2]) or "0 seconds"
