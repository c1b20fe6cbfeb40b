"""Tips that would have kept what a compaction lost. Each counts the losses that it would stop."""

import re
from collections.abc import Iterator

from ctxlab.analysis.advice.settings import Trial, is_claude_code
from ctxlab.analysis.advice.tip import HABITS, Tip, difference
from ctxlab.analysis.losses import MISSING, Audit, Loss, Losses
from ctxlab.core.trace import Trace
from ctxlab.speakers import own_words
from ctxlab.summary.render import HANDOFF
from ctxlab.text import cues
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted, dollars, short
from ctxlab.text.words import words

MOST_QUOTES = 2
GRAVE = 3  # the weight of one lost rule; losses that add up to less call for no change
MOST_EXTRA = 0.5  # of the cost; a larger window that adds more is left to the table
LONGEST_TYPED = 800  # characters; in a longer message, a rule may well be someone else's
# A quotation, a heading, a table, a list, code or bold text.
_PASTED = re.compile(r"^\s*(?:[>#|•]|[-*] |\d+[.)] |```)|\*\*", re.MULTILINE)
# CLAUDE.md is read in every session, so it is only for what the user means to hold from now on.
_FOR_GOOD = cues.Cue(
    """never, always, must, from now on, going forward, whenever, every time, each time, nunca,
    sempre, nikad, nikada, uvek, никад, никада, увек, nigdy, zawsze""",
    "永远 始终 必须 一律 必ず 絶対 常に 반드시 절대 항상",
)
_AN_ORDER = cues.Cue("do not, don't, dont, please do not, please don't, avoid, prefer, não use")
_FOR_NOW = cues.Cue("yet, for now, right now, just now, today, this time, here, never mind, worry")


def lost_in(audit: Audit) -> list[Loss]:
    """The rows of a compaction's first screen that are known to be gone."""
    return [row for row in audit.first() if row.verdict == MISSING]


def install_the_hook(lost: Losses) -> Iterator[Tip]:
    """A note takes long to write, so the hook is tried only at the compaction that lost most."""
    trace = lost.trace
    is_installed = any(
        b.origin == "hook" and HANDOFF.title in b.text for b in trace.blocks.values()
    )
    clients = [audit for audit in lost.audits if not audit.event.stage]  # and not ctxlab's own
    worst = max(clients, key=lambda audit: _weight(lost_in(audit)), default=None)
    if (
        worst is None
        or _weight(lost_in(worst)) < GRAVE
        or is_installed
        or not is_claude_code(trace)
    ):
        return
    kept = [row for row in lost_in(worst) if row in lost.kept_by_hook(worst)]
    if _weight(kept) >= GRAVE:
        listed = counted(len(worst.first(lost.limit)), "possible loss", "possible losses")
        hooked = len(lost.kept_by_hook(worst))
        why = (
            f"The hook's note would have kept {hooked} of the {listed} "
            f"listed for compaction {worst.number}."
        )
        if len(kept) < hooked:
            why += f" The summary clearly lacks {len(kept)} of those {hooked}."
        yield Tip("hook", HABITS["hook"], why, losses=len(kept), quote=_quotes(kept))


def write_rules_down(lost: Losses) -> Iterator[Tip]:
    """A rule that may or may not have survived counts too: it should not be left to chance."""
    trace, rows = lost.trace, [row for audit in lost.audits for row in audit.first()]
    if rules := [row for row in rows if _is_standing_rule(trace, row)]:
        file = "AGENTS.md" if "codex" in trace.about.client.casefold() else "CLAUDE.md"
        why = (
            f"Summaries did not clearly keep {counted(len(rules), 'rule')} that you typed. {file} "
            "is loaded again after each compaction."
        )
        quote = "\n".join(one_line(row.sentence) for row in rules[:MOST_QUOTES])
        yield Tip("claude-md", f"Put what must always hold in {file}.", why, 0.0, len(rules), quote)


def keep_plans_in_files(rows: list[Loss]) -> Iterator[Tip]:
    if len(points := [row for row in rows if row.what == "plan"]) > 1:
        why = f"Summaries left out at least {len(points)} points of a plan or a ticket."
        yield Tip("plan-file", HABITS["plan-file"], why, losses=len(points), quote=_quotes(points))


def use_a_larger_window(trial: Trial, rows: list[Loss]) -> Iterator[Tip]:
    usual, larger = trial.usual, trial.larger
    if not (usual and larger) or larger.compactions or _weight(rows) < GRAVE:
        return
    # A replay's sizes are estimates, and may fall a little short of what a compaction recorded.
    whole = max([larger.peak, *(each.tokens_before for each in trial.comparison.trace.compactions)])
    why = (
        f"The whole conversation, about {short(whole)} tokens, would have fitted with no "
        f"compaction. That keeps whatever the summaries lost"
    )
    saved = 0.0
    if usual.total is not None and larger.total is not None:
        saved = difference(usual.total, larger.total)
        why += f", and costs about {dollars(abs(saved))} {'less' if saved > 0 else 'more'}"
        why += f" ({dollars(larger.total)} against {dollars(usual.total)}, both replayed)"
    if -saved <= MOST_EXTRA * (usual.total or 0):
        how = f"Claude Code's `{larger.label}`" if larger.label.startswith("/") else larger.label
        yield Tip("larger-window", f"To lose less, use {how}.", f"{why}.", saved, len(rows))


def _is_standing_rule(trace: Trace, row: Loss) -> bool:
    """Whether the user typed it, and meant it for good. In doubt, it is not."""
    if row.what != "your rule":
        return False
    message, said = own_words(trace.blocks[row.block]), words(row.sentence)
    is_typed = 0 < len(message) <= LONGEST_TYPED and not _PASTED.search(message)
    is_passing = _FOR_NOW.among(said) or cues.LATER.among(said)
    return is_typed and not is_passing and (_FOR_GOOD.among(said) or _AN_ORDER.opens(said))


def _weight(rows: list[Loss]) -> float:
    return sum(row.weight for row in rows)


def _quotes(rows: list[Loss]) -> str:
    weightiest = sorted(rows, key=lambda row: -row.weight)[:MOST_QUOTES]
    return "\n".join(one_line(row.quote, 240) for row in weightiest)
