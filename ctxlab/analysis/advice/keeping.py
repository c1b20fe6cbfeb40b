"""Tips that would have kept what a compaction lost. Each counts the losses that it would stop."""

import re
from collections.abc import Iterator

from ctxlab.analysis.advice.settings import Trial, is_claude_code
from ctxlab.analysis.advice.tip import HABITS, Tip
from ctxlab.analysis.losses import MISSING, Loss, Losses
from ctxlab.core.trace import Trace
from ctxlab.speakers import own_words
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted, dollars, short

LONGEST_TYPED = 600  # characters; in a longer message, a rule may well be someone else's
MOST_QUOTES = 3


def lost_rows(lost: Losses) -> list[Loss]:
    return [row for audit in lost.audits for row in audit.first() if row.verdict == MISSING]


def install_the_hook(trace: Trace, rows: list[Loss]) -> Iterator[Tip]:
    rows = [row for row in rows if row.what.startswith("your")]
    if rows and is_claude_code(trace):
        why = f"Compactions lost {counted(len(rows), 'thing')} that you said."
        yield Tip("hook", HABITS["hook"], why, losses=len(rows), quote=_quotes(rows))


def write_rules_down(trace: Trace, rows: list[Loss]) -> Iterator[Tip]:
    rows = [row for row in rows if row.what == "your rule" and _was_typed(trace, row)]
    if rows:
        file = "AGENTS.md" if "codex" in trace.about.client.casefold() else "CLAUDE.md"
        why = (
            f"Summaries left out {counted(len(rows), 'rule')} that you typed. {file} is loaded "
            "again after each compaction."
        )
        advice = f"Put what must always hold in {file}."
        yield Tip("claude-md", advice, why, losses=len(rows), quote=_quotes(rows))


def keep_plans_in_files(lost: Losses) -> Iterator[Tip]:
    rows = [r for audit in lost.audits for r in audit.first() if r.what in ("plan", "ticket")]
    if rows:
        what = rows[0].what
        advice = f"Keep the {what} in a file, and ask for it again after a compaction."
        why = f"Summaries left out much of it {counted(len(rows), 'time')}."
        yield Tip("plan-file", advice, why, losses=len(rows), quote=_quotes(rows[:1]))


def use_a_larger_window(trial: Trial, rows: list[Loss]) -> Iterator[Tip]:
    usual, larger = trial.usual, trial.larger
    if not (rows and usual and larger) or larger.compactions:
        return
    why = (
        f"The whole conversation, about {short(larger.peak)} tokens, would have fitted with no "
        f"compaction, which keeps {counted(len(rows), 'thing')} that the summaries lost."
    )
    saved = 0.0
    if usual.total is not None and larger.total is not None:
        saved = usual.total - larger.total
        why += f" It costs about {dollars(abs(saved))} {'less' if saved > 0 else 'more'}."
    how = f"`{larger.label}`" if larger.label.startswith("/") else larger.label
    yield Tip("larger-window", f"To lose less, use {how}.", why, saved, len(rows))


def _was_typed(trace: Trace, row: Loss) -> bool:
    """Whether a row quotes a short message with none of the marks of pasted text."""
    text = own_words(trace.blocks[row.block])
    return len(text) <= LONGEST_TYPED and not re.search(r"(?m)^\s*(?:[>#|•]|[-*] |```)|\*\*", text)


def _quotes(rows: list[Loss]) -> str:
    weightiest = sorted(rows, key=lambda row: -row.weight)[:MOST_QUOTES]
    return "\n".join(one_line(row.quote, 200) for row in weightiest)
