"""Each request at the four gates: what every stage made of it, and the code that decided."""

import inspect
import sys
from collections.abc import Iterator
from itertools import groupby
from textwrap import dedent
from typing import Any

from msgspec import Struct
from pygments.lexers.python import PythonLexer
from pygments.token import Comment, Keyword, String

from ctxlab.core.events import Blocked, Called, Edited, Gate
from ctxlab.core.trace import Trace
from ctxlab.present.marks import LEVELS, gate_words

EXPLANATION = (
    "Gates 1 to 3 check each request before it is sent. Gate 4 acts only if the API refuses it."
)
STYLES = {Comment: "comment", String: "string", Keyword: "keyword"}


class StageCard(Struct, omit_defaults=True):
    """What one stage made of the request."""

    stage: str
    fired: bool
    rule: str
    function: str
    gauge: tuple[float, float, str] | None  # its measure, its line, and the two in words
    numbers: str  # any others that it gave


class GateCard(Struct):
    name: str  # by the stages that this request met, as the policy may have changed
    does: str
    fired: bool
    verdict: str
    size: str  # of the request: "20,297 → 7,026 tokens"
    stages: list[StageCard]
    why_none: str  # if there are no stages


class GatedRequest(Struct):
    step: int
    title: str
    gates: list[GateCard]  # levels 1 to 4


def requests_of(trace: Trace) -> Iterator[GatedRequest]:
    """Each request that stages judged, whether it was sent or blocked."""
    edits: list[Edited] = []
    calls = 0
    for step, event, view in trace.walk():
        calls += isinstance(event, Called) and event.purpose == "turn"
        if isinstance(event, Edited):
            edits.append(event)
        elif isinstance(event, Called | Blocked) and event.gates:
            blocked = isinstance(event, Blocked)
            name = "A blocked request" if blocked else f"The request for call {calls:,}"
            cards = _gate_cards(event.gates, edits, view.tokens, blocked)
            yield GatedRequest(step, f"{name}, gate by gate", list(cards))
            edits = []


def _gate_cards(
    gates: tuple[Gate, ...], edits: list[Edited], tokens: int, blocked: bool
) -> Iterator[GateCard]:
    levels = {gate.stage: gate.level for gate in gates}
    own = [edit for edit in edits if edit.stage in levels]
    before = own[0].tokens_before if own else tokens
    for level in LEVELS:
        after = [before, *(e.tokens_after for e in own if levels[e.stage] == level)][-1]
        size = f"{after:,} tokens" if after == before else f"{before:,} → {after:,} tokens"
        stages = [_stage_card(gate) for gate in gates if gate.level == level]
        fired = [card.stage for card in stages if card.fired]
        if fired == ["notes"]:  # the gate is named for compaction, which taking notes is not
            verdict = "Notes fired; no compaction"
        elif fired:
            verdict = f"{fired[-1][:1].upper()}{fired[-1][1:]} fired"
        else:
            verdict = "Did not fire" if stages else "No stage ran"
        why_none = "" if stages else _why_no_stage(level, blocked)
        words = gate_words(level, {gate.stage: gate.level for gate in gates})
        yield GateCard(*words, bool(fired), verdict, size, stages, why_none)
        before = after


def _why_no_stage(level: int, blocked: bool) -> str:
    if level < 4:
        return "The policy has no stage at this gate, or the request did not get this far."
    if blocked:
        return "The request was never sent, so the API could not refuse it."
    return "The API took the request. This gate opens only after a refusal."


def _stage_card(gate: Gate) -> StageCard:
    numbers, gauge = dict(gate.numbers), None
    if numbers.get("line") and "tokens" in numbers:
        tokens, line = numbers.pop("tokens"), numbers.pop("line")
        side = "under" if tokens < line else "over"
        gauge = (tokens, line, f"{tokens:,}, {side} its line of {line:,}")
    others = " · ".join(f"{name.replace('_', ' ')} {value:,}" for name, value in numbers.items())
    return StageCard(gate.stage, gate.fired, gate.rule, gate.function, gauge, others)


def source_of(function: str) -> list[tuple[str, str]] | None:
    """The source of "module:qualified.name", in pieces that each have a style or none.

    A saved trace is untrusted, so this imports nothing and runs no attribute's code.
    """
    module, _, name = function.partition(":")
    found: Any = sys.modules.get(module)
    for attribute in name.split("."):
        found = inspect.getattr_static(found, attribute, None)
    if not inspect.isfunction(found):
        return None
    try:
        source = dedent(inspect.getsource(found))
    except OSError:
        return None
    runs = groupby(PythonLexer().get_tokens(source), lambda token: _style_of(token[0]))
    return [(style, "".join(text for _, text in run)) for style, run in runs]


def _style_of(kind: Any) -> str:
    return next((style for family, style in STYLES.items() if kind in family), "")
