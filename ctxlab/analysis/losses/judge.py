"""Which sayings did a compaction lose, and how much does each loss weigh?

1. A saying weighs its need, times the share of its terms that the new context never mentions. If
   most of them are there, the summary has probably told it in other words.
2. The user's sayings, and the weightiest of the others, are put to the verdict. One that is kept
   gets no row.
3. The user's rules and decisions that were kept are judged again at the next compaction.
"""

import re
from collections import Counter

from ctxlab import claude_code
from ctxlab.analysis.losses.quotes import QUOTE_CHARS, marking_kept
from ctxlab.analysis.losses.row import MISSING, UNCLEAR, Loss
from ctxlab.analysis.losses.said import LASTING, RULE, Saying, sayings_in
from ctxlab.analysis.readings import Context
from ctxlab.analysis.traffic import when
from ctxlab.core.blocks import Block
from ctxlab.core.events import blocks_of
from ctxlab.core.trace import Trace
from ctxlab.text import cues
from ctxlab.text.display import one_line
from ctxlab.text.evidence import Claim, Evidence, Strength
from ctxlab.text.names import names
from ctxlab.text.sentences import sentences
from ctxlab.text.statement import Statement, meanings

JUDGED = 30  # of the sayings that are not the user's
RETOLD, UNTOLD = 0.25, 0.5  # shares of missing terms: from "surely told" to "surely not"
RULE_IN_DOUBT = 0.5  # a rule's wording matters, so one that is in doubt is still shown

# A summary that quotes a sentence leaves these out.
_LEAD_IN = re.compile(
    r"^(?:(?:and|also|oh|ok|okay|so|in general|by the way|one more thing)\b[,:]? )+(?=\S+ \S+ \S)",
    re.IGNORECASE,
)
_CHECKS_PASS = re.compile(
    r"\b(?:tests?|checks?|lint\w*|suite|ci)\b[^.\n]{0,60}\b(?:pass\w*|green|clean|succe\w+)\b"
    r"|\bpass(?:ed|es|ing)\b[^.\n]{0,30}\b(?:tests?|checks?)\b",
    re.IGNORECASE,
)


class Judge:
    """Judges the compactions of one trace, in order."""

    def __init__(self, trace: Trace) -> None:
        self.trace = trace
        self.carried: list[Saying] = []
        steps = reversed(list(enumerate(trace.events)))
        self.arrival = {block.id: step for step, event in steps for block in blocks_of(event)}

    def losses(
        self, before: list[Block], after: Context, number: int
    ) -> tuple[list[Loss], Counter[Strength]]:
        """The rows of compaction `number`, and what became of the user's sentences."""
        earlier = Context(block for block in before if block.kind != "result")
        carried, self.carried = self.carried, []
        known = {saying.text for saying in carried}
        removed = (said for said in sayings_in(before) if said.block.id not in after.readings)
        new = [saying for saying in removed if saying.text not in known]
        weights = {saying: saying.need * _untold(saying, after) for saying in carried + new}
        users = [saying for saying in weights if saying.is_users]
        others = sorted((s for s in new if not s.is_users), key=lambda s: -weights[s])[:JUDGED]

        rows = self._last_check(before, after)
        counts: Counter[Strength] = Counter()
        for saying in users + others:
            claim = Claim(_LEAD_IN.sub("", saying.text))
            evidence = after.says(claim)
            if evidence.kept and saying.what in LASTING:
                saying.kept_by = number
                self.carried.append(saying)
            elif saying.kept_by and not earlier.says(claim).kept:
                continue  # /clear or a rewind took it, which is no compaction's fault
            elif not evidence.kept:
                rows.append(self._row(saying, evidence, weights[saying], after))
            counts[evidence.state] += saying.is_users
        return rows, +counts

    def _row(self, saying: Saying, evidence: Evidence, weight: float, after: Context) -> Loss:
        verdict = UNCLEAR if evidence.state == "cannot tell" else MISSING
        if saying.what == RULE:
            weight = max(weight, saying.need * (1 if verdict == MISSING else RULE_IN_DOUBT))
        who = "You said it" if saying.is_users else "The agent said it"
        if saying.block.kind == "summary":  # the date is the summary's, not that of the words
            who = "An earlier summary quoted it"
        who = {"plan": "It came", "earlier summary": "It was written"}.get(saying.what, who)
        detail = f"{who} {when(self.trace, self.arrival[saying.block.id])}."
        if saying.kept_by:
            detail += f" Compaction {saying.kept_by} had kept it."
        quote = marking_kept(one_line(saying.quote, QUOTE_CHARS + 100), saying.text, after)
        nearest = one_line(str(evidence.passage), 250)
        return Loss(
            saying.what, verdict, detail, quote, saying.block.id, weight, nearest, saying.text
        )

    def _last_check(self, before: list[Block], after: Context) -> list[Loss]:
        """A row if the tests passed after the last edit, and the summary has no word of it."""
        if any(_CHECKS_PASS.search(each.text) for each in after.readings.values() if each.is_prose):
            return []
        for block in reversed(before):
            if block.kind == "call" and block.tool in claude_code.EDIT_TOOLS:
                break
            for sentence in sentences(block.text) if block.kind == "reply" else ():
                if _CHECKS_PASS.search(sentence) and not cues.STEP.search(sentence):
                    said = when(self.trace, self.arrival[block.id])
                    detail = f"The agent said it {said}, and edited no file after that."
                    return [
                        Loss("test result", MISSING, detail, sentence, block.id, 2, "", sentence)
                    ]
        return []


def _untold(saying: Saying, after: Context) -> float:
    """From 0 to 1: how likely it is that the context does not tell this in other words."""
    whole = Statement(saying.quote)
    sentence, quote = meanings(saying.text), whole.terms
    if any(summary.is_in_another_language(whole) for summary in after.summaries):
        # Only names and `code` come through a translation.
        sentence = quote = meanings(" ".join([*names(whole.text), *whole.text.split("`")[1::2]]))
    share = sum(len(own - after.terms) / (len(own) + 1) for own in (sentence, quote)) / 2
    return min(1, max(0.1, (share - RETOLD) / (UNTOLD - RETOLD)))
