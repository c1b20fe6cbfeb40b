"""Several policies on one conversation: the context call by call, then cost and facts."""

from msgspec import Struct

from ctxlab.analysis.compare import Comparison, Outcome
from ctxlab.present.facts import MEANINGS
from ctxlab.present.sizes import round_values
from ctxlab.present.timeline import token_ticks
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted, dollars, short

TITLE = "The same conversation under other policies"
ROOM_ABOVE_WINDOW = 1.25  # a line far over the window would flatten the others
ADJUSTED = (
    "The advice compares the replays' adjusted costs. These add the files that the agent would "
    "read again after more compactions, or take off those that fewer would spare it. Their "
    "summaries have a model's usual size. The policy panel writes its own, so its costs differ."
)
UNLIKE_THE_RECORDING = (
    "Even under the session's own settings, a replay costs more or less than the recording: it "
    "pays for writing its summaries, which most transcripts omit, it may compact at another "
    "call, it brings back no files after that, and it can only estimate what the cache held."
)
OWN_LINE = "Each replay has its own compaction line, and none has the one that you set."
PRESET_NOTES = {
    "flood": "four stages",
    "claude-code": "Claude Code's rules",
    "clear-results": "blanks old results",
    "sliding": "drops the oldest rounds",
    "none": "removes nothing by itself",
}


class Curve(Struct):
    """One policy's line in the chart, and its row in the table."""

    key: str  # its short name, which picks it out
    label: str
    about: str
    warning: str  # why it failed, if it did; it then has no cost and no facts
    sizes: list[int]
    peak: str
    dollars: float
    cost: str
    compactions: int
    facts: dict[str, int]  # how many ended in each state
    last_cell: str  # under `ComparisonChart.last_column`


class ComparisonChart(Struct):
    title: str
    curves: list[Curve]  # the original comes first
    calls: int  # of the longest curve
    top: int  # the tokens at the top of the chart
    token_ticks: list[tuple[int, str]]
    call_ticks: list[int]
    windows: list[tuple[int, str]]
    last_column: str  # the facts that were kept, or else the cost of reading again
    meanings: dict[str, str]  # of the facts' states that occur
    failures: list[str]  # why each setting that has no curve has none
    caveats: list[str]


def comparison_of(comparison: Comparison) -> ComparisonChart:
    outcomes = comparison.outcomes
    windows = sorted({outcome.trace.limits.window for outcome in outcomes})
    peak = max(outcome.peak for outcome in outcomes)
    top = max(1, min(peak, round(ROOM_ABOVE_WINDOW * windows[-1]) or peak))
    calls = max(len(outcome.sizes) for outcome in outcomes)
    judged = comparison.judges_facts
    curves = [_curve(outcome, index == 0, judged) for index, outcome in enumerate(outcomes)]
    notes = [] if judged else [ADJUSTED]
    original, *replays = (outcome.trace for outcome in outcomes)
    same_policy = [each.limits for each in replays if each.setup.policy == original.setup.policy]
    if original.about.source == "transcript":
        notes.append(UNLIKE_THE_RECORDING)
    elif len(same_policy) == 1 and same_policy[0].compact_at != original.limits.compact_at:
        notes.append(OWN_LINE)
    if replays[1:] and all(each.sizes == outcomes[1].sizes for each in outcomes[2:]):
        notes.append("The replays are all alike, because in this window no policy has to act.")
    if original.subagents:
        notes.append("The costs leave out the sub-agents, which the bill includes.")
    return ComparisonChart(
        title=TITLE,
        curves=curves,
        calls=calls,
        top=top,
        token_ticks=token_ticks(top),
        call_ticks=list(round_values(calls, 5)[1:]),
        windows=[(window, f"{short(window)} window") for window in windows if 0 < window <= top],
        last_column="Facts kept at the end" if judged else "Adjusted cost",
        meanings={s: text for s, text in MEANINGS.items() if any(s in c.facts for c in curves)},
        failures=list(comparison.impossible),
        caveats=[comparison.caveat, *notes],
    )


def _curve(outcome: Outcome, is_original: bool, with_facts: bool) -> Curve:
    policy = PRESET_NOTES.get(outcome.trace.setup.policy, "your own policy")
    about = "The original" if is_original else f"Replay: {policy}"
    if outcome.compactions:
        about += f"; {counted(outcome.compactions, 'compaction')}"
        if all(event.trigger == "manual" for event in outcome.trace.compactions):
            about += " by hand"
    facts = {str(state): n for state, n in outcome.facts.items() if n} if with_facts else {}
    if outcome.failure or (with_facts and not facts):
        last_cell = "–"
    else:
        last_cell = f"{outcome.kept} of {sum(facts.values())}" if facts else dollars(outcome.total)
    return Curve(
        key=outcome.label,
        label=one_line(outcome.title, 70),
        about=about,
        warning=outcome.failure,
        sizes=outcome.sizes,
        peak="–" if outcome.failure else short(outcome.peak),
        dollars=outcome.cost or 0.0,
        cost="–" if outcome.failure else dollars(outcome.cost),
        compactions=outcome.compactions,
        facts=facts,
        last_cell=last_cell,
    )
