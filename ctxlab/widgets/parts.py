"""What the page asks for when it needs it: text, and whatever takes time to work out.

Each part is a method that takes the page's argument and `with_text`. Without it, the answer holds
no text, path or title of the conversation. That serves the switch that hides text, and the report.
"""

import json
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import Any

from ctxlab.analysis.advice import Advice, advise
from ctxlab.analysis.compare import CAVEAT, Comparison, Outcome, compare
from ctxlab.analysis.facts import IN_CONTEXT, Fate, Shift, fates
from ctxlab.analysis.find import Found, find
from ctxlab.analysis.lifecycle import Lifecycle, lifecycle
from ctxlab.analysis.losses import Losses, losses
from ctxlab.analysis.sheet import Line, Sheet, Table
from ctxlab.analysis.sources import Link, link_lines, passage_behind
from ctxlab.analysis.traffic import name_of, speaker_of
from ctxlab.charts.palette import STATES, line_style
from ctxlab.charts.routes import COLUMNS, QUESTIONS, through_columns
from ctxlab.core.errors import CtxlabError
from ctxlab.core.events import Compacted, Edited, Remembered
from ctxlab.core.frozen import Json
from ctxlab.core.trace import Fact, Trace
from ctxlab.memory import MemoryStore
from ctxlab.text.display import one_line
from ctxlab.text.numbers import counted
from ctxlab.widgets.costs import costs_of
from ctxlab.widgets.gates import requests_of, source_of

PREVIEW_CHARS, QUOTE_CHARS, DETAIL_CHARS = 110, 400, 200_000
MEANINGS = {
    "word for word": "in the context, as it was said",
    "summarised": "in the context, reworded",
    "in memory": "not in the context, but saved in a memory file",
    "cannot tell": "a passage comes close, but text alone does not show that it says the same",
    "only recallable": "not in the context; the agent would have to look it up",
    "gone": "not in the context, and nothing leads back to it",
}
PRESET_NOTES = {
    "flood": "four stages",
    "claude-code": "imitates Claude Code",
    "clear-results": "blanks old results",
    "sliding": "drops the oldest rounds",
    "none": "removes nothing",
}
FACT_STATES = {
    name: {**swatch._asdict(), "meaning": MEANINGS[name], "in_context": name in IN_CONTEXT}
    for name, swatch in STATES.items()
}


class Parts:
    def __init__(
        self,
        trace: Trace,
        facts: Iterable[Fact | str] | None = None,
        store: MemoryStore | None = None,
    ) -> None:
        # A trace of its own: answers run on another thread, and a trace moves one shared view.
        self.trace = Trace(trace.events, trace.about)
        self.chosen_facts, self.store = facts, store
        self._links: dict[int, list[Link]] = {}  # of each summary's lines, by its step

    def answer(self, part: str, argument: Any, with_text: bool) -> Json:
        methods: dict[str, Callable[[Any, bool], Json]] = {
            "labels": self.labels,
            "block": self.block,
            "search": self.search,
            "gates": self.gates,
            "flow": self.flow,
            "diff": self.diff,
            "cost": self.cost,
            "facts": self.facts,
            "comparison": self.outcomes,
            "memory": self.memory,
            "losses": self.lost,
            "find": self.find,
            "advice": self.advice,
        }
        try:
            return methods[part](argument, with_text)
        except CtxlabError as error:  # one tab says so, and the others still work
            return {"error": str(error)}

    @cached_property
    def fates(self) -> list[Fate]:
        return fates(self.trace, self.chosen_facts)

    @property
    def marked_fates(self) -> list[Fate]:
        """Of the facts that someone named. The user's weightiest sentences are only a guess."""
        return self.fates if self.chosen_facts or self.trace.facts else []

    @cached_property
    def life(self) -> Lifecycle:
        return lifecycle(self.trace)

    @cached_property
    def losses(self) -> Losses:
        return losses(self.trace)

    @cached_property
    def losses_sheet(self) -> Sheet:
        return self.losses.show(with_text=True)

    @cached_property
    def comparison(self) -> Comparison:
        return compare(self.trace, facts=self.chosen_facts)

    @cached_property
    def advised(self) -> Advice:
        return advise(self.trace, self.chosen_facts)

    def labels(self, _: None, with_text: bool) -> Json:
        """For each block: its tool, the start of its text, and its file."""
        blocks = {
            id_: (b.tool, _preview(b.path, b.text), b.path) if with_text else (b.tool,)
            for id_, b in self.trace.blocks.items()
        }
        return {"blocks": blocks, "title": self.trace.about.title if with_text else ""}

    def block(self, id_: int, _with_text: bool) -> Json:
        block = self.trace.blocks.get(id_)
        if block is None:
            raise CtxlabError(f"This trace has no block {id_}.")
        raw = json.dumps(block.data, indent=2, ensure_ascii=False)
        return {"text": _capped(block.text), "json": _capped(raw)}

    def search(self, query: str, _with_text: bool) -> Json:
        wanted, blocks = query.casefold(), self.trace.blocks.values()
        return {"ids": [b.id for b in blocks if wanted in f"{b.path}\n{b.text}".casefold()]}

    def gates(self, _: None, _with_text: bool) -> Json:
        requests = requests_of(self.trace)
        functions = sorted({gate.function for request in requests for gate in request.gates})
        return {"requests": requests, "sources": {name: source_of(name) for name in functions}}

    def flow(self, _: None, _with_text: bool) -> Json:
        return {
            "columns": COLUMNS,
            "questions": QUESTIONS,
            "routes": [through_columns(route) for route in self.life.routes],
            "moves": self.life.moves,
            "lives": self.life.lives,
            "facts": [self._followed(fate) for fate in self.marked_fates if fate.changes],
        }

    def diff(self, step: int, with_text: bool) -> Json:
        event = self.trace.events[step] if step < len(self.trace.events) else None
        if not isinstance(event, Compacted):  # the page asked just as the trace was replaced
            raise CtxlabError(f"There is no compaction at step {step}.")
        if step not in self._links:
            self._links[step] = link_lines(event.summary, self.trace.view_at(step - 1).blocks)
        lines = []
        for line, source in self._links[step]:
            if line.strip():
                texts = {"text": line, "quote": self._quote(source, line)} if with_text else {}
                lines.append({"source": source, "text": "", **texts})
        lost = [
            (fate.fact, state)
            for fate in self.marked_fates
            if fate.at(step - 1) in IN_CONTEXT
            and (state := fate.at(step) or "gone") not in IN_CONTEXT
        ]
        audit = next(audit for audit in self.losses.audits if audit.step == step)
        _heading, *parts = _sections(self.losses_sheet)[audit.number - 1]
        if lost and not audit.rows:
            del parts[0]  # it says that nothing important was found, as it knows no facts
        facts = []
        for fact, state in lost:
            text = _take_row(parts, fact) or fact.text  # so that it is not listed twice
            fields = {"name": fact.name, "state": state, "meaning": MEANINGS[state]}
            facts.append({**fields, "text": text if with_text else ""})
        return {"lines": lines, "facts": facts, "sheet": _as_json(parts, with_text)}

    def cost(self, _: None, with_text: bool) -> Json:
        return costs_of(self.trace, with_text)

    def facts(self, _: None, with_text: bool) -> Json:
        rows = []
        for fate in self.fates:
            text = one_line(fate.fact.text, QUOTE_CHARS) if with_text else ""
            rows.append({**self._followed(fate), "text": text})
        given = self.marked_fates
        chosen_as = "the facts marked in advance" if given else "the user's weightiest sentences"
        return {"facts": rows, "states": FACT_STATES, "chosen_as": chosen_as}

    def outcomes(self, _: None, _with_text: bool) -> Json:
        return _outcomes(self.comparison)

    def memory(self, _: None, with_text: bool) -> Json:
        """Every version of every file. One that has no `step` is there at all steps."""
        versions: list[Json] = [
            {
                "step": step,
                "action": e.action,
                "name": e.name,
                "type": e.memory_type,
                "text": e.text,
            }
            for step, e in enumerate(self.trace.events)
            if isinstance(e, Remembered)
        ]
        if self.store:
            index = {"name": "MEMORY", "type": "index", "text": self.store.index()}
            versions = [memory._asdict() for memory in self.store.memories()]
            versions = [index, *versions] if index["text"] else versions
        if not with_text:
            numbers: dict[str, int] = {}
            for version in versions:
                number = numbers.setdefault(version["name"], len(numbers) + 1)
                version.update(name=f"file {number}", text="", description="")
        return {"versions": versions}

    def lost(self, _: None, with_text: bool) -> Json:
        return {"sheet": _as_json(self.losses_sheet.parts, with_text)}

    def find(self, phrase: str, with_text: bool) -> Json:
        found = find(self.trace, phrase)
        return {"sheet": _as_json(found.show(True).parts, with_text), "spans": _spans(found)}

    def advice(self, _: None, with_text: bool) -> Json:
        tips = _sections(self.advised.show(with_text=True))[-1]  # the chart shows the rest
        return {**_outcomes(self.advised.comparison), "tips": _as_json(tips, with_text)}

    def _quote(self, source: int | None, line: str) -> str:
        if source is None:
            return ""
        text = self.trace.blocks[source].text
        whole = len(text) <= QUOTE_CHARS
        return one_line(
            text if whole else str(passage_behind(line, self.trace.blocks[source])), QUOTE_CHARS
        )

    def _followed(self, fate: Fate) -> Json:
        return {
            "name": fate.fact.name,
            "block": fate.changes[0].block if fate.changes else None,
            "changes": [(each.step, each.state, self._cause(each)) for each in fate.changes],
        }

    def _cause(self, change: Shift) -> str:
        if isinstance(change.event, Edited) or change.block is None:
            saved = isinstance(change.event, Remembered)
            return "a change of memory" if saved else name_of(self.trace, change.event)
        return speaker_of(self.trace.blocks[change.block])


def _preview(path: str, text: str) -> str:
    """A file's last folder and name, or else the start of the text."""
    if path:
        return "/".join(path.replace("\\", "/").split("/")[-2:])
    return " ".join(text[: 4 * PREVIEW_CHARS].split())[:PREVIEW_CHARS]


def _capped(text: str) -> str:
    rest = len(text) - DETAIL_CHARS
    if rest <= 0:
        return text
    return f"{text[:DETAIL_CHARS]}\n[{rest:,} more characters: see trace.blocks]"


def _about(outcome: Outcome, is_replay: bool) -> str:
    what = "The original"
    if is_replay:
        what = f"Replay: {PRESET_NOTES.get(outcome.trace.setup.policy, 'your own policy')}"
    return f"{what}; {counted(outcome.compactions, 'compaction')}" if outcome.compactions else what


def _outcomes(comparison: Comparison) -> Json:
    fields = ("label", "sizes", "peak", "cost", "blocked", "facts", "kept")
    outcomes = []
    for index, outcome in enumerate(comparison.outcomes):
        row = {name: getattr(outcome, name) for name in fields}
        row["window"], row["about"] = outcome.trace.limits.window, _about(outcome, index > 0)
        row["color"], row["dash"] = line_style(index)
        outcomes.append(row)
    return {"outcomes": outcomes, "states": FACT_STATES, "caveat": CAVEAT}


def _sections(sheet: Sheet) -> list[list[Line | Table]]:
    """Each heading, with what stands under it."""
    sections: list[list[Line | Table]] = []
    for part in sheet.parts:
        if _has_style(part, "heading"):
            sections.append([])
        sections[-1].append(part)
    return sections


def _take_row(parts: list[Line | Table], fact: Fact) -> str:
    """Removes an audit's row on this fact, an item and then its quote, and returns the quote."""
    for at, (item, quote) in enumerate(pairwise(parts)):
        if _has_style(item, "item") and isinstance(quote, Line) and fact.text in quote.text:
            del parts[at : at + 2]
            return quote.text
    return ""


def _as_json(parts: Iterable[Line | Table], with_text: bool) -> list[Json]:
    return [part._asdict() for part in parts if with_text or not _has_style(part, "quote")]


def _has_style(part: Line | Table, style: str) -> bool:
    return isinstance(part, Line) and part.style == style


def _spans(found: Found) -> list[tuple[int, int]]:
    """From which step to which the phrase was in the context."""
    starts = [moment.step for moment in found.moments if moment.what in ("entered", "came back")]
    ends = [moment.step for moment in found.moments if moment.what == "removed"]
    return list(zip(starts, [*ends, len(found.trace.events)], strict=False))
